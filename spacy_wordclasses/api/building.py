"""Pipelines from converted data and recipes, for the workflow."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_config, load_model_from_config

from spacy_wordclasses.annotation.annotator import Annotator
from spacy_wordclasses.api.data import PARTS, Parts, TaskData, by_task, read_task
from spacy_wordclasses.api.fitting import Training, add_component
from spacy_wordclasses.api.packaging import save_pipeline
from spacy_wordclasses.api.review import review
from spacy_wordclasses.api.scoring import judge_fully
from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.formats.docbin import docbin_bytes, read_docbin
from spacy_wordclasses.storage.outputs import write_bytes
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.catalogue import TASKS

BEST, BASELINE = "model-best", "without-classes"


def convert_task(task: str, parts: Parts, folder: Path, lang: str) -> dict[str, Any]:
    """Write the task's .spacy files. Returns the settings that its data asks for."""
    data = read_task(task, parts, blank(lang))
    for part in PARTS:
        if docs := getattr(data, part):
            write_bytes(folder / f"{part}.spacy", docbin_bytes(docs))
        else:
            (folder / f"{part}.spacy").unlink(missing_ok=True)
    return data.config


def read_part(folder: Path, part: str, vocab: Any) -> list[Doc]:
    file = folder / f"{part}.spacy"
    return list(read_docbin(file, vocab)) if file.exists() else []


def recipe_config(
    recipe: Path, task: str, lang: str, classes: Mapping[str, Path], component: Mapping[str, Any]
) -> Any:
    """The recipe, set to a language and classes. `component` overrides its task's settings."""
    config = load_config(recipe)
    if TASKS[task].factory not in config["components"]:
        raise WordClassesError(f"{recipe} has no [components.{TASKS[task].factory}].")
    config["nlp"]["lang"] = lang
    config["components"][TASKS[task].factory].update(component)
    config["paths"].update({p: str(classes[p]) for p in config["paths"].keys() & classes})
    return config


def _train_recipe(nlp: Language, names: list[str], task: str, data: TaskData) -> None:
    Training(nlp, names, {}, TASKS[task].score, TASKS[task].title).run(data.train, data.dev)


def build_task(
    task: str, corpus: Path, config: Any, folder: Path, *, baseline: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Train the recipe's pipeline, with a splitter and for relations their entities.

    With `baseline`, also the same without classes. Returns its scores and review on test data.
    """
    nlp, factory = load_model_from_config(config, auto_fill=True), TASKS[task].factory
    own = TaskData.of(lambda part: read_part(corpus, part, nlp.vocab))
    data = by_task({task: own})
    names = [name for name, part in nlp.pipeline if not isinstance(part, Annotator)]
    for name in ("sentences", "ner"):
        if TASKS[name].factory not in names and (name in data or name == "sentences"):
            found = data.get(name, TaskData())
            add_component(nlp, TASKS[name], found.train, found.dev, before=names[0])
    _train_recipe(nlp, names, task, own)
    plain = None
    if baseline:
        log.info("Training again without classes, for the report.")
        plain = _sourced(nlp, [(nlp, name) for name in nlp.pipe_names if name != factory])
        plain.add_pipe(factory, config=_settings(nlp, factory) | {"classes": []})
        _train_recipe(plain, [factory], task, own)
    component, scores, examples = judge_fully(nlp, TASKS[task], own.test, plain)
    nlp.meta["performance"] = {k: v for k, v in scores.items() if isinstance(v, float)}
    save_pipeline(nlp, folder / BEST)
    if plain:
        save_pipeline(plain, folder / BASELINE)
    else:
        shutil.rmtree(folder / BASELINE, ignore_errors=True)
    return scores, review(component, examples)


def _settings(nlp: Language, name: str) -> dict[str, Any]:
    settings = nlp.config.interpolate()["components"][name]
    return {key: value for key, value in settings.items() if key != "factory"}


def _sourced(first: Language, components: list[tuple[Language, str]]) -> Language:
    """A pipeline with the language and training settings of `first`."""
    config = first.config.interpolate()
    config["nlp"]["pipeline"] = []
    config["components"] = {}
    config["training"]["score_weights"] = {}
    nlp = load_model_from_config(config, vocab=first.vocab, auto_fill=True)
    for source, name in components:
        nlp.add_pipe(name, source=source)
    return nlp


def combine(pipelines: list[Path], target: Path) -> None:
    """One pipeline with each component of those. Of two with one name, it has the first."""
    sources = [spacy.load(pipelines[0])]
    sources += [spacy.load(path, vocab=sources[0].vocab) for path in pipelines[1:]]
    owners = {name: nlp for nlp in reversed(sources) for name in nlp.pipe_names}
    order = list(dict.fromkeys(name for nlp in sources for name in nlp.pipe_names))
    order.sort(key=lambda name: not isinstance(owners[name].get_pipe(name), Annotator))
    nlp = _sourced(sources[0], [(owners[name], name) for name in order])
    scores = (own.meta.get("performance", {}) for own in sources)
    nlp.meta["performance"] = {k: v for own in scores for k, v in own.items() if k != "speed"}
    save_pipeline(nlp, target)
