"""Small operations on tables of counts and probabilities. They need no numba."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array


def dense_rows(table: csr_array, rows: np.ndarray) -> np.ndarray:
    """`table[rows]` as float32, with zeros for row -1."""
    starts = table.indptr[rows]
    lengths = np.where(rows < 0, 0, table.indptr[rows + 1] - starts)
    owners = np.repeat(np.arange(len(rows)), lengths)
    entries = np.arange(len(owners)) + (starts + lengths - np.cumsum(lengths))[owners]
    dense = np.zeros((len(rows), table.shape[1]), np.float32)
    dense[owners, table.indices[entries]] = table.data[entries]
    return dense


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
