"""Each token's best classes."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ORTH
from spacy.tokens import Doc, Span, Token

from spacy_wordclasses.classes.base import SIDES, Ranking, WordClasses, top_classes
from spacy_wordclasses.classes.passages import REACH, Passage
from spacy_wordclasses.classes.summary import class_names
from spacy_wordclasses.support.tables import in_parts

VIEWS = ("context", "word", *SIDES)

_BLOCK = 256  # tokens: ranking many takes little longer than ranking one
_REMEMBERED_BLOCKS, _REMEMBERED_TEXTS = 200, 100_000
_TEXTS: dict[int, str] = {}  # by spaCy's hash


def rank(model: WordClasses, view: str, passage: Passage, n: int) -> Ranking:
    """The best classes by the "word", its "left" or "right" neighbour, or all: "context"."""

    def ranked(part: Passage) -> Ranking:
        if view == "context":
            return model.context_ranking(part, n)
        if view == "word":
            return top_classes(model.word_probs(part.rows), n)
        return top_classes(model.neighbour_probs(view, part.neighbours(view)), n)

    parts = in_parts(len(passage.rows), 4 * model.n_classes)  # these stay in the cache
    if len(parts) == 1:
        return ranked(passage)
    return Ranking(*map(np.concatenate, zip(*map(ranked, map(passage.part, parts)), strict=True)))


def _texts(doc: Doc, orths: list[int]) -> list[str]:
    """A string that is used again has its hash ready, and is found faster in a vocabulary."""
    if len(_TEXTS) > _REMEMBERED_TEXTS:
        _TEXTS.clear()
    known, strings = _TEXTS.get, doc.vocab.strings
    return [known(orth) or _TEXTS.setdefault(orth, strings[orth]) for orth in orths]


def texts_of(doc: Doc) -> list[str]:
    return _texts(doc, doc.to_array(ORTH).tolist())


def passage_of(model: WordClasses, docs: Sequence[Doc]) -> Passage:
    texts = list(chain.from_iterable(map(texts_of, docs)))
    offsets = np.fromiter(accumulate(map(len, docs), initial=0), int) if len(docs) > 1 else None
    return Passage.of(texts, model.rows(texts), offsets)


def as_lists(table: np.ndarray, ranking: Ranking) -> list[list[Any]]:
    """The rows of a table that is laid out like `ranking`, without the places that are empty."""
    if ranking.probs[:, -1].all():
        return table.tolist()
    sizes = (ranking.probs > 0).sum(axis=1).tolist()
    return [row[:size] for row, size in zip(table.tolist(), sizes, strict=True)]


def _reach(doc: Doc, start: int, step: int) -> int:
    """The index of the REACH-th word beyond token `start`, or of the Doc's edge."""
    at, words = start, 0
    while words < REACH and 0 <= at + step < len(doc):
        at += step
        words += not doc[at].is_space
    return at


class _Surrounded(NamedTuple):
    """Some tokens, and the first index, hashes and texts of all that their classes rest on."""

    passage: Passage
    first: int
    orths: list[int]
    texts: list[str]


def _surrounded(model: WordClasses, doc: Doc, start: int, end: int) -> _Surrounded:
    first, last = _reach(doc, start, -1), _reach(doc, end - 1, 1)
    is_whole = last + 1 - first == len(doc)
    orths = doc.to_array(ORTH).tolist() if is_whole else [t.orth for t in doc[first : last + 1]]
    texts = _texts(doc, orths)
    passage = Passage.of(texts, model.rows(texts)).part(slice(start - first, end - first))
    return _Surrounded(passage, first, orths, texts)


def passage_within(model: WordClasses, span: Span) -> Passage:
    """The span's tokens, whose neighbours may lie outside it."""
    return _surrounded(model, span.doc, span.start, span.end).passage


class _Block(NamedTuple):
    """The rankings of a block of a Doc's tokens, and the tokens that they rest on.

    Attributes:
        first: The index of the first of `orths`.
        reach: The farthest that any token's words are from it, whitespace counted.
    """

    ranking: Ranking
    best: list[int]
    first: int
    orths: list[int]
    reach: int
    doc_length: int

    def holds_for(self, doc: Doc, i: int) -> bool:
        """The Doc may have been retokenized, or be another in the same place in memory."""
        _, _, first, orths, reach, doc_length = self
        if len(doc) != doc_length:
            return False
        at = i - reach if i - reach > first else first
        for orth in orths[at - first : i + reach + 1 - first]:
            if doc[at].orth != orth:
                return False
            at += 1
        return True


class Rankings:
    """A model's `top_n` classes for tokens. It remembers those of the latest Docs."""

    def __init__(self, model: WordClasses, top_n: int) -> None:
        self.model, self.top_n = model, top_n
        self.id = f"{model.fingerprint}/{top_n}"
        self._blocks: dict[tuple[int, int, str, int], _Block] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Rankings, (self.model, self.top_n)

    @cached_property
    def names(self) -> list[str]:
        return class_names(self.model)

    def best(self, token: Token) -> int:
        """The token's class in its context."""
        return self._block_of(token, "context", 1).best[token.i % _BLOCK]

    def of(self, token: Token, view: str, part: str) -> list[Any]:
        """The token's "classes" or "probs"."""
        ranking, row = self._block_of(token, view, self.top_n).ranking, token.i % _BLOCK
        probs = ranking.probs[row].tolist()
        return getattr(ranking, part)[row].tolist()[: len(probs) - probs.count(0)]

    def _block_of(self, token: Token, view: str, n: int) -> _Block:
        doc, i = token.doc, token.i
        key = (id(doc), i - i % _BLOCK, view, n)
        block = self._blocks.get(key)
        if block is None or not block.holds_for(doc, i):
            if len(self._blocks) > _REMEMBERED_BLOCKS:
                self._blocks = {}
            block = self._blocks[key] = self._block(doc, key[1], view, n)
        return block

    def _block(self, doc: Doc, start: int, view: str, n: int) -> _Block:
        end = min(start + _BLOCK, len(doc))
        passage, first, orths, texts = _surrounded(self.model, doc, start, end)
        ranking = rank(self.model, view, passage, n)
        reach = REACH + sum(map(str.isspace, texts))
        return _Block(ranking, ranking.classes[:, 0].tolist(), first, orths, reach, len(doc))
