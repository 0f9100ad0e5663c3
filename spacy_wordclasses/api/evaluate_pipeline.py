"""Judging a pipeline on labelled data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.api.data import held_out_parts
from spacy_wordclasses.api.pipelines import component_of
from spacy_wordclasses.api.review import review
from spacy_wordclasses.api.scoring import judge_fully, score_lines
from spacy_wordclasses.formats.doc_relations import get_relations
from spacy_wordclasses.formats.labelled import read_data
from spacy_wordclasses.formats.semeval import NO_LABEL
from spacy_wordclasses.formats.unlabelled_docs import read_docs
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.wording import counted
from spacy_wordclasses.tasks.catalogue import TASKS


def _tested(name: str, docs: list[Doc]) -> list[Doc]:
    """The Docs that test a task. Entities with no labels only mark a relation's ends."""
    labels = {ent.label_ for doc in docs for ent in doc.ents}
    if (name == "ner" and labels == {NO_LABEL}) or (
        name == "relations" and not any(map(get_relations, docs))
    ):
        return []
    return list(filter(TASKS[name].teaches, docs))


def _test_docs(nlp: Language, paths: Sequence[Path], **reading: Any) -> dict[str, list[Doc]]:
    """For each task that the pipeline does. Any text tests word prediction."""
    found: dict[str, list[Doc]] = {name: [] for name in TASKS if component_of(nlp, TASKS[name])}
    if not found:
        raise WordClassesError("The pipeline has no component of ours. Use `spacy evaluate`.")
    needs_labels = found.keys() != {"prediction", "sentences"} and found.keys() != {"prediction"}
    for task, files in held_out_parts(paths):
        if "prediction" in found and task in (None, "prediction"):
            found["prediction"] += read_docs(files, nlp)
        if task != "prediction" and needs_labels:
            data = read_data(files, nlp, **reading)
            log.info(data.brief_account())
            for name in (name for name in found if task in (None, name) or name == "sentences"):
                found[name] += _tested(name, data.docs)
    tested = {name: docs for name, docs in found.items() if docs}
    if not tested or (tested.keys() == {"sentences"} != found.keys()):
        does = ", ".join(TASKS[name].title.lower() for name in found)
        raise WordClassesError(
            f"{', '.join(map(str, paths))} has no labels for what the pipeline does: {does}."
        )
    return tested


def _check_labels(component: Any, docs: list[Doc]) -> None:
    found = {ent.label_ for doc in docs for ent in doc.ents}
    if component.task.name == "relations":
        found = {relation["label"] for doc in docs for relation in get_relations(doc)}
    if unknown := sorted(found.difference(component.labels)):
        log.warning(f"The pipeline was not taught these labels of the data: {', '.join(unknown)}.")


def evaluate_pipeline(
    nlp: Language, paths: Sequence[Path], **reading: Any
) -> dict[str, dict[str, Any]]:
    """Each task's scores, with its "review" and "size"."""
    results = {}
    for name, docs in _test_docs(nlp, paths, **reading).items():
        component, scores, examples = judge_fully(nlp, TASKS[name], docs)
        if name in ("ner", "relations"):
            _check_labels(component, docs)
        results[name] = scores | {"review": review(component, examples), "size": len(docs)}
    return results


def flat_scores(results: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """All the tasks' in one, as spaCy gives scores."""
    scores = {key: value for own in results.values() for key, value in own.items()}
    del scores["review"], scores["size"]
    raw = [own["from_raw_text"] for own in results.values() if "from_raw_text" in own]
    scores["speed"] = min(own["speed"] for own in results.values())
    return scores | (
        {"from_raw_text": {k: v for own in raw for k, v in own.items()}} if raw else {}
    )


def result_lines(results: dict[str, dict[str, Any]], most_labels: int = 10) -> list[str]:
    lines = []
    for name, own in results.items():
        lines += score_lines(name, own, counted(own["size"], "record"))
        labels = [] if own.get("word_per_set") else own["review"]["labels"]
        for row in labels[:most_labels] if len(labels) > 1 else ():
            lines.append(f"  {100 * row['f']:5.1f}%  {row['label']} ({row['count']:,})")
        if len(labels) > most_labels:
            lines.append(f"  Those are the {most_labels} weakest of {len(labels):,} labels.")
    return lines
