"""The training loop of a component that is fitted to all its examples at once."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from spacy.training import Example

from spacy_wordclasses.features.batches import BATCH_TOKENS, token_batches
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.learners.batch import BatchModel
from spacy_wordclasses.learners.classifiers import Outputs, Recipe
from spacy_wordclasses.learners.example_store import Examples
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.tasks.component import TaskComponent
from spacy_wordclasses.tasks.inputs import Batch, Pair


class Cases(NamedTuple):
    """A batch's examples for one model, in order.

    Attributes:
        docs: The number of each example's Doc in the batch.
    """

    scopes: Iterator[Scope]
    labels: np.ndarray
    docs: np.ndarray


class BatchComponent(TaskComponent):
    """Its model is a `BatchModel` for each of its `extractors`. It keeps arrays, and no Docs."""

    batch_tokens: ClassVar[int] = BATCH_TOKENS
    model: dict[str, BatchModel]

    def _new_models(self, pairs: list[Pair], *, min_count: int = 1) -> dict[str, BatchModel]:
        learner, expected = self.learners[self.cfg["learner"]], Counter(p.key for p in pairs)
        seeds = self._rng.integers(2**62, size=len(self.extractors)).tolist()
        return {
            setting: BatchModel(
                learner, self._recipe(setting), expected, min_count=min_count, seed=seed
            )
            for setting, seed in zip(self.extractors, seeds, strict=True)
        }

    def _set_outputs(self, outputs: Outputs) -> None:
        for model in self.model.values():
            model.outputs = outputs

    def adapt(self, examples: Iterable[Example]) -> None:
        super().adapt(examples)
        for model in self.model.values():
            model.adapts = True

    def _learn(self, pairs: list[Pair]) -> float:
        first = self.model["features"]
        if first.loaded and not first.learner.resumes:
            raise WordClassesError(
                f"{self.name} was loaded without its training data, and a {self.cfg['learner']}"
                " model cannot be added to. Freeze or exclude it, or initialize it again."
            )
        # An earlier component's output may differ from the last time.
        unread = {p.key: p for p in pairs if p.key not in first.store or p.input is not p.gold}
        self._add_labels(list(unread.values()))
        for some in token_batches(unread.values(), size=self.batch_tokens):
            self._store(some)
        return sum(model.learn([pair.key for pair in pairs]) for model in self.model.values())

    def _store(self, pairs: list[Pair]) -> None:
        batch = Batch.of(pairs, self._tokens_of)
        found = {}
        for setting, model in self.model.items():
            scopes, labels, docs = self._cases(batch, setting)
            rows = (self.extractors[setting].all_rows(s, model.store.features) for s in scopes)
            examples = Examples.joined(map(Examples.of, rows))._replace(labels=labels)
            found[setting] = examples.split(np.searchsorted(docs, np.arange(len(pairs) + 1)))
        for setting, model in self.model.items():  # only now, so that a failure stores nothing
            for pair, examples in zip(pairs, found[setting], strict=True):
                model.store.put(pair.key, examples)

    def _scores(self, setting: str, scope: Scope) -> np.ndarray:
        index, scorer, _ = self.model[setting].fitted()
        return scorer.scores(self.extractors[setting].rows(scope, index))

    @abstractmethod
    def _recipe(self, setting: str) -> Recipe: ...

    @abstractmethod
    def _add_labels(self, pairs: list[Pair]) -> None:
        """Take in the labels of new examples, and see that the models' outputs are set."""

    @abstractmethod
    def _cases(self, batch: Batch, setting: str) -> Cases: ...
