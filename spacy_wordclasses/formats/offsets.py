"""Checking entities that are given as character offsets, and choosing among those that overlap."""

import re
from collections.abc import Callable

from spacy_wordclasses.formats.records import Entity, Record, Source, link_entities

MOST_MISFITS = 0.05
# Scripts whose words run on, or take endings: Thai, Lao, Tibetan, Burmese, Khmer, CJK and Hangul.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\uf900-\ufaff]")


def _cuts_word(text: str, at: int) -> bool:
    around = text[max(at - 1, 0) : at + 1]
    return (
        len(around) == 2 and (around.isalpha() or around.isdigit()) and not _UNSPACED.search(around)
    )


def _is_within(text: str, entity: Entity) -> bool:
    return (
        0 <= entity.start < entity.end <= len(text)
        and not text[entity.start : entity.end].isspace()
    )


def _contradicts_quote(text: str, entity: Entity) -> bool:
    quote = (entity.quote or "").replace("\\n", "\n")
    return bool(quote) and "".join(text[entity.start : entity.end].split()) != "".join(
        quote.split()
    )


def _fits(text: str, entity: Entity) -> bool:
    """A quote that agrees vouches for a span that ends within a word."""
    if not _is_within(text, entity) or _contradicts_quote(text, entity):
        return False
    return bool(entity.quote) or not (
        _cuts_word(text, entity.start) or _cuts_word(text, entity.end)
    )


def _in_units(encoding: str, size: int) -> Callable[[str, Entity], tuple[int, int]]:
    def offsets(text: str, entity: Entity) -> tuple[int, int]:
        data = text.encode(encoding)
        start, end = (len(data[: at * size].decode(encoding, "ignore")) for at in entity[:2])
        return (start, end) if entity.end * size <= len(data) else (0, 0)

    return offsets


def _in_tokens(text: str, entity: Entity) -> tuple[int, int]:
    spans = [found.span() for found in re.finditer(r"\w+|\S", text)][entity.start :]
    return (spans[0][0], spans[: max(entity.end - entity.start, 1)][-1][1]) if spans else (0, 0)


_in_utf16 = _in_units("utf-16-le", 2)
# What a tool may have meant, in the order in which a tie is settled.
_CAUSES: dict[str, Callable[[str, Entity], tuple[int, int]]] = {
    "the ends are inclusive: add 1 to each": lambda _, e: (e.start, e.end + 1),
    "they count UTF-16 units, in which an emoji is two": _in_utf16,
    "they count UTF-8 bytes": _in_units("utf-8", 1),
    "they count from 1": lambda _, e: (e.start - 1, e.end),
    "both ends count from 1": lambda _, e: (e.start - 1, e.end - 1),
    "they are token offsets": _in_tokens,
}


def _moved(text: str, entity: Entity, how: Callable[[str, Entity], tuple[int, int]]) -> Entity:
    return Entity(*how(text, entity), entity.label, entity.quote)


def _likely_cause(cases: list[tuple[Record, Entity]]) -> str:
    def fitting(cause: str) -> int:
        return sum(_fits(r.text, _moved(r.text, e, _CAUSES[cause])) for r, e in cases)

    best = max(_CAUSES, key=fitting)
    if fitting(best) > max(0.8 * len(cases), sum(_fits(r.text, e) for r, e in cases)):
        return f"Most likely {best}."
    return "They may have inclusive ends, count tokens or UTF-16 units, or be of another text."


def check_offsets(files: list[tuple[Source, Record]]) -> None:
    """Refuse a collection whose offsets are not of characters, with the end left out.

    An entity whose quote shows that it counts UTF-16 units is put right.
    """
    cases, misfits = [], []
    for source, record in files:
        for i, entity in enumerate(entities := record.entities or []):
            if _contradicts_quote(record.text, entity):
                moved = _moved(record.text, entity, _in_utf16)
                entities[i] = entity = moved if _fits(record.text, moved) else entity
            cases.append((record, entity))
            if not _fits(record.text, entity):
                misfits.append((source, record, entity))
    if len(misfits) > MOST_MISFITS * len(cases):
        source, record, (start, end, _, _) = misfits[0]
        raise source.error(
            record.line,
            f"the entity at characters {start} to {end} is {record.text[start:end][:60]!r}, and the"
            f" offsets of {len(misfits):,} of {len(cases):,} entities cut through words or miss the"
            f" text. {_likely_cause(cases[:2000])} They must count characters from 0, with the end"
            " left out.",
        )


def tidy_entities(source: Source, record: Record) -> None:
    """Trim the entities, and keep the longest of those that overlap, or else the first.

    The words of one that misses its text are not known to be outside, so they are `unknown`.
    """
    text, trimmed = record.text, {}
    for place, entity in enumerate(record.entities or ()):
        if _is_within(text, entity) and not _contradicts_quote(text, entity):
            inner = text[entity.start : entity.end]
            start, end = entity.end - len(inner.lstrip()), entity.start + len(inner.rstrip())
            trimmed[place] = Entity(start, end, entity.label)
        else:
            source.skipped["entities that miss their text"] += 1
            record.unknown = [(0, len(text))]
    taken, kept = bytearray(len(text)), dict[Entity, int]()
    for entity in sorted(dict.fromkeys(trimmed.values()), key=lambda e: (e.start - e.end, e.start)):
        if any(taken[entity.start : entity.end]):
            source.skipped["entities that overlap a longer or earlier one"] += 1
        else:
            taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            kept[entity] = len(kept)
    if record.entities is not None:
        record.entities = list(kept)
    if record.relations:
        by_span = {entity[:2]: place for entity, place in kept.items()}
        places = {old: by_span[e[:2]] for old, e in trimmed.items() if e[:2] in by_span}
        record.relations = link_entities(record.relations, places, source.skipped)
