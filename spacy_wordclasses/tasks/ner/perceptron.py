"""The paper's entity recognizer: an averaged sequence perceptron over BIO tags.

O is tag 0, and type t has 2t + 1 for B and 2t + 2 for I.
"""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import numpy as np

from spacy_wordclasses.learners.chain import viterbi
from spacy_wordclasses.learners.linear import Perceptron
from spacy_wordclasses.learners.losses import mistakes
from spacy_wordclasses.learners.network import softmax
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import Trained
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.tasks.ner.model import MISSING, EntityModel, Found, Gold


def allowed_tags(gold: Gold, n_types: int) -> np.ndarray:
    """Which tags agree with the labels."""
    types, begins = gold
    tags = np.arange(2 * n_types + 1)
    true = np.where(types < 0, 0, 2 * types + 2 - begins)
    inner = (tags > 0) & (tags % 2 == 0)
    free = (types == MISSING)[:, None] & ~(gold.closed()[:, None] & inner)
    return (true[:, None] == tags) | free


def _legal(transitions: np.ndarray) -> np.ndarray:
    """An I tag may only follow the B or I of its type."""
    before, tags = np.arange(len(transitions))[:, None], np.arange(transitions.shape[1])
    fits = (tags == 0) | (tags % 2 == 1) | (before == tags) | (before == tags - 1)
    return np.where(fits, transitions, np.float32(-np.inf))


class SequencePerceptron(EntityModel[Perceptron]):
    @property
    def outputs(self) -> int:
        return 2 * len(self.labels) + 1

    @property
    def _transition_keys(self) -> np.ndarray:
        """The features for each tag before, and last for the start. Other keys are odd."""
        return 2 * np.arange(self.outputs + 1, dtype=np.uint64)

    def choose_features(self, views: Iterable[Iterable[np.ndarray]], *, prune: bool) -> None:
        super().choose_features(views, prune=prune)
        self.index.add(self._transition_keys)

    def from_archive(self, archive: Archive) -> None:
        super().from_archive(archive)
        require((self.index.find(self._transition_keys) >= 0).all(), "transitions")

    def _new_trainer(self, start: Trained | None) -> Perceptron:
        return self._new_perceptron(start)

    def _add_outputs(self, trainer: Perceptron, known: int) -> None:
        known_tags = 2 * known + 1
        trainer.add_outputs(known_tags, self.outputs - known_tags)
        self.add_features([self._transition_keys])
        trainer.swap_features(*self.index.find(self._transition_keys)[[known_tags, -1]])

    def learn(self, rows: Rows, gold: Gold, offsets: np.ndarray, step_tokens: int) -> float:
        """A step for each sequence, which may be partly labelled."""
        trainer, allowed = self.trainer(), allowed_tags(gold, len(self.labels))
        features = self.index.find(self._transition_keys)

        def loss(allowed: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
            transitions = _legal(trainer.weights[features])
            guess = viterbi(scores, transitions)
            if allowed[np.arange(len(guess)), guess].all():
                return mistakes(guess, guess, self.outputs)
            true = viterbi(np.where(allowed, scores, np.float32(-np.inf)), transitions)
            for tags, sign in ((guess, 1), (true, -1)):
                gradient = np.zeros_like(scores)
                gradient[np.arange(len(tags)), tags] = sign
                trainer.correct(Rows.single(features[np.append(-1, tags[:-1])]), gradient)
            return mistakes(true, guess, self.outputs)

        parts = (slice(start, end) for start, end in pairwise(offsets))
        return sum(trainer.learn(rows.pick(part), partial(loss, allowed[part])) for part in parts)

    def predict(
        self, scores: np.ndarray, free: np.ndarray, offsets: np.ndarray, threshold: float
    ) -> Found:
        """The best sequence of tags, whatever the threshold.

        A perceptron has no probabilities. An entity's confidence is the least, over its tokens, of
        the tag's softmax share given the tag before.
        """
        network, features = self.network, self.index.find(self._transition_keys)
        transitions = _legal(network.weights[features] * network.scales[features, None])
        scores[~free, 1:] = -np.inf
        tags = np.concatenate([viterbi(scores[a:b], transitions) for a, b in pairwise(offsets)])
        before = np.roll(tags, 1)
        before[offsets[:-1]] = self.outputs
        shares = softmax(scores + transitions[before])[np.arange(len(tags)), tags]
        starts = np.flatnonzero(tags % 2)
        edges = np.append(np.flatnonzero((tags % 2 == 1) | (tags == 0)), len(tags))
        spans = np.stack([starts, edges[np.searchsorted(edges, starts) + 1]], axis=1)
        confidences = np.array([shares[start:end].min() for start, end in spans.tolist()])
        return Found(spans, tags[starts] // 2, confidences)
