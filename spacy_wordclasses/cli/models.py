"""Commands that show, judge and exchange classes."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

import srsly
from typer import Argument, Option

import spacy_wordclasses as api
from spacy_wordclasses.cli import options as opt
from spacy_wordclasses.storage.archive import saved_kind
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log, printable
lazy from spacy_wordclasses.api.evaluate import evaluation
lazy from spacy_wordclasses.report.explorer import write_explorer
lazy from spacy_wordclasses.report.terminal import describe


def _names_model(argument: str) -> bool:
    return argument in api.BUNDLED or saved_kind(argument) in ("lda", "brown")


def inspect(
    model: opt.ModelName,
    words: Annotated[
        list[str] | None, Argument(help="Any more models, and then words to look up.")
    ] = None,
    class_: Annotated[list[int] | None, Option("--class", help="A class to open.")] = None,
    path: Annotated[str | None, Option(help="List the Brown classes under these bits.")] = None,
    top: Annotated[int, Option(min=1, help="How many words to list.")] = 10,
) -> None:
    """Show all the classes, or some words' classes and nearest words, or one class."""
    words, names = words or [], [model]
    while words and _names_model(words[0]):
        names.append(words.pop(0))
    if words and (meant := get_close_matches(words[0], api.BUNDLED, 1, 0.85)):
        raise WordClassesError(f"{words[0]} is not a model. Did you mean {meant[0]}?")
    models = {name: api.load(name) for name in names}
    print("\n".join(describe(models, words, class_ or [], path, top)))


def explore(model: opt.ModelName, output: opt.Output) -> None:
    """Write one self-contained page for browsing the classes."""
    write_explorer(api.load(model), Path(model).name, output)
    log.info(f"Wrote {output}.")


def evaluate(
    model: opt.ModelOrPipeline,
    data: Annotated[
        list[Path], Argument(help="Labelled files for a pipeline; for classes, any corpus.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a page with a pipeline's mistakes.")
    ] = None,
    lang: opt.ModelLang = None,
    pretokenized: opt.Pretokenized = False,
    threads: opt.Threads = None,
    format: opt.DataFormat = None,
    columns: opt.Columns = None,
    tag_column: opt.TagColumn = None,
) -> None:
    """Score a pipeline on labelled data, or classes on held-out text and treebanks."""
    scores, lines = evaluation(
        model,
        data,
        output,
        lang=lang,
        pretokenized=pretokenized,
        threads=threads,
        format=format,
        columns=columns,
        tag_column=tag_column,
    )
    print(srsly.json_dumps(scores) if as_json else "\n".join(map(printable, lines)))
    if output:
        log.info(f"Wrote {output}.")


def annotate(
    model: opt.ModelOrPipeline,
    corpus: opt.Corpus,
    output: opt.Output,
    format: Annotated[
        str | None, Option(help="jsonl or conllu. Default: by the output's suffix.")
    ] = None,
    lang: opt.ModelLang = None,
    pretokenized: opt.Pretokenized = False,
) -> None:
    """Write a text with a pipeline's analyses, or with each token's classes."""
    api.annotate(model, corpus, output, format=format, lang=lang, pretokenized=pretokenized)
    log.info(f"Wrote {output}.")


def export(
    model: opt.ModelName,
    output: opt.Output,
    format: Annotated[str, Option(help="paths, tsv or word2vec.")],
) -> None:
    """Write classes for other tools."""
    api.export_classes(model, output, format=format)
    log.info(f"Wrote {output}.")


def import_(
    file: Annotated[Path, Argument(help="Output of wcluster, ClusterCat or mkcls.")],
    output: opt.Output,
) -> None:
    """Read another tool's classes as a Brown model."""
    model = api.import_classes(file)
    model.save(output)
    log.info(
        f"Wrote {output}: {model.size}. It has no bigram counts, so context says nothing of an"
        " unknown word until `wordclasses extend` supplies them."
    )


COMMANDS = (inspect, explore, evaluate, annotate, export, import_)
