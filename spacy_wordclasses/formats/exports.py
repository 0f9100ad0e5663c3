"""Labelled JSON: our own, and the exports of annotation tools.

Each format has a test of an item's fields, and a function from them to a record. That raises
ValueError for what is wrong, and `Skipped` for an item that teaches nothing.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from spacy_wordclasses.formats import tags
from spacy_wordclasses.formats.json_items import fields_of, read_items, text_of, tokens_of
from spacy_wordclasses.formats.layout import UPOS, role_of
from spacy_wordclasses.formats.records import Entity, Link, Record, Source, link_entities

Fields = dict[str, Any]
Skips = Counter[str]

_SPAN_FIELDS = ("entities", "label", "labels")
_PRODIGY_SPAN_VIEWS = ("ner_manual", "spans_manual", "relations", "blocks", "review")
_TOKEN_ROLES = {
    "ner": "ner",
    "tag": "ner",
    "lemma": "lemma",
    "upos": "upos",
    "pos": "xpos",
    "xpos": "xpos",
    "feats": "feats",
}
_OTHER_TASKS = "records that are annotated for something else"


class Skipped(Exception):
    """Its argument is the kind of record, in the plural."""


def read_export(parse: Callable[[Fields, Skips], Record], source: Source) -> list[Record]:
    records: dict[Any, Record] = {}  # Label Studio's JSON-MIN has an item for each annotation
    for number, item in read_items(source):
        if item is None:
            continue
        try:
            if str((fields := fields_of(item)).get("answer")).lower() in ("reject", "ignore"):
                raise Skipped("rejected or ignored records")
            record = parse(fields, source.skipped)
        except Skipped as kind:
            source.skipped[str(kind)] += 1
        except ValueError as error:
            raise source.error(number, str(error)) from error
        else:
            record.line, record.lines = number, [number] * len(record.words or ())
            key = (
                ("task", str(fields["id"]))
                if {"annotation_id", "id"} <= fields.keys()
                else len(records)
            )
            source.skipped["other annotations of the same record"] += key in records
            records[key] = record
    return tags.with_entities(source, list(records.values()))


def _text(fields: Fields, entities: Sequence[Entity] = ()) -> str:
    if (text := text_of(fields, entities)) is None:
        raise ValueError('expected an object with a string "text".')
    return text


def _objects(fields: Fields, name: str, *keys: str) -> list[Fields]:
    """The items of a list. One that is a list itself has the values of `keys`, in order."""
    items = fields.get(name) or []
    if not isinstance(items, list) or not set(map(type, items)) <= {list, dict}:
        raise ValueError(f'"{name}" must be a list of objects, and is {str(items)[:60]!r}.')
    return [
        dict(zip(keys, item, strict=False)) if isinstance(item, list) else fields_of(item)
        for item in items
    ]


def _whole(value: Any) -> Any:
    """Data frames write 3 as 3.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _triple(item: Fields, *names: str) -> tuple[int, int, str]:
    """Two whole numbers and a label. Each of `names` lists the keys that one may have."""
    first, second, label = (next((item[k] for k in n.split() if k in item), None) for n in names)
    numbers = [_whole(first), _whole(second)]
    if list(map(type, numbers)) != [int, int] or not (isinstance(label, str) and label.strip()):
        keys = [f'"{name.split()[0]}"' for name in names]
        raise ValueError(
            f"expected whole numbers {keys[0]} and {keys[1]}, and a named {keys[2]}: {item}"
        )
    return numbers[0], numbers[1], label.strip()


def _entity(item: Fields) -> Entity:
    quote = item.get("text") if isinstance(item.get("text"), str) else None
    return Entity(*_triple(item, "start start_offset", "end end_offset", "label type"), quote)


def has_spans(fields: Fields) -> bool:
    return "entities" in fields


def is_doccano(fields: Fields) -> bool:
    lists = [fields[name] for name in _SPAN_FIELDS if isinstance(fields.get(name), list)]
    spans = [span for own in lists for span in own]
    if "entities" in fields:
        return any(isinstance(span, dict) and "start_offset" in span for span in spans)
    return list in map(type, spans)


def parse_spans(fields: Fields, skips: Skips) -> Record:
    """Our own records, doccano's, and spaCy's pairs. They differ only in their names."""
    name = next((name for name in _SPAN_FIELDS if name in fields), None)
    if name is None:
        raise ValueError('the object has no "entities".')
    if fields[name] is None:
        raise Skipped("records that are not annotated")
    spans = _objects(fields, name, "start", "end", "label")
    record = Record(0, _text(fields), list(map(_entity, spans)))
    if fields.get("relations") is None:
        return record
    items = _objects(fields, "relations", "head", "tail", "label")
    pairs = [_triple(item, "head from_id", "tail to_id", "label type") for item in items]
    if any("from_id" in item for item in items):
        ids = {s["id"]: i for i, s in enumerate(spans) if isinstance(s.get("id"), int | float)}
        record.relations = link_entities(pairs, ids, skips)
        return record
    for head, tail, _ in pairs:
        if head == tail or not (0 <= head < len(spans) and 0 <= tail < len(spans)):
            raise ValueError(
                f"head {head} and tail {tail} must be two of the {len(spans)} entities, counted"
                " from 0."
            )
    record.relations = [Link(*pair) for pair in pairs]
    return record


def is_prodigy(fields: Fields) -> bool:
    has_marks = "answer" in fields and "_input_hash" in fields
    return "entities" not in fields and "text" in fields and ("spans" in fields or has_marks)


def parse_prodigy(fields: Fields, skips: Skips) -> Record:
    if "spans" not in fields and fields.get("_view_id", "ner_manual") not in _PRODIGY_SPAN_VIEWS:
        raise Skipped(_OTHER_TASKS)
    spans = _objects(fields, "spans", "start", "end", "label")
    kept = [span for span in spans if span.get("answer") not in ("reject", "ignore")]
    skips["rejected spans"] += len(spans) - len(kept)
    record = Record(0, _text(fields), list(map(_entity, kept)))
    if fields.get("_view_id") == "ner":  # yes or no to one span, which says nothing of the rest
        record.unknown = [(0, len(record.text))]
    if "relations" in fields:
        places: dict[Any, int] = {entity[:2]: i for i, entity in enumerate(record.entities or ())}
        for i, span in enumerate(kept):
            if isinstance(first := _whole(span.get("token_start")), int):
                last = _triple(span, "token_start", "token_end", "label")[1]
                places |= dict.fromkeys(range(first, min(last, len(record.text)) + 1), i)
        pairs = list(map(_prodigy_ends, _objects(fields, "relations")))
        record.relations = link_entities(pairs, places, skips)
    return record


def _prodigy_ends(relation: Fields) -> tuple[Any, Any, str]:
    """Each end as a span's offsets, or else as a token's number."""
    if "head_span" not in relation:
        return _triple(relation, "head", "child", "label")
    label = {"label": relation.get("label")}
    head, child = (_entity(fields_of(relation.get(k)) | label) for k in ("head_span", "child_span"))
    return head[:2], child[:2], head.label


def is_label_studio(fields: Fields) -> bool:
    return isinstance(fields.get("data"), dict) or "annotation_id" in fields


def _results(fields: Fields, skips: Skips) -> list[Fields]:
    """Those of the annotation that is marked as the ground truth, or else of the last."""
    if "annotation_id" in fields:  # JSON-MIN has each control's values under its name
        if fields["annotation_id"] in (None, ""):
            raise Skipped("records that are not annotated")
        lists = (value for value in fields.values() if isinstance(value, list))
        return [
            {"type": "labels", "value": v} for own in lists for v in own if "labels" in fields_of(v)
        ]
    every = _objects(fields, "annotations" if "annotations" in fields else "completions")
    done = [own for own in every if not (own.get("was_cancelled") or own.get("skipped"))]
    if not done:
        raise Skipped("cancelled records" if every else "records that are not annotated")
    skips["other annotations of the same record"] += len(done) - 1
    return _objects(next((own for own in done if own.get("ground_truth")), done[-1]), "result")


def parse_label_studio(fields: Fields, skips: Skips) -> Record:
    results, entities, places = _results(fields, skips), list[Entity](), dict[Any, int]()
    if results and not any(result.get("type") == "labels" for result in results):
        raise Skipped(_OTHER_TASKS)
    for result in (result for result in results if result.get("type") == "labels"):
        value = fields_of(result.get("value"))
        if labels := _labels(value):
            places.setdefault(str(result.get("id")), len(entities))
        skips["spans with no label"] += not labels
        entities += [_entity(value | {"label": label}) for label in labels]
    pairs = []
    for result in (result for result in results if result.get("type") == "relation"):
        ends = str(result.get("from_id")), str(result.get("to_id"))
        ways = {"left": [ends[::-1]], "bi": [ends, ends[::-1]]}.get(
            str(result.get("direction")), [ends]
        )
        pairs += [(*way, label) for way in ways for label in _labels(result) or ["related"]]
    text = _text(fields if "data" in fields else {"data": fields}, entities)
    return Record(0, text, entities, link_entities(pairs, places, skips))


def _labels(fields: Fields) -> list[str]:
    labels = fields.get("labels") or []
    if not isinstance(labels, list) or not set(map(type, labels)) <= {str}:
        raise ValueError(f'"labels" must be a list of names, and is {labels!r}.')
    return labels


def _token_columns(fields: Fields) -> dict[str, list[Any]]:
    """The lists of plain values, by what their names say they are. Numbers come last."""
    lists = [
        (k, v)
        for k, v in fields.items()
        if isinstance(v, list) and not {list, dict} & set(map(type, v))
    ]
    columns: dict[str, list[Any]] = {}
    for name, values in sorted(lists, key=lambda pair: str not in map(type, pair[1])):
        if (role := role_of(name)) in _TOKEN_ROLES and (values or not tokens_of(fields)):
            columns.setdefault(role, values)
    return columns


def is_tagged_tokens(fields: Fields) -> bool:
    words, columns = tokens_of(fields), _token_columns(fields)
    has_spans = (
        "text" in fields and isinstance(fields.get("entities"), list) and "ner" not in columns
    )
    return bool(words and columns) and not has_spans


def parse_tagged_tokens(fields: Fields, skips: Skips) -> Record:
    """Parts of speech that are numbers have no names to learn, and are passed over."""
    words, found = tokens_of(fields), _token_columns(fields)
    if words is None or not found:
        raise ValueError('expected lists of "tokens" and of their "ner_tags".')
    if not words:
        raise Skipped("empty records")
    columns = {"form": words}
    for role, values in found.items():
        cells = ["?" if value is None else str(value).strip() for value in values]
        name = "upos" if role in ("tag", "pos") and set(cells) <= UPOS else _TOKEN_ROLES[role]
        if name not in columns and (name == "ner" or set(map(type, values)) == {str}):
            if len(cells) != len(words):
                raise ValueError(f"there are {len(words)} tokens, and {len(cells)} of {role}.")
            columns[name] = cells
    return Record(0, columns=columns, is_sentence=True)
