"""A text's classes, for people outside Python."""

from collections.abc import Iterable, Iterator
from os import PathLike as OsPathLike

from spacy.tokens import Doc

from spacy_wordclasses.annotation.annotator import Annotator
from spacy_wordclasses.annotation.extensions import token_records
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.formats.files import ANNOTATED, text_files
from spacy_wordclasses.formats.records import Source
from spacy_wordclasses.formats.unlabelled import plain_records
from spacy_wordclasses.formats.unlabelled_docs import record_doc
from spacy_wordclasses.formats.writers import WRITERS, Additions
from spacy_wordclasses.storage.inputs import Shard, format_suffix
from spacy_wordclasses.storage.outputs import (
    PathLike,
    check_not_input,
    check_output,
    starts_with,
    write_text,
)
from spacy_wordclasses.support.errors import check_choice


def _classes(doc: Doc, kind: str) -> Additions:
    tokens, misc = token_records(kind, doc), []
    for token in tokens:
        misc.append(
            {
                "Class": str(token["class"]),
                "Path": token.get("path", ""),
                "Classes": ",".join(map(str, token["classes"])),
                "Probs": ",".join(f"{p:.3f}" for p in token["probs"]),
            }
        )
        token |= {name: [round(p, 4) for p in token[name]] for name in ("probs", "context_probs")}
    return Additions(kind, tokens, misc)


def annotate(
    model: PathLike | WordClasses,
    corpus: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    format: str | None = None,
    lang: str | None = None,
    pretokenized: bool = False,
) -> None:
    """Write each line, record or sentence of the files as JSONL or CoNLL-U, with its classes."""
    format = format or ("conllu" if format_suffix(output).startswith(".conllu") else "jsonl")
    check_choice("format", format, WRITERS)
    files = text_files([corpus] if isinstance(corpus, str | OsPathLike) else corpus)
    check_not_input(output, files)
    check_output(output, "an earlier output of annotate", starts_with(ANNOTATED))
    classes = load(model)
    nlp, kind = blank(lang or classes.lang or "en"), classes.kind
    annotator = Annotator(nlp.vocab, kind, kind, None, 5)
    annotator.set_classes(classes)

    def pieces() -> Iterator[str]:
        is_first = True
        for source in (Source(Shard(file), vocab=nlp.vocab) for file in files):
            for record in plain_records(source):
                doc = annotator(record_doc(source, record, nlp, pretokenized=pretokenized))
                yield (piece := WRITERS[format](record, doc, _classes(doc, kind), is_first))
                is_first = is_first and not piece.strip()

    write_text(output, pieces())
