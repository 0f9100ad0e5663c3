"""The components `lda_wordclasses` and `brown_wordclasses`."""

import os
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.annotation.annotator import Annotator
from spacy_wordclasses.annotation.extensions import register_extensions
from spacy_wordclasses.classes.brown import BrownClasses
from spacy_wordclasses.classes.loading import BUNDLED, from_bytes
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.tasks.saving import Saved

_CLUSTER_BITS = 30  # with the end mark, below the 2**31 at which spaCy's field overflows


def cluster_id(path: str) -> int:
    """A path as spaCy's `cluster`: its first bit lowest, then a 1 that marks its end; 0 if none."""
    return int("1" + path[:_CLUSTER_BITS][::-1], 2) if path else 0


class WordClassAnnotator(Annotator, Saved):
    """Gives tokens the extensions `<prefix>_classes`, `<prefix>_class` and the rest."""

    def __init__(
        self,
        nlp: Language,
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
        if classes and classes not in BUNDLED:
            classes = os.path.abspath(classes)
        super().__init__(nlp.vocab, kind, prefix, classes, top_n)
        self.set_cluster = set_cluster
        register_extensions(kind, prefix)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_rankings": self.rankings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        register_extensions(self.kind, self.prefix)

    def __call__(self, doc: Doc) -> Doc:
        if self.set_cluster:
            self._set_clusters(doc)
        return super().__call__(doc)

    def _set_clusters(self, doc: Doc) -> None:
        model, lookups = self.classes, doc.vocab.lookups
        assert isinstance(model, BrownClasses)
        if not lookups.has_table("lexeme_cluster"):
            lookups.add_table("lexeme_cluster")
        table = lookups.get_table("lexeme_cluster")
        for token in doc:
            if (cluster := cluster_id(model.path(token.text))) != table.get(token.orth, 0):
                table[token.orth] = cluster

    def initialize(
        self, get_examples: Any = None, *, nlp: Language | None = None, classes: str | None = None
    ) -> None:
        if classes:
            self.set_classes(classes)
        if nlp is not None:
            self.serve(nlp.vocab)
        self.rankings  # noqa: B018 (missing classes fail here, not in the middle of training)

    def _dump(self) -> bytes:
        return self.classes.to_bytes()

    def _restore(self, data: bytes, source: object) -> None:
        self.set_classes(from_bytes(data, source))
