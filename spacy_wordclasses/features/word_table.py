"""What each word gives in each `WordColumn`, worked out once for all of a pipeline's components."""

from collections.abc import Hashable
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.features.casing import speller, spelling_keys, spellings
from spacy_wordclasses.features.known_words import KnownWords
from spacy_wordclasses.features.predicates import WordColumn, Words
from spacy_wordclasses.features.scope import WordValues
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.support.arrays import KeyIndex

_OUTSIDE_KEY = np.zeros(1, np.uint64)


class WordTable(KnownWords):
    """Words x columns. Row 0 is for a place outside the sentence."""

    def __init__(self) -> None:
        super().__init__()
        self._columns: dict[tuple[WordColumn, str], int] = {}
        self._tables: dict[Hashable, np.ndarray] = {}  # as for `Words`

    def __reduce__(self) -> tuple[Any, ...]:
        return WordTable, ()

    def _forget(self) -> None:
        self._rows, self._written, self._restored = KeyIndex(_OUTSIDE_KEY), [""], [False]
        self._filled: dict[int, int] = {}  # how many rows each column has
        self._values = np.empty((0, 0), np.uint64)

    def numbers(
        self, columns: list[WordColumn], models: dict[str, WordClasses]
    ) -> dict[WordColumn, int]:
        """The place of each column in the table."""
        with self._lock:
            return {
                column: self._columns.setdefault(
                    (column, column.source(models)), len(self._columns)
                )
                for column in columns
            }

    def read(
        self, numbers: dict[WordColumn, int], tokens: Tokens, models: dict[str, WordClasses]
    ) -> WordValues:
        with self._numbered(np.concatenate([spelling_keys(tokens), _OUTSIDE_KEY])) as (rows, new):
            if len(new):
                written, restored = spellings(tokens, new, speller(models))
                self._written += written
                self._restored += restored
            self._fill(numbers, models)
            return WordValues(self._values, rows, numbers, self._rows)

    def _fill(self, numbers: dict[WordColumn, int], models: dict[str, WordClasses]) -> None:
        size, (rows, columns) = len(self._rows), self._values.shape
        if rows < size or columns < len(self._columns):
            grown = np.empty((2 * size, len(self._columns)), np.uint64)
            grown[:rows, :columns] = self._values[: len(grown)]
            self._values = grown
        behind: dict[int, list[tuple[WordColumn, int]]] = {}
        for column, number in numbers.items():
            if number not in self._filled:
                self._values[0, number], self._filled[number] = column.outside, 1
            if self._filled[number] < size:
                behind.setdefault(self._filled[number], []).append((column, number))
        for start, own in behind.items():
            words = Words(self._written[start:], self._restored[start:], models, self._tables)
            for column, number in numbers.items():
                if self._filled[number] == size:
                    words.known[column] = self._values[start:size, number]
            found = np.array([words.column(column) for column, _ in own], np.uint64)
            self._values[start:size, [number for _, number in own]] = found.T
            self._filled.update((number, size) for _, number in own)


_TABLES: WeakValueDictionary[str, WordTable] = WeakValueDictionary()


def word_table(models: dict[str, WordClasses]) -> WordTable:
    """The one that all share whose words get their usual spelling from the same classes."""
    spelling = speller(models)
    return _TABLES.setdefault(spelling.fingerprint if spelling else "", WordTable())
