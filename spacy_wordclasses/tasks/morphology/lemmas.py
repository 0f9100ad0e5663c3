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


@inline
def _weights_a_candidate(candidates: Candidates, token: int) -> int:
    features = candidates.offsets[token + 1] - candidates.offsets[token]
    return 2 * features + 3 * candidates.traits.shape[1]


@inline
def _weight_ids(
    candidates: Candidates, token: int, row: int, tag: int, coarse: int, ids: np.ndarray
) -> None:
    """Fill `ids` with the weights that apply to the candidate in `row`."""
    traits = candidates.traits[row]
    features = candidates.features[candidates.offsets[token] : candidates.offsets[token + 1]]
    rough, fine = np.uint64(2 * coarse), np.uint64(2 * tag + 1)
    tagged = mix(traits[CLASS], rough)
    for i in range(len(features)):
        ids[2 * i] = _place(mix(traits[CLASS], features[i]))
        ids[2 * i + 1] = _place(mix(tagged, features[i]))
    for i in range(len(traits)):
        key, at = mix(np.uint64(i), traits[i]), 2 * len(features) + 3 * i
        ids[at], ids[at + 1] = _place(key), _place(mix(key, rough))
        ids[at + 2] = _place(mix(key, fine))


@kernel
def room_for_weights(candidates: Candidates) -> np.ndarray:
    most = 0
    for token in range(len(candidates.starts)):
        most = max(most, _weights_a_candidate(candidates, token))
    return np.empty(most, np.uint32)


@inline
def best_lemma(
    weights: np.ndarray, candidates: Candidates, token: int, tag: int, coarse: int, room: np.ndarray
) -> tuple[int, float]:
    """The best candidate's row of `traits`, and its probability by a softmax."""
    best, ids = candidates.starts[token], room[: _weights_a_candidate(candidates, token)]
    if candidates.ends[token] - best == 1:
        return best, 1.0
    top, mass = -np.inf, 0.0  # the sum of exp(score - top)
    for row in range(candidates.starts[token], candidates.ends[token]):
        _weight_ids(candidates, token, row, tag, coarse, ids)
        score = 0.0
        for weight in ids:
            score += weights[weight]
        if score > top:
            best, top, mass = row, score, mass * np.exp(top - score) + 1
        else:
            mass += np.exp(score - top)
    return best, 1 / mass


@kernel
def candidate_rows(
    candidates: Candidates, tokens: np.ndarray, tags: np.ndarray, coarse: np.ndarray
) -> Rows:
    """A row of weight ids for each candidate of each of `tokens`, given every token's tag."""
    n_rows = n_entries = 0
    for token in tokens:
        own = candidates.ends[token] - candidates.starts[token]
        n_rows, n_entries = n_rows + own, n_entries + own * _weights_a_candidate(candidates, token)
    offsets, ids, done = np.zeros(n_rows + 1, np.int64), np.empty(n_entries, np.int32), 0
    for token in tokens:
        for row in range(candidates.starts[token], candidates.ends[token]):
            offsets[done + 1] = offsets[done] + _weights_a_candidate(candidates, token)
            tag = tags[token]
            _weight_ids(candidates, token, row, tag, coarse[tag], ids[offsets[done] :])
            done += 1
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
