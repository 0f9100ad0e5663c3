"""The beginning of a file, from which its format is told."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from spacy_wordclasses.formats import tags
from spacy_wordclasses.formats.conllu import GLOBAL_COLUMNS, split_row
from spacy_wordclasses.formats.json_items import fields_of, read_items
from spacy_wordclasses.formats.layout import UPOS, is_heading
from spacy_wordclasses.formats.records import Source
from spacy_wordclasses.storage.delimited import cell_splitter
from spacy_wordclasses.storage.inputs import Shard, format_suffix, read_start

_BYTES, _ITEMS = 2**16, 500
_JSON_START = re.compile(r'\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{]\s*"|\[\s*".*",\s*\{)')
_MARKUP_START = re.compile(r"\s*<(!doctype|html|\?xml)\b", re.IGNORECASE)
_HTML_TAG = re.compile(r"</(p|div|a|span|li|td|h\d|title|body)>", re.IGNORECASE)
_FIELD_NAMES = {"id", "text", "sentence", "body", "content", "title", "label", "review", "comment"}


class Peek:
    """Its `lines` are the first ones that are neither blank nor comments."""

    def __init__(self, path: Path) -> None:
        self.path, self.suffix, self.data = path, format_suffix(path), read_start(path, _BYTES)
        self.text = self.data.decode("utf-8-sig", "replace")
        lines = re.split(r"[\r\n]+", self.text)
        whole = lines[:-1] if len(self.data) == _BYTES and len(lines) > 1 else lines
        self.lines = [line for line in whole if line.strip() and not line.startswith("#")][:200]

    def starts_with(self, pattern: str) -> bool:
        return re.match(pattern, self.text.lstrip()) is not None

    @cached_property
    def _rows(self) -> list[list[str]]:
        return [cells for cells in map(cell_splitter(self.lines), self.lines) if cells]

    def is_json(self) -> bool:
        return self.suffix in (".jsonl", ".ndjson", ".json") or bool(_JSON_START.match(self.text))

    @cached_property
    def items(self) -> list[Any]:
        if not (self.is_json() and self.data):
            return []
        return [item for _, item in islice(read_items(Source(Shard(self.path))), _ITEMS)]

    def has_item(self, test: Callable[[dict[str, Any]], bool]) -> bool:
        return any(map(test, map(fields_of, self.items)))

    @cached_property
    def _conll_rows(self) -> list[list[str]]:
        rows = [row for row in map(split_row, self.lines) if len(row) >= 10 and not any(row[10:])]
        is_conll = (
            rows and re.fullmatch(r"1(-\d+)?", rows[0][0]) and re.fullmatch(r"\d+|_", rows[0][6])
        )
        is_laid_out = is_conll and ("_" in rows[0] or "\t" in self.lines[0])
        return rows if is_laid_out and 2 * len(rows) > len(self.lines) else []

    def is_conllu(self) -> bool:
        declares = GLOBAL_COLUMNS.match(self.text) is not None
        return declares or self.suffix in (".conllu", ".conllup") or bool(self._conll_rows)

    def is_conll_x(self) -> bool:
        """Its coarse tags are mostly not universal ones, or its features mostly have no names."""
        coarse = [row[3].upper() in UPOS for row in self._conll_rows if row[3] != "_"]
        named = ["=" in row[5] for row in self._conll_rows if row[5] != "_"]
        is_plus = GLOBAL_COLUMNS.match(self.text)
        return not is_plus and any(2 * sum(own) < len(own) for own in (coarse, named))

    def is_iob(self) -> bool:
        items = " ".join(self.lines).split()
        is_tagged = any(tags.looks_like_tag(item.rpartition("|")[2]) for item in items)
        return len(items) > len(self.lines) and is_tagged and all("|" in i[1:] for i in items)

    def is_columns(self) -> bool:
        """Whether it is surely a table of tokens."""
        rows = self._rows
        if any(map(is_heading, rows[:1])):
            return all(
                len(" ".join(cells).split()) <= len(cells) + 3 for cells in rows[:20]
            ) and any(map(tags.looks_like_tag, (cell for cells in rows for cell in cells)))
        width, usual = (Counter(map(len, rows)).most_common(1) or [(0, 0)])[0]
        tagged = [
            cells for cells in rows if any(tags.looks_like_tag(c) or c == "_" for c in cells[1:])
        ]
        ends_outside = sum(cells[-1] == "O" for cells in rows)
        is_marked = 2 * ends_outside > len(rows) or re.search(r"\tO\s|\sB-[A-Za-z]{2}", self.text)
        is_named = self.suffix in (".conll", ".bio", ".iob", ".iob2", ".bmes")
        is_even = width > 1 and usual > 0.9 * len(rows)
        return is_even and (is_named or (bool(is_marked) and 2 * len(tagged) > len(rows)))

    def is_table(self) -> bool:
        """By its suffix, or by a heading over rows that all have as many cells."""
        if self.suffix == ".csv" or (self.suffix == ".tsv" and "\t" in self.text):
            return True
        if len(self._rows) < 2 or not re.search(r"\t|[,;]\S", self.lines[0]):
            return False
        heading, alike = self._rows[0], Counter(map(len, self._rows))[len(self._rows[0])]
        is_named = bool(_FIELD_NAMES.intersection(map(str.lower, heading)))
        return is_named and len(heading) > 1 and 2 * alike > len(self._rows)

    def is_markup(self) -> bool:
        marked = sum(bool(_HTML_TAG.search(line)) for line in self.lines if "<" in line[:20])
        is_named = self.suffix in (".html", ".htm", ".xhtml", ".xml")
        return is_named or bool(_MARKUP_START.match(self.text)) or 4 * marked > len(self.lines) > 0
