"""A template as a tree. Each node gives the features that fire at each of some sites."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from spacy_wordclasses.features.boundaries import OUTSIDE
from spacy_wordclasses.features.positions import Reached, Step, follow
from spacy_wordclasses.features.scope import EDGE, TRUE, Scope, Sites
from spacy_wordclasses.features.values import Fired, conjoin, join, key_of, pool, take
from spacy_wordclasses.support.arrays import owners_of

_FEW_TOKENS = 100
_COUNT_FLOORS = (0, 1, 2, 3, 4, 5, 7, 10, 15, 25)


class Node(ABC):
    @abstractmethod
    def fire(self, scope: Scope, sites: Sites) -> Fired: ...

    def walk(self) -> Iterator[Node]:
        yield self
        for part in vars(self).values():
            if isinstance(part, Node):
                yield from part.walk()


def truth(scope: Scope, holds: np.ndarray) -> Fired:
    return Fired.each(holds * scope.key(TRUE))


@dataclass(frozen=True)
class At(Node):
    """`inner[steps]`: the features of the tokens that the steps lead to."""

    inner: Node
    steps: tuple[Step, ...]

    def follow(self, scope: Scope, sites: Sites) -> Reached:
        known = scope.paths if sites is scope.sites else {}
        if (reached := known.get(self.steps)) is None:
            reached = known[self.steps] = follow(scope, sites, self.steps)
        return reached

    def gather(self, scope: Scope, reached: Reached) -> Fired:
        fired = self.inner.fire(scope, reached.sites)
        if reached.offsets is None:
            return fired
        return Fired(fired.offsets[reached.offsets], fired.keys, fired.values)

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        return self.gather(scope, self.follow(scope, sites))


@dataclass(frozen=True)
class And(Node):
    left: Node
    right: Node

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        left, right = self.left.fire(scope, sites), self.right.fire(scope, sites)
        both = conjoin(left, right)
        if (names := scope.names) is not None:
            lefts, rights = _key_lists(left), _key_lists(right)
            pairs = ((a, b) for x, y in zip(lefts, rights, strict=True) for a in x for b in y)
            for key, (first, second) in zip(both.keys.tolist(), pairs, strict=True):
                if key not in names:
                    names[key] = f"{names[first]} & {names[second]}"
        return both


def _key_lists(fired: Fired) -> Iterator[list[int]]:
    keys = fired.keys.tolist()
    return ([key for key in keys[a:b] if key] for a, b in pairwise(fired.offsets.tolist()))


@dataclass(frozen=True)
class Or(Node):
    """The features of either side. The same value from both is one feature."""

    left: Node
    right: Node

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        left, right = self.left.fire(scope, sites), self.right.fire(scope, sites)
        owners = np.append(owners_of(left.offsets), owners_of(right.offsets))
        order = np.argsort(owners, kind="stable")
        keys, values = np.append(left.keys, right.keys), np.append(left.values, right.values)
        either = Fired(left.offsets + right.offsets, keys[order], values[order])
        return pool(either, np.ones(len(sites.tokens), np.int64), 0.0, True)


@dataclass(frozen=True)
class Test(Node):
    """`inner=value`, `inner?` or, negated, `!inner`."""

    inner: Node
    value: str | None = None
    negated: bool = False

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        fired = self.inner.fire(scope, sites)
        if self.value is not None:
            return truth(scope, fired.sizes(key_of(self.value)) > 0)
        found = fired.sizes() > fired.sizes(key_of(EDGE))
        return truth(scope, found != self.negated)


@dataclass(frozen=True)
class Scaled(Node):
    inner: Node
    factor: float

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        fired = self.inner.fire(scope, sites)
        return fired._replace(values=fired.values * np.float32(self.factor))


@dataclass(frozen=True)
class Summary(Node):
    """`mean`, `max`, `count` or `phrase` of the features of several tokens."""

    inner: At
    function: str
    bound: float | None

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        reached = self.inner.follow(scope, sites)
        fired = self.inner.gather(scope, reached)
        if self.function == "count":
            labels = np.array([scope.key(str(floor)) for floor in _COUNT_FLOORS])
            return Fired.each(labels[np.searchsorted(_COUNT_FLOORS, fired.sizes(), "right") - 1])
        if self.function == "phrase":
            keys = join(fired)
            if scope.names is not None:
                for key, parts in zip(keys.tolist(), _key_lists(fired), strict=True):
                    scope.names[key] = " ".join(scope.names[part] for part in parts)
            return Fired.each(keys * (fired.sizes() <= (self.bound or np.inf)))
        divisors = np.ones(len(sites.tokens), np.int64)
        if self.function == "mean" and reached.offsets is not None:
            divisors = reached.offsets[1:] - reached.offsets[:-1]
        return pool(fired, divisors, float(self.bound or 0), self.function == "max")


@dataclass(frozen=True)
class PerSentence(Node):
    """Features that a sentence's tokens all share, worked out once."""

    inner: Node

    def _reads_slot(self) -> bool:
        steps = (step for node in self.walk() if isinstance(node, At) for step in node.steps)
        return any(step.name == "slot" for step in steps)

    def fire(self, scope: Scope, sites: Sites) -> Fired:
        # For the few spans of one sentence, it is quicker to repeat the work.
        if scope.hide_focus or (
            scope.slots and (len(scope.tokens) < _FEW_TOKENS or self._reads_slot())
        ):
            return self.inner.fire(scope, sites)
        starts = np.where(sites.tokens < 0, OUTSIDE, scope.tokens.sentence_starts[sites.tokens])
        starts, sentences = np.unique(starts, return_inverse=True)
        fire = partial(self.inner.fire, scope, Sites(starts, np.zeros_like(starts)))
        # A huge sentence is asked for again by each part of the batch.
        return take(scope.once((self, starts[0]), fire) if len(starts) == 1 else fire(), sentences)
