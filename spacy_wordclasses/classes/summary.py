"""Classes described for people."""

from itertools import takewhile
from operator import eq

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.brown import BrownClasses
from spacy_wordclasses.classes.loading import Model
from spacy_wordclasses.support.tables import column_tops


def top_words(model: Model, n: int) -> list[list[str]]:
    """Each class's most typical words: common ones that belong mostly to it."""
    weights = csr_array(model.word_table.power(2) * np.sqrt(model.counts + 1.0)[:, None])
    return [[model.words[row] for row in rows] for rows in column_tops(weights, n)]


def class_names(model: Model) -> list[str]:
    return ["/".join(words) or "(empty)" for words in top_words(model, 3)]


def nearest_words(model: Model, row: int, n: int) -> list[str]:
    """LDA: by the overlap of class distributions. Brown: by shared path, then by frequency."""
    if isinstance(model, BrownClasses):
        own = model.paths[model.classes[row]]
        shared = np.array([sum(takewhile(bool, map(eq, own, path))) for path in model.paths])
        likeness = shared[model.classes].astype(float)
    else:
        roots = model.word_table.sqrt()
        likeness = roots @ roots[[row]].toarray()[0]
    order = np.lexsort((-model.counts, -likeness))[: n + 1].tolist()
    return [model.words[other] for other in order if other != row][:n]
