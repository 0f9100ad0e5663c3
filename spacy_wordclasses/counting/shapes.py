"""Tokenizing many chunks at the cost of one.

Most runs of letters are named by none of a tokenizer's rules, and then only their letter case
matters. With such letters masked, "(Paris)," and "(Texas)," have one shape: "(Qqqqq),".
"""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
lazy from spacy.lang.char_classes import ALPHA, ALPHA_LOWER, ALPHA_UPPER

from spacy_wordclasses.counting import tokenizing
from spacy_wordclasses.support.arrays import KeyIndex, find_id, mix
from spacy_wordclasses.support.jit import inline, kernel

# Where every letter in the rules belongs to a whole run, as "km" does and Danish's final "s" does
# not. The tests compare each with its tokenizer.
LANGUAGES = frozenset(
    "af bg cs de en es et eu fi ga hr is it la lt lv mk nl pl pt ru sk sq sr tl uk xx".split()
)
_SHORTEST_RUN = 3
_LAST_LETTER = "\u04ff"  # Latin, Greek and Cyrillic end here


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(bytearray(text.encode("utf-32-le")), "<u4")


def _text(code_points: np.ndarray) -> str:
    return code_points.tobytes().decode("utf-32-le")


@cache
def _masks() -> np.ndarray:
    """The mask of each letter that spaCy gives one case, else 0. The last is for all later ones."""
    masks = np.zeros(ord(_LAST_LETTER) + 2, np.uint32)
    letters = "".join(filter(str.isalpha, map(chr, range(len(masks) - 1))))
    known, lower, upper = (
        set(re.findall(f"[{members}]", letters)) for members in (ALPHA, ALPHA_LOWER, ALPHA_UPPER)
    )
    masks[list(map(ord, known & lower - upper))] = ord("q")
    masks[list(map(ord, known & upper - lower))] = ord("Q")
    return masks


@inline
def _mask_of(masks: np.ndarray, character: int) -> int:
    return masks[min(character, len(masks) - 1)]


@kernel
def _runs(text: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (start, end) and hash of each long run of letters. `text` must end with another sign."""
    room = len(text) // _SHORTEST_RUN + 1
    spans, keys = np.empty((room, 2), np.int64), np.empty(room, np.uint64)
    size, start, key = 0, 0, np.uint64(1)
    for place in range(len(text)):
        if _mask_of(masks, text[place]):
            key = mix(key, np.uint64(text[place]))
        else:
            spans[size, 0], spans[size, 1], keys[size] = start, place, key
            size += place - start >= _SHORTEST_RUN
            start, key = place + 1, np.uint64(1)
    return spans[:size], keys[:size]


@kernel
def _mask(text: np.ndarray, masks: np.ndarray, named: np.ndarray) -> None:
    """Mask the runs whose hashes are not in the slots `named`."""
    spans, keys = _runs(text, masks)
    for run in range(len(keys)):
        if find_id(named, keys[run]) < 0:
            for place in range(spans[run, 0], spans[run, 1]):
                text[place] = masks[text[place]]


@kernel
def _unmask(tokens: np.ndarray, chunks: np.ndarray, masks: np.ndarray) -> None:
    """Tokenizing keeps the letters in their order, so the nth of `tokens` is that of `chunks`."""
    place = 0
    for character in chunks:
        if _mask_of(masks, character):
            while not _mask_of(masks, tokens[place]):
                place += 1
            tokens[place] = character
            place += 1


@cache
def _named_runs(lang: str) -> KeyIndex:
    return KeyIndex(_runs(_code_points(tokenizing.rules_text(lang)), _masks())[1])


class Shapes:
    """Gives what `tokenize` would, but has it tokenize each shape only once.

    `tokenize` takes chunks as `tokenizing.tokenize` does, and returns a call for their tokens.
    """

    def __init__(self, lang: str, tokenize: Callable[[str], Callable[[], str]]) -> None:
        self._named, self._tokenize = _named_runs(lang), tokenize
        self._tokens: dict[str, str] = {}

    def __call__(self, chunks: str) -> Callable[[], str]:
        """The calls that it returns must be made in order."""
        known, original = self._tokens, _code_points(chunks)
        _mask(masked := original.copy(), _masks(), self._named.slots)
        shapes = _text(masked).split("\n")[:-1]
        new = [shape for shape in dict.fromkeys(shapes) if shape not in known]
        known.update(dict.fromkeys(new, ""))
        new_tokens = self._tokenize("\n".join([*new, ""]))

        def tokens() -> str:
            known.update(zip(new, new_tokens().split("\n")[:-1], strict=True))
            found = _code_points("\n".join([*map(known.__getitem__, shapes), ""]))
            _unmask(found, original, _masks())
            return _text(found)

        return tokens
