"""Entities from Docs to arrays, and back."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from spacy_wordclasses.features.boundaries import IOB_BEGIN, IOB_OUTSIDE
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.support.arrays import KeyIndex
from spacy_wordclasses.tasks.ner.model import MISSING, NONE, Found, Gold


def read_gold(tokens: Tokens, labels: Sequence[str]) -> Gold:
    iob, keys = tokens.column("ENT_IOB"), tokens.column("ENT_TYPE")
    types = KeyIndex(np.array([key_of(label) for label in labels], np.uint64)).find(keys)
    outside = (iob == IOB_OUTSIDE) | ((iob > 0) & (keys == 0))
    types = np.where(outside, NONE, np.where(types < 0, MISSING, types))
    begins = (iob == IOB_BEGIN) | (types != np.roll(types, 1))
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
    names = list(map(labels.__getitem__, types.tolist()))
    for vocab, name in product({doc.vocab for doc in docs}, set(names)):
        vocab.strings.add(name)
    tokens.write_entities(spans, np.array(list(map(key_of, names)), np.uint64))
    firsts, lasts, starts = spans[:, 0], spans[:, 1] - 1, tokens.column("IDX")
    ends = starts[lasts] + tokens.column("LENGTH")[lasts]
    columns = (tokens.doc_numbers[firsts], starts[firsts], ends, np.minimum(confidences, 1))
    for number, start, end, confidence in zip(*(own.tolist() for own in columns), strict=True):
        docs[number].user_data["._.", "ner_confidence", start, end] = confidence
