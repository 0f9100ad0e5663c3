"""The folders of the workflow's output, and what each result there was made from."""

import hashlib
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spacy_wordclasses.storage.folders import read_json
from spacy_wordclasses.storage.outputs import write_bytes
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.processes import run_jobs
lazy from spacy_wordclasses.api.data import FOLDER_TASKS

CLASSES = ("lda", "brown", "topical")
_FOLDERS = ("corpus", "counts", "classes", "pipelines", "metrics", "packages", "report", "paper")
_MARK = ".wordclasses"
_LARGE_DATA = 2_000_000  # bytes; for less, starting workers costs more than it saves
_TASK_BYTES = 2_000_000_000  # of memory, besides what grows with the data


def claim(output: Path) -> None:
    """Mark `output` as the workflow's, unless the workflow would overwrite something else in it."""
    if not (output / _MARK).exists():
        if taken := [
            name for name in _FOLDERS if (output / name).is_file() or any((output / name).glob("*"))
        ]:
            raise WordClassesError(
                f"{output} already holds {', '.join(taken)}, which this workflow did not write."
                " Choose another --vars.output."
            )
        write_bytes(output / _MARK, b"The workflow of spacy-wordclasses writes here.\n")


def settings_file(output: Path, name: str) -> Path:
    """What `convert` found for a task, or for "text". A task without this file is passed over."""
    return output / "corpus" / name / "settings.json"


def tasks_in(output: Path) -> list[str]:
    """Those that the data folder has, in the order in which their components run."""
    return [task for task in FOLDER_TASKS if settings_file(output, task).exists()]


def for_each_task(title: str, jobs: list[tuple[list[Path], Callable[[], object]]]) -> None:
    """Run the jobs, each given with its data files. Large ones run side by side."""
    data = sum(file.stat().st_size for files, _ in jobs for file in files)
    workers = min(limits.thread_count(None), limits.memory_bytes() // (_TASK_BYTES + 100 * data))
    run_jobs(title, [job for _, job in jobs], workers if data > _LARGE_DATA else 1)


def review_file(output: Path, task: str) -> Path:
    return output / "pipelines" / task / "review.json"


def classes_files(output: Path) -> dict[str, Path]:
    return {prefix: output / "classes" / prefix for prefix in CLASSES}


def counts_file(output: Path) -> Path:
    return output / "counts" / "text"


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def made_from(output: Path, files: list[Path], **settings: Any) -> dict[str, Any]:
    """What to store with a result. It is stale once `is_current` says no."""
    text = read_json(settings_file(output, "text"))
    return {
        "release": version("spacy-wordclasses"),
        "text": [text["lang"], *text["files"].values()],
        "files": {str(file): file_digest(file) if file.is_file() else None for file in files},
        "settings": settings,
    }


def is_current(output: Path, result: dict[str, Any] | None) -> bool:
    """Whether the text and the files that a result was made from are still the same."""
    stored = (result or {}).get("made_from")
    return stored is not None and stored == made_from(
        output, list(map(Path, stored["files"])), **stored["settings"]
    )
