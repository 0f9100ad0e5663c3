"""Classes described for people."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.support.tables import column_tops, to_probs

_NAME_WORDS = 3
_LEAST_WEIGHT = 0.02  # of a word in a name, against the first
_TELLING_WORDS = 2000  # the commonest, of which one tells namesakes apart


def _typicality(model: WordClasses) -> csr_array:
    """Words x K: high for a common word that belongs mostly to the class."""
    return csr_array(model.word_table.power(1.5) * ((model.counts + 1.0) ** 0.75)[:, None])


def token_shares(model: WordClasses) -> np.ndarray:
    """How much of the text each class has. `class_probs` may be over damped counts."""
    return to_probs(np.maximum(model.counts, 1.0) @ model.word_table)


def top_words(model: WordClasses, n: int) -> list[list[str]]:
    return [[model.words[row] for row in rows] for rows in column_tops(_typicality(model), n)]


def name_words(model: WordClasses) -> list[list[str]]:
    """Each class's most typical words, in one letter case each. A class of one word has just it."""
    weights, names = _typicality(model), []
    for number, rows in enumerate(column_tops(weights, 3 * _NAME_WORDS)):
        own = weights[rows, [number] * len(rows)] if rows else []
        name: dict[str, str] = {}
        for row, weight in zip(rows, own, strict=True):
            if weight >= _LEAST_WEIGHT * own[0]:
                name.setdefault(model.words[row].lower(), model.words[row])
        names.append(list(name.values())[:_NAME_WORDS])
    return names


def class_names(model: WordClasses) -> list[str]:
    """Classes with the same words are told apart by a word that follows: "to (before be)"."""
    names = [" ".join(words) or "(empty)" for words in name_words(model)]
    namesakes = defaultdict(list)
    for number, name in enumerate(names):
        namesakes[name].append(number)
    rows = np.arange(min(len(model.words), _TELLING_WORDS))
    before = model.neighbour_probs("right", rows)
    for numbers in (numbers for numbers in namesakes.values() if len(numbers) > 1):
        probs = before[:, numbers]
        scores = probs**2 / (probs.sum(axis=1, keepdims=True) + 1e-9) * model.counts[rows, None]
        for number, own in zip(numbers, scores.T, strict=True):
            names[number] += f" (before {model.words[own.argmax()]})" if own.any() else ""
            scores[own.argmax()] = 0
    return names
