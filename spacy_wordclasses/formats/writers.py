"""Writing records back as JSONL or CoNLL-U, with something added to each token.

Whatever a record's file had is kept.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from spacy.tokens import Doc

from spacy_wordclasses.formats.conllu import COLUMNS, GLOBAL_COLUMNS, Lines, split_row
from spacy_wordclasses.formats.multiwords import MULTIWORDS
from spacy_wordclasses.formats.records import Record


class Additions(NamedTuple):
    """What is added to a record.

    Attributes:
        kind: What made them.
        tokens: For each token of the Doc, its fields in JSON.
        misc: For each token of the Doc, its items in CoNLL-U's MISC.
    """

    kind: str
    tokens: list[dict[str, Any]]
    misc: list[dict[str, str]]


def as_json_line(item: Any) -> str:
    """Line separators other than LF are escaped too, for readers that split at them."""
    line = json.dumps(item, ensure_ascii=False).encode(errors="backslashreplace").decode()
    return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}) + "\n"


def _as_written(doc: Doc) -> tuple[str, list[int]]:
    """The text with its multiword tokens whole, and where each word's token starts in it."""
    multiwords = {span.start: span for span in doc.spans.get(MULTIWORDS, ())}
    if not multiwords:
        return doc.text, [token.idx for token in doc]
    text, starts = "", list[int]()
    while len(starts) < len(doc):
        span = multiwords.get(len(starts)) or doc[len(starts) : len(starts) + 1]
        if span.label_ and span.label_ != span.text:
            starts += [len(text)] * len(span)
        else:
            starts += [len(text) + token.idx - span.start_char for token in span]
        text += (span.label_ or span.text) + span[-1].whitespace_
    return text, starts


def _fields(record: Record) -> dict[str, Any]:
    """What the record's file said of it as a whole."""
    original = record.original
    if isinstance(original, Lines):
        lines = (text for number, text in original.texts.items() if number not in record.lines)
        return {"other_lines": list(lines)}
    if isinstance(original, list):
        return {"text": original[0], **original[1]}
    if isinstance(original, dict):
        return original
    fields = {"entities": record.entities, "relations": record.relations}
    known = {name: own for name, own in fields.items() if own is not None and not record.words}
    return {name: [item[:3] for item in own] for name, own in known.items()}


def _cells(record: Record, doc: Doc) -> list[dict[str, str]]:
    """What the record's file said of each token, without blanks."""
    if not isinstance(record.original, Doc):
        columns = {name: own for name, own in record.columns.items() if name not in ("id", "form")}
        return [
            {n: own[i] for n, own in columns.items() if own[i] not in ("", "_")}
            for i in range(len(doc))
        ]
    numbers = {token.i: str(n) for n, token in enumerate((t for t in doc if not t.is_space), 1)}
    found = []
    for token in doc:
        cells = {"lemma": token.lemma_, "upos": token.pos_, "xpos": token.tag_}
        cells |= {
            "feats": str(token.morph),
            "ner": f"{token.ent_iob_}-{token.ent_type_}".strip("-"),
        }
        if token.dep:
            is_root = token.head == token
            cells["head"] = "0" if is_root else numbers.get(token.head.i, "")
            cells["deprel"] = "root" if is_root else token.dep_
        found.append({name: cell for name, cell in cells.items() if cell})
    return found


def jsonl(record: Record, doc: Doc, added: Additions, is_first: bool) -> str:
    """Our tokens go under "wordclasses" if the record has "tokens" of its own."""
    if record.is_blank_line:
        return "\n"
    (text, starts), fields = _as_written(doc), _fields(record)
    if record.words is None and text != record.text:  # it was split at spaces
        text, starts, at = record.text, [], 0
        for token in doc:
            starts.append(text.index(token.text, at))
            at = starts[-1] + len(token)
    tokens = [
        {"text": token.text, "start": start, **cells, **own}
        for token, start, cells, own in zip(
            doc, starts, _cells(record, doc), added.tokens, strict=True
        )
        if not token.is_space
    ]
    item: dict[str, Any] = {"wordclasses": added.kind}
    if "text" not in map(str.lower, fields):
        item["text"] = text
    item |= fields
    if "tokens" in fields:
        return as_json_line(item | {"wordclasses": tokens})
    return as_json_line(item | {"wordclasses": added.kind, "tokens": tokens})


def _with_items(misc: str, items: dict[str, str], kind: str) -> str:
    """A key that MISC has already gets the kind before it."""
    old = [item for item in misc.split("|") if item not in ("", "_")]
    taken = {item.partition("=")[0] for item in old}
    names = {key: kind.title() + key if key in taken else key for key in items}
    kept = [item for item in old if item.partition("=")[0] not in names.values()]
    return (
        "|".join(kept + [f"{names[key]}={value}" for key, value in items.items() if value]) or "_"
    )


def _own_lines(record: Record, added: Additions) -> Iterator[str]:
    """The file's lines, with more in MISC. A file without that column gets one."""
    names, texts = record.original
    place = names.index("misc") if "misc" in names else len(names)
    items = dict(zip(record.lines, added.misc, strict=True))
    for number, text in texts.items():
        if GLOBAL_COLUMNS.match(text):
            yield text.rstrip() + " MISC" * ("misc" not in names)
        elif number not in items and text.lstrip().startswith("#"):
            yield text
        else:
            cells = [*split_row(text.lstrip())[: len(names)], "_"][: max(len(names), place + 1)]
            cells[place] = _with_items(cells[place], items.get(number, {}), added.kind)
            yield "\t".join(cells)


def _in_one_line(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else as_json_line(value).strip()


def _new_lines(record: Record, doc: Doc, added: Additions) -> Iterator[str]:
    fields = {"text": _as_written(doc)[0]} | {
        k: v for k, v in _fields(record).items() if k != "text"
    }
    yield from (f"# {_in_one_line(k)} = {_in_one_line(v)}".rstrip() for k, v in fields.items())
    multiwords = {span.start: span for span in doc.spans.get(MULTIWORDS, ())}
    words = [pair for pair in zip(doc, _cells(record, doc), strict=True) if not pair[0].is_space]
    for number, (token, cells) in enumerate(words, 1):
        if span := multiwords.get(token.i):
            yield "\t".join([f"{number}-{number + len(span) - 1}", span.label_, *"_" * 8])
        others = {name: cells.pop(name) for name in list(cells) if name not in COLUMNS}
        items = {_misc_key(name): cell.replace("|", "¦") for name, cell in others.items()}
        is_joined = not token.whitespace_ and token.i + 1 < len(doc) and not token.nbor().is_space
        if is_joined and "misc" not in cells:
            items["SpaceAfter"] = "No"
        cells["misc"] = _with_items(cells.get("misc", ""), items | added.misc[token.i], added.kind)
        cells |= {"id": str(number), "form": token.text}
        yield "\t".join(_in_one_line(cells.get(name, "_")) or "_" for name in COLUMNS)


def _misc_key(column: str) -> str:
    return "NER" if column == "ner" else re.sub(r"\W+", "_", column)


def conllu(record: Record, doc: Doc, added: Additions, is_first: bool) -> str:
    """A record with no tokens cannot be a sentence, so only its comments are written."""
    if record.is_blank_line or not (record.original or len(doc)):
        return ""
    is_own = isinstance(record.original, Lines)
    lines = list(_own_lines(record, added) if is_own else _new_lines(record, doc, added))
    is_empty = all(token.is_space for token in doc) and not is_own
    lines = [f"# empty record:{line[1:]}" for line in lines] if is_empty else [*lines, ""]
    if is_first:
        lines.insert(bool(GLOBAL_COLUMNS.match(lines[0])), f"# wordclasses = {added.kind}")
    return "".join(f"{line}\n" for line in lines)


WRITERS = {"jsonl": jsonl, "conllu": conllu}
