"""Brown's greedy merges, with a sparse update of the loss table.

The objective is the mutual information of the bigrams among the words added so far, with each
class's whole size as its marginal: the sum of f(pairs), less the sum of totals * log(sizes).
One size serves both sides. With two, the words that begin lines and those that end them would
merge at no loss.
Merging s and t loses

    loss(s, t) = base(s, t) - gain(s, t)
    gain(s, t) = the sum over both sides and all classes v of g(pairs[s, v], pairs[t, v])
    base(s, t) = what the sum of totals * log(sizes) gains, less corner(s, t)

`gain` is kept exact: a word that touches d classes changes it in O(dK). `base` only grows as
words are added, so a stale one gives a lower bound, and is renewed only if that could win.
"""

from typing import NamedTuple

import numpy as np

from spacy_wordclasses.induction.class_bigrams import WordBigrams, add_growth, corner, f, g, wide
from spacy_wordclasses.support.jit import inline, kernel


class Window(NamedTuple):
    """The classes that may merge, in slots 0 to n - 1. A new word takes the last slot."""

    pairs: np.ndarray  # (2, slots, slots)
    totals: np.ndarray  # (2, slots)
    sizes: np.ndarray  # (slots,): both sides of `totals`, as they will be once every word is in
    loops: np.ndarray  # (slots,): the diagonal of `pairs`
    loss: np.ndarray  # (slots, slots), below the diagonal: a lower bound
    base: np.ndarray  # (slots, slots): as it was when `loss` was last exact
    floor: np.ndarray  # (slots,): a lower bound of each row of `loss`
    head: np.ndarray  # (slots,): the word that stands for the class
    slot: np.ndarray  # (words,): the slot of each head
    parent: np.ndarray  # (words,): leads to the head of the word's class
    table: np.ndarray  # f of small counts

    @classmethod
    def empty(cls, slots: int, words: int, table: np.ndarray, dtype: np.dtype) -> Window:
        return cls(
            np.zeros((2, slots, slots), dtype),
            np.zeros((2, slots), np.int64),
            np.zeros(slots, np.int64),
            np.zeros(slots, np.int64),
            np.zeros((slots, slots)),
            np.zeros((slots, slots)),
            np.full(slots, np.inf),
            np.zeros(slots, np.int64),
            np.zeros(words, np.int64),
            np.arange(words),
            table,
        )


@inline
def _log(table: np.ndarray, x: int) -> float:
    return f(table, x) / max(x, 1)


@inline
def _base(window: Window, s: int, t: int) -> float:
    totals, sizes, table = window.totals, window.sizes, window.table
    both = _log(table, sizes[s] + sizes[t])
    base = (totals[0, s] + totals[1, s]) * (both - _log(table, sizes[s]))
    base += (totals[0, t] + totals[1, t]) * (both - _log(table, sizes[t]))
    pairs, loops = window.pairs, window.loops
    return base - corner(table, loops[s], pairs[0, s, t], pairs[1, s, t], loops[t])


@kernel
def _set_losses(window: Window, s: int, gains: np.ndarray) -> None:
    """Make every loss of s exact."""
    loss, base, floor = window.loss, window.base, window.floor
    floor[s] = np.inf
    for u in range(len(gains)):
        if u != s:
            high, low = max(s, u), min(s, u)
            base[high, low] = _base(window, s, u)
            loss[high, low] = base[high, low] - gains[u]
            floor[high] = min(floor[high], loss[high, low])


@kernel
def _read_gains(window: Window, s: int, n: int) -> np.ndarray:
    loss, base, gains = window.loss, window.base, np.empty(n)
    for u in range(n):
        gains[u] = base[max(s, u), min(s, u)] - loss[max(s, u), min(s, u)]
    return gains


@kernel
def _add_column(window: Window, counts: np.ndarray) -> None:
    """Update the gain of every pair for a new column of counts."""
    loss, floor, table = window.loss, window.floor, window.table
    touched, own, size = np.empty(len(counts), np.uint32), np.empty(len(counts)), 0
    for s in range(len(counts)):
        if counts[s]:
            count, row, least = wide(counts[s]), loss[s], floor[s]
            own[s] = own_s = f(table, count)
            for u in touched[:size]:
                row[u] -= f(table, count + counts[u]) - own_s - own[u]
                least = min(least, row[u])
            floor[s], touched[size] = least, s
            size += 1


@kernel
def add_word(window: Window, bigrams: WordBigrams, word: int, new: int) -> None:
    """Put `word` in the empty slot `new`, with its bigrams to the words before it."""
    pairs, totals, table = window.pairs, window.totals, window.table
    slot, parent = window.slot, window.parent
    offsets, others, counts, sums = bigrams
    window.head[new], slot[word], window.sizes[new] = word, new, sums[word]
    for side in range(2):
        row = side * len(slot) + word
        for entry in range(offsets[row], offsets[row + 1]):
            other = others[entry]
            if other > word - side:  # the word's bigram with itself counts once
                break
            while parent[other] != other:
                parent[other] = parent[parent[other]]
                other = parent[other]
            pairs[side, new, slot[other]] += counts[entry]
            pairs[1 - side, slot[other], new] += counts[entry]
            totals[side, new] += counts[entry]
            totals[1 - side, slot[other]] += counts[entry]
    window.loops[new] = pairs[0, new, new]
    gains = np.zeros(new)
    for side in range(2):
        own = pairs[side, new]
        for v in range(new + 1):
            if own[v]:
                column, total = pairs[1 - side, v], totals[1 - side, v]
                add_growth(gains, column, total, wide(0), wide(own[v]), table)
        _add_column(window, own[:new])
    _set_losses(window, new, gains)


@kernel
def cheapest_pair(window: Window, n: int) -> tuple[int, int]:
    loss, base, floor = window.loss, window.base, window.floor
    best, pair = np.inf, (1, 0)
    for s in range(n - 1, 0, -1):
        if floor[s] < best:
            least = np.inf
            for u in range(s):
                if loss[s, u] < best:
                    now = _base(window, s, u)
                    loss[s, u] += now - base[s, u]
                    base[s, u] = now
                    if loss[s, u] < best:
                        best, pair = loss[s, u], (s, u)
                least = min(least, loss[s, u])
            floor[s] = least
    return pair


@kernel
def _merge_columns(window: Window, kept: np.ndarray, added: np.ndarray) -> None:
    """Update the gain of every pair for two columns of counts becoming one.

    With c = a + b, it grows by g(c_s, c_u) - g(a_s, a_u) - g(b_s, b_u), which is 0 unless one of
    the two has a count in a, and one in b.
    """
    loss, floor, table = window.loss, window.floor, window.table
    touched, rest = np.empty(len(kept), np.uint32), np.empty(len(kept), np.uint32)
    own, n_touched, n_rest = np.empty(len(kept)), 0, 0
    for s in range(len(kept)):
        a, b, row, least = wide(kept[s]), wide(added[s]), loss[s], floor[s]
        own[s] = own_s = g(table, a, b)
        for u in touched[: n_touched if a + b else 0]:
            apart = f(table, a + kept[u]) + f(table, b + added[u])
            row[u] -= f(table, a + b + kept[u] + added[u]) - apart - own_s - own[u]
            least = min(least, row[u])
        grown = f(table, a + b) - f(table, a)
        for u in rest[: n_rest if b else 0]:
            row[u] -= f(table, a + b + kept[u]) - f(table, a + kept[u]) - grown
            least = min(least, row[u])
        floor[s], touched[n_touched], rest[n_rest] = least, s, s
        n_touched += b > 0
        n_rest += (b == 0) & (a > 0)


@kernel
def _move_counts(window: Window, source: int, target: int, n: int) -> None:
    """Add the counts of one slot to another's, and empty it."""
    pairs, totals, sizes, loops = window.pairs, window.totals, window.sizes, window.loops
    for side in range(2):
        for v in range(n):
            count = pairs[side, source, v]
            if count:
                pairs[side, source, v] = pairs[1 - side, v, source] = 0
                other = target if v == source else v
                pairs[side, target, other] += count
                pairs[1 - side, other, target] += count
        totals[side, target] += totals[side, source]
        totals[side, source] = 0
    sizes[target], sizes[source] = sizes[target] + sizes[source], 0
    loops[target] = pairs[0, target, target]


@kernel
def merge(window: Window, s: int, t: int, n: int) -> tuple[int, int]:
    """Merge two of the n classes, leaving n - 1. Returns the heads that stay and go."""
    pairs, totals, table, head = window.pairs, window.totals, window.table, window.head
    smaller = totals[0, s] + totals[1, s] <= totals[0, t] + totals[1, t]
    keep, drop = (t, s) if smaller else (s, t)
    added = np.empty((2, n), np.int64)
    for side in range(2):
        _merge_columns(window, pairs[side, keep, :n], pairs[side, drop, :n])
        for v in range(n):
            added[side, v] = pairs[side, drop, v]
        added[side, keep] += added[side, drop]
        added[side, drop] = 0
    _move_counts(window, drop, keep, n)
    gains = _read_gains(window, keep, n)
    for side in range(2):
        for v in range(n):
            if added[side, v]:
                new = wide(pairs[side, keep, v])
                old = new - added[side, v]
                add_growth(gains, pairs[1 - side, v], totals[1 - side, v], old, new, table)
    heads, last = (head[keep], head[drop]), n - 1
    window.parent[head[drop]] = head[keep]
    if drop == last:
        _set_losses(window, keep, gains[:last])
        return heads
    gains[drop] = -np.inf
    _set_losses(window, keep, gains)
    gains = _read_gains(window, last, last)
    _move_counts(window, last, drop, n)
    head[drop], window.slot[head[last]] = head[last], drop
    _set_losses(window, drop, gains)
    return heads
