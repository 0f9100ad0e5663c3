"""Tables with a token in each row, and spaCy's .iob files with a sentence in each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spacy_wordclasses.formats import tags
from spacy_wordclasses.formats.conllu import as_features
from spacy_wordclasses.formats.layout import (
    Layout,
    as_number,
    is_heading,
    named_layout,
    unnamed_layout,
)
from spacy_wordclasses.formats.records import Record, Source
from spacy_wordclasses.storage.delimited import cell_splitter

_DOCSTART = re.compile(r"""\s*["']?[-_]*doc[-_]?start[-_]*(?![^\s,;"'])""", re.IGNORECASE)
_METADATA = re.compile(r"#[\w .:-]+ = ")
_TITLE_ROWS = 5  # at most, above a heading
_LONGEST_SENTENCE = 1000  # tokens; a longer stretch is not taken for one


class _Row(NamedTuple):
    line: int
    cells: list[str]  # none at a sentence break


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(cells) for _, cells in rows if cells and not cells[0].startswith("#"))
    return max(widths, key=lambda width: (widths[width], width), default=2)


def _read_rows(source: Source) -> list[_Row]:
    """Without comments. A line that begins with "#" is a token only if it is laid out as one."""
    lines = [line for _, line in source.lines()]
    split = cell_splitter(lines)
    rows = [
        _Row(n, [] if _DOCSTART.match(line) else split(line)) for n, line in enumerate(lines, 1)
    ]
    width = _usual_width(rows)
    endings = {cells[-1] for _, cells in rows if cells and not cells[0].startswith("#")}
    has_prefixes = any(map(tags.has_prefix, endings))

    def is_comment(line: str, cells: list[str]) -> bool:
        if _METADATA.match(line):
            return True
        if not (cells and cells[0].startswith("#")) or (len(cells) == width and is_heading(cells)):
            return False
        if cells[0].startswith("# "):
            return True
        if len(cells) != width:
            return cells[0] == "#" or not tags.looks_like_tag(cells[-1])
        is_tagged = cells[-1] in endings or any(map(tags.looks_like_tag, cells))
        return not (is_tagged or cells[1:2] == cells[:1] or ("\t" in line and not has_prefixes))

    kept = []
    for line, row in zip(lines, rows, strict=True):
        if line[:1].isspace() and len(row.cells) == width - 1 and "\t" not in line:
            row.cells.insert(0, "")  # with spaces between columns, an empty token leaves no cell
        if not is_comment(line, row.cells):
            kept.append(row)
    source.skipped["comment lines"] += len(rows) - len(kept)
    return kept


def _take_heading(source: Source, rows: list[_Row]) -> tuple[_Row | None, list[_Row]]:
    """The heading, and the rows below it. Where it comes again, a sentence ends."""
    filled = [row for row in rows if row.cells][:_TITLE_ROWS]
    for place, heading in enumerate(filled):
        if is_heading(heading.cells):
            source.skipped["rows above the heading"] += place
            below = (row for row in rows if row.line > heading.line)
            return heading, [_Row(n, [] if own == heading.cells else own) for n, own in below]
        if any(map(tags.looks_like_tag, heading.cells)):
            break
    is_tagged = [any(map(tags.looks_like_tag, row.cells)) for row in filled]
    is_odd = source.columns and len(filled) > 2 and not is_tagged[0] and all(is_tagged[1:])
    if is_odd and any(tags.has_prefix(cell) for row in rows for cell in row.cells):
        source.skipped["headings that are not understood"] += 1
        return None, [row for row in rows if row is not filled[0]]
    return None, rows


def _find_layout(source: Source, heading: _Row | None, rows: list[_Row]) -> tuple[Layout, int]:
    """The layout and its number of columns, which every row is checked against."""
    filled = [row for row in rows if row.cells]
    names = source.columns or (heading and heading.cells)
    width, line = len(names) if names else _usual_width(filled), (heading or filled[0]).line
    if width < 2:
        raise source.error(line, "expected a token and its tag, in separate columns.")
    fitting = (cells for _, cells in filled if len(cells) == width or names)
    columns: list[Sequence[str]] = list(zip(*(_padded(c, width) for c in fitting), strict=True))
    if not columns:
        raise source.error(line, f"expected {width} columns.")
    if names:
        layout = named_layout(source, line, names, columns)
    else:
        layout = unnamed_layout(source, line, columns)
    ner, last = layout.roles.get("ner"), max(layout.roles.values())
    may_be_blank = bool(names) and (ner is None or not set(tags.OUTSIDE) & set(columns[ner]))
    for number, cells in filled:
        row = _padded(cells, width)
        is_short = len(cells) <= last and row[layout.roles["form"]] and not may_be_blank
        if is_short or (len(cells) > width and (names or last == width - 1)):
            raise source.error(number, f"expected {width} columns ({layout}), and found {cells}.")
    return layout, width


def _padded(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]


def _sentences(rows: list[_Row], layout: Layout, width: int) -> Iterator[list[_Row]]:
    sentence: list[_Row] = []
    keys, counts, has_ended = dict[int, str](), dict[int, int](), False
    for line, cells in rows:
        cells = _padded(cells, width)
        if not any(cells[column].strip() for column in layout.roles.values()):
            has_ended |= not layout.numbers_sentences
            continue
        for column in filter(cells.__getitem__, layout.keys):
            has_ended |= keys.get(column) != cells[column]
            keys[column] = cells[column]
        for column in layout.counters:
            if (count := as_number(cells[column])) is not None:
                has_ended |= count <= counts.get(column, -1)
                counts[column] = count
        if has_ended and sentence:
            yield sentence
            sentence = []
        sentence.append(_Row(line, cells))
        has_ended = "misc" in layout.roles and "EndOfSentence" in cells[layout.roles["misc"]]
    if sentence:
        yield sentence


def _record(rows: list[_Row], names: dict[str, int]) -> Record:
    columns = {name: [cells[column] for _, cells in rows] for name, column in names.items()}
    if "feats" in columns:
        columns["feats"] = list(map(as_features, columns["feats"]))
    lines, is_sentence = [row.line for row in rows], len(rows) <= _LONGEST_SENTENCE
    return Record(lines[0], columns=columns, lines=lines, is_sentence=is_sentence)


def read_columns(source: Source) -> list[Record]:
    heading, rows = _take_heading(source, _read_rows(source))
    if not any(row.cells for row in rows):
        return []
    layout, width = _find_layout(source, heading, rows)
    source.layout, taken = str(layout), set(layout.roles.values())
    own_names = _padded(heading.cells if heading else [], width)
    others = {f"column {name or i + 1}": i for i, name in enumerate(own_names) if i not in taken}
    sentences = list(_sentences(rows, layout, width))
    records = [_record(sentence, layout.roles | others) for sentence in sentences]
    if "ner" not in layout.roles:
        return records
    meanings = tags.read_tags(source, records)
    if tags.marks_beginnings(records, meanings):  # a sentence's end never cuts an entity
        ner, joined = layout.roles["ner"], sentences[:1]
        for sentence in sentences[1:]:
            if meanings[sentence[0].cells[ner]].continues(meanings[joined[-1][-1].cells[ner]]):
                joined[-1] += sentence
                source.skipped["sentence ends within an entity"] += 1
            else:
                joined.append(sentence)
        records = [_record(sentence, layout.roles | others) for sentence in joined]
    return [tags.set_entities(record, meanings) for record in records]


def read_iob(source: Source) -> list[Record]:
    """Each token is "word|TAG" or "word|POS|TAG"."""
    records = []
    for number, line in source.lines():
        rows = []
        for item in line.split():
            rest, _, tag = item.rpartition("|")
            if not rest:
                raise source.error(number, f"expected word|TAG, and found {item!r}.")
            rows.append(_Row(number, [rest[0] + rest[1:].split("|")[0], tag]))
        if rows and not _DOCSTART.match(rows[0].cells[0]):
            records.append(_record(rows, {"form": 0, "ner": 1}))
    return tags.with_entities(source, records)
