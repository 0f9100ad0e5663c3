"""An unlabelled corpus as Docs."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.formats.docs import make_doc
from spacy_wordclasses.formats.records import Record, Source
from spacy_wordclasses.formats.unlabelled import plain_records
from spacy_wordclasses.storage.inputs import Shard


def as_doc(item: Any, nlp: Language, *, pretokenized: bool = False) -> Doc:
    """A text, a list of tokens or a Doc, as a Doc."""
    if isinstance(item, Doc):
        return item
    if isinstance(item, str) and not pretokenized:
        return nlp.tokenizer(item)
    tokens = re.split(r"[ \t\n\r\v\f]", item) if isinstance(item, str) else map(str, item)
    return Doc(nlp.vocab, words=list(filter(None, tokens)))


def record_doc(source: Source, record: Record, nlp: Language, *, pretokenized: bool = False) -> Doc:
    """Tokens keep their annotation. A text's entities have no say in its tokens."""
    if record.words is None:
        return as_doc(record.text, nlp, pretokenized=pretokenized)
    return make_doc(source, record, nlp)


def read_docs(files: Iterable[Path], nlp: Language, *, pretokenized: bool = False) -> Iterator[Doc]:
    """A Doc for each line, record or sentence that is not blank."""
    for source in (Source(Shard(file), vocab=nlp.vocab) for file in files):
        for record in plain_records(source):
            if record.words or record.text.strip():
                yield record_doc(source, record, nlp, pretokenized=pretokenized)
