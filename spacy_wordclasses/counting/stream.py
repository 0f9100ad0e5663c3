"""From a stream of word ids to a count table."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from spacy_wordclasses.classes.passages import REACH
from spacy_wordclasses.counting.tally import (
    BREAK,
    TOPICAL_WINDOW,
    Spool,
    Tally,
    count_bigrams,
    count_topical,
    with_history,
)
from spacy_wordclasses.induction.counts import (
    FULL_SIZE,
    Contexts,
    CountTable,
    by_frequency,
    positions,
    suitable_min_count,
)
from spacy_wordclasses.induction.windows import Sampler, renumbered
from spacy_wordclasses.support.parallel import ordered_map
from spacy_wordclasses.support.progress import log, progress_bar

_SKIPPED, _CONTEXTS = 150, 20_000


class TopicalWords(NamedTuple):
    """The commonest words, which are passed over, and the next ones, which are the contexts."""

    skipped: Sequence[str]
    contexts: list[str]

    @classmethod
    def of(cls, ranking: list[str]) -> "TopicalWords":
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


def count_stream(
    blocks: Iterable[np.ndarray],
    index: dict[str, int],
    *,
    topical: bool | TopicalWords,
    windows: bool,
    min_count: int | None,
    threads: int,
    memory: int,
) -> CountTable:
    """Count blocks of word ids. `index` numbers the words, and grows as the blocks are made.

    Topical contexts and windows depend on the counts, so the ids wait on disk for a second pass.
    """
    counts, spool, bigrams = np.zeros(0, np.int64), Spool(), Tally(memory // 8)

    def observed() -> Iterator[np.ndarray]:
        nonlocal counts
        for ids in blocks:
            more = np.bincount(ids + 1, minlength=len(index) + 1)[1:]
            more[: len(counts)] += counts
            counts = more
            if topical or windows:
                spool.append(ids)
            yield ids

    with ThreadPoolExecutor(threads) as pool:
        for part in ordered_map(pool, count_bigrams, with_history(observed(), 1), threads):
            bigrams.add(part)
        words, min_count = list(index), min_count or chosen_min_count(int(counts.sum()))
        order = by_frequency(words, counts, 1 if topical or windows else min_count)
        ranking = [words[row] for row in order.tolist()]
        if topical:
            chosen = topical if isinstance(topical, TopicalWords) else TopicalWords.of(ranking)
            topics = _tally_topical(spool, int(counts.sum()), index, chosen, pool, threads, memory)
        if windows:
            sampler = Sampler(ranking, counts[order])
            sample = _sample_windows(spool, positions(order, len(words)), sampler, pool, threads)

    while True:
        kept = order[counts[order] >= min_count]
        rows = positions(kept, len(words))
        cells, contexts = bigrams.sum(rows, rows), {}
        if topical:
            topic_cells = topics.sum(rows, np.arange(len(chosen.contexts)))
            contexts["topical"] = Contexts(chosen.contexts, topic_cells)
        if cells is not None and all(group.cells is not None for group in contexts.values()):
            table = CountTable(ranking[: len(kept)], counts[kept], cells, contexts)
            if windows:
                table.windows = renumbered(sample, positions(np.arange(len(kept)), len(order)))
            return table
        min_count *= 2
        log.warning(
            f"The counts do not fit in {memory / 1e9:.3g} GB:"
            f" dropping the words seen fewer than {min_count} times."
        )


def _sample_windows(
    spool: Spool,
    rows: np.ndarray,
    sampler: Sampler,
    pool: ThreadPoolExecutor,
    threads: int,
) -> np.ndarray:
    """`rows` has each word id's number in the sampler's vocabulary."""
    rows = np.append(rows, np.int32(BREAK))
    blocks = with_history(chain(spool, [np.full(REACH, BREAK, np.int32)]), 2 * REACH)
    found = ordered_map(pool, lambda ids: sampler.cut(rows[ids]), blocks, threads)
    return sampler.distinct(np.concatenate(list(found)))


def _tally_topical(
    spool: Spool,
    tokens: int,
    index: dict[str, int],
    chosen: TopicalWords,
    pool: ThreadPoolExecutor,
    threads: int,
    memory: int,
) -> Tally:
    columns = np.full(len(index) + 1, -1, np.int32)
    for column, word in enumerate(chosen.contexts):
        if word in index:
            columns[index[word]] = column
    stays = np.ones(len(index) + 1, bool)
    stays[[index[word] for word in chosen.skipped if word in index]] = False
    tally = Tally(memory // 6)
    with progress_bar("Topical contexts", tokens, "token") as bar:

        def remaining() -> Iterator[np.ndarray]:
            for ids in spool:
                bar.update(int((ids != BREAK).sum()))
                yield ids[stays[ids]]

        blocks = with_history(remaining(), TOPICAL_WINDOW)
        for part in ordered_map(pool, partial(count_topical, columns=columns), blocks, threads):
            tally.add(part)
    return tally
