"""Text whose letter case says nothing: all in lower case, in capitals, or in Title Case.

Its words are read in their usual spelling, whichever of those it is in. Their shapes are features
of their own, so that a model can trust them less.
"""

from collections.abc import Mapping

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.support.jit import kernel

# What a model does with letter case.
AS_WRITTEN, WHERE_CASELESS, ALWAYS = "as written", "restored where caseless", "always restored"
MARK = "~"  # begins the shape of a restored word

_LEAST_TITLE_WORDS = 4  # fewer are as likely a name
_MOST_HEADLINE_WORDS = 10  # more are as likely a list of names
_LONGEST_SMALL_WORD = 3  # such as "the", which headlines leave in lower case
_RESTORED_KEY = np.uint64(0x9E3779B97F4A7C15)


def _per_sentence(tokens: Tokens, holds: np.ndarray) -> np.ndarray:
    counts = np.bincount(tokens.sentence_numbers, holds, len(tokens.sentence_offsets))
    return counts[tokens.sentence_numbers]


def has_letter_case(tokens: Tokens) -> np.ndarray:
    """For each token, whether its sentence is in a script that has capitals."""
    is_cased = (tokens.orths != tokens.column("LOWER")) | (tokens.column("IS_LOWER") != 0)
    return _per_sentence(tokens, is_cased) > 0


def caseless(tokens: Tokens) -> np.ndarray:
    """For each token, whether its sentence's letter case says nothing."""
    columns = map(tokens.column, ("ORTH", "LOWER", "IS_LOWER", "IS_UPPER", "LENGTH"))
    return _caseless(tokens.sentence_offsets, *columns)


@kernel
def _caseless(
    offsets: np.ndarray,
    orths: np.ndarray,
    lowers: np.ndarray,
    is_lower: np.ndarray,
    is_upper: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray:
    found = np.empty(len(orths), np.bool_)
    for sentence in range(len(offsets) - 1):
        own = range(offsets[sentence], offsets[sentence + 1])
        capitals = lower = long_lower = upper = 0
        for i in own:
            capitals += orths[i] != lowers[i]
            lower += is_lower[i] != 0
            long_lower += is_lower[i] != 0 and lengths[i] > _LONGEST_SMALL_WORD
            upper += is_upper[i] != 0
        is_headline = 3 * lower <= capitals <= _MOST_HEADLINE_WORDS and not long_lower
        is_title = capitals >= _LEAST_TITLE_WORDS and (not lower or is_headline)
        is_capitals = upper == capitals > 1 and not lower
        for i in own:
            found[i] = (lower > 0 and not capitals) or is_capitals or is_title
    return found


def restored_tokens(tokens: Tokens, casing: str) -> np.ndarray | None:
    if casing == AS_WRITTEN:
        return None
    return np.ones(len(tokens), bool) if casing == ALWAYS else caseless(tokens)


def spelling_keys(tokens: Tokens) -> np.ndarray:
    """Equal for tokens that `spellings` gives alike."""
    if tokens.restored is None or not tokens.restored.any():
        return tokens.orths
    return np.where(tokens.restored, tokens.column("LOWER") ^ _RESTORED_KEY, tokens.orths)


def spellings(
    tokens: Tokens, positions: np.ndarray, classes: WordClasses | None
) -> tuple[list[str], list[bool]]:
    """The tokens as features read them, and whether each is restored. Classes know the usual."""
    texts = tokens.texts(positions)
    if tokens.restored is None or not (restored := tokens.restored[positions]).any():
        return texts, [False] * len(texts)
    for i in np.flatnonzero(restored).tolist():
        lower = texts[i].lower()
        texts[i] = classes.usual_spelling(lower) if classes else lower
    return texts, restored.tolist()


def speller(models: Mapping[str, WordClasses]) -> WordClasses | None:
    """The classes to take spellings from. Topical ones lack the commonest words."""
    return min(models.values(), key=lambda model: len(model.skipped), default=None)
