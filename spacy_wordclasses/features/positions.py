"""The steps between square brackets, which lead from a token to other tokens."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.features.scope import Scope, Sites
from spacy_wordclasses.features.tokens import OUTSIDE
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.support.arrays import offsets_of, pick_rows, ranges

# Universal Dependencies and ClearNLP, without subtypes, except that a passive's subject is the
# verb's object.
_SUBJECTS = ("nsubj", "csubj", "obl:agent")
_OBJECTS = ("obj", "dobj", "nsubjpass", "csubjpass", "nsubj:pass", "csubj:pass")
_VERB_CHAIN = ("xcomp", "conj")


class Reached(NamedTuple):
    """Where each site led. Without `offsets`, each led to just one place, maybe OUTSIDE."""

    sites: Sites
    offsets: np.ndarray | None = None

    def then(self, offsets: np.ndarray, tokens: np.ndarray) -> "Reached":
        """Replace site i by `tokens[offsets[i]:offsets[i + 1]]`."""
        sites = Sites(tokens, np.repeat(self.sites.examples, np.diff(offsets)))
        return Reached(sites, offsets if self.offsets is None else offsets[self.offsets])

    def where(self, kept: np.ndarray) -> "Reached":
        return self.then(offsets_of(kept), self.sites.tokens[kept])

    def moved(self, tokens: np.ndarray) -> "Reached":
        """Replace each site by one token. In a set of tokens, OUTSIDE is dropped."""
        reached = Reached(Sites(tokens, self.sites.examples), self.offsets)
        return reached if self.offsets is None else reached.where(tokens != OUTSIDE)


def _offset(scope: Scope, reached: Reached, distance: int) -> Reached:
    at, tokens = reached.sites.tokens, scope.tokens
    to = at + distance
    inside = (to >= tokens.sentence_starts[at]) & (to < tokens.sentence_ends[at])
    return reached.moved(np.where(inside, to, OUTSIDE))


def _window(scope: Scope, reached: Reached, first: int, last: int) -> Reached:
    at, tokens = reached.sites.tokens, scope.tokens
    starts = np.maximum(at + first, tokens.sentence_starts[at])
    return reached.then(*ranges(starts, np.minimum(at + last + 1, tokens.sentence_ends[at])))


def _sentence(scope: Scope, reached: Reached) -> Reached:
    at, tokens = reached.sites.tokens, scope.tokens
    return reached.then(*ranges(tokens.sentence_starts[at], tokens.sentence_ends[at]))


def _slot(scope: Scope, reached: Reached, name: str) -> Reached:
    starts, ends = scope.slots[name]
    return reached.then(*ranges(starts[reached.sites.examples], ends[reached.sites.examples]))


def _end(reached: Reached, last: bool, examples: np.ndarray) -> Reached:
    if reached.offsets is None:
        return reached
    starts, ends = reached.offsets[:-1], reached.offsets[1:]
    places = np.where(ends > starts, ends - 1 if last else starts, -1)
    return Reached(Sites(np.append(reached.sites.tokens, OUTSIDE)[places], examples))


def _labelled(scope: Scope, tokens: np.ndarray, labels: tuple[str, ...]) -> np.ndarray:
    def mark() -> np.ndarray:
        deps = np.append(scope.tokens.column("DEP"), np.uint64(0))
        return np.isin(deps, np.array([key_of(label) for label in labels], np.uint64))

    return scope.once(labels, mark)[tokens]


def _head(scope: Scope, reached: Reached, *labels: str) -> Reached:
    at = reached.sites.tokens
    heads = scope.tokens.heads[at]
    kept = _labelled(scope, at, labels) & (heads != OUTSIDE) if labels else heads != OUTSIDE
    return reached.then(offsets_of(kept), heads[kept])


def _child(scope: Scope, reached: Reached, *labels: str) -> Reached:
    children = scope.tokens.children
    offsets, places = pick_rows(children.offsets, reached.sites.tokens)
    found = reached.then(offsets, children.items[places])
    return found.where(_labelled(scope, found.sites.tokens, labels)) if labels else found


def _subject(scope: Scope, reached: Reached) -> Reached:
    """The verb's own subject, or else that of its auxiliary or of the verb that it hangs on."""

    def find() -> np.ndarray:
        heads, everyone = scope.tokens.heads, np.arange(len(scope.tokens) + 1)
        subjects = np.full(len(heads), OUTSIDE)
        own = np.flatnonzero(_labelled(scope, everyone, _SUBJECTS))[::-1]
        subjects[heads[own]] = own
        subjects[OUTSIDE] = OUTSIDE
        auxiliaries = np.flatnonzero(_labelled(scope, everyone, ("aux",)))
        auxiliaries = auxiliaries[subjects[auxiliaries] != OUTSIDE]
        bare = auxiliaries[subjects[heads[auxiliaries]] == OUTSIDE]
        subjects[heads[bare]] = subjects[bare]
        subjects[OUTSIDE] = OUTSIDE
        chained = _labelled(scope, everyone, _VERB_CHAIN)
        for _ in range(3):
            subjects = np.where(chained & (subjects == OUTSIDE), subjects[heads], subjects)
        return subjects

    found = scope.once("subjects", find)[reached.sites.tokens]
    return reached.then(offsets_of(found != OUTSIDE), found[found != OUTSIDE])


def _object(scope: Scope, reached: Reached) -> Reached:
    return _child(scope, reached, *_OBJECTS)


GRAPH_STEPS: dict[str, Callable[..., Reached]] = {
    "head": _head,
    "child": _child,
    "subject": _subject,
    "object": _object,
}
_MOVES: dict[str, Any] = GRAPH_STEPS | {
    "offset": _offset,
    "window": _window,
    "sentence": _sentence,
    "slot": _slot,
}
NAMED_STEPS = ("first", "last", "sentence", *GRAPH_STEPS)


class Step(NamedTuple):
    name: str
    arguments: tuple[int | str, ...] = ()


def follow(scope: Scope, sites: Sites, steps: tuple[Step, ...]) -> Reached:
    reached = Reached(sites)
    for step in steps:
        if step.name in ("first", "last"):
            reached = _end(reached, step.name == "last", sites.examples)
        else:
            reached = _MOVES[step.name](scope, reached, *step.arguments)
    return reached
