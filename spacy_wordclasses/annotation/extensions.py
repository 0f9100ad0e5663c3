"""The extensions that show a Doc's classes.

Getters are partials of module functions, because a lambda cannot be sent to a spawned process.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.tokens import Doc, Token

from spacy_wordclasses.annotation.annotator import find_rankings, id_key


def _ranking(view: str, part: int, prefix: str, token: Token) -> list[Any]:
    return list(find_rankings(token.doc, prefix).of(token, view)[part])


def _best_class(prefix: str, token: Token) -> int:
    return find_rankings(token.doc, prefix).of(token, "context")[0][0]


def _class_name(prefix: str, token: Token) -> str:
    return find_rankings(token.doc, prefix).names[_best_class(prefix, token)]


def _path(prefix: str, token: Token) -> str:
    return find_rankings(token.doc, prefix).model.path(token.text)


# Each ranking's view, and whether it is of classes (0) or probabilities (1).
_RANKINGS = {
    "classes": ("word", 0),
    "probs": ("word", 1),
    "left_classes": ("left", 0),
    "right_classes": ("right", 0),
    "context_classes": ("context", 0),
    "context_probs": ("context", 1),
}


def _getters(kind: str) -> dict[str, Callable[[str, Token], Any]]:
    getters: dict[str, Any] = {name: partial(_ranking, *how) for name, how in _RANKINGS.items()}
    getters |= {"class": _best_class, "class_name": _class_name}
    return getters | ({"path": _path} if kind == "brown" else {})


def token_records(prefix: str, doc: Doc) -> list[dict[str, Any]]:
    """Every token's classes, probabilities and path, in types that JSON has."""
    rankings = find_rankings(doc, prefix)
    views = rankings.of_all(doc, {view for view, _ in _RANKINGS.values()})
    columns: dict[str, list[Any]] = {"class": [classes[0] for classes, _ in views["context"]]}
    columns |= {name: [r[part] for r in views[view]] for name, (view, part) in _RANKINGS.items()}
    if rankings.model.paths:
        columns["path"] = [rankings.model.path(token.text) for token in doc]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def register_extensions(kind: str, prefix: str) -> None:
    for name, get in _getters(kind).items():
        Token.set_extension(f"{prefix}_{name}", getter=partial(get, prefix), force=True)
    Doc.set_extension(f"{prefix}_tokens", getter=partial(token_records, prefix), force=True)
    Doc.set_extension(id_key(prefix)[1], default=None, force=True)
