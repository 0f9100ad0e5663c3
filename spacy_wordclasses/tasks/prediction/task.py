"""Word prediction: the default templates, and the scores."""

from collections.abc import Iterable, Iterator
from typing import Any

from spacy.training import Example

from spacy_wordclasses.tasks.cases import Case
from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.prediction.rankings import rankings_of
from spacy_wordclasses.tasks.prediction.targets import target_word
from spacy_wordclasses.tasks.scoring import (
    Counts,
    accuracy_by_label,
    count_choices,
    main_score,
    total,
)

_TEMPLATES = {
    "features": [
        "lower[-2]",
        "lower[-1]",
        "lower[1]",
        "lower[2]",
        "lower[3]",
        "0.3 * lower[-10..10]",
        "lower[-2] & lower[-1]",
        "lower[-1] & lower[1]",
        "lower[1] & lower[2]",
        "anycase:lda_roots(0.05)[-2]",
        "anycase:lda_roots(0.05)[-1]",
        "anycase:lda_roots(0.05)[1]",
        "anycase:lda_roots(0.05)[2]",
        "anycase:lda_roots(0.05)[3]",
        "anycase:brown_path[-1]",
        "anycase:brown_path[1]",
        "anycase:brown_path[2]",
        "max(anycase:topical_roots(0.1)[-6..6])",
        "2 * anycase:lda_roots(0.02)[1]",
    ],
    "parsed_features": [
        "dep",
        "dep & lemma[head]",
        "dep[child]",
        "(dep & lemma)[child]",
        "(dep & tag)[child]",
        "phrase(dep[child])",
        "lemma[child/child(pobj)]",
        "lemma[subject]",
        "lemma[object]",
        "tag[-2]",
        "tag[-1]",
        "tag[1]",
        "tag[2]",
        "anycase:lda_roots(0.05)[subject]",
        "anycase:lda_roots(0.05)[object]",
        "anycase:lda_roots(0.05)[head]",
        "anycase:lda_roots(0.05)[child/child(pobj)]",
        "anycase:topical_roots(0.05)[subject]",
        "anycase:topical_roots(0.05)[object]",
        "2 * anycase:lda_roots(0.02)[object]",
        "2 * anycase:topical_roots(0.02)[object]",
    ],
}


def count_words(example: Example, *, target: str = "lower", **_: Any) -> Counts:
    """Over the targets that have a rival. The right word is the one that is there."""
    rankings = rankings_of(example.predicted)
    cases = ((target_word(token, target), ranking) for token, ranking in rankings)
    return count_choices((own, ranking[0][0] == own) for own, ranking in cases if len(ranking) > 1)


def word_cases(example: Example, *, target: str = "lower", **_: Any) -> Iterator[Case]:
    for token, ranking in rankings_of(example.predicted):
        if len(ranking) > 1:
            own, (best, score) = target_word(token, target), ranking[0]
            yield Case(own, best, score, *([(token.i, token.i + 1, word)] for word in (own, best)))


def score_words(examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
    counts = total(count_words(example, **settings) for example in examples)
    accuracy = main_score(counts)
    return {
        "word_acc": accuracy,
        "word_error_rate": None if accuracy is None else 1 - accuracy,
        "word_per_type": accuracy_by_label(counts),
    }


PREDICTION = Task(
    name="prediction",
    factory="word_predictor",
    title="Word prediction",
    meaning="It is how often the word that was written is ranked first in its set.",
    measure="accuracy",
    score="word_acc",
    per_label="word_per_type",
    templates=_TEMPLATES,
    teaches=lambda doc: False,  # any text could, so it is trained only when asked for
    max_epochs=1,
    patience=0,
    count=count_words,
    cases=word_cases,
    takes_gold=True,
    hides_focus=True,
)
