"""Tokens' candidate lemmas as arrays."""

from collections.abc import Mapping

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.features.casing import spelling_keys, spellings
from spacy_wordclasses.features.known_words import KnownWords
from spacy_wordclasses.features.predicates import plain
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.support.arrays import GrowingArray
from spacy_wordclasses.tasks.morphology.lemmas import Candidates
from spacy_wordclasses.tasks.morphology.lexicon import Lexicon

_TRAITS = 5


class CandidateMaker(KnownWords):
    """Describes each candidate by its lemma class and its lemma.

    With `evidence`, also by its ending, the tags that it had as the lemma of other words, and its
    frequency in the text that the word classes were induced from.
    """

    def __init__(self, lexicon: Lexicon, *, evidence: bool) -> None:
        super().__init__()
        self.lexicon, self._evidence = lexicon, evidence
        self._source = ""  # the classes that the known words were described by

    def _forget(self) -> None:
        super()._forget()
        self._bounds, self._traits = GrowingArray(np.int64, [0]), GrowingArray(np.uint64)
        self._lemmas: list[str] = []

    def add(self, counts: Mapping[tuple[str, str, int], int]) -> None:
        """As for `Lexicon.add`."""
        self.lexicon.add(counts)
        self._forget()

    def _describe(self, words: list[str], classes: WordClasses | None) -> None:
        owners, lemmas, numbers, ends = list[str](), list[str](), list[int](), []
        for word in words:
            found = self.lexicon.candidates(word)
            owners += [word] * len(found)
            lemmas += found
            numbers += found.values()
            ends.append(len(lemmas))
        traits = np.zeros((_TRAITS, len(lemmas)), np.uint64)
        traits[0], traits[1] = numbers, list(map(key_of, lemmas))
        if self._evidence:
            traits[2] = [key_of(lemma[-2:]) for lemma in lemmas]
            traits[3] = list(map(self.lexicon.other_tags, lemmas, owners, strict=True))
            traits[4] = list(map(str.__eq__, lemmas, owners, strict=True))
            traits[4] += 2 * _frequencies(lemmas, classes) if classes else 0
        self._bounds.extend(np.add(ends, len(self._lemmas)))
        self._traits.extend(traits.T)
        self._lemmas += lemmas

    def make(
        self,
        tokens: Tokens,
        classes: WordClasses | None,
        speller: WordClasses | None,
        offsets: np.ndarray,
        features: np.ndarray,
    ) -> tuple[Candidates, list[str]]:
        """The candidates, and the lemma of each row of their traits.

        `classes` give the lemmas' frequencies, and `speller` the words' usual letter case.
        """
        source = "".join(model.fingerprint for model in (classes, speller) if model)
        with self._lock:
            if source != self._source:
                self._source = source
                self._forget()
        with self._numbered(spelling_keys(tokens)) as (words, new):
            if len(new):
                self._describe(list(map(plain, spellings(tokens, new, speller)[0])), classes)
            bounds, traits = self._bounds.array, self._traits.array.reshape(-1, _TRAITS)
            candidates = Candidates(bounds[words], bounds[words + 1], traits, offsets, features)
            return candidates, self._lemmas


def _frequencies(words: list[str], classes: WordClasses) -> np.ndarray:
    """From 0, for an unknown word, to 7: half the number of binary digits in each one's count."""
    rows = classes.rows(words)
    digits = np.frexp(classes.counts[rows] * (rows >= 0))[1]
    return np.minimum((digits + 1) // 2, 7).astype(np.uint64)
