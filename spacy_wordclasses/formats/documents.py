"""An unlabelled corpus as Docs."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.formats.docbin import read_docbin
from spacy_wordclasses.formats.treebank import read_treebank
from spacy_wordclasses.formats.unlabelled import JSONL_SUFFIXES
from spacy_wordclasses.storage.inputs import format_suffix, read_lines, read_records


def as_doc(item: Any, nlp: Language, *, pretokenized: bool = False) -> Doc:
    """A text, a list of tokens or a Doc, as a Doc."""
    if isinstance(item, Doc):
        return item
    if isinstance(item, str) and not pretokenized:
        return nlp.tokenizer(item)
    tokens = re.split(r"[ \t\n\r\v\f]", item) if isinstance(item, str) else map(str, item)
    return Doc(nlp.vocab, words=list(filter(None, tokens)))


def read_docs(files: Iterable[Path], nlp: Language, *, pretokenized: bool = False) -> Iterator[Doc]:
    """A Doc for each line, record or sentence, with whatever annotation its file has."""
    for file in files:
        suffix = format_suffix(file)
        if suffix == ".spacy":
            yield from read_docbin(file, nlp.vocab)
        elif suffix == ".conllu":
            yield from read_treebank(file, nlp.vocab)
        else:
            texts = (line for _, line in read_lines(file))
            if suffix in JSONL_SUFFIXES:
                texts = (record["text"] for _, record in read_records(file))
            yield from (as_doc(t, nlp, pretokenized=pretokenized) for t in texts if t.strip())
