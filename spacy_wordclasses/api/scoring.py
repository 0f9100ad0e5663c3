"""Scoring a pipeline on held-out Docs."""

import time
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.api.pipelines import component_of
from spacy_wordclasses.formats.multiwords import as_written
from spacy_wordclasses.tasks.bootstrap import difference
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.tasks.component import TaskComponent
from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.inputs import bare
from spacy_wordclasses.tasks.scoring import as_table

_SHOWN_SETS = 60


class Judged(NamedTuple):
    """A component's scores on the true tokens, and its `scored_examples`."""

    component: Any
    scores: dict[str, Any]
    examples: list[Example]

    def table(self) -> np.ndarray:
        """Each example's counts."""
        task, settings = self.component.task, self.component.cfg
        counts = [task.count(example, **settings) for example in self.examples]
        return as_table(counts, by_label=task.averages_labels)


def _unneeded(nlp: Language, component: TaskComponent) -> list[str]:
    """What changes neither its input nor its output is left out, so that its speed is its own."""
    if component.reads() and not component.task.takes_gold:
        return []
    kept = (component.task, TASKS["sentences"])
    return [
        name
        for name, part in nlp.pipeline
        if name == "parser" or (isinstance(part, TaskComponent) and part.task not in kept)
    ]


def judge(nlp: Language, task: Task, docs: list[Doc]) -> Judged:
    component = component_of(nlp, task)
    with nlp.select_pipes(disable=_unneeded(nlp, component)):
        inputs = [doc.copy() if task.takes_gold else bare(doc) for doc in docs]
        nlp(inputs[0].copy())  # loading is not timed
        start = time.perf_counter()
        predicted = list(nlp.pipe(inputs))
        speed = sum(map(len, docs)) / (time.perf_counter() - start)
    examples = list(
        map(Example, map(bare, docs) if task.takes_gold else predicted, docs, strict=True)
    )
    scores = component.score(examples) | {"speed": speed}
    return Judged(component, scores, component.scored_examples(examples))


def _from_raw_text(nlp: Language, task: Task, docs: list[Doc]) -> dict[str, Any] | None:
    """With the pipeline's own tokens for morphology, and its own entities for relations."""
    component = component_of(nlp, task)
    if task.name == "morphology":  # "du" must get its merged analysis
        docs = [as_written(doc, lambda form: len(nlp.make_doc(form)) == 1) for doc in docs]
        return component.score(map(Example, nlp.pipe(doc.text for doc in docs), docs, strict=True))
    if task.name == "relations" and component_of(nlp, TASKS["ner"]):
        return component.scorer(list(map(Example, nlp.pipe(map(bare, docs)), docs, strict=True)))
    return None


def judge_fully(
    nlp: Language, task: Task, docs: list[Doc], without_classes: Language | None = None
) -> Judged:
    """Its scores also have those from raw text, and the gain over another pipeline."""
    judged = judge(nlp, task, docs)
    if raw := _from_raw_text(nlp, task, docs):
        judged.scores["from_raw_text"] = raw
    if without_classes:
        plain = judge(without_classes, task, docs)
        gain = difference(judged.table(), plain.table())
        judged.scores["without_classes"] = {
            task.score: plain.scores[task.score],
            "difference": gain,
        }
    return judged


def _percent(score: float | None) -> str:
    return "not known (it has no example)" if score is None else f"{100 * score:.1f}%"


def score_lines(name: str, scores: dict[str, Any], where: str) -> list[str]:
    task, given = TASKS[name], ", given the true entities" if name == "relations" else ""
    lines = [f"{task.title}: {task.measure} on {where}{given}: {_percent(scores.get(task.score))}."]
    if raw := scores.get("from_raw_text"):
        lines.append(f"  From raw text: {_percent(raw[task.score])}.")
    if missed := scores.get("rel_out_of_reach"):
        lines.append(f"  Relations that are out of reach, and count as missed: {missed:,}.")
    sets = list((scores.get("word_per_set") or {}).items())
    for members, own in sets[:_SHOWN_SETS]:
        both = f"{100 * own['acc']:5.1f}%, majority {100 * own['baseline']:5.1f}%"
        lines.append(f"  {both}  {members} ({own['count']:,})")
    if len(sets) > _SHOWN_SETS:
        lines.append(f"  Those are the {_SHOWN_SETS} weakest of {len(sets):,} sets.")
    return lines
