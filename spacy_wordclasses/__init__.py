"""Word classes for spaCy.

Every `spacy.blank()` imports this package through its entry points, so each public name is
imported only when it is first used.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "WordClassesError": "support.errors",
    "load": "classes.loading",
    "BUNDLED": "classes.loading",
    "LDAClasses": "classes.lda",
    "BrownClasses": "classes.brown",
    "rankings": "annotation.extensions",
    "similar": "classes.similarity",
    "import_classes": "classes.other_tools",
    "export_classes": "classes.other_tools",
    "CountTable": "induction.counts",
    "count": "api.count",
    "induce_lda": "api.induce",
    "induce_brown": "api.induce",
    "extend": "api.extend",
    "train": "api.train",
    "suggest": "api.suggest",
    "convert": "api.convert",
    "annotate": "api.annotate",
    "evaluate": "api.evaluate",
    "WordClassVectorizer": "api.vectorizer",
    "explain_features": "features.extractor",
    "render": "report.notebook",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
