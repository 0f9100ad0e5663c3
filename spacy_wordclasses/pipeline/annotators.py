"""The components `lda_wordclasses` and `brown_wordclasses`."""

import os
import weakref
from collections.abc import Collection
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_wordclasses.annotation.annotator import Annotator
from spacy_wordclasses.annotation.clusters import serve_clusters
from spacy_wordclasses.annotation.extensions import register_extensions
from spacy_wordclasses.classes.loading import BUNDLED, from_bytes
from spacy_wordclasses.storage.archive import read_bytes
from spacy_wordclasses.storage.outputs import PathLike, write_bytes
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.tasks.pipelines import (
    MODEL_FILE,
    asked_settings,
    pipelines_with,
    saved_components,
    unpickled,
)


def _is_excluded(exclude: Collection[str]) -> bool:
    return "model" in exclude or "classes" in exclude


class WordClassAnnotator(Annotator, Pipe):
    """Gives tokens the extensions `<prefix>_classes`, `<prefix>_class` and the rest."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        kind: str,
        *,
        classes: str | None,
        prefix: str,
        top_n: int,
        set_cluster: bool = False,
    ) -> None:
        check_range("top_n", top_n, 1, limits.MAX_CLASSES)
        if not prefix.isidentifier():
            raise WordClassesError(f"The prefix {prefix!r} must be a name, such as {kind!r}.")
        self.name, self.set_cluster, self._nlp = name, set_cluster, weakref.ref(nlp)
        if classes and classes not in BUNDLED:
            classes = os.path.abspath(classes)
        super().__init__(nlp.vocab, kind, prefix, classes, top_n)
        self._register(nlp.vocab)

    def __setattr__(self, key: str, value: Any) -> None:
        """A pipeline names a component that it takes in, and that is the only sign of it."""
        super().__setattr__(key, value)
        if key == "name" and getattr(self, "set_cluster", False):
            for nlp in pipelines_with(self):
                serve_clusters(nlp.vocab, self)

    def _register(self, vocab: Vocab) -> None:
        register_extensions(self.kind, self.prefix)
        if self.set_cluster:
            serve_clusters(vocab, self)

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.__dict__ | {"name": self.name, "_rankings": self.rankings, "_nlp": type(None)}
        return unpickled, (type(self),), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.name = state.pop("name")
        super().__setstate__(state)
        self._register(self.vocab)

    def __call__(self, doc: Doc) -> Doc:
        if self.set_cluster:
            serve_clusters(doc.vocab, self)
        return super().__call__(doc)

    def initialize(
        self, get_examples: Any = None, *, nlp: Language | None = None, classes: str | None = None
    ) -> None:
        if classes:
            self.set_classes(classes)
        if nlp is not None:
            self.serve(nlp.vocab)
            self._register(nlp.vocab)
        self.rankings  # noqa: B018 (missing classes fail here, not in the middle of training)

    def to_bytes(self, *, exclude: Collection[str] = ()) -> bytes:
        return b"" if _is_excluded(exclude) else self.classes.to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Collection[str] = ()) -> WordClassAnnotator:
        if data and not _is_excluded(exclude):
            self.set_classes(from_bytes(data, "The annotator's data"))
        self._register(self.vocab)
        return self

    def to_disk(self, path: PathLike, *, exclude: Collection[str] = ()) -> None:
        if not _is_excluded(exclude):
            write_bytes(Path(path, MODEL_FILE), self.classes.to_bytes())

    def from_disk(self, path: PathLike, *, exclude: Collection[str] = ()) -> WordClassAnnotator:
        """Classes that `spacy.load` was given take the place of the saved ones."""
        file, saved = Path(path, MODEL_FILE), saved_components(path).get(Path(path).name)
        nlp = self._nlp()
        asked = asked_settings(nlp, self.name).get("classes") if nlp and saved else None
        if asked and saved and asked != saved.get("classes"):
            self.set_classes(asked)
        elif not _is_excluded(exclude):
            self.set_classes(from_bytes(read_bytes(file), file))
        self._register(self.vocab)  # loading the Vocab has replaced its tables
        return self
