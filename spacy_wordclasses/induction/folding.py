"""Giving new words LDA classes, while the classes themselves stay fixed."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from spacy_wordclasses.classes.lda import LDAClasses, rounded
from spacy_wordclasses.support.arrays import owners_of
from spacy_wordclasses.support.tables import in_parts, to_probs

_PASSES = 10
_SMALLEST_COUNT = 0.05


def fold_in(model: LDAClasses, cells: csr_array) -> csr_array:
    """The expected counts, new words x K, for their weights in the model's contexts.

    This is CVB0 on the words' side alone, starting from P(class | context).
    """
    parts, k = [], model.n_classes
    cuts = np.unique(np.searchsorted(cells.indptr, [p.start for p in in_parts(cells.nnz, k)]))
    for start, stop in pairwise([*cuts[cuts < cells.shape[0]].tolist(), cells.shape[0]]):
        part = cells[start:stop]
        owners = owners_of(part.indptr)
        spread = csr_array(
            (part.data, np.arange(part.nnz), part.indptr), shape=(stop - start, part.nnz)
        )
        phi = model.phi_rows(part.indices)
        shares = to_probs(phi * model.class_probs)
        for _ in range(_PASSES):
            others = (spread @ shares)[owners] - shares
            shares = to_probs(phi * (np.maximum(others, 0) + np.float32(model.alpha)))
        counts = spread @ shares
        parts.append(rounded(csr_array(counts * (counts > _SMALLEST_COUNT))))
    return csr_array(vstack([csr_array((0, k), dtype=np.float32), *parts], format="csr"))
