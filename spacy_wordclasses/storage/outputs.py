"""Writing a file so that a failure loses nothing."""

import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from spacy_wordclasses.support.errors import WordClassesError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, what: str, holds_ours: Callable[[Path], bool]) -> None:
    """Refuse `path` unless it is new, an empty file, or an earlier output of the same kind."""
    path = Path(path)
    if path.exists() and not (path.is_file() and (not path.stat().st_size or holds_ours(path))):
        raise WordClassesError(
            f"{path} exists and is not {what}, so it is left as it is. Choose another output path."
        )
    check_writable(path)


def check_writable(path: Path) -> None:
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise WordClassesError(
            f"Cannot write {path}: {folder} is not a folder that can be written."
        )


def check_not_input(path: PathLike, inputs: Iterable[PathLike]) -> None:
    if os.path.exists(path) and any(
        os.path.exists(i) and os.path.samefile(path, i) for i in inputs
    ):
        raise WordClassesError(f"{path} is also an input. Choose another output path.")


@contextmanager
def atomic_file(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise WordClassesError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_bytes(path: PathLike, data: bytes) -> None:
    with atomic_file(path) as file:
        file.write(data)


def write_text(path: PathLike, pieces: Iterable[str]) -> None:
    if Path(path).suffix.lower() in (".gz", ".bz2", ".xz"):
        raise WordClassesError(f"{path} would not be compressed. Give it a plain name.")
    with atomic_file(path) as file:
        file.writelines(piece.encode() for piece in pieces)


def starts_with(pattern: bytes) -> Callable[[Path], bool]:
    """A test for `check_output`: does the file begin with this regular expression?"""

    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(4096)) is not None

    return matches
