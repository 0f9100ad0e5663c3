"""Counting each word's neighbours, one word at a time, from an index of where it occurs.

A row of counts is then finished while it is in the cache, and no pairs need to be sorted.
"""

from concurrent.futures import Executor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers
from scipy.sparse import csr_array

from spacy_wordclasses.support.arrays import GrowingArray, offsets_of
from spacy_wordclasses.support.jit import inline, kernel
from spacy_wordclasses.support.lanes import prefetch

BREAK = -1  # in a stream of word ids: the end of a line
_PART_TOKENS = 200_000
_AHEAD = 16  # places
_BITS, _ONE = np.uint64(64), np.uint64(1)
trailing_zeros: Any = numbers.trailing_zeros


class Occurrences(NamedTuple):
    """Word w is at `places[offsets[w]:offsets[w + 1]]` of `ids`."""

    ids: np.ndarray
    offsets: np.ndarray
    places: np.ndarray


class _Row(NamedTuple):
    """Dense counts, a bit for each that is not 0, and a bit for each 64 of those bits."""

    counts: np.ndarray
    bits: np.ndarray
    summary: np.ndarray


@kernel
def _index(ids: np.ndarray, margin: int, cursors: np.ndarray, places: np.ndarray) -> None:
    """One pass of a counting sort: count into `cursors` if `places` is empty, else fill it."""
    for place in range(margin, len(ids) - margin):
        word = ids[place]
        if 0 <= word < len(cursors):
            if len(places):
                places[cursors[word]] = place
                prefetch(places, cursors[word] + _AHEAD)
            cursors[word] += 1


def count_words(ids: np.ndarray, counts: np.ndarray, margin: int = 0) -> None:
    """Add to `counts` the words that it has a place for, but not the `margin` at each end."""
    _index(ids, margin, counts, np.empty(0, np.int32))


@inline
def _add(row: _Row, column: np.uint64) -> None:
    row.counts[column] += 1
    row.bits[column // _BITS] |= _ONE << column % _BITS
    row.summary[column // _BITS // _BITS] |= _ONE << column // _BITS % _BITS


@inline
def _take(row: _Row, columns: np.ndarray, counts: np.ndarray, size: int) -> int:
    """Move the row's entries, in order, to after the first `size`. Returns the new size."""
    for high in range(len(row.summary)):
        groups, row.summary[high] = row.summary[high], 0
        while groups:
            group = np.uint64(high) * _BITS + trailing_zeros(groups)
            groups &= groups - _ONE
            bits, row.bits[group] = row.bits[group], 0
            while bits:
                column, bits = group * _BITS + trailing_zeros(bits), bits & (bits - _ONE)
                columns[size], counts[size], row.counts[column] = column, row.counts[column], 0
                size += 1
    return size


@kernel
def _count_rows(
    occurrences: Occurrences,
    words: tuple[int, int],
    reach: tuple[int, int],
    column_of: np.ndarray,
    row: _Row,
    columns: np.ndarray,
    counts: np.ndarray,
    lengths: np.ndarray,
) -> int:
    """Fill in the sparse rows of a range of words. Returns how many entries they have."""
    (ids, offsets, places), size = occurrences, 0
    for word in range(*words):
        for entry in range(offsets[word], offsets[word + 1]):
            prefetch(ids, places[min(entry + _AHEAD, len(places) - 1)])
            for step, most in ((-1, reach[0]), (1, reach[1])):
                for distance in range(1, most + 1):
                    other = ids[np.uint64(places[entry] + step * distance)]
                    if other == BREAK:
                        break
                    if other < len(column_of) and column_of[other] >= 0:
                        _add(row, np.uint64(column_of[other]))
        start, size = size, _take(row, columns, counts, size)
        lengths[word] = size - start
    return size


def count_neighbours(
    ids: np.ndarray,
    shape: tuple[int, int],
    column_of: np.ndarray,
    reach: tuple[int, int],
    pool: Executor,
    threads: int,
) -> csr_array:
    """Words against the words up to `reach` (before, after) them in their line.

    The first and last max(reach) of `ids` are only neighbours. Ids past the rows of `shape` get
    no row, and those past `column_of`, or that it sends to -1, no column.
    """
    sizes, lengths = np.zeros(shape[0], np.int64), np.zeros(shape[0], np.int32)
    count_words(ids, sizes, max(reach))
    offsets = offsets_of(sizes)
    occurrences = Occurrences(ids, offsets, np.empty(offsets[-1], np.int32))
    _index(ids, max(reach), offsets[:-1].copy(), occurrences.places)

    def part(words: tuple[int, int]) -> np.ndarray:
        bits = (np.zeros(shape[1] // 64**level + 1, np.uint64) for level in (1, 2))
        row = _Row(np.zeros(shape[1], np.int32), *bits)
        room = np.minimum(sum(reach) * sizes[slice(*words)], shape[1]).sum()
        columns, counts = entries = np.empty((2, room), np.int32)
        size = _count_rows(occurrences, words, reach, column_of, row, columns, counts, lengths)
        return entries[:, :size]

    cuts = {0, shape[0], *np.searchsorted(offsets, range(0, offsets[-1], _PART_TOKENS)).tolist()}
    columns, counts = GrowingArray(np.int32), GrowingArray(np.int32)
    for entries in pool.map(part, pairwise(sorted(cuts)), buffersize=2 * threads):
        columns.extend(entries[0])
        counts.extend(entries[1])
    return csr_array((counts.array, columns.array, offsets_of(lengths).astype(np.int32)), shape)
