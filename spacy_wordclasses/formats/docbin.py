"""spaCy's .spacy files."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_wordclasses.formats.doc_relations import get_relations, has_relations, set_relations
from spacy_wordclasses.storage.archive import read_bytes
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError

# An empty dict in msgpack. srsly searches the entry points at every call, which takes longer than
# all the rest of a sentence's Doc.
_NO_DATA = b"\x80"


def read_docbin(path: PathLike, vocab: Vocab | None = None) -> Iterator[Doc]:
    data = read_bytes(path)
    try:
        docs = DocBin(store_user_data=True).from_bytes(data)
    except (ValueError, LookupError, TypeError) as error:
        raise WordClassesError(f"{path} is truncated or not a .spacy file.") from error
    docs.user_data = [None if own == _NO_DATA else own for own in docs.user_data]
    return map(_anchored, docs.get_docs(Vocab() if vocab is None else vocab))


def _anchored(doc: Doc) -> Doc:
    """Format version 1 has relations in token offsets alone."""
    if has_relations(doc):
        set_relations(doc, get_relations(doc))
    return doc


def docbin_bytes(docs: Iterable[Doc]) -> bytes:
    found = DocBin(store_user_data=True)
    for doc in docs:
        found.store_user_data = bool(doc.user_data)
        found.add(doc)
        found.user_data += [] if doc.user_data else [_NO_DATA]
    found.store_user_data = True
    return found.to_bytes()


def is_docbin(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            return b"attrs" in zlib.decompressobj().decompress(file.read(4096), 64)
        except zlib.error:
            return False
