"""Sentences with entities and relations: SemEval-2010 Task 8 files, and JSONL."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.formats.doc_relations import set_relations
from spacy_wordclasses.storage.inputs import read_lines, read_records
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError, line_error

SEMEVAL_SENTENCE = re.compile(r"""\s*"?\d+"?[\s,;]+(.*<e[12]>.*?)[\s,;]*""", re.IGNORECASE)
_MARKER = re.compile(r"<(/?)e([12])>", re.IGNORECASE)
_LABEL = re.compile(r"([^\s(),]+)\s*\(\s*e([12])\s*[,;]\s*e([12])\s*\)", re.IGNORECASE)

Entity = tuple[int, int, str]  # character offsets and label
Relation = tuple[int, int, str]  # the numbers of the head and tail entities, and the label


def _make_doc(
    nlp: Language, text: str, entities: list[Entity], relations: list[Relation] | None
) -> Doc:
    """One sentence. A token is split where an entity begins or ends within it."""
    entities = [_trimmed(text, *entity) for entity in entities]
    for before, after in pairwise(sorted(entities)):
        if after[0] < before[1]:
            raise ValueError(f"the entities at characters {before[0]} and {after[0]} overlap.")
    edges = {edge for start, end, _ in entities for edge in (start, end)}
    words, spaces = [], []
    for token in nlp.make_doc(text):
        end = token.idx + len(token)
        cuts = [token.idx, *(edge for edge in range(token.idx + 1, end) if edge in edges), end]
        words += [text[a:b] for a, b in pairwise(cuts)]
        spaces += [False] * (len(cuts) - 2) + [bool(token.whitespace_)]
    doc = Doc(nlp.vocab, words, spaces, sent_starts=[i == 0 for i in range(len(words))])
    spans: list[Any] = [doc.char_span(*entity) for entity in entities]
    doc.ents = spans
    if relations is not None:
        in_tokens = [
            {
                "head": [spans[head].start, spans[head].end],
                "tail": [spans[tail].start, spans[tail].end],
                "label": label,
                "score": 1.0,
            }
            for head, tail, label in relations
        ]
        set_relations(doc, in_tokens)
    return doc


def _trimmed(text: str, start: int, end: int, label: str) -> Entity:
    inner = text[start:end]
    if not (0 <= start < end <= len(text) and inner.strip()):
        raise ValueError(f"the entity at characters {start} to {end} is empty or outside the text.")
    return end - len(inner.lstrip()), start + len(inner.rstrip()), label


def _unquoted(cell: str) -> str:
    """Without the file's quotes, or a spreadsheet's around those."""
    if cell.startswith('"""') and cell.endswith('"""') and '"' not in cell[1:-1].replace('""', ""):
        cell = cell[1:-1].replace('""', '"')
    return cell[1:-1] if cell[0] in '"“' and cell[-1] in '"”' else cell


def _marked_entities(marked: str) -> tuple[str, list[Entity]]:
    edges, removed = {}, 0
    markers = list(_MARKER.finditer(marked))
    for marker in markers:
        edges[marker[2], bool(marker[1])] = marker.start() - removed
        removed += len(marker[0])
    if len(edges) != 4 or len(markers) != 4:
        raise ValueError("the sentence needs <e1>, </e1>, <e2> and </e2>, once each.")
    return _MARKER.sub("", marked), [(edges[e, False], edges[e, True], "NOMINAL") for e in "12"]


def _marked_relation(line: str, spelling: dict[str, str]) -> list[Relation]:
    line = line.strip(' \t",;')
    if line.lower() == "other":
        return []
    if not (found := _LABEL.fullmatch(line)) or found[2] == found[3]:
        raise ValueError(
            f"expected Other or a relation such as Cause-Effect(e2,e1), not {line[:60]!r}."
        )
    label = spelling.setdefault(found[1].casefold(), found[1])
    return [(int(found[2]) - 1, int(found[3]) - 1, label)]


def read_semeval(path: PathLike, nlp: Language) -> Iterator[Doc]:
    lines = ((number, line) for number, line in read_lines(path) if line.strip(' \t",;'))
    spelling: dict[str, str] = {}
    for number, line in lines:
        if line.lstrip(' \t"').lower().startswith("comment"):
            continue
        at = number
        try:
            if not (found := SEMEVAL_SENTENCE.fullmatch(line)):
                raise ValueError("expected a number and a sentence with <e1> and <e2> marked.")
            text, entities = _marked_entities(_unquoted(found[1]))
            at, label = next(lines, (number, ""))
            relations, at = _marked_relation(label, spelling), number
            yield _make_doc(nlp, text, entities, relations)
        except WordClassesError:
            raise
        except ValueError as error:
            raise line_error(path, at, str(error)) from error


def _triples(record: dict[str, Any], field: str, keys: tuple[str, str, str]) -> list[Any]:
    items, triples = record.get(field) or [], []
    for item in items if isinstance(items, list) else [None]:
        if isinstance(item, dict):
            lowered = {key.lower(): value for key, value in item.items()}
            item = [lowered.get(key) for key in keys]
        if isinstance(item, list):  # data frames write 3 as 3.0
            item = [int(v) if isinstance(v, float) and v.is_integer() else v for v in item]
            item = [v.strip() if isinstance(v, str) else v for v in item]
        if not isinstance(item, list) or list(map(type, item)) != [int, int, str] or not item[2]:
            raise ValueError(
                f'each of "{field}" needs whole numbers "{keys[0]}" and "{keys[1]}", and a "label".'
            )
        triples.append(tuple(item))
    return triples


def read_relation_records(path: PathLike, nlp: Language) -> Iterator[Doc]:
    for number, record in read_records(path):
        try:
            if "entities" not in record:
                raise ValueError('the object has no "entities".')
            entities = _triples(record, "entities", ("start", "end", "label"))
            relations = _triples(record, "relations", ("head", "tail", "label"))
            for head, tail, _ in relations:
                if head == tail or not (0 <= head < len(entities) and 0 <= tail < len(entities)):
                    raise ValueError(
                        f"head {head} and tail {tail} must be two of the {len(entities)} entities,"
                        " counted from 0."
                    )
            known = record.get("relations") is not None
            yield _make_doc(nlp, record["text"], entities, relations if known else None)
        except ValueError as error:
            raise line_error(path, number, str(error)) from error
