"""Training and scoring each component that some data can teach."""

from collections.abc import Collection
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from spacy_wordclasses.api import parser as parsing
from spacy_wordclasses.api.cross_validation import cross_validate, curve_lines
from spacy_wordclasses.api.data import TaskData
from spacy_wordclasses.api.fitting import Training, split_off_dev, task_training
from spacy_wordclasses.api.pipelines import annotators_in, component_of
from spacy_wordclasses.api.scoring import judge, judge_fully, score_lines
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.wording import counted
from spacy_wordclasses.tasks.catalogue import TASKS

_THRESHOLDS, _TELLING_ENTITIES, _LEAST_GAIN = (0.15, 0.35), 300, 0.005


def _scored_part(data: TaskData) -> tuple[str, int]:
    """The name and size of the part that the scores are on."""
    if data.test or data.dev:
        return "test" if data.test else "dev", len(data.test or data.dev)
    return "held-out", len(split_off_dev(data.train)[1])


def _train_parser(
    nlp: Language, data: TaskData, prefixes: Collection[str], seed: int
) -> dict[str, Any]:
    read = [prefix for prefix in prefixes if prefix in parsing.PREFIXES]
    scores = parsing.add_parser(nlp, data.train, data.dev, read, seed=seed)
    scores = parsing.score_parser(nlp, data.test) if data.test else scores
    return {key: scores.get(key) for key in ("dep_uas", "dep_las")}


def check_adaptable(nlp: Language, data: dict[str, TaskData]) -> None:
    for task in map(TASKS.__getitem__, data):
        parts: list[Any] = [part for _, part in nlp.pipeline if getattr(part, "task", None) is task]
        if len(parts) > 1:
            names = " and ".join(part.name for part in parts)
            raise WordClassesError(f"`from` has {names} for one task. Keep one of them, and save.")
        if parts and not getattr(parts[0].learners[parts[0].cfg["learner"]], "resumes", True):
            raise WordClassesError(
                f"{parts[0].name} is a {parts[0].cfg['learner']} model, which cannot learn more."
                " Remove it from the pipeline, and a new one is trained."
            )


def _respell_labels(component: Any, docs: list[Doc]) -> None:
    """Entity labels that differ only in letter case from the pipeline's own are those."""
    known = {label.lower(): label for label in component.labels}
    for doc in docs:
        ents = [Span(doc, e.start, e.end, known.get(e.label_.lower(), e.label_)) for e in doc.ents]
        doc.set_ents(ents, default="unmodified")


def _place(nlp: Language, name: str) -> str | None:
    """The component that a task's new one must come before."""
    later = list(TASKS.values())[list(TASKS).index(name) + 1 :]
    return next((part.name for task in later if (part := component_of(nlp, task))), None)


def _choose_threshold(nlp: Language, dev: list[Doc]) -> dict[str, Any]:
    """Dev data with newer or rarer names than training had needs a lower one. Gives its scores."""
    ner = component_of(nlp, task := TASKS["ner"])
    usual, found = ner.threshold, {}
    for threshold in dict.fromkeys([usual, *_THRESHOLDS]):
        ner.threshold = threshold
        found[threshold] = judge(nlp, task, dev).scores
    ner.threshold = max(found, key=lambda t: found[t][task.score] + _LEAST_GAIN * (t == usual))
    if ner.threshold != usual:
        log.info(f"The entities' threshold is {ner.threshold}, which suits the dev data.")
    return found[ner.threshold]


def _is_ruled(nlp: Language) -> bool:
    return any(nlp.get_pipe_meta(name).factory.endswith("_ruler") for name in nlp.pipe_names)


def _train_task(
    nlp: Language, name: str, data: TaskData, config: dict[str, Any], seed: int
) -> tuple[Training, dict[str, Any]]:
    """Returns its scores on test data, or else on those that it stopped by."""
    task = TASKS[name]
    if not component_of(nlp, task):
        nlp.add_pipe(task.factory, config=data.config | config, before=_place(nlp, name))
    elif name == "ner":
        _respell_labels(component_of(nlp, task), data.train + data.dev + data.test)
    training = task_training(nlp, task, seed=seed)
    scores = training.run(data.train, data.dev)
    if name == "ner" and sum(len(doc.ents) for doc in data.dev) >= _TELLING_ENTITIES:
        scores = _choose_threshold(nlp, data.dev)
    elif data.dev and _is_ruled(nlp):
        scores = judge(nlp, task, data.dev).scores
    return training, judge_fully(nlp, task, data.test).scores if data.test else scores


def train_components(
    nlp: Language,
    data: dict[str, TaskData],
    *,
    parser: bool,
    warm_start: bool,
    folds: int,
    seed: int,
) -> tuple[list[str], dict[str, Any]]:
    """Add or adapt a component for each task of `data`, and a splitter.

    Returns their scores in words, and the results of cross-validation.
    """
    lines, validated, performance = [], {}, dict(nlp.meta.get("performance", {}))
    prefixes = [annotator.prefix for annotator in annotators_in(nlp)]
    if "sentences" not in data and not component_of(nlp, TASKS["sentences"]):
        nlp.add_pipe(TASKS["sentences"].factory, before=_place(nlp, "sentences"))
        lines.append("Sentence boundaries: the data marks none, so punctuation rules serve.")
    for name, own in data.items():
        task, (part, size) = TASKS[name], _scored_part(own)
        config: dict[str, Any] = {} if prefixes else {"classes": []}
        config |= {"warm_start": warm_start} if name == "ner" else {}
        training, scores = _train_task(nlp, name, own, config, seed)
        performance |= scores
        if size:
            lines += score_lines(name, scores, counted(size, f"{part} record"))
        else:
            lines.append(f"{task.title}: there is too little data to hold any out for a score.")
        if name == "ner" and _is_ruled(nlp) and part == "held-out":
            lines.append("  That is the recognizer's alone, without the pipeline's rules.")
        if folds and name not in ("sentences", "prediction"):
            validated[name] = cross_validate(nlp, task, training, own.train, folds, seed)
            lines += curve_lines(validated[name])
        if name == "morphology" and parser:
            performance |= (parsed := _train_parser(nlp, own, prefixes, seed))
            lines.append(f"Parser: LAS on {part} data: {100 * (parsed[parsing.SCORE] or 0):.1f}%.")
    nlp.meta["performance"] = {
        k: v for k, v in performance.items() if isinstance(v, float) and k != "speed"
    }
    if "relations" in data and not component_of(nlp, TASKS["ner"]):
        lines.append(
            "The data's entities have no labels, so set doc.ents before relations are sought."
        )
    return lines, {name: own for name, own in validated.items() if own}
