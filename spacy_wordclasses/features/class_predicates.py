"""Predicates over a token's word classes."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from spacy_wordclasses.annotation.rankings import rank
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.passages import UNKNOWN, Passage
from spacy_wordclasses.features.casing import speller, spellings
from spacy_wordclasses.features.nodes import Node
from spacy_wordclasses.features.predicates import (
    Column,
    Predicate,
    WordColumn,
    WordPredicate,
    Words,
)
from spacy_wordclasses.features.scope import EDGE, Scope, Sites
from spacy_wordclasses.features.values import Fired, key_of, take
from spacy_wordclasses.support.arrays import offsets_of

CASINGS: dict[str, Callable[[WordClasses, list[str]], np.ndarray]] = {
    "exact": lambda model, words: model.rows(words),
    "lower": lambda model, words: model.rows(list(map(str.lower, words))),
    "title": lambda model, words: model.rows(list(map(str.capitalize, words))),
    "anycase": lambda model, words: model.any_case_rows(words),
}


@dataclass(frozen=True)
class Row(WordColumn):
    """The token's row in the classes of one prefix. Its column has 1 more, so 0 is unknown."""

    prefix: str
    casing: str
    outside = 0

    def source(self, models: dict[str, WordClasses]) -> str:
        return models[self.prefix].fingerprint

    def read(self, words: Words) -> Column:
        rows = CASINGS[self.casing](words.models[self.prefix].trusted, words.written)
        return (rows + 1).view(np.uint64)

    def of(self, scope: Scope) -> np.ndarray:
        return scope.once(self, lambda: scope.words.of(self).view(np.int64) - 1)

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        raise TypeError("A row is read by predicates, and is not a feature.")


def class_labels(n_classes: int) -> list[str]:
    """The value of each class id, and last that of none."""
    return [*map(str, range(n_classes)), ""]


def _class_keys(scope: Scope, row: Row) -> np.ndarray:
    def keys() -> np.ndarray:
        labels = class_labels(scope.models[row.prefix].n_classes)
        return np.array(list(map(scope.key, labels)), np.uint64)

    return scope.once(row, keys, lasting=True) if scope.names is None else keys()


@dataclass(frozen=True)
class Ranked(Predicate):
    """The class at one rank, in one of the `VIEWS`."""

    row: Row
    view: str
    rank: int = 1

    def keys(self, scope: Scope) -> np.ndarray:
        model, rows = scope.models[self.row.prefix], self.row.of(scope)[:-1]
        tokens, everyone = scope.tokens, np.arange(len(rows))
        words = spellings(tokens, everyone, speller(scope.models))[0]
        cases, spread = Passage.of(words, rows, tokens.paragraph_offsets), everyone
        if self.view != "context":  # one word decides, so each is ranked once
            deciding = rows if self.view == "word" else cases.neighbours(self.view)
            _, firsts, spread = np.unique(deciding, return_index=True, return_inverse=True)
            cases = cases.pick(firsts)
        classes = rank(model, self.view, cases, self.rank).classes[:, -1]
        keys = _class_keys(scope, self.row)[classes[spread]]
        return np.append(keys, scope.key(EDGE))


@dataclass(frozen=True)
class _OfRow(WordPredicate):
    row: Row

    def source(self, models: dict[str, WordClasses]) -> str:
        return self.row.source(models)

    @abstractmethod
    def labels(self, model: WordClasses) -> tuple[list[str], np.ndarray]:
        """The possible values, of which the last is an unknown word's; and which each row has."""

    def values(self, words: Words) -> Iterable[str]:
        labels, choices = self.labels(words.models[self.row.prefix])
        return [labels[choices[row - 1] if row else -1] for row in map(int, words.column(self.row))]

    def read(self, words: Words) -> Column:
        if (name := (self, self.source(words.models))) not in words.tables:
            labels, choices = self.labels(words.models[self.row.prefix])
            keys = np.array(list(map(key_of, labels)), np.uint64)
            words.tables[name] = np.append(keys[-1], keys[choices])
        return words.tables[name][words.column(self.row)]


@dataclass(frozen=True)
class Path(_OfRow):
    """The first `bits` of the word's Brown path."""

    bits: int | None

    def labels(self, model: WordClasses) -> tuple[list[str], np.ndarray]:
        model.require_paths()
        return [*(path[: self.bits] for path in model.paths), ""], model.classes


@dataclass(frozen=True)
class Frequency(_OfRow):
    """The number of binary digits in the word's count; 0 if it is unknown."""

    def labels(self, model: WordClasses) -> tuple[list[str], np.ndarray]:
        return [*map(str, range(65)), "0"], np.frexp(model.counts)[1]


@dataclass(frozen=True)
class Distribution(Node):
    """Each class of the word whose probability is `least` or more, valued at that to a power."""

    row: Row
    least: float
    power: float

    @property
    def table_name(self) -> tuple[str, float, float]:
        return self.row.prefix, self.least, self.power

    def table(self, models: dict[str, WordClasses]) -> Fired:
        """For each row of the model, with class ids in place of keys."""
        table = models[self.row.prefix].word_table
        kept = table.data >= self.least
        values = table.data[kept] ** self.power
        return Fired(offsets_of(kept)[table.indptr], table.indices[kept], values)

    def _features(self, scope: Scope) -> Fired:
        table = self.table(scope.models)
        return table._replace(keys=_class_keys(scope, self.row)[table.keys])

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        rows = self.row.of(scope)[sites.tokens]
        if scope.hide_focus:
            rows[scope.hidden(sites)] = UNKNOWN
        if scope.names is not None:
            _class_keys(scope, self.row)
        return take(scope.once(self.table_name, lambda: self._features(scope), lasting=True), rows)


# For each name after the prefix: how to build it from a Row and its optional number.
CLASS_PREDICATES: dict[str, Callable[..., Node]] = {
    "left_class": lambda row: Ranked(row, "left"),
    "right_class": lambda row: Ranked(row, "right"),
    "class": lambda row: Ranked(row, "context"),
    "rank": lambda row, rank=1: Ranked(row, "word", whole(rank)),
    "probs": lambda row, least=0.02: Distribution(row, float(least), 1.0),
    "roots": lambda row, least=0.02: Distribution(row, float(least), 0.5),
    "path": lambda row, bits=None: Path(row, bits if bits is None else whole(bits)),
    "frequency": lambda row: Frequency(row),
}


def whole(number: object) -> int:
    if not isinstance(number, int) or number < 1:
        raise TypeError(f"{number} is not a whole number above 0")
    return number
