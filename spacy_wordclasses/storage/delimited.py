"""Lines of cells, as tools and spreadsheets write them."""

import csv
import re
from collections.abc import Callable

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def cell_splitter(lines: list[str]) -> Callable[[str], list[str]]:
    """Splits a line as most of `lines` are split: at tabs, semicolons, commas, bars or spaces.

    Cells lose the spaces around them, and empty cells at the end are dropped.
    """
    split = _splitter(lines)

    def cells_of(line: str) -> list[str]:
        cells = [cell.strip(" ") or cell for cell in split(line)]
        while cells and not cells[-1].strip():
            cells.pop()
        return cells

    return cells_of


def _splitter(lines: list[str]) -> Callable[[str], list[str]]:
    sample = [line.strip() for line in lines if line.strip() and not line.startswith("#")][:2000]

    def mostly(mark: str) -> bool:
        return 2 * sum(mark in line for line in sample) > len(sample)

    if not mostly("\t"):
        return next((_csv(mark) for mark in ";,|" if mostly(mark)), _spaced)
    # Quotes are text, unless every one of them is where a spreadsheet would put it.
    quoted = [cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell]
    telling = any('""' in cell[1:-1] for cell in quoted) or len(quoted) >= len(sample)
    return _csv("\t") if telling and all(map(_QUOTED.fullmatch, quoted)) else _tabbed


def _tabbed(line: str) -> list[str]:
    return line.split("\t") if "\t" in line else _spaced(line)


def _spaced(line: str) -> list[str]:
    return re.split(r"[ \t]+", line.strip(" \t"))


def _csv(mark: str) -> Callable[[str], list[str]]:
    def split(line: str) -> list[str]:
        if line.startswith(mark * 2) and line.strip(mark):  # the mark itself, unquoted, as a token
            return [mark, *line[2:].split(mark)]
        try:
            return next(csv.reader([line], delimiter=mark, strict=True), [])
        except csv.Error:
            return line.split(mark)

    return split
