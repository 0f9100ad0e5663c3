"""Tables with a token in each row, and spaCy's .iob files with a sentence in each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from spacy_wordclasses.formats import tags
from spacy_wordclasses.formats.conllu import as_features
from spacy_wordclasses.formats.layout import (
    Layout,
    as_number,
    is_heading,
    named_layout,
    role_of,
    unnamed_layout,
)
from spacy_wordclasses.formats.records import Record, Source
from spacy_wordclasses.storage.delimited import cell_splitter

_DOCSTART = re.compile(r"""\s*["']?([-_]+(?i:doc[-_]?start)|DOC[-_]?START)[-_]*(?![^\s,;"'])""")
_METADATA = re.compile(r"#[\w .:-]+ = ")
_TITLE_ROWS = 5  # at most, above a heading
_LONGEST_SENTENCE = 1000  # tokens; a longer stretch is not taken for one


class _Row(NamedTuple):
    line: int
    cells: list[str]  # none at a sentence break


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(cells) for _, cells in rows if cells and not cells[0].startswith("#"))
    return max(widths, key=lambda width: (widths[width], width), default=2)


def _read_rows(source: Source, lines: list[str]) -> list[_Row]:
    """Without comments. A line that begins with "#" is a token only if it is laid out as one."""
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


def _is_strange_heading(first: _Row, rows: list[_Row]) -> bool:
    """Whether it names the words, and beside them has nothing that the tagged rows below have."""
    below = {cell for row in rows if row is not first for cell in row.cells[1:]}
    others = first.cells[1:]
    is_odd = bool(others) and not any(c in below or tags.looks_like_tag(c) for c in others)
    return role_of(first.cells[0]) == "form" and is_odd and "O" in below


def _take_heading(source: Source, rows: list[_Row]) -> tuple[_Row | None, list[_Row]]:
    """The heading, and the rows below it. Where it comes again, a sentence ends."""
    filled = [row for row in rows if row.cells][:_TITLE_ROWS]
    for place, heading in enumerate(filled):
        if is_heading(heading.cells) or (not place and _is_strange_heading(heading, rows)):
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
    if heading and names is heading.cells and _usual_width(filled) == len(names) + 1:
        names = [*names, ""]  # a last column with no name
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
    ner = layout.roles.get("ner")
    last = max(i for role, i in layout.roles.items() if role != "type")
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
        has_ended = (
            "misc" in layout.roles and "endofsentence" in cells[layout.roles["misc"]].lower()
        )
    if sentence:
        yield sentence


def _record(rows: list[_Row], names: dict[str, int]) -> Record:
    columns = {name: [cells[column] for _, cells in rows] for name, column in names.items()}
    if "type" in columns:
        pairs = zip(columns["ner"], columns.pop("type"), strict=True)
        columns["ner"] = [f"{mark}-{label}" if mark != "O" else mark for mark, label in pairs]
    if "feats" in columns:
        columns["feats"] = list(map(as_features, columns["feats"]))
    lines, is_sentence = [row.line for row in rows], len(rows) <= _LONGEST_SENTENCE
    return Record(lines[0], columns=columns, lines=lines, is_sentence=is_sentence)


def _check_words(source: Source, rows: list[_Row], column: int) -> None:
    """Refuse sentences where words should be. Take off WikiANN's "en:" before each word."""
    words = [cells[column] for _, cells in rows]
    if 2 * sum(word.count(" ") > 1 for word in words) > len(words):
        cause = "the rows hold sentences. Put each token in a row of its own, or use JSONL."
        raise source.error(rows[0].line, cause)
    prefix = re.match("[a-z]{2,3}:", words[0]) if len(words) > 2 else None
    if prefix and all(word.startswith(prefix[0]) for word in words):
        for _, cells in rows:
            cells[column] = cells[column][prefix.end() :]


def _keep_other_lines(records: list[Record], lines: list[str]) -> None:
    """Give each record the lines up to its end that are not its tokens."""
    ends = [*(record.lines[-1] for record in records[:-1]), len(lines)]
    for record, first, last in zip(records, [0, *ends], ends, strict=False):
        tokens = {
            n for n, word in zip(record.lines, record.columns["form"], strict=True) if word.strip()
        }
        others = (lines[n - 1] for n in range(first + 1, last + 1) if n not in tokens)
        record.other_lines = [line for line in others if line.strip(" \t,;")]


def read_columns(source: Source) -> list[Record]:
    lines = [line for _, line in source.lines()]
    heading, rows = _take_heading(source, _read_rows(source, lines))
    if not any(row.cells for row in rows):
        return []
    layout, width = _find_layout(source, heading, rows)
    source.layout, taken = str(layout), set(layout.roles.values())
    own_names = _padded(heading.cells if heading else [], width)
    others = {f"column {name or i + 1}": i for i, name in enumerate(own_names) if i not in taken}
    sentences = list(_sentences(rows, layout, width))
    _check_words(source, [row for sentence in sentences for row in sentence], layout.roles["form"])
    records = [_record(sentence, layout.roles | others) for sentence in sentences]
    if not records:
        return []
    if source.words_only:
        _keep_other_lines(records, lines)
    if source.words_only or "ner" not in layout.roles:
        return records
    meanings = tags.read_tags(source, records)
    if tags.marks_beginnings(records, meanings):  # a sentence's end never cuts an entity
        joined = [sentences[0]]
        for (before, record), sentence in zip(pairwise(records), sentences[1:], strict=True):
            last, first = meanings[before.columns["ner"][-1]], meanings[record.columns["ner"][0]]
            if first.continues(last):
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
            word, _, pos = rest[1:].partition("|")
            rows.append(_Row(number, [rest[0] + word, tag, pos]))
        if rows and not _DOCSTART.match(rows[0].cells[0]):
            records.append(_record(rows, {"form": 0, "ner": 1, "column POS": 2}))
    return tags.with_entities(source, records)
