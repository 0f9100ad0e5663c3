"""A record with a pipeline's guesses, as our readers and annotation tools take it in.

Each function gets the record's other fields, and gives one JSON object.
"""

from collections.abc import Callable
from typing import Any

from spacy.tokens import Doc, Span

from spacy_wordclasses.formats.doc_relations import get_relations, has_relations
from spacy_wordclasses.formats.layout import role_of
from spacy_wordclasses.formats.records import Record
from spacy_wordclasses.formats.writers import analyses

Fields = dict[str, Any]

# These would be read in place of the new annotation. Lists go, and other values are renamed.
_ANNOTATION = {"entities", "relations", "spans", "label", "labels", "answer", "annotation_id"}
_ANNOTATION |= {"annotations", "predictions"}
_OWN = {"text", "data", "wordclasses", "_input_hash", "_task_hash"}


def other_fields(record: Record) -> Fields:
    fields = record.original if isinstance(record.original, dict) else {}
    if isinstance(data := fields.get("data"), dict):  # Label Studio's
        fields = fields | data
    kept = {}
    for name, value in fields.items():
        is_labels = name.lower() in _ANNOTATION or role_of(name) in ("tag", "ner")
        if name.lower() in _OWN or (isinstance(value, list) and (is_labels or role_of(name))):
            continue
        kept[f"given_{name}" if name.lower() in _ANNOTATION else name] = value
    return kept


def _links(doc: Doc) -> list[tuple[int, int, str]]:
    """Each relation's head and tail, as numbers of entities, and its label."""
    numbers = {ent.start: number for number, ent in enumerate(doc.ents)}
    return [(numbers[r["head"][0]], numbers[r["tail"][0]], r["label"]) for r in get_relations(doc)]


def _span(ent: Span) -> Fields:
    return {"start": ent.start_char, "end": ent.end_char, "label": ent.label_}


def entity_fields(doc: Doc) -> Fields:
    fields: Fields = {"entities": [_span(ent) | {"text": ent.text} for ent in doc.ents]}
    if has_relations(doc):
        scores = (relation["score"] for relation in get_relations(doc))
        fields["relations"] = [
            {"head": head, "tail": tail, "label": label, "score": score}
            for (head, tail, label), score in zip(_links(doc), scores, strict=True)
        ]
    return fields


def _ours(doc: Doc, fields: Fields) -> Fields:
    return {"text": doc.text} | fields | entity_fields(doc)


def tagged_tokens(doc: Doc, fields: Fields) -> Fields:
    words = [(t.text, own) for t, own in zip(doc, analyses(doc[:]), strict=True) if not t.is_space]
    names = [n for n in ("lemma", "upos", "xpos", "feats") if any(n in own for _, own in words)]
    columns = {name: [own.get(name, "_") for _, own in words] for name in names}
    return {"text": doc.text} | fields | {"tokens": [word for word, _ in words]} | columns


def _prodigy(doc: Doc, fields: Fields) -> Fields:
    """A span's `token_end` is its last token."""
    spans = [_span(e) | {"token_start": e.start, "token_end": e.end - 1} for e in doc.ents]
    tokens = [
        {
            "text": t.text,
            "start": t.idx,
            "end": t.idx + len(t),
            "id": t.i,
            "ws": bool(t.whitespace_),
        }
        for t in doc
    ]
    item = {"text": doc.text} | fields | {"tokens": tokens, "spans": spans}
    if has_relations(doc):
        item["relations"] = [
            {
                "head": spans[head]["token_end"],
                "child": spans[tail]["token_end"],
                "head_span": spans[head],
                "child_span": spans[tail],
                "label": label,
            }
            for head, tail, label in _links(doc)
        ]
    return item


def _doccano(doc: Doc, fields: Fields) -> Fields:
    """A project with relations imports another form than one without."""
    item = {"text": doc.text} | fields
    if not has_relations(doc):
        return item | {"label": [list(_span(ent).values()) for ent in doc.ents]}
    entities = [
        {"id": i, "start_offset": e.start_char, "end_offset": e.end_char, "label": e.label_}
        for i, e in enumerate(doc.ents)
    ]
    relations = [{"from_id": a, "to_id": b, "type": label} for a, b, label in _links(doc)]
    return item | {"entities": entities, "relations": relations}


def _label_studio(doc: Doc, fields: Fields) -> Fields:
    """For its own template, in which the labels are named "label" and the text "text"."""
    results: list[Fields] = []
    for number, ent in enumerate(doc.ents):
        value = {"start": ent.start_char, "end": ent.end_char, "text": ent.text}
        region = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels"}
        results.append(region | {"value": value | {"labels": [ent.label_]}})
    for head, tail, label in _links(doc):
        ends = {"from_id": f"e{head}", "to_id": f"e{tail}", "direction": "right"}
        results.append({"type": "relation", **ends, "labels": [label]})
    prediction = {"model_version": "spacy-wordclasses", "result": results}
    return {"data": {"text": doc.text} | fields, "predictions": [prediction]}


ENTITY_FORMATS: dict[str, Callable[[Doc, Fields], Fields]] = {
    "jsonl": _ours,
    "prodigy": _prodigy,
    "doccano": _doccano,
    "label-studio": _label_studio,
}
