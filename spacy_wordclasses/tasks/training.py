"""The two ways in which a component trains: example by example, or on all at once."""

from abc import abstractmethod
from collections import Counter
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.formats.relations import RELATIONS_KEY
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.tasks.component import TaskComponent

_FEW_DOCS, _MOST_REPEATS = 100, 10


def _content_key(doc: Doc) -> int:
    """Equal for Docs with the same words and annotation."""
    table = doc.to_array(["ORTH", "ENT_IOB", "ENT_TYPE", "HEAD", "TAG"])
    return hash((table.tobytes(), repr(doc.user_data.get(RELATIONS_KEY))))  # type: ignore[call-overload]


def step_size(tokens: int, usual: int) -> int:
    """How many tokens to learn from at once. A little data still gives several steps."""
    return min(usual, tokens // 8 + 1)


class OnlineComponent(TaskComponent):
    """Learns at each update. Examples that `initialize` did not see add their features."""

    def __init__(self, *args: Any, **templates: Any) -> None:
        super().__init__(*args, **templates)
        self._seen: set[int] = set()
        self._is_fresh = False  # whether it was initialized here, rather than loaded

    def _prepare(self, docs: list[Doc], nlp: Language | None) -> None:
        self._seen, self._is_fresh = set(map(_content_key, docs)), True
        self._start(docs, nlp)

    def _learn(self, docs: list[Doc]) -> float:
        new = {key: doc for doc in docs if (key := _content_key(doc)) not in self._seen}
        self._seen.update(new)
        self._add_features(list(new.values()))
        # With a handful of examples an epoch is too few steps to show progress, and training
        # would run out of patience.
        few = self._is_fresh and sum(map(len, docs)) < 20 * _FEW_DOCS
        repeats = min(_FEW_DOCS // max(len(self._seen), len(docs), 1), _MOST_REPEATS) if few else 1
        for _ in range(repeats - 1):
            self._step_through(docs)
        return self._step_through(docs)

    @abstractmethod
    def _start(self, docs: list[Doc], nlp: Language | None) -> None:
        """Find the labels and features of the training data, and start an untrained model."""

    @abstractmethod
    def _add_features(self, docs: list[Doc]) -> None:
        """Make sure that there is a trainer, with weights for the features of `docs`."""

    @abstractmethod
    def _step_through(self, docs: list[Doc]) -> float: ...


class BatchComponent(TaskComponent):
    """Is fitted to all its examples at once, when it is next used or saved."""

    learner: str

    def __init__(self, *args: Any, **templates: Any) -> None:
        super().__init__(*args, **templates)
        self._examples: dict[tuple[int, int], Doc] = {}
        self._fitted: int | None = 0  # how many of them the model has seen; None if there is none
        self._is_loaded = False

    def _prepare(self, docs: list[Doc], nlp: Language | None) -> None:
        self._examples, self._fitted, self._is_loaded = {}, None, False
        self._survey(docs)

    def _restore(self, data: bytes, source: object) -> None:
        super()._restore(data, source)
        self._examples, self._fitted, self._is_loaded = {}, 0, True

    def _learn(self, docs: list[Doc]) -> float:
        """An example counts as often as it comes in one update, however many epochs there are."""
        if self._is_loaded and self.learner != "network":
            raise WordClassesError(
                f"{self.name} was loaded without its training data, and a {self.learner} model"
                " cannot be added to. Freeze or exclude it, or initialize it again."
            )
        copies: Counter[int] = Counter()
        for doc in docs:
            copies[key := _content_key(doc)] += 1
            self._examples.setdefault((key, copies[key]), doc)
        return 0.0

    def _finish(self) -> None:
        if self._fitted != len(self._examples):
            (self._tune if self._is_loaded else self._fit)(list(self._examples.values()))
            self._fitted = len(self._examples)

    @abstractmethod
    def _survey(self, docs: list[Doc]) -> None:
        """Find the labels of the training data."""

    @abstractmethod
    def _fit(self, docs: list[Doc]) -> None:
        """Train from the start. With no `docs`, make a model that predicts nothing."""

    @abstractmethod
    def _tune(self, docs: list[Doc]) -> None:
        """Train a loaded network further."""
