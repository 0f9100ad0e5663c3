"""Each token's best classes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.tokens import Doc, Token

from spacy_wordclasses.classes.base import SIDES, UNKNOWN, top_classes
from spacy_wordclasses.classes.loading import Model
from spacy_wordclasses.support.tables import in_parts

Ranking = tuple[list[int], list[float]]

_READ_AHEAD = 64  # tokens: ranking many takes little longer than ranking one
_REMEMBERED = 20_000


def view_probs(model: Model, view: str, left: Any, rows: Any, right: Any) -> np.ndarray:
    """Class probabilities from the "word", its "left" or "right" neighbour, or all: "context"."""
    if view == "word":
        return model.word_probs(rows)
    if view in SIDES:
        return model.neighbour_probs(view, left if view == "left" else right)
    return model.context_probs(left, rows, right)


def _neighbour(doc: Doc, i: int, step: int) -> str:
    """The text of the nearest token on one side that is not whitespace; "" at the Doc's edge."""
    i += step
    while 0 <= i < len(doc):
        if not (text := doc[i].text).isspace():
            return text
        i += step
    return ""


def _evidence(doc: Doc, i: int, view: str) -> tuple[str, str, str, str]:
    return (
        view,
        _neighbour(doc, i, -1) if view in ("left", "context") else "",
        doc[i].text if view in ("word", "context") else "",
        _neighbour(doc, i, 1) if view in ("right", "context") else "",
    )


class Rankings:
    """A model's `top_n` classes for tokens. It remembers them by the words they rest on."""

    def __init__(self, model: Model, top_n: int) -> None:
        self.model, self.top_n = model, top_n
        self.id = f"{model.fingerprint}/{top_n}"
        self._known: dict[tuple[str, str, str, str], Ranking] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Rankings, (self.model, self.top_n)

    def of(self, token: Token, view: str) -> Ranking:
        doc = token.doc
        evidence = _evidence(doc, token.i, view)
        if ranking := self._known.get(evidence):
            return ranking
        coming = range(token.i, min(token.i + _READ_AHEAD, len(doc)))
        ranked = self._rank(view, list(dict.fromkeys(_evidence(doc, i, view) for i in coming)))
        if len(self._known) > _REMEMBERED:
            self._known = {}
        self._known.update(ranked)
        return ranked[evidence]

    def _rank(self, view: str, cases: list[Any]) -> dict[Any, Ranking]:
        row = self.model.row
        rows = np.array([[row(word) if word else UNKNOWN for word in case[1:]] for case in cases])
        return dict(zip(cases, self._ranked(view, *rows.T), strict=True))

    def _ranked(self, view: str, *rows: np.ndarray) -> list[Ranking]:
        classes, probs = top_classes(view_probs(self.model, view, *rows), self.top_n)
        results = zip(
            classes.tolist(), probs.tolist(), (probs > 0).sum(axis=1).tolist(), strict=True
        )
        return [(best[:size], shares[:size]) for best, shares, size in results]

    def of_all(self, doc: Doc, views: Iterable[str]) -> dict[str, list[Ranking]]:
        """Every token's rankings at once."""
        texts = [token.text for token in doc]
        rows, everyone = self.model.rows(texts), np.arange(len(texts))
        words = np.flatnonzero([not text.isspace() for text in texts])
        beside = np.append(rows[words], UNKNOWN)
        left = beside[np.searchsorted(words, everyone) - 1]
        right = beside[np.searchsorted(words, everyone, "right")]
        parts = in_parts(len(texts), self.model.n_classes)
        return {
            view: [r for p in parts for r in self._ranked(view, left[p], rows[p], right[p])]
            for view in views
        }
