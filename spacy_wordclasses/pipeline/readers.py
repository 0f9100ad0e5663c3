"""Corpus readers for `spacy train` that take users' files as they are, with their own tokens."""

from collections.abc import Iterator
from itertools import chain, islice

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.formats.documents import read_docs
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.formats.unlabelled import find_files
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.tasks.inputs import bare


def make_example(reference: Doc) -> Example:
    """An example whose Doc to predict on has the reference's tokens and nothing else."""
    return Example(bare(reference), reference)


class Corpus:
    """Reads its files once, though training asks for them at the start and at each evaluation."""

    def __init__(self, path: str | None, *, labelled: bool = True, limit: int = 0) -> None:
        self._path, self._labelled, self._limit = path, labelled, limit
        self._read: tuple[Language, list[Example]] | None = None

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if not self._path:
            raise WordClassesError("The corpus has no path. Set paths.train and paths.dev.")
        if self._read is None or self._read[0] is not nlp:
            files = find_files([self._path])
            labelled = chain.from_iterable(read_labelled(file, nlp) for file in files)
            docs = filter(len, labelled if self._labelled else read_docs(files, nlp))
            self._read = nlp, list(map(make_example, islice(docs, self._limit or None)))
        return iter(self._read[1])
