"""A model that is fitted to all its examples at once, when it is next used or saved."""

from collections import Counter
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.learners.classifiers import (
    NO_OUTPUTS,
    Learner,
    Problem,
    Recipe,
    Scorer,
)
from spacy_wordclasses.learners.example_store import ExampleStore
from spacy_wordclasses.learners.losses import log_loss
from spacy_wordclasses.learners.rows import frequent_features
from spacy_wordclasses.learners.trained import Trained
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.support.arrays import KeyIndex
from spacy_wordclasses.support.parallel import one_blas_thread
from spacy_wordclasses.support.tables import in_parts

_FURTHER_EPOCHS = (3, 20)  # for a loaded network: as many as it was given, within these


class Fitted(NamedTuple):
    features: KeyIndex
    scorer: Scorer
    n_labels: int


class BatchModel:
    """The result depends on the data and the seed, and not on the updates' order or size.

    Args:
        expected: As for `ExampleStore`.
        min_count: Rarer features get no weights, unless a loaded network is trained further.

    Attributes:
        outputs: Must be set before anything is learnt.
        loaded: The model as it was read from a file, if it was.
        adapts: Whether that is only a start, from which to learn another domain in full.
    """

    def __init__(
        self, learner: Learner, recipe: Recipe, expected: Counter[int], *, min_count: int, seed: int
    ) -> None:
        self.learner, self.store = learner, ExampleStore(expected)
        self.outputs = NO_OUTPUTS
        self.loaded: Fitted | None = None
        self.adapts = False
        self._recipe, self._min_count, self._seed = recipe, min_count, seed
        self._fitted: Fitted | None = None
        self._fitted_to: Any = None
        self._checked_at = 0  # the store's `given` when the fit was last brought up to date
        self._known_numbers: tuple[KeyIndex | None, np.ndarray] = (None, np.zeros(0))
        self._lock = Lock()

    def learn(self, keys: list[int]) -> float:
        """Count documents that are in the store. Returns the latest fit's loss on them.

        Once documents come again, an epoch is over, and the fit is made then. It is not remade
        until twice as many have come, so that repeats in the data cost little.
        """
        if self.store.count(keys) and self.store.given >= 2 * self._checked_at:
            self.fitted()
        examples = self.store.get(keys)
        if self._fitted is None:
            return float(np.log(self.outputs.rivals.sum(axis=1))[examples.labels].sum())
        index, scorer, n_labels = self._fitted
        rows, loss = examples.rows(), 0.0
        rows.renumber(self._numbers(index))
        for part in in_parts(rows.size, n_labels):
            gold = np.where(examples.labels[part] < n_labels, examples.labels[part], -1)
            allowed = self.outputs.rivals[examples.labels[part], :n_labels]
            loss += log_loss(gold, allowed)(scorer.scores(rows.pick(part)))[0]
        return loss

    def _numbers(self, index: KeyIndex) -> np.ndarray:
        """The number in `index` of each of the store's features; -1 for any that came since."""
        owner, numbers = self._known_numbers
        if owner is not index:
            numbers = index.find(self.store.features.keys())
        if len(numbers) < len(self.store.features):
            numbers = np.append(numbers, np.full(len(self.store.features), -1, np.int32))
        self._known_numbers = index, numbers
        return numbers

    def fitted(self) -> Fitted:
        with self._lock:
            if self._fitted is None or self._checked_at != self.store.given:
                keys, epochs = self.store.one_epoch()
                epochs = int(np.clip(epochs, *_FURTHER_EPOCHS)) if self.loaded else 0
                data = (keys, epochs, self.store.changes, len(self.outputs.rivals))
                if data != self._fitted_to:
                    with one_blas_thread():
                        self._fitted, self._fitted_to = self._fit(keys, epochs), data
                self._checked_at = self.store.given
            assert self._fitted
            return self._fitted

    def _fit(self, keys: list[int], further_epochs: int) -> Fitted:
        examples, recipe, start = self.store.get(keys), self._recipe, None
        rng = np.random.default_rng(self._seed)
        if self.loaded:
            index = KeyIndex(np.append(self.loaded.features.keys(), self.store.features.keys()))
            recipe, start = recipe._replace(members=1), self.loaded.scorer
            if self.adapts and isinstance(start, Trained):
                same = np.eye(self.loaded.n_labels, len(self.outputs.rivals), dtype=bool)
                start = start.adapted(same, 1, rng)
            else:
                recipe = recipe._replace(epochs=further_epochs, least_steps=0)
        else:
            index = frequent_features(self.store.features, [examples.ids], self._min_count)
        rows = examples.rows()
        rows.renumber(self._numbers(index))
        problem = Problem(rows, examples.labels, len(index), self.outputs)
        scorer = self.learner.fit(problem, recipe, rng, start)
        return Fitted(index, scorer, problem.n_labels)

    def to_archive(self, archive: Archive, name: str, keys_name: str) -> None:
        index, scorer, _ = self.fitted()
        archive.arrays[keys_name] = index.keys()
        scorer.to_archive(archive, name)

    def from_archive(self, archive: Archive, name: str, keys_name: str, n_labels: int) -> None:
        index = KeyIndex(archive.arrays[keys_name])
        scorer = self.learner.scorer.from_archive(archive, name, len(index), n_labels)
        self.loaded = self._fitted = Fitted(index, scorer, n_labels)
