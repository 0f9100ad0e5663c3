"""Which classes belong to a Doc.

Extensions are global to the process, and per-token arrays go stale when a Doc is retokenized,
sliced or joined. So a Doc stores only the id of the classes that annotated it, and every value is
worked out from the tokens' present text when it is read.
"""

import gc
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_wordclasses.annotation.rankings import Rankings
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError

_ANNOTATORS: WeakSet[Annotator] = WeakSet()
_BY_ID: WeakValueDictionary[str, Rankings] = WeakValueDictionary()
# Classes last as long as the Docs that they annotated. Until they are replaced, they also last
# as long as those Docs' Vocab, which cannot be weakly referenced itself, but whose lookups can.
_BY_DOC: WeakKeyDictionary[Doc, dict[str, Rankings]] = WeakKeyDictionary()
_BY_VOCAB: WeakKeyDictionary[Any, dict[str, Rankings]] = WeakKeyDictionary()


@cache
def id_key(prefix: str) -> tuple[str, str, None, None]:
    return ("._.", f"{prefix}_model_id", None, None)


class Annotator:
    """Marks Docs as annotated with one model. The model is read on first use."""

    def __init__(
        self, vocab: Vocab, kind: str, prefix: str, classes: str | None, top_n: int
    ) -> None:
        self.kind, self.prefix, self.top_n = kind, prefix, top_n
        self._vocabs = [vocab]
        self._source = classes
        self._rankings: Rankings | None = None
        _ANNOTATORS.add(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        _ANNOTATORS.add(self)

    @property
    def vocab(self) -> Vocab:
        return self._vocabs[0]

    def serves(self, vocab: Vocab) -> bool:
        return any(vocab is own for own in self._vocabs)

    def serve(self, vocab: Vocab) -> None:
        """Also answer for a pipeline that took this annotator from another."""
        if not self.serves(vocab):
            self._vocabs.append(vocab)

    @property
    def classes(self) -> WordClasses:
        return self.rankings.model

    def set_classes(self, classes: PathLike | WordClasses) -> None:
        """Use other classes. Trained components accept those that `extend` made from theirs."""
        model = load(classes)
        if model.kind != self.kind:
            raise WordClassesError(
                f"{classes} holds {model.kind} classes: give it to {model.kind}_wordclasses,"
                f" not to {self.kind}_wordclasses."
            )
        rankings = Rankings(model, self.top_n)
        replaced, self._rankings = self._rankings, _BY_ID.setdefault(rankings.id, rankings)
        for by_prefix in list(_BY_VOCAB.values()):
            if replaced and by_prefix.get(self.prefix) is replaced:
                del by_prefix[self.prefix]

    def has(self, classes: WordClasses) -> bool:
        return (
            self._rankings is not None and self._rankings.model.fingerprint == classes.fingerprint
        )

    @property
    def rankings(self) -> Rankings:
        if self._rankings is None:
            self.set_classes(self._source or self._bundled())
        assert self._rankings
        return self._rankings

    def _bundled(self) -> str:
        topical = self.kind == "lda" and self.prefix == "topical"
        if self.vocab.lang != "en":
            raise WordClassesError(
                f"No classes are bundled for the language {self.vocab.lang!r}. Induce some with"
                f" `wordclasses {self.kind} CORPUS --lang {self.vocab.lang}"
                f"{' --contexts topical' * topical} -o MODEL`, and pass"
                f' config={{"classes": "MODEL"}} to {self.kind}_wordclasses.'
            )
        return "en-topical" if topical else f"en-{self.kind}"

    def __call__(self, doc: Doc) -> Doc:
        rankings = self.rankings
        doc.user_data[id_key(self.prefix)] = rankings.id  # type: ignore[index]
        _BY_DOC.setdefault(doc, {})[self.prefix] = rankings
        _BY_VOCAB.setdefault(doc.vocab.lookups, {})[self.prefix] = rankings
        return doc


def annotators_of(vocab: Vocab) -> list[Annotator]:
    return [annotator for annotator in list(_ANNOTATORS) if annotator.serves(vocab)]


def _by_vocab(vocab: Vocab, prefix: str, origin: str | None) -> list[Rankings]:
    annotators = [annotator for annotator in annotators_of(vocab) if annotator.prefix == prefix]
    found = {annotator.rankings.id: annotator.rankings for annotator in annotators}
    # `add_pipe(source=...)` leaves an annotator with its first pipeline's Vocab.
    if not found and (latest := _BY_VOCAB.get(vocab.lookups, {}).get(prefix)):
        return [latest]
    fitting = [rankings for rankings in found.values() if rankings.model.origin == origin]
    return fitting or list(found.values())


def _by_id(model_id: str, prefix: str) -> Rankings:
    for annotator in list(_ANNOTATORS):
        with suppress(WordClassesError):  # another pipeline's trouble is not this Doc's
            if annotator.prefix == prefix and annotator.rankings.id == model_id:
                return annotator.rankings
    raise WordClassesError(
        f"This Doc got its {prefix!r} classes from a pipeline that is not loaded. Load that"
        " pipeline, or run this one on the Doc. The bundled classes of 0.1.0 had other ids: for a"
        " Doc that was stored with them, give the annotator that release's file from"
        " spacy_wordclasses/classes/bundled as `classes`."
    )


def missing_classes(who: str, prefix: str, present: Iterable[str]) -> WordClassesError:
    factory = "brown_wordclasses" if "brown" in prefix else "lda_wordclasses"
    return WordClassesError(
        f"{who} needs classes with the prefix {prefix!r}, and its pipeline has:"
        f" {', '.join(sorted(set(present))) or 'none'}. Add {factory}, with that prefix, before"
        " whatever reads the classes: in a config, to [nlp] pipeline and [components]."
    )


def find_rankings(doc: Doc, prefix: str, origin: str | None = None) -> Rankings:
    """The classes that annotated `doc`, or else those of the pipeline that its Vocab is from."""
    if model_id := doc.user_data.get(id_key(prefix)):  # type: ignore[call-overload]
        return _BY_ID.get(model_id) or _by_id(model_id, prefix)
    if len(_by_vocab(doc.vocab, prefix, origin)) > 1:
        gc.collect()  # a replaced annotator may be waiting to go
    found = _by_vocab(doc.vocab, prefix, origin)
    if len(found) > 1:
        raise WordClassesError(
            f"Several annotators with the prefix {prefix!r} share this Doc's Vocab, and none has"
            " annotated the Doc. Run one on it, or give each its own prefix."
        )
    if not found:
        raise missing_classes("This Doc", prefix, (a.prefix for a in annotators_of(doc.vocab)))
    return found[0]


def marked_classes(doc: Doc, prefix: str) -> WordClasses | None:
    """The classes that annotated `doc`, if any did and they are loaded."""
    rankings = _BY_ID.get(doc.user_data.get(id_key(prefix)) or "")  # type: ignore[call-overload]
    return rankings.model if rankings else None


def copy_marks(source: Doc, target: Doc) -> None:
    """Say that the classes which annotated one Doc have annotated another."""
    for key in {id_key(annotator.prefix) for annotator in list(_ANNOTATORS)}:
        if key in source.user_data:
            target.user_data[key] = source.user_data[key]  # type: ignore[index]


def loaded_classes(origin: str) -> WordClasses | None:
    """Classes with that origin, from any pipeline."""
    return next((r.model for r in list(_BY_ID.values()) if r.model.origin == origin), None)


def check_origin(prefix: str, classes: WordClasses, origin: str) -> None:
    if classes.origin != origin:
        raise WordClassesError(
            f"The {prefix!r} classes are not the ones that this model was initialized with, so"
            " their ids mean something else. Give the annotator the same classes, or ones"
            " extended from them."
        )
