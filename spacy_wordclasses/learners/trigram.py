"""A trigram model of the targets, with back-off."""

from typing import NamedTuple

import numpy as np

from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.snow import Links, cooccurrences, fit_majority
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.support.tables import dense_rows, to_probs

_DISCOUNT = 0.75


class Backoff(NamedTuple):
    """P(target | history), by absolute discounting. A row lists its histories, shortest first."""

    counts: Links

    @classmethod
    def fit(cls, rows: Rows, labels: np.ndarray, features: int, targets: int) -> Backoff:
        together = cooccurrences(rows.to_sparse(features), labels, targets)
        return cls(Links(together, fit_majority(rows, labels, features, targets).bias))

    def scores(self, rows: Rows) -> np.ndarray:
        probs = np.tile(to_probs(np.exp(self.counts.bias)), (rows.size, 1))
        for order in range(int((rows.ends - rows.starts).max(initial=0))):
            seen = np.flatnonzero(rows.starts + order < rows.ends)
            counts = dense_rows(self.counts.weights, rows.ids[rows.starts[seen] + order])
            kept = np.maximum(counts - _DISCOUNT, 0)
            freed = (counts - kept).sum(axis=1, keepdims=True)
            probs[seen] = to_probs(kept + freed * probs[seen])
        return np.log(probs)

    def to_archive(self, archive: Archive, name: str) -> None:
        self.counts.to_archive(archive, name)

    @classmethod
    def from_archive(cls, archive: Archive, name: str, features: int, outputs: int) -> Backoff:
        return cls(Links.from_archive(archive, name, features, outputs))
