"""Scores that spaCy does not have."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.scorer import PRFScore
from spacy.training import Example

from spacy_wordclasses.tasks.morphology.tagset import NO_FEATURES

_COLUMNS: list[int | str] = ["POS", "TAG", "MORPH", "LEMMA"]
_ACCURACIES = {
    "joint_acc": [0, 1, 2, 3],
    "full_tag_acc": [0, 1, 2],
    "pos_acc": [0],
    "tag_acc": [1],
    "morph_acc": [2],
    "lemma_acc": [3],
}


def compare_analyses(example: Example) -> tuple[np.ndarray, np.ndarray]:
    """Reference tokens x (POS, TAG, MORPH, LEMMA): the true values, and where they are matched.

    A token that the pipeline split another way has nothing right. A missing value is never wrong.
    """
    gold, guessed = example.reference.to_array(_COLUMNS), example.predicted.to_array(_COLUMNS)
    guessed[guessed[:, 2] == 0, 2] = NO_FEATURES
    if not np.array_equal(example.reference.to_array("ORTH"), example.predicted.to_array("ORTH")):
        aligned = np.zeros_like(gold)
        alignment = example.alignment
        for i in np.flatnonzero(alignment.y2x.lengths == 1).tolist():
            if alignment.x2y.lengths[match := alignment.y2x[i][0]] == 1:
                aligned[i] = guessed[match]
        guessed = aligned
    return gold, (gold == guessed) | (gold == 0)


def score_analyses(examples: Iterable[Example]) -> dict[str, Any]:
    """The share of annotated tokens that are right, in each attribute and in all together."""
    examples = list(examples)
    if not examples:
        return dict.fromkeys(_ACCURACIES)
    gold, right = map(np.concatenate, zip(*map(compare_analyses, examples), strict=True))
    scores: dict[str, Any] = {}
    for name, columns in _ACCURACIES.items():
        judged = gold[:, columns].any(axis=1)
        scores[name] = float(right[judged][:, columns].all(axis=1).mean()) if judged.any() else None
    strings, tally = examples[0].reference.vocab.strings, Counter[tuple[str, bool]]()
    for (pos, tag, correct), count in Counter(
        zip(gold[:, 0].tolist(), gold[:, 1].tolist(), map(all, right.tolist()), strict=True)
    ).items():
        tally[strings[pos] or strings[tag][:1], correct] += count
    return scores | {"joint_per_type": accuracy_by_label(tally)}


def accuracy_by_label(tally: Counter[tuple[str, bool]]) -> dict[str, dict[str, float]]:
    totals = {
        label: tally[label, True] + tally[label, False] for label, _ in sorted(tally) if label
    }
    return {label: {"acc": tally[label, True] / n, "count": n} for label, n in totals.items()}


def relation_keys(relations: Iterable[dict[str, Any]]) -> set[tuple[Any, ...]]:
    return {(r["label"], *r["head"], *r["tail"]) for r in relations}


def score_relations(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    """SemEval-2010 Task 8's measure, from each Doc's true and predicted relations.

    Direction counts, and the macro average is over the labels of the true relations.
    """
    by_label: dict[str, PRFScore] = defaultdict(PRFScore)
    for true, predicted in pairs:
        gold, guessed = relation_keys(true), relation_keys(predicted)
        for label in {key[0] for key in gold | guessed}:
            by_label[label].score_set(*({k for k in s if k[0] == label} for s in (guessed, gold)))
    micro = sum(by_label.values(), PRFScore())
    judged = [score.fscore for score in by_label.values() if score.tp + score.fn]
    return {
        "rel_macro_f": float(np.mean(judged)) if judged else None,
        **{f"rel_micro_{name}": value for name, value in micro.to_dict().items()},
        "rel_per_type": {label: by_label[label].to_dict() for label in sorted(by_label)},
    }
