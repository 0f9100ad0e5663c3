"""Tokens with the words around them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

UNKNOWN = -1  # in place of a word's row
EDGE = -2  # likewise, beyond the end of a sequence
PLACES = (-1, 1, -2, 2)  # of a window's words, from its middle
REACH = 2
_BEYOND, _PADDED_PLACES = np.full(REACH, EDGE), np.add(PLACES, REACH)


class Passage(NamedTuple):
    """Some tokens whose classes are wanted.

    Attributes:
        words: Their texts.
        rows: Their rows in the model, or UNKNOWN.
        around: Tokens x PLACES: the rows of the words around them, or UNKNOWN, or EDGE.
    """

    words: Sequence[str]
    rows: np.ndarray
    around: np.ndarray

    @classmethod
    def of(
        cls, words: Sequence[str], rows: np.ndarray, offsets: np.ndarray | None = None
    ) -> Passage:
        """Sequence s is tokens offsets[s] to offsets[s + 1]. Whitespace is nobody's neighbour."""
        if offsets is None and not any(map(str.isspace, words)):
            padded = np.concatenate([_BEYOND, rows, _BEYOND])
            return cls(words, rows, padded[np.arange(len(rows))[:, None] + _PADDED_PLACES])
        is_word = ~np.fromiter(map(str.isspace, words), bool, len(words))
        before = np.append(0, np.cumsum(is_word))  # how many words come before each token
        offsets = np.array([0, len(words)]) if offsets is None else offsets
        lengths = np.diff(offsets)
        firsts, ends = (np.repeat(before[at], lengths) for at in (offsets[:-1], offsets[1:]))
        places = np.array(PLACES)
        wanted = np.where(places < 0, before[:-1, None], before[1:, None] - 1) + places
        wanted[(wanted < firsts[:, None]) | (wanted >= ends[:, None])] = -1
        return cls(words, rows, np.append(rows[is_word], EDGE)[wanted])

    def pick(self, tokens: np.ndarray) -> Passage:
        words = [self.words[i] for i in tokens.tolist()]
        return Passage(words, self.rows[tokens], self.around[tokens])

    def unknown(self) -> Passage:
        """The tokens that the model lacks."""
        return self.pick(np.flatnonzero(self.rows == UNKNOWN))

    def part(self, tokens: slice) -> Passage:
        return Passage(self.words[tokens], self.rows[tokens], self.around[tokens])

    def neighbours(self, side: str) -> np.ndarray:
        """The row of the word on the "left" or "right", or UNKNOWN if there is none."""
        return np.maximum(self.around[:, PLACES.index(-1 if side == "left" else 1)], UNKNOWN)
