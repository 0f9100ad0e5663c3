"""A text's classes, for people outside Python."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from spacy.tokens import Doc

from spacy_wordclasses.annotation.annotator import Annotator
from spacy_wordclasses.annotation.extensions import token_records
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.formats.documents import read_docs
from spacy_wordclasses.formats.treebank import MULTIWORDS
from spacy_wordclasses.formats.unlabelled import find_files
from spacy_wordclasses.storage.inputs import format_suffix
from spacy_wordclasses.storage.outputs import (
    PathLike,
    check_not_input,
    check_output,
    starts_with,
    write_text,
)
from spacy_wordclasses.support.errors import check_choice

Records = list[dict[str, Any]]


def _jsonl(doc: Doc, records: Records, kind: str) -> str:
    tokens = [
        {"text": token.text, "start": token.idx, **record}
        | {name: [round(p, 4) for p in record[name]] for name in ("probs", "context_probs")}
        for token, record in zip(doc, records, strict=True)
        if not token.is_space
    ]
    line = json.dumps({"wordclasses": kind, "text": doc.text, "tokens": tokens}, ensure_ascii=False)
    return (
        line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
        + "\n"
    )


def _conllu(doc: Doc, records: Records, kind: str) -> str:
    """The classes go in MISC. Annotation that the input had is kept."""
    words = [token for token in doc if not token.is_space]
    numbers = {token.i: number for number, token in enumerate(words, 1)}
    lines = [f"# wordclasses = {kind}", f"# text = {' '.join(doc.text.split())}"]
    multiwords = {span.start: span for span in doc.spans.get(MULTIWORDS, ())}
    for token in words:
        record, number = records[token.i], numbers[token.i]
        misc = {"Class": record["class"], "Path": record.get("path", "")}
        misc["Classes"] = ",".join(map(str, record["classes"]))
        misc["Probs"] = ",".join(f"{p:.3f}" for p in record["probs"])
        if not (token.whitespace_ or token.i + 1 not in numbers):
            misc["SpaceAfter"] = "No"
        if span := multiwords.get(token.i):
            lines.append("\t".join([f"{number}-{number + len(span) - 1}", span.label_, *"_" * 8]))
        is_root = token.head == token
        edge = [
            str(0 if is_root else numbers.get(token.head.i, "_")),
            "root" if is_root else token.dep_,
        ]
        cells = [
            str(number),
            " ".join(token.text.split()),
            token.lemma_,
            token.pos_,
            token.tag_,
            str(token.morph),
        ]
        cells += [*(edge if token.dep else ("", "")), ""]
        cells.append("|".join(f"{name}={value}" for name, value in misc.items() if value != ""))
        lines.append("\t".join(cell or "_" for cell in cells))
    return "\n".join([*lines, "", ""]) if words else ""


_FORMATS: dict[str, Callable[[Doc, Records, str], str]] = {"jsonl": _jsonl, "conllu": _conllu}


def annotate(
    model: PathLike | WordClasses,
    corpus: list[Any],
    output: PathLike,
    *,
    format: str | None = None,
    lang: str | None = None,
    pretokenized: bool = False,
) -> None:
    """Write a JSON object or a CoNLL-U sentence for each line, record or sentence of the files."""
    format = format or ("conllu" if format_suffix(output) == ".conllu" else "jsonl")
    check_choice("format", format, _FORMATS)
    files, classes = find_files(corpus), load(model)
    check_not_input(output, files)
    check_output(output, "an earlier output of annotate", starts_with(rb'(# |\{")wordclasses'))
    nlp, kind = blank(lang or classes.lang or "en"), classes.kind
    annotator = Annotator(nlp.vocab, kind, kind, None, 5)
    annotator.set_classes(classes)

    def pieces() -> Iterator[str]:
        for doc in read_docs(files, nlp, pretokenized=pretokenized):
            yield _FORMATS[format](doc, token_records(kind, annotator(doc)), kind)

    write_text(output, pieces())
