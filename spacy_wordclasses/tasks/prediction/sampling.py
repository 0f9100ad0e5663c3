"""A bounded sample of each target's places in any amount of text."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_wordclasses.counting.neighbours import BREAK
from spacy_wordclasses.counting.word_ids import WordStream
from spacy_wordclasses.formats.unlabelled import Block
from spacy_wordclasses.induction.counts import positions
from spacy_wordclasses.storage.inputs import BLOCK_BYTES
from spacy_wordclasses.support import limits
from spacy_wordclasses.tasks.prediction.targets import Found, Targets, Text, spell

_MOST_OF_A_TARGET, _MOST_HELD, _MOST_LEARNT = 20_000, 1_200_000, 600_000  # places
_MOST_REACH = 20  # tokens on each side
_MEMORY = 10**9  # of which the tokenizer's cache takes a share
_ROUND_BLOCKS = 200_000_000 // BLOCK_BYTES
_SNIPPETS_A_DOC = 4000
_BLANK_LINE = "\n\n"


class Sample:
    """For each target, the words around some of its places, chosen evenly.

    Attributes:
        counts: How often each target came.
        tokens: How many tokens were read.
    """

    def __init__(self, targets: Targets, reach: float, rng: np.random.Generator) -> None:
        self.targets, self._rng = targets, rng
        self._size = min(_MOST_OF_A_TARGET, _MOST_HELD // len(targets.words))
        self._reach = int(min(reach, _MOST_REACH))
        self.counts, self.tokens = np.zeros(len(targets.words), np.int64), 0
        self._kept = [np.zeros((0, 2 * self._reach), np.int32) for _ in targets.words]
        self._words: list[str] = []

    def read(self, blocks: Iterator[Block], lang: str) -> None:
        """In rounds, after each of which the words that the sample lacks are forgotten."""
        for first in blocks:
            words = self._read_round(chain([first], islice(blocks, _ROUND_BLOCKS)), lang)
            is_used = np.zeros(len(words) + 1, bool)
            for kept in self._kept:
                is_used[kept] = True
            used = np.flatnonzero(is_used[:-1])
            self._words = [words[number] for number in used.tolist()]
            numbers = positions(used, len(words) + 1)
            self._kept = [numbers[kept] for kept in self._kept]
        while np.minimum(self.counts, self._size).sum() > _MOST_LEARNT:
            self._size -= self._size // 50 + 1
        self._kept = [
            self._rng.permutation(kept)[: self._size] if len(kept) > self._size else kept
            for kept in self._kept
        ]

    def _read_round(self, blocks: Iterable[Block], lang: str) -> list[str]:
        """Returns the words by their ids."""
        stream = WordStream(lang, threads=1, memory=min(_MEMORY, limits.memory_bytes()))
        stream.number(self._words)
        spelled, numbers = dict[str, int](), np.zeros(0, np.int64)
        for ids, spaced in stream.spaced_ids(blocks):
            new = stream.words[len(numbers) :]
            places = [spelled.setdefault(spell(word, "lower"), len(spelled)) for word in new]
            numbers = np.append(numbers, np.array(places, np.int64))
            self._add(ids, self._find(np.append(numbers, -1)[ids], spaced, list(spelled)))
            self.tokens += int((ids != BREAK).sum())
        return stream.words

    def _find(self, places: np.ndarray, spaced: np.ndarray, words: list[str]) -> Found:
        present = np.flatnonzero(np.bincount(places[places >= 0]))
        renumbered = np.full(len(words) + 1, -1)
        renumbered[present] = np.arange(len(present))
        is_inner = np.arange(1, len(places) + 1) < len(places)
        own = [words[place] for place in present.tolist()]
        return self.targets.find(Text(own, renumbered[places], spaced, is_inner))

    def _add(self, ids: np.ndarray, found: Found) -> None:
        """Reservoir sampling: the nth place takes a random one of n slots, if that is kept."""
        padded, steps = np.pad(ids, self._reach, constant_values=BREAK), np.arange(self._reach)
        for number in np.unique(found.numbers).tolist():
            own = found.pick(found.numbers == number)
            ranks = self.counts[number] + np.arange(len(own.starts))
            slots = np.where(ranks < self._size, ranks, self._rng.integers(ranks + 1))
            self.counts[number] += len(ranks)
            own, slots = own.pick(slots < self._size), slots[slots < self._size]
            lacking = min(self.counts[number], self._size) - len(self._kept[number])
            if lacking:
                self._kept[number] = np.pad(self._kept[number], [(0, lacking), (0, 0)])
            sides = (own.starts[:, None] + steps, own.ends[:, None] + self._reach + steps)
            self._kept[number][slots] = padded[np.hstack(sides)]

    def docs(self, vocab: Vocab, wanted: Targets) -> Iterator[tuple[Doc, np.ndarray, int]]:
        """Docs with a paragraph for each place; those places; and their target's number."""
        words, reach = np.array([*self._words, _BLANK_LINE], object), self._reach
        for word in wanted.words:
            kept = self._kept[self.targets.number(word)]
            for start in range(0, len(kept), _SNIPPETS_A_DOC):
                table = np.insert(words[kept[start : start + _SNIPPETS_A_DOC]], reach, "_", axis=1)
                table = np.insert(table, 2 * reach + 1, _BLANK_LINE, axis=1)
                focus = np.arange(reach, table.size, table.shape[1])
                yield Doc(vocab, table.ravel().tolist()), focus, wanted.number(word)
