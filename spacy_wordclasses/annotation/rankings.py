"""Each token's best classes."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Token

from spacy_wordclasses.classes.base import SIDES, WordClasses, top_classes
from spacy_wordclasses.classes.passages import REACH, Passage
from spacy_wordclasses.classes.summary import class_names
from spacy_wordclasses.support.tables import in_parts

Ranking = tuple[list[int], list[float]]

_BLOCK = 256  # tokens: ranking many takes little longer than ranking one
_REMEMBERED_BLOCKS = 200


def view_probs(model: WordClasses, view: str, passage: Passage) -> np.ndarray:
    """Class probabilities from the "word", its "left" or "right" neighbour, or all: "context"."""
    if view == "word":
        return model.word_probs(passage.rows)
    if view in SIDES:
        return model.neighbour_probs(view, passage.neighbours(view))
    return model.context_probs(passage)


def _reach(doc: Doc, start: int, step: int) -> int:
    """The index of the REACH-th word beyond token `start`, or of the Doc's edge."""
    at, words = start, 0
    while words < REACH and 0 <= at + step < len(doc):
        at += step
        words += not doc[at].is_space
    return at


class _Block(NamedTuple):
    """The rankings of a block of a Doc's tokens, and the tokens that they rest on.

    Attributes:
        first: The index of the first of `orths`.
        reach: The farthest that any token's words are from it, whitespace counted.
    """

    rankings: list[Ranking]
    first: int
    orths: list[int]
    reach: int
    doc_length: int

    def holds_for(self, doc: Doc, i: int) -> bool:
        """The Doc may have been retokenized, or be another in the same place in memory."""
        if len(doc) != self.doc_length:
            return False
        first, orths = self.first, self.orths
        for at in range(max(i - self.reach, first), min(i + self.reach + 1, first + len(orths))):
            if doc[at].orth != orths[at - first]:
                return False
        return True


class Rankings:
    """A model's `top_n` classes for tokens. It remembers those of the latest Docs."""

    def __init__(self, model: WordClasses, top_n: int) -> None:
        self.model, self.top_n = model, top_n
        self.id = f"{model.fingerprint}/{top_n}"
        self._blocks: dict[tuple[int, int, str], _Block] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Rankings, (self.model, self.top_n)

    @cached_property
    def names(self) -> list[str]:
        return class_names(self.model)

    def of(self, token: Token, view: str) -> Ranking:
        doc, i = token.doc, token.i
        key = (id(doc), i - i % _BLOCK, view)
        block = self._blocks.get(key)
        if block is None or not block.holds_for(doc, i):
            if len(self._blocks) > _REMEMBERED_BLOCKS:
                self._blocks = {}
            block = self._blocks[key] = self._block(doc, key[1], view)
        return block.rankings[i % _BLOCK]

    def _block(self, doc: Doc, start: int, view: str) -> _Block:
        end = min(start + _BLOCK, len(doc))
        first = _reach(doc, start, -1)
        tokens = list(doc[first : _reach(doc, end - 1, 1) + 1])
        texts = [token.text for token in tokens]
        passage = Passage.of(texts, self.model.rows(texts)).part(slice(start - first, end - first))
        orths, reach = [token.orth for token in tokens], REACH + sum(map(str.isspace, texts))
        return _Block(self._ranked(view, passage), first, orths, reach, len(doc))

    def _ranked(self, view: str, passage: Passage) -> list[Ranking]:
        classes, probs = top_classes(view_probs(self.model, view, passage), self.top_n)
        results = zip(
            classes.tolist(), probs.tolist(), (probs > 0).sum(axis=1).tolist(), strict=True
        )
        return [(best[:size], shares[:size]) for best, shares, size in results]

    def of_all(self, doc: Doc, views: Iterable[str]) -> dict[str, list[Ranking]]:
        """Every token's rankings at once."""
        texts = [token.text for token in doc]
        passage = Passage.of(texts, self.model.rows(texts))
        parts = list(map(passage.part, in_parts(len(doc), self.model.n_classes)))
        return {view: [r for part in parts for r in self._ranked(view, part)] for view in views}
