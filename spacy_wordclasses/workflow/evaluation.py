"""Scoring a pipeline on test data."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.formats.docbin import read_docbin
from spacy_wordclasses.formats.treebank import as_written
from spacy_wordclasses.pipeline.readers import make_example
from spacy_wordclasses.report.bootstrap import difference
from spacy_wordclasses.report.scores import MEASURES
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.scoring import compare_analyses, relation_keys
from spacy_wordclasses.workflow.layout import TASKS, write_json


def accuracy_counts(right: Iterable[int], wrong: Iterable[int]) -> np.ndarray:
    return np.array([[(r, w, w)] for r, w in zip(right, wrong, strict=True)]).reshape(-1, 1, 3)


def _set_counts(true: set[Any], guessed: set[Any]) -> tuple[int, int, int]:
    return len(true & guessed), len(guessed - true), len(true - guessed)


def prediction_counts(docs: list[Doc], cases: Iterable[tuple[Doc, bool]]) -> np.ndarray:
    """Counts by Doc, from each target's Doc and whether it was right."""
    numbers, counts = {id(doc): i for i, doc in enumerate(docs)}, np.zeros((2, len(docs)), int)
    for doc, right in cases:
        counts[int(not right), numbers[id(doc)]] += 1
    return accuracy_counts(*counts)


def sentence_counts(task: str, component: Any, examples: list[Example]) -> np.ndarray:
    """What `report.bootstrap` resamples, from examples that the pipeline has annotated."""
    references = [example.reference for example in examples]
    if task == "ner":
        counts = []
        for example in examples:
            true = {(e.start, e.end, e.label) for e in example.reference.ents}
            judged = (e for e in example.predicted.ents if all(example.y[t.i].ent_iob for t in e))
            counts.append([_set_counts(true, {(e.start, e.end, e.label) for e in judged})])
        return np.array(counts)
    if task == "morphology":
        rights = [ok[gold.any(axis=1)].all(axis=1) for gold, ok in map(compare_analyses, examples)]
        return accuracy_counts(map(np.sum, rights), ((~right).sum() for right in rights))
    if task == "relations":
        trues = [relation_keys(doc._.relations) for doc in references]
        pairs = list(zip(trues, map(relation_keys, component.predict(references)), strict=True))
        labels = sorted({key[0] for true in trues for key in true}) or [""]
        return np.array(
            [
                [
                    _set_counts(*({k for k in keys if k[0] == label} for keys in pair))
                    for label in labels
                ]
                for pair in pairs
            ]
        )
    found = component.predict(references)
    return prediction_counts(
        references, ((t.doc, r[0][0] == own) for t, own, r in found if len(r) > 1)
    )


def score(nlp: Language, task: str, docs: list[Doc]) -> tuple[dict[str, Any], np.ndarray]:
    """The scores on the true tokens, with the pipeline's speed, and each sentence's counts."""
    needs_annotation = task in ("relations", "prediction")
    inputs = [doc.copy() if needs_annotation else make_example(doc).predicted for doc in docs]
    nlp(inputs[0].copy())  # loading is not timed
    start = time.perf_counter()
    examples = list(map(Example, nlp.pipe(inputs), docs))
    speed = sum(map(len, docs)) / (time.perf_counter() - start)
    component: Any = nlp.get_pipe(TASKS[task])
    return component.score(examples) | {"speed": speed}, sentence_counts(task, component, examples)


def _from_raw_text(nlp: Language, docs: list[Doc]) -> dict[str, Any]:
    """The pipeline tokenizes for itself, and "du" must get its merged analysis."""
    references = [as_written(doc, lambda form: len(nlp.make_doc(form)) == 1) for doc in docs]
    component: Any = nlp.get_pipe(TASKS["morphology"])
    return component.score(map(Example, nlp.pipe(r.text for r in references), references))


def evaluate(task: str, output: Path) -> None:
    folder, test = output / "pipelines" / task, output / "corpus" / task / "test.spacy"
    nlp, key = spacy.load(folder / "model-best"), MEASURES[task][2]
    docs = list(read_docbin(test, nlp.vocab))
    scores, counts = score(nlp, task, docs)
    if task == "morphology":
        scores["from_raw_text"] = _from_raw_text(nlp, docs)
    if (folder / "without-classes").exists():
        nlp = spacy.load(folder / "without-classes")
        plain, plain_counts = score(nlp, task, list(read_docbin(test, nlp.vocab)))
        scores["without_classes"] = {
            key: plain[key],
            "difference": difference(counts, plain_counts),
        }
    write_json(output / "metrics" / f"{task}.json", scores)
    log.info(f"{task}: {key} {scores[key] or 0:.4f}, {scores['speed']:,.0f} tokens a second.")
