"""Training a task's pipeline, and the same without classes to show what they are worth."""

import shutil
from pathlib import Path
from typing import Any

from spacy.training.initialize import init_nlp
from spacy.training.loop import (
    create_evaluation_callback,
    create_train_batches,
    train_while_improving,
)
from spacy.training.loop import train as run_training
from spacy.util import load_config, registry, resolve_dot_names

from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.workflow.layout import (
    CLASSES,
    read_json,
    replace_folder,
    scratch,
    settings_file,
    write_json,
)


def task_config(recipe: Path, task: str, output: Path, **component: Any) -> Any:
    """The recipe, set to the workflow's data and classes. `component` overrides settings."""
    settings, config = read_json(settings_file(output, task)), load_config(recipe)
    config["nlp"]["lang"] = settings["lang"]
    config["components"][TASKS[task].factory].update(settings["overrides"] | component)
    for kind in config["paths"].keys() & CLASSES:
        config["paths"][kind] = str(output / "classes" / kind)
    for part in ("train", "dev"):
        config["paths"][part] = str(output / "corpus" / task / f"{part}.spacy")
    return config


def _best_steps(config: Any) -> int:
    """Train without saving, and return the number of steps that was best on dev data."""
    nlp = init_nlp(config.copy())
    filled = nlp.config.interpolate()
    settings = registry.resolve(filled["training"])
    train, dev = resolve_dot_names(filled, [settings["train_corpus"], settings["dev_corpus"]])
    limits = ("dropout", "eval_frequency", "accumulate_gradient", "patience", "max_steps")
    *_, (_, last, _) = train_while_improving(
        nlp,
        settings["optimizer"],
        create_train_batches(nlp, train, settings["batcher"], settings["max_epochs"]),
        create_evaluation_callback(nlp, dev, settings["score_weights"]),
        exclude=settings["frozen_components"],
        annotating_components=settings["annotating_components"],
        before_update=settings["before_update"],
        **{name: settings[name] for name in limits},
    )
    return max(last["checkpoints"], key=lambda checkpoint: checkpoint[0])[1] + 1


def _train(config: Any, refit: bool, target: Path) -> None:
    """With `refit`, dev data only sets the number of steps, and the model trains on it as well."""
    if refit:
        training = config["training"]
        if training["max_epochs"] != 1:
            steps = _best_steps(config)
            training.update(max_steps=steps - 1, patience=0, eval_frequency=steps)
            training["max_epochs"] = training["max_epochs"] if steps > 1 else 1
        config["paths"]["train"] = str(Path(config["paths"]["train"]).with_name("all.spacy"))
    with scratch(target) as folder:
        run_training(init_nlp(config), folder)
        trained = folder / ("model-last" if refit else "model-best")
        if refit:  # its dev scores would be on data that it was trained on
            write_json(
                trained / "meta.json", read_json(trained / "meta.json") | {"performance": {}}
            )
        replace_folder(target, trained)


def train(task: str, output: Path, configs: Path, baseline: bool) -> None:
    recipe, folder = configs / f"{task}.cfg", output / "pipelines" / task
    refit = read_json(settings_file(output, task))["refit"]
    _train(task_config(recipe, task, output), refit, folder / "model-best")
    if baseline:
        log.info("Training again without classes, for the report.")
        _train(task_config(recipe, task, output, classes=[]), refit, folder / "without-classes")
    else:
        shutil.rmtree(folder / "without-classes", ignore_errors=True)
