"""Kernels that Brown's merges and exchanges share.

With f(x) = x log x, the mutual information of adjacent classes is, up to constants, the sum of f
over the cells of the class bigram table, less the sum of f over the classes' sizes. A size is a
class's row and column together.

`pairs[0, s, v]` counts class s followed by v, and `pairs[1]` is its transpose, so both a row and
a column can be read in order. `totals[side, s]` is the sum of `pairs[side, s]`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.support.jit import inline, kernel

_TABLE_SIZE = 2**22

# A constant or a 32-bit count is widened before a call, so that each kernel compiles only once.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]


class WordBigrams(NamedTuple):
    """Sparse rows: row w holds the words after w, and row V + w those before it."""

    offsets: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    sums: np.ndarray  # (words,): of both rows

    @classmethod
    def of(cls, bigrams: csr_array, words: int | None = None) -> WordBigrams:
        """With `words`, the rows are those among that many first words. Their sums stay whole."""
        sums = (bigrams.sum(axis=1).astype(np.int64) + bigrams.sum(axis=0))[:words]
        bigrams = bigrams[:words, :words] if len(sums) < bigrams.shape[0] else bigrams
        before = bigrams.tocsc()
        return cls(
            np.append(bigrams.indptr, before.indptr[1:].astype(np.int64) + bigrams.nnz),
            np.append(bigrams.indices, before.indices).astype(np.int32, copy=False),
            np.append(bigrams.data, before.data),
            sums,
        )


def f_table(total: int) -> np.ndarray:
    values = np.arange(min(2 * total + 2, _TABLE_SIZE), dtype=np.float64)
    values[1:] *= np.log(values[1:])
    return values


@inline
def f(table: np.ndarray, x: int) -> float:
    return table[np.uint64(x)] if x < len(table) else x * np.log(x)


@inline
def g(table: np.ndarray, a: int, b: int) -> float:
    """What the sum of f gains when two counts become one. Zero unless both are positive."""
    return f(table, a + b) - f(table, a) - f(table, b)


@kernel
def add_growth(
    gains: np.ndarray, counts: np.ndarray, total: int, old: int, new: int, table: np.ndarray
) -> None:
    """gains[u] += g(counts[u], new) - g(counts[u], old). No count is above `total`."""
    own = f(table, new) - f(table, old)
    if total + new < len(table):
        grown, before = table[new:], table[old:]
        for u in range(len(gains)):
            gains[u] += grown[np.uint64(counts[u])] - before[np.uint64(counts[u])] - own
    else:
        for u in range(len(gains)):
            gains[u] += f(table, counts[u] + new) - f(table, counts[u] + old) - own


@inline
def corner(table: np.ndarray, ss: int, st: int, ts: int, tt: int) -> float:
    """What merging s and t gains from the four cells among them, beyond their rows and columns."""
    apart = g(table, ss, ts) + g(table, st, tt)
    return g(table, ss + st, ts + tt) - apart
