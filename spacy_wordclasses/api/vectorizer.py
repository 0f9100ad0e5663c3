"""Word classes as a scikit-learn transformer."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from spacy_wordclasses.api.induce import induce_brown, induce_lda
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.classes.summary import class_names
from spacy_wordclasses.counting.tokenizing import word_lists
from spacy_wordclasses.support.errors import WordClassesError


class WordClassVectorizer(TransformerMixin, BaseEstimator):
    """Describes each text, token list or Doc by the mean class distribution of its known words.

    Args:
        classes: A model, a model file or a bundled name; or "lda" or "brown", to induce classes
            from the data that is given to `fit`.
        k, min_count, seed: For inducing. None suits `k` and `min_count` to the data's size.
        lang: The language whose tokenizer splits texts; by default the model's, or English.
        power: Each mean is raised to it. With 0.5, rows have length 1.

    Example:
        >>> make_pipeline(WordClassVectorizer("en-topical"), LogisticRegression())
    """

    def __init__(
        self,
        classes: Any = "en-lda",
        *,
        k: int | None = None,
        min_count: int | None = None,
        seed: int = 0,
        lang: str | None = None,
        power: float = 0.5,
    ) -> None:
        self.classes = classes
        self.k = k
        self.min_count = min_count
        self.seed = seed
        self.lang = lang
        self.power = power

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, X: Iterable[Any], y: Any = None) -> WordClassVectorizer:
        settings: Any = {"k": self.k, "min_count": self.min_count, "lang": self.lang or "en"}
        if self.classes == "lda":
            self.model_: Any = induce_lda(_documents(X), seed=self.seed, **settings)
        elif self.classes == "brown":
            self.model_ = induce_brown(_documents(X), **settings)
        else:
            self.model_ = load(self.classes)
        return self

    def fit_transform(self, X: Iterable[Any], y: Any = None, **_: Any) -> csr_matrix:
        documents = _documents(X)
        return self.fit(documents).transform(documents)

    def transform(self, X: Iterable[Any]) -> csr_matrix:
        check_is_fitted(self)
        model = self.model_
        rows = [
            model.any_case_rows(_with_usual_case(words, model))
            for words in word_lists(self.lang or model.lang or "en", _documents(X))
        ]
        rows = [own[own >= 0] for own in rows]
        lengths = np.array([len(own) for own in rows], np.int64)
        shares = np.repeat(1 / np.maximum(lengths, 1), lengths)
        layout = (np.concatenate([lengths[:0], *rows]), np.append(0, np.cumsum(lengths)))
        means = csr_array((shares, *layout), shape=(len(rows), len(model.words))) @ model.word_table
        return csr_matrix((means.data**self.power, means.indices, means.indptr), shape=means.shape)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"{i}: {name}" for i, name in enumerate(class_names(self.model_))], object)


def _with_usual_case(words: list[str], model: WordClasses) -> list[str]:
    """Without skipped words. In a text that is all capitals, "IT" is likelier "it" than a name."""
    skipped = set(model.skipped)
    if "".join(words).isupper():
        return [model.usual_spelling(w) for w in map(str.lower, words) if w not in skipped]
    return [word for word in words if word not in skipped]


def _documents(X: Iterable[Any]) -> list[Any]:
    if isinstance(X, str) or hasattr(X, "columns"):
        raise WordClassesError("Give a list or column of texts, not one string or a whole table.")
    return list(X)
