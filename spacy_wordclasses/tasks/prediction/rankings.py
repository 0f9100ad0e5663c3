"""Rankings of words, and where a Doc keeps them."""

import string
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, cast

import numpy as np
from spacy.tokens import Doc, Span, Token

from spacy_wordclasses.learners.network import softmax

Ranking = list[tuple[str, float]]

_NAME, _TARGET, _FLAGGED = "predicted_words", "predicted_target", "confusions"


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


class Ranked(NamedTuple):
    """A target in a Doc, the member of its set that it is, and that set's ranking."""

    span: Span
    own: str
    ranking: Ranking


def _keys(doc: Doc, *names: str) -> list[Any]:
    return [key for key in doc.user_data if type(key) is tuple and len(key) > 1 and key[1] in names]


def rankings_of(doc: Doc) -> Iterator[Ranked]:
    data: Any = doc.user_data
    for key in _keys(doc, _TARGET):
        own, length = data[key]
        span: Any = doc.char_span(key[2], key[2] + length, alignment_mode="expand")
        yield Ranked(span, own, _predicted_words(span[0]))


def clear(doc: Doc) -> None:
    doc.spans[_FLAGGED] = []
    for key in _keys(doc, _NAME, _TARGET):
        del doc.user_data[key]


def as_written(word: str, like: str) -> str:
    """In the letter case of `like`, and with its apostrophe."""
    word = word.replace("'", "’") if "’" in like else word
    if like.isupper() and len(like) > 1:
        return word.upper()
    if " " in like and like == string.capwords(like):
        return string.capwords(word)
    return word[:1].upper() + word[1:] if like[:1].isupper() else word


def store(ranked: Ranked, margin: float) -> None:
    """Keep the ranking, and flag the target if another word beats it by the margin."""
    (span, own, ranking), data = ranked, cast(Any, ranked.span.doc.user_data)
    data["._.", _NAME, span.start_char, None] = ranking
    data["._.", _TARGET, span.start_char, None] = own, span.end_char - span.start_char
    best, score = ranking[0]
    if score - dict(ranking)[own] > margin:
        flagged = Span(span.doc, span.start, span.end, label=as_written(best, span.text))
        span.doc.spans[_FLAGGED].append(flagged)
