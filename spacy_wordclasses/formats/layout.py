"""Which column of a table of tokens holds what: from its names, or else from its content."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from spacy_wordclasses.formats.records import Source
from spacy_wordclasses.formats.tags import BLANKS, OUTSIDE, has_prefix, looks_like_tag

Column = Sequence[str]

UPOS = frozenset(
    "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
)
CHUNKS = frozenset(("B-NP", "I-NP"))
_ROLES = {
    "form": r"words?|tokens?|forms?|tok|surface|(word|token)_?(form|text)|wort|mot|palabra",
    "text": r"text",
    "lemma": r"lemma(s|ta)?",
    "upos": r"upos(_?tag)?",
    "xpos": r"xpos(_?tag)?",
    "pos": r"pos(_?tags?)?|part_of_speech",
    "feats": r"feats|morph",
    "head": r"head",
    "deprel": r"deprel",
    "misc": r"misc",
    "ner": r"(ner?|bio|bioes|iob2?|biluo|ent|entity|entities)(_?(tags?|labels?|types?))?"
    r"|ne_coarse_lit|named_?entity",
    "tag": r"tags?|labels?|class|category|type",
    "sentence": r"(sentence|sent)s?(_?(id|no|nr|num|number|idx|index))?|sid",
    "id": r"(\w+_)?(id|index|idx|no|position)|doc|document|file|unnamed_0|",
}
_NUMBERED = re.compile(r"\W?[^\W\d]*[-_:#. ]*\d+([-_.:]\w*\d+)*\W?")
_NAMING = "Give the file a heading, or name its columns, as in `columns=_,form,ner`"


class Layout(NamedTuple):
    """Columns are counted from 0.

    Attributes:
        roles: The column of "form", and of any of "ner", "type" and CoNLL-U's other names.
        keys: Those whose value changes where a sentence ends.
        counters: Those that number the tokens of each sentence.
        numbers_sentences: Whether those tell every sentence's end, so that blank rows do not.
    """

    roles: dict[str, int]
    keys: list[int]
    counters: list[int]
    numbers_sentences: bool

    def __str__(self) -> str:
        names = dict.fromkeys(self.keys, "sentence id") | dict.fromkeys(self.counters, "counter")
        names |= {column: role for role, column in self.roles.items()}
        return ", ".join(f"{column + 1} = {name}" for column, name in sorted(names.items()))


def role_of(name: str) -> str | None:
    """What a heading calls its column. A project's prefix, as in "CONLL:NE", is passed over."""
    plain = re.sub(r"[\W_]+", "_", name.rpartition(":")[2].lower()).strip("_")
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, plain)), None)


def is_heading(cells: Sequence[str]) -> bool:
    roles = {role_of(cell) for cell in cells if re.search("[a-zA-Z]", cell)}
    others = roles - {"form", "text", None}
    return bool(others and roles & {"form", "text"}) and not set(cells) & set(OUTSIDE)


def _share(column: Column, test: Callable[[str], object]) -> float:
    return sum(map(bool, map(test, column))) / max(len(column), 1)


def as_number(cell: str) -> int | None:
    return int(float(cell)) if re.fullmatch(r"[0-9]{1,15}(\.0)?", cell) else None


def _is_counter(column: Column) -> bool:
    """Whether it goes up by one, but for starting again."""
    numbers = list(map(as_number, column))
    steps = [b - a for a, b in pairwise(numbers) if a is not None and b is not None and b > 1]
    return 2 * steps.count(1) > len(steps) and _share(column, str.strip) > 0.9


def _restarts(column: Column) -> bool:
    numbers = [number for number in map(as_number, column) if number is not None]
    return any(b <= a for a, b in pairwise(numbers))


def _is_key(column: Column) -> bool:
    """Whether it mostly repeats the row before or is empty, and never returns to a value."""
    changes = [b for a, b in pairwise(["", *filter(None, column)]) if a != b]
    unique = len(set(changes)) == len(changes) or all(map(_NUMBERED.fullmatch, changes))
    return unique and 2 * len(changes) <= len(column)


def _is_id(column: Column) -> bool:
    return _share(column, lambda cell: not cell or _NUMBERED.fullmatch(cell)) > 0.9


def _is_tagged(column: Column) -> bool:
    return _share(column, lambda cell: looks_like_tag(cell) or cell in BLANKS) > 0.5 and any(
        cell not in BLANKS for cell in column
    )


def _tag_column(source: Source, line: int, columns: list[Column], among: list[int]) -> int | None:
    """The one column of those that is of entity tags, if any is."""
    fits = [i for i in among if _is_tagged(columns[i])]
    for preferred in (
        lambda column: any(map(looks_like_tag, column)),
        lambda column: not CHUNKS.intersection(column),
        lambda column: len(set(column)) > 1,
    ):
        fits = [i for i in fits if preferred(columns[i])] or fits
    if len({tuple(columns[i]) for i in fits}) > 1 and not source.words_only:
        numbers = " or ".join(str(i + 1) for i in fits)
        raise source.error(
            line, f"the tags could be in column {numbers}. Choose with `tag_column`."
        )
    return fits[0] if fits else None


def _layout(
    columns: list[Column], roles: dict[str, int], ids: list[int], named: list[int]
) -> Layout:
    """`ids` may number tokens or sentences, and `named` are said to number sentences."""
    counters = [i for i in ids if _is_counter(columns[i]) and _restarts(columns[i])]
    keys = named + [i for i in ids if i not in counters and _is_key(columns[i])]
    return Layout(roles, keys, counters, bool(named or counters))


def _chosen_tags(source: Source, line: int, width: int) -> int | None:
    if source.tag_column is not None and not 0 < source.tag_column <= width:
        raise source.error(line, f"there is no column {source.tag_column}, only {width}.")
    return None if source.tag_column is None else source.tag_column - 1


def named_layout(source: Source, line: int, names: Sequence[str], columns: list[Column]) -> Layout:
    """From a heading or the user's names.

    A "tag" column holds entity tags, unless it does not look so and there are lemmas or others.
    """
    found: dict[str | None, list[int]] = {}
    for i, name in enumerate(names):
        found.setdefault(None if name == "_" else role_of(name), []).append(i)
    words = found.get("form") or found.get("text", [])
    if len(words) != 1:
        raise source.error(line, f"{len(words)} columns are named as words, and one must be.")
    plain = ("lemma", "upos", "xpos", "feats", "head", "deprel", "misc")
    roles = {"form": words[0]} | {role: found[role][0] for role in plain if role in found}
    tags, ner = found.get("ner", []) + found.get("tag", []), _chosen_tags(source, line, len(names))
    unnamed = [i for i in found.get(None, []) if not source.columns and has_entities(columns[i])]
    for among in (found.get("ner", []), tags, unnamed):
        ner = _tag_column(source, line, columns, among) if ner is None else ner
    if ner is None and tags and ("ner" in found or "lemma" not in found):
        ner = tags[0]
    if ner is not None:
        roles["ner"] = ner
    for i in found.get("pos", []) + found.get("tag", []):
        if i != ner and not _is_id(columns[i]):
            is_universal = {cell.upper() for cell in columns[i]} <= {*UPOS, *BLANKS}
            roles.setdefault("upos" if is_universal else "xpos", i)
    types = [i for i in tags if i != ner]
    if ner is not None and types and set(columns[ner]) <= set("BIOLUES"):
        roles = {role: i for role, i in roles.items() if i != types[0]} | {"type": types[0]}
    if (len(roles) < 2 and not source.words_only) or ner == words[0]:
        raise source.error(line, f"no column has tags, lemmas or parts of speech. {_NAMING}.")
    before = [i for i in found.get(None, []) if i < words[0] and names[i] != "_" and columns[i][0]]
    return _layout(columns, roles, found.get("id", []) + before, found.get("sentence", []))


def has_entities(column: Column) -> bool:
    is_tagged = any(map(has_prefix, column)) or _share(column, lambda cell: cell in OUTSIDE) > 0.5
    return is_tagged and not CHUNKS.intersection(column)


def unnamed_layout(source: Source, line: int, columns: list[Column]) -> Layout:
    """The one layout of words and entity tags that fits. Otherwise it says why there is none."""
    everything, ner = list(range(len(columns))), _chosen_tags(source, line, len(columns))
    ids = [i for i in everything if _is_id(columns[i]) and i != ner]
    if ner is None:
        ner = _tag_column(source, line, columns, [i for i in everything if i not in ids])
    rest = [i for i in everything if i != ner and i not in ids and not _is_tagged(columns[i])]
    if len(rest) > 1:  # a sentence's name or text before its words
        ids += [i for i in rest[:-1] if _is_key(columns[i])]
        rest = [i for i in rest if i not in ids]
    if ner is None and len(rest) > 1 and (len(rest) == 2 or source.words_only):
        ner = rest.pop()
    if ner is None and ids and len(rest) == 1 and ids[-1] > rest[0]:
        ner = ids.pop()  # numbers, which the reading of tags refuses
    if ner is None or not rest:
        what = "the words" if ner is not None else "entity tags"
        cause = f"no column is clearly {what}. {_NAMING}, or `columns=form,lemma,tag` for lemmas."
        raise source.error(line, cause)
    richest = max(rest, key=lambda i: len(set(columns[i])))
    if len(set(columns[richest])) > 1.2 * len(set(columns[rest[0]])):
        cause = f"the words could be in column {rest[0] + 1} or {richest + 1}. {_NAMING}."
        raise source.error(line, cause)
    return _layout(columns, {"form": rest[0], "ner": ner}, [i for i in ids if i < rest[0]], [])
