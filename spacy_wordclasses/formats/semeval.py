"""SemEval-2010 Task 8: a sentence with two marked entities, and then their relation."""

import re

from spacy_wordclasses.formats.records import Entity, Link, Record, Source

NO_LABEL = "NOMINAL"  # for its entities, which have no label of their own
SEMEVAL_SENTENCE = re.compile(r"""\s*"?\d+"?[\s,;]+(.*<e[12]>.*?)[\s,;]*""", re.IGNORECASE)
_MARKER = re.compile(r"<(/?)e([12])>", re.IGNORECASE)
_LABEL = re.compile(r"([^\s(),]+)\s*\(\s*e([12])\s*[,;]\s*e([12])\s*\)", re.IGNORECASE)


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
    return _MARKER.sub("", marked), [
        Entity(edges[e, False], edges[e, True], NO_LABEL) for e in "12"
    ]


def _marked_relation(line: str) -> list[Link]:
    line = line.strip(' \t",;')
    if line.lower() == "other":
        return []
    if not (found := _LABEL.fullmatch(line)) or found[2] == found[3]:
        raise ValueError(
            f"expected Other or a relation such as Cause-Effect(e2,e1), not {line[:60]!r}."
        )
    return [Link(int(found[2]) - 1, int(found[3]) - 1, found[1])]


def read_semeval(source: Source) -> list[Record]:
    records: list[Record] = []
    lines = ((number, line) for number, line in source.lines() if line.strip(' \t",;'))
    for number, line in lines:
        if line.lstrip(' \t"').lower().startswith("comment"):
            if records:
                records[-1].other_lines.append(line)
            continue
        if not (found := SEMEVAL_SENTENCE.fullmatch(line)):
            raise source.error(
                number, "expected a number and a sentence with <e1> and <e2> marked."
            )
        label_line, label = next(lines, (number, ""))
        at = number
        try:
            text, entities = _marked_entities(_unquoted(found[1]))
            at = label_line
            relations = _marked_relation(label)
        except ValueError as error:
            raise source.error(at, str(error)) from error
        name = line[: found.start(1)].strip(' \t",;')
        records.append(
            Record(
                number,
                text,
                entities,
                relations,
                is_sentence=True,
                other_lines=[f"# sent_id = {name}"],
            )
        )
    return records
