"""What a word's spelling says of its class."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.support.tables import RememberedRows, plus_row, to_probs

_LONGEST_SHAPE, _LONGEST_SUFFIX = 6, 4
_PRIOR_WORDS = 30  # what each level's estimate counts for in the next
_MOST_WORDS = 30_000  # more take longer and teach no more


class _Shapes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        letter = "X" if char.isupper() else "x"
        self[code] = letter if char.isalpha() else "0" if char.isdigit() else char
        return self[code]


_SHAPES = _Shapes()


def shape(word: str) -> str:
    """X, x and 0 for each run of capitals, other letters and digits: "Xx-0" for "Apollo-11"."""
    return _without_repeats(word.translate(_SHAPES))


@lru_cache(2**12)
def _without_repeats(text: str) -> str:
    return "".join([char for char, _ in groupby(text)])


def _levels(word: str) -> list[str]:
    """Ever finer descriptions: its sort, its shape, and its shape with ever longer endings."""
    form, lower = shape(word), word.lower()
    case = "A" if word.isupper() else "T" if form[:1] == "X" else "a" * ("x" in form)
    sort = case + "0" * ("0" in form) + "-" * ("-" in form)
    outline = f"{sort} {form[:_LONGEST_SHAPE]}"
    sizes = range(1, min(_LONGEST_SUFFIX + 1, len(lower) - 1))
    return [sort, outline, *[f"{outline} {lower[-size:]}" for size in sizes]]


class Spelling:
    """P(class | spelling), from how the words of each description share out among the classes.

    Args:
        table: Words x K, P(class | word).
    """

    def __init__(self, words: Sequence[str], table: csr_array) -> None:
        rows = np.arange(0, len(words), len(words) // _MOST_WORDS + 1)
        self._index: dict[str, int] = {}
        described = [
            [self._index.setdefault(level, len(self._index)) for level in _levels(words[row])]
            for row in rows.tolist()
        ]
        ids, owners = np.concatenate(described), np.repeat(rows, list(map(len, described)))
        ones, size = np.ones(len(ids), np.float32), (len(self._index), table.shape[0])
        self._counts = csr_array(csr_array((ones, (ids, owners)), shape=size) @ table)
        self._usual = to_probs(table[rows].sum(axis=0) + np.float32(0.01))
        self._probs = RememberedRows(table.shape[1])

    def of(self, word: str) -> np.ndarray:
        """The array is shared, and must not be written to."""
        return self._at(_levels(word))

    def _at(self, levels: list[str]) -> np.ndarray:
        """The last level implies those before it."""
        while levels and levels[-1] not in self._index:
            levels.pop()
        if not levels:
            return self._usual
        if (probs := self._probs.get(level := levels.pop())) is None:
            weights = plus_row(_PRIOR_WORDS * self._at(levels), self._counts, self._index[level], 1)
            probs = self._probs.keep(level, weights / weights.sum())
        return probs

    def probs(self, words: Sequence[str]) -> np.ndarray:
        return np.array(list(map(self.of, words)), np.float32).reshape(-1, len(self._usual))
