"""The steps between square brackets, which lead from a token to other tokens."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.features.boundaries import OUTSIDE
from spacy_wordclasses.features.scope import Scope, Sites
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.support.arrays import offsets_of, pick_rows, ranges

# Names for groups of edge labels: those of Universal Dependencies, ClearNLP and TIGER. A passive's
# subject is the verb's object.
DEP_LABELS: Mapping[str, Sequence[str]] = {
    "subject": ("nsubj", "csubj", "obl:agent", "sb"),
    "object": ("obj", "dobj", "nsubjpass", "csubjpass", "nsubj:pass", "csubj:pass", "oa"),
    "chain": ("xcomp", "conj", "oc", "cj"),
    "oblique": ("obl", "obl:arg", "obl:mod"),
    "preposition_object": ("pobj", "nk"),
}


class Reached(NamedTuple):
    """Where each site led. Without `offsets`, each led to just one place, maybe OUTSIDE."""

    sites: Sites
    offsets: np.ndarray | None = None

    def then(self, offsets: np.ndarray, tokens: np.ndarray) -> Reached:
        """Replace site i by `tokens[offsets[i]:offsets[i + 1]]`."""
        sites = Sites(tokens, self.sites.examples.repeat(offsets[1:] - offsets[:-1]))
        return Reached(sites, offsets if self.offsets is None else offsets[self.offsets])

    def where(self, kept: np.ndarray) -> Reached:
        return self.then(offsets_of(kept), self.sites.tokens[kept])

    def moved(self, tokens: np.ndarray) -> Reached:
        """Replace each site by one token. In a set of tokens, OUTSIDE is dropped."""
        reached = Reached(Sites(tokens, self.sites.examples), self.offsets)
        return reached if self.offsets is None else reached.where(tokens != OUTSIDE)


def _shifted(scope: Scope, sites: Sites, distance: int) -> np.ndarray:
    """A focus of several tokens counts as one."""
    to = sites.tokens + distance
    if scope.tails is None:
        return to
    focus, tails = scope.focus[sites.examples], scope.tails[sites.examples]
    to -= tails * (sites.tokens > focus)
    return to + tails * (to > focus)


def _offset(scope: Scope, reached: Reached, distance: int) -> Reached:
    at, tokens, to = reached.sites.tokens, scope.tokens, _shifted(scope, reached.sites, distance)
    inside = (to >= tokens.sentence_starts[at]) & (to < tokens.sentence_ends[at])
    return reached.moved(np.where(inside, to, OUTSIDE))


def _window(scope: Scope, reached: Reached, first: int, last: int) -> Reached:
    at, tokens = reached.sites.tokens, scope.tokens
    starts = np.maximum(_shifted(scope, reached.sites, first), tokens.sentence_starts[at])
    ends = np.minimum(_shifted(scope, reached.sites, last) + 1, tokens.sentence_ends[at])
    return reached.then(*ranges(starts, ends))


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
        groups = {**DEP_LABELS, **scope.dep_labels}
        named = [*labels, *(label for name in labels for label in groups.get(name, ()))]
        return np.isin(deps, np.array(list(map(key_of, named)), np.uint64))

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
        own = np.flatnonzero(_labelled(scope, everyone, ("subject",)))[::-1]
        subjects[heads[own]] = own
        subjects[OUTSIDE] = OUTSIDE
        auxiliaries = np.flatnonzero(_labelled(scope, everyone, ("aux",)))
        auxiliaries = auxiliaries[subjects[auxiliaries] != OUTSIDE]
        bare = auxiliaries[subjects[heads[auxiliaries]] == OUTSIDE]
        subjects[heads[bare]] = subjects[bare]
        subjects[OUTSIDE] = OUTSIDE
        chained = _labelled(scope, everyone, ("chain",))
        for _ in range(3):
            subjects = np.where(chained & (subjects == OUTSIDE), subjects[heads], subjects)
        return subjects

    found = scope.once("subjects", find)[reached.sites.tokens]
    return reached.then(offsets_of(found != OUTSIDE), found[found != OUTSIDE])


def _object(scope: Scope, reached: Reached) -> Reached:
    return _child(scope, reached, "object")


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
        if scope.tails is not None and reached.offsets is not None:
            beyond = reached.sites.tokens - scope.focus[reached.sites.examples]
            reached = reached.where((beyond < 1) | (beyond > scope.tails[reached.sites.examples]))
    return reached
