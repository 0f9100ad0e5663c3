"""LDA over windows, by expectation maximization from a start in Brown classes.

1. The commonest words get Brown classes, the "groups", for three fifths of K.
2. The commonest groups are split, to make up K. The parts find different uses of the same words,
   such as "to" before a verb and before a noun.
3. Every word chooses a few among all the classes. A rare one begins from its spelling. Closed
   classes, such as that of "it", take no word from an open one.
4. Some passes refine the words' mixtures and the classes' contexts.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.brown import class_bigrams
from spacy_wordclasses.classes.lda import rounded
from spacy_wordclasses.classes.paired import (
    PairedClasses,
    context_names,
    context_numbers,
    context_odds,
    opens_sentence,
)
from spacy_wordclasses.classes.passages import EDGE, UNKNOWN
from spacy_wordclasses.classes.spelling import Spelling
from spacy_wordclasses.induction.brown import fit_brown
from spacy_wordclasses.induction.counts import CountTable, positions
from spacy_wordclasses.induction.paired_kernels import (
    MOST_CLASSES,
    TALLY_UNIT,
    Mixtures,
    Windows,
    choose_classes,
    sweep_words,
)
from spacy_wordclasses.support.arrays import offsets_of
from spacy_wordclasses.support.progress import progress_bar
from spacy_wordclasses.support.tables import dense_rows, in_parts, to_probs

PASSES = 4
_SPLITTING_PASSES = 6
_GROUPED_WORDS = 12_000
_UNSPLIT, _SPLIT_SHARE, _MOST_PARTS = 20, 0.42, 4  # the share is of the classes past the first
_DAMPING = 0.7  # the power of a count, so that a few function words do not take all the classes
_CLOSED_SHARE = 0.3  # a group is closed if two of its tokens are the same word more often than this
_SMALLEST_COUNT = 0.02
_PRIORS = {"alpha": 1e-4, "beta": 0.01}


def paired_memory(table: CountTable, k: int, threads: int) -> int:
    contexts = 2 * min(len(table.words), 2200) + 3 * k
    windows = 0 if table.windows is None else len(table.windows)
    return (24 + 4 * threads) * contexts * k + 50 * windows + 16 * MOST_CLASSES * len(table.words)


def _owners(table: CountTable, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The word that each window teaches, and the word whose classes each word gets.

    At the start of a sentence a word is read in lower case, if that is commoner. One that is mostly
    there, such as "The", is read so everywhere.
    """
    rows, index = np.arange(len(table.words)), {word: i for i, word in enumerate(table.words)}
    lowers = np.minimum([index.get(word.lower(), i) for word, i in index.items()], rows)
    opens = np.array([*map(opens_sentence, table.words), True, False])[windows[:, 1]]
    middles = windows[:, 0]
    counts = np.bincount(middles, minlength=len(rows))
    sources = np.where(2 * np.bincount(middles[opens], minlength=len(rows)) > counts, lowers, rows)
    owners = sources.astype(np.int32)[middles]
    owners[opens] = lowers[middles[opens]]
    return owners, sources


def _groups(table: CountTable, sources: np.ndarray, n_groups: int) -> np.ndarray:
    """The Brown class of each common word, and -1 for the others."""
    rows = np.flatnonzero(sources == np.arange(len(sources)))[: max(_GROUPED_WORDS, 2 * n_groups)]
    places = positions(rows, len(sources))[sources]
    bigrams = class_bigrams(table.bigrams, places, len(rows))
    bigrams.data = np.ceil(bigrams.data**_DAMPING).astype(table.bigrams.dtype)
    common = CountTable([table.words[row] for row in rows.tolist()], table.counts[rows], bigrams)
    return np.append(fit_brown(common, n_groups).classes, UNKNOWN)[places]


def _parts(groups: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """Into how many classes each group is split."""
    sizes = np.bincount(groups[groups >= 0], counts[groups >= 0]) ** _DAMPING
    parts = np.ones(len(sizes), np.int64)
    for _ in range(k - len(parts)):
        parts[np.argmax(sizes / parts * (parts < _MOST_PARTS))] += 1
    return parts


def _closed_groups(groups: np.ndarray, sources: np.ndarray, counts: np.ndarray) -> np.ndarray:
    common, merged = groups >= 0, np.bincount(sources, counts, len(counts))
    totals, squares = (np.bincount(groups[common], merged[common] ** power) for power in (1, 2))
    return squares > _CLOSED_SHARE * totals**2


def _as_table(mixtures: Mixtures, k: int) -> csr_array:
    """Words x K."""
    classes, counts = mixtures
    kept = counts > np.minimum(_SMALLEST_COUNT, counts.max(axis=1, keepdims=True) / 2)
    layout = (classes[kept], offsets_of(kept.sum(axis=1)).astype(np.int32))
    return csr_array((counts[kept], *layout), shape=(len(counts), k))


def _as_contexts(neighbours: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return np.stack([own[words] for own, words in zip(numbers, neighbours.T, strict=True)], axis=1)


class _Fit:
    """The words' mixtures of classes. No result depends on the number of threads."""

    def __init__(self, windows: Windows, odds: np.ndarray, threads: int) -> None:
        self.windows, self.odds, self._threads = windows, odds, threads
        self.mixtures = Mixtures.empty(len(windows.offsets) - 1)

    def _map(self, function: Callable[[Any], Any], items: Any) -> list[Any]:
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(function, items))

    def choose(self, thetas: Callable[[slice], np.ndarray]) -> None:
        offsets, words = self.windows.offsets, len(self.mixtures.counts)
        cuts = {part.start for part in in_parts(words, self.odds.shape[1])} | {words}
        cuts |= set(np.searchsorted(offsets, range(0, offsets[-1], 50_000)).tolist())

        def run(part: slice) -> None:
            choose_classes(self.windows, part.start, thetas(part), self.odds, self.mixtures)

        self._map(run, [slice(*ends) for ends in pairwise(sorted(cuts))])

    def sweep(self, words: np.ndarray) -> np.ndarray:
        """Returns the expected counts of contexts x K."""

        def run(thread: int) -> np.ndarray:
            tally, own = np.zeros(self.odds.shape, np.int32), words[thread :: self._threads].copy()
            sweep_words(self.windows, own, self.odds, self.mixtures, tally)
            return tally

        tally = sum(self._map(run, range(self._threads)))
        return np.divide(tally, TALLY_UNIT, dtype=np.float32)


def fit_paired(
    table: CountTable, k: int, *, passes: int = PASSES, seed: int = 0, threads: int = 1
) -> PairedClasses:
    assert table.windows is not None
    words, everyone = table.words, np.arange(len(table.words))
    owners, sources = _owners(table, table.windows)
    n_groups = k - int(max(k - _UNSPLIT, 0) * _SPLIT_SHARE)
    if n_groups > (sources == everyone).sum():
        owners, sources = table.windows[:, 0], everyone
    groups = _groups(table, sources, n_groups)
    common, parts = np.flatnonzero(groups >= 0), _parts(groups, table.counts, k)
    heads = common[np.unique(groups[common], return_index=True)[1]].tolist()
    names = context_names(words, [f"<words like {words[head]}>" for head in heads])
    sizes = list(map(len, names.values()))

    order = np.argsort(owners, kind="stable")
    offsets = offsets_of(np.bincount(owners, minlength=len(words)))

    def windows() -> Windows:
        assert table.windows is not None
        contexts = _as_contexts(table.windows[:, 1:], context_numbers(groups, sizes, n_groups))
        return Windows(offsets, contexts[order])

    odds = np.random.default_rng(seed).uniform(1, 2, (sum(sizes), k)).astype(np.float32)
    fit, places = _Fit(windows(), odds, threads), np.arange(MOST_CLASSES)
    is_part = places < parts[groups[common], None]
    fit.mixtures.classes[common] = (offsets_of(parts)[groups[common], None] + places) * is_part
    fit.mixtures.counts[common] = is_part
    with progress_bar("LDA", _SPLITTING_PASSES + 3 + passes, "pass") as bar:
        for _ in range(_SPLITTING_PASSES):
            fit.odds = context_odds(fit.sweep(common), sizes)
            bar.update()
        is_closed = np.repeat(_closed_groups(groups, sources, table.counts), parts)
        fit.choose(_first_thetas(words, _as_table(fit.mixtures, k), common, is_closed))
        fit.sweep(everyone)
        best = fit.mixtures.classes[everyone, fit.mixtures.counts.argmax(axis=1)]
        groups = np.where(groups >= 0, groups, np.repeat(np.arange(n_groups), parts)[best])[sources]
        fit.windows = windows()
        bar.update(3)
        for _ in range(passes):
            fit.odds = context_odds(counts := fit.sweep(everyone), sizes)
            bar.update()
    return PairedClasses(
        words=words,
        counts=table.counts,
        word_classes=rounded(_as_table(fit.mixtures, k)[sources]),
        context_names=names,
        context_classes=rounded(csr_array(counts)),
        groups=groups,
        n_groups=n_groups,
        weighting="raw",
        skipped=[],
        lang=table.lang,
        **_PRIORS,
    )


def _first_thetas(
    words: list[str], counts: csr_array, common: np.ndarray, is_closed: np.ndarray
) -> Callable[[slice], np.ndarray]:
    """A common word may take any class, beside its own. A rare one begins from its spelling."""
    table = csr_array(counts / np.maximum(counts.sum(axis=1), np.float32(1e-9))[:, None])
    spelling = Spelling([words[row] for row in common.tolist()], table[common])

    def thetas(part: slice) -> np.ndarray:
        own = dense_rows(table, np.arange(part.start, part.stop))
        rare = np.flatnonzero(~own.any(axis=1))
        is_open = ~own[:, is_closed].any(axis=1) & np.array([w.isalpha() for w in words[part]])
        own += np.float32(1 / own.shape[1])
        own[rare] = spelling.probs([words[part.start + row] for row in rare.tolist()])
        own[np.ix_(is_open, is_closed)] *= np.float32(1e-12)
        return to_probs(own)

    return thetas


def fold_in_paired(model: PairedClasses, table: CountTable, new: np.ndarray) -> csr_array:
    """The expected counts, `new` rows of the table x K, while the classes stay fixed."""
    assert table.windows is not None
    windows = table.windows[np.isin(table.windows[:, 0], new)]
    numbers = model.context_numbers[:, np.append(model.rows(table.words), [EDGE, UNKNOWN])]
    offsets = np.append(np.searchsorted(windows[:, 0], new), len(windows))
    fit = _Fit(Windows(offsets, _as_contexts(windows[:, 1:], numbers)), model.odds, threads=1)
    words = [table.words[row] for row in new.tolist()]
    fit.choose(lambda part: model.unknown_probs(words[part], model.class_probs))
    for _ in range(PASSES):
        fit.sweep(np.arange(len(new)))
    return rounded(_as_table(fit.mixtures, model.n_classes))
