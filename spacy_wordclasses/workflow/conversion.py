"""The first step: a data folder becomes `corpus/`. What has not changed is left byte for byte."""

import os
import shutil
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spacy_wordclasses.api.building import convert_task
from spacy_wordclasses.api.data import FOLDER_TASKS, TEXT, Parts, list_data_folder
from spacy_wordclasses.storage.folders import read_json, write_json
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.workflow.layout import claim, file_digest, for_each_task, settings_file


def _check_exists(data: Path) -> None:
    """The steps run in the project's folder, wherever the command was typed."""
    if not data.is_dir():
        meant = Path(os.environ.get("PWD", "."), data)
        hint = f" Did you mean {meant}?" if meant.is_dir() else ""
        where = "" if data.is_absolute() else f" A relative path starts from {Path.cwd()}.{hint}"
        raise WordClassesError(f"The data folder {data} does not exist.{where}")


def _convert_task(task: str, parts: Parts, output: Path, source: dict[str, Any]) -> None:
    settings = settings_file(output, task)
    config = convert_task(task, parts, settings.parent, source["lang"]) if parts else None
    (output / "metrics" / f"{task}.json").unlink(missing_ok=True)
    if parts:
        write_json(settings, source | {"config": config})
    else:
        shutil.rmtree(settings.parent, ignore_errors=True)


def convert(data: Path, output: Path, lang: str) -> None:
    _check_exists(data)
    texts, tasks = list_data_folder(data)
    if not (texts or tasks):
        raise WordClassesError(f"{data} has none of the folders text, {', '.join(FOLDER_TASKS)}.")
    if not texts and lang != "en":
        raise WordClassesError(
            f"No classes are bundled for {lang!r}, so {data / TEXT} needs unlabelled text. To train"
            " without any, use `wordclasses train`."
        )
    if lacking := [task for task, parts in tasks.items() if "test" not in parts]:
        raise WordClassesError(f"{data / lacking[0]} has no file named test.*")
    claim(output)
    jobs: list[Any] = []
    for task in FOLDER_TASKS:
        settings, parts = settings_file(output, task), tasks.get(task, {})
        files = {
            part: [file_digest(own) for file in parts[part] for own in _with_text(file)]
            for part in parts
        }
        source = {"lang": lang, "files": files, "release": version("spacy-wordclasses")}
        is_whole = all(
            settings.with_name(f"{part}.spacy").exists() for part in parts if part != "sets"
        )
        if not (is_whole and source.items() <= (read_json(settings) or {}).items()):
            own = [file for files in parts.values() for file in files]
            jobs.append((own, partial(_convert_task, task, parts, output, source)))
    for_each_task("Converting", jobs[::-1])  # prediction's text is the largest, so it goes first
    digests = {str(file.resolve()): file_digest(file) for file in texts}
    write_json(settings_file(output, TEXT), {"lang": lang, "files": digests})


def _with_text(file: Path) -> list[Path]:
    """A brat document is two files."""
    text = file.with_suffix(".txt")
    return [file, text] if file.suffix == ".ann" and text.exists() else [file]
