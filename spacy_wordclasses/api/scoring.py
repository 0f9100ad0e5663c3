"""Scoring a pipeline on held-out Docs."""

import time
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.formats.multiwords import as_written
from spacy_wordclasses.tasks.bootstrap import difference
from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.inputs import bare
from spacy_wordclasses.tasks.scoring import as_table

# What changes a task's input or its output. The rest is left out, so that its speed is its own.
_ALWAYS_RUN = ("lda_wordclasses", "brown_wordclasses", "wordclass_senter")


def score(nlp: Language, task: Task, docs: list[Doc]) -> tuple[dict[str, Any], np.ndarray]:
    """The scores on the true tokens, with the pipeline's speed, and each sentence's counts."""
    component: Any = nlp.get_pipe(task.factory)
    wanted = (*_ALWAYS_RUN, task.factory)
    with nlp.select_pipes(
        enable=[n for n in nlp.pipe_names if nlp.get_pipe_meta(n).factory in wanted]
    ):
        inputs = [doc.copy() if task.takes_gold else bare(doc) for doc in docs]
        nlp(inputs[0].copy())  # loading is not timed
        start = time.perf_counter()
        predicted = list(nlp.pipe(inputs))
        speed = sum(map(len, docs)) / (time.perf_counter() - start)
    examples = list(map(Example, map(bare, docs) if task.takes_gold else predicted, docs))
    counts = [task.count(own, **component.cfg) for own in component.scored_examples(examples)]
    return component.score(examples) | {"speed": speed}, as_table(
        counts, by_label=task.averages_labels
    )


def _from_raw_text(nlp: Language, task: Task, docs: list[Doc]) -> dict[str, Any] | None:
    """With the pipeline's own tokens for morphology, and its own entities for relations."""
    component: Any = nlp.get_pipe(task.factory)
    if task.name == "morphology":  # "du" must get its merged analysis
        docs = [as_written(doc, lambda form: len(nlp.make_doc(form)) == 1) for doc in docs]
        return component.score(map(Example, nlp.pipe(doc.text for doc in docs), docs))
    if task.name == "relations" and "wordclass_ner" in nlp.pipe_names:
        return component.scorer(list(map(Example, nlp.pipe(map(bare, docs)), docs)))
    return None


def full_scores(
    nlp: Language, task: Task, docs: list[Doc], without_classes: Language | None = None
) -> dict[str, Any]:
    """Those of `score`, with the scores from raw text and the gain over another pipeline."""
    scores, counts = score(nlp, task, docs)
    if raw := _from_raw_text(nlp, task, docs):
        scores["from_raw_text"] = raw
    if without_classes:
        plain, plain_counts = score(without_classes, task, docs)
        gain = difference(counts, plain_counts)
        scores["without_classes"] = {task.score: plain[task.score], "difference": gain}
    return scores
