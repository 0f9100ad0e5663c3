"""What the trainable components share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from threading import RLock
from typing import Any, ClassVar

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_config

from spacy_wordclasses.annotation.annotator import (
    Annotator,
    annotators_of,
    find_models,
    missing_classes,
)
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.storage.archive import Archive, opened
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.arrays import KeyIndex
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.project_files import project_folder
from spacy_wordclasses.tasks.saving import Saved

BATCH_TOKENS = 4096  # so that a batch's features stay in the processor's cache
_PIPE_TOKENS = 7500  # the fastest for prediction
_SETTLING = RLock()


@cache
def _recipe(task: str) -> dict[str, Any]:
    components = load_config(project_folder() / "configs" / f"{task}.cfg")["components"]
    return next(settings for settings in components.values() if "features" in settings)


def token_batches(
    docs: Iterable[Doc], *, size: int = BATCH_TOKENS, most_docs: float = np.inf
) -> Iterator[list[Doc]]:
    batch, filled = [], 0
    for doc in docs:
        batch.append(doc)
        filled += len(doc)
        if filled >= size or len(batch) >= most_docs:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def token_scopes(scope: Scope) -> Iterator[Scope]:
    """The scope's examples in parts, so that a huge Doc's features are never all held at once."""
    if len(scope.focus) <= 2 * BATCH_TOKENS:
        return iter([scope])
    return map(scope.at, np.array_split(scope.focus, len(scope.focus) // BATCH_TOKENS))


def one_blas_thread() -> Any:
    """Training multiplies small matrices, on which more threads only spin."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class TaskComponent(Saved):
    """A component that describes examples by feature templates and learns from `Example`s.

    Features are always read from the reference Doc, so its tokens are the ones that count.

    Args:
        classes: The prefixes of the annotators to read. Templates that read any other are left
            out. None means every one that the templates name, or for the default templates those
            that the pipeline has.
        templates: Each list of templates by the name of its setting; None for the default.
    """

    task: ClassVar[str]  # configs/<task>.cfg has the default templates
    slots: ClassVar[dict[str, tuple[str, ...]]] = {}  # the span names that each setting may use
    hide_focus: ClassVar[bool] = False

    def __init__(
        self, name: str, classes: Sequence[str] | None, **templates: Sequence[str] | None
    ) -> None:
        self.name = name
        self._wanted = classes
        self._given = self._extractors({k: v for k, v in templates.items() if v is not None})
        self._settings = list(templates)
        self.extractors: dict[str, Extractor] = {}
        self._origins: dict[str, str] = {}
        self._rng = np.random.default_rng(0)
        self._stale = False
        self.register_extensions()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.register_extensions()

    @staticmethod
    @abstractmethod
    def register_extensions() -> None: ...

    def _extractors(self, templates: dict[str, Sequence[str]]) -> dict[str, Extractor]:
        return {
            key: Extractor(texts, slots=self.slots.get(key, ()), hide_focus=self.hide_focus)
            for key, texts in templates.items()
        }

    def _choose_classes(self, annotators: dict[str, Annotator]) -> None:
        missing = [key for key in self._settings if key not in self._given]
        defaults = self._extractors({key: _recipe(self.task)[key] for key in missing})
        named = {prefix for e in self._given.values() for prefix in e.prefixes}
        optional = {prefix for e in defaults.values() for prefix in e.prefixes}
        if self._wanted is None:
            prefixes = named | (optional & annotators.keys())
            if optional and not prefixes:
                raise WordClassesError(
                    f"{self.name} reads word classes, and the pipeline has no annotator with any"
                    f" of the prefixes {', '.join(sorted(optional))}. Add lda_wordclasses or"
                    " brown_wordclasses before it, or set classes = [] to train without."
                )
        else:
            prefixes = set(self._wanted)
            if unread := prefixes - named - optional:
                raise WordClassesError(
                    f"{self.name} has {', '.join(sorted(unread))} in its classes, but its templates"
                    f" read only: {', '.join(sorted(named | optional)) or 'no classes'}."
                )
        if lacking := sorted(prefixes - annotators.keys()):
            raise missing_classes(self.name, lacking[0], annotators)
        self._origins = {prefix: annotators[prefix].classes.origin for prefix in sorted(prefixes)}
        both = self._given | defaults
        self.extractors = {key: both[key].using(prefixes) for key in self._settings}

    def _scope(
        self, tokens: Tokens, setting: str = "features", focus: np.ndarray | None = None
    ) -> Scope:
        return self.extractors[setting].scope(
            tokens, find_models(tokens.docs[0], self._origins), focus
        )

    def _check_labels(self, labels: Sequence[object], what: str) -> None:
        if not 0 < len(labels) <= limits.MAX_LABELS:
            raise WordClassesError(
                f"{self.name} found {len(labels):,} {what} in its training data, and needs from 1"
                f" to {limits.MAX_LABELS:,}. From Python, call nlp.initialize(lambda: examples)."
            )

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        docs = [example.reference for example in get_examples()]
        if not docs:
            raise WordClassesError(f"{self.name} has no training examples.")
        annotators = annotators_of(docs[0].vocab)
        if nlp:  # other pipelines may share its Vocab, and a sourced annotator has another's
            annotators = [part for _, part in nlp.components if isinstance(part, Annotator)]
            for annotator in annotators:
                annotator.serve(nlp.vocab)
        self._rng = np.random.default_rng(np.random.randint(2**31))  # as seeded by spaCy
        self._choose_classes({annotator.prefix: annotator for annotator in annotators})
        self._prepare(docs, nlp)
        self._stale = True

    def _check_initialized(self) -> None:
        if not self.extractors:
            raise WordClassesError(
                f"{self.name} is not trained. Train it with `spacy train`, or call"
                " nlp.initialize(lambda: examples) and then nlp.update(examples)."
            )

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **_: Any
    ) -> dict[str, float]:
        """Learn from `examples`. spaCy's optimizer and dropout do not apply."""
        self._check_initialized()
        docs = [example.reference for example in examples]
        self._rng.shuffle(docs)  # type: ignore[arg-type] # `spacy train` sorts each batch by length
        with one_blas_thread():
            loss = self._learn(docs)
        self._stale = True
        losses = {} if losses is None else losses
        losses[self.name] = losses.get(self.name, 0.0) + loss
        return losses

    def _settle(self) -> None:
        """Bring the model that predicts and is saved up to date with training."""
        self._check_initialized()
        if self._stale:
            with _SETTLING, one_blas_thread():
                if self._stale:
                    self._finish()
                    self._stale = False

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        self._settle()
        for batch in token_batches(docs, size=_PIPE_TOKENS, most_docs=batch_size):
            self._annotate(batch)
            yield from batch

    def _dump(self) -> bytes:
        archive = Archive(self.task, {"origins": self._origins})
        archive.meta["templates"] = {key: e.texts for key, e in self.extractors.items()}
        if self.extractors:
            self._settle()
            self._fill(archive)
        return archive.to_bytes()

    def _restore(self, data: bytes, source: object) -> None:
        with opened(data, source, [self.task]) as archive:
            extractors = self._extractors(archive.meta["templates"])
            if extractors:
                self._read(archive)
            self.extractors, self._origins = extractors, archive.meta["origins"]
            self._stale = False

    @staticmethod
    def _fill_network(archive: Archive, index: KeyIndex, network: Network) -> None:
        archive.arrays["keys"] = index.keys()
        network.fill(archive, "network")

    @staticmethod
    def _read_network(archive: Archive, outputs: int) -> tuple[KeyIndex, Network]:
        index = KeyIndex(archive.arrays["keys"])
        return index, Network.read(archive, "network", len(index), outputs)

    @abstractmethod
    def _prepare(self, docs: list[Doc], nlp: Language | None) -> None:
        """Find the labels and features of the training data, and start an untrained model."""

    @abstractmethod
    def _learn(self, docs: list[Doc]) -> float: ...

    @abstractmethod
    def _finish(self) -> None: ...

    @abstractmethod
    def _annotate(self, docs: list[Doc]) -> None: ...

    @abstractmethod
    def _fill(self, archive: Archive) -> None: ...

    @abstractmethod
    def _read(self, archive: Archive) -> None: ...
