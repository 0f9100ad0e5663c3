"""Judging classes on held-out text."""

from collections.abc import Callable
from typing import Any

import numpy as np

from spacy_wordclasses.api.count import Corpus, count_for, resolved
from spacy_wordclasses.classes.base import SIDES, WordClasses
from spacy_wordclasses.classes.brown import BrownClasses, class_bigrams, mutual_information
from spacy_wordclasses.classes.lda import LDAClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.classes.paired import PairedClasses
from spacy_wordclasses.classes.passages import PLACES, UNKNOWN
from spacy_wordclasses.formats.files import text_files
from spacy_wordclasses.formats.table import is_treebank
from spacy_wordclasses.induction.cells import model_cells
from spacy_wordclasses.induction.counts import CountTable
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.tables import in_parts
lazy from spacy_wordclasses.api.tag_scores import tag_scores


def _perplexity(probs: list[np.ndarray], counts: np.ndarray) -> float | None:
    if not len(counts):
        return None
    return float(np.exp(-np.average(np.log(np.concatenate(probs), dtype=float), weights=counts)))


def _context_probs(model: LDAClasses, words: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """P(context | word) for each pair. Taken in the order of the words, few rows are made twice."""

    def spread(rows_of: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        distinct, places = np.unique(rows, return_inverse=True)
        return rows_of(distinct).take(places, axis=0)

    probs, order = np.empty(len(words)), np.lexsort((contexts, words))
    for part in in_parts(len(order), model.n_classes):
        own = order[part]
        theta, phi = spread(model.word_probs, words[own]), spread(model.phi_rows, contexts[own])
        probs[own] = np.einsum("pk,pk->p", theta, phi)
    return probs


def _lda_scores(model: LDAClasses, table: CountTable, rows: np.ndarray) -> dict[str, Any]:
    cells = model_cells(model, table)[rows != UNKNOWN].tocoo()
    probs = _context_probs(model, rows[rows != UNKNOWN][cells.row], cells.col)
    return {"perplexity": _perplexity([probs], cells.data)}


def _paired_scores(model: PairedClasses, table: CountTable, rows: np.ndarray) -> dict[str, Any]:
    """The events are those of word-type LDA: a side, then its context, then a word of that."""
    cells, probs = table.bigrams.tocoo(), []
    known = (rows[cells.row] != UNKNOWN) & (rows[cells.col] != UNKNOWN)
    first, second = rows[cells.row[known]], rows[cells.col[known]]
    sides = model.context_numbers[: len(SIDES), : len(model.words)].astype(np.int64)
    for contexts, words, others in zip(sides, (second, first), (first, second), strict=True):
        shares = model.counts / np.bincount(contexts, model.counts)[contexts]
        own = _context_probs(model, words, contexts[others])
        probs.append(own * shares[others] * len(PLACES) / len(SIDES))
    return {"perplexity": _perplexity(probs, np.tile(cells.data[known], 2))}


def _brown_scores(model: BrownClasses, table: CountTable, rows: np.ndarray) -> dict[str, Any]:
    """Perplexity is over the same events as LDA's: a side, then a class, then a word of it."""
    classes = model.classes_of(rows)
    pairs = class_bigrams(table.bigrams, classes, model.n_classes)
    scores = {"bits": mutual_information(pairs) if pairs.nnz else None, "perplexity": None}
    if model.bigrams.nnz and model.counts.all():
        cells = table.bigrams.tocoo()
        known = (classes[cells.row] != UNKNOWN) & (classes[cells.col] != UNKNOWN)
        first, second = rows[cells.row[known]], rows[cells.col[known]]
        shares = model.counts / np.bincount(model.classes, model.counts)[model.classes]
        examples = np.unique(model.classes, return_index=True)[1]  # a word of each class
        probs = []
        for side, given, other in zip(SIDES, (first, second), (second, first), strict=True):
            following = model.neighbour_probs(side, examples)
            following[~following.any(axis=1)] = model.class_probs
            probs.append(following[model.classes[given], model.classes[other]] * shares[other] / 2)
        scores["perplexity"] = _perplexity(probs, np.tile(cells.data[known], 2))
    return scores


_HELD_OUT_SCORES: dict[type, Callable[..., dict[str, Any]]] = {
    LDAClasses: _lda_scores,
    PairedClasses: _paired_scores,
    BrownClasses: _brown_scores,
}


def evaluate_classes(
    model: PathLike | WordClasses, corpus: Corpus, **counting: Any
) -> dict[str, Any]:
    """Coverage, perplexity and, for Brown classes, bits; with CoNLL-U files, scores against tags.

    `counting` is as for `count`, and `lang` is the model's by default. A score that the data
    cannot give is None.
    """
    model = load(model)
    corpus, paths = resolved(corpus)
    table = count_for(model, corpus, **counting)
    rows = model.rows(table.words)
    scores: dict[str, Any] = {
        "tokens": table.tokens,
        "token_coverage": float(np.average(rows != UNKNOWN, weights=table.counts)),
        "type_coverage": float(np.mean(rows != UNKNOWN)),
    }
    scores |= _HELD_OUT_SCORES[type(model)](model, table, rows)
    if treebanks := list(filter(is_treebank, text_files(paths or []))):
        scores |= tag_scores(model, treebanks)
    return scores
