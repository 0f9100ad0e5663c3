"""Weighted sums of a table's rows, where training and prediction spend most of their time."""

import numpy as np

from spacy_wordclasses.support.jit import inline
from spacy_wordclasses.support.lanes import LANES, lane_max, lane_sum, load, prefetch, spread, store

_CACHE_LINE = 64


@inline
def expect_row(table: np.ndarray, row: int) -> None:
    """Say that the row will soon be read."""
    width = table.shape[1]
    for k in range(0, width, _CACHE_LINE // table.itemsize):
        prefetch(table, row * width + k)
    prefetch(table, row * width + width - 1)


@inline
def add_row(total: np.ndarray, row: np.ndarray, factor: np.float32) -> None:
    whole, factors = len(total) - len(total) % LANES, spread(factor)
    for k in range(0, whole, LANES):
        store(total, k, load(total, k) + factors * load(row, k))
    for k in range(whole, len(total)):
        total[k] += factor * np.float32(row[k])


@inline
def dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    whole, products = len(first) - len(first) % LANES, spread(0)
    for k in range(0, whole, LANES):
        products = products + load(first, k) * load(second, k)
    total = lane_sum(products)
    for k in range(whole, len(first)):
        total += first[k] * second[k]
    return total


@inline
def largest(values: np.ndarray) -> np.float32:
    whole, best = len(values) - len(values) % LANES, spread(values[0])
    for k in range(0, whole, LANES):
        best = max(best, load(values, k))
    top = lane_max(best)
    for k in range(whole, len(values)):
        top = max(top, values[k])
    return top


@inline
def weighted_sum(
    total: np.ndarray, start: np.ndarray, table: np.ndarray, rows: np.ndarray, factors: np.ndarray
) -> None:
    """total = start + factors @ table[rows]. `total` and `start` must not be the same array.

    Three runs of columns are summed at once. The last runs overlap if the width is uneven.
    """
    width = len(total)
    if width < LANES:
        for k in range(width):
            total[k] = start[k]
            for entry in range(len(rows)):
                total[k] += factors[entry] * np.float32(table[rows[entry], k])
        return
    for k in range(0, width, 3 * LANES):
        last = width - LANES
        a, b, c = min(k, last), min(k + LANES, last), min(k + 2 * LANES, last)
        sum_a, sum_b, sum_c = load(start, a), load(start, b), load(start, c)
        for entry in range(len(rows)):
            row, factor = np.int64(rows[entry]) * width, spread(factors[entry])
            sum_a = sum_a + factor * load(table, row + a)
            sum_b = sum_b + factor * load(table, row + b)
            sum_c = sum_c + factor * load(table, row + c)
        store(total, a, sum_a)
        store(total, b, sum_b)
        store(total, c, sum_c)
