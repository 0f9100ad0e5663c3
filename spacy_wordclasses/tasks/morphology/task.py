"""Tags and lemmas: the default templates, and the scores."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import numpy as np
from spacy.strings import StringStore
from spacy.training import Example

from spacy_wordclasses.tasks.cases import Case
from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.morphology.tagset import NO_FEATURES
from spacy_wordclasses.tasks.scoring import Counts, accuracy_by_label, count_choices

_TEMPLATES = {
    "features": [
        "lower[-2]",
        "lower[-1]",
        "lower[0]",
        "lower[1]",
        "lower[2]",
        "shape[-1]",
        "shape[0]",
        "shape[1]",
        "prefix(1)[0]",
        "prefix(2)[0]",
        "prefix(3)[0]",
        "suffix(1)[0]",
        "suffix(2)[0]",
        "suffix(3)[0]",
        "suffix(4)[0]",
        "suffix(5)[0]",
        "suffix(6)[0]",
        "suffix(2)[-1]",
        "suffix(1)[1]",
        "suffix(2)[1]",
        "suffix(3)[1]",
        "suffix(2)[2]",
        "lower[-1] & lower[0]",
        "lower[0] & lower[1]",
        "lower:lda_frequency & title:lda_frequency",
        "anycase:lda_roots[-1]",
        "anycase:lda_roots[0]",
        "anycase:lda_roots[1]",
        "anycase:lda_roots[2]",
        "lower:lda_roots[0]",
        "anycase:brown_path[-1]",
        "anycase:brown_path[0]",
        "anycase:brown_path[1]",
        "anycase:brown_path(6)[0]",
        "anycase:brown_path(10)[0]",
    ],
    "lemma_features": [
        "lower[0]",
        "shape[0]",
        "prefix(2)[0]",
        "suffix(1)[0]",
        "suffix(2)[0]",
        "suffix(3)[0]",
        "suffix(4)[0]",
        "suffix(5)[0]",
        "suffix(6)[0]",
    ],
}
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


def _counts(strings: StringStore, gold: np.ndarray, right: np.ndarray) -> Counts:
    """By the true POS, or else the first letter of the tag."""
    judged = gold.any(axis=1)
    tags = [(pos, tag) for pos, tag in gold[judged, :2].tolist()]
    labels = {(pos, tag): strings[pos] or strings[tag][:1] for pos, tag in set(tags)}
    rights: Any = right[judged].all(axis=1).tolist()
    return count_choices(zip(map(labels.__getitem__, tags), rights, strict=True))


def count_analyses(example: Example, **_: Any) -> Counts:
    return _counts(example.reference.vocab.strings, *compare_analyses(example))


def analysis_cases(example: Example, **_: Any) -> Iterator[Case]:
    """A mark has the part of speech, and whatever else is wrong."""
    gold, right = compare_analyses(example)
    for i in np.flatnonzero(gold.any(axis=1)).tolist():
        tokens, shown = (example.reference[i], example.predicted[i]), ~right[i]
        true, guessed = (token.pos_ or token.tag_[:1] or "word" for token in tokens)
        if true == guessed and shown.any():
            guessed = "(other tag)" if shown[:3].any() else "(other lemma)"
        shown[0] = True
        values = ((t.pos_, t.tag_, str(t.morph), t.lemma_) for t in tokens)
        marks = ([(i, i + 1, " ".join(compress(own, shown)).strip())] for own in values)
        yield Case(true, guessed, tokens[1]._.morph_confidence, *marks)


def score_analyses(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    """The share of annotated tokens that are right, in each attribute and in all together."""
    examples = list(examples)
    if not examples:
        return dict.fromkeys(_ACCURACIES)
    gold, right = map(np.concatenate, zip(*map(compare_analyses, examples), strict=True))
    scores: dict[str, Any] = {}
    for name, columns in _ACCURACIES.items():
        judged = gold[:, columns].any(axis=1)
        scores[name] = float(right[judged][:, columns].all(axis=1).mean()) if judged.any() else None
    counts = _counts(examples[0].reference.vocab.strings, gold, right)
    return scores | {"joint_per_type": accuracy_by_label(counts)}


MORPHOLOGY = Task(
    name="morphology",
    factory="wordclass_morphologizer",
    title="Morphology",
    meaning="A token is right if its tags, features and lemma all are.",
    measure="tag and lemma right",
    score="joint_acc",
    per_label="joint_per_type",
    templates=_TEMPLATES,
    teaches=lambda doc: bool(doc.to_array(_COLUMNS).any()),
    max_epochs=20,
    patience=2,
    count=count_analyses,
    cases=analysis_cases,
    answers=frozenset({"POS", "TAG", "MORPH", "LEMMA"}),
)
