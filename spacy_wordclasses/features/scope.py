"""What templates are evaluated against."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.support.arrays import KeyIndex

EDGE, HIDDEN, TRUE = "<edge>", "<focus>", "true"


class Sites(NamedTuple):
    """Token positions at which to evaluate, and the example that each is for."""

    tokens: np.ndarray
    examples: np.ndarray


class WordValues(NamedTuple):
    """A batch's view of a `WordTable`.

    Attributes:
        rows: Each token's row of `values`, and last that of OUTSIDE.
        columns: The column of each word predicate.
        numbering: Numbers the rows. While it is the same, so is the word of each row.
    """

    values: np.ndarray
    rows: np.ndarray
    columns: Mapping[Any, int]
    numbering: KeyIndex

    def of(self, predicate: Any) -> np.ndarray:
        return self.values[self.rows, self.columns[predicate]]


@dataclass
class Scope:
    """One batch of examples.

    Attributes:
        focus: Each example's token.
        slots: For each name, the start and end of a span for each example.
        hide_focus: Whether the focus word is the answer, which no feature may see.
        models: The classes of each prefix.
        lasting: Whatever is derived from `models` alone, kept between batches.
        dep_labels: Groups of edge labels that take the place of the usual ones.
        tails: For a focus of several tokens, how many follow its first. Steps pass over them.
        names: If not None, it is filled with the readable form of each key.
    """

    tokens: Tokens
    focus: np.ndarray
    words: WordValues
    slots: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    hide_focus: bool = False
    models: dict[str, WordClasses] = field(default_factory=dict)
    lasting: dict[Hashable, Any] = field(default_factory=dict)
    dep_labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    tails: np.ndarray | None = None
    names: dict[int, str] | None = None
    _batch: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def sites(self) -> Sites:
        return Sites(self.focus, np.arange(len(self.focus)))

    def at(self, focus: np.ndarray, **slots: tuple[np.ndarray, np.ndarray]) -> Scope:
        """Other examples over the same tokens."""
        return replace(self, focus=focus, slots=slots)

    def part(self, examples: slice) -> Scope:
        slots = {name: (own[0][examples], own[1][examples]) for name, own in self.slots.items()}
        return self.at(self.focus[examples], **slots)

    def over(self, starts: np.ndarray, ends: np.ndarray) -> Scope:
        """Examples whose focus may be several tokens."""
        tails = ends - starts - 1
        return replace(self, focus=starts, tails=tails if tails.any() else None)

    def named(self, names: dict[int, str]) -> Scope:
        return replace(self, names=names, _batch={})

    @cached_property
    def paths(self) -> dict[Hashable, Any]:
        """Where steps from `sites` have led."""
        return {}

    def once[Value](
        self, name: Hashable, make: Callable[[], Value], *, lasting: bool = False
    ) -> Value:
        store = self.lasting if lasting else self._batch
        if (value := store.get(name)) is None:
            value = store[name] = make()
        return value

    def key(self, text: str) -> np.uint64:
        if self.names is not None:
            self.names[key_of(text)] = text
        return np.uint64(key_of(text))

    def hidden(self, sites: Sites) -> np.ndarray:
        return sites.tokens == self.focus[sites.examples]
