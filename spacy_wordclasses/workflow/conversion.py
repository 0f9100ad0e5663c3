"""The first step: a data folder becomes `corpus/`. What has not changed is left byte for byte."""

import hashlib
import random
from pathlib import Path
from typing import Any

from spacy_wordclasses.formats.files import labelled_files, text_files
from spacy_wordclasses.storage.outputs import write_bytes
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.workflow.layout import claim, read_json, settings_file, write_json

_PARTS = ("train", "dev", "test", "sets")


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def _folders(data: Path, name: str) -> list[Path]:
    return [folder for folder in sorted(data.iterdir()) if folder.name.lower() == name]


def _parts(data: Path, task: str) -> dict[str, Path]:
    files, parts = labelled_files(_folders(data, task)), dict[str, Path]()
    for file in files:
        if (part := file.name.lower().split(".")[0]) in _PARTS and parts.setdefault(
            part, file
        ) != file:
            raise WordClassesError(
                f"Both {parts[part]} and {file} could be the {part} file. Keep one."
            )
    if files and (missing := [part for part in ("train", "test") if part not in parts]):
        raise WordClassesError(f"{data / task} has no file named {missing[0]}.*")
    return parts


def _convert_task(task: str, parts: dict[str, Path], folder: Path, lang: str) -> dict[str, Any]:
    """Write the task's .spacy files, and return what training needs to know of them."""
    from spacy_wordclasses.counting.tokenizing import blank
    from spacy_wordclasses.formats.docbin import docbin_bytes
    from spacy_wordclasses.formats.labelled import read_labelled
    from spacy_wordclasses.formats.unlabelled_docs import read_docs
    from spacy_wordclasses.tasks.prediction.confusion_sets import read_sets

    nlp, overrides = blank(lang), dict[str, Any]()
    docs = {
        part: list(read_docs([file], nlp)) if task == "prediction" else read_labelled(file, nlp)
        for part, file in parts.items()
        if part != "sets"
    }
    if "dev" not in docs:
        docs["all"] = docs["train"]
        if len(docs["all"]) < 2:
            raise WordClassesError(
                f"{parts['train']} is too short to spare a sentence for dev data."
            )
        shuffled = random.Random(0).sample(docs["all"], len(docs["all"]))
        tenth = max(len(shuffled) // 10, 1)
        docs["dev"], docs["train"] = shuffled[:tenth], shuffled[tenth:]
    if task == "prediction":
        if "sets" in parts:
            overrides["sets"] = read_sets(parts["sets"])
        has_verbs = any(
            token.pos_ == "VERB" and token.lemma for doc in docs["train"] for token in doc
        )
        if "sets" in parts or not has_verbs:
            overrides |= {"target": "lower", "pos": None}
    (folder / "all.spacy").unlink(missing_ok=True)
    for part, own in docs.items():
        write_bytes(folder / f"{part}.spacy", docbin_bytes(own))
    log.info(f"{task}: " + ", ".join(f"{len(own):,} {part}" for part, own in docs.items()))
    return {"overrides": overrides, "refit": "all" in docs}


def convert(data: Path, output: Path, lang: str) -> None:
    if not data.is_dir():
        raise WordClassesError(f"The data folder {data} does not exist.")
    texts, tasks = text_files(_folders(data, "text")), {task: _parts(data, task) for task in TASKS}
    if not (texts or any(tasks.values())):
        raise WordClassesError(f"{data} has none of the folders text, {', '.join(TASKS)}.")
    if not texts and lang != "en":
        raise WordClassesError(
            f"No classes are bundled for {lang!r}, so {data / 'text'} needs unlabelled text for"
            " `wordclasses lda` and `wordclasses brown`."
        )
    claim(output)
    files = {str(file.resolve()): _digest(file) for file in texts}
    write_json(settings_file(output, "text"), {"lang": lang, "files": files})
    for task, parts in tasks.items():
        settings = settings_file(output, task)
        source = {"lang": lang, "files": {part: _digest(file) for part, file in parts.items()}}
        for folder in (settings.parent, output / "pipelines" / task):  # later steps depend on them
            folder.mkdir(parents=True, exist_ok=True)
        written = [settings.with_name(f"{part}.spacy") for part in ("train", "dev", "test", "all")]
        unchanged = source.items() <= (read_json(settings) or {}).items()
        if not parts:
            for file in (settings, *written):
                file.unlink(missing_ok=True)
        elif not (unchanged and all(file.exists() for file in written[:3])):
            write_json(settings, source | _convert_task(task, parts, settings.parent, lang))
