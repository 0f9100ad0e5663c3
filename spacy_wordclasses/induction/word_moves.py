"""Moving single words between Brown classes."""

from typing import NamedTuple

import numpy as np

from spacy_wordclasses.induction.class_bigrams import WordBigrams, add_growth, corner, g, wide
from spacy_wordclasses.support.jit import inline, kernel


class Partition(NamedTuple):
    """Words in classes. One of class -1 has no class yet, and its bigrams are not in `pairs`."""

    classes: np.ndarray  # (words,)
    sizes: np.ndarray  # (K,): in words
    pairs: np.ndarray  # (2, K, K)
    totals: np.ndarray  # (2, K)
    loops: np.ndarray  # (K,): the diagonal of `pairs`
    table: np.ndarray  # f of small counts


@inline
def _gather(bigrams: WordBigrams, classes: np.ndarray, word: int, own: np.ndarray) -> int:
    """Fill `own`, 2 x K, with the word's bigrams by class. Returns those with itself."""
    offsets, others, counts, _ = bigrams
    loop = wide(0)
    for side in range(2):
        for v in range(own.shape[1]):
            own[side, v] = 0
        row = side * len(classes) + word
        for entry in range(offsets[row], offsets[row + 1]):
            if others[entry] == word:
                loop = wide(counts[entry])
            elif classes[others[entry]] >= 0:
                own[side, classes[others[entry]]] += counts[entry]
    return loop


@kernel
def _shift(partition: Partition, own: np.ndarray, loop: int, home: int, sign: int) -> None:
    """Add a word's counts to the class `home`, or with a sign of -1 take them away."""
    pairs, totals = partition.pairs, partition.totals
    for side in range(2):
        pairs[side, home, home] += sign * loop
        totals[side, home] += sign * loop
        for v in range(own.shape[1]):
            if own[side, v]:
                pairs[side, home, v] += sign * own[side, v]
                pairs[1 - side, v, home] += sign * own[side, v]
                totals[side, home] += sign * own[side, v]
                totals[1 - side, v] += sign * own[side, v]
    partition.loops[home] = pairs[0, home, home]
    partition.sizes[home] += sign


@kernel
def _best_class(partition: Partition, own: np.ndarray, loop: int, home: int) -> int:
    """For a word whose counts are not in `pairs`. With no bigrams to go by, it stays at `home`."""
    _, _, pairs, totals, loops, table = partition
    beside, gains = own.sum(), np.empty(len(loops))
    if beside == 0 and home < 0:
        return home
    for c in range(len(gains)):
        size = totals[0, c] + totals[1, c] + own[0, c] + own[1, c]
        gains[c] = -g(table, size, beside + 2 * loop)
        if loop or own[0, c] or own[1, c]:
            gains[c] += corner(table, loop, own[0, c], own[1, c], loops[c])
            gains[c] += g(table, loop, own[1, c]) + g(table, loop, own[0, c])
    for side in range(2):
        for v in range(len(gains)):
            if own[side, v]:
                column, total = pairs[1 - side, v], totals[1 - side, v]
                add_growth(gains, column, total, wide(0), own[side, v], table)
    best = max(home, 0)
    for c in range(len(gains)):
        if gains[c] > gains[best] + 1e-6:
            best = c
    return best


@kernel
def move_words(bigrams: WordBigrams, words: np.ndarray, partition: Partition) -> int:
    """Put each of `words` in turn in the class where the mutual information is highest.

    No class is emptied. Returns how many words changed class.
    """
    classes, own, moves = partition.classes, np.zeros(partition.totals.shape, np.int64), 0
    for word in words:
        home = wide(classes[word])
        if home >= 0 and partition.sizes[home] == 1:
            continue
        loop = _gather(bigrams, classes, word, own)
        if home >= 0:
            _shift(partition, own, loop, home, wide(-1))
        classes[word] = best = _best_class(partition, own, loop, home)
        if best >= 0:
            _shift(partition, own, loop, best, wide(1))
        moves += best != home
    return moves


@kernel
def best_classes(bigrams: WordBigrams, words: np.ndarray, partition: Partition) -> np.ndarray:
    """The best class, or -1, for each of some words that have none. It changes nothing."""
    own, best = np.zeros(partition.totals.shape, np.int64), np.empty(len(words), np.int64)
    for place, word in enumerate(words):
        loop = _gather(bigrams, partition.classes, word, own)
        best[place] = _best_class(partition, own, loop, wide(-1))
    return best


@kernel
def add_words(
    bigrams: WordBigrams, words: np.ndarray, homes: np.ndarray, partition: Partition
) -> None:
    """Give each of some words that have no class its home, unless that is -1."""
    own = np.zeros(partition.totals.shape, np.int64)
    for place, word in enumerate(words):
        if homes[place] >= 0:
            loop = _gather(bigrams, partition.classes, word, own)
            _shift(partition, own, loop, homes[place], wide(1))
            partition.classes[word] = homes[place]
