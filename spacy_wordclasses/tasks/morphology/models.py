"""The two analysers. Each has a model of tags and one of lemmas, and decodes them in one beam."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from spacy_wordclasses.learners.descent import Descent
from spacy_wordclasses.learners.linear import AdaGrad, LinearTrainer, Perceptron
from spacy_wordclasses.learners.losses import Loss, log_loss, perceptron_loss
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.online import AnyTrainer, OnlineModel
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import History, Trained
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.tasks.morphology import beam, lemmas
from spacy_wordclasses.tasks.morphology.candidates import CandidateMaker
from spacy_wordclasses.tasks.morphology.lexicon import Lexicon
from spacy_wordclasses.tasks.morphology.tagset import TagSet

_LEMMA_RATE = 0.1


class Gold(NamedTuple):
    """Each token's tag, or -1; and the key of its lemma, or 0."""

    tags: np.ndarray
    lemmas: np.ndarray


class Analyser[Trainer: AnyTrainer](OnlineModel[Trainer]):
    """The `OnlineModel` is that of the tags.

    Attributes:
        apostrophe: The one that the data's lemmas have.
        multiwords: The multiword tokens of the data that the tokenizer leaves whole.
    """

    has_evidence: ClassVar[bool]  # as for CandidateMaker
    loss: Callable[[np.ndarray], Loss]

    def __init__(self, settings: Mapping[str, Any], rng: np.random.Generator) -> None:
        super().__init__(settings, rng)
        self.tags = TagSet([])
        self.maker = CandidateMaker(Lexicon(), evidence=self.has_evidence)
        self.apostrophe, self.multiwords = "'", set[str]()
        self._lemma_trainer: LinearTrainer | None = None
        self._lemma_weights: np.ndarray | None = np.zeros(lemmas.WEIGHTS, np.float32)
        self._lemma_history: History | None = None  # of loaded weights
        self._transposed: tuple[Network, np.ndarray] | None = None  # its output layer

    @property
    def outputs(self) -> int:
        return len(self.tags.tags)

    @abstractmethod
    def _add_outputs(self, trainer: Trainer, known: int) -> None:
        """For the tags after the first `known`."""

    @abstractmethod
    def _new_lemma_trainer(self, weights: np.ndarray, history: History | None) -> LinearTrainer: ...

    @abstractmethod
    def _steps(self, offsets: np.ndarray, step_tokens: int) -> list[int]:
        """Where the steps of training begin, and the last one ends."""

    def set_tags(self, tags: TagSet) -> None:
        if tags is not self.tags:
            trainer, known = self.trainer() if self.has_weights else None, self.outputs
            self.tags = tags
            if trainer:
                self._add_outputs(trainer, known)

    def history_keys(self, gold: Gold, offsets: np.ndarray) -> np.ndarray:
        return beam.history_keys(*gold, self.tags.coarse, offsets)

    def learn_tags(self, rows: Rows, gold: Gold, offsets: np.ndarray, step_tokens: int) -> float:
        """The rows must have room for the history features."""
        for keys in self.history_keys(gold, offsets).T.copy():
            rows.append(self.index.find(keys))
        trainer, cuts = self.trainer(), self._steps(offsets, step_tokens)
        parts = map(slice, cuts[:-1], cuts[1:], strict=True)
        return sum(trainer.learn(rows.pick(part), self.loss(gold.tags[part])) for part in parts)

    def learn_lemmas(self, candidates: lemmas.Candidates, gold: Gold) -> float:
        if self._lemma_trainer is None:
            weights = self.lemma_weights()[:, None].copy()
            self._lemma_trainer = self._new_lemma_trainer(weights, self._lemma_history)
        self._lemma_weights, rights = None, candidates.find(gold.lemmas)
        return lemmas.learn_lemmas(
            self._lemma_trainer, self.loss, candidates, rights, gold.tags, self.tags.coarse
        )

    def lemma_weights(self) -> np.ndarray:
        """At the precision that is saved."""
        if self._lemma_weights is None:
            assert self._lemma_trainer
            weights = self._lemma_trainer.final_weights()[:, 0]
            self._lemma_weights = weights.astype(np.float16).astype(np.float32)
        return self._lemma_weights

    def predict(
        self, totals: np.ndarray, candidates: lemmas.Candidates, offsets: np.ndarray, width: int
    ) -> beam.Analyses:
        network = self.network
        if self._transposed is None or self._transposed[0] is not network:
            self._transposed = network, network.output.T.copy()
        by_tag, weights = self._transposed[1], self.lemma_weights()
        tagger = beam.Tagger(network, by_tag, self.index.slots, weights, self.tags.coarse)
        # A perceptron's scores are not in nats, so all its tags are weighed.
        guesses = network.scores_from(totals) if len(network.output) else np.zeros_like(totals)
        return beam.decode(totals, guesses, tagger, candidates, offsets, width)

    def to_archive(self, archive: Archive) -> None:
        archive.meta |= {
            "tags": self.tags.tags,
            "tag_groups": self.tags.groups,
            "whole": sorted(self.multiwords),
            "lemma_classes": self.maker.lexicon.classes,
            "lexicon": self.maker.lexicon.entries,
            "apostrophe": self.apostrophe,
        }
        archive.arrays["lemma_weights"] = self.lemma_weights().astype(np.float16)
        history = self._lemma_trainer.history() if self._lemma_trainer else self._lemma_history
        (history or History(steps=1)).to_archive(archive, "lemmas")
        super().to_archive(archive)

    def from_archive(self, archive: Archive) -> None:
        meta = archive.meta
        self.tags = TagSet(meta["tags"], meta.get("tag_groups"))
        self.apostrophe, self.multiwords = meta["apostrophe"], set(archive.strings("whole"))
        self.maker.lexicon = Lexicon(meta["lemma_classes"], meta["lexicon"])
        self._lemma_weights = archive.arrays["lemma_weights"].astype(np.float32)
        require(self._lemma_weights.shape == (lemmas.WEIGHTS,) and self.tags.tags, "lemma model")
        self._lemma_history = History.from_archive(archive, "lemmas", lemmas.WEIGHTS)
        super().from_archive(archive)


class NetworkAnalyser(Analyser[Descent]):
    """A network for tags, and a log-linear model for lemmas."""

    min_count, has_evidence, loss = 2, True, staticmethod(log_loss)

    def _new_trainer(self, start: Trained | None) -> Descent:
        return self._new_descent(start, self.tags.parts())

    def _add_outputs(self, trainer: Descent, known: int) -> None:
        trainer.add_outputs(known, self.tags.parts())

    def _new_lemma_trainer(self, weights: np.ndarray, history: History | None) -> LinearTrainer:
        return AdaGrad(weights, history, rate=_LEMMA_RATE)

    def _steps(self, offsets: np.ndarray, step_tokens: int) -> list[int]:
        return [*range(0, offsets[-1], step_tokens), offsets[-1]]


class PerceptronAnalyser(Analyser[Perceptron]):
    """Morfette's two averaged perceptrons."""

    has_evidence, loss = False, staticmethod(perceptron_loss)

    def _new_trainer(self, start: Trained | None) -> Perceptron:
        return self._new_perceptron(start)

    def _add_outputs(self, trainer: Perceptron, known: int) -> None:
        trainer.add_outputs(known, self.outputs - known)

    def _new_lemma_trainer(self, weights: np.ndarray, history: History | None) -> LinearTrainer:
        return Perceptron(weights, history)

    def _steps(self, offsets: np.ndarray, step_tokens: int) -> list[int]:
        return offsets.tolist()
