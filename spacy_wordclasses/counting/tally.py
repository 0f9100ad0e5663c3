"""Counting pairs of ids in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.counting.neighbours import BREAK
from spacy_wordclasses.induction.counts import count_type

_CELL_BYTES = 8


class Spool:
    """Arrays kept in a temporary file that has no name, so that no crash leaves it behind."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._size = 0

    def append(self, array: np.ndarray) -> None:
        self._file = self._file or TemporaryFile()  # noqa: SIM115
        np.save(self._file, array)
        self._size += 1

    def __iter__(self) -> Iterator[np.ndarray]:
        if self._file:
            self._file.seek(0)
            for _ in range(self._size):
                yield np.load(self._file)

    def __del__(self) -> None:
        if self._file:
            self._file.close()


def count_pairs(rows: np.ndarray, columns: np.ndarray) -> csr_array:
    """How often each (row, column) occurs."""
    keys = rows.astype(np.int64) << 32 | columns
    keys.sort()
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    counts, keys = np.diff(firsts, append=len(keys)).astype(np.int32), keys[firsts]
    offsets = np.cumsum(np.bincount((keys >> 32) + 1, minlength=2), dtype=np.int32)
    shape = (len(offsets) - 1, int(columns.max(initial=0)) + 1)
    return csr_array((counts, keys.astype(np.int32), offsets), shape=shape)


def in_segments(blocks: Iterable[np.ndarray], size: int, margin: int) -> Iterator[np.ndarray]:
    """The ids again, `size` at a time, with the `margin` before and after them or else BREAK."""
    segment, filled = np.empty(size + 2 * margin, np.int32), margin
    segment[:margin] = BREAK
    for block in chain(blocks, [np.full(margin, BREAK, np.int32)]):
        while len(block):
            if filled == len(segment):
                yield segment
                history, segment = segment[size:].copy(), np.empty_like(segment)
                segment[: 2 * margin], filled = history, 2 * margin
            taken, block = np.split(block, [len(segment) - filled])
            segment[filled : filled + len(taken)] = taken
            filled += len(taken)
    yield segment[:filled]


class Tally:
    """A growing sum of count matrices. Past `memory` bytes it spills to a temporary file."""

    def __init__(self, memory: int) -> None:
        self._max_cells = memory // _CELL_BYTES
        self._parts: list[csr_array] = []  # each at most half the size of the one before
        self._spilled = Spool()
        self._total = 0

    def add(self, part: csr_array) -> None:
        self._total += int(part.data.sum())
        part = part.astype(count_type(self._total), copy=False)
        while self._parts and self._parts[-1].nnz <= 2 * part.nnz:
            other = self._parts.pop()
            shape = tuple(np.maximum(part.shape, other.shape))
            part.resize(shape)
            other.resize(shape)
            part = (part + other).copy()  # the copy frees the room that scipy set aside
        if 2 * part.nnz > self._max_cells:
            for array in (part.data, part.indices, part.indptr):
                self._spilled.append(array)
        else:
            self._parts.append(part)

    def _all_parts(self) -> Iterator[csr_array]:
        yield from reversed(self._parts)
        spilled = iter(self._spilled)
        for data, indices, offsets in zip(spilled, spilled, spilled, strict=True):
            yield csr_array((data, indices, offsets), shape=(len(offsets) - 1, indices.max() + 1))

    def sum(self, shape: tuple[int, int]) -> csr_array | None:
        """The sum, cut to `shape`. None if that is too large for the memory."""
        total = None
        for part in self._all_parts():
            if part.shape != shape:
                part = part.copy()
                part.resize(shape)
            part = part.astype(count_type(self._total), copy=False)
            total = part if total is None else total + part
            if total.nnz > 2 * self._max_cells:
                return None
        return csr_array(shape, dtype=np.int32) if total is None else total
