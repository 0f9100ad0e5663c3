"""Tokens' candidate lemmas as arrays."""

from collections.abc import Mapping
from struct import Struct

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.passages import UNKNOWN
from spacy_wordclasses.features.casing import spelling_keys, spellings
from spacy_wordclasses.features.predicates import plain
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.features.word_table import REMEMBERED_WORDS
from spacy_wordclasses.support.arrays import offsets_of
from spacy_wordclasses.tasks.morphology.lemmas import Candidates
from spacy_wordclasses.tasks.morphology.lexicon import Lexicon

_TRAITS = 5
_pack = Struct(f"{_TRAITS}Q").pack


class CandidateMaker:
    """Describes each candidate by its lemma class and its lemma.

    With `evidence`, also by its ending, the tags that it had as the lemma of other words, and its
    frequency in the text that the word classes were induced from.
    """

    def __init__(self, lexicon: Lexicon, *, evidence: bool) -> None:
        self.lexicon, self._evidence = lexicon, evidence
        self._words: dict[int, tuple[tuple[str, ...], bytes]] = {}
        self._source = ""  # the classes that those were described by

    def add(self, counts: Mapping[tuple[str, str, int], int]) -> None:
        """As for `Lexicon.add`."""
        self.lexicon.add(counts)
        self._words = {}

    def _describe(self, word: str, classes: WordClasses | None) -> tuple[tuple[str, ...], bytes]:
        found, packed = self.lexicon.candidates(word), []
        for lemma, number in found.items():
            evidence = (0, 0, 0)
            if self._evidence:
                row = classes.row(lemma) if classes else UNKNOWN
                digits = classes.counts.item(row).bit_length() if classes and row >= 0 else 0
                frequency = 2 * min((digits + 1) // 2, 7) + (lemma == word)
                evidence = (key_of(lemma[-2:]), self.lexicon.other_tags(lemma, word), frequency)
            packed.append(_pack(number, key_of(lemma), *evidence))
        return tuple(found), b"".join(packed)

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
        if len(self._words) > REMEMBERED_WORDS:
            self._words = {}
        keys = spelling_keys(tokens)
        distinct, firsts, words = np.unique(keys, return_index=True, return_inverse=True)
        source = "".join(model.fingerprint for model in (classes, speller) if model)
        if source != self._source:
            self._words, self._source = {}, source
        known, orths = self._words, distinct.tolist()
        new = [place for place, orth in enumerate(orths) if orth not in known]
        for place, word in zip(new, spellings(tokens, firsts[new], speller)[0], strict=True):
            known[orths[place]] = self._describe(plain(word), classes)
        described = list(map(known.__getitem__, orths))
        bounds = offsets_of(np.array([len(lemmas) for lemmas, _ in described]))
        traits = np.frombuffer(bytearray().join(packed for _, packed in described), np.uint64)
        traits = traits.reshape(-1, _TRAITS)
        candidates = Candidates(bounds[words], bounds[words + 1], traits, offsets, features)
        return candidates, [lemma for lemmas, _ in described for lemma in lemmas]
