"""What LDA and Brown classes have in common."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import filterfalse, repeat
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.passages import UNKNOWN, Passage
from spacy_wordclasses.classes.spelling import Spelling
from spacy_wordclasses.storage.archive import (
    Archive,
    check_archive_output,
    fingerprint,
    require,
    smallest,
)
from spacy_wordclasses.storage.outputs import PathLike, write_bytes
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.tables import plus_row

SIDES = ("left", "right")
# For a word that the model lacks: how many tokens its other letter cases count for at most, where
# its spelling counts for one.
_OTHER_CASES = ((str.lower, 20), (str.capitalize, 2))
_OWN_CASE_COUNT = 20  # an added word that is rarer is better known by its other letter case


def normalize(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def look_up(index: dict[str, int], word: str) -> int:
    """The row of `word` as written, then with accents composed, then with the other apostrophe."""
    row = index.get(word)
    if row is None and not (word.isascii() and "'" not in word):
        word = normalize(word)
        for spelling in (word, word.replace("’", "'"), word.replace("'", "’")):
            if spelling in index:
                return index[spelling]
    return UNKNOWN if row is None else row


class Ranking(NamedTuple):
    """Tokens x ranks, best first. A place with no class has -1 and the probability 0."""

    classes: np.ndarray
    probs: np.ndarray


def top_classes(weights: np.ndarray, n: int) -> Ranking:
    """Each row's `n` best classes. Ties go to the lower class. This writes over `weights`."""
    shape, cells = (min(n, weights.shape[1]), len(weights)), weights.reshape(-1)
    classes, probs = np.empty(shape, np.int64), np.empty(shape, weights.dtype)
    starts = np.arange(0, len(cells), weights.shape[1])
    for rank in range(len(classes)):
        places = starts + cells.reshape(weights.shape).argmax(axis=1, out=classes[rank])
        probs[rank] = cells[places]
        cells[places] = -1
    classes[probs == 0] = UNKNOWN
    return Ranking(classes.T, probs.T)


class WordClasses(ABC):
    """A vocabulary with K classes. A model never changes once it is made.

    Methods take rows of `words`, or UNKNOWN, and give arrays of shape (rows, K).

    Attributes:
        words: The vocabulary in row order.
        counts: How often each word was seen.
        lang: The language whose tokenizer made the words; None if the text came as tokens.
        paths: Each class's bit string from the root, if the classes form a tree.
        context_kinds: The `contexts` that the classes were induced from.
        context_names: The contexts of each kind, if the model keeps them.
        skipped: The commonest words, if topical contexts passed over them.
        spelled: How many of the first words teach it to class unknown words by their spelling. It
            is 0 in format version 1, whose rankings must stay as its task models learnt them.
    """

    kind: ClassVar[str]
    title: ClassVar[str]
    least_trusted: ClassVar[int] = 3  # occurrences of an added word
    paths: Sequence[str] = ()
    context_kinds: Sequence[str] = ("neighbours",)
    context_names: Mapping[str, list[str]] = frozendict()
    skipped: Sequence[str] = ()

    def __init__(
        self,
        words: list[str],
        counts: np.ndarray,
        n_classes: int,
        *,
        lang: str | None = None,
        origin: str | None = None,
        spelled: int | None = None,
    ) -> None:
        require(0 < len(words) <= limits.MAX_WORDS and counts.shape == (len(words),), "vocabulary")
        require(0 < n_classes <= limits.MAX_CLASSES, "number of classes")
        self.words = words
        self.counts = counts.astype(np.int64)
        self.n_classes = n_classes
        self.lang = lang
        self._origin = origin
        self.spelled = len(words) if spelled is None else spelled
        require(isinstance(self.spelled, int) and 0 <= self.spelled <= len(words), "spelled")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.size}>"

    @property
    def size(self) -> str:
        return f"{len(self.words):,} words, {self.n_classes} classes"

    @property
    def assumed_lang(self) -> str | None:
        """The tokenizer for new text, if the model has no `lang` and says nothing of its tokens."""
        return None

    def __contains__(self, word: str) -> bool:
        return self.row(word) != UNKNOWN

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def row(self, word: str) -> int:
        return look_up(self._index, word)

    def rows(self, words: Sequence[str]) -> np.ndarray:
        return self._rows(words, self.row)

    def _rows(self, words: Sequence[str], otherwise: Callable[[str], int]) -> np.ndarray:
        """Most words are found as they are written, with no call of ours."""
        rows = np.fromiter(map(self._index.get, words, repeat(UNKNOWN)), np.int64, len(words))
        for i in (rows == UNKNOWN).nonzero()[0].tolist():
            rows[i] = otherwise(words[i])
        return rows

    @property
    def trusted(self) -> WordClasses:
        """The same model, but it finds no word that `extend` added on too little evidence.

        Task models read this. To them such a word's classes are worse than none, or than those of
        its other letter case.
        """
        return self._without_doubtful if 0 < self.spelled < len(self.words) else self

    @cached_property
    def _without_doubtful(self) -> WordClasses:
        view, added = copy(self), self.words[self.spelled :]
        view._index = {word: row for row, word in enumerate(self.words[: self.spelled])}
        least = np.where(view.any_case_rows(added) == UNKNOWN, self.least_trusted, _OWN_CASE_COUNT)
        rows = np.flatnonzero(self.counts[self.spelled :] >= least) + self.spelled
        view._index |= {self.words[row]: row for row in rows.tolist()}
        return view

    @cached_property
    def _mixed_cases(self) -> dict[str, list[str]]:
        """By their lower case, the words that are neither in it nor merely capitalized."""
        found: dict[str, list[str]] = {}
        for word in filterfalse(str.islower, self.words):
            if word != (lower := word.lower()).capitalize():
                found.setdefault(lower, []).append(word)
        return found

    def usual_spelling(self, lower: str) -> str:
        """A word in its commonest letter case. One that is unknown is likeliest a name."""
        form, known = normalize(lower), self.trusted._index
        cases = (form, form.capitalize(), *self._mixed_cases.get(form, ()))
        rows = [known[case] for case in cases if case in known and case.lower() == form]
        if not rows:
            return lower.capitalize()
        return self.words[max(rows, key=lambda row: (self.counts.item(row), row))]

    def any_case_row(self, word: str) -> int:
        """The row of the word as written, else in lower case, else with a capital."""
        index = self._index
        if (row := look_up(index, word)) == UNKNOWN:
            row = look_up(index, word.lower())
        return look_up(index, word.capitalize()) if row == UNKNOWN else row

    def any_case_rows(self, words: Sequence[str]) -> np.ndarray:
        return self._rows(words, self.any_case_row)

    def path(self, word: str) -> str:
        """The bit string of the word's class; "" if the word is unknown."""
        self.require_paths()
        row = self.row(word)
        return "" if row == UNKNOWN else self.paths[self.classes[row]]

    def require_paths(self) -> None:
        if not self.paths:
            raise WordClassesError(f"{self.title} classes have no paths. Only Brown classes do.")

    @cached_property
    def classes(self) -> np.ndarray:
        """Each word's likeliest class."""
        return self.word_table.argmax(axis=1)

    def classes_of(self, rows: np.ndarray) -> np.ndarray:
        return np.where(rows < 0, UNKNOWN, self.classes[rows])

    @property
    @abstractmethod
    def word_table(self) -> csr_array:
        """Words x K: P(class | word) without the prior, so most entries are absent."""

    @property
    @abstractmethod
    def class_probs(self) -> np.ndarray:
        """P(class), over tokens."""

    @abstractmethod
    def word_probs(self, rows: np.ndarray) -> np.ndarray:
        """P(class | word); zeros for an unknown word."""

    @abstractmethod
    def neighbour_probs(self, side: str, rows: np.ndarray) -> np.ndarray:
        """P(class | the word on that side); zeros where that word says nothing."""

    @abstractmethod
    def context_probs(self, passage: Passage) -> np.ndarray:
        """P(class | the word and those around it). Every row sums to 1."""

    def context_ranking(self, passage: Passage, n: int) -> Ranking:
        return top_classes(self.context_probs(passage), n)

    @abstractmethod
    def top_contexts(self, n: int) -> list[dict[str, list[str]]]:
        """For each class, its `n` commonest contexts of each kind."""

    @abstractmethod
    def likeness(self, row: int) -> np.ndarray:
        """How like the word in `row` each word is, from 0 to 1."""

    @abstractmethod
    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """Known words as points, for tools that take word vectors."""

    @abstractmethod
    def _to_archive(self, archive: Archive) -> None: ...

    @classmethod
    @abstractmethod
    def from_archive(cls, archive: Archive) -> WordClasses: ...

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(self.words[: self.spelled], self.word_table)

    def unknown_probs(self, words: Sequence[str], otherwise: np.ndarray) -> np.ndarray:
        """P(class) for words that the model lacks, by their spelling and other letter cases."""
        if not (self.spelled and words):
            return otherwise
        return np.array(list(map(self._unknown_word_probs, words)))

    def _unknown_word_probs(self, word: str) -> np.ndarray:
        weights, total = self._spelling.of(normalize(word)), 1
        for change, most in _OTHER_CASES:
            if (row := self.row(change(word))) != UNKNOWN:
                tokens = min(max(self.counts.item(row), 1), most)
                weights, total = plus_row(weights, self.word_table, row, tokens), total + tokens
        return weights if total == 1 else weights / weights.sum()

    def _evidence(self, passage: Passage, blur: np.ndarray | None = None) -> np.ndarray:
        """P(class | neighbour) / P(class), for both. `blur`, K x K, spreads each first."""
        evidence = np.ones((len(passage.rows), self.n_classes), np.float32)
        usual = self.class_probs if blur is None else self.class_probs @ blur
        for side in SIDES:
            given = self.neighbour_probs(side, passage.neighbours(side))
            if blur is not None:  # in 64 bits, so that a row does not depend on its batch
                given = (given @ blur).astype(np.float32)
            np.multiply(evidence, given / usual, out=evidence, where=given[:, :1] > 0)
        return evidence

    @cached_property
    def _bytes(self) -> bytes:
        meta = {"words": self.words, "n_classes": self.n_classes}
        archive = Archive(self.kind, meta | {"lang": self.lang, "origin": self._origin})
        archive.arrays["counts"] = smallest(self.counts)
        if self.spelled:
            archive.meta["spelled"], archive.version = self.spelled, 2
        self._to_archive(archive)
        return archive.to_bytes()

    @staticmethod
    def _shared_fields(archive: Archive) -> dict[str, Any]:
        fields = {name: archive.meta[name] for name in ("lang", "origin")}
        fields["spelled"] = archive.meta.get("spelled", 0)
        return fields | {"words": archive.strings("words"), "counts": archive.arrays["counts"]}

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal models, in any process."""
        return fingerprint(self._bytes)

    @property
    def origin(self) -> str:
        """The fingerprint of the model that gave these class ids. Extending keeps it."""
        return self._origin or self.fingerprint

    def to_bytes(self) -> bytes:
        return self._bytes

    def save(self, path: PathLike) -> None:
        check_archive_output(path, self.kind)
        write_bytes(path, self._bytes)
