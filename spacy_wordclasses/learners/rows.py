"""Examples as sparse rows of feature values."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.support.arrays import KeyIndex, offsets_of, ranges
from spacy_wordclasses.support.jit import kernel


class Rows(NamedTuple):
    """Row i is `ids[starts[i]:ends[i]]`, with its `values`. An id may come twice in a row."""

    starts: np.ndarray
    ends: np.ndarray
    ids: np.ndarray
    values: np.ndarray

    @property
    def size(self) -> int:
        return len(self.starts)

    @classmethod
    def single(cls, ids: np.ndarray) -> Rows:
        """Rows of one feature each."""
        starts = np.arange(len(ids))
        return cls(starts, starts + 1, ids.astype(np.int32), np.ones(len(ids), np.float32))

    @classmethod
    def packed(cls, lengths: np.ndarray, ids: np.ndarray, values: np.ndarray) -> Rows:
        """Rows whose entries follow each other."""
        offsets = offsets_of(lengths)
        return cls(offsets[:-1], offsets[1:].copy(), ids, values)

    def pick(self, rows: slice | np.ndarray) -> Rows:
        """Some of the rows. Their entries are not copied."""
        return Rows(self.starts[rows], self.ends[rows], self.ids, self.values)

    def renumber(self, numbers: np.ndarray) -> None:
        """Give each feature its number in `numbers`, in place, or drop it for -1."""
        _renumber(self, numbers)

    def append(self, ids: np.ndarray) -> None:
        """Give each row one more feature, or none for -1. The rows must have room for it."""
        self.ids[self.ends], self.values[self.ends] = ids, 1
        self.ends[ids >= 0] += 1

    def to_sparse(self, features: int) -> csr_array:
        """A matrix in which repeated ids are summed."""
        offsets, entries = ranges(self.starts, self.ends)
        parts = (self.values[entries], self.ids[entries], offsets.astype(np.int32))
        matrix = csr_array(parts, shape=(self.size, features))
        matrix.sum_duplicates()
        return matrix


def frequent_features(seen: KeyIndex, fired: Iterable[np.ndarray], min_count: int) -> KeyIndex:
    """The keys of `seen` whose numbers come `min_count` times. `seen` may grow meanwhile."""
    counts = np.zeros(len(seen), np.int32)
    for ids in fired:
        if len(seen) > len(counts):
            counts = np.append(counts, np.zeros(len(seen), np.int32))
        np.add.at(counts, ids, np.int32(1))
    return KeyIndex(seen.keys()[counts[: len(seen)] >= min_count])


@kernel
def _renumber(rows: Rows, numbers: np.ndarray) -> None:
    starts, ends, ids, values = rows
    for row in range(len(starts)):
        end = starts[row]
        for entry in range(starts[row], ends[row]):
            ids[end], values[end] = numbers[ids[entry]], values[entry]
            end += ids[end] >= 0
        ends[row] = end
