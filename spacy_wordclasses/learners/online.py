"""A model that learns step by step, and can be used or saved at any time."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np

from spacy_wordclasses.learners.descent import Descent
from spacy_wordclasses.learners.linear import Perceptron
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.rows import frequent_features
from spacy_wordclasses.learners.trained import Trained
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.support.arrays import KeyIndex

type AnyTrainer = Descent | Perceptron


class OnlineModel[Trainer: AnyTrainer](ABC):
    """A trainer's weights take four times the memory of a network's, so it is made when needed.

    Args:
        settings: Those of the component.

    Attributes:
        index: The number of each feature's key.
    """

    min_count: ClassVar[int] = 1  # rarer features of the first examples get no weights
    prefix: ClassVar[str] = ""  # of its arrays' names, so that two models can share an archive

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

    def restart(self, keys: np.ndarray, start: Trained) -> None:
        """Go on from a network over the features `keys`. Its own others begin at zero."""
        self.index = KeyIndex(np.append(keys, self.index.keys()))
        self._trainer, self._trained = self._new_trainer(start), None

    def keep_features(self, most: int) -> None:
        """Keep those that training had most to say of."""
        network, history = self.trained()
        assert history.squares is not None
        kept = np.sort(np.argsort(-history.squares, kind="stable")[:most])
        network = network._replace(weights=network.weights[kept], scales=network.scales[kept])
        self._trained = Trained(network, history._replace(squares=history.squares[kept]))
        self.index, self._trainer = KeyIndex(self.index.keys()[kept]), None

    def to_archive(self, archive: Archive) -> None:
        self.trained().to_archive(archive, f"{self.prefix}network")
        archive.arrays[f"{self.prefix}keys"] = self.index.keys()

    def from_archive(self, archive: Archive) -> None:
        self.index = KeyIndex(archive.arrays[f"{self.prefix}keys"])
        name = f"{self.prefix}network"
        self._trained = Trained.from_archive(archive, name, len(self.index), self.outputs)
