"""Counting pairs of ids in bounded memory."""

from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.induction.counts import count_type, moved

BREAK = -1  # in a stream of word ids: the end of a line
TOPICAL_WINDOW = 4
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


def with_history(blocks: Iterable[np.ndarray], length: int) -> Iterator[np.ndarray]:
    """Each block after the last `length` ids before it, so that no pair is lost at a cut."""
    ids = np.full(length, BREAK, np.int32)
    for block in blocks:
        ids = np.concatenate([ids[-length:], block])
        yield ids


def count_bigrams(ids: np.ndarray) -> csr_array:
    both = (ids[:-1] != BREAK) & (ids[1:] != BREAK)
    return count_pairs(ids[:-1][both], ids[1:][both])


def count_topical(ids: np.ndarray, columns: np.ndarray) -> csr_array:
    """Words against the words up to TOPICAL_WINDOW away in their line, as numbered by `columns`.

    `ids` begins with that many ids of history. `columns[BREAK]` is -1, as for any non-context.
    """
    lines, contexts = np.cumsum(ids == BREAK, dtype=np.int32), columns[ids]
    later, rows, found = slice(TOPICAL_WINDOW, None), [], []
    for distance in range(1, TOPICAL_WINDOW + 1):
        earlier = slice(TOPICAL_WINDOW - distance, -distance)
        together = (lines[earlier] == lines[later]) & (ids[earlier] != BREAK)
        for word, context in ((earlier, later), (later, earlier)):
            kept = together & (contexts[context] >= 0)
            rows.append(ids[word][kept])
            found.append(contexts[context][kept])
    return count_pairs(np.concatenate(rows), np.concatenate(found))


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

    def sum(self, rows: np.ndarray, columns: np.ndarray) -> csr_array | None:
        """The sum, renumbered as by `moved`. None if that is too large for the memory."""
        shape = (int((rows >= 0).sum()), int((columns >= 0).sum()))
        total = csr_array(shape, dtype=count_type(self._total))
        for part in self._all_parts():
            total = total + moved(part, rows, columns, shape)
            if total.nnz > 2 * self._max_cells:
                return None
        return total
