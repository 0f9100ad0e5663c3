"""Brown classes from a count table."""

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.brown import BrownClasses, class_bigrams
from spacy_wordclasses.induction.class_bigrams import WordBigrams, f_table
from spacy_wordclasses.induction.counts import CountTable, count_type, positions
from spacy_wordclasses.induction.merging import Window, add_word, cheapest_pair, merge
from spacy_wordclasses.induction.word_moves import place_words
from spacy_wordclasses.support.jit import kernel
from spacy_wordclasses.support.progress import progress_bar

_TINY = 500  # words
_STEP = 128  # words between updates of the progress bar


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


def greedy_merges(bigrams: csr_array, k: int, *, down_to: int = 1) -> np.ndarray:
    """Brown's merges in order, each as two words: one of the class that stays, and one that goes.

    Words are added in row order to a window of `k` classes. Once all are in, merging goes on
    until `down_to` classes are left.
    """
    words, rows = bigrams.shape[0], WordBigrams.of(bigrams)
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


def exchange(
    bigrams: csr_array,
    classes: np.ndarray,
    words: np.ndarray,
    passes: int,
    known_pairs: csr_array,
) -> None:
    """Move `words` to their best classes, in place, given the class bigrams of placed words."""
    k, total = known_pairs.shape[0], int(bigrams.sum()) + int(known_pairs.sum())
    rows, table = WordBigrams.of(bigrams.astype(count_type(total), copy=False)), f_table(total)
    dense = known_pairs.astype(rows.counts.dtype).toarray()
    pairs = np.ascontiguousarray(np.stack([dense, dense.T]))
    totals, sizes = pairs.sum(axis=2, dtype=np.int64), np.bincount(classes + 1, minlength=k + 1)[1:]
    with progress_bar("Exchange", passes * len(words), "word") as bar:
        for _ in range(passes):
            moves = 0
            for part in np.array_split(words, len(words) // _STEP + 1):
                moves += place_words(rows, part, classes, sizes, pairs, totals, table)
                bar.update(len(part))
            if not moves:
                break


def fit_brown(table: CountTable, k: int, *, refine: int = 0) -> BrownClasses:
    """Classes are numbered in the order of their paths."""
    bigrams, words = table.bigrams, len(table.words)
    merges = greedy_merges(bigrams, window_size(k, words), down_to=k if refine else 1)
    heads = _heads(merges[: words - k], words)
    if refine:
        heads = np.unique(heads, return_inverse=True)[1]
        exchange(bigrams, heads, np.arange(words), refine, class_bigrams(bigrams, heads, k))
        merges = greedy_merges(class_bigrams(bigrams, heads, k).astype(bigrams.dtype), k)
    path_of = _paths(merges[-(k - 1) :])
    numbers = positions(np.array(sorted(path_of, key=path_of.__getitem__)), words)
    classes = numbers[heads]
    pairs = class_bigrams(bigrams, classes, k)
    paths = sorted(path_of.values())
    return BrownClasses(table.words, table.counts, classes, paths, pairs, lang=table.lang)
