"""Entity tags, in any of the usual schemes, as spans of tokens."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from spacy_wordclasses.formats.records import Entity, Record, Source

OUTSIDE, BLANKS = ("O", "o"), ("_", "-", "")
_PREFIXED = re.compile(r"([BIMLEUS])(?:[-_]|[.:](?=(?-i:[A-Z]{3})))(.+)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?:(.+)[-_])?([BIMLEUS])")  # "PER-B", or with one type a bare "B"
_LEAST_BLANK_SHARE = 0.1  # among bare labels, a rarer "-" is a part of speech


class Tag(NamedTuple):
    prefix: str  # one of BIMLEUS, "O" for outside, or "?" for not annotated
    label: str = ""

    def continues(self, before: Tag) -> bool:
        return self.prefix in "IMLE" and before.prefix in "BIM" and self.label == before.label


def has_prefix(cell: str) -> bool:
    return _PREFIXED.fullmatch(cell) is not None


def looks_like_tag(cell: str) -> bool:
    return cell in OUTSIDE or has_prefix(cell)


def fault_of(tag: str) -> str | None:
    """Why the text cannot be a tag, if it cannot."""
    if re.fullmatch(r"-?\d+(\.0)?", tag):
        return "is a number, and tags need names, such as O and B-PER"
    parts = re.split(r"""[\s,'"\[\]]+""", tag)
    if sum(map(looks_like_tag, parts)) > 1 or (len(parts) > 1 and "O" in parts):
        return "is several tags: put each token on a line of its own, with one tag"
    if re.search(r"[=*|\[\]]|^\(|-$", tag) or not re.search(r"[^\W_]", tag):
        return "is not O, _, a label, or a label after B-, I- and the like"
    return None


def _named_tags(source: Source, counts: Counter[str], lines: dict[str, int]) -> dict[str, Tag]:
    for tag in counts:
        if fault := fault_of(tag):
            raise source.error(lines[tag], f"the tag {tag[:60]!r} {fault}.")
    suffixed = {tag: _SUFFIXED.fullmatch(tag) for tag in counts}
    if all(suffixed.values()) and any(tag.endswith("B") for tag in counts):
        return {tag: Tag(m[2], m[1] or "ENTITY") for tag, m in suffixed.items() if m}
    has_prefixes = 2 * sum(n for tag, n in counts.items() if has_prefix(tag)) >= counts.total()
    tags = {}
    for tag in counts:
        found = _PREFIXED.fullmatch(tag) if has_prefixes or tag[0].isupper() else None
        if bool(found) != has_prefixes:
            expected = (
                "B-, I-, M-, L-, E-, U- or S- and a label" if has_prefixes else "a bare label"
            )
            cause = f"the tag {tag!r} is not O, _ or, like the file's other tags, {expected}."
            hint = " If that is a heading, name the columns with `columns`." * (lines[tag] == 1)
            raise source.error(lines[tag], cause + hint)
        tags[tag] = Tag(found[1].upper(), found[2]) if found else Tag("I", tag)
    return tags


def read_tags(source: Source, records: Iterable[Record]) -> dict[str, Tag]:
    """What each text of the records' "ner" column means.

    Where no token is O, a blank means outside. Otherwise it means not annotated, as "?" does.
    """
    counts, lines = Counter[str](), dict[str, int]()
    for record in records:
        counts.update(record.columns["ner"])
        for tag, line in zip(record.columns["ner"], record.lines, strict=True):
            lines.setdefault(tag, line)
    named = Counter({t: n for t, n in counts.items() if t not in (*OUTSIDE, *BLANKS, "?")})
    tags = _named_tags(source, named, lines)
    has_outside = any(tag in counts for tag in OUTSIDE)
    is_bare = bool(tags) and all(tag.label == text for text, tag in tags.items())
    blanks = sum(counts[blank] for blank in BLANKS)
    if is_bare and not has_outside and blanks < _LEAST_BLANK_SHARE * counts.total():
        commonest = named.most_common(1)[0][0]
        raise source.error(
            lines[commonest],
            f"no token is outside an entity. If the tag {commonest!r} means that, replace it with"
            " O. If these are parts of speech, name the columns, as in `columns=form,pos`.",
        )
    spelling = commonest_spellings(tags[text].label for text in named.elements())
    tags = {text: Tag(tag.prefix, spelling[tag.label]) for text, tag in tags.items()}
    blank = Tag("?" if has_outside or not named else "O")
    return tags | dict.fromkeys(OUTSIDE, Tag("O")) | dict.fromkeys(BLANKS, blank) | {"?": Tag("?")}


def commonest_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Labels that differ only in case are one label."""
    counts, usual = Counter(labels), dict[str, str]()
    return {label: usual.setdefault(label.casefold(), label) for label, _ in counts.most_common()}


def marks_beginnings(records: Iterable[Record], tags: dict[str, Tag]) -> bool:
    """Whether entities mostly begin with B, so that an I is sure to continue one."""
    firsts = Counter(
        tag.prefix in "BUS"
        for record in records
        for before, tag in pairwise([Tag("O"), *map(tags.__getitem__, record.columns["ner"])])
        if tag.label and not tag.continues(before)
    )
    return firsts[True] >= firsts[False] and firsts[True] > 0


def set_entities(record: Record, tags: dict[str, Tag]) -> Record:
    record.entities, before = [], Tag("O")
    for i, tag in enumerate(map(tags.__getitem__, record.columns["ner"])):
        if tag.continues(before):
            record.entities[-1] = record.entities[-1]._replace(end=i + 1)
        elif tag.label:
            record.entities.append(Entity(i, i + 1, tag.label))
        elif tag.prefix == "?":
            record.unknown.append((i, i + 1))
        before = tag
    return record


def with_entities(source: Source, records: list[Record]) -> list[Record]:
    """The records, with the entities of their "ner" column if they have one."""
    tagged = [record for record in records if "ner" in record.columns]
    tags = read_tags(source, tagged)
    for record in tagged:
        set_entities(record, tags)
    return records
