"""What features are read from in training: the data's tokens, annotated as they will be in use."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import IDS
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.features.boundaries import IOB_BEGIN, IOB_INSIDE
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.formats.doc_relations import get_relations, has_relations
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.tasks.description import Task

_COLUMNS = {"DEP": ["DEP", "HEAD"], "ENT_TYPE": ["ENT_IOB", "ENT_TYPE"]}
_ASSIGNED_AS = {
    "ENT_TYPE": ("token.ent_type", "doc.ents"),
    "SENT_START": ("token.is_sent_start", "doc.sents"),
}
_CONTENT: list[Any] = [
    int(IDS[name]) for name in "ORTH ENT_IOB ENT_TYPE HEAD DEP TAG POS MORPH LEMMA".split()
]


@dataclass(eq=False)
class Pair:
    """Two Docs with the same tokens: one that features may read, and one with the answers.

    They are the same Doc where the features read nothing that could give an answer away.
    """

    input: Doc
    gold: Doc

    def __len__(self) -> int:
        return len(self.gold)

    @cached_property
    def key(self) -> int:
        """Equal for gold Docs with the same words and annotation, in any process."""
        digest = hashlib.blake2b(self.gold.to_array(_CONTENT).tobytes(), digest_size=7)
        if has_relations(self.gold):
            digest.update(repr(get_relations(self.gold)).encode())
        return int.from_bytes(digest.digest(), "big")


class Batch(NamedTuple):
    input: Tokens
    gold: Tokens

    @classmethod
    def of(cls, pairs: Sequence[Pair], tokens_of: Callable[[list[Doc]], Tokens]) -> Batch:
        inputs = tokens_of([pair.input for pair in pairs])
        if all(pair.input is pair.gold for pair in pairs):
            return cls(inputs, inputs)
        return cls(inputs, Tokens([pair.gold for pair in pairs], guess_sentences=False))


class Earlier(NamedTuple):
    """A component before the one in training, and what its factory says that it assigns."""

    run: Callable[[Doc], Doc]
    assigns: Collection[str]

    def declares(self, attribute: str) -> bool:
        names = _ASSIGNED_AS.get(attribute, (f"token.{attribute.lower()}",))
        return any(name in self.assigns for name in names)

    def may_set(self, attribute: str) -> bool:
        is_span_ruler = attribute == "ENT_TYPE" and getattr(self.run, "annotate_ents", False)
        return self.declares(attribute) or not self.assigns or is_span_ruler


def _has(doc: Doc, attribute: str) -> bool:
    return doc.has_annotation(_COLUMNS.get(attribute, [attribute])[0])


def bare(doc: Doc) -> Doc:
    """The same tokens, with no annotation."""
    words, spaces = doc.to_array("ORTH").tolist(), doc.to_array("SPACY").tolist()
    return Doc(doc.vocab, words=words, spaces=spaces)


def without_sentences(doc: Doc) -> Doc:
    """The Doc, or a copy that has no boundaries. Those of a parse stay."""
    if not _has(doc, "SENT_START") or _has(doc, "DEP"):
        return doc
    starts: Any = (np.arange(len(doc)) == 0).astype(np.uint64)
    return doc.copy().from_array(["SENT_START"], starts)


def carry_over(source: Doc, target: Doc, places: np.ndarray, attributes: Collection[str]) -> Doc:
    """Give each token of `target` the attributes of the token of `source` at its place."""
    names: list[Any] = [n for a in sorted(attributes) for n in _COLUMNS.get(a, [a])]
    if not (names and len(target)):
        return target
    table = source.to_array(names).reshape(len(source), -1)[places]
    columns, repeats = dict(zip(names, table.T, strict=True)), np.diff(places, prepend=-1) == 0
    if "HEAD" in columns:
        heads = places + columns["HEAD"].view(np.int64)
        firsts = np.searchsorted(places, places[np.searchsorted(places, heads, "right") - 1])
        columns["HEAD"][:] = (firsts - np.arange(len(places))).view(np.uint64)
    if "ENT_IOB" in columns:
        iob, types = columns["ENT_IOB"], columns["ENT_TYPE"]
        iob[repeats & (iob == IOB_BEGIN)] = IOB_INSIDE
        iob[(iob == IOB_INSIDE) & np.append(True, types[1:] != types[:-1])] = IOB_BEGIN
    if "SENT_START" in columns:
        columns["SENT_START"][repeats] = 0
    return target.from_array(names, table)


def _places(predicted: Doc, gold: Doc) -> np.ndarray:
    """For each gold token, the first predicted token that it overlaps, or else the one before."""
    alignment = Example(predicted, gold).alignment.y2x
    firsts = np.append(alignment.data, 0)[np.cumsum(alignment.lengths) - alignment.lengths]
    return np.maximum.accumulate(np.where(alignment.lengths > 0, firsts, 0)).astype(np.int64)


class InputMaker:
    """Makes a component's training pairs.

    Args:
        reads: The attributes that its templates may read.
        earlier: The components before it. They are run here if their output is wanted and an
            example lacks it, so that `annotating_components` need not list them.
    """

    def __init__(self, task: Task, reads: set[str], earlier: Sequence[Earlier]) -> None:
        self._takes_gold, self._earlier = task.takes_gold, earlier
        self._own_sentences = task.uses_own_sentences
        self._reads = reads - task.given | ({"SENT_START"} if task.uses_own_sentences else set())
        sets = Earlier.declares if task.takes_gold else Earlier.may_set
        self._expected = {a for a in self._reads if any(sets(part, a) for part in earlier)}
        givers = [
            i for i, part in enumerate(earlier, 1) if any(sets(part, a) for a in self._expected)
        ]
        self._needed = max(givers, default=0)  # how many of them must be run

    def pairs(self, examples: Sequence[Example]) -> list[Pair]:
        docs = [example.predicted for example in examples]
        lacking = [i for i, doc in enumerate(docs) if not all(_has(doc, a) for a in self._expected)]
        made: Iterable[Doc] = (docs[i].copy() for i in lacking)
        for part in self._earlier[: self._needed]:
            made = part.run.pipe(made) if hasattr(part.run, "pipe") else map(part.run, made)
        for i, doc in zip(lacking, list(made), strict=True):
            docs[i] = doc
        return list(map(self._pair, docs, (example.reference for example in examples), strict=True))

    def _pair(self, predicted: Doc, gold: Doc) -> Pair:
        carried = {attribute for attribute in self._reads if _has(predicted, attribute)}
        if not _has(gold, "SENT_START") and _has(predicted, "SENT_START"):
            carried.add("SENT_START")
        if not len(gold) or (not carried and (self._takes_gold or not self._reads)):
            return Pair(without_sentences(gold) if self._own_sentences else gold, gold)
        same_tokens = np.array_equal(predicted.to_array("ORTH"), gold.to_array("ORTH"))
        everyone = np.arange(len(gold))
        if self._takes_gold:
            doc = gold.copy()
        else:
            doc = predicted.copy() if same_tokens else bare(gold)
            if predicted.text == gold.text:  # extensions are kept by their characters
                doc.user_data = dict(predicted.user_data)
            if "DEP" not in carried:
                carry_over(gold, doc, everyone, {"SENT_START"})
        places = everyone if same_tokens else _places(predicted, gold)
        return Pair(carry_over(predicted, doc, places, carried), gold)


def check_not_the_answer(
    name: str, text: str, attribute: str, earlier: Sequence[Earlier], examples: Sequence[Example]
) -> None:
    """Refuse a template that reads what its component sets, unless something else sets it first."""

    def is_annotated_apart(example: Example) -> bool:
        own, gold = (doc.to_array(attribute) for doc in (example.predicted, example.reference))
        return bool(own.any()) and not np.array_equal(own, gold)

    if not any(part.may_set(attribute) for part in earlier) and not any(
        map(is_annotated_apart, examples)
    ):
        raise WordClassesError(
            f"The feature template {text!r} reads {attribute.lower()}, which is the answer that"
            f" {name} is to learn: no component before it sets that. Put one there, such as a"
            " ruler, or drop the template."
        )
