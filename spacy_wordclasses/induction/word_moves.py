"""Moving single words between Brown classes."""

import numpy as np

from spacy_wordclasses.induction.class_bigrams import WordBigrams, add_growth, corner, g, wide
from spacy_wordclasses.support.jit import kernel


@kernel
def _shift(
    pairs: np.ndarray, totals: np.ndarray, own: np.ndarray, loop: int, home: int, sign: int
) -> None:
    """Add a word's counts to the class `home`, or with a sign of -1 take them away."""
    for side in range(2):
        pairs[side, home, home] += sign * loop
        totals[side, home] += sign * loop
        for v in range(own.shape[1]):
            if own[side, v]:
                pairs[side, home, v] += sign * own[side, v]
                pairs[1 - side, v, home] += sign * own[side, v]
                totals[side, home] += sign * own[side, v]
                totals[1 - side, v] += sign * own[side, v]


@kernel
def place_words(
    bigrams: WordBigrams,
    words: np.ndarray,
    classes: np.ndarray,
    sizes: np.ndarray,
    pairs: np.ndarray,
    totals: np.ndarray,
    table: np.ndarray,
) -> int:
    """Put each of `words` in the class where the mutual information is highest, in place.

    A word of class -1 has no class yet, and its bigrams are not in `pairs`. `sizes` counts each
    class's words: none is emptied. Returns how many words changed class.
    """
    offsets, others, counts, _ = bigrams
    n, moves = len(sizes), 0
    own, loops = np.zeros((2, n), np.int64), np.zeros(n, np.int64)
    gains = np.zeros(n)
    for c in range(n):
        loops[c] = pairs[0, c, c]
    for word in words:
        home, loop, beside = wide(classes[word]), 0, 0
        if home >= 0 and sizes[home] == 1:
            continue
        for side in range(2):
            for v in range(n):
                own[side, v] = 0
            row = side * len(classes) + word
            for entry in range(offsets[row], offsets[row + 1]):
                if others[entry] == word:
                    loop = wide(counts[entry])
                elif classes[others[entry]] >= 0:
                    own[side, classes[others[entry]]] += counts[entry]
                    beside += counts[entry]
        if home >= 0:
            _shift(pairs, totals, own, loop, home, wide(-1))
            loops[home] = pairs[0, home, home]
            sizes[home] -= 1
        elif beside == 0:
            continue
        for c in range(n):
            gains[c] = corner(table, loop, own[0, c], own[1, c], loops[c])
            gains[c] += g(table, loop, own[1, c]) + g(table, loop, own[0, c])
            size = totals[0, c] + totals[1, c] + own[0, c] + own[1, c]
            gains[c] -= g(table, size, beside + 2 * loop)
        for side in range(2):
            for v in range(n):
                if own[side, v]:
                    add_growth(
                        gains,
                        pairs[1 - side, v],
                        totals[1 - side, v],
                        wide(0),
                        own[side, v],
                        table,
                    )
        best = max(home, 0)
        for c in range(n):
            if gains[c] > gains[best] + 1e-6:
                best = c
        _shift(pairs, totals, own, loop, best, wide(1))
        loops[best], classes[word] = pairs[0, best, best], best
        sizes[best] += 1
        moves += best != home
    return moves
