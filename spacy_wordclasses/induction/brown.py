"""Brown classes from a count table."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.brown import BrownClasses, class_bigrams
from spacy_wordclasses.induction.class_bigrams import WordBigrams, f_table
from spacy_wordclasses.induction.counts import CountTable, count_type, positions
from spacy_wordclasses.induction.merging import Window, add_word, cheapest_pair, merge
from spacy_wordclasses.induction.word_moves import Partition, add_words, best_classes, move_words
from spacy_wordclasses.support.jit import kernel
from spacy_wordclasses.support.progress import progress_bar

_TINY = 500  # words
_STEP = 128  # words between updates of the progress bar
_LEAST_MERGED, _MERGED_A_CLASS = 5000, 5  # words
_LARGE = 6  # a vocabulary is large with this many times the words that would be merged
_LEAST_SHARE = 0.25  # of all the bigrams, among those words
_BATCH_SHARE, _PART = 1 / 32, 16  # of the words so far; and the words that a thread takes


def window_size(k: int, words: int) -> int:
    """A tenth more than K, or ten: the last merges then have every word's bigrams in view.

    A tiny vocabulary is all in view at once, as its first words may have no bigrams among them.
    """
    return words if words <= _TINY else min(k + max(k // 10, 10), words)


def brown_memory(cells: int, k: int) -> int:
    return 48 * cells + 56 * window_size(k, 2 * k) ** 2


@kernel
def _run(window: Window, bigrams: WordBigrams, start: int, stop: int, merges: np.ndarray) -> None:
    """Steps `start` to `stop`: add a word while there are any, and merge once K are in."""
    k, words = len(window.head) - 1, len(window.slot)
    for step in range(start, stop):
        if step < words:
            add_word(window, bigrams, step, min(step, k))
        if step >= k:
            n = min(k + 1, k + words - step)
            s, t = cheapest_pair(window, n)
            merges[step - k, 0], merges[step - k, 1] = merge(window, s, t, n)


def greedy_merges(
    bigrams: csr_array, k: int, *, words: int | None = None, down_to: int = 1
) -> np.ndarray:
    """Brown's merges in order, each as two words: one of the class that stays, and one that goes.

    Words, or the first `words`, are added in row order to a window of `k` classes. Once all are
    in, merging goes on until `down_to` classes are left.
    """
    words = words or bigrams.shape[0]
    rows = WordBigrams.of(bigrams, words)
    window = Window.empty(k + 1, words, f_table(int(bigrams.sum())), bigrams.dtype)
    merges = np.zeros((words - down_to, 2), np.int64)
    steps = len(merges) + k
    with progress_bar("Brown", steps, "word") as bar:
        for start in range(0, steps, _STEP):
            _run(window, rows, start, min(start + _STEP, steps), merges)
            bar.update(min(_STEP, steps - start))
    return merges


def _heads(merges: np.ndarray, words: int) -> np.ndarray:
    """The word that stands for each word's class after `merges`."""
    heads = list(range(words))
    for keep, drop in reversed(merges.tolist()):
        heads[drop] = heads[keep]
    return np.array(heads)


def _paths(merges: np.ndarray) -> dict[int, str]:
    """The bit string of each head, from the merges that join them into one."""
    paths = {int(merges[-1, 0]): ""}
    for keep, drop in reversed(merges.tolist()):
        paths[keep], paths[drop] = paths[keep] + "0", paths[keep] + "1"
    return paths


def _partition(classes: np.ndarray, known_pairs: csr_array, total: int) -> Partition:
    dense = known_pairs.astype(count_type(total)).toarray()
    pairs = np.ascontiguousarray(np.stack([dense, dense.T]))
    sizes = np.bincount(classes + 1, minlength=len(dense) + 1)[1:]
    totals, loops = pairs.sum(axis=2, dtype=np.int64), dense.diagonal().astype(np.int64)
    return Partition(classes, sizes, pairs, totals, loops, f_table(total))


def exchange(
    bigrams: csr_array,
    classes: np.ndarray,
    words: np.ndarray,
    passes: int,
    known_pairs: csr_array,
) -> None:
    """Move `words` to their best classes, in place, given the class bigrams of placed words."""
    total = int(bigrams.sum()) + int(known_pairs.sum())
    rows = WordBigrams.of(bigrams.astype(count_type(total), copy=False))
    partition = _partition(classes, known_pairs, total)
    with progress_bar("Exchange", passes * len(words), "word") as bar:
        for _ in range(passes):
            moves = 0
            for part in np.array_split(words, len(words) // _STEP + 1):
                moves += move_words(rows, part, partition)
                bar.update(len(part))
            if not moves:
                break


def with_rarer_words(bigrams: csr_array, common: np.ndarray, threads: int) -> np.ndarray:
    """Every word's class, given those of the commonest.

    The words of a batch choose at once, by their bigrams with those before it. One that has none
    chooses last, or else joins the class with the most words.
    """
    words, k, rows = bigrams.shape[0], common.max() + 1, WordBigrams.of(bigrams)
    classes = np.append(common, np.full(words - len(common), -1))
    partition = _partition(classes, class_bigrams(bigrams, classes, k), int(bigrams.sum()))
    start, choose = len(common), partial(best_classes, rows, partition=partition)
    with (
        ThreadPoolExecutor(threads) as pool,
        progress_bar("Rarer words", words - start, "word") as bar,
    ):
        while len(batch := np.arange(start, min(int(start * (1 + _BATCH_SHARE)) + 1, words))):
            parts = np.array_split(batch, min(len(batch) // _PART + 1, 4 * threads))
            add_words(rows, batch, np.concatenate(list(pool.map(choose, parts))), partition)
            start += len(batch)
            bar.update(len(batch))
    move_words(rows, np.flatnonzero(classes < 0), partition)
    return np.where(classes < 0, partition.sizes.argmax(), classes)


def _merged_words(bigrams: csr_array, k: int) -> int:
    """How many of the commonest words enter by Brown's merges. They must have bigrams to go by."""
    common, words = max(_LEAST_MERGED, _MERGED_A_CLASS * k), bigrams.shape[0]
    while words > _LARGE * common:
        if bigrams[:common, :common].sum() > _LEAST_SHARE * bigrams.sum():
            return common
        common *= 2
    return words


def _numbered(heads: np.ndarray) -> np.ndarray:
    return np.unique(heads, return_inverse=True)[1]


def fit_brown(table: CountTable, k: int, *, refine: int = 0, threads: int = 1) -> BrownClasses:
    """Classes are numbered in the order of their paths."""
    bigrams, words = table.bigrams, len(table.words)
    window, common = window_size(k, words), _merged_words(bigrams, k)

    def between(classes: np.ndarray) -> csr_array:
        return class_bigrams(bigrams, classes, classes.max() + 1).astype(bigrams.dtype)

    units, counts = np.arange(words), bigrams  # what is merged: words, or classes of them
    if common < words:
        merges = greedy_merges(bigrams, window, words=common, down_to=window)
        units = with_rarer_words(bigrams, _numbered(_heads(merges, common)), threads)
        counts = between(units)
    merges = greedy_merges(counts, window, down_to=k if refine else 1)
    heads = _heads(merges[: counts.shape[0] - k], counts.shape[0])[units]
    if refine:
        heads = _numbered(heads)
        exchange(bigrams, heads, np.arange(words), refine, between(heads))
        merges = greedy_merges(between(heads), k)
    path_of = _paths(merges[-(k - 1) :])
    numbers = positions(np.array(sorted(path_of, key=path_of.__getitem__)), words)
    classes = numbers[heads]
    pairs = class_bigrams(bigrams, classes, k)
    paths = sorted(path_of.values())
    return BrownClasses(table.words, table.counts, classes, paths, pairs, lang=table.lang)
