"""Users' text files as UTF-8 blocks and numbered lines. Every reader starts here."""

import bz2
import codecs
import gzip
import lzma
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError, line_error

BLOCK_BYTES = 2**22
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def is_compressed(path: PathLike) -> bool:
    return Path(path).suffix.lower() in _OPENERS


def format_suffix(path: PathLike) -> str:
    """The suffix that tells the format: ".conllu" for "Train.CoNLLU.gz"."""
    return Path(Path(path).stem if is_compressed(path) else path).suffix.lower()


@dataclass(frozen=True)
class Shard:
    """The lines of a file that begin in a range of its bytes. A compressed file is one shard."""

    path: Path
    start: int = 0
    end: int | None = None

    def __str__(self) -> str:
        return f"{self.path} (counting from byte {self.start})" if self.start else str(self.path)


@contextmanager
def _reading(path: Path) -> Iterator[tuple[Any, Any]]:
    """The file as it is stored, and unpacked."""
    opener = _OPENERS.get(path.suffix.lower(), nullcontext)
    try:
        with path.open("rb") as raw, opener(raw) as file:
            yield raw, file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        raise WordClassesError(f"Cannot read {path}: {cause}.") from error


def _raw_blocks(shard: Shard, advance: Callable[[int], object]) -> Iterator[bytes]:
    with _reading(shard.path) as (raw, file):
        if shard.start:
            file.seek(shard.start - 1)
            file.readline()
        done = 0
        left = sys.maxsize if shard.end is None else shard.end - file.tell()
        while left > 0 and (block := file.read(min(left, BLOCK_BYTES))):
            left -= len(block)
            position = raw.tell() if raw.seekable() else done + len(block)
            advance(position - done)
            done = position
            yield block if left or block.endswith(b"\n") else block + file.readline()


def _cut(data: bytes) -> int:
    """Where a block may end: after a line, else after a space, else between two characters."""
    for ends in (b"\n\r", b" \t"):
        # The last byte is held back: it may be the first half of CRLF.
        if (found := max(data.rfind(end, 0, -1) for end in ends)) >= 0:
            return found + 1 + (data[found : found + 2] == b"\r\n")
    return next((i for i in range(len(data) - 1, 0, -1)[:4] if data[i] & 0xC0 != 0x80), 0)


def read_blocks(
    shard: Shard, advance: Callable[[int], object] = lambda size: None
) -> Iterator[tuple[int, bytes]]:
    """Valid UTF-8 with LF line ends and no BOM, in blocks, each with its first line's number.

    A very long line is cut into several blocks. The last block ends with a line end.
    `advance` is told how many more bytes of the file have been read.
    """
    line, held = 1, b""

    def checked(data: bytes) -> bytes:
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            data.decode()
            bad = data.find(b"\0")
        except UnicodeDecodeError as error:
            bad = error.start
        if bad >= 0:
            cause = f"byte 0x{data[bad]:02x} is not UTF-8 text. Save the file as UTF-8."
            raise line_error(shard, line + data.count(b"\n", 0, bad), cause)
        return data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")

    for raw in _raw_blocks(shard, advance):
        if held and (cut := _cut(held)):
            block, held = checked(held[:cut]), held[cut:]
            yield line, block
            line += block.count(b"\n")
        held += raw
    block = checked(held)
    yield line, block if block.endswith(b"\n") else block + b"\n"


def read_lines(
    source: PathLike | Shard, advance: Callable[[int], object] = lambda size: None
) -> Iterator[tuple[int, str]]:
    """Each line's number and text, without its line end."""
    shard = source if isinstance(source, Shard) else Shard(Path(source))
    pieces: list[str] = []
    for first, block in read_blocks(shard, advance):
        *lines, rest = block.decode().split("\n")
        if lines:
            lines[0], pieces = "".join([*pieces, lines[0]]), []
        pieces.append(rest)
        yield from enumerate(lines, first)


def read_start(path: Path, size: int) -> bytes:
    """The first bytes, unpacked. None are taken from a pipe, which could not be read again."""
    if not path.is_file():
        return b""
    with _reading(path) as (_, file):
        return file.read(size)


def read_text(path: Path) -> str:
    """A whole file as it is, with any BOM and its own line ends."""
    deque(read_blocks(Shard(path)), maxlen=0)  # which names the line of a byte that is not UTF-8
    return read_start(path, -1).decode()
