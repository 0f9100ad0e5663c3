"""Writing records back as JSONL or CoNLL-U, with something added to each token.

Whatever a record's file had is kept.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from json.encoder import encode_basestring
from typing import Any, NamedTuple

from spacy.attrs import IDX, ORTH, SPACY
from spacy.tokens import Doc, Span

from spacy_wordclasses.formats.conllu import COLUMNS, GLOBAL_COLUMNS, Lines, split_row
from spacy_wordclasses.formats.multiwords import MULTIWORDS
from spacy_wordclasses.formats.records import Record


class Additions(NamedTuple):
    """What is added to a record.

    Attributes:
        kind: What made them.
        tokens: For each token of the Doc, its fields as `json_members` writes them.
        misc: For each token of the Doc, its items in CoNLL-U's MISC.
        fields: For the record as a whole, in JSON.
        analysed: A pipeline's Doc with the same tokens, whose analyses fill CoNLL-U's columns.
    """

    kind: str
    tokens: list[str]
    misc: list[dict[str, str]]
    fields: Mapping[str, Any] = frozendict()
    analysed: Doc | None = None


_as_json = json.JSONEncoder(ensure_ascii=False).encode


def json_members(fields: Mapping[str, Any]) -> str:
    """A JSON object without its braces."""
    return _as_json(fields)[1:-1] if fields else ""


def _as_line(text: str) -> str:
    """Line separators other than LF are escaped too, for readers that split at them."""
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text.encode(errors="backslashreplace").decode() + "\n"


def as_json_line(item: Any) -> str:
    return _as_line(_as_json(item))


def _object(fields: Mapping[str, Any], written: Mapping[str, str]) -> str:
    """A JSON object in which the values of `written`, JSON already, take their keys' places."""
    values = {name: _as_json(value) for name, value in fields.items() if name not in written}
    members = (
        f"{_as_json(name)}: {written.get(name) or values[name]}" for name in {**fields, **written}
    )
    return "{" + ", ".join(members) + "}"


def _as_written(doc: Doc) -> tuple[str, list[int]]:
    """The text with its multiword tokens whole, and where each word's token starts in it."""
    multiwords = {span.start: span for span in doc.spans.get(MULTIWORDS, ())}
    if not multiwords:
        strings, (orths, spaces, starts) = doc.vocab.strings, doc.to_array([ORTH, SPACY, IDX]).T
        pairs = zip(orths.tolist(), spaces.tolist(), strict=True)
        return "".join([strings[orth] + " " * space for orth, space in pairs]), starts.tolist()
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
    found: dict[str, Any] = {name: [item[:3] for item in own] for name, own in known.items()}
    return found | ({"other_lines": record.other_lines} if record.other_lines else {})


def _cells(record: Record, doc: Doc) -> list[dict[str, str]]:
    """What the record's file said of each token, without blanks."""
    if not isinstance(record.original, Doc):
        columns = {name: own for name, own in record.columns.items() if name not in ("id", "form")}
        return [
            {n: own[i] for n, own in columns.items() if own[i] not in ("", "_")}
            for i in range(len(doc))
        ]
    return analyses(doc[:])


def analyses(sentence: Span) -> list[dict[str, str]]:
    """Each token's values for CoNLL-U's columns, and its entity tag as "ner"."""
    numbers = {
        token.i: str(n) for n, token in enumerate((t for t in sentence if not t.is_space), 1)
    }
    found = []
    for token in sentence:
        cells = {"lemma": token.lemma_, "upos": token.pos_, "xpos": token.tag_}
        cells |= {
            "feats": str(token.morph),
            "ner": f"{token.ent_iob_}-{token.ent_type_}".strip("-"),
        }
        if token.dep:
            is_root = token.head == token or token.head.i not in numbers
            cells["head"] = "0" if is_root else numbers[token.head.i]
            cells["deprel"] = "root" if is_root else token.dep_
        found.append({name: cell for name, cell in cells.items() if cell})
    return found


def _merged(cells: dict[str, str], ours: dict[str, str], given: Collection[str]) -> dict[str, str]:
    """A token's cells with a pipeline's analysis, which goes in MISC where the file has its own."""
    items = {"NER": ours.pop("ner")} if "ner" in ours else {}
    for name in (name for name in list(ours) if name in given):
        items[f"Predicted{name.title()}"] = ours.pop(name).replace("|", ",").replace("=", ":")
    return cells | ours | {"misc": _with_items(cells.get("misc", ""), items, "predicted")}


def _beside(cells: dict[str, str], ours: str) -> str:
    """The members of both."""
    taken = json.loads(f"{{{ours}}}")
    given = {f"given_{name}" if name in taken else name: cell for name, cell in cells.items()}
    return json_members(given | taken)


def _tokens(record: Record, doc: Doc, starts: list[int], members: list[str]) -> str:
    if record.columns or isinstance(record.original, Doc):
        members = list(map(_beside, _cells(record, doc), members, strict=True))
    texts: Any = map(doc.vocab.strings.__getitem__, doc.to_array(ORTH).tolist())
    tokens = [
        f'{{"text": {encode_basestring(text)}, "start": {start}{", " if own else ""}{own}}}'
        for text, start, own in zip(texts, starts, members, strict=True)
        if not text.isspace()
    ]
    return f"[{', '.join(tokens)}]"


def jsonl(record: Record, doc: Doc, added: Additions, is_first: bool) -> str:
    """What we add goes under "wordclasses" if the record has a field of the same name."""
    if record.is_blank_line:
        return "\n"
    (text, starts), fields = _as_written(doc), _fields(record)
    if record.words is None and text != record.text:  # it was split at spaces
        text, starts, at = record.text, [], 0
        for token in doc:
            starts.append(text.index(token.text, at))
            at = starts[-1] + len(token)
    tokens = {"tokens": _tokens(record, doc, starts, added.tokens)}
    item: dict[str, Any] = {"wordclasses": added.kind}
    if "text" not in map(str.lower, fields):
        item["text"] = text
    item |= fields
    if {*added.fields, *tokens} & fields.keys():
        ours = _object(added.fields, tokens) if added.fields else tokens["tokens"]
        return _as_line(_object(item, {"wordclasses": ours}))
    return _as_line(_object({**item, "wordclasses": added.kind, **added.fields}, tokens))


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
    given = {name for name in COLUMNS if name not in names or any(record.column(name))}
    found = analyses(added.analysed[:]) if added.analysed else [{} for _ in record.lines]
    ours = dict(zip(record.lines, zip(added.misc, found, strict=True), strict=True))
    for number, text in texts.items():
        if GLOBAL_COLUMNS.match(text):
            yield text.rstrip() + " MISC" * ("misc" not in names)
        elif number not in ours and text.lstrip().startswith("#"):
            yield text
        else:
            items, analysis = ours.get(number, ({}, {}))
            cells = _merged(
                dict(zip(names, split_row(text.lstrip()), strict=False)), analysis, given
            )
            cells["misc"] = _with_items(cells["misc"], items, added.kind)
            yield "\t".join(cells.values())


def _in_one_line(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else as_json_line(value).strip()


def _new_lines(record: Record, doc: Doc, added: Additions) -> Iterator[str]:
    is_raw = added.analysed is not None and record.words is None  # it may be several sentences
    fields = {k: v for k, v in _fields(record).items() if k != "text"}
    if "relations" in added.fields:
        fields["predicted_relations"] = added.fields["relations"]
    if not is_raw:
        fields["text"] = _as_written(doc)[0]
    yield from (f"# {_in_one_line(k)} = {_in_one_line(v)}".rstrip() for k, v in fields.items())
    cells = _cells(record, doc)
    given = {name for own in cells for name in own}
    for number, sentence in enumerate(_sentences(added.analysed) if is_raw else [doc[:]]):
        if is_raw:
            yield from [""] * bool(number) + [f"# text = {_in_one_line(sentence.text)}"]
        if added.analysed:
            found = zip(
                sentence, analyses(added.analysed[sentence.start : sentence.end]), strict=True
            )
            for token, analysis in found:
                cells[token.i] = _merged(cells[token.i], analysis, given)
        yield from _token_lines(sentence, cells, added)


def _sentences(doc: Any) -> list[Span]:
    sentences = doc.sents if doc.has_annotation("SENT_START") else [doc[:]]
    return [sentence for sentence in sentences if sentence.text.strip()]


def _token_lines(sentence: Span, every: list[dict[str, str]], added: Additions) -> Iterator[str]:
    doc = sentence.doc
    multiwords = {span.start: span for span in doc.spans.get(MULTIWORDS, ())}
    for number, token in enumerate((token for token in sentence if not token.is_space), 1):
        if span := multiwords.get(token.i):
            yield "\t".join([f"{number}-{number + len(span) - 1}", span.label_, *"_" * 8])
        cells = every[token.i]
        others = {name: cells.pop(name) for name in list(cells) if name not in COLUMNS}
        items = {_misc_key(name): cell.replace("|", "¦") for name, cell in others.items()}
        is_joined = not token.whitespace_ and token.i + 1 < len(doc) and not token.nbor().is_space
        if is_joined and "SpaceAfter" not in cells.get("misc", ""):
            items["SpaceAfter"] = "No"
        misc = _with_items(cells.get("misc", ""), items | added.misc[token.i], "given")
        cells |= {"id": str(number), "form": token.text, "misc": misc}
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
    if is_first and lines:
        lines.insert(bool(GLOBAL_COLUMNS.match(lines[0])), f"# wordclasses = {added.kind}")
    return "".join(f"{line}\n" for line in lines)


WRITERS = {"jsonl": jsonl, "conllu": conllu}
