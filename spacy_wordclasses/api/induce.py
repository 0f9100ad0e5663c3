"""From a corpus to word classes, in one call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spacy_wordclasses.api.count import Corpus, context_kinds, count, describe, resolved
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.brown import BrownClasses
from spacy_wordclasses.classes.lda import LDAClasses
from spacy_wordclasses.counting.stream import skipped_words
from spacy_wordclasses.induction.brown import brown_memory, fit_brown
from spacy_wordclasses.induction.cells import WEIGHTINGS, context_cells, weighted, without_rare
from spacy_wordclasses.induction.counts import FULL_SIZE, CountTable
from spacy_wordclasses.induction.lda import ALPHA, BETA, fit_lda, lda_memory
from spacy_wordclasses.induction.paired import PASSES, fit_paired, paired_memory
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError, check_choice, check_range
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.wording import counted

DEFAULT_K = {"lda": 500, "word-type lda": 200, "brown": 1000}


def _check_options(k: int | None, min_bigram: int) -> None:
    check_range("k", 2 if k is None else k, 2, limits.MAX_CLASSES)
    check_range("min_bigram", min_bigram, 1)


def _choose_k(kind: str, k: int | None, words: int, table: CountTable, corpus: Corpus) -> int:
    """`k`, or the default, which shrinks with the square root of a small corpus's size."""
    if words < 2:
        raise WordClassesError(
            f"{describe(corpus)} has {counted(words, 'usable word')}, and classes need at"
            " least two. Add text. If rarer words were left out, count with a lower `min_count`."
        )
    if k is None:
        scaled = round(DEFAULT_K[kind] * min(table.tokens / FULL_SIZE, 1) ** 0.5)
        k = max(2, min(max(scaled, 10), words // 2))
        if k < DEFAULT_K[kind]:
            log.warning(f"The corpus is small, so K is {k} rather than {DEFAULT_K[kind]} ({kind}).")
    elif k > words:
        raise WordClassesError(
            f"`k={k}` is above the vocabulary size: {describe(corpus)} has {words:,} usable words."
            " Lower `k` or `min_count`, or add text."
        )
    return k


def _check_fit(needed: dict[int, int], k: int, words: int, memory: float | None) -> None:
    """Refuse a job that cannot fit. `needed` gives the bytes for each K up to `k`."""
    available = limits.memory_bytes(memory)
    most = max((size for size in needed if needed[size] <= available), default=0)
    remedy = f"It would fit with `k={most}`, or use" if most else "Use"
    job = f"Inducing {k} classes for {words:,} words"
    limits.check_memory(
        job, needed[k], available, f"{remedy} a higher `min_count` or `min_bigram`."
    )


def _check_contexts(cells: int, corpus: Corpus) -> None:
    if not cells:
        raise WordClassesError(
            f"{describe(corpus)} has no words in context. Each line should be a sentence or a"
            " paragraph, not one word; or lower `min_count` or `min_bigram`."
        )


def _lda_contexts(contexts: str | Sequence[str] | None, *, is_weighted: bool) -> list[str]:
    kinds = context_kinds(contexts or ("neighbours" if is_weighted else "windows"))
    if "windows" in kinds and (len(kinds) > 1 or is_weighted):
        raise WordClassesError(
            "Windows take no other `contexts`, `weighting` or `min_bigram`. Use"
            " `contexts=neighbours` with those."
        )
    return kinds


def induce_lda(
    corpus: Corpus,
    *,
    k: int | None = None,
    min_count: int | None = None,
    contexts: str | Sequence[str] | None = None,
    weighting: str | None = None,
    min_bigram: int = 1,
    passes: int | None = None,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    threads: int | None = None,
    memory: float | None = None,
    **counting: Any,
) -> LDAClasses:
    """Induce soft classes. The same seed gives the same model at any number of threads.

    Args:
        corpus: As for `count`, which also takes `counting`: lang, pretokenized and scheduler.
        k: The number of classes: 500 for windows and else 200, or fewer for a corpus under a
            million tokens.
        min_count: Leave out words seen fewer times: 5, or fewer for such a corpus.
        contexts: "windows", the default, for classes that are right in context. Or any of
            "neighbours", "topical" and feature templates, for classes of word types. The next two
            settings are for those, so with either the default is "neighbours".
        weighting: "log", the default, damps each count n to 1 + log n; "raw" leaves it.
        min_bigram: Drop the cells with a lower count, and divide the rest by it.
        passes: How many passes to make: by default 4 over windows, and else until convergence.
        checkpoint: A file in which a long run on word types keeps its state, to resume from.
    """
    _check_options(k, min_bigram)
    check_choice("weighting", weighting or "log", WEIGHTINGS)
    check_range("passes", 1 if passes is None else passes, 1)
    check_range("seed", seed, 0)
    kinds = _lda_contexts(contexts, is_weighted=weighting is not None or min_bigram > 1)
    corpus, _ = resolved(corpus)
    counting |= {"threads": threads, "memory": memory, "_only": kinds}
    table = count(corpus, contexts=kinds, min_count=min_count, **counting)
    threads, weighting = limits.thread_count(threads), weighting or "log"
    if kinds == ["windows"] and table.windows is not None:
        k = _choose_k("lda", k, len(table.words), table, corpus)
        _check_contexts(table.bigrams.nnz, corpus)
        needed = {size: paired_memory(table, size, threads) for size in range(2, k + 1)}
        _check_fit(needed, k, len(table.words), memory)
        return fit_paired(table, k, passes=passes or PASSES, seed=seed, threads=threads)
    if kinds == ["windows"]:
        kinds = ["neighbours"]
        log.warning(
            f"{describe(corpus)} was counted without windows, so the classes are from neighbours."
            " Count the text again for classes that are more often right in context."
        )
    names, cells = context_cells(table, kinds)
    skipped = skipped_words(table) if "topical" in kinds else []
    table = replace(table, bigrams=None, contexts={}, windows=None)  # only its words are needed
    words, counts = table.words, table.counts
    if min_bigram > 1:
        cells = without_rare(cells, min_bigram)
    if min_bigram > 1 or "neighbours" not in kinds:
        rows = np.flatnonzero(np.diff(cells.indptr))
        words, counts, cells = [words[row] for row in rows.tolist()], counts[rows], cells[rows]
    k = _choose_k("word-type lda", k, len(words), table, corpus)
    _check_contexts(cells.nnz, corpus)
    _check_fit({size: lda_memory(cells, size) for size in range(2, k + 1)}, k, len(words), memory)
    cells = weighted(cells, weighting, min_bigram)
    word_classes, context_classes = fit_lda(
        cells,
        k,
        passes=passes,
        seed=seed,
        threads=threads,
        checkpoint=checkpoint,
    )
    settings: Any = {"alpha": ALPHA, "beta": BETA, "weighting": weighting, "skipped": skipped}
    return LDAClasses(
        words, counts, word_classes, names, context_classes, lang=table.lang, **settings
    )


def induce_brown(
    corpus: Corpus,
    *,
    k: int | None = None,
    min_count: int | None = None,
    min_bigram: int = 1,
    refine: int = 0,
    memory: float | None = None,
    **counting: Any,
) -> BrownClasses:
    """Induce hard classes and their tree. Nothing in it is random.

    Args:
        corpus: As for `count`, which also takes `counting`: lang, pretokenized, threads, scheduler.
        k: The number of classes: 1000, or fewer for a corpus under a million tokens.
        min_count: Leave out words seen fewer times: 5, or fewer for such a corpus.
        min_bigram: Drop the bigrams seen fewer times, and the words that are then in none.
        refine: Passes that move each word to its best class, before the tree is built.
    """
    _check_options(k, min_bigram)
    check_range("refine", refine, 0)
    corpus, _ = resolved(corpus)
    table = count(corpus, min_count=min_count, memory=memory, _only=(), **counting)
    if min_bigram > 1:
        cells = without_rare(table.bigrams, min_bigram)
        rows = np.flatnonzero(cells.sum(axis=0) + cells.sum(axis=1))
        words = [table.words[row] for row in rows.tolist()]
        table = CountTable(words, table.counts[rows], cells[rows][:, rows], lang=table.lang)
    k, cells = _choose_k("brown", k, len(table.words), table, corpus), table.bigrams.nnz
    _check_contexts(cells, corpus)
    _check_fit(
        {size: brown_memory(cells, size) for size in range(2, k + 1)}, k, len(table.words), memory
    )
    return fit_brown(table, k, refine=refine, threads=limits.thread_count(counting.get("threads")))


def induce_classes(
    prefix: str, counts: Corpus, *, k: int | None = None, seed: int = 0, **lda: Any
) -> WordClasses:
    """The "lda", "brown" or "topical" classes that task models read, from pruned counts."""
    if prefix == "brown":
        return induce_brown(counts, k=k, min_count=1)
    contexts = "topical" if prefix == "topical" else "windows"
    return induce_lda(counts, k=k, min_count=1, contexts=contexts, seed=seed, **lda)
