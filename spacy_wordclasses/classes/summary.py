"""Classes described for people."""

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.support.tables import column_tops


def top_words(model: WordClasses, n: int) -> list[list[str]]:
    """Each class's most typical words: common ones that belong mostly to it."""
    weights = csr_array(model.word_table.power(2) * np.sqrt(model.counts + 1.0)[:, None])
    return [[model.words[row] for row in rows] for rows in column_tops(weights, n)]


def class_names(model: WordClasses) -> list[str]:
    return ["/".join(words) or "(empty)" for words in top_words(model, 3)]


def nearest_words(model: WordClasses, row: int, n: int) -> list[str]:
    """By likeness, and then by frequency."""
    order = np.lexsort((-model.counts, -model.likeness(row)))[: n + 1].tolist()
    return [model.words[other] for other in order if other != row][:n]
