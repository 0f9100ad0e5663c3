"""Viterbi decoding of a label sequence."""

import numpy as np

from spacy_wordclasses.support.jit import kernel


@kernel
def viterbi(scores: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The labels y that maximise the sum of scores[i, y[i]] + transitions[y[i - 1], y[i]].

    `scores` is tokens x labels. `transitions` has one more row, the last, for the start.
    """
    n, labels = scores.shape
    best = np.full((n, labels), -np.inf, np.float32)
    for i in range(n):
        for previous in range(labels) if i else range(labels, labels + 1):
            so_far = best[i - 1, previous] if i else np.float32(0)
            for label in range(labels):
                score = so_far + transitions[previous, label]
                best[i, label] = score if score > best[i, label] else best[i, label]
        for label in range(labels):
            best[i, label] += scores[i, label]
    path = np.zeros(n, np.int64)
    for i in range(n - 1, -1, -1):
        top = -np.inf
        for label in range(labels):
            score = best[i, label] + (transitions[label, path[i + 1]] if i < n - 1 else 0)
            if score > top:
                top, path[i] = score, label
    return path
