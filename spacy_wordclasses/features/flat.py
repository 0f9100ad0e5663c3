"""The fast way to evaluate the usual templates: all of them in one kernel.

A template is flat if it reads one predicate at a run of tokens, perhaps as a `mean`, `max` or
`phrase`, or joins with `&` predicates at single tokens. Its nodes say what it means, and give the
same features. Most flat templates depend on one word, so the sum of their weights is remembered.
"""

from collections.abc import Hashable, Mapping, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.features import flat_kernels as kernels
from spacy_wordclasses.features.class_predicates import Distribution, class_labels
from spacy_wordclasses.features.flat_kernels import ALL, EACH, FIRST, LAST, MAX, MEAN, PHRASE, WHOLE
from spacy_wordclasses.features.nodes import And, At, Node, PerSentence, Scaled, Summary
from spacy_wordclasses.features.positions import Step
from spacy_wordclasses.features.predicates import Predicate, WordColumn
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.values import Fired, key_of
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.support.arrays import KeyIndex

_SENTENCE_REACH = 2**40
_SUMS_BYTES, _SUMMED_WORDS = 50_000_000, 2**14  # at most
_BLOCK, _FIRST_ROOM = 32, 8192  # examples, and features


class Place(NamedTuple):
    """As the fields of `TERM`. The span "" is the focus."""

    span: str = ""
    anchor: int = FIRST
    first: int = 0
    last: int = 0
    is_single: bool = True


class Term(NamedTuple):
    predicate: Predicate | Distribution
    place: Place


class Flat(NamedTuple):
    terms: list[Term]
    combine: int = EACH
    bound: float = 0
    factor: float = 1

    @property
    def decider(self) -> tuple[int, Hashable]:
        """Templates with the same one make a group."""
        place = self.terms[0].place
        by_word = all(isinstance(term.predicate, WordColumn | Distribution) for term in self.terms)
        if by_word and place.is_single and all(term.place == place for term in self.terms):
            return kernels.BY_WORD, place
        if place == Place("", FIRST, -_SENTENCE_REACH, _SENTENCE_REACH, False):
            return kernels.BY_SENTENCE, None
        return kernels.BY_EXAMPLE, None


def _place(steps: Sequence[Step]) -> Place | None:
    names, span, anchor = [step.name for step in steps], "", FIRST
    if names[:1] == ["slot"]:
        span = str(steps[0].arguments[0])
        if len(steps) == 1:
            return Place(span, WHOLE, is_single=False)
        if names[1] not in ("first", "last"):
            return None
        anchor, names, steps = FIRST if names[1] == "first" else LAST, names[2:], steps[2:]
    if not names:
        return Place(span, anchor)
    if names == ["sentence"]:
        return Place(span, anchor, -_SENTENCE_REACH, _SENTENCE_REACH, False)
    if names in (["offset"], ["window"]):
        first, last = steps[0].arguments[0], steps[0].arguments[-1]
        return Place(span, anchor, int(first), int(last), names == ["offset"])
    return None


def _term(node: Node) -> Term | None:
    inner, place = (node.inner, _place(node.steps)) if isinstance(node, At) else (node, Place())
    return Term(inner, place) if place and isinstance(inner, Predicate | Distribution) else None


def _conjuncts(node: Node) -> list[Term | None]:
    return [*_conjuncts(node.left), _term(node.right)] if isinstance(node, And) else [_term(node)]


def flattened(node: Node) -> Flat | None:
    """The template's flat form, if it has one."""
    if isinstance(node, Scaled):
        flat = None if isinstance(node.inner, Scaled) else flattened(node.inner)
        return flat._replace(factor=node.factor) if flat else None
    if isinstance(node, PerSentence):
        return flattened(node.inner)
    if isinstance(node, And):
        parts = _conjuncts(node)
        terms = [t for t in parts if t and t.place.is_single and isinstance(t.predicate, Predicate)]
        return Flat(terms, ALL) if len(terms) == len(parts) else None
    if not (term := _term(node.inner if isinstance(node, Summary) else node)):
        return None
    if not isinstance(node, Summary):
        return Flat([term])
    is_soft = isinstance(term.predicate, Distribution)
    combine = ({"mean": MEAN, "max": MAX} if is_soft else {"phrase": PHRASE}).get(node.function)
    return Flat([term], combine, node.bound or 0) if combine else None


class FlatTemplates:
    """Flat templates by their salts, laid out for some classes and their `WordTable`'s columns."""

    def __init__(
        self,
        templates: dict[np.uint64, Flat],
        models: dict[str, WordClasses],
        columns: Mapping[WordColumn, int],
    ) -> None:
        terms = [term for flat in templates.values() for term in flat.terms]
        predicates = list(dict.fromkeys(term.predicate for term in terms))
        self._spans = list(dict.fromkeys(term.place.span for term in terms if term.place.span))
        self._by_token = [p for p in predicates if isinstance(p, Predicate) and p not in columns]
        soft = [p for p in predicates if isinstance(p, Distribution)]
        tables, distributions = _distributions(soft, models)
        sources: dict[Node, tuple[int, int]] = {p: (columns[p.row], tables[p]) for p in soft}
        sources |= {column: (number, -1) for column, number in columns.items()}
        sources |= {predicate: (-1 - n, -1) for n, predicate in enumerate(self._by_token)}
        self._plan = kernels.Plan(*self._records(templates, sources), *distributions)
        self._room, self._lock = self._found(_FIRST_ROOM), Lock()
        self._sums: tuple[Network, KeyIndex, kernels.Sums] | None = None

    def _records(
        self, templates: dict[np.uint64, Flat], sources: dict[Node, tuple[int, int]]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The groups, templates and terms. `sources` has each predicate's column and table."""
        by_decider: dict[tuple[int, Hashable], dict[np.uint64, Flat]] = {}
        for salt, flat in templates.items():
            by_decider.setdefault(flat.decider, {})[salt] = flat
        groups, records, terms = list[tuple](), list[tuple](), list[tuple]()
        for (decided, _), members in by_decider.items():
            groups.append((len(records), len(records) + len(members), decided))
            for salt, (own, *settings) in members.items():
                records.append((salt, len(terms), len(terms) + len(own), *settings))
                for predicate, (span, *place) in own:
                    terms.append((*sources[predicate], ["", *self._spans].index(span), *place))
        return (
            np.array(groups, kernels.GROUP),
            np.array(records, kernels.TEMPLATE),
            np.array(terms, kernels.TERM),
        )

    def _examples(self, scope: Scope) -> kernels.Examples:
        spans = [(scope.focus, scope.focus + 1), *(scope.slots[name] for name in self._spans)]
        tokens, (values, rows, *_) = scope.tokens, scope.words
        by_token = scope.once(
            self, lambda: np.array([p.column(scope) for p in self._by_token], np.uint64, ndmin=2)
        )
        bounds = (tokens.sentence_starts, tokens.sentence_ends)
        return kernels.Examples(np.array(spans, np.int64), *bounds, rows, values, by_token)

    def _found(self, room: int) -> kernels.Found:
        classes = len(self._plan.class_keys) + 1
        features = (np.empty(room, np.uint64), np.empty(room, np.float32))
        return kernels.Found(*features, np.zeros(classes, np.float32), np.empty(classes, np.uint16))

    def fire(self, scope: Scope) -> Fired:
        """Each example's features, with salted keys."""
        examples, offsets = self._examples(scope), np.zeros(len(scope.focus) + 1, np.int64)
        room = 200 * len(offsets)
        while True:
            found, last = self._found(room), np.empty((len(self._plan.groups), 3), np.int64)
            kernels.fire(self._plan, examples, found, offsets, last)
            if (size := offsets[-1]) <= room:
                return Fired(offsets, found.keys[:size], found.values[:size])
            room = size

    def totals(self, scope: Scope, index: KeyIndex, network: Network) -> np.ndarray:
        """As `network.totals`, of the features that `index` numbers."""
        examples = self._examples(scope)
        totals = np.zeros((len(scope.focus), network.weights.shape[1]), np.float32)
        if not len(index):
            return totals
        with self._lock:
            sums = self._sums_for(scope.words.numbering, index, network)
            while needed := kernels.sum_weights(self._plan, examples, self._room, sums, totals):
                self._room, sums.deciders[:] = self._found(2 * needed), -1
        return totals

    def _sums_for(self, words: KeyIndex, index: KeyIndex, network: Network) -> kernels.Sums:
        """They hold while the network and the numbering of the words are the same."""
        if not (self._sums and self._sums[0] is network and self._sums[1] is words):
            groups, width = len(self._plan.groups), network.weights.shape[1]
            fitting = 2 ** (_SUMS_BYTES // (8 * groups * width)).bit_length()
            rows = groups * min(fitting, _SUMMED_WORDS)
            sums = kernels.Sums(
                index.slots,
                network.weights,
                network.scales,
                sums=np.empty((rows, width), np.float32),
                deciders=np.full(rows, -1, np.int64),
                chosen=np.empty((_BLOCK, groups), np.int64),
                ends=np.empty((_BLOCK, groups), np.int64),
                ones=np.ones(groups, np.float32),
                zeros=np.zeros(width, np.float32),
            )
            self._sums = network, words, sums
        return self._sums[2]


def _distributions(
    predicates: list[Distribution], models: dict[str, WordClasses]
) -> tuple[dict[Distribution, int], tuple[np.ndarray, ...]]:
    """Where each one's rows begin, and the `Plan`'s arrays. The first row is an unknown word's."""
    begins: dict[Hashable, int] = {}
    offsets, classes, values = [np.zeros(1, np.int64)], [np.zeros(0, np.uint16)], [np.zeros(0, "f")]
    for predicate in predicates:
        if predicate.table_name not in begins:
            begins[predicate.table_name] = sum(map(len, offsets)) - 1
            table = predicate.table(models)
            offsets.append(table.offsets + offsets[-1][-1])
            classes.append(table.keys.astype(np.uint16))
            values.append(table.values)
    most = max((models[predicate.row.prefix].n_classes for predicate in predicates), default=0)
    keys = np.array(list(map(key_of, class_labels(most))), np.uint64)
    arrays = (np.concatenate(offsets), np.concatenate(classes), np.concatenate(values), keys)
    return {predicate: begins[predicate.table_name] for predicate in predicates}, arrays
