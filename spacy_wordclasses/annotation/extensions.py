"""The extensions that show a Doc's classes.

Getters are partials of module functions, because a lambda cannot be sent to a spawned process.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.tokens import Doc, Span, Token

from spacy_wordclasses.annotation.annotator import find_rankings, id_key
from spacy_wordclasses.annotation.rankings import VIEWS, as_lists, passage_of, passage_within, rank
from spacy_wordclasses.classes.base import Ranking
from spacy_wordclasses.support.errors import WordClassesError, check_choice


def _ranking(view: str, part: str, prefix: str, token: Token) -> list[Any]:
    return find_rankings(token.doc, prefix).of(token, view, part)


def _best_class(prefix: str, token: Token) -> int:
    return find_rankings(token.doc, prefix).best(token)


def _class_name(prefix: str, token: Token) -> str:
    return find_rankings(token.doc, prefix).names[_best_class(prefix, token)]


def _path(prefix: str, token: Token) -> str:
    return find_rankings(token.doc, prefix).model.path(token.text)


# Each extension's view, and its part of the `Ranking`.
_RANKINGS = {
    "classes": ("word", "classes"),
    "probs": ("word", "probs"),
    "left_classes": ("left", "classes"),
    "right_classes": ("right", "classes"),
    "context_classes": ("context", "classes"),
    "context_probs": ("context", "probs"),
}


def _getters(kind: str) -> dict[str, Callable[[str, Token], Any]]:
    getters: dict[str, Any] = {name: partial(_ranking, *how) for name, how in _RANKINGS.items()}
    getters |= {"class": _best_class, "class_name": _class_name}
    return getters | ({"path": _path} if kind == "brown" else {})


def rankings(doc: Doc | Span, prefix: str = "lda", view: str = "context") -> Ranking:
    """Every token's best classes and their probabilities, as two arrays of tokens x `top_n`.

    Args:
        view: "context", as in `lda_context_classes`; "word", as in `lda_classes`; "left" or
            "right". Where those lists are shorter, the class is -1 and the probability 0.
    """
    check_choice("view", view, VIEWS)
    if not isinstance(doc, Doc | Span):
        raise WordClassesError(
            f"Give a Doc or a Span, as from nlp(text), not {type(doc).__name__}."
        )
    found = find_rankings(doc if isinstance(doc, Doc) else doc.doc, prefix)
    model = found.model
    passage = passage_of(model, [doc]) if isinstance(doc, Doc) else passage_within(model, doc)
    return rank(model, view, passage, found.top_n)


def token_records(prefix: str, doc: Doc) -> list[dict[str, Any]]:
    """Every token's classes, probabilities and path, in types that JSON has."""
    found = find_rankings(doc, prefix)
    model, passage = found.model, passage_of(found.model, [doc])
    views = {view: rank(model, view, passage, found.top_n) for view in VIEWS}
    columns: dict[str, list[Any]] = {"class": views["context"].classes[:, 0].tolist()}
    for name, (view, part) in _RANKINGS.items():
        columns[name] = as_lists(getattr(views[view], part), views[view])
    if model.paths:
        columns["path"] = list(map(model.path, passage.words))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def register_extensions(kind: str, prefix: str) -> None:
    for name, get in _getters(kind).items():
        Token.set_extension(f"{prefix}_{name}", getter=partial(get, prefix), force=True)
    Doc.set_extension(f"{prefix}_tokens", getter=partial(token_records, prefix), force=True)
    Doc.set_extension(id_key(prefix)[1], default=None, force=True)
