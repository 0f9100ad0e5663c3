"""An unlabelled corpus, from files or from Python, as blocks of bytes."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spacy_wordclasses.formats.json_items import is_item, read_texts
from spacy_wordclasses.formats.peek import Peek
from spacy_wordclasses.formats.records import Record, Source
from spacy_wordclasses.formats.table import is_plain_text, plain_format, read_text_lines
from spacy_wordclasses.storage.inputs import BLOCK_BYTES, Shard, is_compressed, read_blocks
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import progress_bar

TOKEN_END = "\0"  # parts tokens that may hold spaces


class Block(NamedTuple):
    """UTF-8 lines of raw text or, if `tokenized`, of tokens that TOKEN_END parts."""

    data: bytes
    tokenized: bool
    source: str
    first_line: int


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


def plain_records(source: Source) -> Iterable[Record]:
    read = plain_format(source.path).plain
    assert read
    source.words_only = True
    return read(source)


def has_record_a_line(path: Path) -> bool:
    """Whether the file can be cut into shards at any line."""
    read = plain_format(path).plain
    is_jsonl = read is read_texts and any(map(is_item, Peek(path).lines[:1]))
    return not is_compressed(path) and (read is read_text_lines or is_jsonl)


def file_blocks(shard: Shard, advance: Callable[[int], object]) -> Iterator[Block]:
    if is_plain_text(shard.path):  # much the fastest way to the same
        return (Block(data, False, str(shard), line) for line, data in read_blocks(shard, advance))
    records = plain_records(Source(shard, advance=advance))
    return item_blocks(((r.line, r.words or r.text) for r in records), str(shard))


def corpus_blocks(files: list[Path], task: str) -> Iterator[Block]:
    """Those of all the files, with a progress bar."""
    for file in files:  # so that a refusal comes before the work
        plain_format(file)
    with progress_bar(task, sum(file.stat().st_size for file in files), "B") as bar:
        for file in files:
            yield from file_blocks(Shard(file), bar.update)
