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


class Tagger(NamedTuple):
    """What scores an analysis.

    Attributes:
        slots: Numbers the network's history features.
        coarse: Each tag's coarse tag, and last one for the start.
    """

    network: Network
    slots: np.ndarray
    lemma_weights: np.ndarray
    coarse: np.ndarray


# One way to analyse a sequence up to a token.
_HYPOTHESIS = np.dtype(
    [
        ("tag", np.int64),
        ("row", np.int64),  # of `Candidates.traits`
        ("lemma", np.uint64),
        ("tag_before", np.int64),
        ("lemma_before", np.uint64),
        ("previous", np.int64),  # its place in the beam of the token before
        ("prob", np.float64),  # of this token's analysis
        ("score", np.float64),  # the log probability of all so far
    ]
)


@inline
def _tag_scores(
    scores: np.ndarray, hidden: np.ndarray, keys: np.ndarray, network: Network, slots: np.ndarray
) -> None:
    """The network's scores, once the history features `keys` are added to its sums `hidden`."""
    for key in keys:
        feature = find_id(slots, key)
        if feature >= 0:
            add_row(hidden, network.weights[feature], network.scales[feature])
    score_total(scores, hidden, network.slopes, network.output, network.bias)


@inline
def _top_and_mass(scores: np.ndarray) -> tuple[float, float]:
    """The best score, and the sum of exp(score - best)."""
    top, mass = scores[0], 0.0
    for score in scores:
        top = max(top, score)
    for score in scores:
        if score > top - 12:
            mass += np.exp(score - top)
    return top, mass


@inline
def _make_room(beam: np.ndarray, size: int, score: float) -> int:
    """The place for `score` among `size` hypotheses, best first, after moving the worse ones down.

    It is len(beam) if they fill the beam and are all as good.
    """
    place = size
    while place and score > beam[place - 1].score:
        if place < len(beam):
            beam[place] = beam[place - 1]
        place -= 1
    return place


@kernel
def _advance(
    beam: np.ndarray,
    before: np.ndarray,
    token: int,
    totals: np.ndarray,
    tagger: Tagger,
    candidates: Candidates,
) -> int:
    """Fill `beam` with the best ways to go on from the hypotheses `before`. Returns how many."""
    keys, scores = np.empty(HISTORY, np.uint64), np.empty(len(tagger.network.bias), np.float32)
    size = 0
    for number, old in enumerate(before):
        if old.score < before[0].score - _MARGIN:
            break
        _history(keys, tagger.coarse, old.tag, old.tag_before, old.lemma, old.lemma_before)
        _tag_scores(scores, totals[token].copy(), keys, tagger.network, tagger.slots)
        top, mass = _top_and_mass(scores)
        for tag in range(len(scores)):
            if scores[tag] < top - _MARGIN:
                continue
            row, prob = best_lemma(tagger.lemma_weights, candidates, token, tag, tagger.coarse[tag])
            prob *= np.exp(scores[tag] - top) / mass
            place = _make_room(beam, size, old.score + np.log(prob))
            if place < len(beam):
                new, size = beam[place], min(size + 1, len(beam))
                new.tag, new.row, new.lemma = tag, row, candidates.traits[row, LEMMA]
                new.tag_before, new.lemma_before, new.previous = old.tag, old.lemma, number
                new.prob, new.score = prob, old.score + np.log(prob)
    return size


@kernel
def decode(
    totals: np.ndarray, tagger: Tagger, candidates: Candidates, offsets: np.ndarray, width: int
) -> Analyses:
    """The best analyses that a beam of `width` finds in each sequence.

    `totals` is tokens x the network's input sums, without the history features. A confidence is
    P(tag | the analyses before) * P(lemma | tag).
    """
    n, start = len(totals), np.zeros(1, _HYPOTHESIS)
    start[0].tag = start[0].tag_before = -1
    beams = np.zeros((n, width), _HYPOTHESIS)
    result = Analyses(np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n))
    for s in range(len(offsets) - 1):
        before, chosen = start, 0
        for i in range(offsets[s], offsets[s + 1]):
            before = beams[i, : _advance(beams[i], before, i, totals, tagger, candidates)]
        for i in range(offsets[s + 1] - 1, offsets[s] - 1, -1):
            best = beams[i, chosen]
            result.tags[i], result.lemmas[i], result.confidences[i] = best.tag, best.row, best.prob
            chosen = best.previous
    return result
