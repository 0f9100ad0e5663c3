"""NER files with a token on each line and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from spacy_wordclasses.storage.delimited import cell_splitter
from spacy_wordclasses.storage.inputs import read_lines
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError, line_error

_TAG = re.compile(r"([BILUES])[-_](.+)", re.IGNORECASE)
_OTHER_TAG = re.compile(r"(?:(.+)-)?([BILUES])")  # "PER-B", or with one type a bare "B"
_DOCSTART = re.compile(r"""["']?[-_]*doc[-_]?start[-_]*(?![^\s,;"'])""", re.IGNORECASE)
_HEADING = re.compile(r"(ner?|bio|iob2?|entity)?[ _-]?(tags?|labels?|)", re.IGNORECASE)
_METADATA = re.compile(r"#[\w .-]+ = ")
_OUTSIDE, _UNLABELLED = ("O", "o"), ("_", "-", "?")


class _Row(NamedTuple):
    line: int
    cells: list[str]  # none at a sentence break


def _looks_like_tag(cell: str) -> bool:
    return cell in _OUTSIDE or _TAG.fullmatch(cell) is not None


def _iob_cells(item: str) -> list[str]:
    """The token and the tag of "word|TAG" or "word|POS|TAG"."""
    rest, _, tag = item.rpartition("|")
    return [rest[:1] + rest[1:].split("|")[0], tag] if item else []


def _read_rows(path: PathLike) -> list[_Row]:
    lines = [line for _, line in read_lines(path)]
    items = " ".join(lines[:1000]).split()
    if items and all("|" in item[1:] for item in items):  # spaCy's .iob: a sentence on each line
        sentences = ((n, line.split()) for n, line in enumerate(lines, 1))
        if any(len(line.split()) > 1 for line in lines):
            return [_Row(n, _iob_cells(item)) for n, words in sentences for item in [*words, ""]]
    split, rows = cell_splitter(lines), []
    for number, line in enumerate(lines, 1):
        cells = [] if _DOCSTART.match(line.lstrip()) else split(line)
        rows.append(_Row(number, cells))
    # A line that begins with "#" is a token only if it is laid out as the other tokens are.
    plain = [cells for _, cells in rows if cells and not cells[0].startswith("#")]
    shapes = {(len(cells), cells[-1]) for cells in plain}
    widths = {width for width, _ in shapes}

    def is_comment(number: int, cells: list[str]) -> bool:
        if _METADATA.match(lines[number - 1]):
            return True
        if not (cells and cells[0].startswith("#")) or (len(cells), cells[-1]) in shapes:
            return False
        tagged = _looks_like_tag(cells[-1]) or cells[-1] in _UNLABELLED or "\t" in lines[number - 1]
        return not (tagged and (len(cells) in widths or not plain))

    return [row for row in rows if not is_comment(*row)]


def _layout(path: PathLike, rows: list[_Row], tag_column: int | None) -> tuple[int, int]:
    """The columns of the tokens and of the tags, from 0."""
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    if width < 2:
        raise line_error(path, rows[0].line, "expected a token and its tag, in separate columns.")
    columns = list(zip(*(cells for _, cells in rows if len(cells) == width), strict=True))
    looks = [sum(map(_looks_like_tag, column)) / len(column) for column in columns]
    token = int(width > 2 and all(cell.isdigit() for cell in columns[0]))
    later = [*range(token + 1, width)]
    if looks[token] > 0.5 > max(looks[i] for i in later):  # the tags come first
        token, later = token + 1, [token]
    if tag_column is not None:
        if not 0 < tag_column <= width or tag_column - 1 == token:
            raise WordClassesError(f"{path} has no tags in column {tag_column} of its {width}.")
        return token, tag_column - 1
    tagged = [i for i in later if looks[i]]
    fits = [i for i in later if looks[i] > 0.5]
    fits = [i for i in fits if not {"B-NP", "I-NP"} & set(columns[i])] or fits
    fits = [i for i in fits if len(set(columns[i])) > 1] or fits[-1:] or tagged[-1:] or later
    if len(fits) > 1:
        numbers = " or ".join(str(i + 1) for i in fits)
        cause = f"the tags could be in column {numbers}. Choose with `tag_column`."
        raise line_error(path, rows[0].line, cause)
    return token, fits[0]


def _read_tags(path: PathLike, tags: dict[str, list[int]]) -> dict[str, tuple[str, str]]:
    """The prefix and label of each tag, given the lines that it is on."""
    named = {tag: lines for tag, lines in tags.items() if tag not in _OUTSIDE + _UNLABELLED}
    parts = {tag: ("O" if tag in _OUTSIDE else "_", "") for tag in tags}
    others = {tag: _OTHER_TAG.fullmatch(tag) for tag in named}
    if all(others.values()) and any(tag.endswith("B") for tag in named):
        return parts | {tag: (m[2], m[1] or "ENTITY") for tag, m in others.items() if m}
    prefixed = sum(len(lines) for tag, lines in named.items() if _TAG.fullmatch(tag))
    has_prefixes = 2 * prefixed >= sum(map(len, named.values()))
    spelling: dict[str, str] = {}
    for tag in sorted(named, key=lambda tag: -len(named[tag])):
        found = _TAG.fullmatch(tag) if has_prefixes or tag[0].isupper() else None
        if bool(found) != has_prefixes or tag == "0" or tag.endswith("-"):
            expected = "B-, I-, L-, U-, E- or S- and a label" if has_prefixes else "a bare label"
            cause = f"the tag {tag!r} is not O, _ or, like the file's other tags, {expected}."
            raise line_error(path, named[tag][0], cause)
        prefix, label = (found[1].upper(), found[2]) if found else ("I", tag)
        parts[tag] = prefix, spelling.setdefault(label.casefold(), label)
    return parts


def _make_doc(vocab: Vocab, words: list[str], tags: list[tuple[str, str]]) -> Doc:
    doc, spans, open_label = Doc(vocab, words=words), list[Any](), ""
    for i, (prefix, label) in enumerate(tags):
        if label and (label != open_label or prefix in "BUS"):
            spans.append([i, i + 1, label])
        elif label:
            spans[-1][1] = i + 1
        open_label = label if prefix in "BI" else ""
    missing = [doc[i : i + 1] for i, (prefix, _) in enumerate(tags) if prefix == "_"]
    doc.set_ents([Span(doc, *span) for span in spans], missing=missing, default="outside")
    return doc


def read_columns(path: PathLike, vocab: Vocab, *, tag_column: int | None = None) -> Iterator[Doc]:
    """A Doc for each sentence. Tags are IO, IOB1, IOB2, BILUO or IOBES; `_` is not annotated."""
    rows = _read_rows(path)
    filled = [row for row in rows if row.cells]
    if filled and len(filled[0].cells) > 1 and _is_heading(filled[0].cells):
        rows.remove(filled.pop(0))
    if not filled:
        return
    token, tag = _layout(path, filled, tag_column)
    width = Counter(len(cells) for _, cells in filled).most_common(1)[0][0]
    tags: dict[str, list[int]] = {}
    for line, cells in filled:
        if (
            len(cells) <= max(tag, token)
            or not cells[token]
            or (len(cells) != width and tag == width - 1)
        ):
            cause = f"expected {width} columns, with a token in {token + 1} and a tag in {tag + 1}"
            raise line_error(path, line, f"{cause}, and found {cells}."[:300])
        tags.setdefault(cells[tag], []).append(line)
    parts = _read_tags(path, tags)
    # A number before the token counts either tokens or sentences.
    repeats = sum(a.cells[0] == b.cells[0] for a, b in pairwise(filled))
    by_number = filled[0].cells[0].isdigit() and token == 1 and 2 * repeats > len(filled)
    for key, group in groupby(
        (cells for _, cells in rows), lambda c: c[:1] if by_number else bool(c)
    ):
        if key:
            sentence = list(group)
            yield _make_doc(vocab, [c[token] for c in sentence], [parts[c[tag]] for c in sentence])


def _is_heading(cells: list[str]) -> bool:
    names = [cell.lower() for cell in cells]
    has_tokens = {"token", "tokens", "word", "words", "form", "text"} & set(names)
    return bool(has_tokens) and any(name and _HEADING.fullmatch(name) for name in names)
