"""Rankings of words, and where a Doc keeps them."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from spacy.tokens import Doc, Span, Token

from spacy_wordclasses.learners.network import softmax

Ranking = list[tuple[str, float]]

_NAME, _FLAGGED = "predicted_words", "confusions"


def rank_allowed(scores: np.ndarray, allowed: np.ndarray, words: Sequence[str]) -> list[Ranking]:
    """For each row of examples x words, its `allowed` words, best first."""
    probs = softmax(np.where(allowed, scores, -np.inf))
    rows, columns = np.nonzero(allowed)
    order = np.lexsort((-probs[rows, columns], rows))
    names = map(words.__getitem__, columns[order].tolist())
    ranked = zip(names, probs[rows, columns][order].tolist(), strict=True)
    return [list(islice(ranked, size)) for size in allowed.sum(axis=1).tolist()]


def _predicted_words(token: Token) -> Ranking:
    stored = token.doc.user_data.get(("._.", _NAME, token.idx, None), ())  # type: ignore[call-overload]
    return [(word, score) for word, score in stored]


def register_extension() -> None:
    Token.set_extension(_NAME, getter=_predicted_words, force=True)


def rankings_of(doc: Doc) -> Iterator[tuple[Token, Ranking]]:
    return ((token, ranking) for token in doc if (ranking := _predicted_words(token)))


def clear(doc: Doc) -> None:
    doc.spans[_FLAGGED] = []
    for key in [key for key in doc.user_data if type(key) is tuple and key[1:2] == (_NAME,)]:
        del doc.user_data[key]


def store(token: Token, own: str, ranking: Ranking, margin: float) -> None:
    """Keep the ranking, and flag the token if another word beats its `own` by the margin."""
    doc, (best, score) = token.doc, ranking[0]
    doc.user_data["._.", _NAME, token.idx, None] = ranking  # type: ignore[index]
    if score - dict(ranking)[own] > margin:
        doc.spans[_FLAGGED].append(Span(doc, token.i, token.i + 1, label=best))
