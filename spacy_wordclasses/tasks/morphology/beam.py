"""Morfette's joint decoding: one beam over (tag, lemma), with probabilities multiplied."""

from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.learners.network import Network, activate
from spacy_wordclasses.learners.sums import dot, largest, weighted_sum
from spacy_wordclasses.support.arrays import find_id, mix
from spacy_wordclasses.support.jit import inline, kernel, lean_kernel
from spacy_wordclasses.tasks.morphology.lemmas import (
    LEMMA,
    Candidates,
    best_lemma,
    room_for_weights,
)

HISTORY = 5  # features of the two analyses before a token
_MARGIN = 4.0  # a hypothesis this many nats behind the best is dropped
_NEGLIGIBLE = np.float32(12)  # a tag this many nats behind the best has no probability
_SHORTLIST_MARGIN = np.float32(8)  # the history hardly ever makes up more nats than this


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
        by_tag: The network's output layer, transposed.
        slots: Numbers the network's history features.
        coarse: Each tag's coarse tag, and last one for the start.
    """

    network: Network
    by_tag: np.ndarray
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


class _Room(NamedTuple):
    """Arrays that each step writes over."""

    keys: np.ndarray  # (HISTORY,)
    factors: np.ndarray  # (HISTORY,)
    hidden: np.ndarray  # (width,)
    tags: np.ndarray  # (tags,): the token's shortlist
    scores: np.ndarray  # (tags,): of the tags in that list
    lemmas: np.ndarray  # (2**n,) of _LEMMA_CHOICE
    weight_ids: np.ndarray  # as for `best_lemma`


# The best lemma for a word with some features and a tag. Many hypotheses ask for the same one.
_LEMMA_CHOICE = np.dtype([("key", np.uint64), ("row", np.int64), ("prob", np.float64)])


@inline
def _chosen_lemma(room: _Room, tagger: Tagger, candidates: Candidates, token: int, tag: int) -> Any:
    key = mix(np.uint64(candidates.starts[token]), np.uint64(tag))
    if candidates.ends[token] - candidates.starts[token] > 1:
        for entry in range(candidates.offsets[token], candidates.offsets[token + 1]):
            key = mix(key, candidates.features[entry])
    lemma = room.lemmas[key >> np.uint64(32) & np.uint64(len(room.lemmas) - 1)]
    if lemma.key != key:
        weights, coarse = tagger.lemma_weights, tagger.coarse[tag]
        lemma.row, lemma.prob = best_lemma(weights, candidates, token, tag, coarse, room.weight_ids)
        lemma.key = key
    return lemma


@inline
def _shortlist(guesses: np.ndarray, tags: np.ndarray) -> int:
    """Put in `tags` those whose guess is near the best. Returns how many."""
    least, size = largest(guesses) - _SHORTLIST_MARGIN, 0
    for tag in range(len(guesses)):
        if guesses[tag] >= least:
            tags[size] = tag
            size += 1
    return size


@inline
def _tag_scores(
    room: _Room, size: int, totals: np.ndarray, tagger: Tagger, old: Any
) -> tuple[np.float32, float]:
    """Score the shortlist, once the features of the hypothesis `old` are added to the `totals`.

    Returns the best score, and the sum of exp(score - best).
    """
    if size == 1:
        room.scores[0] = 0
        return np.float32(0), 1.0
    _history(room.keys, tagger.coarse, old.tag, old.tag_before, old.lemma, old.lemma_before)
    network, features, known = tagger.network, room.keys, 0
    for key in room.keys:
        feature = find_id(tagger.slots, key)
        if feature >= 0:
            features[known], room.factors[known] = feature, network.scales[feature]
            known += 1
    weighted_sum(room.hidden, totals, network.weights, features[:known], room.factors)
    activate(room.hidden, room.hidden, network.slopes)
    top, mass = np.float32(-np.inf), 0.0
    for place in range(size):
        tag = room.tags[place]
        own = dot(tagger.by_tag[tag], room.hidden) if len(network.output) else room.hidden[tag]
        room.scores[place] = network.bias[tag] + own
        top = max(top, room.scores[place])
    for score in room.scores[:size]:
        if score > top - _NEGLIGIBLE:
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


@lean_kernel
def _advance(
    beam: np.ndarray,
    before: np.ndarray,
    token: int,
    totals: np.ndarray,
    guesses: np.ndarray,
    tagger: Tagger,
    candidates: Candidates,
    room: _Room,
) -> int:
    """Fill `beam` with the best ways to go on from the hypotheses `before`. Returns how many."""
    scores, size, listed = room.scores, 0, _shortlist(guesses, room.tags)
    for number in range(len(before)):
        old = before[number]
        if old.score < before[0].score - _MARGIN or _is_beaten(beam, size, old.score):
            break
        top, mass = _tag_scores(room, listed, totals, tagger, old)
        for entry in range(listed):
            if scores[entry] < top - _MARGIN:
                continue
            tag = room.tags[entry]
            lemma = _chosen_lemma(room, tagger, candidates, token, tag)
            prob = lemma.prob * np.exp(scores[entry] - top) / mass
            score = old.score + np.log(prob)
            place = _make_room(beam, size, score)
            if place < len(beam):
                new, size = beam[place], min(size + 1, len(beam))
                new.tag, new.row, new.lemma = tag, lemma.row, candidates.traits[lemma.row, LEMMA]
                new.tag_before, new.lemma_before, new.previous = old.tag, old.lemma, number
                new.prob, new.score = prob, score
    return size


@inline
def _is_beaten(beam: np.ndarray, size: int, score: float) -> bool:
    return size == len(beam) and score <= beam[size - 1].score


@kernel
def decode(
    totals: np.ndarray,
    guesses: np.ndarray,
    tagger: Tagger,
    candidates: Candidates,
    offsets: np.ndarray,
    width: int,
) -> Analyses:
    """The best analyses that a beam of `width` finds in each sequence.

    `totals` is tokens x the network's input sums, without the history features. `guesses` is
    tokens x tags: a tag that is far behind there is not weighed. A confidence is
    P(tag | the analyses before) * P(lemma | tag).
    """
    n, start = len(totals), np.zeros(1, _HYPOTHESIS)
    start[0].tag = start[0].tag_before = -1
    beams = np.zeros((n, width), _HYPOTHESIS)
    units, tags = totals.shape[1], len(tagger.network.bias)
    room = _Room(
        np.empty(HISTORY, np.uint64),
        np.empty(HISTORY, np.float32),
        np.empty(units, np.float32),
        np.empty(tags, np.int64),
        np.empty(tags, np.float32),
        np.zeros(2 ** min(int(np.log2(n + 1)) + 2, 16), _LEMMA_CHOICE),
        room_for_weights(candidates),
    )
    result = Analyses(np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n))
    for s in range(len(offsets) - 1):
        before, chosen = start, 0
        for i in range(offsets[s], offsets[s + 1]):
            size = _advance(beams[i], before, i, totals[i], guesses[i], tagger, candidates, room)
            before = beams[i, :size]
        for i in range(offsets[s + 1] - 1, offsets[s] - 1, -1):
            best = beams[i, chosen]
            result.tags[i], result.lemmas[i], result.confidences[i] = best.tag, best.row, best.prob
            chosen = best.previous
    return result
