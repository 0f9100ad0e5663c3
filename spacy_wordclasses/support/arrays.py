"""Structures that counting and features both build on: a hash index and ragged rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spacy_wordclasses.support.jit import inline, kernel
from spacy_wordclasses.support.lanes import prefetch

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_AHEAD = 24  # keys


@inline
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    """One key from two. Order matters, and the result is never 0."""
    key = (first ^ (first >> np.uint64(29))) * _GOLDEN + second
    key = (key ^ (key >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return key ^ (key >> np.uint64(31)) | np.uint64(1)


@inline
def _home(slots: np.ndarray, key: np.uint64) -> np.uint64:
    return (key * _GOLDEN >> np.uint64(32)) & np.uint64(len(slots) - 1)


@inline
def expect_key(slots: np.ndarray, key: np.uint64) -> None:
    """Say that `key` will soon be looked up."""
    prefetch(slots, 2 * np.int64(_home(slots, key)))


@inline
def find_slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The row of `slots`, shape (2**n, 2), that holds `key`, or the empty one where it belongs."""
    slot, mask = _home(slots, key), np.uint64(len(slots) - 1)
    while slots[slot, 0] != key and slots[slot, 1]:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def find_id(slots: np.ndarray, key: np.uint64) -> np.int64:
    return np.int64(slots[find_slot(slots, key), 1]) - 1


@kernel
def _find(slots: np.ndarray, keys: np.ndarray, ids: np.ndarray) -> None:
    for i in range(len(keys)):
        expect_key(slots, keys[min(i + _AHEAD, len(keys) - 1)])
        ids[i] = find_id(slots, keys[i])


@kernel
def _add(slots: np.ndarray, size: int, keys: np.ndarray, ids: np.ndarray) -> tuple[int, int]:
    """Number keys until the table is half full. Returns its size and how many keys are done."""
    for i in range(len(keys)):
        expect_key(slots, keys[min(i + _AHEAD, len(keys) - 1)])
        slot = find_slot(slots, keys[i])
        if not slots[slot, 1]:
            if 2 * size >= len(slots):
                return size, i
            size += 1
            slots[slot, 0], slots[slot, 1] = keys[i], size
        ids[i] = slots[slot, 1] - 1
    return size, len(keys)


class KeyIndex:
    """Numbers 64-bit keys 0, 1, 2... in the order they first come.

    Attributes:
        slots: An open-addressed table of (key, number + 1).
    """

    def __init__(self, keys: np.ndarray | None = None) -> None:
        self._refill(np.empty(0, np.uint64) if keys is None else keys)

    def _refill(self, keys: np.ndarray) -> None:
        self.slots = np.zeros((2 ** (2 * len(keys) + 64).bit_length(), 2), np.uint64)
        self._size = 0
        self.add(keys)

    def __len__(self) -> int:
        return self._size

    def keys(self) -> np.ndarray:
        used = self.slots[self.slots[:, 1] > 0]
        keys = np.empty(len(used), np.uint64)
        keys[used[:, 1].astype(np.int64) - 1] = used[:, 0]
        return keys

    def add(self, keys: np.ndarray) -> np.ndarray:
        ids, start = np.empty(len(keys), np.int32), 0
        while start < len(keys):
            self._size, done = _add(self.slots, self._size, keys[start:], ids[start:])
            start += done
            if start < len(keys):
                self._refill(self.keys())
        return ids

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's number, or -1."""
        ids = np.empty(len(keys), np.int32)
        _find(self.slots, keys, ids)
        return ids


@kernel
def first_places(ids: np.ndarray, known: int) -> np.ndarray:
    """Where each number from `known` up first comes, in what `KeyIndex.add` returned."""
    places, size = np.empty(len(ids), np.int64), 0
    for place in range(len(ids)):
        places[size] = place
        size += ids[place] == known + size
    return places[:size]


class GrowingArray:
    """A flat array that is added to, without being copied each time."""

    def __init__(self, dtype: type[np.generic], first: Sequence[int] = ()) -> None:
        self._dtype, self._bytes = dtype, bytearray(np.array(first, dtype))

    def extend(self, values: np.ndarray) -> None:
        added = np.ascontiguousarray(values.ravel(), self._dtype).data
        try:
            self._bytes += added
        except BufferError:  # a view from `array` is still in use, and keeps the old bytes
            self._bytes = self._bytes + added

    @property
    def array(self) -> np.ndarray:
        return np.frombuffer(self._bytes, self._dtype)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners_of(offsets: np.ndarray) -> np.ndarray:
    """The row that each entry of ragged rows is in."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


class Ragged(NamedTuple):
    """Rows of unequal length: row i is `items[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray
    items: np.ndarray


@kernel
def ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ragged rows in which row i counts from starts[i] up to ends[i]."""
    offsets = np.zeros(len(starts) + 1, np.int64)
    for row in range(len(starts)):
        offsets[row + 1] = offsets[row] + max(ends[row] - starts[row], 0)
    items = np.empty(offsets[-1], np.int64)
    for row in range(len(starts)):
        for item in range(offsets[row + 1] - offsets[row]):
            items[offsets[row] + item] = starts[row] + item
    return offsets, items


def pick_rows(offsets: np.ndarray, rows: np.ndarray) -> Ragged:
    """The positions of the entries of `rows`. Row -1 is empty."""
    return Ragged(*ranges(offsets[rows], offsets[rows + 1]))
