"""What LDA is fitted to: weighted (word, context) cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from spacy_wordclasses.classes.lda import LDAClasses
from spacy_wordclasses.induction.counts import Contexts, CountTable
from spacy_wordclasses.support.tables import membership

WEIGHTINGS = ("log", "raw")
_COMMON = 100  # a word seen more often loses the topical contexts that it had only once


class Cells(NamedTuple):
    contexts: dict[str, list[str]]
    counts: csr_array  # words x contexts


def without_rare(cells: csr_array, least: int | np.ndarray) -> csr_array:
    """The cells with a count of `least` or more."""
    kept = cells.copy()
    kept.data[kept.data < least] = 0
    kept.eliminate_zeros()
    return kept


def context_cells(table: CountTable, kinds: Sequence[str]) -> Cells:
    """The table's counts of "neighbours", "topical" or template contexts, side by side."""
    groups: dict[str, Contexts] = {}
    for kind in kinds:
        if kind == "neighbours":
            groups["left"] = Contexts(table.words, csr_array(table.bigrams.T))
            groups["right"] = Contexts(table.words, table.bigrams)
        elif kind == "topical":
            names, cells = table.contexts[kind]
            least = np.repeat((table.counts > _COMMON).astype(np.int8) + 1, np.diff(cells.indptr))
            groups[kind] = Contexts(names, without_rare(cells, least))
        else:
            groups[kind] = table.contexts[kind]
    counts = csr_array(hstack([group.cells for group in groups.values()], format="csr"))
    return Cells({kind: group.names for kind, group in groups.items()}, counts)


def weighted(counts: csr_array, weighting: str, scale: int = 1) -> csr_array:
    """Counts divided by `scale`, and for "log" damped to 1 + log n."""
    weights = counts.data.astype(np.float32) / np.float32(scale)
    if weighting == "log":
        weights = np.log(weights, out=weights) + np.float32(1)
    return csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)


def model_cells(model: LDAClasses, table: CountTable) -> csr_array:
    """The table's words x the model's contexts."""
    contexts, counts = context_cells(table, model.context_kinds)
    rows = np.concatenate([model.context_rows(kind, names) for kind, names in contexts.items()])
    return csr_array(counts @ membership(rows, model.context_classes.shape[0]))
