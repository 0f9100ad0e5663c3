"""LDA's inner loops.

Words and contexts are rows of one table, in order of falling relative frequency. `table[row, 0]`
holds the row's expected count in each class plus its prior, and `table[row, 1]` gathers the next.
K is padded to a multiple of LANES, and the padding holds zeros.
"""

from typing import NamedTuple

import numpy as np

from spacy_wordclasses.support.jit import kernel
from spacy_wordclasses.support.lanes import LANES, lane_sum, load, prefetch, spread, store

# CVB0 takes a token's own share out of both its rows. Taking out a little more keeps rare words
# from fitting themselves, so held-out perplexity does not turn up again. Much more blurs the
# classes of common words.
EXCLUSION = np.float32(1.3)
_MAX_OVERRELAXATION = np.float32(3)
_AHEAD = np.uint64(3)  # cells


class Tiles(NamedTuple):
    """Cells in tiles, by word group and context group, and within a tile by their rarer row."""

    offsets: np.ndarray
    rarer: np.ndarray
    commoner: np.ndarray
    weights: np.ndarray
    norms: np.ndarray  # all the state that a cell has


@kernel
def place_cells(
    cells: tuple[np.ndarray, np.ndarray, np.ndarray],
    words: np.ndarray,
    places: np.ndarray,
    groups: np.ndarray,
    cursors: np.ndarray,
    tiles: Tiles,
) -> None:
    """One pass of a counting sort: count into `cursors` if `tiles` is empty, else fill it.

    `cells` are sparse rows, of which those of `words` are placed. `places` gives the table row of
    each word and then each context, and `groups` their group. `cursors` is groups x table rows.
    """
    offsets, columns, weights = cells
    for word in words:
        for entry in range(offsets[word], offsets[word + 1]):
            context = len(offsets) - 1 + columns[entry]
            rarer = max(places[word], places[context])
            if len(tiles.rarer):
                cell = cursors[groups[context], rarer]
                tiles.rarer[cell], tiles.weights[cell] = rarer, weights[entry]
                tiles.commoner[cell] = min(places[word], places[context])
            cursors[groups[context], rarer] += 1


@kernel
def sweep(tiles: Tiles, start: int, stop: int, table: np.ndarray, totals: np.ndarray) -> None:
    """Share out the weights of some cells among the classes.

    CVB0's shares s of a cell with rows a and b solve s = (a - s)(b - s) / (norm * totals), where
    `totals` sums the context rows. To first order, s = ab / (norm * totals + a + b), so only
    `norm` need be kept from pass to pass. It moves towards where the shares sum to EXCLUSION.
    """
    _, rarer, commoner, weights, norms = tiles
    width = len(totals)
    shares = np.empty(width, np.float32)
    for cell in range(np.uint64(start), np.uint64(stop)):
        a, b = 2 * width * np.int64(rarer[cell]), 2 * width * np.int64(commoner[cell])
        later = min(cell + _AHEAD, np.uint64(stop - 1))
        later_a, later_b = 2 * width * np.int64(rarer[later]), 2 * width * np.int64(commoner[later])
        norm, masses = spread(norms[cell]), spread(0)
        for k in range(0, width, LANES):
            prefetch(table, later_a + k)
            prefetch(table, later_b + k)
            x, y = load(table, a + k), load(table, b + k)
            share = x * y / (norm * load(totals, k) + x + y)
            store(shares, k, share)
            masses = masses + share
        mass = lane_sum(masses)
        norms[cell] = max(norms[cell] * mass / EXCLUSION, np.float32(1e-12))
        factor = spread(weights[cell] / mass)
        for k in range(width, 2 * width, LANES):
            prefetch(table, later_a + k)
            prefetch(table, later_b + k)
            share = load(shares, k - width) * factor
            store(table, a + k, load(table, a + k) + share)
            store(table, b + k, load(table, b + k) + share)


@kernel
def advance(
    table: np.ndarray,
    is_context: np.ndarray,
    priors: np.ndarray,
    overrelax: bool,
    totals: np.ndarray,
) -> None:
    """Replace each row's counts by those gathered, and add the contexts' to `totals`.

    With `overrelax`, each count is scaled once more by how much it just grew, and the row keeps its
    sum. That halves the number of passes. `priors` is 2 x width: the words', then the contexts'.
    """
    width, most = len(totals), _MAX_OVERRELAXATION if overrelax else np.float32(1)
    least, tiny = np.float32(not overrelax), np.float32(1e-20)
    for row in range(len(table)):
        old, new, prior = table[row, 0], table[row, 1], priors[np.int64(is_context[row])]
        before = after = tiny
        for k in range(width):
            before += new[k]
            new[k] *= max(min((new[k] + prior[k]) / (old[k] + tiny), most), least)
            after += new[k]
        factor = before / after
        for k in range(width):
            old[k], new[k] = new[k] * factor + prior[k], 0
        if is_context[row]:
            for k in range(width):
                totals[k] += old[k] - prior[k]


@kernel
def gather_entries(
    table: np.ndarray, rows: np.ndarray, floors: np.ndarray, classes: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Write the entries of `rows` that are above their `floors`. Returns the rows' offsets."""
    offsets, size = np.zeros(len(rows) + 1, np.int64), np.uint64(0)
    for i in range(len(rows)):
        row, floor = table[rows[i], 0], floors[i]
        for k in range(len(row)):
            classes[size], counts[size] = k, row[k]
            size += np.uint64(row[k] > floor)
        offsets[i + 1] = size
    return offsets
