"""Choosing among a token's candidate lemmas, given its tag.

The model is linear, over hashed pairs: each of the token's features with the candidate's lemma
class, and each thing known of the candidate by itself; all of them also with the coarse tag.
"""

from typing import NamedTuple

import numpy as np

from spacy_wordclasses.support.arrays import mix, owners_of, ranges
from spacy_wordclasses.support.jit import inline, kernel

WEIGHTS = 2**20
CLASS, LEMMA = 0, 1  # the first columns of `Candidates.traits`


class Candidates(NamedTuple):
    """The lemmas that each token may have.

    Attributes:
        starts, ends: Each token's rows of `traits`.
        traits: Candidates x traits, as keys: the lemma class, the lemma, and any evidence.
        offsets, features: Each token's own features, as ragged rows of keys.
    """

    starts: np.ndarray
    ends: np.ndarray
    traits: np.ndarray
    offsets: np.ndarray
    features: np.ndarray

    def find(self, lemmas: np.ndarray) -> np.ndarray:
        """The row of `traits` that has each token's lemma key, or -1."""
        offsets, rows = ranges(self.starts, self.ends)
        owners, found = owners_of(offsets), np.full(len(lemmas), -1)
        matches = self.traits[rows, LEMMA] == lemmas[owners]
        found[owners[matches]] = rows[matches]
        return found


@inline
def _place(key: np.uint64) -> np.uint64:
    return key >> np.uint64(32) & np.uint64(WEIGHTS - 1)


@kernel
def _weight_ids(candidates: Candidates, token: int, tag: int, coarse: int) -> np.ndarray:
    """Candidates x weights that apply."""
    traits = candidates.traits[candidates.starts[token] : candidates.ends[token]]
    features = candidates.features[candidates.offsets[token] : candidates.offsets[token + 1]]
    ids = np.empty((len(traits), 2 * len(features) + 3 * traits.shape[1]), np.uint32)
    rough, fine = np.uint64(2 * coarse), np.uint64(2 * tag + 1)
    for c in range(len(traits)):
        tagged = mix(traits[c, CLASS], rough)
        for i, feature in enumerate(features):
            ids[c, 2 * i] = _place(mix(traits[c, CLASS], feature))
            ids[c, 2 * i + 1] = _place(mix(tagged, feature))
        for i in range(traits.shape[1]):
            key, at = mix(np.uint64(i), traits[c, i]), 2 * len(features) + 3 * i
            ids[c, at], ids[c, at + 1] = _place(key), _place(mix(key, rough))
            ids[c, at + 2] = _place(mix(key, fine))
    return ids


@kernel
def _probs(weights: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, int]:
    """The softmax of the candidates' scores, and the best of them."""
    probs, best, total = np.zeros(len(ids)), 0, 0.0
    for c in range(len(ids)):
        for weight in ids[c]:
            probs[c] += weights[weight]
        best = c if probs[c] > probs[best] else best
    top = probs[best]
    for c in range(len(ids)):
        probs[c] = np.exp(probs[c] - top)
        total += probs[c]
    for c in range(len(ids)):
        probs[c] /= total
    return probs, best


@kernel
def best_lemma(
    weights: np.ndarray, candidates: Candidates, token: int, tag: int, coarse: int
) -> tuple[int, float]:
    """The best candidate's row of `traits`, and its probability."""
    if candidates.ends[token] - candidates.starts[token] == 1:
        return candidates.starts[token], 1.0
    probs, best = _probs(weights, _weight_ids(candidates, token, tag, coarse))
    return candidates.starts[token] + best, probs[best]


@kernel
def _learn(
    weights: np.ndarray,
    history: np.ndarray,
    candidates: Candidates,
    gold: np.ndarray,
    tags: np.ndarray,
    coarse: np.ndarray,
    step: int,
    perceptron: bool,
) -> float:
    loss = 0.0
    for token in range(len(gold)):
        if (
            gold[token] < 0
            or tags[token] < 0
            or candidates.ends[token] - candidates.starts[token] < 2
        ):
            continue
        ids = _weight_ids(candidates, token, tags[token], coarse[tags[token]])
        probs, best = _probs(weights, ids)
        right = gold[token] - candidates.starts[token]
        loss += 1 - probs[right]
        for c in range(len(ids)):
            gradient = (1.0 * (c == best) if perceptron else probs[c]) - (c == right)
            if abs(gradient) > 0.003:
                for weight in ids[c]:
                    if perceptron:
                        weights[weight] -= gradient
                        history[weight] -= gradient * (step + token)
                    else:
                        history[weight] += gradient * gradient
                        weights[weight] -= 0.1 * gradient / np.sqrt(history[weight] + 0.1)
    return loss


class LemmaTrainer:
    """An averaged perceptron, or a log-linear model by AdaGrad."""

    def __init__(self, *, perceptron: bool, start: np.ndarray | None = None) -> None:
        self._perceptron = perceptron
        self._weights = np.zeros(WEIGHTS, np.float32) if start is None else start.copy()
        self._history = np.zeros(WEIGHTS)  # changes times their dates, or squared gradients
        self.steps = 0

    def learn(
        self, candidates: Candidates, gold: np.ndarray, tags: np.ndarray, coarse: np.ndarray
    ) -> float:
        """`gold` is each token's right row of `traits`. It or the token's tag is -1 if unknown."""
        model = (self._weights, self._history)
        loss = _learn(*model, candidates, gold, tags, coarse, self.steps, self._perceptron)
        self.steps += len(gold)
        return loss

    def weights(self) -> np.ndarray:
        """The weights to predict with, at the precision that is saved."""
        mean = self._weights - self._perceptron * self._history / max(self.steps, 1)
        return mean.astype(np.float16).astype(np.float32)
