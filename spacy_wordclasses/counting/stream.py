"""From a stream of word ids to a count table."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import repeat
from typing import NamedTuple

import numpy as np

from spacy_wordclasses.classes.passages import REACH
from spacy_wordclasses.counting.neighbours import BREAK, count_neighbours, count_words
from spacy_wordclasses.counting.tally import Spool, Tally, in_segments
from spacy_wordclasses.induction.counts import (
    FULL_SIZE,
    Contexts,
    CountTable,
    by_frequency,
    positions,
    suitable_min_count,
)
from spacy_wordclasses.induction.windows import PARTS, WIDTH, Sampler, among_first
from spacy_wordclasses.support.arrays import GrowingArray
from spacy_wordclasses.support.progress import log, progress_bar

_TOPICAL_REACH = 4
_LARGEST_SEGMENT, _WINDOWS_SEGMENT = 40_000_000, 250_000  # tokens
_SEGMENT_BYTES = 200  # of the memory, for each of a segment's tokens
_SKIPPED, _CONTEXTS = 150, 20_000


class TopicalWords(NamedTuple):
    """The commonest words, which are passed over, and the next ones, which are the contexts."""

    skipped: Sequence[str]
    contexts: list[str]

    @classmethod
    def of(cls, ranking: list[str]) -> TopicalWords:
        skipped = min(_SKIPPED, len(ranking) // 20)
        return cls(ranking[:skipped], sorted(ranking[skipped : skipped + _CONTEXTS]))


def skipped_words(table: CountTable) -> list[str]:
    """The words that the table's topical contexts passed over."""
    contexts = set(table.contexts["topical"].names)
    return [word for word in table.words[:_SKIPPED] if word not in contexts]


def chosen_min_count(tokens: int) -> int:
    """The default minimum count, with a notice if it is lower than usual."""
    least, usual = suitable_min_count(tokens), suitable_min_count(FULL_SIZE)
    if tokens and least < usual:
        log.warning(
            f"The corpus has {tokens:,} tokens, so `min_count` is {least} rather than {usual}."
        )
    return least


class _Corpus:
    """Word ids on disk, to be read again with each word numbered by its rank.

    Attributes:
        words, counts: Commonest first, ties in code point order.
    """

    def __init__(self, blocks: Iterable[np.ndarray], words: list[str]) -> None:
        self._spool, self.size, by_id = Spool(), 0, GrowingArray(np.int64)
        for ids in blocks:
            by_id.extend(np.zeros(len(words) - len(by_id.array), np.int64))
            count_words(ids, by_id.array)
            self._spool.append(ids)
            self.size += len(ids)
        order = by_frequency(words, by_id.array)
        self.words, self.counts = list(map(words.__getitem__, order.tolist())), by_id.array[order]
        self._ranks = np.append(positions(order, len(words)), np.int32(BREAK))

    def blocks(self, task: str) -> Iterator[np.ndarray]:
        with progress_bar(task, self.size, "token") as bar:
            for ids in self._spool:
                yield self._ranks.take(ids)
                bar.update(len(ids))


class _SecondPass:
    """Counts the contexts of a corpus's first `rows` words."""

    def __init__(
        self, corpus: _Corpus, rows: int, pool: Executor, threads: int, memory: int
    ) -> None:
        self._corpus, self._rows = corpus, rows
        self._pool, self._threads, self._memory = pool, threads, memory

    def windows(self) -> np.ndarray:
        """Each part is put in order by itself, which takes less time and memory than all would."""
        corpus, found = self._corpus, GrowingArray(np.int32)
        sampler = Sampler(corpus.words, corpus.counts, self._rows)
        segments = in_segments(corpus.blocks("Windows"), _WINDOWS_SEGMENT, REACH)
        parts = deque(GrowingArray(np.int32) for _ in range(PARTS))
        for pieces in self._pool.map(sampler.cut_in_parts, segments, buffersize=self._threads):
            for part, piece in zip(parts, pieces, strict=True):
                part.extend(piece)
        gathered = (parts.popleft().array.reshape(-1, WIDTH) for _ in range(PARTS))
        for windows in self._pool.map(sampler.distinct, gathered, buffersize=self._threads):
            found.extend(windows)
        return found.array.reshape(-1, WIDTH)

    def bigrams(self) -> Tally:
        columns = np.arange(self._rows, dtype=np.int32)
        return self._tally(self._corpus.blocks("Bigrams"), columns, self._rows, (0, 1))

    def topical(self, chosen: TopicalWords) -> Tally:
        words, skipped = self._corpus.words, set(chosen.skipped)
        numbers = {word: column for column, word in enumerate(chosen.contexts)}
        columns = np.fromiter(map(numbers.get, words, repeat(-1)), np.int32, len(words))
        stays = ~np.array([*map(skipped.__contains__, words), False])
        blocks = (ids[stays.take(ids)] for ids in self._corpus.blocks("Topical contexts"))
        return self._tally(blocks, columns, len(numbers), (_TOPICAL_REACH, _TOPICAL_REACH))

    def _tally(
        self, blocks: Iterable[np.ndarray], columns: np.ndarray, width: int, reach: tuple[int, int]
    ) -> Tally:
        tally, shape = Tally(self._memory // 6), (self._rows, width)
        size = min(_LARGEST_SEGMENT, self._memory // _SEGMENT_BYTES, self._corpus.size + 1)
        for ids in in_segments(blocks, size, max(reach)):
            tally.add(count_neighbours(ids, shape, columns, reach, self._pool, self._threads))
        return tally


def count_stream(
    blocks: Iterable[np.ndarray],
    words: list[str],
    *,
    topical: bool | TopicalWords,
    windows: bool,
    min_count: int | None,
    threads: int,
    memory: int,
) -> CountTable:
    """Count blocks of word ids. `words` has the word of each, and grows as the blocks are made."""
    corpus = _Corpus(blocks, words)
    min_count = min_count or chosen_min_count(int(corpus.counts.sum()))
    if topical is True:
        topical = TopicalWords.of(corpus.words)
    rows = int((corpus.counts >= min_count).sum())
    with ThreadPoolExecutor(threads) as pool:
        second = _SecondPass(corpus, rows, pool, threads, memory)
        sample = second.windows() if windows else None
        bigrams, topics = second.bigrams(), second.topical(topical) if topical else None

    while True:
        cells, contexts = bigrams.sum((rows, rows)), {}
        if topical and topics:
            names = topical.contexts
            contexts["topical"] = Contexts(names, topics.sum((rows, len(names))))
        if cells is not None and all(group.cells is not None for group in contexts.values()):
            table = CountTable(corpus.words[:rows], corpus.counts[:rows], cells, contexts)
            table.windows = None if sample is None else among_first(sample, rows)
            return table
        min_count *= 2
        rows = int((corpus.counts >= min_count).sum())
        log.warning(
            f"The counts do not fit in {memory / 1e9:.3g} GB:"
            f" dropping the words seen fewer than {min_count} times."
        )
