"""CoNLL-U files as checked rows. This needs no spaCy, so counting can use it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from spacy_wordclasses.storage.inputs import read_lines
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import line_error

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")


@dataclass
class Sentence:
    """The syntactic words of one sentence. Empty nodes are left out.

    Attributes:
        rows: Each word's ten columns.
        lines: Each word's line in the file.
        multiwords: The start, end and row of each token that stands for several words.
    """

    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    multiwords: list[tuple[int, int, list[str]]] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.lines[0]

    def column(self, name: str) -> list[str]:
        place = COLUMNS.index(name)
        return [row[place] for row in self.rows]


def _fields(path: PathLike, number: int, line: str) -> list[str]:
    row = [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else line.split()
    if len(row) < len(COLUMNS) or any(row[len(COLUMNS) :]):
        cause = f"CoNLL-U has 10 tab-separated columns, and this line has {len(row)}."
        raise line_error(path, number, cause)
    if not row[1]:
        raise line_error(path, number, "the word's form is empty.")
    return [cell or "_" for cell in row[: len(COLUMNS)]]


def read_sentences(
    path: PathLike, advance: Callable[[int], object] = lambda size: None
) -> Iterator[Sentence]:
    """A sentence begins at word 1, so stray or missing blank lines do no harm."""
    sentence = Sentence()
    for number, line in read_lines(path, advance):
        line = line.lstrip()
        if not line or line.startswith("#"):
            continue
        row = _fields(path, number, line)
        if not (found := _ID.fullmatch(row[0])):
            raise line_error(path, number, f"{row[0]!r} is not a CoNLL-U word id.")
        first, mark = int(found[1]), found[2]
        if mark == ".":
            continue
        if first == 1 and sentence.rows:
            yield _whole(path, sentence)
            sentence = Sentence()
        if first != len(sentence.rows) + 1 or (mark and int(found[3]) <= first):
            raise line_error(path, number, f"expected word {len(sentence.rows) + 1}, not {row[0]}.")
        if mark:
            sentence.multiwords.append((first - 1, int(found[3]), row))
        else:
            sentence.rows.append(row)
            sentence.lines.append(number)
    if sentence.rows:
        yield _whole(path, sentence)


def _whole(path: PathLike, sentence: Sentence) -> Sentence:
    covered = 0
    for start, end, row in sentence.multiwords:
        if start < covered or end > len(sentence.rows):
            line = sentence.lines[min(start, len(sentence.rows) - 1)]
            raise line_error(path, line, f"the words of the token {row[0]} are missing or shared.")
        covered = end
    return sentence
