"""Confidence intervals for the difference between two systems.

A system's results are counts, items x labels x (true positives, false positives, false negatives).
Its score is the mean F1 of the labels. With each error counted as one false positive and one
false negative of a single label, that is accuracy.
"""

import numpy as np

_SAMPLES = 1000


def mean_f1(totals: np.ndarray) -> np.ndarray:
    """From counts summed over items, ... x labels x 3. Labels with no true cases are left out."""
    right, extra, missed = np.moveaxis(totals, -1, 0)
    scores = 2 * right / np.maximum(2 * right + extra + missed, 1)
    return scores.sum(axis=-1) / np.maximum((right + missed > 0).sum(axis=-1), 1)


def difference(better: np.ndarray, worse: np.ndarray) -> dict[str, float]:
    """The gain of `better`, and its 95% interval by a paired bootstrap over the items."""
    rng, items = np.random.default_rng(0), len(better)
    paired = np.stack([better, worse], axis=1).astype(float)
    draws = (np.bincount(rng.integers(items, size=items), minlength=items) for _ in range(_SAMPLES))
    samples = mean_f1(np.stack([np.tensordot(draw, paired, 1) for draw in draws]))
    low, high = np.percentile(samples[:, 0] - samples[:, 1], [2.5, 97.5])
    scores = mean_f1(paired.sum(axis=0))
    return {"gain": float(scores[0] - scores[1]), "low": float(low), "high": float(high)}
