"""Corpus readers for `spacy train` that take users' files as they are, with their own tokens."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.formats.files import text_files
from spacy_wordclasses.formats.labelled import read_data
from spacy_wordclasses.formats.unlabelled_docs import read_docs
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.inputs import bare


def make_example(reference: Doc) -> Example:
    """An example whose Doc to predict on has the reference's tokens and nothing else."""
    return Example(bare(reference), reference)


class Corpus:
    """Reads its files once, though training asks for them at the start and at each evaluation.

    `reading` may have `format`, `columns` and `tag_column`.
    """

    def __init__(
        self, path: str | None, *, labelled: bool = True, limit: int = 0, **reading: Any
    ) -> None:
        self._path, self._labelled, self._limit, self._reading = path, labelled, limit, reading
        self._read: tuple[Language, list[Example]] | None = None

    def _docs(self, path: str, nlp: Language) -> Iterable[Doc]:
        if not self._labelled:
            return filter(len, read_docs(text_files([path]), nlp))
        found = read_data(path, nlp, **self._reading)
        found.skipped.pop("comment lines", None)
        if found.skipped:
            log.warning(f"Skipped in {path}: {found.skipped_line()}.")
        return found.docs

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if not self._path:
            raise WordClassesError("The corpus has no path. Set paths.train and paths.dev.")
        if self._read is None or self._read[0] is not nlp:
            docs = islice(self._docs(self._path, nlp), self._limit or None)
            self._read = nlp, list(map(make_example, docs))
        return iter(self._read[1])
