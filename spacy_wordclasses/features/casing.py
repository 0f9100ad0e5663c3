"""Text whose letter case says nothing: all in lower case, in capitals, or in Title Case.

Its words are read in their usual spelling, whichever of those it is in. Their shapes are features
of their own, so that a model can trust them less.
"""

from collections.abc import Mapping

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.features.tokens import Tokens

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
    is_lower = tokens.column("IS_LOWER") != 0
    capitals = _per_sentence(tokens, tokens.orths != tokens.column("LOWER"))
    lower = _per_sentence(tokens, is_lower)
    long_lower = _per_sentence(tokens, is_lower & (tokens.column("LENGTH") > _LONGEST_SMALL_WORD))
    upper = _per_sentence(tokens, tokens.column("IS_UPPER") != 0)
    is_headline = (3 * lower <= capitals) & (long_lower == 0) & (capitals <= _MOST_HEADLINE_WORDS)
    is_title = (capitals >= _LEAST_TITLE_WORDS) & ((lower == 0) | is_headline)
    is_upper = (upper == capitals) & (upper > 1) & (lower == 0)
    return ((capitals == 0) & (lower > 0)) | is_upper | is_title


def restored_tokens(tokens: Tokens, casing: str) -> np.ndarray | None:
    if casing == AS_WRITTEN:
        return None
    return np.ones(len(tokens), bool) if casing == ALWAYS else caseless(tokens)


def spelling_keys(tokens: Tokens) -> np.ndarray:
    """Equal for tokens that `spellings` gives alike."""
    if tokens.restored is None:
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
