"""A small Doc around a place in a large one. `Span.as_doc` takes time for the whole Doc."""

from typing import Any

from spacy.attrs import IDS
from spacy.tokens import Doc, Span

from spacy_wordclasses.annotation.annotator import copy_marks

_COLUMNS: list[Any] = ["LEMMA", "POS", "TAG", "MORPH", "ENT_IOB", "ENT_TYPE"]


def _edge(doc: Doc, at: int, step: int, reach: float) -> int:
    """The last token that is within `reach` words of token `at`, and in its sentence."""
    while reach > 0 and 0 <= at + step < len(doc) and not doc[max(at, at + step)].is_sent_start:
        at += step
        reach -= not doc[at].is_space
    return at


def excerpt(span: Span, reach: float) -> tuple[Doc, int]:
    """With the index of its first token. A sentence that has a parse is taken whole."""
    doc, is_parsed = span.doc, bool(span[0].dep)
    reach = float("inf") if is_parsed else reach
    around: Any = doc[_edge(doc, span.start, -1, reach) : _edge(doc, span.end - 1, 1, reach) + 1]
    small = Doc(doc.vocab, [t.text for t in around], [bool(t.whitespace_) for t in around])
    columns = _COLUMNS + ["HEAD", "DEP"] * is_parsed
    table = around.to_array([IDS[name] for name in columns])
    for i, token in enumerate(around if is_parsed else ()):
        if not around.start <= token.head.i < around.end:
            table[i, columns.index("HEAD")] = 0
    copy_marks(doc, small)
    return small.from_array(columns, table), around.start
