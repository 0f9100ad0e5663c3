"""The examples that a batch learner has been given, as arrays."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.support.arrays import KeyIndex, offsets_of, ranges


class Examples(NamedTuple):
    """Labelled rows whose entries follow each other."""

    lengths: np.ndarray
    ids: np.ndarray
    values: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, rows: Rows) -> Examples:
        """With no labels yet."""
        offsets, entries = ranges(rows.starts, rows.ends)
        return cls(np.diff(offsets), rows.ids[entries], rows.values[entries], _NONE.labels)

    @classmethod
    def joined(cls, parts: Iterable[Examples]) -> Examples:
        return cls(*map(np.concatenate, zip(_NONE, *parts, strict=True)))

    def split(self, cuts: np.ndarray) -> list[Examples]:
        """The examples from each of `cuts` to the next."""
        lengths, ids, values, labels = self
        entry_cuts = offsets_of(lengths)[cuts]
        bounds = zip(pairwise(cuts.tolist()), pairwise(entry_cuts.tolist()), strict=True)
        return [
            Examples(lengths[a:b], ids[c:d], values[c:d], labels[a:b]) if a < b else _NONE
            for (a, b), (c, d) in bounds
        ]

    def rows(self) -> Rows:
        return Rows.packed(self.lengths, self.ids, self.values)


_NONE = Examples(*(np.zeros(0, dtype) for dtype in (np.int64, np.int32, np.float32, np.int64)))


class ExampleStore:
    """Each distinct document's examples, once, under a key that stands for its content.

    An update does not say whether a repeat is in the data or comes from another epoch. But epochs
    repeat all documents alike, so the counts tell them apart, however the updates were cut.

    Args:
        expected: How often each document is in the data, as far as that is known.

    Attributes:
        features: Numbers the features of the examples.
        given: How many documents have been given, with all repeats.
        changes: Rises whenever a document's examples are new or different.
    """

    def __init__(self, expected: Counter[int]) -> None:
        self.features = KeyIndex()
        self.given = self.changes = 0
        self._expected, self._counts = expected, Counter[int]()
        self._examples: dict[int, Examples] = {}

    def __contains__(self, key: int) -> bool:
        return key in self._examples

    def put(self, key: int, examples: Examples) -> None:
        old = self._examples.get(key)
        if old is None or not all(map(np.array_equal, old, examples, strict=True)):
            self._examples[key] = examples
            self.changes += 1

    def count(self, keys: list[int]) -> bool:
        """Note that these documents were given. Returns whether all had been before."""
        repeated = all(key in self._counts for key in keys)
        self._counts.update(keys)
        self.given += len(keys)
        return repeated

    def get(self, keys: Iterable[int]) -> Examples:
        return Examples.joined(map(self._examples.__getitem__, keys))

    def one_epoch(self) -> tuple[list[int], int]:
        """The documents, each as often as it is in the data; and the number of epochs so far."""
        keys = sorted(self._counts)
        if not keys:
            return [], 0
        counts = np.array([self._counts[key] for key in keys])
        expected = np.array([self._expected[key] or 1 for key in keys])
        # Not the least: a few documents may have joined late.
        epochs = max(int(np.percentile(counts // expected, 10, method="lower")), 1)
        as_expected = counts <= expected * (epochs + 1)  # another epoch may be under way
        repeats = np.where(as_expected, np.minimum(expected, counts), counts // epochs)
        return np.repeat(keys, repeats).tolist(), epochs
