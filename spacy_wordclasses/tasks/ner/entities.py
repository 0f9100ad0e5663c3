"""Entity recognizers over sparse rows.

Tokens are labelled by two arrays. `types` holds an entity type, NONE or MISSING, and `begins`
says whether an entity begins at the token. Sequences are tokens offsets[s] to offsets[s + 1].
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spacy_wordclasses.learners.chain import viterbi
from spacy_wordclasses.learners.network import Network, softmax
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trainers import Perceptron, mistakes
from spacy_wordclasses.tasks.ner import segments

NONE, MISSING = -1, -2


class Found(NamedTuple):
    spans: np.ndarray  # (entities, 2): start and end
    types: np.ndarray
    confidences: np.ndarray


def _closed(types: np.ndarray, begins: np.ndarray) -> np.ndarray:
    """Where no entity can run on from the token before."""
    starts_anew = (types == MISSING) & (np.roll(types, 1) >= 0)
    starts_anew[:1] = False
    return begins | starts_anew


def allowed_potentials(types: np.ndarray, begins: np.ndarray, n_types: int) -> np.ndarray:
    """Which of the segment model's potentials agree with the labels."""
    allowed = np.ones((len(types), n_types + segments.EXTRA_COLUMNS), bool)
    allowed[:, :n_types] = (types[:, None] == np.arange(n_types)) | (types == MISSING)[:, None]
    allowed[:, segments.OUTSIDE] = types < 0
    allowed[:, segments.START] = (types < 0) | begins
    allowed[:, segments.CONTINUE] = ~_closed(types, begins)
    return allowed


def allowed_tags(types: np.ndarray, begins: np.ndarray, n_types: int) -> np.ndarray:
    """Which BIO tags agree with the labels. O is 0, and type t has 2t + 1 for B, 2t + 2 for I."""
    tags = np.arange(2 * n_types + 1)
    gold = np.where(types < 0, 0, 2 * types + 2 - begins)
    inner = (tags > 0) & (tags % 2 == 0)
    free = (types == MISSING)[:, None] & ~(_closed(types, begins)[:, None] & inner)
    return (gold[:, None] == tags) | free


def transition_rows(tags: np.ndarray, n_tags: int) -> Rows:
    """Transitions are the model's first n_tags + 1 features: the tag before, or the start."""
    return Rows.single(np.append(n_tags, tags[:-1]))


def _legal(transitions: np.ndarray) -> np.ndarray:
    """An I tag may only follow the B or I of its type."""
    before, tags = np.arange(len(transitions))[:, None], np.arange(transitions.shape[1])
    fits = (tags == 0) | (tags % 2 == 1) | (before == tags) | (before == tags - 1)
    return np.where(fits, transitions, np.float32(-np.inf))


def learn_tags(perceptron: Perceptron, rows: Rows, allowed: np.ndarray) -> float:
    """One step of the structured perceptron, on one sequence that may be partly labelled."""
    n_tags = allowed.shape[1]

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        transitions = _legal(perceptron.weights[: n_tags + 1])
        guess = viterbi(scores, transitions)
        if allowed[np.arange(len(guess)), guess].all():
            return mistakes(guess, guess, n_tags)
        gold = viterbi(np.where(allowed, scores, np.float32(-np.inf)), transitions)
        for tags, sign in ((guess, 1), (gold, -1)):
            gradient = np.zeros_like(scores)
            gradient[np.arange(len(tags)), tags] = sign
            perceptron.correct(transition_rows(tags, n_tags), gradient)
        return mistakes(gold, guess, n_tags)

    return perceptron.learn(rows, loss)


def decode_tags(
    network: Network, scores: np.ndarray, free: np.ndarray, offsets: np.ndarray
) -> Found:
    """The best BIO sequence over the `free` tokens.

    A perceptron has no probabilities. An entity's confidence is the least, over its tokens, of
    the tag's softmax share given the tag before.
    """
    n_tags = scores.shape[1]
    transitions = _legal(network.weights[: n_tags + 1] * network.scales[: n_tags + 1, None])
    scores[~free, 1:] = -np.inf
    tags = np.concatenate([viterbi(scores[a:b], transitions) for a, b in pairwise(offsets)])
    before = np.roll(tags, 1)
    before[offsets[:-1]] = n_tags
    shares = softmax(scores + transitions[before])[np.arange(len(tags)), tags]
    starts = np.flatnonzero(tags % 2)
    edges = np.append(np.flatnonzero((tags % 2 == 1) | (tags == 0)), len(tags))
    spans = np.stack([starts, edges[np.searchsorted(edges, starts) + 1]], axis=1)
    confidences = np.array([shares[start:end].min() for start, end in spans.tolist()])
    return Found(spans, tags[starts] // 2, confidences)
