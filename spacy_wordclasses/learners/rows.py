"""Examples as sparse rows of feature values."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.support.arrays import offsets_of, ranges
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
    def single(cls, ids: np.ndarray) -> "Rows":
        """Rows of one feature each."""
        starts = np.arange(len(ids))
        return cls(starts, starts + 1, ids.astype(np.int32), np.ones(len(ids), np.float32))

    @classmethod
    def stacked(cls, parts: list["Rows"]) -> "Rows":
        parts = parts or [cls.single(np.zeros(0))]
        shifts = offsets_of(np.array([len(part.ids) for part in parts]))[:-1]
        moved = (
            cls(part.starts + shift, part.ends + shift, part.ids, part.values)
            for part, shift in zip(parts, shifts, strict=True)
        )
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def pick(self, rows: slice | np.ndarray) -> "Rows":
        """Some of the rows. Their entries are not copied."""
        return Rows(self.starts[rows], self.ends[rows], self.ids, self.values)

    def keep_frequent(self, features: int, min_count: int) -> np.ndarray:
        """Renumber, in place, to the features that come `min_count` times. Returns which did."""
        counts = np.zeros(features, np.int64)
        _count(self, counts)
        kept = counts >= min_count
        _renumber(self, np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32))
        return kept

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


@kernel
def _count(rows: Rows, counts: np.ndarray) -> None:
    for row in range(len(rows.starts)):
        for entry in range(rows.starts[row], rows.ends[row]):
            counts[rows.ids[entry]] += 1


@kernel
def _renumber(rows: Rows, numbers: np.ndarray) -> None:
    starts, ends, ids, values = rows
    for row in range(len(starts)):
        end = starts[row]
        for entry in range(starts[row], ends[row]):
            ids[end], values[end] = numbers[ids[entry]], values[entry]
            end += ids[end] >= 0
        ends[row] = end
