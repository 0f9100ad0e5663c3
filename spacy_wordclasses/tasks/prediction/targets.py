"""The words and phrases that are to be predicted, and where they are in a text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spacy_wordclasses.features.predicates import plain
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.wording import counted
from spacy_wordclasses.tasks.prediction.confusion_sets import Sets, make_sets, resolve, rival_table

_TOY_TOKENS, _TOKENS_AN_EXAMPLE, _FEWEST = 1000, 10_000, (3, 5)
# Text that comes as tokens has a space within "it 's" and "c' est". It is no space of the writer's.
_CONTRACTED = re.compile(r" (?='\w|n't$)|(?<=^\w') |(?<=qu') ")


def spell(word: str, target: str) -> str:
    word = " ".join(plain(word).split())
    return word.lower() if target == "lower" else word


class Text(NamedTuple):
    """Tokens as places in a list of spelled words.

    Attributes:
        places: Each token's place in `words`, or -1 if it cannot be part of a target.
        spaced, goes_on: For each token, whether a space follows, and whether its sentence does.
    """

    words: Sequence[str]
    places: np.ndarray
    spaced: np.ndarray
    goes_on: np.ndarray


class Found(NamedTuple):
    """Targets in the order of the text. None overlaps another."""

    starts: np.ndarray
    ends: np.ndarray
    numbers: np.ndarray

    def pick(self, chosen: np.ndarray | slice) -> Found:
        return Found(self.starts[chosen], self.ends[chosen], self.numbers[chosen])


class Targets:
    """Words with the settings `target` and `pos`, commonest first."""

    def __init__(self, words: Sequence[str], target: str, pos: str | None) -> None:
        self.words, self._target, self._pos = tuple(words), target, pos
        self._numbers = {word: number for number, word in enumerate(words)}
        self._beginnings = {word[:size] for word in words for size in range(1, len(word))}

    def number(self, word: str) -> int:
        return self._numbers.get(spell(word, self._target), -1)

    def text_of(self, tokens: Tokens) -> Text:
        keys = tokens.column("LOWER")
        if self._target == "lemma":
            keys = np.where(tokens.column("LEMMA") != 0, tokens.column("LEMMA"), keys)
        eligible = np.ones(len(tokens), bool)
        if self._pos:
            eligible = (tokens.column("POS") == 0) | (tokens.column("POS") == key_of(self._pos))
        distinct, spread = np.unique(keys[eligible], return_inverse=True)
        places, strings = np.full(len(tokens), -1), tokens.docs[0].vocab.strings
        places[eligible] = spread
        words = [spell(strings[key], self._target) for key in distinct.tolist()]
        goes_on = np.arange(1, len(tokens) + 1) < tokens.sentence_ends[:-1]
        return Text(words, places, tokens.spaced, goes_on)

    def find(self, text: Text) -> Found:
        """Of those that overlap, the first is taken, and then the longest."""
        starts = np.flatnonzero(text.places >= 0)
        lengths, numbers = np.zeros(len(text.places), int), np.zeros(len(text.places), int)
        phrases, places, length = text.words, text.places[starts], 1
        while len(starts):
            own = np.array([self._numbers.get(phrase, -1) for phrase in phrases])[places]
            lengths[starts[own >= 0]], numbers[starts[own >= 0]] = length, own[own >= 0]
            lasts = starts + length - 1
            may_grow = np.array([phrase in self._beginnings for phrase in phrases])[places]
            may_grow &= text.goes_on[lasts]
            may_grow[may_grow] = text.places[lasts[may_grow] + 1] >= 0
            starts, length = starts[may_grow], length + 1
            phrases, places = _grown(text, phrases, places[may_grow], lasts[may_grow])
        for start in np.flatnonzero(lengths > 1).tolist():
            lengths[start + 1 : start + lengths[start]] = 0
        starts = np.flatnonzero(lengths)
        return Found(starts, starts + lengths[starts], numbers[starts])

    def spelled_sets(self, sets: Sets) -> list[list[str]]:
        made = make_sets(resolve(sets), self.words)
        return [[spell(word, self._target) for word in words] for words in made]

    def rivals(self, sets: Sets) -> np.ndarray:
        """Targets x targets: whether two share a set."""
        return rival_table(self.spelled_sets(sets), self.words)

    def of_sets(self, sets: Sets) -> Targets:
        members = dict.fromkeys(word for words in self.spelled_sets(sets) for word in words)
        return Targets(list(members), self._target, self._pos)

    def counts_in(self, batches: Iterable[Tokens]) -> Counter[str]:
        """Of the targets; or if there are none yet, of every word that could be one."""
        counts: Counter[str] = Counter()
        for text in map(self.text_of, batches):
            words = self.words or text.words
            places = self.find(text).numbers if self.words else text.places[text.places >= 0]
            for word, count in zip(words, np.bincount(places).tolist(), strict=False):
                counts[word] += count * bool(self.words or self._pos or word.isalpha())
        return counts

    def frequent(self, counts: Mapping[str, int], least: int) -> Targets:
        """Those of its own, or else of `counts`, that come `least` times."""
        words = [word for word in self.words or counts if counts.get(word, 0) >= least]
        words.sort(key=lambda word: (-counts.get(word, 0), word))
        return Targets(words, self._target, self._pos)


def learnable(
    name: str, members: Targets, sets: Sets, counts: Mapping[str, int], tokens: int
) -> Targets:
    """The members of listed sets that have enough examples. A little text is held to fewer."""
    least = 1 if tokens < _TOY_TOKENS else int(np.clip(tokens // _TOKENS_AN_EXAMPLE, *_FEWEST))
    targets = members.frequent(counts, least)
    rare = [f"{w} ({counts.get(w, 0)})" for w in members.words if counts.get(w, 0) < least]
    cause = f"its text has under {counted(least, 'example')} of {', '.join(rare)}"
    if targets.rivals(sets).sum() == len(targets.words):
        raise WordClassesError(f"{name} has no set with two members to learn: {cause}.")
    if rare:
        log.warning(f"{name} neither checks nor scores some words: {cause}.")
    return targets


def _grown(
    text: Text, phrases: Sequence[str], places: np.ndarray, lasts: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """The distinct phrases that are made by adding the tokens after `lasts`, and their places."""
    codes = (places * len(text.words) + text.places[lasts + 1]) * 2 + text.spaced[lasts]
    distinct, spread = np.unique(codes, return_inverse=True)
    grown = []
    for code in distinct.tolist():
        first, second = divmod(code // 2, len(text.words))
        grown.append(_CONTRACTED.sub("", phrases[first] + " " * (code % 2) + text.words[second]))
    return grown, spread
