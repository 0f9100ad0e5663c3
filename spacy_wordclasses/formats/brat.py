"""brat's standoff format: a .txt file, and its annotation in a .ann file beside it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from spacy_wordclasses.formats.records import Entity, Link, Record, Source, link_entities
from spacy_wordclasses.storage.inputs import read_lines, read_text
from spacy_wordclasses.support.errors import WordClassesError, line_error

_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_RELATION = re.compile(r"R\S*\s+(\S+) (\S+?):(\S+) (\S+?):(\S+)(?:\s.*)?")
_PARAGRAPH_END = re.compile(r"""(?<=[.!?。"”)])[ \t\r]*\n\s*|[ \t\r]*\n[ \t\r]*\n\s*""")


def companion(path: Path, suffix: str) -> Path | None:
    names = (path.with_suffix(spelling) for spelling in (suffix, suffix.upper()))
    return next(filter(Path.is_file, names), None)


def _counted_text(text: str, entities: list[Entity]) -> str:
    """The text that the offsets count in. Saving may since have changed its BOM or line ends."""
    bare = text.removeprefix("\ufeff")
    unix = re.sub(r"\r\n?", "\n", bare)
    return max(
        (unix, bare, text.replace("\ufeff", " "), unix.replace("\n", "\r\n")),
        key=lambda own: sum(own[entity.start : entity.end] == entity.quote for entity in entities),
    )


def _paragraphs(whole: Record) -> Iterator[Record]:
    """Cut at blank lines, and at line ends after a full stop, where no annotation crosses."""
    text, entities, links = whole.text, whole.entities or [], whole.relations or []
    ends = [(entities[link.head], entities[link.tail]) for link in links]
    held = [e[:2] for e in entities] + [(min(a.start, b.start), max(a.end, b.end)) for a, b in ends]
    inside = bytearray(len(text) + 1)
    for start, end in held + whole.unknown:
        inside[start + 1 : end] = b"\1" * len(inside[start + 1 : end])
    cuts = [found.end() for found in _PARAGRAPH_END.finditer(text) if not inside[found.end()]]
    for first, last in pairwise([0, *(cut for cut in cuts if cut < len(text)), len(text)]):
        limit = last if last < len(text) else float("inf")  # offsets past the text are judged later
        kept = [i for i, entity in enumerate(entities) if first <= entity.start < limit]
        yield Record(
            whole.lines[kept[0]] if kept else 1,
            text[first:last].rstrip(),
            [
                entities[i]._replace(start=entities[i].start - first, end=entities[i].end - first)
                for i in kept
            ],
            [Link(kept.index(a), kept.index(b), label) for a, b, label in links if a in kept],
            [(a - first, b - first) for a, b in whole.unknown if first <= a < last],
        )


def read_brat(source: Source) -> list[Record]:
    """An entity in several pieces is left out, and its words are taken as not annotated."""
    annotation, text_file = companion(source.path, ".ann"), companion(source.path, ".txt")
    if not (annotation and text_file):
        raise WordClassesError(f"{source.path} is brat's, and needs a .ann and a .txt of one name.")
    lines = [(number, line.rstrip()) for number, line in read_lines(annotation) if line.strip()]
    if not lines:
        source.skipped["documents that are not annotated"] += 1
        return []
    spans, pairs = {}, []
    for number, line in lines:
        if found := _ENTITY.fullmatch(line):
            offsets = list(map(int, re.findall(r"\d+", found[3])))
            spans[found[1]] = number, offsets, Entity(offsets[0], offsets[-1], found[2], found[4])
        elif found := _RELATION.fullmatch(line):
            head, tail = (found[5], found[3]) if found[2] == "Arg2" else (found[3], found[5])
            pairs.append((head, tail, found[1]))
        elif re.match(r"([EAMN#]\d*|\*)\s", line):
            source.skipped["events, attributes, equivalences and notes"] += 1
        else:
            raise line_error(annotation, number, f"this is not a brat annotation: {line[:80]!r}.")
    text = _counted_text(read_text(text_file), [entity for _, _, entity in spans.values()])
    entities, whole, places = list[Entity](), Record(1, text), dict[str, int]()
    for name, (number, offsets, entity) in spans.items():
        if any(text[a:b].strip() for a, b in zip(offsets[1::2], offsets[2::2], strict=False)):
            source.skipped["entities in several pieces"] += 1
            whole.unknown += zip(offsets[::2], offsets[1::2], strict=True)
        else:
            places[name] = len(entities)
            entities.append(entity)
            whole.lines.append(number)
    whole.entities, whole.relations = entities, link_entities(pairs, places, source.skipped)
    return list(_paragraphs(whole))
