"""From a record to a Doc."""

import re
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from spacy_wordclasses.formats.doc_relations import set_relations
from spacy_wordclasses.formats.multiwords import MULTIWORDS
from spacy_wordclasses.formats.records import Record, Source

_FEATURES = re.compile(r"[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*")


def _has_space(misc: str) -> bool:
    return "spaceafter=no" not in misc.lower() and "NoSpaceAfter" not in misc


def _spaces(record: Record) -> list[bool]:
    """Words that spell their token ("do", "n't") are joined, and others ("de", "le") are not."""
    forms, spaces = record.columns["form"], list(map(_has_space, record.column("misc")))
    for start, end, form, misc in record.multiwords:
        apart = "".join(forms[start:end]) != form
        spaces[start:end] = [apart] * (end - start - 1) + [_has_space(misc)]
    return [*spaces[:-1], False][: len(forms)]


def _heads(source: Source, record: Record) -> list[int | None]:
    heads: list[int | None] = []
    for i, head in enumerate(record.column("head")):
        if head and not (head.isdecimal() and len(head) < 9 and int(head) <= len(record.lines)):
            raise source.error(record.lines[i], f"the head {head!r} is not a word's id or 0.")
        heads.append(None if not head else int(head) - 1 if int(head) else i)
    walk = [-1] * len(heads)  # the first walk to the root that passed each word
    for first in range(len(heads)):
        word = first
        while walk[word] < 0 and (up := heads[word]) is not None and up != word:
            walk[word], word = first, up
            if walk[word] == first:
                raise source.error(record.lines[word], "the heads form a cycle.")
    return heads


def _analyses(source: Source, record: Record) -> dict[str, Any]:
    """The arguments of `Doc` for tags, lemmas and the parse."""
    forms, feats = record.columns["form"], record.column("feats")
    pos, heads = [tag.upper() for tag in record.column("upos")], _heads(source, record)
    for line, tag, features in zip(record.lines, pos, feats, strict=True):
        if tag not in POS_IDS:
            raise source.error(line, f"{tag!r} is not a UPOS tag. Other tags belong in XPOS.")
        if features and not _FEATURES.fullmatch(features):
            raise source.error(line, f"the features {features!r} are not Name=Value|Name=Value.")
    found: dict[str, Any] = {"pos": pos, "tags": record.column("xpos")}
    if "lemma" in record.columns:
        lemmas = zip(record.column("lemma"), forms, strict=True)
        found["lemmas"] = [lemma or ("_" if form == "_" else "") for lemma, form in lemmas]
    if any(feats) or (any(pos) and "feats" in record.columns):
        found["morphs"] = feats
    if any(head is not None for head in heads):
        edges = enumerate(zip(heads, record.column("deprel"), strict=True))
        found["deps"] = [
            "" if h is None else "ROOT" if h == i else d or "dep" for i, (h, d) in edges
        ]
        found["heads"] = heads
    return found


def drop_empty_tokens(source: Source, record: Record) -> None:
    is_kept = [bool(word.strip()) for word in record.columns["form"]]
    if all(is_kept) or "head" in record.columns or record.multiwords:
        return
    source.skipped["empty tokens"] += is_kept.count(False)
    places = list(accumulate(is_kept, initial=0))
    columns: list[list[Any]] = [record.lines, *record.columns.values()]
    for cells in columns:
        cells[:] = [cell for cell, kept in zip(cells, is_kept, strict=True) if kept]
    record.unknown = [(places[a], places[b]) for a, b in record.unknown if places[a] < places[b]]
    if record.entities:
        moved = (e._replace(start=places[e.start], end=places[e.end]) for e in record.entities)
        record.entities = [entity for entity in moved if entity.start < entity.end]


def _token_doc(source: Source, record: Record, vocab: Vocab) -> Doc:
    drop_empty_tokens(source, record)
    doc = Doc(vocab, record.columns["form"], _spaces(record), **_analyses(source, record))
    if record.multiwords:
        doc.spans[MULTIWORDS] = [Span(doc, a, b, label=form) for a, b, form, _ in record.multiwords]
    return doc


def _text_doc(record: Record, nlp: Language) -> Doc:
    """A token is split where an entity begins or ends within it."""
    doc, edges = nlp.tokenizer(record.text), {at for e in record.entities or () for at in e[:2]}
    if not edges or edges <= {at for token in doc for at in (token.idx, token.idx + len(token))}:
        return doc
    words, spaces = [], []
    for token in doc:
        end = token.idx + len(token)
        cuts = [token.idx, *(edge for edge in range(token.idx + 1, end) if edge in edges), end]
        words += [record.text[a:b] for a, b in pairwise(cuts)]
        spaces += [False] * (len(cuts) - 2) + [bool(token.whitespace_)]
    return Doc(nlp.vocab, words, spaces)


def make_doc(source: Source, record: Record, nlp: Language) -> Doc:
    """The record's entities must be tidy: within its text, and apart."""
    if isinstance(record.original, Doc):
        return record.original
    doc = _text_doc(record, nlp) if record.words is None else _token_doc(source, record, nlp.vocab)

    def span(start: int, end: int, label: str = "") -> Any:
        if record.words is None:
            return doc.char_span(start, end, label, alignment_mode="expand")
        return Span(doc, start, end, label)

    if record.is_sentence and not doc.has_annotation("DEP"):
        starts: Any = np.where(np.arange(len(doc)), -1, 1).astype(np.uint64)
        doc.from_array(["SENT_START"], starts)
    if record.entities is not None:
        ents = [span(*entity[:3]) for entity in record.entities]
        unknown = {token.i for own in record.unknown for token in span(*own) or ()}
        unknown.difference_update(token.i for ent in ents if unknown for token in ent)
        doc.set_ents(ents, missing=[doc[i : i + 1] for i in unknown], default="outside")
    if record.relations is not None:
        ends = [[ent.start, ent.end] for ent in ents]
        set_relations(
            doc,
            [
                {"head": ends[a], "tail": ends[b], "label": label, "score": 1.0}
                for a, b, label in record.relations
            ],
        )
    return doc
