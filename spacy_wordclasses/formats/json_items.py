"""The items of a JSON file: one on each line, or all in one array."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from spacy_wordclasses.formats.records import Entity, Record, Source

_DECODER, _SPACE = json.JSONDecoder(), re.compile(r"\s*")
_NOT_PROSE = re.compile(r"\w+://\S+$|\d{4}-\d\d-\d\dT|[\w.@/-]+$", re.ASCII)


def is_item(line: str) -> bool:
    """Whether a line is a whole object, or spaCy's pair of a text and its annotation."""
    try:
        item = json.loads(line)
    except ValueError, RecursionError:
        return False
    return isinstance(item, dict) or (isinstance(item, list) and list(map(type, item[:1])) == [str])


def _skip(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def _spread_items(text: str, line: int) -> Iterator[tuple[int, Any]]:
    """The items of one array, or objects that each take several lines."""
    at = counted = _skip(text, 0)
    in_array = text.startswith("[", at)
    at = _skip(text, at + in_array)
    while not text.startswith("]", at) if in_array else at < len(text):
        line, counted = line + text.count("\n", counted, at), at
        item, at = _DECODER.raw_decode(text, at)
        yield line, item
        at = _skip(text, at)
        at = _skip(text, at + text.startswith(",", at))
    if text[at + in_array :].strip():
        raise json.JSONDecodeError("Extra data", text, _skip(text, at + 1))


def _items(source: Source) -> Iterator[tuple[int, Any]]:
    lines, number = source.lines(), 0
    try:
        for number, line in lines:
            if not line.strip():
                yield number, None
            elif source.shard.start or is_item(line):
                break
            else:
                yield from _spread_items("\n".join([line, *(text for _, text in lines)]), number)
                return
        else:
            return
        for number, line in chain([(number, line)], lines):  # noqa: B020
            yield number, json.loads(line) if line.strip() else None
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})."
        raise source.error(number + error.lineno - 1, cause) from error
    except RecursionError as error:
        raise source.error(number, "this JSON is nested too deeply.") from error


def read_items(source: Source) -> Iterator[tuple[int, Any]]:
    """Each item and its line; None for a blank line. A list of spaCy's pairs may be wrapped."""
    for number, item in _items(source):
        pairs = item.get("annotations") if isinstance(item, dict) else None
        if isinstance(pairs, list) and "text" not in item and list in map(type, pairs):
            yield from ((number, pair) for pair in pairs)
        else:
            yield number, item


def fields_of(item: Any) -> dict[str, Any]:
    """An item's fields by their names in lower case."""
    if isinstance(item, list) and len(item) == 2 and isinstance(item[1], dict):
        item = item[1] | {"text": item[0]}
    return {key.lower(): value for key, value in item.items()} if isinstance(item, dict) else {}


def text_of(fields: dict[str, Any], entities: Sequence[Entity] = ()) -> str | None:
    """Early doccano has it as "data". Label Studio has it within "data", under any name.

    There it is the one that the entities quote, or else the one that is most like prose.
    """

    def fit(pair: tuple[str, str]) -> tuple[int, ...]:
        name, value = pair
        quoted = sum(value[entity.start : entity.end] == entity.quote for entity in entities)
        return quoted, name == "text", not _NOT_PROSE.match(value), len(value)

    text = fields.get("text", fields.get("data"))
    if "text" not in fields and isinstance(text, dict):
        texts = [(name, value) for name, value in text.items() if isinstance(value, str)]
        text = max(texts, key=fit)[1] if texts else None
    if isinstance(text, str) and not re.search("[\ud800-\udfff]", text):
        return text
    return None


def tokens_of(fields: dict[str, Any]) -> list[str] | None:
    tokens = fields.get("tokens", fields.get("words"))
    return tokens if isinstance(tokens, list) and set(map(type, tokens)) <= {str} else None


def read_texts(source: Source) -> Iterator[Record]:
    """Each item's text, or else its tokens."""
    for number, item in read_items(source):
        fields = fields_of(item)
        text, tokens = "" if item is None else text_of(fields), tokens_of(fields)
        if text is not None:
            yield Record(number, text, original=item, is_blank_line=item is None)
        elif tokens is not None:
            yield Record(
                number, columns={"form": tokens}, lines=[number] * len(tokens), original=item
            )
        else:
            raise source.error(number, 'expected an object with a string "text".')
