"""The papers' experiments, and the report of whatever is up to date."""

from pathlib import Path
from typing import Any

from spacy_wordclasses.api import paper
from spacy_wordclasses.report.scores import write_report
from spacy_wordclasses.storage.folders import read_json, write_json
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.workflow.layout import (
    classes_files,
    counts_file,
    is_current,
    made_from,
    review_file,
    settings_file,
    tasks_in,
)


def _paper_file(output: Path) -> Path:
    return output / "paper" / "results.json"


def _lang(output: Path) -> str:
    return read_json(settings_file(output, "text"))["lang"]


def experiments(output: Path, configs: Path, sizes: list[int]) -> None:
    settings = {task: settings_file(output, task) for task in tasks_in(output)}
    runs = paper.Experiments(
        _lang(output),
        {task: file.parent for task, file in settings.items()},
        {task: read_json(file)["config"] for task, file in settings.items()},
        counts_file(output),
        classes_files(output),
        configs / "paper",
        output / "paper",
    )
    inputs = made_from(output, [*settings.values(), *sorted(runs.recipes.glob("*.cfg"))])
    write_json(_paper_file(output), paper.paper(runs, sizes) | {"made_from": inputs})


def _if_current(output: Path, file: Path) -> Any:
    result = read_json(file)
    if result and not is_current(output, result):
        log.warning(
            f"The report leaves out {file}: its data, classes or recipe have since changed."
        )
        return None
    return result


def report(output: Path) -> None:
    found = {
        task: _if_current(output, output / "metrics" / f"{task}.json") for task in tasks_in(output)
    }
    metrics = {
        task: own | {"review": read_json(review_file(output, task))}
        for task, own in found.items()
        if own
    }
    page = output / "report" / "index.html"
    write_report(page, _lang(output), metrics, _if_current(output, _paper_file(output)))
    log.info(f"Wrote {page}.")
