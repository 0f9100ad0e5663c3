"""What the entity recognizers share. Sequences are tokens offsets[s] to offsets[s + 1]."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.learners.online import AnyTrainer, OnlineModel
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.storage.archive import Archive

NONE, MISSING = -1, -2


class Gold(NamedTuple):
    """Each token's entity type, NONE or MISSING; and whether an entity begins at it."""

    types: np.ndarray
    begins: np.ndarray

    def closed(self) -> np.ndarray:
        """Where no entity can run on from the token before."""
        starts_anew = (self.types == MISSING) & (np.roll(self.types, 1) >= 0)
        starts_anew[:1] = False
        return self.begins | starts_anew


class Found(NamedTuple):
    spans: np.ndarray  # (entities, 2): start and end
    types: np.ndarray
    confidences: np.ndarray


def label_parts(labels: Sequence[str]) -> np.ndarray:
    """Labels such as "person-actor" and "person-author" share weights, as do all labels."""
    groups = [re.split("[-:/_.]", label)[0] for label in labels]
    members = [[group == other for other in groups] for group in sorted(set(groups))]
    shared = np.array([*members, [True] * len(groups)])
    return shared[shared.sum(axis=1) > 1]


class LabelledModel[Trainer: AnyTrainer](OnlineModel[Trainer]):
    labels: tuple[str, ...] = ()

    def add_labels(self, labels: Iterable[str]) -> None:
        if new := sorted(set(labels).difference(self.labels)):
            trainer, known = self.trainer() if self.has_weights else None, len(self.labels)
            self.labels += tuple(new)
            if trainer:
                self._add_outputs(trainer, known)

    @abstractmethod
    def _add_outputs(self, trainer: Trainer, known: int) -> None:
        """For the labels after the first `known`."""

    def start_from(self, other: LabelledModel[Any], labels: Sequence[str], share: float) -> None:
        """Take the weights of a model of the same kind, which may be this one."""
        same = np.array(other.labels)[:, None] == np.array(labels)
        extra, keys = other.outputs - len(other.labels), other.index.keys()
        start = other.trained().adapted(same, share, self._rng, extra)
        self.labels = tuple(labels)
        self.restart(keys, start)

    def to_archive(self, archive: Archive) -> None:
        archive.meta["labels"] = self.labels
        super().to_archive(archive)

    def from_archive(self, archive: Archive) -> None:
        self.labels = tuple(archive.strings("labels"))
        super().from_archive(archive)


class EntityModel[Trainer: AnyTrainer](LabelledModel[Trainer]):
    drops_stops = False  # whether it learns some sentences without their full stop

    @abstractmethod
    def learn(self, rows: Rows, gold: Gold, offsets: np.ndarray, step_tokens: int) -> float: ...

    @abstractmethod
    def predict(
        self, scores: np.ndarray, free: np.ndarray, offsets: np.ndarray, threshold: float
    ) -> Found:
        """The entities among the `free` tokens, from the network's scores."""
