"""Writing a folder so that a failure loses nothing, and small files of our own in it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import srsly

from spacy_wordclasses.storage.outputs import write_bytes


def read_json(path: Path) -> Any:
    """The file's content, or None if there is no file."""
    return srsly.read_json(path) if path.is_file() else None


def write_json(path: Path, content: Any) -> None:
    write_bytes(path, srsly.json_dumps(content, indent=2).encode())


@contextmanager
def scratch(beside: Path) -> Iterator[Path]:
    """An empty folder on the same disk. What a killed run left there is cleared away."""
    folder = beside.resolve().with_name(f".{beside.resolve().name}.part")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def replace_folder(target: Path, finished: Path) -> None:
    """Put a whole folder in the place of `target`. The old one is left beside `finished`."""
    target = target.resolve()
    if target.exists():
        target.rename(finished.with_name("replaced"))
    finished.rename(target)
