"""The features that fire at each of several sites, and the ways to combine them."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from spacy.strings import get_string_id

from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.support.arrays import find_slot, mix
from spacy_wordclasses.support.jit import kernel

# The key of a value is spaCy's id of its string. The empty string's, 0, never fires.
key_of: Callable[[str], int] = get_string_id


def _layout(sites: int) -> tuple[np.ndarray, np.ndarray]:
    return np.arange(sites + 1), np.ones(sites, np.float32)


# For one sentence, making these takes longer than the features do. Nothing writes to them.
_SHORT, _short_layout = 200, cache(_layout)


class Fired(NamedTuple):
    """Site i has `keys[offsets[i]:offsets[i + 1]]`, each with a value."""

    offsets: np.ndarray
    keys: np.ndarray
    values: np.ndarray

    @classmethod
    def each(cls, keys: np.ndarray) -> Fired:
        """One key a site, with the value 1."""
        layout = _short_layout if len(keys) < _SHORT else _layout
        offsets, values = layout(len(keys))
        return cls(offsets, keys, values)

    def sizes(self, key: int | None = None) -> np.ndarray:
        """How many features each site has, or how many with `key`."""
        running = np.append(0, np.cumsum(self.keys != 0 if key is None else self.keys == key))
        return np.diff(running[self.offsets])


@kernel
def take(fired: Fired, sites: np.ndarray) -> Fired:
    """The features of `sites`. Site -1 has none."""
    source, offsets = fired.offsets, np.zeros(len(sites) + 1, np.int64)
    for i, site in enumerate(sites):
        offsets[i + 1] = offsets[i] + (source[site + 1] - source[site] if site >= 0 else 0)
    keys, values = np.empty(offsets[-1], np.uint64), np.empty(offsets[-1], np.float32)
    for i, site in enumerate(sites):
        for entry in range(offsets[i + 1] - offsets[i]):
            keys[np.uint64(offsets[i] + entry)] = fired.keys[np.uint64(source[site] + entry)]
            values[np.uint64(offsets[i] + entry)] = fired.values[np.uint64(source[site] + entry)]
    return Fired(offsets, keys, values)


@kernel
def conjoin(left: Fired, right: Fired) -> Fired:
    """At each site, each pair of a left and a right feature, with their values multiplied."""
    offsets, size = np.zeros(len(left.offsets), np.int64), 0
    for site in range(len(offsets) - 1):
        lefts = left.offsets[site + 1] - left.offsets[site]
        size += lefts * (right.offsets[site + 1] - right.offsets[site])
    keys, values, size = np.empty(size, np.uint64), np.empty(size, np.float32), 0
    for site in range(len(offsets) - 1):
        for i in range(left.offsets[site], left.offsets[site + 1]):
            for j in range(right.offsets[site], right.offsets[site + 1]):
                if left.keys[i] and right.keys[j]:
                    keys[size] = mix(left.keys[i], right.keys[j])
                    values[size] = left.values[i] * right.values[j]
                    size += 1
        offsets[site + 1] = size
    return Fired(offsets, keys[:size], values[:size])


@kernel
def pool(fired: Fired, divisors: np.ndarray, least: float, largest: bool) -> Fired:
    """Each site's distinct keys, with their values' sum or largest over the site's divisor.

    Those that come to less than `least` are dropped.
    """
    offsets, size = np.zeros(len(fired.offsets), np.int64), 0
    keys, values = np.empty(len(fired.keys), np.uint64), np.empty(len(fired.keys), np.float32)
    for site in range(len(offsets) - 1):
        start, end, room = fired.offsets[site], fired.offsets[site + 1], 4
        while room < 2 * (end - start):
            room *= 2
        seen, filled = np.zeros((room, 2), np.uint64), size
        for entry in range(start, end):
            slot = find_slot(seen, fired.keys[entry])
            if not seen[slot, 1]:
                keys[filled], values[filled] = fired.keys[entry], 0
                filled += 1
                seen[slot, 0], seen[slot, 1] = fired.keys[entry], filled
            place, value = int(np.int64(seen[slot, 1])) - 1, fired.values[entry]
            values[place] = max(values[place], value) if largest else values[place] + value
        for place in range(size, filled):
            if keys[place] and values[place] >= least * divisors[site]:
                keys[size], values[size] = keys[place], values[place] / divisors[site]
                size += 1
        offsets[site + 1] = size
    return Fired(offsets, keys[:size], values[:size])


@kernel
def join(fired: Fired) -> np.ndarray:
    """One key for each site's keys in order."""
    joined = np.ones(len(fired.offsets) - 1, np.uint64)
    for site in range(len(joined)):
        for entry in range(fired.offsets[site], fired.offsets[site + 1]):
            joined[site] = mix(joined[site], fired.keys[entry])
    return joined


@kernel
def salted(fired: Fired, salt: np.uint64) -> Fired:
    """The features that fire, with their keys made particular to one template."""
    offsets, size = np.zeros(len(fired.offsets), np.int64), 0
    keys, values = np.empty(len(fired.keys), np.uint64), np.empty(len(fired.keys), np.float32)
    for site in range(len(offsets) - 1):
        for entry in range(np.uint64(fired.offsets[site]), np.uint64(fired.offsets[site + 1])):
            keys[size], values[size] = mix(salt, fired.keys[entry]), fired.values[entry]
            size += fired.keys[entry] != 0
        offsets[site + 1] = size
    return Fired(offsets, keys[:size], values[:size])


@kernel
def append_known(rows: Rows, fired: Fired, numbers: np.ndarray) -> None:
    """Add to the end of each row its site's features, by their `numbers`. -1 is left out."""
    _, ends, ids, values = rows
    for site in range(len(ends)):
        end = np.uint64(ends[site])
        for entry in range(np.uint64(fired.offsets[site]), np.uint64(fired.offsets[site + 1])):
            ids[end], values[end] = numbers[entry], fired.values[entry]
            end += np.uint64(numbers[entry] >= 0)
        ends[site] = end
