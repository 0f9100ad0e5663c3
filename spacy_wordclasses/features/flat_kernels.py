"""Flat templates, all evaluated in one call. `flat.py` says which templates are flat."""

from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.features.boundaries import OUTSIDE
from spacy_wordclasses.learners.sums import expect_row, weighted_sum
from spacy_wordclasses.support.arrays import expect_key, find_id, mix
from spacy_wordclasses.support.jit import inline, lean_kernel
from spacy_wordclasses.support.lanes import prefetch

Record = Any  # an element of an array of TERM, TEMPLATE or GROUP

FIRST, LAST, WHOLE = range(3)  # of a span
EACH, ALL, MEAN, MAX, PHRASE = range(5)  # how a template combines what it reads
BY_WORD, BY_SENTENCE, BY_EXAMPLE = range(3)  # what decides a group's features

# One predicate at some tokens: those from `first` to `last` places past a span's `anchor`.
TERM = np.dtype(
    [
        ("column", np.int64),  # of the word table; or -1 - n, for row n of the token columns
        ("table", np.int64),  # where its distributions begin in `Plan.offsets`, or -1
        ("span", np.int64),  # 0 is the focus
        ("anchor", np.int64),
        ("first", np.int64),
        ("last", np.int64),
        ("is_single", np.int64),  # then a place beyond the sentence is read as OUTSIDE
    ]
)
TEMPLATE = np.dtype(
    [
        ("salt", np.uint64),
        ("start", np.int64),  # its terms are `start` to `stop`: one, unless it combines ALL
        ("stop", np.int64),
        ("combine", np.int64),
        ("bound", np.float64),
        ("factor", np.float64),
    ]
)
GROUP = np.dtype([("start", np.int64), ("stop", np.int64), ("decided", np.int64)])


class Plan(NamedTuple):
    """Templates, in groups whose features one thing decides.

    Attributes:
        offsets, classes, values: The words' class distributions, as ragged rows.
        class_keys: The key of each class.
    """

    groups: np.ndarray
    templates: np.ndarray
    terms: np.ndarray
    offsets: np.ndarray
    classes: np.ndarray
    values: np.ndarray
    class_keys: np.ndarray


class Examples(NamedTuple):
    """Arrays over tokens end with an entry for OUTSIDE.

    Attributes:
        spans: Spans x (start, end) x examples.
        words: Each token's row of `word_columns`.
    """

    spans: np.ndarray
    sentence_starts: np.ndarray
    sentence_ends: np.ndarray
    words: np.ndarray
    word_columns: np.ndarray
    token_columns: np.ndarray


class Found(NamedTuple):
    """Room for features, and for pooling one template's classes. `pooled` is all 0 between uses."""

    keys: np.ndarray
    values: np.ndarray
    pooled: np.ndarray
    order: np.ndarray


@inline
def _reach(term: Record, examples: Examples, example: int) -> tuple[int, int]:
    """The range of tokens that a term reads."""
    start, end = examples.spans[term.span, 0, example], examples.spans[term.span, 1, example]
    if term.anchor == WHOLE:
        return start, max(start, end)
    at = OUTSIDE if end <= start else start if term.anchor == FIRST else end - 1
    start = max(at + term.first, examples.sentence_starts[at])
    end = min(at + term.last + 1, examples.sentence_ends[at])
    if term.is_single and start >= end:
        return OUTSIDE, OUTSIDE + 1
    return start, max(start, end)


@inline
def _value(term: Record, examples: Examples, token: int) -> np.uint64:
    if term.column < 0:
        return examples.token_columns[-1 - term.column, token]
    return examples.word_columns[examples.words[token], term.column]


@inline
def _entries(plan: Plan, term: Record, examples: Examples, token: int) -> range:
    row = term.table + np.int64(_value(term, examples, token))
    return range(np.uint64(plan.offsets[row]), np.uint64(plan.offsets[row + 1]))


@inline
def _put(found: Found, size: int, template: Record, key: np.uint64, value: float) -> int:
    """Features that find no room are only counted."""
    if size < len(found.keys):
        found.keys[size] = mix(template.salt, key)
        found.values[size] = np.float32(value) * np.float32(template.factor)
    return size + (key != 0)


@inline
def _conjoined(plan: Plan, template: Record, examples: Examples, example: int) -> np.uint64:
    key = np.uint64(0)
    for number in range(template.start, template.stop):
        term = plan.terms[number]
        part = _value(term, examples, _reach(term, examples, example)[0])
        if not part:
            return np.uint64(0)
        key = mix(key, part) if key else part
    return key


@inline
def _phrase(term: Record, examples: Examples, start: int, end: int, most: float) -> np.uint64:
    key, words = np.uint64(1), 0
    for token in range(start, end):
        part = _value(term, examples, token)
        key, words = mix(key, part), words + (part != 0)
    return np.uint64(0) if 0 < most < words else key


@inline
def _pool(
    plan: Plan, template: Record, examples: Examples, start: int, end: int, found: Found, size: int
) -> int:
    term, pooled, seen = plan.terms[template.start], found.pooled, 0
    for token in range(start, end):
        for entry in _entries(plan, term, examples, token):
            number, value = plan.classes[entry], plan.values[entry]
            found.order[seen], old = number, pooled[number]
            seen += old == 0
            pooled[number] = old + value if template.combine == MEAN else max(old, value)
    divisor = end - start if template.combine == MEAN else 1
    for place in range(seen):
        number = found.order[place]
        if pooled[number] >= template.bound * divisor:
            size = _put(found, size, template, plan.class_keys[number], pooled[number] / divisor)
        pooled[number] = 0
    return size


@inline
def _fire_group(
    plan: Plan, group: Record, examples: Examples, example: int, found: Found, size: int
) -> int:
    """Put one example's features after the first `size`. Returns the new size."""
    for number in range(group.start, group.stop):
        template = plan.templates[number]
        if template.combine == ALL:
            size = _put(found, size, template, _conjoined(plan, template, examples, example), 1.0)
            continue
        term = plan.terms[template.start]
        start, end = _reach(term, examples, example)
        if template.combine == PHRASE:
            key = _phrase(term, examples, start, end, template.bound)
            size = _put(found, size, template, key, 1.0)
        elif template.combine != EACH:
            size = _pool(plan, template, examples, start, end, found, size)
        elif term.table < 0:
            for token in range(start, end):
                size = _put(found, size, template, _value(term, examples, token), 1.0)
        else:
            for token in range(start, end):
                for entry in _entries(plan, term, examples, token):
                    key = plan.class_keys[plan.classes[entry]]
                    size = _put(found, size, template, key, plan.values[entry])
    return size


@inline
def _decider(plan: Plan, group: Record, examples: Examples, example: int) -> int:
    """Equal for examples that have the same features in the group."""
    if group.decided == BY_EXAMPLE:
        return example
    token = _reach(plan.terms[plan.templates[group.start].start], examples, example)[0]
    return examples.words[token] if group.decided == BY_WORD else token


@lean_kernel
def fire(
    plan: Plan, examples: Examples, found: Found, offsets: np.ndarray, last: np.ndarray
) -> None:
    """Fill in each example's features and their `offsets`. If those pass the room, make more.

    `last` is groups x 3, for the decider of the group's latest features, and where they are.
    """
    size = 0
    for example in range(len(offsets) - 1):
        for number in range(len(plan.groups)):
            group, start = plan.groups[number], size
            decider = _decider(plan, group, examples, example)
            if example and decider == last[number, 0]:
                size += last[number, 2] - last[number, 1]
                for place in range(start, min(size, len(found.keys))):
                    source = last[number, 1] + place - start
                    found.keys[place], found.values[place] = (
                        found.keys[source],
                        found.values[source],
                    )
            else:
                size = _fire_group(plan, group, examples, example, found, size)
            last[number, 0], last[number, 1], last[number, 2] = decider, start, size
        offsets[example + 1] = size


class Sums(NamedTuple):
    """A network's input weights, and remembered sums of them.

    Attributes:
        slots: Numbers the features.
        sums: Rows x width. A group's row for a word is picked by the word's number.
        deciders: What each row of `sums` is for.
        chosen: Examples of a block x groups: their rows of `sums`.
        ends: Likewise, where their features end in `Found` if the sum must be made; else -1.
        ones, zeros: One for each group, and for each column.
    """

    slots: np.ndarray
    weights: np.ndarray
    scales: np.ndarray
    sums: np.ndarray
    deciders: np.ndarray
    chosen: np.ndarray
    ends: np.ndarray
    ones: np.ndarray
    zeros: np.ndarray


@inline
def _place_of(word: int, places: int) -> int:
    """The words that came first are mostly common, so they keep half of the 2**n places."""
    return word if word < places else word & (places - 1) | places // 2


@inline
def _fire_missing(
    plan: Plan, examples: Examples, first: int, last: int, found: Found, memory: Sums
) -> int:
    """Choose a block's rows of sums, and find the features of those that are not yet made."""
    groups, size = len(plan.groups), 0
    places = len(memory.sums) // groups
    for example in range(first, last):
        for number in range(groups):
            group, end = plan.groups[number], -1
            decider, lasts = _decider(plan, group, examples, example), group.decided == BY_WORD
            row = (_place_of(decider, places) if lasts else 0) * groups + number
            if memory.deciders[row] != decider or not (lasts or example):
                size = end = _fire_group(plan, group, examples, example, found, size)
                memory.deciders[row] = decider
            if lasts:
                expect_row(memory.sums, row)
            memory.chosen[example - first, number], memory.ends[example - first, number] = row, end
    return size


@inline
def _look_up(found: Found, size: int, memory: Sums) -> None:
    """Put the features' numbers in place of their keys. An unknown one counts for nothing."""
    for entry in range(size):
        expect_key(memory.slots, found.keys[entry])
    for entry in range(size):
        feature = int(find_id(memory.slots, found.keys[entry]))
        found.keys[entry] = max(feature, 0)
        found.values[entry] *= feature >= 0
        expect_row(memory.weights, max(feature, 0))
        prefetch(memory.scales, feature)
    for entry in range(size):
        found.values[entry] *= memory.scales[found.keys[entry]]


@lean_kernel
def sum_weights(
    plan: Plan, examples: Examples, found: Found, memory: Sums, totals: np.ndarray
) -> int:
    """Fill `totals`, examples x width, with the sum of each feature's value times its weights.

    Each step goes through a block of examples, so that their cache misses overlap.
    Returns 0; or the room that it would need, and then the `deciders` are wrong.
    """
    sums, zeros = memory.sums, memory.zeros
    for first in range(0, len(totals), len(memory.chosen)):
        last = min(first + len(memory.chosen), len(totals))
        size, start = _fire_missing(plan, examples, first, last, found, memory), 0
        if size > len(found.keys):
            return size
        _look_up(found, size, memory)
        for example in range(first, last):
            rows, ends = memory.chosen[example - first], memory.ends[example - first]
            for number in range(len(rows)):
                end = ends[number]
                if end >= 0:
                    features, factors = found.keys[start:end], found.values[start:end]
                    weighted_sum(sums[rows[number]], zeros, memory.weights, features, factors)
                    start = end
            weighted_sum(totals[example], zeros, sums, rows, memory.ones)
    return 0
