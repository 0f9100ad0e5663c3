"""Confidence intervals for the difference between two systems, from `scoring.as_table`."""

import numpy as np

from spacy_wordclasses.tasks.scoring import mean_f1

_SAMPLES = 1000


def difference(better: np.ndarray, worse: np.ndarray) -> dict[str, float]:
    """The gain of `better`, and its 95% interval by a paired bootstrap over the items."""
    rng, items = np.random.default_rng(0), len(better)
    paired = np.stack([better, worse], axis=1).astype(float)
    draws = (np.bincount(rng.integers(items, size=items), minlength=items) for _ in range(_SAMPLES))
    samples = mean_f1(np.stack([np.tensordot(draw, paired, 1) for draw in draws]))
    low, high = np.percentile(samples[:, 0] - samples[:, 1], [2.5, 97.5])
    scores = mean_f1(paired.sum(axis=0))
    return {"gain": float(scores[0] - scores[1]), "low": float(low), "high": float(high)}
