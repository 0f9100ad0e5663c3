"""A list of templates, applied to batches of examples."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Token

from spacy_wordclasses.annotation.annotator import find_rankings
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.features.batches import token_scopes
from spacy_wordclasses.features.class_predicates import Ranked, Row
from spacy_wordclasses.features.flat import FlatTemplates, flattened
from spacy_wordclasses.features.nodes import At, Node
from spacy_wordclasses.features.parser import parse
from spacy_wordclasses.features.positions import GRAPH_STEPS, Step
from spacy_wordclasses.features.predicates import (
    ANNOTATIONS,
    Annotation,
    Registered,
    WordColumn,
)
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import Fired, append_known, key_of, salted
from spacy_wordclasses.features.word_table import WordTable, word_table
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.support.arrays import KeyIndex, Ragged, ranges
from spacy_wordclasses.support.errors import WordClassesError

_NEEDS = {
    "DEP": "a dependency parse",
    "TAG": "tags",
    "POS": "part-of-speech tags",
    "LEMMA": "lemmas",
    "MORPH": "morphological features",
}


class Template(NamedTuple):
    text: str
    root: Node

    @property
    def salt(self) -> np.uint64:
        return np.uint64(key_of("".join(self.text.split())))

    @property
    def prefixes(self) -> set[str]:
        return {node.prefix for node in self.root.walk() if isinstance(node, Row)}

    @property
    def attributes(self) -> set[str]:
        """The attributes that it names, of those that components set."""
        named = set()
        for node in self.root.walk():
            if isinstance(node, Annotation):
                named.add(node.attribute)
            if isinstance(node, At) and any(step.name in GRAPH_STEPS for step in node.steps):
                named.add("DEP")
        return named

    @property
    def needs(self) -> set[str]:
        """The attributes that a Doc must have."""
        return self.attributes & _NEEDS.keys()

    @property
    def reads(self) -> set[str]:
        """The attributes that its features may depend on. A user's predicate may read any."""
        if any(isinstance(node, Registered) for node in self.root.walk()):
            return set(ANNOTATIONS.values())
        return self.attributes


class _Memory(NamedTuple):
    """What an extractor keeps from batch to batch, for one set of classes."""

    source: list[str]  # the fingerprints of the classes, which it must not keep alive
    words: WordTable
    columns: dict[WordColumn, int]
    lasting: dict[Any, Any]


class Extractor:
    """Templates, parsed.

    Args:
        slots: The span names that the templates may use.
        hide_focus: Keep the focus word from every feature.

    Attributes:
        silent: Of the templates that were put here, those that have not yet given a feature.
    """

    def __init__(
        self, templates: Iterable[str], *, slots: Collection[str] = (), hide_focus: bool = False
    ) -> None:
        self.slots, self.hide_focus = slots, hide_focus
        self.templates = [Template(text, parse(text, slots)) for text in dict.fromkeys(templates)]
        forms = {t.salt: None if hide_focus else flattened(t.root) for t in self.templates}
        self._flat = {salt: form for salt, form in forms.items() if form}
        self._nested = [(t.salt, t.root) for t in self.templates if not forms[t.salt]]
        self._memory: _Memory | None = None
        self.silent: list[str] = []
        for text, root in self.templates:
            ranked = [node for node in root.walk() if isinstance(node, Ranked)]
            if hide_focus and any(node.view != "word" for node in ranked):
                raise WordClassesError(
                    f"The feature template {text!r} reads classes that are inferred from"
                    " neighbours, so it could see the word to be predicted. Use _rank instead."
                )

    @property
    def texts(self) -> list[str]:
        return [template.text for template in self.templates]

    @property
    def prefixes(self) -> set[str]:
        return {prefix for template in self.templates for prefix in template.prefixes}

    @cached_property
    def reads(self) -> set[str]:
        return {attribute for template in self.templates for attribute in template.reads}

    @cached_property
    def over_text(self) -> Extractor:
        """The templates whose features depend on the tokens alone."""
        return self.where(lambda template: not template.reads)

    @cached_property
    def over_annotation(self) -> Extractor:
        return self.where(lambda template: bool(template.reads))

    def where(self, wanted: Callable[[Template], bool]) -> Extractor:
        kept = [template.text for template in self.templates if wanted(template)]
        return Extractor(kept, slots=self.slots, hide_focus=self.hide_focus)

    @cached_property
    def needs(self) -> dict[str, str]:
        """Each attribute that a Doc must have, with a template that reads it."""
        return {need: t.text for t in reversed(self.templates) for need in sorted(t.needs)}

    @cached_property
    def reach(self) -> float:
        """The farthest from the focus that a template can look; inf if that is the sentence."""

        def distance(step: Step) -> float:
            is_counted = step.name in ("offset", "window", "first", "last")
            return max((abs(int(n)) for n in step.arguments), default=0) if is_counted else np.inf

        def farthest(node: Node) -> float:
            inner = (farthest(part) for part in vars(node).values() if isinstance(part, Node))
            own = sum(map(distance, node.steps)) if isinstance(node, At) else 0
            return np.inf if isinstance(node, Registered) else own + max(inner, default=0)

        return max((farthest(template.root) for template in self.templates), default=0)

    def suits(self, tokens: Tokens) -> np.ndarray:
        """For each token, whether its Doc has all that the templates need."""
        return np.all([np.ones(len(tokens), bool), *map(tokens.annotated, self.needs)], axis=0)

    def scope(
        self, tokens: Tokens, models: dict[str, WordClasses], focus: np.ndarray | None = None
    ) -> Scope:
        """A scope with the tokens `focus` as its examples; by default, all."""
        focus = np.arange(len(tokens)) if focus is None else focus
        for need, text in self.needs.items():
            if not tokens.annotated(need)[focus].all():
                raise WordClassesError(
                    f"The feature template {text!r} needs {_NEEDS[need]}, and the Doc has none."
                    " Run a component that sets them first, or drop the template."
                )
        memory, source = self._memory, [model.fingerprint for model in models.values()]
        if memory is None or memory.source != source:
            table = word_table(models)
            columns = table.numbers(self._word_columns, models)
            memory = self._memory = _Memory(source, table, columns, {})
        words = memory.words.read(memory.columns, tokens, models)
        return Scope(tokens, focus, words, {}, self.hide_focus, models, memory.lasting)

    @cached_property
    def _word_columns(self) -> list[WordColumn]:
        nodes = (node for template in self.templates for node in template.root.walk())
        return list(dict.fromkeys(node for node in nodes if isinstance(node, WordColumn)))

    def fire(self, scope: Scope) -> list[Fired]:
        """Each template's features."""
        return [template.root.fire(scope, scope.sites) for template in self.templates]

    def _flat_templates(self, scope: Scope) -> FlatTemplates:
        def laid_out() -> FlatTemplates:
            return FlatTemplates(self._flat, scope.models, scope.words.columns)

        return scope.once(FlatTemplates, laid_out, lasting=True)

    def _nested_blocks(self, scope: Scope) -> list[Fired]:
        return [salted(root.fire(scope, scope.sites), salt) for salt, root in self._nested]

    def _blocks(self, scope: Scope) -> list[Fired]:
        """All the features, with the keys that a feature index holds."""
        if self.silent:
            roots, sites = dict(self.templates), scope.sites
            self.silent = [t for t in self.silent if not roots[t].fire(scope, sites).keys.any()]
        flat = [self._flat_templates(scope).fire(scope)] if self._flat else []
        return flat + self._nested_blocks(scope)

    def keys(self, scope: Scope) -> list[np.ndarray]:
        """The keys that a feature index would hold, in parts."""
        return [fired.keys for fired in self._blocks(scope)]

    def key_rows(self, scope: Scope) -> Ragged:
        """Each example's keys, for a learner that hashes them and takes no values."""
        blocks = self._blocks(scope)
        if len(blocks) == 1:
            return Ragged(blocks[0].offsets, blocks[0].keys)
        index = KeyIndex()
        rows = _rows(blocks, len(scope.focus), index.add)
        offsets, entries = ranges(rows.starts, rows.ends)
        return Ragged(offsets, index.keys()[rows.ids[entries]])

    def rows(self, scope: Scope, index: KeyIndex, *, spare: int = 0) -> Rows:
        """Each example's features that are in `index`, with room for `spare` more."""
        return _rows(self._blocks(scope), len(scope.focus), index.find, spare)

    def all_rows(self, scope: Scope, index: KeyIndex) -> Rows:
        """Each example's features. Those that `index` lacks are added to it."""
        return _rows(self._blocks(scope), len(scope.focus), index.add)

    def totals(self, scope: Scope, index: KeyIndex, network: Network) -> np.ndarray:
        """As `network.totals(self.rows(scope, index))`, but faster, and in little memory."""

        def nested(part: Scope) -> np.ndarray:
            return network.totals(_rows(self._nested_blocks(part), len(part.focus), index.find))

        totals: Any = self._flat_templates(scope).totals(scope, index, network) if self._flat else 0
        if self._nested or not self._flat:
            totals += np.concatenate(list(map(nested, token_scopes(scope))))
        return totals

    def explain(self, scope: Scope) -> list[str]:
        """The first example's features, as readable strings."""
        names: dict[int, str] = {}
        lines = []
        for (text, _), fired in zip(self.templates, self.fire(scope.named(names)), strict=True):
            end = fired.offsets[1]
            for key, value in zip(fired.keys[:end].tolist(), fired.values.tolist(), strict=False):
                if key:
                    lines.append(f"{text} = {names[key]}" + f" ({value:.2f})" * (value != 1))
        return lines


def _rows(
    blocks: list[Fired], size: int, number: Callable[[np.ndarray], np.ndarray], spare: int = 0
) -> Rows:
    bounds = sum((fired.offsets for fired in blocks), np.arange(size + 1) * spare)
    ids, values = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.float32)
    rows = Rows(bounds[:-1], bounds[:-1].copy(), ids, values)
    for fired in blocks:
        append_known(rows, fired, number(fired.keys))
    return rows


def explain_features(token: Token, templates: Sequence[str]) -> list[str]:
    """The features that `templates` give at `token`, as readable strings."""
    extractor, tokens = Extractor(templates), Tokens([token.doc])
    models = {prefix: find_rankings(token.doc, prefix).model for prefix in extractor.prefixes}
    return extractor.explain(extractor.scope(tokens, models, tokens.position_of(token)))
