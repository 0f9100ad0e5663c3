"""Where a component went wrong, in types that JSON has."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.tasks.cases import NOTHING, Case, Mark
from spacy_wordclasses.tasks.scoring import EXTRA, MISSED, RIGHT, prf_by_label, total

_MISTAKES_A_LABEL, _MOST_MISTAKES = 100, 2000
_CONTEXT_TOKENS = 25


def _labels_of(case: Case) -> list[str]:
    labels = (case.true, case.guessed)
    return [label for label in labels if label != NOTHING and not label.startswith("(")]


def _mistake(doc: Doc, case: Case) -> dict[str, Any]:
    """Its marks count the characters of a stretch of the text around it."""
    marks = case.true_marks + case.guessed_marks
    first = max(min(start for start, _, _ in marks) - _CONTEXT_TOKENS, 0)
    around = doc[first : max(end for _, end, _ in marks) + _CONTEXT_TOKENS]

    def in_characters(mark: Mark) -> dict[str, Any]:
        span, shift = doc[mark[0] : mark[1]], around.start_char
        return {"start": span.start_char - shift, "end": span.end_char - shift, "label": mark[2]}

    return {
        "text": around.text,
        "labels": _labels_of(case),
        "confidence": case.confidence,
        "true": list(map(in_characters, case.true_marks)),
        "guessed": list(map(in_characters, case.guessed_marks)),
    }


def _listed(wrong: list[tuple[Doc, Case]]) -> list[dict[str, Any]]:
    """The most confident first, and so many of each label that every label has its turn."""
    labels = {label for _, case in wrong for label in _labels_of(case)}
    most = min(_MISTAKES_A_LABEL, _MOST_MISTAKES // max(len(labels), 1) + 1)
    listed, taken = [], Counter[str]()
    for doc, case in sorted(wrong, key=lambda pair: -(pair[1].confidence or 0)):
        if len(wrong) <= _MOST_MISTAKES or any(taken[own] < most for own in _labels_of(case)):
            taken.update(_labels_of(case))
            listed.append(_mistake(doc, case))
    return listed


def review(component: Any, examples: Sequence[Example]) -> dict[str, Any]:
    """From its `scored_examples`: labels weakest first, a confusion matrix, and mistakes."""
    task, settings = component.task, component.cfg
    counts = total(task.count(example, **settings) for example in examples)
    labels = [
        {
            "label": label,
            "count": counts[label, RIGHT] + counts[label, MISSED],
            "errors": counts[label, EXTRA] + counts[label, MISSED],
            **scores,
        }
        for label, scores in (prf_by_label(counts) or {}).items()
    ]
    confusions, wrong = Counter[tuple[str, str]](), []
    for example in examples:
        for case in task.cases(example, **settings):
            confusions[case.true, case.guessed] += 1
            if case.true != case.guessed:
                wrong.append((example.reference, case))
    return {
        "labels": sorted(labels, key=lambda row: (row["f"], -row["errors"])),
        "confusions": [[*cell, count] for cell, count in confusions.items()],
        "n_mistakes": len(wrong),
        "mistakes": _listed(wrong),
    }
