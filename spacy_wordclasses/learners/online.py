"""A model that learns step by step, and can be used or saved at any time."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from spacy_wordclasses.learners.descent import Descent
from spacy_wordclasses.learners.linear import Perceptron
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.rows import frequent_features
from spacy_wordclasses.learners.trained import Trained
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.support.arrays import KeyIndex

Trainer = TypeVar("Trainer", bound=Descent | Perceptron)


class OnlineModel(ABC, Generic[Trainer]):
    """A trainer's weights take four times the memory of a network's, so it is made when needed.

    Args:
        settings: Those of the component.

    Attributes:
        index: The number of each feature's key.
    """

    min_count: ClassVar[int] = 1  # rarer features of the first examples get no weights

    def __init__(self, settings: Mapping[str, Any], rng: np.random.Generator) -> None:
        self.index = KeyIndex()
        self._settings, self._rng = settings, rng
        self._trainer: Trainer | None = None
        self._trained: Trained | None = None  # None while it is behind the trainer

    @property
    @abstractmethod
    def outputs(self) -> int: ...

    @abstractmethod
    def _new_trainer(self, start: Trained | None) -> Trainer: ...

    def _new_perceptron(self, start: Trained | None) -> Perceptron:
        if start:
            return Perceptron(start.network.float_weights(), start.history)
        return Perceptron(np.zeros((len(self.index), self.outputs), np.float32))

    def _new_descent(self, start: Trained | None, parts: np.ndarray) -> Descent:
        width, dropout = self._settings["width"], self._settings["dropout"]
        return Descent(
            len(self.index), parts, width=width, dropout=dropout, rng=self._rng, start=start
        )

    @property
    def has_weights(self) -> bool:
        return bool(self._trainer or self._trained)

    def trainer(self) -> Trainer:
        """For changing the weights."""
        self._trainer = self._trainer or self._new_trainer(self._trained)
        self._trained = None
        return self._trainer

    def trained(self) -> Trained:
        trained = self._trained or self.trainer().trained()
        self._trained = trained
        return trained

    @property
    def network(self) -> Network:
        return self.trained().network

    def choose_features(self, views: Iterable[Iterable[np.ndarray]], *, prune: bool) -> None:
        """Begin with the keys of the first examples. Each view of those is counted by itself."""
        for keys in views:
            seen = KeyIndex()
            frequent = frequent_features(seen, map(seen.add, keys), self.min_count if prune else 1)
            self.index.add(frequent.keys())

    def add_features(self, keys: Iterable[np.ndarray]) -> None:
        trainer = self.trainer()
        try:
            for part in keys:
                self.index.add(part)
        finally:  # kernels trust that every feature has weights
            trainer.grow(len(self.index))

    def to_archive(self, archive: Archive) -> None:
        self.trained().to_archive(archive, "network")
        archive.arrays["keys"] = self.index.keys()

    def from_archive(self, archive: Archive) -> None:
        self.index = KeyIndex(archive.arrays["keys"])
        self._trained = Trained.from_archive(archive, "network", len(self.index), self.outputs)
