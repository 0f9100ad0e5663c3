"""Every score comes from counts of what is right and wrong, by label.

In a task of accuracy, an error is both EXTRA and MISSED under its true label. F1 is then accuracy.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

RIGHT, EXTRA, MISSED = range(3)
Counts = Counter[tuple[str, int]]  # by label and outcome


def count_sets(true: set[Any], guessed: set[Any]) -> Counts:
    """Each item is a tuple that begins with its label."""
    groups = {RIGHT: true & guessed, EXTRA: guessed - true, MISSED: true - guessed}
    return Counter((item[0], outcome) for outcome, items in groups.items() for item in items)


def count_choices(cases: Iterable[tuple[str, bool]]) -> Counts:
    """From each case's true label, and whether it was got right."""
    return Counter(
        (label, outcome) for label, right in cases for outcome in ((EXTRA, MISSED), (RIGHT,))[right]
    )


def total(counts: Iterable[Counts]) -> Counts:
    summed: Counts = Counter()
    for own in counts:
        summed.update(own)
    return summed


def as_table(counts: Sequence[Counts], *, by_label: bool) -> np.ndarray:
    """Items x labels x outcomes. The labels are the true ones in order, or else all in one."""
    labels = sorted({label for own in counts for label, outcome in own if outcome != EXTRA})
    columns = {label: column for column, label in enumerate(labels)}
    table = np.zeros((len(counts), len(labels) if by_label else 1, 3), np.int64)
    for row, own in enumerate(counts):
        for (label, outcome), count in own.items():
            if label in columns or not by_label:
                table[row, columns[label] if by_label else 0, outcome] += count
    return table


def mean_f1(totals: np.ndarray) -> np.ndarray:
    """From ... x labels x outcomes. Labels with no true cases are left out."""
    right, extra, missed = np.moveaxis(totals, -1, 0)
    scores = 2 * right / np.maximum(2 * right + extra + missed, 1)
    return scores.sum(axis=-1) / np.maximum((right + missed > 0).sum(axis=-1), 1)


def main_score(counts: Counts, *, by_label: bool = False) -> float | None:
    table = as_table([counts], by_label=by_label)[0]
    return float(mean_f1(table)) if table.any() else None


def _outcomes(counts: Counts) -> dict[str, list[int]]:
    labels = sorted({label for label, _ in counts})
    return {label: [counts[label, o] for o in (RIGHT, EXTRA, MISSED)] for label in labels}


def _prf(right: int, extra: int, missed: int) -> dict[str, float]:
    f1 = float(mean_f1(np.array([[right, extra, missed]])))
    return {"p": right / max(right + extra, 1), "r": right / max(right + missed, 1), "f": f1}


def overall_prf(counts: Counts, prefix: str) -> dict[str, float | None]:
    scores = _prf(*as_table([counts], by_label=False)[0, 0].tolist())
    return {f"{prefix}_{name}": score if counts else None for name, score in scores.items()}


def prf_by_label(counts: Counts) -> dict[str, dict[str, float]] | None:
    return {label: _prf(*own) for label, own in _outcomes(counts).items()} or None


def accuracy_by_label(counts: Counts) -> dict[str, dict[str, float]] | None:
    return {
        label: {"acc": right / (right + missed), "count": right + missed}
        for label, (right, _, missed) in _outcomes(counts).items()
        if label
    } or None
