"""Entities from Docs to arrays, and back."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Span

from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.support.arrays import KeyIndex
from spacy_wordclasses.tasks.ner.model import MISSING, NONE, Found, Gold

_IOB_OUTSIDE, _IOB_BEGIN = 2, 3


def read_gold(tokens: Tokens, labels: Sequence[str]) -> Gold:
    iob, keys = tokens.column("ENT_IOB"), tokens.column("ENT_TYPE")
    types = KeyIndex(np.array([key_of(label) for label in labels], np.uint64)).find(keys)
    outside = (iob == _IOB_OUTSIDE) | ((iob > 0) & (keys == 0))
    types = np.where(outside, NONE, np.where(types < 0, MISSING, types))
    begins = (iob == _IOB_BEGIN) | (types != np.roll(types, 1))
    begins[tokens.sequence_offsets[:-1]] = True
    return Gold(types, begins & (types >= 0))


def gold_spans(gold: Gold) -> tuple[np.ndarray, np.ndarray]:
    """Each entity's start and end, and its type."""
    starts = np.flatnonzero(gold.begins)
    edges = np.append(np.flatnonzero(gold.begins | (gold.types < 0)), len(gold.types))
    ends = edges[np.searchsorted(edges, starts) + 1]
    return np.stack([starts, ends], axis=1), gold.types[starts]


def free_tokens(tokens: Tokens) -> np.ndarray:
    """Those that are neither in an entity already, nor blocked."""
    return tokens.column("ENT_IOB") % 2 == 0


def add_entities(tokens: Tokens, found: Found, labels: Sequence[str]) -> None:
    """Every token that is then in no entity is outside, or stays blocked."""
    docs, (spans, types, confidences) = tokens.docs, found
    owners, places = tokens.doc_numbers[spans[:, 0]], tokens.places[spans - (0, 1)]
    starts, lasts = (places - tokens.doc_starts[owners, None]).T
    columns = (owners, starts, lasts, types, np.minimum(confidences, 1))
    ents: list[list[Span]] = [[] for _ in docs]
    for number, start, last, label, confidence in zip(*(c.tolist() for c in columns), strict=True):
        doc = docs[number]
        span = Span(doc, start, last + 1, labels[label])
        doc.user_data["._.", "ner_confidence", span.start_char, span.end_char] = confidence
        ents[number].append(span)
    blocked: list[list[Span]] = [[] for _ in docs]
    if (iob := tokens.column("ENT_IOB")).any() or tokens.has_spaces:
        ents = [[*doc.ents, *new] for doc, new in zip(docs, ents, strict=True)]
        for position in ((iob == _IOB_BEGIN) & (tokens.column("ENT_TYPE") == 0)).nonzero()[0]:
            token = tokens.token(position)
            blocked[tokens.doc_numbers[position]].append(token.doc[token.i : token.i + 1])
    for doc, own, kept in zip(docs, ents, blocked, strict=True):
        doc.set_ents(own, blocked=kept, default="outside")
