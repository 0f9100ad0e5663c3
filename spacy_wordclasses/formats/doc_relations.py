"""Where a Doc keeps its relations.

Token offsets go stale when a Doc is retokenized, so relations are kept in characters, counted from
an anchor. The anchor is a token extension's key, which spaCy moves when it joins or slices Docs.
A slice keeps all of its Doc's relations, and other text may be joined where theirs was, so each has
a checksum of its text.

The same relations are also written in token offsets, under the Doc extension's own key. That is
all that format version 1 and other programs have, and it is read where there is no anchor.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import add
from typing import Any
from weakref import WeakValueDictionary
from zlib import crc32

from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc

from spacy_wordclasses.support.errors import WordClassesError

Relation = dict[str, Any]  # "head" and "tail" as [start, end], "label", and perhaps "score"

_IN_TOKENS = ("._.", "relations", None, None)
_ANCHORED = "relations_in_characters"
_ENDS, _CHECKSUM = ("head", "tail"), "_text_crc"
_EDGE_COLUMNS: list[Any] = [int(IDX), int(LENGTH)]


def _anchors(doc: Doc) -> list[Any]:
    return [key for key in doc.user_data if type(key) is tuple and key[1:2] == (_ANCHORED,)]


def _token_edges(doc: Doc) -> tuple[list[int], list[int]]:
    starts, lengths = doc.to_array(_EDGE_COLUMNS).T.tolist()
    return starts, list(map(add, starts, lengths, strict=True))


def _checksum(text: str, head: Sequence[int], tail: Sequence[int]) -> int:
    return crc32(text[min(head[0], tail[0]) : max(head[1], tail[1])].encode())


def has_relations(doc: Doc) -> bool:
    """Whether the Doc's relations are known, even if there are none."""
    return doc.user_data.get(_IN_TOKENS) is not None or bool(_anchors(doc))  # type: ignore[call-overload]


def get_relations(doc: Doc) -> list[Relation]:
    """In the Doc's present tokens. One is left out if an end is gone, or both are now the same."""
    anchored = [(key[2], doc.user_data[key]) for key in _anchors(doc)]
    if not anchored:
        stored = doc.user_data.get(_IN_TOKENS) or ()  # type: ignore[call-overload]
        return [dict(r) | {end: list(r[end]) for end in _ENDS} for r in stored]
    relations = [(anchor, relation) for anchor, own in anchored for relation in own]
    if not relations or not len(doc):
        return []
    (starts, ends), text, found = _token_edges(doc), doc.text, []
    for anchor, stored in relations:
        spans = [(anchor + stored[end][0], anchor + stored[end][1]) for end in _ENDS]
        head, tail = ([bisect_right(ends, start), bisect_left(starts, end)] for start, end in spans)
        if head != tail and all(start >= 0 and end <= ends[-1] for start, end in spans):
            relation = dict(stored) | {"head": head, "tail": tail}
            if relation.pop(_CHECKSUM, None) in (None, _checksum(text, *spans)):
                found.append(relation)
    return found


def set_relations(doc: Doc, relations: Iterable[Relation] | None) -> None:
    """None means that they are not known."""
    in_tokens = [dict(r) | {end: list(map(int, r[end])) for end in _ENDS} for r in relations or ()]
    in_characters, text = [], doc.text if in_tokens else ""
    for relation in in_tokens:
        if not all(0 <= relation[end][0] < relation[end][1] <= len(doc) for end in _ENDS):
            raise WordClassesError(f"The relation {relation} is not within {len(doc)} tokens.")
        spans = (doc[slice(*relation[end])] for end in _ENDS)
        head, tail = ([span.start_char, span.end_char] for span in spans)
        own = {"head": head, "tail": tail, _CHECKSUM: _checksum(text, head, tail)}
        in_characters.append(relation | own)
    data: dict[Any, Any] = doc.user_data
    for key in (_IN_TOKENS, *_anchors(doc)):
        data.pop(key, None)
    if relations is not None:
        data[_IN_TOKENS], data["._.", _ANCHORED, 0, None] = in_tokens, in_characters


def _reporting(kind: type, changes: str) -> type:
    """A subclass of list or dict that calls `changed` after each method named in `changes`."""

    def reported(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(self: Any, *arguments: Any, **options: Any) -> Any:
            result = method(self, *arguments, **options)
            self.changed()
            return result

        return call

    methods = {name: reported(getattr(kind, name)) for name in changes.split()}
    methods["__reduce_ex__"] = lambda self, protocol: (kind, (kind(self),))
    return type(kind.__name__, (kind,), methods)


_SHARED = "__setitem__ __delitem__ pop clear"
_List = _reporting(list, f"{_SHARED} __iadd__ append extend insert remove reverse sort")
_Dict = _reporting(dict, f"{_SHARED} __ior__ setdefault update")


_VIEWS: WeakValueDictionary[int, Any] = (
    WeakValueDictionary()
)  # by the id of the Doc that each holds


def _editable_relations(doc: Doc) -> list[Relation]:
    """Changes to the list, at any depth, are stored in the Doc."""
    view = _VIEWS.get(id(doc))
    present = get_relations(doc)
    if view is None or view != present:
        view = _VIEWS[id(doc)] = _List(present)
    relations = [
        _Dict(r | {end: _List(r[end]) for end in _ENDS}) if type(r) is dict else r for r in view
    ]
    list.__setitem__(view, slice(None), relations)
    for part in (view, *relations, *(r[end] for r in relations for end in _ENDS)):
        if type(part) in (_List, _Dict):
            part.changed = lambda: set_relations(doc, view)
    return view


def register_extension() -> None:
    Doc.set_extension("relations", getter=_editable_relations, setter=set_relations, force=True)
