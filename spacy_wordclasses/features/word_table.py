"""What each word gives in each `WordColumn`, worked out once for all of a pipeline's components."""

from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.features.casing import speller, spelling_keys, spellings
from spacy_wordclasses.features.class_predicates import Row
from spacy_wordclasses.features.predicates import WordColumn, Words
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.support.arrays import KeyIndex

REMEMBERED_WORDS = 100_000
_UNSET = np.uint64(2**64 - 1)


class WordTable:
    """Its rows are found by hashes of text, so they outlive a memory zone."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._forget()

    def __reduce__(self) -> tuple[Any, ...]:
        return WordTable, ()

    def _forget(self) -> None:
        self._rows = KeyIndex()
        self._columns: dict[tuple[WordColumn, str], int] = {}
        self._values = np.empty((0, 0), np.uint64)

    def _number(self, column: WordColumn, models: dict[str, WordClasses]) -> int:
        source = models[column.prefix].fingerprint if isinstance(column, Row) else ""
        return self._columns.setdefault((column, source), len(self._columns))

    def _make_room(self) -> None:
        columns, rows = self._values.shape
        if columns < len(self._columns) or rows < len(self._rows):
            grown = np.full((len(self._columns), 2 * len(self._rows)), _UNSET)
            grown[:columns, :rows] = self._values
            self._values = grown

    def read(
        self, columns: list[WordColumn], tokens: Tokens, models: dict[str, WordClasses]
    ) -> dict[WordColumn, np.ndarray]:
        """Each column's value for each token, and last for a place outside the sentence."""
        with self._lock:
            if len(self._rows) > REMEMBERED_WORDS:
                self._forget()
            numbers = np.array([self._number(column, models) for column in columns], np.int64)
            rows = self._rows.add(spelling_keys(tokens))
            self._make_room()
            found = self._values[numbers[:, None], rows]
            if (is_unset := found == _UNSET).any():
                positions = np.flatnonzero(is_unset.any(axis=0))
                new, firsts = np.unique(rows[positions], return_index=True)
                words = Words.of(*spellings(tokens, positions[firsts], speller(models)))
                for i in np.flatnonzero(is_unset.any(axis=1)):
                    values = columns[i].read(words, models)
                    self._values[numbers[i], new] = np.fromiter(values, np.uint64, len(new))
                found = self._values[numbers[:, None], rows]
        outside = np.array([column.outside for column in columns], np.uint64)
        return dict(zip(columns, np.column_stack([found, outside]), strict=True))


_TABLES: WeakValueDictionary[str, WordTable] = WeakValueDictionary()


def word_table(models: dict[str, WordClasses]) -> WordTable:
    """The one that all share whose words get their usual spelling from the same classes."""
    spelling = speller(models)
    return _TABLES.setdefault(spelling.fingerprint if spelling else "", WordTable())
