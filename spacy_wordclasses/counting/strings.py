"""Cutting bytes into strings, and numbering those. As in spaCy, a 64-bit hash stands for one."""

from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.support.arrays import KeyIndex, first_places, mix
from spacy_wordclasses.support.jit import kernel

_LINE_END = ord("\n")
_STEP = 8  # bytes that are hashed at a time


@kernel
def _gaps(data: np.ndarray, is_gap: np.ndarray, places: np.ndarray) -> int:
    size = np.uint64(0)
    for place in range(len(data)):
        places[size] = place
        size += np.uint64(is_gap[data[place]])
    return int(size)


@kernel
def _hash_between(gaps: np.ndarray, eights: np.ndarray, spans: np.ndarray, keys: np.ndarray) -> int:
    """Fill in each string's (start, end) and hash. A line end is a string, with hash 0.

    `eights[i]` is the _STEP bytes from place i on, as a little-endian number.
    """
    size = start = 0
    for gap in gaps:
        end: Any = np.int64(gap)
        if end > start:
            key, at = np.uint64(end - start) << np.uint64(40), start
            while end - at > _STEP:
                key, at = mix(mix(key, np.uint64(0)), eights[at]), at + _STEP
            last = eights[at] << np.uint64(8 * (_STEP - (end - at)))
            spans[size, 0], spans[size, 1] = start, end
            keys[size] = mix(mix(key, np.uint64(0)), last)
            size += 1
        if eights[end] & np.uint64(255) == _LINE_END:
            spans[size, 0], spans[size, 1], keys[size] = end, end, 0
            size += 1
        start = end + 1
    return size


def _split(data: bytes, gaps: bytes) -> tuple[np.ndarray, np.ndarray]:
    is_gap = np.zeros(256, bool)
    is_gap[[*gaps, _LINE_END]] = True
    places = np.empty(len(data) + 1, np.uint32)
    size = _gaps(np.frombuffer(data, np.uint8), is_gap, places)
    places[size] = len(data)
    eights = np.ndarray(len(data) + 1, "<u8", data + bytes(_STEP), strides=(1,))
    spans, keys = np.empty((2 * size + 1, 2), np.uint32), np.empty(2 * size + 1, np.uint64)
    size = _hash_between(places[: size + 1], eights, spans, keys)
    return spans[:size], keys[:size]


@kernel
def _copy_lines(data: np.ndarray, spans: np.ndarray, lines: np.ndarray) -> None:
    size = 0
    for number in range(len(spans)):
        for place in range(spans[number, 0], spans[number, 1]):
            lines[size] = data[place]
            size += 1
        lines[size] = _LINE_END
        size += 1


def as_lines(data: bytes, spans: np.ndarray) -> str:
    """Each (start, end) of UTF-8 `data`, with a line end after it."""
    lines = np.empty(int((spans[:, 1] - spans[:, 0]).sum()) + len(spans), np.uint8)
    _copy_lines(np.frombuffer(data, np.uint8), spans, lines)
    return lines.tobytes().decode()


class Numbered(NamedTuple):
    """Each string's (start, end) and number; and those that were new, one a line."""

    spans: np.ndarray
    numbers: np.ndarray
    new: str


class Strings:
    """Numbers strings in the order that they first come. A line end is string 0."""

    def __init__(self) -> None:
        self._index = KeyIndex(np.zeros(1, np.uint64))

    def __len__(self) -> int:
        return len(self._index)

    def add(self, data: bytes, gaps: bytes) -> Numbered:
        """The strings between line ends and any of the bytes `gaps`."""
        spans, keys = _split(data, gaps)
        known = len(self._index)
        numbers = self._index.add(keys)
        return Numbered(spans, numbers, as_lines(data, spans[first_places(numbers, known)]))
