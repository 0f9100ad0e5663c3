"""The words that are to be predicted, and where they are in a text."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from spacy.tokens import Token

from spacy_wordclasses.features.predicates import plain
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.prediction.confusion_sets import Sets, make_sets, resolve, rival_table


def spell(word: str, target: str) -> str:
    return plain(word).lower() if target == "lower" else plain(word)


def target_word(token: Token, target: str) -> str:
    return spell(token.lemma_ if target == "lemma" and token.lemma else token.lower_, target)


class Targets:
    """Words with the settings `target` and `pos`, commonest first."""

    def __init__(self, words: Sequence[str], target: str, pos: str | None) -> None:
        self.words, self._target, self._pos = tuple(words), target, pos
        self._numbers = {word: number for number, word in enumerate(words)}

    def number(self, word: str) -> int:
        return self._numbers.get(spell(word, self._target), -1)

    def _candidates(self, tokens: Tokens) -> tuple[list[str], np.ndarray]:
        """The distinct words that could be targets, and each token's place among them, or -1."""
        keys = tokens.column("LOWER")
        if self._target == "lemma":
            keys = np.where(tokens.column("LEMMA") != 0, tokens.column("LEMMA"), keys)
        eligible = np.ones(len(tokens), bool)
        if self._pos:
            eligible = np.isin(tokens.column("POS"), np.array([0, key_of(self._pos)], np.uint64))
        distinct, spread = np.unique(keys[eligible], return_inverse=True)
        places, strings = np.full(len(tokens), -1), tokens.docs[0].vocab.strings
        places[eligible] = spread
        return [spell(strings[key], self._target) for key in distinct.tolist()], places

    def find(self, tokens: Tokens) -> np.ndarray:
        """Each token's number in `words`, or -1."""
        words, places = self._candidates(tokens)
        return np.array([*(self._numbers.get(word, -1) for word in words), -1])[places]

    def rivals(self, sets: Sets) -> np.ndarray:
        """Targets x targets: whether two share a set."""
        made = make_sets(resolve(sets), self.words)
        return rival_table([[spell(w, self._target) for w in words] for words in made], self.words)

    def chosen_from(
        self, batches: Iterable[Tokens], sets: Sets, min_count: int, *, is_sample: bool
    ) -> "Targets":
        """The members of the sets, or for a method the words that come `min_count` times.

        Members that the text lacks are left out, unless it `is_sample` of more.
        """
        counts: Counter[str] = Counter()
        for words, places in map(self._candidates, batches):
            for word, count in zip(words, np.bincount(places[places >= 0]).tolist(), strict=True):
                counts[word] += count
        if isinstance(sets, str):
            frequent = (word for word, count in counts.items() if count >= min_count)
            chosen = {word for word in frequent if self._pos or word.isalpha()}
        else:
            chosen = {spell(word, self._target) for words in sets for word in words}
            if not is_sample and (unseen := sorted(chosen - counts.keys())):
                log.warning(
                    f"Word prediction leaves out {', '.join(unseen)}: no token of its training"
                    " data is that. The tokenizer splits words such as they're."
                )
                chosen.difference_update(unseen)
        return Targets(sorted(chosen, key=lambda w: (-counts[w], w)), self._target, self._pos)
