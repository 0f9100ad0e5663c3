"""Predicates over a token's word classes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from spacy_wordclasses.annotation.rankings import view_probs
from spacy_wordclasses.classes.base import WordClasses, top_classes
from spacy_wordclasses.classes.passages import UNKNOWN, Passage
from spacy_wordclasses.features.casing import speller, spellings
from spacy_wordclasses.features.nodes import Node
from spacy_wordclasses.features.predicates import Predicate, WordColumn, Words
from spacy_wordclasses.features.scope import EDGE, Scope, Sites
from spacy_wordclasses.features.values import Fired, key_of, take
from spacy_wordclasses.support.arrays import offsets_of
from spacy_wordclasses.support.tables import in_parts

CASINGS: dict[str, Callable[[WordClasses, Words], np.ndarray]] = {
    "exact": lambda model, words: model.rows(words.written),
    "lower": lambda model, words: model.rows(list(map(str.lower, words.written))),
    "title": lambda model, words: model.rows(list(map(str.capitalize, words.written))),
    "anycase": lambda model, words: model.any_case_rows(words.written),
}


@dataclass(frozen=True)
class Row(WordColumn):
    """The token's row in the classes of one prefix."""

    prefix: str
    casing: str
    outside = 0

    def read(self, words: Words, models: dict[str, WordClasses]) -> Iterable[int]:
        return (CASINGS[self.casing](models[self.prefix].trusted, words) + 1).tolist()

    def of(self, scope: Scope) -> np.ndarray:
        return scope.once(self, lambda: scope.words[self].view(np.int64) - 1)

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        raise TypeError("A row is read by predicates, and is not a feature.")


def _label_keys(scope: Scope, owner: Node, labels: Callable[[], list[str]]) -> np.ndarray:
    """The keys of a list of labels that depends on the models alone."""
    if scope.names is not None:
        return np.array([scope.key(label) for label in labels()], np.uint64)
    return scope.once(
        owner, lambda: np.array([key_of(label) for label in labels()], np.uint64), lasting=True
    )


def _class_keys(scope: Scope, row: Row) -> np.ndarray:
    """The key of each class id, and last the key 0."""
    return _label_keys(
        scope, row, lambda: [*map(str, range(scope.models[row.prefix].n_classes)), ""]
    )


@dataclass(frozen=True)
class Ranked(Predicate):
    """The class at one rank, in one of the views of `view_probs`."""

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
        classes = []
        for part in in_parts(len(cases.rows), model.n_classes):
            best, probs = top_classes(view_probs(model, self.view, cases.part(part)), self.rank)
            classes.append(np.where(probs[:, -1] > 0, best[:, -1], UNKNOWN))
        keys = _class_keys(scope, self.row)[np.concatenate(classes)[spread]]
        return np.append(keys, scope.key(EDGE))


@dataclass(frozen=True)
class Path(Predicate):
    """The first `bits` of the word's Brown path."""

    row: Row
    bits: int | None

    def keys(self, scope: Scope) -> np.ndarray:
        model = scope.models[self.row.prefix]
        model.require_paths()
        keys = _label_keys(scope, self, lambda: [*(path[: self.bits] for path in model.paths), ""])
        return np.append(keys[model.classes_of(self.row.of(scope)[:-1])], scope.key(EDGE))


@dataclass(frozen=True)
class Frequency(Predicate):
    """The number of binary digits in the word's count; 0 if it is unknown."""

    row: Row

    def keys(self, scope: Scope) -> np.ndarray:
        rows = self.row.of(scope)[:-1]
        digits = np.frexp(scope.models[self.row.prefix].counts[rows] * (rows >= 0))[1]
        keys = _label_keys(scope, self, lambda: list(map(str, range(65))))
        return np.append(keys[digits], scope.key(EDGE))


@dataclass(frozen=True)
class Distribution(Node):
    """Each class of the word whose probability is `least` or more, valued at that to a power."""

    row: Row
    least: float
    power: float

    def _table(self, scope: Scope) -> Fired:
        table = scope.models[self.row.prefix].word_table
        kept = table.data >= self.least
        keys = _class_keys(scope, self.row)[table.indices[kept]]
        return Fired(offsets_of(kept)[table.indptr], keys, table.data[kept] ** self.power)

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        rows = self.row.of(scope)[sites.tokens]
        if scope.hide_focus:
            rows[scope.hidden(sites)] = UNKNOWN
        if scope.names is not None:
            _class_keys(scope, self.row)
        name = (self.row.prefix, self.least, self.power)
        return take(scope.once(name, lambda: self._table(scope), lasting=True), rows)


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
