"""Morfette's joint decoding: one beam over (tag, lemma), with probabilities multiplied."""

from typing import NamedTuple

import numpy as np

from spacy_wordclasses.learners.network import Network, add_row, score_total
from spacy_wordclasses.support.arrays import find_id, mix
from spacy_wordclasses.support.jit import inline, kernel
from spacy_wordclasses.tasks.morphology.lemmas import LEMMA, Candidates, best_lemma

HISTORY = 5  # features of the two analyses before a token
_MARGIN = 4.0  # a hypothesis this many nats behind the best is dropped


class Analyses(NamedTuple):
    tags: np.ndarray
    lemmas: np.ndarray  # rows of `Candidates.traits`
    confidences: np.ndarray


@inline
def _history(
    keys: np.ndarray, coarse: np.ndarray, tag1: int, tag2: int, lemma1: np.uint64, lemma2: np.uint64
) -> None:
    """The last two tags, their lemmas, and their coarse tags together. A tag of -1 is the start."""
    keys[0], keys[1] = mix(np.uint64(1), np.uint64(tag1)), mix(np.uint64(2), np.uint64(tag2))
    keys[2], keys[3] = mix(np.uint64(3), lemma1), mix(np.uint64(4), lemma2)
    keys[4] = mix(mix(np.uint64(5), np.uint64(coarse[tag1])), np.uint64(coarse[tag2]))


@kernel
def history_keys(
    tags: np.ndarray, lemmas: np.ndarray, coarse: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Tokens x HISTORY, from the true tags and lemma keys. `coarse` ends with an entry for -1."""
    keys, none = np.empty((len(tags), HISTORY), np.uint64), np.uint64(0)
    for s in range(len(offsets) - 1):
        tag1, tag2, lemma1, lemma2 = -1, -1, none, none
        for i in range(offsets[s], offsets[s + 1]):
            _history(keys[i], coarse, tag1, tag2, lemma1, lemma2)
            tag1, tag2, lemma1, lemma2 = tags[i], tag1, lemmas[i], lemma1
    return keys


@kernel
def decode(
    totals: np.ndarray,
    network: Network,
    slots: np.ndarray,
    lemma_weights: np.ndarray,
    candidates: Candidates,
    coarse: np.ndarray,
    offsets: np.ndarray,
    width: int,
) -> Analyses:
    """The best analyses that a beam of `width` finds in each sequence.

    `totals` is the network's input sums without the history features, which `slots` numbers.
    A confidence is P(tag | the analyses before) * P(lemma | tag).
    """
    n, n_tags, none = len(totals), len(network.bias), np.uint64(0)
    # For each token and hypothesis: its tag, its lemma, and the hypothesis before it.
    beam, probs = np.zeros((n, width, 3), np.int64), np.zeros((n, width))
    so_far, keys = np.zeros((n, width)), np.empty(HISTORY, np.uint64)
    total, scores = np.empty(totals.shape[1], np.float32), np.empty(n_tags, np.float32)
    result = Analyses(np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n))
    for s in range(len(offsets) - 1):
        first, alive = offsets[s], 1
        for i in range(first, offsets[s + 1]):
            size = 0
            for old in range(alive):
                tag1, tag2, lemma1, lemma2, before = -1, -1, none, none, 0.0
                if i > first:
                    tag1, row, older = beam[i - 1, old, 0], beam[i - 1, old, 1], beam[i - 1, old, 2]
                    lemma1, before = candidates.traits[row, LEMMA], so_far[i - 1, old]
                    if before < so_far[i - 1, 0] - _MARGIN:
                        break
                    if i > first + 1:
                        tag2, lemma2 = (
                            beam[i - 2, older, 0],
                            candidates.traits[beam[i - 2, older, 1], LEMMA],
                        )
                _history(keys, coarse, tag1, tag2, lemma1, lemma2)
                for k in range(len(total)):
                    total[k] = totals[i, k]
                for key in keys:
                    feature = find_id(slots, key)
                    if feature >= 0:
                        add_row(total, network.weights[feature], network.scales[feature])
                score_total(scores, total, network.slopes, network.output, network.bias)
                top, mass = scores[0], 0.0
                for score in scores:
                    top = max(top, score)
                for score in scores:
                    if score > top - 12:
                        mass += np.exp(score - top)
                for tag in range(n_tags):
                    if not scores[tag] < top - _MARGIN:
                        row, prob = best_lemma(lemma_weights, candidates, i, tag, coarse[tag])
                        prob *= np.exp(scores[tag] - top) / mass
                        score, place = before + np.log(prob), min(size, width - 1)
                        if size < width or score > so_far[i, place]:
                            size = min(size + 1, width)
                            while place and score > so_far[i, place - 1]:
                                for part in range(3):
                                    beam[i, place, part] = beam[i, place - 1, part]
                                so_far[i, place], probs[i, place] = (
                                    so_far[i, place - 1],
                                    probs[i, place - 1],
                                )
                                place -= 1
                            beam[i, place, 0], beam[i, place, 1], beam[i, place, 2] = tag, row, old
                            so_far[i, place], probs[i, place] = score, prob
            alive = size
        chosen = 0
        for i in range(offsets[s + 1] - 1, first - 1, -1):
            result.tags[i], result.lemmas[i] = beam[i, chosen, 0], beam[i, chosen, 1]
            result.confidences[i], chosen = probs[i, chosen], beam[i, chosen, 2]
    return result
