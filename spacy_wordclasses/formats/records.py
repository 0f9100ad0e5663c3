"""The common record that every format is read into."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from spacy_wordclasses.storage.inputs import Shard, read_lines
from spacy_wordclasses.support.errors import WordClassesError, line_error


class Entity(NamedTuple):
    """`quote` is the text that the file says the span has, if it does."""

    start: int
    end: int
    label: str
    quote: str | None = None


class Link(NamedTuple):
    """A relation between two of a record's entities, by their places in its list."""

    head: int
    tail: int
    label: str


@dataclass
class Record:
    """A text, whose offsets count characters; or tokens in `columns`, whose offsets count tokens.

    Attributes:
        entities, relations: None if the record does not say.
        unknown: Stretches that are not annotated for entities.
        columns: Each token's value by CoNLL-U's column names, "ner", or the file's own names.
        lines: Each token's line in the file.
        multiwords: The start, end, form and MISC of each token that stands for several words.
        is_sentence: Whether the file says that this is one sentence.
        other_lines: Comments and the like that came with it, where there is no `original`.
        original: What the file had, so that it can be written back: JSON, lines, or a Doc.
    """

    line: int
    text: str = ""
    entities: list[Entity] | None = None
    relations: list[Link] | None = None
    unknown: list[tuple[int, int]] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)
    multiwords: list[tuple[int, int, str, str]] = field(default_factory=list)
    is_sentence: bool = False
    original: Any = None
    other_lines: list[str] = field(default_factory=list)
    is_blank_line: bool = False  # of JSONL

    @property
    def words(self) -> list[str] | None:
        return self.columns.get("form")

    def column(self, name: str) -> list[str]:
        """With "" where there is no value."""
        cells = self.columns.get(name) or [""] * len(self.columns["form"])
        return ["" if cell == "_" else cell for cell in cells]


@dataclass
class Source:
    """A file that is being read, with the user's options and what its reader has to report.

    Attributes:
        advance: Is told how many more bytes have been read.
        vocab: The Vocab for a file that holds Docs.
        words_only: Whether it is wanted as text, so that its tags need not be understood.
        layout: Which column was taken for what, in words.
        skipped: How many of each kind of thing were left out.
    """

    shard: Shard
    columns: Sequence[str] | None = None
    tag_column: int | None = None
    advance: Callable[[int], object] = lambda size: None
    vocab: Any = None
    words_only: bool = False
    layout: str = ""
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def path(self) -> Path:
        return self.shard.path

    def lines(self) -> Iterator[tuple[int, str]]:
        return read_lines(self.shard, self.advance)

    def error(self, line: int, cause: str) -> WordClassesError:
        return line_error(self.shard, line, cause[:600])


def link_entities(
    pairs: Sequence[tuple[Any, Any, str]], places: Mapping[Any, int], skips: Counter[str]
) -> list[Link]:
    """`places` has each entity's place in its record, by whatever the relations call it."""
    links = [Link(places[a], places[b], label) for a, b, label in pairs if {a, b} <= places.keys()]
    known = [link for link in links if link.head != link.tail]
    skips["relations that do not join two entities"] += len(pairs) - len(known)
    return list(dict.fromkeys(known))
