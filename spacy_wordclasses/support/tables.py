"""Small operations on tables of counts and probabilities. They need no numba."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

_REMEMBERED_NUMBERS = 10_000_000


def dense_rows(table: csr_array, rows: np.ndarray) -> np.ndarray:
    """`table[rows]` as float32, with zeros for row -1."""
    starts, width = table.indptr[rows].astype(np.int64), table.shape[1]
    lengths = np.maximum(table.indptr[rows + 1] - starts, 0)
    entries = (starts + lengths - lengths.cumsum()).repeat(lengths)
    entries += np.arange(len(entries))
    dense = np.zeros((len(rows), width), np.float32)
    cells = np.arange(0, dense.size, width).repeat(lengths) + table.indices[entries]
    dense.reshape(-1)[cells] = table.data[entries]
    return dense


def plus_row(vector: np.ndarray, table: csr_array, row: int, factor: float) -> np.ndarray:
    """`vector + factor * table[row]`."""
    entries, total = slice(table.indptr.item(row), table.indptr.item(row + 1)), vector.copy()
    np.add.at(total, table.indices[entries], table.data[entries] * factor)
    return total


class RememberedRows(dict[Any, np.ndarray]):
    """Rows of `width` numbers that were costly to make. It empties itself when it grows large."""

    def __init__(self, width: int) -> None:
        self._most = _REMEMBERED_NUMBERS // width

    def keep(self, key: Any, row: np.ndarray) -> np.ndarray:
        if len(self) >= self._most:
            self.clear()
        self[key] = row
        return row

    def __reduce__(self) -> tuple[Any, ...]:
        return RememberedRows, (_REMEMBERED_NUMBERS // self._most,)


def to_probs(weights: np.ndarray) -> np.ndarray:
    """Scale each row to sum to 1. A row of zeros stays so."""
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), np.finfo(weights.dtype).tiny)


def column_tops(table: csr_array, n: int) -> list[list[int]]:
    """For each column, the rows of its `n` largest entries."""
    columns = table.tocsc()
    return [
        columns.indices[start:end][np.argsort(-columns.data[start:end], kind="stable")[:n]].tolist()
        for start, end in pairwise(columns.indptr)
    ]


def membership(classes: np.ndarray, n_classes: int) -> csr_array:
    """Items x classes, with a 1 for each item's class and nothing for class -1."""
    known = np.flatnonzero(classes >= 0)
    ones = np.ones(len(known), np.int64)
    return csr_array((ones, (known, classes[known])), shape=(len(classes), n_classes))


def in_parts(rows: int, width: int) -> list[slice]:
    """Slices of `rows` that are small enough to hold as dense tables of this width."""
    step = max(2**20 // width, 1)
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]
