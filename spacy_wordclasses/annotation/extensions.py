"""The extensions that show a Doc's classes.

Getters are partials of module functions, because a lambda cannot be sent to a spawned process.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.tokens import Doc, Token

from spacy_wordclasses.annotation.annotator import find_rankings, id_key
from spacy_wordclasses.classes.brown import BrownClasses
from spacy_wordclasses.errors import WordClassesError


def _ranking(view: str, part: int, prefix: str, token: Token) -> list[Any]:
    return list(find_rankings(token.doc, prefix).of(token, view)[part])


def _best_class(prefix: str, token: Token) -> int:
    return find_rankings(token.doc, prefix).of(token, "context")[0][0]


def _path(prefix: str, token: Token) -> str:
    model = find_rankings(token.doc, prefix).model
    if not isinstance(model, BrownClasses):
        raise WordClassesError(
            f"This Doc's {prefix!r} classes are LDA classes: they have no paths."
        )
    return model.path(token.text)


_GETTERS: dict[str, Callable[[str, Token], Any]] = {
    "class": _best_class,
    "classes": partial(_ranking, "word", 0),
    "probs": partial(_ranking, "word", 1),
    "left_classes": partial(_ranking, "left", 0),
    "right_classes": partial(_ranking, "right", 0),
    "context_classes": partial(_ranking, "context", 0),
    "context_probs": partial(_ranking, "context", 1),
}


def _getters(kind: str) -> dict[str, Callable[[str, Token], Any]]:
    return _GETTERS | {"path": _path} if kind == "brown" else _GETTERS


def token_records(prefix: str, doc: Doc) -> list[dict[str, Any]]:
    """Every extension of every token, in types that JSON has."""
    getters = _getters(find_rankings(doc, prefix).model.kind)
    return [{name: get(prefix, token) for name, get in getters.items()} for token in doc]


def register_extensions(kind: str, prefix: str) -> None:
    for name, get in _getters(kind).items():
        Token.set_extension(f"{prefix}_{name}", getter=partial(get, prefix), force=True)
    Doc.set_extension(f"{prefix}_tokens", getter=partial(token_records, prefix), force=True)
    Doc.set_extension(id_key(prefix)[1], default=None, force=True)
