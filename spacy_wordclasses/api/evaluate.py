"""Judging classes on held-out text, and against a treebank's tags."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.api.count import Corpus, count_for, resolved
from spacy_wordclasses.classes.base import SIDES, UNKNOWN, WordClasses, rows_in_context
from spacy_wordclasses.classes.brown import BrownClasses, class_bigrams, mutual_information
from spacy_wordclasses.classes.lda import LDAClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.formats.files import text_files
from spacy_wordclasses.formats.records import Record, Source
from spacy_wordclasses.formats.table import is_treebank
from spacy_wordclasses.formats.unlabelled import plain_records
from spacy_wordclasses.induction.cells import model_cells
from spacy_wordclasses.induction.counts import CountTable
from spacy_wordclasses.storage.inputs import Shard
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.arrays import offsets_of
from spacy_wordclasses.support.tables import in_parts


def _perplexity(probs: list[np.ndarray], counts: np.ndarray) -> float | None:
    if not len(counts):
        return None
    return float(np.exp(-np.average(np.log(np.concatenate(probs), dtype=float), weights=counts)))


def _lda_scores(model: LDAClasses, table: CountTable, rows: np.ndarray) -> dict[str, Any]:
    cells, probs = model_cells(model, table)[rows != UNKNOWN].tocoo(), []
    words = rows[rows != UNKNOWN][cells.row]
    for part in in_parts(cells.nnz, model.n_classes):
        phi = model.phi_rows(cells.col[part])
        probs.append((model.word_probs(words[part]) * phi).sum(axis=1))
    return {"perplexity": _perplexity(probs, cells.data)}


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


_HELD_OUT_SCORES: dict[str, Callable[..., dict[str, Any]]] = {
    "lda": _lda_scores,
    "brown": _brown_scores,
}


def _tag_scores(model: WordClasses, sentences: list[Record]) -> dict[str, Any]:
    """Each class stands for the tag that it most often has. Unknown words by type are one class."""
    from sklearn.metrics import v_measure_score

    has_upos = any(any(sentence.column("upos")) for sentence in sentences)
    words = [word for sentence in sentences for word in sentence.columns["form"]]
    tags = [t for s in sentences for t in s.column("upos" if has_upos else "xpos")]
    tagged = np.flatnonzero(np.array(tags) != "")
    if not len(tagged):
        return {}
    tags_of = defaultdict(set)
    for position in tagged.tolist():
        tags_of[words[position]].add(tags[position])
    rows, gold = model.rows(words), np.unique(tags, return_inverse=True)[1][tagged]
    offsets = offsets_of(np.array([len(sentence.lines) for sentence in sentences]))
    left, own, right = rows_in_context(rows, np.ones(len(rows), bool), offsets)[:, tagged]
    parts = in_parts(len(own), model.n_classes)
    by_type = np.concatenate([model.word_probs(own[part]).argmax(axis=1) for part in parts])
    in_context = [model.context_probs(left[p], own[p], right[p]).argmax(axis=1) for p in parts]
    subsets = {
        "": np.ones(len(own), bool),
        "_ambiguous": np.array([len(tags_of[words[i]]) > 1 for i in tagged.tolist()]),
        "_unknown": own == UNKNOWN,
    }
    views = {
        "by_type": np.where(own == UNKNOWN, model.n_classes, by_type),
        "in_context": np.concatenate(in_context),
    }
    scores: dict[str, Any] = {}
    for view, classes in views.items():
        best_tags = csr_array((np.ones(len(gold)), (classes, gold))).toarray().argmax(axis=1)
        right_tags = best_tags[classes] == gold
        for name, subset in subsets.items():
            accuracy = float(right_tags[subset].mean()) if subset.any() else None
            scores[f"many_to_one_{view}{name}"] = accuracy
        scores[f"v_measure_{view}"] = float(v_measure_score(gold, classes))
    return scores


def evaluate(model: PathLike | WordClasses, corpus: Corpus, **counting: Any) -> dict[str, Any]:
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
    scores |= _HELD_OUT_SCORES[model.kind](model, table, rows)
    sources = (Source(Shard(file)) for file in text_files(paths or []) if is_treebank(file))
    sentences = [sentence for source in sources for sentence in plain_records(source)]
    return scores | _tag_scores(model, sentences) if sentences else scores
