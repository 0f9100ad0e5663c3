"""Choosing among a token's candidate lemmas, given its tag.

The model is linear, over hashed pairs: each of the token's features with the candidate's lemma
class, and each thing known of the candidate by itself; all of them also with the coarse tag.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spacy_wordclasses.learners.linear import LinearTrainer
from spacy_wordclasses.learners.losses import Loss, among_rows
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.support.arrays import mix, offsets_of, owners_of, ranges
from spacy_wordclasses.support.jit import inline, kernel

WEIGHTS = 2**20
CLASS, LEMMA = 0, 1  # the first columns of `Candidates.traits`
_STEP_TOKENS = 8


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
def candidate_rows(
    candidates: Candidates, tokens: np.ndarray, tags: np.ndarray, coarse: np.ndarray
) -> Rows:
    """A row of weight ids for each candidate of each of `tokens`, given every token's tag."""
    parts = [_weight_ids(candidates, token, tags[token], coarse[tags[token]]) for token in tokens]
    n_rows = n_entries = 0
    for part in parts:
        n_rows, n_entries = n_rows + len(part), n_entries + part.size
    offsets, ids, row = np.zeros(n_rows + 1, np.int64), np.empty(n_entries, np.int32), 0
    for part in parts:
        for own in part:
            for i in range(len(own)):
                ids[offsets[row] + i] = own[i]
            offsets[row + 1] = offsets[row] + len(own)
            row += 1
    return Rows(offsets[:-1], offsets[1:], ids, np.ones(n_entries, np.float32))


def learn_lemmas(
    trainer: LinearTrainer,
    make_loss: Callable[[np.ndarray], Loss],
    candidates: Candidates,
    gold: np.ndarray,
    tags: np.ndarray,
    coarse: np.ndarray,
) -> float:
    """`gold` is each token's right row of `traits`. It or the token's tag is -1 if unknown."""
    sizes = candidates.ends - candidates.starts
    tokens = np.flatnonzero((gold >= 0) & (tags >= 0) & (sizes > 1))
    rows, offsets = candidate_rows(candidates, tokens, tags, coarse), offsets_of(sizes[tokens])
    rights, total = (gold - candidates.starts)[tokens], 0.0
    for first in range(0, len(tokens), _STEP_TOKENS):
        step = slice(first, first + _STEP_TOKENS)
        loss = among_rows(make_loss(rights[step]), sizes[tokens[step]])
        last = min(step.stop, len(tokens))
        total += trainer.learn(rows.pick(slice(offsets[first], offsets[last])), loss)
    return total
