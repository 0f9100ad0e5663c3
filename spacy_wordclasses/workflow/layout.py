"""The folders of the workflow's output."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import srsly

from spacy_wordclasses.storage.outputs import write_bytes
from spacy_wordclasses.support.errors import WordClassesError

CLASSES = ("lda", "brown", "topical")
_FOLDERS = ("corpus", "counts", "classes", "pipelines", "metrics", "packages", "report", "paper")
_MARK = ".wordclasses"


def read_json(path: Path) -> Any:
    """The file's content, or None if there is no file."""
    return srsly.read_json(path) if path.is_file() else None


def write_json(path: Path, content: Any) -> None:
    write_bytes(path, srsly.json_dumps(content, indent=2).encode())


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


@contextmanager
def scratch(beside: Path) -> Iterator[Path]:
    """An empty folder on the same disk. What a killed run left there is cleared away."""
    folder = beside.with_name(f".{beside.name}.part")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def replace_folder(target: Path, finished: Path) -> None:
    """Put a whole folder in the place of `target`. The old one is left beside `finished`."""
    if target.exists():
        target.rename(finished.with_name("replaced"))
    finished.rename(target)
