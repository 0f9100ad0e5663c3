"""Predicates over a token's text and annotation."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from spacy.tokens import Token
from spacy.util import registry

from spacy_wordclasses.classes.base import WordClasses, normalize
from spacy_wordclasses.classes.spelling import shape
from spacy_wordclasses.features.casing import MARK
from spacy_wordclasses.features.nodes import Node
from spacy_wordclasses.features.scope import EDGE, HIDDEN, TRUE, Scope, Sites
from spacy_wordclasses.features.values import Fired, key_of

Column = list[int] | np.ndarray  # a number for each of some words

REGISTRY_PREFIX = "wordclass_predicate."


def plain(word: str) -> str:
    """One spelling for composed and decomposed accents, and for both apostrophes."""
    return word if word.isascii() else normalize(word).replace("’", "'")


def _shape(word: str, is_restored: bool) -> str:
    return MARK + shape(word) if is_restored else shape(word)


class Words:
    """Some words as written, in their plain spelling, and that in lower case.

    Of those that are `restored`, `written` is their usual spelling.

    Attributes:
        known: The columns that have been worked out for them.
        tables: What predicates derive from the classes alone, and keep for later words.
    """

    def __init__(
        self,
        written: list[str],
        restored: list[bool],
        models: dict[str, WordClasses],
        tables: dict[Hashable, np.ndarray],
    ) -> None:
        self.written, self.restored, self.models, self.tables = written, restored, models, tables
        self.plain = list(map(plain, written))
        self.lower = list(map(str.lower, self.plain))
        self.known: dict[WordColumn, Column] = {}

    def column(self, column: WordColumn) -> Column:
        if (values := self.known.get(column)) is None:
            values = self.known[column] = column.read(self)
        return values


def _flag(test: Callable[[str], bool]) -> Callable[[Words], Iterable[str]]:
    return lambda words: (TRUE if test(word) else "" for word in words.plain)


WORD_FUNCTIONS: dict[str, Callable[[Words], Iterable[str]]] = {
    "text": lambda words: words.plain,
    "lower": lambda words: words.lower,
    "shape": lambda words: map(_shape, words.plain, words.restored, strict=True),
    "length": lambda words: (str(min(len(word), 20)) for word in words.plain),
    **{
        f"is_{n}": _flag(getattr(str, f"is{n}"))
        for n in ("title", "upper", "lower", "alpha", "digit")
    },
}
AFFIXES: dict[str, Callable[[int], slice]] = {
    "prefix": lambda size: slice(size),
    "suffix": lambda size: slice(-size, None),
}
ANNOTATIONS = {name: name.upper() for name in ("lemma", "pos", "tag", "morph", "dep", "ent_type")}


class Predicate(Node):
    """A predicate with one value a token, or none."""

    @abstractmethod
    def keys(self, scope: Scope) -> np.ndarray:
        """The key for each token, and last for OUTSIDE."""

    def column(self, scope: Scope) -> np.ndarray:
        return scope.once(self, lambda: self.keys(scope))

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        keys = self.column(scope)[sites.tokens]
        # An edge's label describes the parse, and is all that a hidden word shows.
        if scope.hide_focus and self != Annotation("DEP"):
            keys[scope.hidden(sites)] = scope.key(HIDDEN)
        return Fired.each(keys)


class WordColumn(Node):
    """A number that depends on a token's text alone, and so is worked out once a word."""

    outside: int

    @abstractmethod
    def read(self, words: Words) -> Column: ...

    def source(self, models: dict[str, WordClasses]) -> str:
        """The fingerprint of the classes that it reads, if any."""
        return ""


class WordPredicate(Predicate, WordColumn):
    outside = key_of(EDGE)

    @abstractmethod
    def values(self, words: Words) -> Iterable[str]: ...

    def read(self, words: Words) -> Column:
        return list(map(key_of, self.values(words)))

    def keys(self, scope: Scope) -> np.ndarray:
        def describe(token: Token) -> str:
            return "".join(self.values(Words([token.text], [False], scope.models, {})))

        keys = scope.words.of(self)
        if scope.names is not None:
            _name_keys(scope, keys[:-1], describe)
        return keys


@dataclass(frozen=True)
class Spelling(WordPredicate):
    name: str
    size: int = 0

    def values(self, words: Words) -> Iterable[str]:
        if self.size:
            return map(itemgetter(AFFIXES[self.name](self.size)), words.lower)
        return WORD_FUNCTIONS[self.name](words)


def _name_keys(scope: Scope, keys: np.ndarray, describe: Callable[[Token], str]) -> None:
    assert scope.names is not None
    scope.key(EDGE)
    distinct, firsts = np.unique(keys, return_index=True)
    for key, position in zip(distinct.tolist(), firsts.tolist(), strict=True):
        if key not in scope.names:
            scope.names[key] = describe(scope.tokens.token(position))


@dataclass(frozen=True)
class Annotation(Predicate):
    """An attribute that an earlier component has set."""

    attribute: str

    def keys(self, scope: Scope) -> np.ndarray:
        keys = scope.tokens.column(self.attribute)
        if scope.names is not None:
            name = "morph" if self.attribute == "MORPH" else f"{self.attribute.lower()}_"
            _name_keys(scope, keys, lambda token: str(getattr(token, name)))
        return np.append(keys, scope.key(EDGE))


@dataclass(frozen=True)
class Joined(Predicate):
    """Whether the next token follows with no space."""

    def keys(self, scope: Scope) -> np.ndarray:
        return np.append(~scope.tokens.spaced * scope.key(TRUE), scope.key(EDGE))


@dataclass(frozen=True)
class Registered(Predicate):
    """A user's function from a Token to a string, True, or nothing."""

    name: str

    def keys(self, scope: Scope) -> np.ndarray:
        function = registry.misc.get(REGISTRY_PREFIX + self.name)
        results = (function(scope.tokens.token(i)) for i in range(len(scope.tokens)))
        texts = ["" if r is None or r is False else TRUE if r is True else str(r) for r in results]
        return np.array([scope.key(text) for text in (*texts, EDGE)], np.uint64)


def registered_names() -> list[str]:
    names = (name for name in registry.misc.get_all() if name.startswith(REGISTRY_PREFIX))
    return [name.removeprefix(REGISTRY_PREFIX) for name in names]


def is_registered(name: str) -> bool:
    return REGISTRY_PREFIX + name in registry.misc
