"""Reading CoNLL-U, CoNLL-U Plus and CoNLL-X."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spacy_wordclasses.formats import tags
from spacy_wordclasses.formats.layout import UPOS, has_entities, role_of
from spacy_wordclasses.formats.records import Record, Source

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
GLOBAL_COLUMNS = re.compile(r"\s*#\s*global\.columns\s*=(.*)", re.IGNORECASE)
_X_COLUMNS = ("id", "form", "lemma", "cpos", "xpos", "feats", "head", "deprel", "phead", "pdeprel")
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")


class Lines(NamedTuple):
    """A sentence as the file has it.

    Attributes:
        texts: Its comments, words, multiword tokens and empty nodes, by line number.
    """

    names: Sequence[str]
    texts: dict[int, str]


def split_row(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else line.split()


def _row(source: Source, number: int, line: str, names: Sequence[str]) -> dict[str, str]:
    cells = split_row(line)
    if len(cells) < len(names) or any(cells[len(names) :]):
        cause = f"CoNLL-U has {len(names)} tab-separated columns, and this line has {len(cells)}."
        raise source.error(number, cause)
    row = dict(zip(names, cells, strict=False))
    if not row.get("form"):
        raise source.error(number, "the word's form is empty.")
    return {name: cell or "_" for name, cell in row.items()}


def _add_row(source: Source, record: Record, number: int, row: dict[str, str]) -> None:
    words = len(record.lines)
    if not (found := _ID.fullmatch(row.get("id", str(words + 1)))):
        raise source.error(number, f"{row['id']!r} is not a CoNLL-U word id.")
    first, mark = int(found[1]), found[2]
    if mark == ".":
        return
    if first != words + 1 or (mark and int(found[3]) <= first):
        raise source.error(number, f"expected word {words + 1}, not {row['id']}.")
    if mark:
        record.multiwords.append((words, int(found[3]), row["form"], row.get("misc", "_")))
        return
    record.lines.append(number)
    for name, cell in row.items():
        record.columns.setdefault(name, []).append(cell)


def _finished(source: Source, record: Record) -> Record:
    covered, record.line = 0, record.lines[0]
    for start, end, form, _ in record.multiwords:
        if start < covered or end > len(record.lines):
            line = record.lines[min(start, len(record.lines) - 1)]
            raise source.error(line, f"the words of the token {form!r} are missing or shared.")
        covered = end
    return record


def read_sentences(source: Source, names: Sequence[str] = COLUMNS) -> Iterator[Record]:
    """A sentence begins at word 1, so stray or missing blank lines do no harm."""
    record, comments, after_blank = Record(0), dict[int, str](), False
    for number, line in source.lines():
        if declared := GLOBAL_COLUMNS.match(line):
            names = declared[1].lower().split()
        if not line.strip():
            after_blank = True
        elif line.lstrip().startswith("#") and (names[0] == "id" or "\t" not in line):
            comments[number] = line
        else:
            row = _row(source, number, line.lstrip(), names)
            begins = row["id"].partition("-")[0] in ("1", "0.1") if "id" in row else after_blank
            if begins and record.lines:
                yield _finished(source, record)
                record = Record(0)
            record.is_sentence, record.original = True, record.original or Lines(names, {})
            record.original.texts.update(comments | {number: line})
            _add_row(source, record, number, row)
            comments, after_blank = {}, False
    if record.lines:
        record.original.texts.update(comments)
        yield _finished(source, record)


def as_features(cell: str) -> str:
    """A feature with no value, as in "sg|nom", gets the value Yes."""
    features = (item if "=" in item else f"{item}=Yes" for item in cell.split("|") if item)
    return "_" if cell in tags.BLANKS else "|".join(features)


def read_conll_x(source: Source) -> Iterator[Record]:
    """Its coarse tags are kept only where there are no fine ones."""
    for record in read_sentences(source, _X_COLUMNS):
        record.other_lines = [t for n, t in record.original.texts.items() if n not in record.lines]
        columns, record.original = record.columns, None
        columns["feats"] = list(map(as_features, columns["feats"]))
        if not any(record.column("xpos")):
            columns["xpos"] = columns["cpos"]
        if set(columns["cpos"]) <= UPOS and columns["cpos"] != columns["xpos"]:
            columns["upos"] = columns["cpos"]
        yield record


def _misc_values(cell: str) -> dict[str, str]:
    """An item that is a tag by itself comes under "ner"."""
    items = (item.partition("=") for item in cell.split("|"))
    return {
        (f"MISC {key}" if mark else "MISC ner"): value if mark else key
        for key, mark, value in items
        if mark or tags.looks_like_tag(key)
    }


def _numbered_spans(cells: list[str]) -> list[str]:
    """CoNLL-U Plus's "1:LOC", "1" and "*" as B-LOC, I-LOC and O. Of nested spans, the first."""
    labels, found = dict[str, str](), []
    for cell in cells:
        number, _, label = cell.split(";")[0].partition(":")
        if number.isdecimal() and label:
            labels[number] = label
            found.append(f"B-{label}")
        else:
            found.append(f"I-{labels[number]}" if number in labels else cell.replace("*", "O"))
    return found


def _looks_so(name: str, cells: list[str]) -> bool:
    """Whether they are like entity tags, and not said to be of phrases."""
    is_tagged = all(tags.looks_like_tag(cell) or cell in (*tags.BLANKS, "*") for cell in cells)
    return is_tagged and has_entities(cells) and not re.search("mwe|chunk", name.lower())


def _tag_columns(source: Source, records: list[Record]) -> dict[str, list[list[str]]]:
    """Each column and key of MISC that may hold entity tags, with every sentence's."""

    def holds_entities(name: str) -> bool:
        if name in (*COLUMNS, "cpos", "phead"):
            return False
        cells = [cell for record in records for cell in record.columns[name]]
        return role_of(name) in ("ner", "tag") or _looks_so(name, cells)

    names = list(records[0].columns)
    misc = "pdeprel" if "pdeprel" in names else "misc"
    if source.tag_column is not None:
        if not 0 < source.tag_column <= len(names):
            cause = f"there is no column {source.tag_column}, only {len(names)}."
            raise source.error(records[0].line, cause)
        names = [names[source.tag_column - 1]]
    columns = {
        name: [_numbered_spans(record.column(name)) for record in records]
        for name in names
        if name != misc and (source.tag_column or holds_entities(name))
    }
    if misc in names and not columns:
        values = [list(map(_misc_values, record.column(misc))) for record in records]
        for key in sorted({key for own in values for items in own for key in items}):
            found = [items[key] for own in values for items in own if key in items]
            if role_of(key[5:]) == "ner" or key.lower() == "misc name" or _looks_so(key, found):
                cells = [[items.get(key, "_") for items in own] for own in values]
                if any(tags.fault_of(c) for own in cells for c in own if c not in tags.BLANKS):
                    source.skipped[f"columns that are not entity tags ({key})"] += 1
                else:
                    columns[key] = cells
    return columns


def with_entity_column(source: Source, sentences: Iterable[Record]) -> list[Record]:
    """With the entities of a column that is named for them, or else of MISC."""
    records = list(sentences)
    columns = _tag_columns(source, records) if records else {}
    if len(columns) > 1:
        cause = f"entities could be in {' or '.join(columns)}. Keep one, or use `tag_column`."
        raise source.error(records[0].line, cause)
    for name, cells in columns.items():
        source.layout = f"entities in {name}"
        for record, own in zip(records, cells, strict=True):
            record.columns["ner"] = own
    return tags.with_entities(source, records)
