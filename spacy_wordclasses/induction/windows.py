"""A sample of the windows of five words in a corpus, which merges across shards.

A window is a row of the middle word and then those at PLACES. Whether it is kept depends only on a
hash of its words, and on a chance that falls as the middle word's count grows. So each shard's
sample holds all of its windows that are in the whole corpus's sample. Equal windows count once,
which keeps repeated boilerplate from making classes of its own.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from spacy_wordclasses.classes.passages import EDGE, PLACES, REACH, UNKNOWN
from spacy_wordclasses.support.arrays import mix
from spacy_wordclasses.support.jit import inline, kernel

WIDTH = 1 + len(PLACES)
PARTS = 32  # ranges of middle words, with about as many windows each
_WHOLE_COUNT = 60  # of a word seen n times, about sqrt(n * this) windows are kept
_KEY_BITS = 37  # the rest of 64 are enough for the number of a word


@inline
def _key(window: np.ndarray, hashes: np.ndarray) -> np.uint64:
    key = np.uint64(1)
    for word in window:
        key = mix(key, hashes[word])
    return key


@kernel
def _cut(ids: np.ndarray, hashes: np.ndarray, limits: np.ndarray) -> np.ndarray:
    windows, size = np.empty((len(ids), WIDTH), np.int32), 0
    for at in range(REACH, len(ids) - REACH):
        if ids[at] >= 0:
            window = windows[size]
            window[0] = ids[at]
            for side, step in ((1, -1), (2, 1)):
                near, far = ids[at + step], ids[at + 2 * step]
                window[side] = near if near >= 0 else EDGE
                window[side + 2] = far if near >= 0 and far >= 0 else EDGE
            size += _key(window, hashes) >> np.uint64(32) < limits[window[0]]
    return windows[:size].copy()


@kernel
def _sort_keys(windows: np.ndarray, hashes: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """By the middle word and then the hash; 0 for a window that is not to be kept."""
    keys = np.zeros(len(windows), np.uint64)
    for row, window in enumerate(windows):
        key, has_lost_word = _key(window, hashes), False
        for word in window:
            has_lost_word |= word == UNKNOWN
        if has_lost_word or key >> np.uint64(32) < limits[window[0]]:
            low = key & np.uint64(2**_KEY_BITS - 1)
            keys[row] = np.uint64(window[0]) << np.uint64(_KEY_BITS) | low
    return keys


@kernel
def _keep_firsts(order: np.ndarray, keys: np.ndarray) -> int:
    """Move to the front of `order` the first row with each key but 0. Returns how many."""
    size, last = 0, np.uint64(0)
    for row in order:
        order[size] = row
        size, last = size + (keys[row] != last), keys[row]
    return size


class Sampler:
    """Chooses windows over a vocabulary, given the words' counts in the whole corpus.

    With `middles`, only that many of the first words get windows.
    """

    def __init__(
        self, words: Sequence[str], counts: np.ndarray, middles: int | None = None
    ) -> None:
        hashes = np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint64, len(words))
        self._hashes = np.append(hashes, np.array([1, 2], np.uint64))
        self._limits = (np.sqrt(_WHOLE_COUNT / np.maximum(counts, 1)) * 2**32).astype(np.uint64)
        self._limits[len(words) if middles is None else middles :] = 0
        sizes = np.cumsum(counts * np.minimum(self._limits / 2**32, 1))
        self._parts = (sizes * PARTS / (sizes[-1:] + 1)).astype(np.uint8)

    def cut(self, ids: np.ndarray) -> np.ndarray:
        """The sampled windows around `ids[REACH:-REACH]`, in which -1 ends a line."""
        return _cut(ids, self._hashes, self._limits)

    def cut_in_parts(self, ids: np.ndarray) -> list[np.ndarray]:
        """The same, for each of the PARTS."""
        windows = self.cut(ids)
        parts = self._parts.take(windows[:, 0])
        ends = np.bincount(parts, minlength=PARTS).cumsum()
        return np.split(windows.take(parts.argsort(kind="stable"), axis=0), ends[:-1])

    def distinct(self, windows: np.ndarray) -> np.ndarray:
        """The sampled ones, once each, by their middle word and then in a fixed order.

        One from a pruned table may have lost a word, and with it its hash. It is kept.
        """
        keys = _sort_keys(windows, self._hashes, self._limits)
        order = np.argsort(keys)
        return windows.take(order[: _keep_firsts(order, keys)], axis=0)


def among_first(windows: np.ndarray, words: int) -> np.ndarray:
    """Those of the first `words`, in which any later one is UNKNOWN. It changes `windows`."""
    kept = windows[: np.searchsorted(windows[:, 0], words)]
    np.putmask(kept, kept >= words, UNKNOWN)
    return kept


def renumbered(windows: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """With word i as rows[i]."""
    return np.append(rows, [EDGE, UNKNOWN]).astype(np.int32)[windows]
