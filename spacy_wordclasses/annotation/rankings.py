"""Each token's best classes."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from spacy.tokens import Doc, Token

from spacy_wordclasses.classes.base import SIDES, WordClasses, rows_in_context, top_classes
from spacy_wordclasses.support.tables import in_parts

Ranking = tuple[list[int], list[float]]

_READ_AHEAD = 64  # tokens: ranking many takes little longer than ranking one
_REMEMBERED = 20_000


def view_probs(model: WordClasses, view: str, left: Any, rows: Any, right: Any) -> np.ndarray:
    """Class probabilities from the "word", its "left" or "right" neighbour, or all: "context"."""
    if view == "word":
        return model.word_probs(rows)
    if view in SIDES:
        return model.neighbour_probs(view, left if view == "left" else right)
    return model.context_probs(left, rows, right)


def doc_rows(model: WordClasses, texts: list[str]) -> np.ndarray:
    """3 x tokens, as from `rows_in_context`, for the tokens of one Doc or a stretch of it."""
    is_word = np.array([not text.isspace() for text in texts], bool)
    return rows_in_context(model.rows(texts), is_word, np.array([0, len(texts)]))


def _stretch(doc: Doc, start: int, end: int) -> tuple[int, list[str]]:
    """Enough of the Doc to rank tokens `start` to `end`: where it begins, and its tokens."""
    first, last = max(start - 1, 0), min(end, len(doc) - 1)
    texts = [doc[i].text for i in range(first, last + 1)]
    while first > 0 and texts[0].isspace():
        first -= 1
        texts.insert(0, doc[first].text)
    while last < len(doc) - 1 and texts[-1].isspace():
        last += 1
        texts.append(doc[last].text)
    return first, texts


def _case(doc: Doc, i: int, view: str) -> Hashable:
    """All that a token's ranking depends on."""
    if view == "word":
        return doc[i].text
    first, texts = _stretch(doc, i, i + 1)
    return view, i - first, *texts


class Rankings:
    """A model's `top_n` classes for tokens. It remembers them by the words they rest on."""

    def __init__(self, model: WordClasses, top_n: int) -> None:
        self.model, self.top_n = model, top_n
        self.id = f"{model.fingerprint}/{top_n}"
        self._known: dict[Hashable, Ranking] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Rankings, (self.model, self.top_n)

    def of(self, token: Token, view: str) -> Ranking:
        doc, start = token.doc, token.i
        if ranking := self._known.get(_case(doc, start, view)):
            return ranking
        end = min(start + _READ_AHEAD, len(doc))
        first, texts = _stretch(doc, start, end)
        ranked = self._ranked(view, doc_rows(self.model, texts)[:, start - first : end - first])
        if len(self._known) > _REMEMBERED:
            self._known = {}
        self._known.update((_case(doc, i, view), found) for i, found in enumerate(ranked, start))
        return ranked[0]

    def _ranked(self, view: str, rows: np.ndarray) -> list[Ranking]:
        classes, probs = top_classes(view_probs(self.model, view, *rows), self.top_n)
        results = zip(
            classes.tolist(), probs.tolist(), (probs > 0).sum(axis=1).tolist(), strict=True
        )
        return [(best[:size], shares[:size]) for best, shares, size in results]

    def of_all(self, doc: Doc, views: Iterable[str]) -> dict[str, list[Ranking]]:
        """Every token's rankings at once."""
        rows = doc_rows(self.model, [token.text for token in doc])
        parts = in_parts(len(doc), self.model.n_classes)
        return {view: [r for p in parts for r in self._ranked(view, rows[:, p])] for view in views}
