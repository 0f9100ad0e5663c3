"""The frame of every trainable component: batching, errors, scoring and saving."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.annotation.annotator import Annotator, annotators_of
from spacy_wordclasses.features import casing
from spacy_wordclasses.features.batches import token_batches
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.positions import DEP_LABELS
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.storage.archive import Archive, opened, require
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError, check_choice
from spacy_wordclasses.support.parallel import one_blas_thread
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.doubts import BUCKETS, Doubts
from spacy_wordclasses.tasks.files import Files
from spacy_wordclasses.tasks.held_classes import HeldClasses, choose_prefixes
from spacy_wordclasses.tasks.inputs import InputMaker, Pair, check_not_the_answer
from spacy_wordclasses.tasks.member import PipelineMember
from spacy_wordclasses.tasks.pipelines import (
    asked_settings,
    saved_components,
    unpickled,
)
from spacy_wordclasses.tasks.settings import Adjustable, overrides

_PIPE_TOKENS = 7500  # the fastest for prediction
_CASE_SAMPLE, _MOST_CASELESS = 2000, 0.95  # documents, and a share of their tokens


class TaskComponent(PipelineMember, ABC):
    """Describes Docs by feature templates, for a task model that works on arrays.

    Attributes:
        cfg: The settings of its factory. A list of templates that is None means the task's own.
        extractors: The templates in use, by setting. Empty until it is initialized.
    """

    task: ClassVar[Task]
    learners: ClassVar[Mapping[str, Any]]
    adjustable: ClassVar[tuple[str, ...]] = ()  # the settings that need no new training
    needs_tokenizer: ClassVar[bool] = False  # its pipeline's, in training
    at_stops: ClassVar[bool] = True  # whether full stops end sentences that nothing else marks
    is_trainable = True

    def __init__(
        self, nlp: Language, name: str, scorer: Callable[..., Any] | None, cfg: dict[str, Any]
    ) -> None:
        check_choice("learner", cfg["learner"], self.learners)
        for key, value in cfg.items():
            if isinstance(setting := getattr(type(self), key, None), Adjustable):
                setting.check(value)
        for group in cfg.get("dep_labels") or ():
            check_choice("name in dep_labels", group, DEP_LABELS)
        self.name, self.scorer, self.cfg = name, scorer, cfg
        self._extractors(self._given_templates())  # a faulty template fails now
        self._join(nlp)
        self._reset()

    def _reset(self) -> None:
        self.model: Any = None
        self.extractors: dict[str, Extractor] = {}
        self._classes = HeldClasses({})
        self._rng = np.random.default_rng(0)
        self._has_learnt, self._casing = False, casing.AS_WRITTEN
        self.register_extensions()

    @staticmethod
    def register_extensions() -> None:
        pass

    # Features

    def _given_templates(self) -> dict[str, Sequence[str]]:
        return {key: self.cfg[key] for key in self.task.templates if self.cfg[key] is not None}

    def _slots(self, setting: str) -> tuple[str, ...]:
        return self.task.slots

    def _extractors(self, templates: Mapping[str, Sequence[str]]) -> dict[str, Extractor]:
        return {
            key: Extractor(texts, slots=self._slots(key), hide_focus=self.task.hides_focus)
            for key, texts in templates.items()
        }

    def _choose_templates(self, annotators: Mapping[str, Annotator]) -> None:
        given = self._given_templates()
        extractors = self._extractors({**self.task.templates, **given})
        named = {prefix for key in given for prefix in extractors[key].prefixes}
        optional = {p for key, e in extractors.items() if key not in given for p in e.prefixes}
        wanted = self.cfg["classes"] if named or optional else []
        if wanted is None and not self.task.needs_classes:
            wanted = named | optional.intersection(annotators)
        prefixes = choose_prefixes(self.name, wanted, named, optional, annotators)
        self._classes = HeldClasses({prefix: annotators[prefix] for prefix in sorted(prefixes)})
        self.extractors = {
            key: extractor.where(lambda template: template.prefixes <= prefixes)
            for key, extractor in extractors.items()
        }

    def _tokens_of(self, docs: list[Doc]) -> Tokens:
        """Where the focus is hidden, sentences are not guessed, since a guess would look at it."""
        tokens = Tokens(docs, guess_sentences=not self.task.hides_focus, at_stops=self.at_stops)
        tokens.restored = casing.restored_tokens(tokens, self._casing)
        return tokens

    def _choose_casing(self, examples: list[Example]) -> None:
        """Data that has no telling capitals cannot teach what they tell."""
        sample = Tokens([example.reference for example in examples[:_CASE_SAMPLE]])
        is_caseless = casing.caseless(sample).sum() > _MOST_CASELESS * len(sample)
        if self.cfg["restore_case"]:
            is_always = is_caseless or self.task.hides_focus
            self._casing = casing.ALWAYS if is_always else casing.WHERE_CASELESS

    def _scope(
        self, extractor: Extractor, tokens: Tokens, focus: np.ndarray | None = None
    ) -> Scope:
        scope = extractor.scope(tokens, self._classes.models(tokens.docs[0]), focus)
        scope.dep_labels = self.cfg.get("dep_labels") or {}
        return scope

    def _name_silent_templates(self) -> None:
        """Once, when a newly trained model is first used or saved."""
        for extractor in self.extractors.values() if self._has_learnt else ():
            silent, extractor.silent = extractor.silent, []
            if 0 < len(silent) < len(extractor.templates):
                can_help = "dep_labels" in self.cfg and "DEP" in extractor.needs
                advice = " If your parse has other labels, set dep_labels." * can_help
                log.warning(f"{self.name}'s templates {silent} never fired in training.{advice}")

    def reads(self) -> set[str]:
        """The attributes that its templates may take from earlier components."""
        return {name for extractor in self.extractors.values() for name in extractor.reads}

    def _pairs(self, examples: Iterable[Example]) -> list[Pair]:
        examples = list(examples)
        if examples and (self.reads() or self.needs_tokenizer):
            self._find_pipeline(examples[0].reference.vocab)
        return InputMaker(self.task, self.reads(), self._earlier()).pairs(examples)

    # Training

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Any = None,
    ) -> None:
        """Start an untrained model. `labels` is a `label_data`, for any that the examples lack."""
        examples = list(get_examples())
        if not examples:
            raise WordClassesError(f"{self.name} has no training examples.")
        if nlp:
            self._join(nlp)
        vocab = examples[0].reference.vocab
        annotators = self._annotators() if nlp else {a.prefix: a for a in annotators_of(vocab)}
        for annotator in annotators.values():  # one that was sourced has another pipeline's Vocab
            annotator.serve(vocab)
        self._reset()
        self._trained_with = vocab
        self._rng = np.random.default_rng(np.random.randint(2**31))  # as seeded by spaCy
        try:
            self._choose_templates(annotators)
            self._choose_casing(examples)
            for template in (t for e in self.extractors.values() for t in e.templates):
                for attribute in sorted(template.attributes & self.task.answers):
                    check_not_the_answer(
                        self.name, template.text, attribute, self._earlier(), examples
                    )
            for extractor in self.extractors.values():
                extractor.silent = extractor.texts
            self._initialize(examples, labels)
        except BaseException:
            self._reset()
            raise

    def _check_label_count(self, count: int, what: str) -> None:
        if not 0 < count <= limits.MAX_LABELS:
            raise WordClassesError(
                f"{self.name} found {count:,} {what} in its training data, and needs from 1 to"
                f" {limits.MAX_LABELS:,}. From Python, call nlp.initialize(lambda: examples)."
            )

    def _check_initialized(self) -> None:
        if self.model is None:
            raise WordClassesError(
                f"{self.name} is not trained. Train it with `spacy train`, or call"
                " nlp.initialize(lambda: examples) and then nlp.update(examples)."
            )

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **_: Any
    ) -> dict[str, float]:
        """Learn from `examples`. spaCy's optimizer and dropout do not apply."""
        self._check_initialized()
        with one_blas_thread():
            loss = float(self._learn(self._pairs(examples)))
        self._has_learnt |= loss > 0
        losses = {} if losses is None else losses
        losses[self.name] = losses.get(self.name, 0.0) + loss
        return losses

    def adapt(self, examples: Iterable[Example]) -> None:
        """Get a loaded model ready to learn another domain, which may have other labels."""
        self._check_initialized()
        seeded = np.random.default_rng(np.random.randint(2**31))  # as seeded by spaCy
        self._rng.bit_generator.state = seeded.bit_generator.state  # its models share it

    def finish_update(self, sgd: Any) -> None:
        """Nothing is left for spaCy's optimizer to do."""

    # Use

    def __call__(self, doc: Doc) -> Doc:
        self._check_initialized()
        self._name_silent_templates()
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """If a batch fails, its Docs are tried one by one, so the error handler gets only those."""
        self._check_initialized()
        self._name_silent_templates()
        for batch in token_batches(stream, size=_PIPE_TOKENS, most_docs=batch_size):
            done: Iterable[Doc] = batch
            try:
                self._annotate(batch)
            except Exception:
                done = super().pipe(batch)
            yield from done

    def doubts(self, docs: list[Doc]) -> Doubts:
        """This may annotate the Docs."""
        raise NotImplementedError

    def taught(self) -> np.ndarray:
        """How much its labelled data had of each feature that `doubts` gives, if that is known."""
        return np.zeros(BUCKETS)

    def scored_examples(self, examples: Iterable[Example]) -> list[Example]:
        """The examples as the scorer gets them, once the pipeline has annotated them.

        A task that takes the data's own annotation as input is run again on that.
        """
        if not self.task.takes_gold:
            return list(examples)
        pairs = self._pairs(examples)
        docs = [pair.input.copy() if pair.input is pair.gold else pair.input for pair in pairs]
        for batch in token_batches(docs, size=_PIPE_TOKENS):
            self._annotate(batch)
        return [Example(doc, pair.gold) for doc, pair in zip(docs, pairs, strict=True)]

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        return super().score(self.scored_examples(examples), **options) if self.scorer else {}

    # Saving. `exclude` may name "model", "classes" and "cfg".

    def to_bytes(self, *, exclude: Collection[str] = (), compress: bool = True) -> bytes:
        return self._to_files(exclude, compress).to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Collection[str] = ()) -> Self:
        self._from_files(Files.from_bytes(data), exclude)
        return self

    def to_disk(self, path: PathLike, *, exclude: Collection[str] = ()) -> None:
        self._to_files(exclude).to_disk(path)

    def from_disk(self, path: PathLike, *, exclude: Collection[str] = ()) -> Self:
        configured = saved_components(path).get(Path(path).name)
        self._from_files(Files.from_disk(path), exclude, configured)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds what a saved component does, and no training data."""
        plain = {key: vars(self)[key] for key in ("scorer", "error_handler") if key in vars(self)}
        data = self.to_bytes(exclude=["classes"])
        return unpickled, (type(self),), (self.name, self.cfg, plain, self._classes, data)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.name, self.cfg, plain, classes, data = state
        vars(self).update(plain)
        self._join(None)
        self._reset()
        self._from_files(Files.from_bytes(data), (), classes=classes)

    def _to_files(self, exclude: Collection[str], compress: bool = True) -> Files:
        self._name_silent_templates()
        archive, classes = Archive(self.task.name, {"templates": {}}, version=2), {}
        if "cfg" not in exclude:
            archive.meta["cfg"] = self.cfg
        if self.model is not None and "model" not in exclude:
            classes = self._classes.models()
            archive.meta |= {
                "templates": {key: extractor.texts for key, extractor in self.extractors.items()},
                "origins": self._classes.origins,
                "fingerprints": {prefix: model.fingerprint for prefix, model in classes.items()},
                "learner": self.cfg["learner"],
                "has_learnt": self._has_learnt,
                "casing": self._casing,
            }
            self._to_archive(archive)
        return Files.of(archive, {} if "classes" in exclude else classes, compress)

    def _from_files(
        self,
        files: Files,
        exclude: Collection[str],
        configured: Mapping[str, Any] | None = None,
        classes: HeldClasses | None = None,
    ) -> None:
        """`configured` is what config.cfg says of it, if it is in a saved pipeline."""
        nlp = self._pipeline
        asked = asked_settings(nlp, self.name) if nlp and configured else {}
        with opened(files.model, files.source, [self.task.name]) as archive:
            meta = archive.meta
            has_model = bool(meta["templates"]) and "model" not in exclude
            saved = meta.get("cfg") or configured or {}  # format version 1 has no settings
            saved = {key: saved[key] for key in self.cfg if key in saved}
            changed = overrides(self.name, asked, saved, self.adjustable if has_model else saved)
            self.change_settings({} if "cfg" in exclude else saved)
            if has_model:
                require(meta["learner"] in self.learners, "learner")
                self.change_settings({"learner": meta["learner"]})
                self._reset()
                self._classes = classes or self._restored_classes(files, meta, exclude)
                self.extractors = self._extractors(meta["templates"])
                self._has_learnt = meta.get("has_learnt", True)
                self._casing = meta.get("casing", casing.AS_WRITTEN)
                self._from_archive(archive)
        for key in changed.keys() & self.adjustable:
            setattr(self, key, changed.pop(key))
        self.change_settings(changed)

    def _restored_classes(
        self, files: Files, meta: Mapping[str, Any], exclude: Collection[str]
    ) -> HeldClasses:
        wanted = {} if "classes" in exclude else meta.get("fingerprints", {})
        annotators = self._annotators()
        saved = files.classes(wanted, annotated=annotators)
        return HeldClasses.restored(self.name, meta["origins"], saved, annotators)

    # What each task provides

    @abstractmethod
    def _initialize(self, examples: list[Example], labels: Any) -> None:
        """Set `model` to an untrained one."""

    @abstractmethod
    def _learn(self, pairs: list[Pair]) -> float:
        """Returns the loss."""

    @abstractmethod
    def _annotate(self, docs: list[Doc]) -> None: ...

    @abstractmethod
    def _to_archive(self, archive: Archive) -> None: ...

    @abstractmethod
    def _from_archive(self, archive: Archive) -> None: ...
