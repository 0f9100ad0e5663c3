"""Commands that train, and prepare for it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import spacy_wordclasses as api
from spacy_wordclasses.cli import options as opt
from spacy_wordclasses.storage.outputs import write_bytes
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.project_files import NAMES, project_folder


def train(
    output: Annotated[Path, Option("--output", "-o", help="The pipeline's folder.")],
    data: Annotated[list[Path] | None, Argument(help="Labelled files, or folders of them.")] = None,
    lang: Annotated[str | None, Option(help="The spaCy language. Default: en.")] = None,
    text: Annotated[
        list[Path] | None, Option(help="Plain text to induce word classes from. May be repeated.")
    ] = None,
    dev: Annotated[
        Path | None, Option(help="Labelled data to stop by. Default: hold some out.")
    ] = None,
    sets: Annotated[
        Path | None, Option(help="Confusion sets: train a checker for them on --text.")
    ] = None,
    from_: Annotated[str | None, Option("--from", help="A pipeline to adapt to the data.")] = None,
    warm_start: Annotated[
        bool, Option(help="Start entities from the bundled English model, where it fits.")
    ] = True,
    folds: Annotated[int, Option(help="Also cross-validate, and draw a learning curve.")] = 0,
    report: Annotated[
        Path | None, Option(help="Write a page with that curve and the mistakes (5 folds).")
    ] = None,
    parser: Annotated[bool, Option("--parser", help="Add spaCy's dependency parser.")] = False,
    wheel: Annotated[Path | None, Option(help="Also build a wheel, in this folder.")] = None,
    seed: Annotated[int, Option(help="The same seed gives the same pipeline.")] = 0,
    format: opt.DataFormat = None,
    columns: opt.Columns = None,
    tag_column: opt.TagColumn = None,
) -> None:
    """Train one pipeline with every component that the data can teach."""
    api.train(
        data,
        output,
        lang=lang,
        text=text or None,
        dev=dev,
        sets=sets,
        from_=from_,
        warm_start=warm_start,
        folds=folds,
        report=report,
        parser=parser,
        wheel=wheel,
        seed=seed,
        format=format,
        columns=columns,
        tag_column=tag_column,
    )


def suggest(
    pipeline: Annotated[str, Argument(help="A saved or installed pipeline.")],
    corpus: opt.Corpus,
    output: opt.Output,
    n: Annotated[int, Option("-n", help="How many records to write.")] = 50,
    format: Annotated[
        str | None, Option(help="jsonl, prodigy, doccano, label-studio or conllu.")
    ] = None,
    task: Annotated[
        str | None, Option(help="relations, ner or morphology. Default: the first that it does.")
    ] = None,
) -> None:
    """Write the records that are most worth labelling, with the pipeline's guesses."""
    api.suggest(pipeline, corpus, output, n=n, format=format, task=task)


def convert(
    file: Annotated[Path, Argument(help="A labelled file, or a folder of them.")],
    output: opt.Output,
    lang: opt.Lang = "en",
    format: opt.DataFormat = None,
    columns: opt.Columns = None,
    tag_column: opt.TagColumn = None,
) -> None:
    """Turn labelled data into a .spacy file, and say what was understood."""
    api.convert(file, output, lang=lang, format=format, columns=columns, tag_column=tag_column)
    log.info(f"Wrote {output}.")


def project(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy out project.yml, the configs and the sample data."""
    if taken := [str(folder / name) for name in NAMES if (folder / name).exists()]:
        raise WordClassesError(f"{', '.join(taken)} would be overwritten. Choose another folder.")
    for source in map(project_folder().joinpath, NAMES):
        for file in [source] if source.is_file() else filter(Path.is_file, source.rglob("*")):
            write_bytes(folder / file.relative_to(project_folder()), file.read_bytes())
    log.info(f"Wrote {folder}. Run it with: spacy project run all {folder} --vars.data YOUR_DATA")


COMMANDS = (train, suggest, convert, project)
