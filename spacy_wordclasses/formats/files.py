"""Which files a user's paths stand for."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from spacy_wordclasses.classes.other_tools import FORMATS as EXPORTS
from spacy_wordclasses.formats.brat import companion
from spacy_wordclasses.storage.archive import is_archive
from spacy_wordclasses.storage.inputs import read_start
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log

ANNOTATED = rb'\s*(# global.columns.*\s+)?(# |\{")wordclasses'  # how an output of annotate begins
PAGE = rb"(?s).{0,400}content=\"spacy-wordclasses"
_OUTPUTS = (ANNOTATED, PAGE, *(beginning for _, beginning in EXPORTS.values()))
_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")
_NOTES = re.compile(r"(readme|licen[cs]e|citation)(\.\w+)?|.*\.md", re.IGNORECASE)
_BRAT_SETTINGS = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")


def is_hidden(name: str) -> bool:
    """Files that a file manager or editor leaves in a folder."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _CLUTTER


def find_files(
    paths: Iterable[PathLike], unwanted: Callable[[Path], bool] = lambda path: False
) -> list[Path]:
    """Each file once: those named, and in folders at any depth, those not hidden or `unwanted`."""
    files: dict[Path, Path] = {}
    entered: set[Path] = set()

    def visit(path: Path) -> None:
        if not path.exists():
            raise WordClassesError(f"{path} does not exist.")
        if not path.is_dir():
            files.setdefault(path.resolve(), path)
        elif path.resolve() not in entered:
            entered.add(path.resolve())
            for name in sorted(os.listdir(path)):
                if not (is_hidden(name) or unwanted(path / name)):
                    visit(path / name)

    for path in paths:
        visit(Path(path))
    return list(files.values())


def is_pipeline(path: Path) -> bool:
    return (path / "config.cfg").is_file() and (path / "meta.json").is_file()


def is_our_output(path: Path) -> bool:
    """Counts, classes, pages, exports, annotated text, pipelines, and the workflow's folder."""
    if path.is_dir():
        return is_pipeline(path) or (path / ".wordclasses").is_file()
    start = read_start(path, 4096)
    return is_archive(path) or any(re.match(beginning, start) for beginning in _OUTPUTS)


def _input_files(paths: Iterable[PathLike], is_companion: Callable[[Path], bool]) -> list[Path]:
    def unwanted(path: Path) -> bool:
        if ours := is_our_output(path):
            log.warning(f"Skipping {path}: it is an output of ours. Name it to have it read.")
        return ours or is_companion(path) or path.name in _BRAT_SETTINGS

    return find_files(paths, unwanted)


def text_files(paths: Iterable[PathLike]) -> list[Path]:
    """In a folder, our own outputs and brat's annotation are passed over."""
    return _input_files(paths, lambda path: path.suffix.lower() == ".ann")


def labelled_files(paths: Iterable[PathLike]) -> list[Path]:
    """In a folder, our own outputs and notes are passed over. A brat document is its .ann file."""

    def is_not_data(path: Path) -> bool:
        is_unannotated = (
            path.suffix == ".txt" and has_brat(path.parent) and not companion(path, ".ann")
        )
        if unwanted := is_unannotated or bool(_NOTES.fullmatch(path.name)):
            log.warning(f"Skipping {path}: it is not labelled data. Name it to have it read.")
        return unwanted

    has_brat = cache(lambda folder: any(folder.glob("*.ann")))
    files = _input_files(paths, is_not_data)
    annotations = {f: companion(f, ".ann") for f in files if f.suffix.lower() == ".txt"}
    return list(dict.fromkeys(annotations.get(file) or file for file in files))
