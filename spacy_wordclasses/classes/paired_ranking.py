"""The inner loop of windows' classes in context. Importing it takes numba, so that is done late."""

from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.support.jit import inline, lean_kernel
from spacy_wordclasses.support.lanes import prefetch

_HIGHEST = 2**63 - 1


class Tables(NamedTuple):
    """A model's arrays.

    Attributes:
        offsets, classes, probs: P(class | word), as sparse rows.
        unseen: K x K: what is added to that, by the word's best class.
        odds: Contexts x K: the weight of each context's evidence.
    """

    offsets: np.ndarray
    classes: np.ndarray
    probs: np.ndarray
    unseen: np.ndarray
    odds: np.ndarray


class Evidence(NamedTuple):
    """What is known of some tokens.

    Attributes:
        rows, lowers: The row of each one's word, and of that in lower case; -1 if there is none.
        shares: What the one in lower case counts for.
        contexts: Tokens x 4 rows of `odds`.
        guesses: P(class) for each token that has no row, in order.
    """

    rows: np.ndarray
    lowers: np.ndarray
    shares: np.ndarray
    contexts: np.ndarray
    guesses: np.ndarray


@inline
def _add_word(prior: np.ndarray, tables: Tables, row: int, share: float, best: int) -> int:
    """Add a share of a word's classes. Returns the best class, given the `best` before."""
    for entry in range(tables.offsets[row], tables.offsets[row + 1]):
        number = tables.classes[entry]
        prior[number] += np.float32(share) * tables.probs[entry]
        if prior[number] > prior[best] or (prior[number] == prior[best] and number < best):
            best = number
    return best


@inline
def _best_classes(weights: np.ndarray, classes: np.ndarray, probs: np.ndarray) -> None:
    """As `top_classes`, for one row. Places with no weight are left as they are.

    A class's key is its weight's bits and then its number, reversed. A search for the largest key
    below the last one has no branches, so it vectorises.
    """
    bits, last = weights.view(np.int32), _HIGHEST
    for place in range(len(classes)):
        best: Any = 0
        for k in range(len(bits)):
            key = (np.int64(bits[k]) << 32) - k
            best = max(best, key if key < last else 0)
        if best > 0:
            classes[place] = number = -best & 0xFFFFFFFF
            probs[place] = weights[number]
        last = best


@lean_kernel
def rank_tokens(
    tables: Tables, evidence: Evidence, weights: np.ndarray, classes: np.ndarray, probs: np.ndarray
) -> None:
    """Fill in each token's best `classes` and their `probs`, which must come as -1 and 0.

    A known word's weights are (P(class | word) + unseen) * the product of its contexts' odds, and
    any other's its guess * the square root of that product. They are left in the token's row of
    `weights`, unless that has only one row.
    """
    rows, lowers, shares, contexts, guesses = evidence
    odds, unknown = tables.odds, 0
    for token in range(len(rows)):
        later = min(token + 1, len(rows) - 1)
        prefetch(tables.offsets, rows[min(token + 2, len(rows) - 1)])
        prefetch(tables.classes, tables.offsets[rows[later]])
        prefetch(tables.probs, tables.offsets[rows[later]])
        own, total = weights[token % len(weights)], np.float32(0)
        a, b = odds[contexts[token, 0]], odds[contexts[token, 1]]
        c, d = odds[contexts[token, 2]], odds[contexts[token, 3]]
        if rows[token] < 0:
            guess, unknown = guesses[unknown], unknown + 1
            for k in range(len(own)):
                own[k] = guess[k] * np.sqrt(a[k] * b[k] * c[k] * d[k])
                total += own[k]
        else:
            for k in range(len(own)):
                own[k] = 0
            best = _add_word(own, tables, rows[token], 1 - shares[token], 0)
            if lowers[token] >= 0:
                best = _add_word(own, tables, lowers[token], shares[token], best)
            unseen = tables.unseen[best]
            for k in range(len(own)):
                own[k] = (own[k] + unseen[k]) * (a[k] * b[k] * c[k] * d[k])
                total += own[k]
        _best_classes(own, classes[token], probs[token])
        for place in range(probs.shape[1]):
            probs[token, place] /= total
