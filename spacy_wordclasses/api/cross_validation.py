"""Scores without a test set, and how they grow with the data."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.api.fitting import Training
from spacy_wordclasses.api.review import review
from spacy_wordclasses.api.scoring import judge
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.description import Task

_SHARES = (0.25, 0.5, 1)
_BAR_WIDTH = 40
_WORTH_POINTS, _TELLING_RECORDS = 1, 20


def _teachable(task: Task, docs: Sequence[Doc]) -> bool:
    """A part of a little data may have nothing but negative examples."""
    if task.name == "relations":
        return any(doc._.relations for doc in docs)
    return any(doc.ents for doc in docs) if task.name == "ner" else bool(docs)


def cross_validate(
    nlp: Language, task: Task, training: Training, docs: Sequence[Doc], folds: int, seed: int
) -> dict[str, Any]:
    """The main score, its "curve", and a "review" of each Doc by a model that never saw it.

    The component is left as it was.
    """
    docs, state, examples = random.Random(seed).sample(docs, len(docs)), training.state(), []
    runs: dict[float, list[tuple[int, float]]] = {share: [] for share in _SHARES}
    log.info(f"Cross-validating {task.title.lower()}, in {folds} folds.")
    with training.silenced():
        for fold in range(folds):
            rest = [doc for number, doc in enumerate(docs) if number % folds != fold]
            for share in _SHARES:
                if _teachable(task, some := rest[: round(share * len(rest))]) and docs[fold::folds]:
                    training.fit(some)
                    judged = judge(nlp, task, docs[fold::folds])
                    examples += judged.examples if share == 1 else []
                    if (score := judged.scores[task.score]) is not None:
                        runs[share].append((len(some), score))
    training.restore(state)
    tables = [np.array(own) for own in runs.values() if own]
    if not runs[1]:
        return {}
    curve = [
        {
            "records": round(sizes.mean()),
            "mean": float(scores.mean()),
            "spread": float(scores.std()),
        }
        for sizes, scores in (table.T for table in tables)
    ]
    reviewed = review(judged.component, examples)
    return {task.score: curve[-1]["mean"], "curve": curve, "review": reviewed}


def curve_lines(result: dict[str, Any]) -> list[str]:
    if not result:
        return ["  There is too little data to cross-validate."]
    lines, curve = ["  Cross-validated, by the number of training records:"], result["curve"]
    for point in curve:
        score, bar = f"{100 * point['mean']:5.1f}%", "#" * round(_BAR_WIDTH * point["mean"])
        lines.append(f"  {point['records']:>7,} {score} ± {100 * point['spread']:4.1f} {bar}")
    if len(curve) > 1 and curve[-1]["records"] >= _TELLING_RECORDS:
        gain = 100 * (curve[-1]["mean"] - curve[-2]["mean"])
        advice = "should pay" if gain >= _WORTH_POINTS else "of the same kind may add little"
        lines.append(f"  The last doubling gave {gain:+.1f} points, so more labels {advice}.")
    return lines
