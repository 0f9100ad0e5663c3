"""Kernels for the edges of sentences and entities. Arrays are over the tokens of `Tokens`."""

import numpy as np

from spacy_wordclasses.support.arrays import find_id
from spacy_wordclasses.support.jit import kernel

OUTSIDE = -1  # in an array of token positions: beyond the sentence
IOB_INSIDE, IOB_OUTSIDE, IOB_BEGIN = 1, 2, 3  # as spaCy numbers them


@kernel
def sentence_bounds(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The number, start and end of each token's sentence. The last two end with OUTSIDE's."""
    n = offsets[-1]
    numbers, starts, ends = (
        np.empty(n, np.int64),
        np.zeros(n + 1, np.int64),
        np.zeros(n + 1, np.int64),
    )
    for number in range(len(offsets) - 1):
        for i in range(offsets[number], offsets[number + 1]):
            numbers[i], starts[i], ends[i] = number, offsets[number], offsets[number + 1]
    return numbers, starts, ends


@kernel
def spaced(has_space: np.ndarray, places: np.ndarray, doc_offsets: np.ndarray) -> np.ndarray:
    found = np.ones(len(places), np.bool_)
    for doc in range(len(doc_offsets) - 1):
        for i in range(doc_offsets[doc], doc_offsets[doc + 1] - 1):
            found[i] = has_space[i] != 0 or places[i + 1] != places[i] + 1
    return found


@kernel
def after_stops(
    orths: np.ndarray,
    lowers: np.ndarray,
    is_punct: np.ndarray,
    is_lower: np.ndarray,
    is_spaced: np.ndarray,
    doc_offsets: np.ndarray,
    stops: np.ndarray,
) -> np.ndarray:
    """As `Tokens.starts_after_stops`. `stops` are the slots of an index of the full stops."""
    starts, size = np.empty(len(orths), np.int64), 0
    for doc in range(len(doc_offsets) - 1):
        own = range(doc_offsets[doc], doc_offsets[doc + 1])
        has_capitals = has_word = follows_stop = False
        for i in own:
            has_capitals |= orths[i] != lowers[i]
        for i in own:
            follows_stop |= bool(find_id(stops, orths[i]) >= 0)
            if not is_punct[i]:
                if has_word and follows_stop and not (has_capitals and is_lower[i]):
                    opens = not is_spaced[i - 1] and is_spaced[i - 2]
                    starts[size] = i - (opens and find_id(stops, orths[i - 1]) < 0)
                    size += 1
                has_word, follows_stop = True, False
    return starts[:size]


@kernel
def fill_starts(
    starts: np.ndarray, chosen: np.ndarray, is_space: np.ndarray, doc_starts: np.ndarray
) -> None:
    """Set SENT_START where it is 0: to 1 at `chosen` and a Doc's very first token, else to -1."""
    new = np.full(len(starts), -1, np.int64)
    for place in chosen:
        new[place] = 1
    for doc in range(len(doc_starts) - 1):
        for place in range(doc_starts[doc], doc_starts[doc + 1]):
            new[place] = 1 if place == doc_starts[doc] else -1
            if not is_space[place]:
                break
    for place in range(len(starts)):
        if not starts[place]:
            starts[place] = new[place]


@kernel
def fill_entities(
    table: np.ndarray, places: np.ndarray, spans: np.ndarray, types: np.ndarray
) -> None:
    """`table` has (ENT_IOB, ENT_TYPE) for each place. Whitespace within a span is part of it."""
    for place in range(len(table)):
        if table[place, 0] in (0, IOB_OUTSIDE):
            table[place, 0], table[place, 1] = IOB_OUTSIDE, 0
    for span in range(len(spans)):
        first, last = places[spans[span, 0]], places[spans[span, 1] - 1]
        for place in range(first, last + 1):
            table[place, 0] = IOB_BEGIN if place == first else IOB_INSIDE
            table[place, 1] = types[span]
