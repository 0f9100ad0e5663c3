"""The training loop of a component that learns at each update."""

from abc import abstractmethod
from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from spacy.training import Example

from spacy_wordclasses.features import casing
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
_CASELESS_SHARE = 0.25  # of the sentences in each epoch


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
        pairs = self._note(InputMaker(self.task, set(), []).pairs(examples))
        batches = self._batches(self._with_variants(pairs))
        self._add_labels(batches, labels)
        views = (self._own_keys(view) for view in self._in_each_case(batches))
        self.model.choose_features(views, prune=len(pairs) >= _PRUNED_FROM)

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
            for view in self._in_each_case(batches):
                self.model.add_features(self._own_keys(view))
        if (extractor := self.extractors["features"].over_annotation).templates:
            batches = self._batches(self._with_variants(pairs))
            for view in self._in_each_case(batches):
                self.model.add_features(self._keys(extractor, view))
        few = self._tokens < _FEW_TOKENS
        repeats = np.clip(_FEW_DOCS // self._docs, 1, _MOST_REPEATS) if few else 1
        loss = 0.0
        for _ in range(repeats):
            for chosen in token_batches(self._variants(pairs)):
                batch = Batch.of(chosen, self._tokens_of)
                if len(batch.gold):
                    loss += self._learn_batch(self._partly_caseless(batch, _CASELESS_SHARE))
        return loss / repeats

    def _step_tokens(self, usual: int) -> int:
        """How many tokens to learn from at once. A little data still gives several steps."""
        return min(usual, self._tokens // 8 + 1)

    def _batches(self, pairs: list[Pair]) -> list[Batch]:
        return [Batch.of(some, self._tokens_of) for some in token_batches(pairs)]

    def _partly_caseless(self, batch: Batch, share: float) -> Batch:
        """The batch, with a share of its sentences read as if they had lost their letter case."""
        if self._casing != casing.WHERE_CASELESS:
            return batch
        tokens = copy(batch.input)
        chosen = self._rng.random(len(tokens.sentence_offsets)) < share
        lost = chosen[tokens.sentence_numbers] & casing.has_letter_case(tokens)
        tokens.restored = lost | tokens.restored
        return batch._replace(input=tokens)

    def _in_each_case(self, batches: list[Batch]) -> Iterator[list[Batch]]:
        yield batches
        if self._casing == casing.WHERE_CASELESS:
            yield [self._partly_caseless(batch, 1) for batch in batches]

    def _keys(self, extractor: Extractor, batches: list[Batch]) -> Iterator[np.ndarray]:
        for batch in batches:
            for scope in token_scopes(self._scope(extractor, batch.input)):
                yield from extractor.keys(scope)

    def _own_keys(self, batches: list[Batch]) -> Iterator[np.ndarray]:
        """The keys of the features that are the same whenever these examples come."""
        return self._keys(self.extractors["features"].over_text, batches)

    def _rows(self, scope: Scope, *, spare: int = 0) -> Rows:
        return self.extractors["features"].rows(scope, self.model.index, spare=spare)

    def _totals(self, scope: Scope) -> np.ndarray:
        return self.extractors["features"].totals(scope, self.model.index, self.model.network)

    def _with_variants(self, pairs: list[Pair]) -> list[Pair]:
        """The pairs, and every other form that `_variants` may give them."""
        return pairs

    def _variants(self, pairs: list[Pair]) -> list[Pair]:
        """The form in which to learn from the pairs this time."""
        return pairs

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
