"""The inner loops of LDA over windows.

The share of class k in a window of word w is proportional to theta[w, k] times the product of
odds[c, k] over the window's four contexts c.
"""

from typing import NamedTuple

import numpy as np

from spacy_wordclasses.support.jit import kernel

MOST_CLASSES = 32  # of one word
TALLY_UNIT = 32  # Shares are summed as whole 32nds, so that their order does not matter.
_LEAST_SHARE = np.float32(0.002)
_DISCOUNT = np.float32(0.3)  # from each count, so that one odd window does not keep a class alive


class Windows(NamedTuple):
    """Word w has the windows offsets[w] to offsets[w + 1], each as four rows of contexts."""

    offsets: np.ndarray
    contexts: np.ndarray


class Mixtures(NamedTuple):
    """Words x MOST_CLASSES: each word's classes and its expected counts, 0 in the unused places."""

    classes: np.ndarray
    counts: np.ndarray

    @classmethod
    def empty(cls, words: int) -> Mixtures:
        shape = (words, MOST_CLASSES)
        return cls(np.zeros(shape, np.int32), np.zeros(shape, np.float32))


@kernel
def choose_classes(
    windows: Windows, first: int, thetas: np.ndarray, odds: np.ndarray, mixtures: Mixtures
) -> None:
    """Share out the windows of some words among all the classes, and keep each word's largest.

    `thetas` is dense, with a row for each word from `first` on.
    """
    offsets, contexts = windows
    k = odds.shape[1]
    shares, sums = np.empty(k, np.float32), np.empty(k, np.float32)
    for word in range(first, first + len(thetas)):
        theta, size = thetas[word - first], offsets[word + 1] - offsets[word]
        sums[:] = 0 if size else 1
        sums *= theta
        for window in contexts[offsets[word] : offsets[word + 1]]:
            a, b, c, d = odds[window[0]], odds[window[1]], odds[window[2]], odds[window[3]]
            total = np.float32(1e-35)
            for j in range(k):
                shares[j] = theta[j] * a[j] * b[j] * c[j] * d[j]
                total += shares[j]
            for j in range(k):
                sums[j] += shares[j] / total
        least = min(_LEAST_SHARE * sums.sum(), sums.max() / 2)
        while (sums > least).sum() > MOST_CLASSES:
            least *= np.float32(1.2)
        place, mixtures.counts[word] = 0, 0
        for j in range(k):
            if sums[j] > least:
                mixtures.classes[word, place], mixtures.counts[word, place] = j, sums[j]
                place += 1


@kernel
def sweep_words(
    windows: Windows, words: np.ndarray, odds: np.ndarray, mixtures: Mixtures, tally: np.ndarray
) -> None:
    """Share out the windows of `words` among their own classes. `tally` is contexts x K."""
    offsets, contexts = windows
    theta, shares = np.empty(MOST_CLASSES, np.float32), np.empty(MOST_CLASSES, np.float32)
    for word in words[offsets[words] < offsets[words + 1]]:
        classes, counts = mixtures.classes[word], mixtures.counts[word]
        size, mass = 0, counts.sum()
        discount = min(_DISCOUNT, counts.max() / 4)
        for place in range(MOST_CLASSES):
            if counts[place] > discount + _LEAST_SHARE * mass:
                classes[size], theta[size] = classes[place], (counts[place] - discount) / mass
                size += 1
        counts[:] = 0
        for window in contexts[offsets[word] : offsets[word + 1]]:
            a, b, c, d = odds[window[0]], odds[window[1]], odds[window[2]], odds[window[3]]
            total = np.float32(1e-35)
            for place in range(size):
                j = np.uint32(classes[place])
                shares[place] = theta[place] * a[j] * b[j] * c[j] * d[j]
                total += shares[place]
            for place in range(size):
                share = shares[place] / total
                counts[place] += share
                units = int(share * TALLY_UNIT + 0.5)
                if units > 0:
                    for context in window:
                        tally[context, np.uint32(classes[place])] += units
