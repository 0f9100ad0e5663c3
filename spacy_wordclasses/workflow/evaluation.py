"""Scoring a pipeline on test data."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.formats.docbin import read_docbin
from spacy_wordclasses.formats.multiwords import as_written
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.bootstrap import difference
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.inputs import bare
from spacy_wordclasses.tasks.scoring import as_table
from spacy_wordclasses.workflow.layout import write_json


def score(nlp: Language, task: Task, docs: list[Doc]) -> tuple[dict[str, Any], np.ndarray]:
    """The scores on the true tokens, with the pipeline's speed, and each sentence's counts."""
    inputs = [doc.copy() if task.takes_gold else bare(doc) for doc in docs]
    nlp(inputs[0].copy())  # loading is not timed
    start = time.perf_counter()
    examples = list(map(Example, nlp.pipe(inputs), docs))
    speed = sum(map(len, docs)) / (time.perf_counter() - start)
    component: Any = nlp.get_pipe(task.factory)
    counts = [task.count(example, **component.cfg) for example in examples]
    scores = component.scorer(examples, **component.cfg)
    return scores | {"speed": speed}, as_table(counts, by_label=task.averages_labels)


def _from_raw_text(nlp: Language, docs: list[Doc]) -> dict[str, Any]:
    """The pipeline tokenizes for itself, and "du" must get its merged analysis."""
    references = [as_written(doc, lambda form: len(nlp.make_doc(form)) == 1) for doc in docs]
    component: Any = nlp.get_pipe(TASKS["morphology"].factory)
    return component.score(map(Example, nlp.pipe(r.text for r in references), references))


def evaluate(task: str, output: Path) -> None:
    folder, test = output / "pipelines" / task, output / "corpus" / task / "test.spacy"
    nlp, key = spacy.load(folder / "model-best"), TASKS[task].score
    docs = list(read_docbin(test, nlp.vocab))
    scores, counts = score(nlp, TASKS[task], docs)
    if task == "morphology":
        scores["from_raw_text"] = _from_raw_text(nlp, docs)
    if (folder / "without-classes").exists():
        nlp = spacy.load(folder / "without-classes")
        plain, plain_counts = score(nlp, TASKS[task], list(read_docbin(test, nlp.vocab)))
        scores["without_classes"] = {
            key: plain[key],
            "difference": difference(counts, plain_counts),
        }
    write_json(output / "metrics" / f"{task}.json", scores)
    log.info(f"{task}: {key} {scores[key] or 0:.4f}, {scores['speed']:,.0f} tokens a second.")
