"""The architecture `spacy_wordclasses.ClassEmbed.v1`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Dropout, Maxout, Model, chain, concatenate, with_array

from spacy_wordclasses.annotation.annotator import check_origin, find_rankings, loaded_classes
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.passages import Passage
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.tables import dense_rows


def class_vectors(docs: Sequence[Doc], classes: WordClasses) -> np.ndarray:
    """Tokens x 3K: roots of the word's classes, its classes in context, and the Doc's mean."""
    lengths = np.array([len(doc) for doc in docs])
    texts = [token.text for doc in docs for token in doc]
    offsets = np.append(0, np.cumsum(lengths))
    passage = Passage.of(texts, classes.any_case_rows(texts), offsets)
    owners = np.repeat(np.arange(len(docs)), lengths)
    own = np.sqrt(dense_rows(classes.word_table, passage.rows))
    means = np.stack(
        [part.sum(axis=0) / max(len(part), 1) for part in np.split(own, offsets[1:-1])]
    )
    return np.hstack([own, np.sqrt(classes.context_probs(passage)), means[owners]])


def _classes(doc: Doc, prefix: str, origin: str, is_train: bool) -> WordClasses:
    try:
        classes = find_rankings(doc, prefix, origin).model
    except WordClassesError:
        # An annotator that was sourced from Python is unknown to its new pipeline until it runs.
        if is_train and (sourced := loaded_classes(origin)):
            return sourced
        raise
    check_origin(prefix, classes, origin)
    return classes


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Any], Callable[..., Any]]:
    if not docs:
        return [], lambda gradient: []
    origins = model.attrs["origins"]
    found = [_classes(docs[0], prefix, origins[prefix], is_train) for prefix in origins]
    columns: Any = np.hstack([class_vectors(docs, classes) for classes in found])
    vectors = model.ops.asarray2f(columns)
    ends = np.cumsum([len(doc) for doc in docs]).tolist()
    return [
        vectors[end - len(doc) : end] for doc, end in zip(docs, ends, strict=True)
    ], lambda _: []


def _init(model: Model, X: list[Doc] | None = None, Y: Any = None) -> None:
    if not X:
        raise WordClassesError("ClassEmbed needs example Docs when it is initialized.")
    found = {prefix: find_rankings(X[0], prefix).model for prefix in model.attrs["prefixes"]}
    model.attrs["origins"] = {prefix: classes.origin for prefix, classes in found.items()}


def build_class_embed(width: int, prefixes: list[str], embed: Model | None) -> Model:
    """Docs to token vectors, from the annotators `prefixes` and, if given, the layer `embed`."""
    if not prefixes:
        raise WordClassesError(
            'ClassEmbed needs the prefix of an annotator, as in classes = ["lda"].'
        )
    read: Model = Model(
        "word_classes", _forward, init=_init, attrs={"prefixes": prefixes, "origins": {}}
    )
    dropout: Model = Dropout(0.0)  # training sets its rate
    classes: Model = chain(read, with_array(chain(dropout, Maxout(width, nP=2, normalize=True))))
    if embed is None:
        return classes
    return chain(
        concatenate(embed, classes), with_array(Maxout(width, nP=3, dropout=0.0, normalize=True))
    )
