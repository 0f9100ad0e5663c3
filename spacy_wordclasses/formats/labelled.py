"""Any labelled file as Docs."""

import re
from collections.abc import Iterator
from itertools import islice

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.formats.columns import read_columns
from spacy_wordclasses.formats.docbin import read_docbin
from spacy_wordclasses.formats.relations import (
    SEMEVAL_SENTENCE,
    read_relation_records,
    read_semeval,
)
from spacy_wordclasses.formats.treebank import read_treebank
from spacy_wordclasses.formats.unlabelled import JSONL_SUFFIXES
from spacy_wordclasses.storage.inputs import format_suffix, read_lines
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError

_CONLLU_ROW = re.compile(r"1(-\d+)?(\t[^\t]+){5}\t(\d+|_)(\t[^\t]+){3}\t*")


def _docs(path: PathLike, nlp: Language, tag_column: int | None) -> Iterator[Doc]:
    suffix = format_suffix(path)
    if suffix == ".spacy":
        return read_docbin(path, nlp.vocab)
    if suffix in JSONL_SUFFIXES:
        return read_relation_records(path, nlp)
    lines = (line for _, line in read_lines(path) if line.strip() and not line.startswith("#"))
    first = [line[:10_000] for line in islice(lines, 10)]
    if tag_column is None and (suffix == ".conllu" or any(map(_CONLLU_ROW.fullmatch, first[:1]))):
        return read_treebank(path, nlp.vocab)
    if any(map(SEMEVAL_SENTENCE.fullmatch, first)):
        return read_semeval(path, nlp)
    return read_columns(path, nlp.vocab, tag_column=tag_column)


def read_labelled(path: PathLike, nlp: Language, *, tag_column: int | None = None) -> list[Doc]:
    """Read NER columns, CoNLL-U, SemEval, relation JSONL or .spacy, told by suffix and content."""
    docs = list(_docs(path, nlp, tag_column))
    if not docs:
        raise WordClassesError(f"{path} holds no sentences.")
    return docs
