"""The workflow's test scores, as the mean and standard deviation of three seeds.

    python -m benchmarks.scores OUTPUT WORK [--tasks ner relations]

OUTPUT is the folder that `spacy project run all` wrote. Its data and classes are used again.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.tasks import CONFIGS
from benchmarks.timing import print_row
from spacy_wordclasses.api.building import build_task, recipe_config
from spacy_wordclasses.storage.folders import read_json
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.workflow.layout import classes_files, settings_file, tasks_in

SEEDS = 3


def scores(task: str, output: Path, work: Path, seed: int) -> list[float]:
    """With classes, without, and from raw text. The workflow's own run is seed 0."""
    found = read_json(output / "metrics" / f"{task}.json") if seed == 0 else None
    if not found:
        settings = read_json(corpus := settings_file(output, task))
        recipe, classes = CONFIGS / f"{task}.cfg", classes_files(output)
        config = recipe_config(recipe, task, settings["lang"], classes, settings["config"])
        config["system"]["seed"] = seed
        found, _ = build_task(task, corpus.parent, config, work / task, baseline=True)
    parts = (found, found["without_classes"], found.get("from_raw_text", {}))
    return [100 * part.get(TASKS[task].score, np.nan) for part in parts]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--tasks", nargs="+")
    args = parser.parse_args()
    print_row("Task", "Score", "Without classes", "From raw text")
    for task in args.tasks or tasks_in(args.output):
        runs = np.array([scores(task, args.output, args.work, seed) for seed in range(SEEDS)])
        print_row(task, *(f"{own.mean():.2f} ± {own.std(ddof=1):.2f}" for own in runs.T))
