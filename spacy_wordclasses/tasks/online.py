"""The training loop of a component that learns at each update."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from spacy.training import Example

from spacy_wordclasses.features.batches import token_batches, token_scopes
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.learners.descent import check_network
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.tasks.component import TaskComponent
from spacy_wordclasses.tasks.inputs import Batch, InputMaker, Pair

# With a handful of examples an epoch is too few steps to show progress, and training would run out
# of patience. So each is gone through several times.
_FEW_DOCS, _FEW_TOKENS, _MOST_REPEATS = 100, 2000, 10
_PRUNED_FROM = 21  # documents


class OnlineComponent(TaskComponent):
    """Its model is an `OnlineModel`. Examples that are new to it add their labels and features.

    Steps are sized by the data, never by the update, so that any batcher trains it alike.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        check_network(self.cfg["width"], self.cfg["dropout"])

    def _reset(self) -> None:
        super()._reset()
        self._seen: set[int] = set()
        self._docs = self._tokens = 0  # the size of the data, as far as it is known

    def _new_model(self) -> Any:
        return self.learners[self.cfg["learner"]](self.cfg, self._rng)

    def _initialize(self, examples: list[Example], labels: Any) -> None:
        """Earlier components are not trained yet, so features of their output are added later."""
        self.model = self._new_model()
        pairs = self._note(list(map(InputMaker(self.task, set(), []).pair, examples)))
        batches = self._batches(self._with_variants(pairs))
        self._add_labels(batches, labels)
        self.model.choose_features(self._own_keys(batches), prune=len(pairs) >= _PRUNED_FROM)

    def _note(self, pairs: list[Pair]) -> list[Pair]:
        self._seen.update(pair.key for pair in pairs)
        self._docs += len(pairs)
        self._tokens += sum(map(len, pairs))
        return pairs

    def _learn(self, pairs: list[Pair]) -> float:
        self._rng.shuffle(pairs)  # type: ignore[arg-type] # `spacy train` sorts a batch by length
        if new := self._note([pair for pair in pairs if pair.key not in self._seen]):
            batches = self._batches(self._with_variants(new))
            self._add_labels(batches, None)
            self.model.add_features(self._own_keys(batches))
        if (extractor := self.extractors["features"].over_annotation).templates:
            batches = self._batches(self._with_variants(pairs))
            self.model.add_features(self._keys(extractor, batches))
        few = self._tokens < _FEW_TOKENS
        repeats = np.clip(_FEW_DOCS // self._docs, 1, _MOST_REPEATS) if few else 1
        loss = 0.0
        for _ in range(repeats):
            chosen = token_batches(filter(len, map(self._variant, pairs)))
            loss += sum(self._learn_batch(b) for b in map(Batch.of, chosen) if len(b.gold))
        return loss / repeats

    def _step_tokens(self, usual: int) -> int:
        """How many tokens to learn from at once. A little data still gives several steps."""
        return min(usual, self._tokens // 8 + 1)

    @staticmethod
    def _batches(pairs: list[Pair]) -> list[Batch]:
        return list(map(Batch.of, token_batches(pairs)))

    def _keys(self, extractor: Extractor, batches: list[Batch]) -> Iterator[np.ndarray]:
        for batch in batches:
            for scope in token_scopes(self._scope(extractor, batch.input)):
                yield from extractor.keys(scope)

    def _own_keys(self, batches: list[Batch]) -> Iterator[np.ndarray]:
        """The keys of the features that are the same whenever these examples come."""
        return self._keys(self.extractors["features"].over_text, batches)

    def _rows(self, scope: Scope, *, spare: int = 0) -> Rows:
        return self.extractors["features"].rows(scope, self.model.index, spare=spare)

    def _with_variants(self, pairs: list[Pair]) -> list[Pair]:
        """The pairs, and every other form that `_variant` may give them."""
        return pairs

    def _variant(self, pair: Pair) -> Pair:
        """The form in which to learn from the pair this time."""
        return pair

    def _to_archive(self, archive: Archive) -> None:
        self.model.to_archive(archive)

    def _from_archive(self, archive: Archive) -> None:
        model = self._new_model()
        model.from_archive(archive)
        self.model, self._tokens = model, _FEW_TOKENS  # what it was trained on counts as enough

    @abstractmethod
    def _add_labels(self, batches: list[Batch], labels: Any) -> None:
        """Give the model the labels of new examples, and of a `label_data` if there is one."""

    @abstractmethod
    def _learn_batch(self, batch: Batch) -> float: ...
