"""A text's classes, or a pipeline's analyses of it, for people outside Python."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby, tee
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.api.class_fields import ClassFields
from spacy_wordclasses.api.pipelines import load_pipeline, names_pipeline
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.features.layout import WIDEST_LINE
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.formats.files import ANNOTATED, text_files
from spacy_wordclasses.formats.records import Record, Source
from spacy_wordclasses.formats.suggestions import entity_fields
from spacy_wordclasses.formats.table import is_plain_text
from spacy_wordclasses.formats.unlabelled import plain_records
from spacy_wordclasses.formats.unlabelled_docs import record_doc
from spacy_wordclasses.formats.writers import WRITERS, Additions, json_members
from spacy_wordclasses.storage.inputs import Shard, format_suffix
from spacy_wordclasses.storage.outputs import (
    PathLike,
    check_not_input,
    check_output,
    starts_with,
    write_text,
)
from spacy_wordclasses.support.errors import check_choice
from spacy_wordclasses.tasks.inputs import bare, carry_over

_MOST_WHOLE_LINES, _MOST_WRAPPED_LINES = 1 / 3, 200  # a share, and a number

Annotate = Callable[[Iterable[Doc]], Iterator[Additions]]


def analyses_of(doc: Doc) -> Additions:
    """The entities and relations are as in our own labelled JSONL."""
    fields: dict[str, Any] = {}
    if len(doc) and doc.has_annotation("SENT_START"):
        fields["sentences"] = [[own.start_char, own.end_char] for own in doc.sents]
    if doc.has_annotation("ENT_IOB"):
        fields |= entity_fields(doc)
    if "confusions" in doc.spans:
        spans = doc.spans["confusions"]
        fields["confusions"] = [
            {"start": s.start_char, "end": s.end_char, "label": s.label_} for s in spans
        ]
    words = {token.i: number for number, token in enumerate(t for t in doc if not t.is_space)}
    tokens = []
    for token in doc:
        own: dict[str, Any] = {
            "lemma": token.lemma_,
            "pos": token.pos_,
            "tag": token.tag_,
            "morph": str(token.morph),
            "dep": token.dep_,
        }
        known = {name: value for name, value in own.items() if value}
        tokens.append(
            json_members(known | ({"head": words.get(token.head.i)} if token.dep else {}))
        )
    return Additions("pipeline", tokens, [{} for _ in doc], fields, doc)


def _with_classes(
    model: PathLike | WordClasses, lang: str | None, format: str
) -> tuple[Language, Annotate]:
    classes = load(model)
    return blank(lang or classes.lang or "en"), ClassFields(classes, format)


def blanked(doc: Doc) -> Doc:
    """A pipeline sees the tokens alone, and that they are one sentence if the file says so."""
    return carry_over(doc, bare(doc), np.arange(len(doc)), {"SENT_START"})


def _with_pipeline(pipeline: Any) -> tuple[Language, Annotate]:
    nlp = load_pipeline(pipeline)
    return nlp, lambda docs: map(analyses_of, nlp.pipe(map(blanked, docs)))


def _is_wrapped(lines: list[str], nlp: Language) -> bool:
    """Whether most of these lines end in the middle of a sentence."""
    if len(lines) == 1 or max(map(len, lines)) > WIDEST_LINE:
        return False
    tokens = Tokens([nlp.make_doc("\n".join(line.strip() for line in lines))])
    line_starts = list(accumulate(len(line.strip()) + 1 for line in lines[:-1]))
    sentence_starts = tokens.column("IDX")[tokens.sentence_offsets[:-1]]
    return bool(np.isin(line_starts, sentence_starts).mean() <= _MOST_WHOLE_LINES)


def _unwrapped(lines: Iterable[Record], nlp: Language) -> Iterator[Record]:
    """The lines of a hard-wrapped paragraph become one record."""
    for is_text, paragraph in groupby(lines, lambda line: bool(line.text.strip())):
        for group in spacy.util.minibatch(paragraph, _MOST_WRAPPED_LINES):
            texts = [line.text for line in group]
            is_wrapped = is_text and _is_wrapped(texts, nlp)
            yield from [Record(group[0].line, "\n".join(texts))] if is_wrapped else group


def read_records(
    files: Iterable[Path], nlp: Language, *, unwrap: bool, pretokenized: bool = False
) -> Iterator[tuple[Record, Doc]]:
    for source in (Source(Shard(file), vocab=nlp.vocab) for file in files):
        records = plain_records(source)
        if unwrap and not pretokenized and is_plain_text(source.path):
            records = _unwrapped(records, nlp)
        for record in records:
            yield record, record_doc(source, record, nlp, pretokenized=pretokenized)


def annotate(
    model: PathLike | WordClasses | Language,
    corpus: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    format: str | None = None,
    lang: str | None = None,
    pretokenized: bool = False,
) -> None:
    """Write each line, record or sentence of the files as JSONL or CoNLL-U, with more added.

    `model` is word classes, or a pipeline.
    """
    format = format or ("conllu" if format_suffix(output).startswith(".conllu") else "jsonl")
    check_choice("format", format, WRITERS)
    files = text_files([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    check_not_input(output, files)
    check_output(output, "an earlier output of annotate", starts_with(ANNOTATED))
    is_pipeline = names_pipeline(model)
    nlp, add = _with_pipeline(model) if is_pipeline else _with_classes(model, lang, format)  # type: ignore[arg-type]

    records = read_records(files, nlp, unwrap=is_pipeline, pretokenized=pretokenized)

    def pieces() -> Iterator[str]:
        (inputs, again), is_first = tee(records), True
        for (record, doc), added in zip(inputs, add(doc for _, doc in again), strict=True):
            yield (piece := WRITERS[format](record, doc, added, is_first))
            is_first = is_first and not piece.strip()

    write_text(output, pieces())
