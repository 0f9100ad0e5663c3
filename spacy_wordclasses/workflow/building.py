"""Training, scoring and packaging each task's pipeline, and the one that combines them."""

from functools import partial
from pathlib import Path

from spacy_wordclasses.api.building import BASELINE, BEST, build_task, combine, recipe_config
from spacy_wordclasses.api.packaging import build_wheel
from spacy_wordclasses.api.scoring import score_lines
from spacy_wordclasses.storage.folders import read_json, write_json
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.workflow.layout import (
    classes_files,
    for_each_task,
    made_from,
    review_file,
    settings_file,
    tasks_in,
)

CORE = "core"
_SLOWEST_FIRST = ("morphology", "ner", "prediction", "relations")  # so that workers end together


def _train(task: str, output: Path, configs: Path, baseline: bool) -> None:
    recipe, settings = configs / f"{task}.cfg", settings_file(output, task)
    found, classes = read_json(settings), classes_files(output)
    config = recipe_config(recipe, task, found["lang"], classes, found["config"])
    used = [file for prefix, file in classes.items() if prefix in config["paths"]]
    inputs = made_from(output, [recipe, settings, *used], baseline=baseline)
    metrics, folder = output / "metrics" / f"{task}.json", output / "pipelines" / task
    is_there = (folder / BEST).is_dir() and (folder / BASELINE).is_dir() == baseline
    if not (is_there and (read_json(metrics) or {}).get("made_from") == inputs):
        scores, review = build_task(task, settings.parent, config, folder, baseline=baseline)
        write_json(review_file(output, task), review)
        write_json(metrics, scores | {"made_from": inputs})
        log.info("\n".join(score_lines(task, scores, "test data")))


def _combine(tasks: list[str], output: Path) -> None:
    pipelines = [output / "pipelines" / task / BEST for task in tasks]
    folder = output / "pipelines" / CORE
    inputs = made_from(output, [output / "metrics" / f"{task}.json" for task in tasks])
    if not ((folder / BEST).is_dir() and read_json(folder / "made_from.json") == inputs):
        combine(pipelines, folder / BEST)
        write_json(folder / "made_from.json", inputs)


def _package(task: str, output: Path, name: str, version: str) -> None:
    """The wheel is `<lang>_<name>_<task>`, and is the only one in its folder."""
    pipeline, folder = output / "pipelines" / task / BEST, output / "packages" / task
    record = pipeline.with_name("packaged.json")
    inputs = made_from(
        output, sorted(filter(Path.is_file, pipeline.glob("*/model"))), name=name, version=version
    )
    if not (any(folder.glob("*.whl")) and read_json(record) == inputs):
        wheel = build_wheel(pipeline, folder, f"{name}_{task}", version)
        for older in set(folder.glob("*.whl")) - {wheel}:
            older.unlink()
        write_json(record, inputs)
        log.info(f"Wrote {wheel}.")


def _build_one(
    task: str, output: Path, configs: Path, baseline: bool, name: str, version: str
) -> None:
    _train(task, output, configs, baseline)
    _package(task, output, name, version)


def build(
    wanted: str, output: Path, configs: Path, baseline: bool, name: str, version: str
) -> None:
    """One task, or "all" of those that there is data for. What is up to date is not made again."""
    tasks = [task for task in tasks_in(output) if wanted in (task, "all")]
    if not tasks:
        log.warning(
            f"The data folder has no {'labelled data' if wanted == 'all' else wanted + '/'}."
        )
    for_each_task(
        "Training",
        [
            (
                [settings_file(output, task).with_name("train.spacy")],
                partial(_build_one, task, output, configs, baseline, name, version),
            )
            for task in sorted(tasks, key=_SLOWEST_FIRST.index)
        ],
    )
    if tasks and wanted == "all":
        _combine(tasks, output)
        _package(CORE, output, name, version)
