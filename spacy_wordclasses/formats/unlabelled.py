"""An unlabelled corpus, from files or from Python, as blocks of bytes."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spacy_wordclasses.formats.conllu import read_sentences
from spacy_wordclasses.storage.inputs import (
    BLOCK_BYTES,
    Shard,
    format_suffix,
    read_blocks,
    read_records,
)
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError

JSONL_SUFFIXES = (".jsonl", ".ndjson", ".json")
TOKEN_SUFFIXES = (".conllu", ".spacy")
TOKEN_END = "\0"  # parts tokens that may hold spaces
_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")


class Block(NamedTuple):
    """UTF-8 lines of raw text or, if `tokenized`, of tokens that TOKEN_END parts."""

    data: bytes
    tokenized: bool
    source: str
    first_line: int


def is_hidden(name: str) -> bool:
    """Files that a file manager or editor leaves in a folder."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _CLUTTER


def find_files(paths: Iterable[PathLike]) -> list[Path]:
    """Each file once, and what is in each folder at any depth, except hidden files."""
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
                if not is_hidden(name):
                    visit(path / name)

    for path in paths:
        visit(Path(path))
    return list(files.values())


def _encoded(item: Any) -> tuple[bool, bytes]:
    """Whether a text, token list or Doc is tokenized, and its lines."""
    if isinstance(item, str):
        return False, item.encode()
    tokens = (token if isinstance(token, str) else token.text for token in item)
    return True, TOKEN_END.join(tokens).encode()


def item_blocks(items: Iterable[tuple[int, Any]], source: str) -> Iterator[Block]:
    """Blocks of numbered texts, token lists or Docs. Each item begins a line."""
    lines: list[bytes] = []
    size, tokenized, first = 0, False, 1
    for number, item in items:
        try:
            has_tokens, line = _encoded(item)
        except (AttributeError, TypeError, UnicodeError) as error:
            raise WordClassesError(
                f"Item {number} of {source} is not a text, a list of tokens or a Doc ({error})."
            ) from error
        if lines and (size > BLOCK_BYTES or has_tokens != tokenized):
            yield Block(b"\n".join([*lines, b""]), tokenized, source, first)
            lines, size = [], 0
        if not lines:
            tokenized, first = has_tokens, number
        lines.append(line)
        size += len(line) + 1
    if lines:
        yield Block(b"\n".join([*lines, b""]), tokenized, source, first)


def file_blocks(shard: Shard, advance: Callable[[int], object]) -> Iterator[Block]:
    """Blocks of one file, read as its suffix says."""
    suffix, source = format_suffix(shard.path), str(shard)
    if suffix in JSONL_SUFFIXES:
        records = read_records(shard, advance)
        yield from item_blocks(((line, record["text"]) for line, record in records), source)
    elif suffix == ".conllu":
        sentences = read_sentences(shard.path, advance)
        yield from item_blocks(((s.line, s.column("form")) for s in sentences), source)
    elif suffix == ".spacy":
        from spacy_wordclasses.formats.docbin import read_docbin

        yield from item_blocks(enumerate(read_docbin(shard.path), 1), source)
        advance(shard.path.stat().st_size)
    else:
        yield from (Block(data, False, source, line) for line, data in read_blocks(shard, advance))
