"""Word prediction: the default templates, and the scores."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.training import Example

from spacy_wordclasses.tasks.cases import Case
from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.prediction.rankings import Ranked, rankings_of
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
        "lemma[child/child(preposition_object)] | lemma[child(oblique)]",
        "lemma[subject]",
        "lemma[object]",
        "tag[-2]",
        "tag[-1]",
        "tag[1]",
        "tag[2]",
        "anycase:lda_roots(0.05)[subject]",
        "anycase:lda_roots(0.05)[object]",
        "anycase:lda_roots(0.05)[head]",
        "anycase:lda_roots[child/child(preposition_object)] | anycase:lda_roots[child(oblique)]",
        "anycase:topical_roots(0.05)[subject]",
        "anycase:topical_roots(0.05)[object]",
        "2 * anycase:lda_roots(0.02)[object]",
        "2 * anycase:topical_roots(0.02)[object]",
    ],
}


def _contested(example: Example) -> list[Ranked]:
    """The targets that have a rival. The right word is the one that is there."""
    return [ranked for ranked in rankings_of(example.predicted) if len(ranked.ranking) > 1]


def count_words(example: Example, **_: Any) -> Counts:
    return count_choices((own, ranking[0][0] == own) for _, own, ranking in _contested(example))


def word_cases(example: Example, **_: Any) -> Iterator[Case]:
    for span, own, ((best, score), *_others) in _contested(example):
        yield Case(own, best, score, *([(span.start, span.end, word)] for word in (own, best)))


def score_words(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    """A set's baseline is the share of its commonest member in these examples."""
    by_set: dict[frozenset[str], list[tuple[str, bool]]] = {}
    for _span, own, ranking in (ranked for example in examples for ranked in _contested(example)):
        by_set.setdefault(frozenset(dict(ranking)), []).append((own, ranking[0][0] == own))
    counts = total(map(count_choices, by_set.values()))
    accuracy = main_score(counts)
    sets = {
        "/".join(sorted(members)): {
            "acc": sum(is_right for _, is_right in cases) / len(cases),
            "baseline": max(Counter(own for own, _ in cases).values()) / len(cases),
            "count": len(cases),
        }
        for members, cases in by_set.items()
    }
    return {
        "word_acc": accuracy,
        "word_error_rate": None if accuracy is None else 1 - accuracy,
        "word_per_type": accuracy_by_label(counts),
        "word_per_set": dict(sorted(sets.items(), key=lambda item: item[1]["acc"])) or None,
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
