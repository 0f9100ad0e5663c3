"""Brown paths as spaCy's `token.cluster`."""

from typing import Any

from spacy.lookups import Table
from spacy.vocab import Vocab

from spacy_wordclasses.annotation.annotator import Annotator

_TABLE = "lexeme_cluster"
_CLUSTER_BITS = 30  # with the end mark, below the 2**31 at which spaCy's field overflows


def cluster_id(path: str) -> int:
    """A path as spaCy's `cluster`: its first bit lowest, then a 1 that marks its end; 0 if none."""
    return int("1" + path[:_CLUSTER_BITS][::-1], 2) if path else 0


class _Clusters(Table):
    """Looks a word up when it is asked for. What a worker process stored would not come back."""

    def __init__(self, vocab: Vocab, annotator: Annotator) -> None:
        super().__init__(_TABLE, {})
        self._strings, self.annotator = vocab.strings, annotator

    def get(self, key: str | int, default: Any = None) -> int:
        word = key if isinstance(key, str) else self._strings[key]
        return cluster_id(self.annotator.classes.path(word))

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (_TABLE, {})


def serve_clusters(vocab: Vocab, annotator: Annotator) -> None:
    if getattr(vocab.lookups.get_table(_TABLE, None), "annotator", None) is not annotator:
        vocab.lookups.set_table(_TABLE, _Clusters(vocab, annotator))
