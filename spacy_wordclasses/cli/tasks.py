"""Commands that prepare for training."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_wordclasses.cli import options as opt
from spacy_wordclasses.storage.outputs import check_not_input, check_output, write_bytes
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.project_files import NAMES, project_folder


def convert(
    file: Annotated[Path, Argument(help="NER columns, CoNLL-U, SemEval or relation JSONL.")],
    output: opt.Output,
    lang: opt.Lang = "en",
    tag_column: Annotated[int | None, Option(help="The column of NER tags, from 1.")] = None,
) -> None:
    """Turn a labelled file into a .spacy file."""
    from spacy_wordclasses.counting.tokenizing import blank
    from spacy_wordclasses.formats.docbin import docbin_bytes, is_docbin
    from spacy_wordclasses.formats.labelled import read_labelled

    check_not_input(output, [file])
    check_output(output, "a .spacy file", is_docbin)
    docs = read_labelled(file, blank(lang), tag_column=tag_column)
    write_bytes(output, docbin_bytes(docs))
    entities = sum(len(doc.ents) for doc in docs)
    sizes = f"{len(docs):,} sentences, {sum(map(len, docs)):,} tokens, {entities:,} entities"
    log.info(f"Wrote {output}: {sizes}.")


def project(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy out project.yml, the configs and the sample data."""
    if taken := [str(folder / name) for name in NAMES if (folder / name).exists()]:
        raise WordClassesError(f"{', '.join(taken)} would be overwritten. Choose another folder.")
    for source in map(project_folder().joinpath, NAMES):
        for file in [source] if source.is_file() else filter(Path.is_file, source.rglob("*")):
            write_bytes(folder / file.relative_to(project_folder()), file.read_bytes())
    log.info(f"Wrote {folder}. Run it with: spacy project run all {folder} --vars.data YOUR_DATA")


COMMANDS = (convert, project)
