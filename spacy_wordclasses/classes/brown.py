"""Hard, hierarchical word classes."""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.base import SIDES, Ranking, WordClasses, top_classes
from spacy_wordclasses.classes.passages import UNKNOWN, Passage
from spacy_wordclasses.storage.archive import Archive, require, smallest, within
from spacy_wordclasses.support.tables import column_tops, dense_rows, membership, to_probs

_PSEUDO_BIGRAMS = 10  # spread over a class's neighbours by P(class), so that none is impossible
_TRUST = 0.6  # the exponent of the neighbours' evidence, beside a word's spelling


def class_bigrams(bigrams: csr_array, classes: np.ndarray, n_classes: int) -> csr_array:
    """Word bigram counts summed by class."""
    members = membership(classes, n_classes)
    table = csr_array(members.T @ (bigrams @ members))
    table.sort_indices()
    return table


def mutual_information(bigrams: csr_array) -> float:
    """The mutual information of adjacent classes, in bits."""
    cells, total = bigrams.tocoo(), float(bigrams.sum())
    expected = bigrams.sum(axis=1)[cells.row] / total * bigrams.sum(axis=0)[cells.col]
    return float(cells.data @ np.log2(cells.data / expected) / total)


class BrownClasses(WordClasses):
    """One class for each word, the classes being leaves of a binary tree (Brown et al. 1992).

    Attributes:
        classes: Each word's class.
        paths: Each class's bit string, from the root.
        bigrams: K x K, how often a class is followed by another. Empty for imported classes.

    Example:
        >>> brown = spacy_wordclasses.load("en-brown")
        >>> brown.path("Monday") == brown.path("Friday")
        True
    """

    kind, title = "brown", "Brown"

    def __init__(
        self,
        words: list[str],
        counts: np.ndarray,
        classes: np.ndarray,
        paths: Sequence[str],
        bigrams: csr_array,
        **shared: Any,
    ) -> None:
        super().__init__(words, counts, len(paths), **shared)
        require(classes.shape == counts.shape and within(classes, len(paths)), "classes")
        require(set("".join(paths)) <= {"0", "1"}, "paths")
        self.classes = classes.astype(np.int64)
        self.paths = paths
        self.bigrams = bigrams.astype(np.int64)

    @property
    def assumed_lang(self) -> str | None:
        return None if self.bigrams.nnz else "en"  # imported classes

    @cached_property
    def word_table(self) -> csr_array:
        return membership(self.classes, self.n_classes).astype(np.float32)

    @cached_property
    def class_probs(self) -> np.ndarray:
        sizes = self.bigrams.sum(axis=0) + self.bigrams.sum(axis=1)
        if not self.bigrams.nnz:
            sizes = np.bincount(self.classes, np.maximum(self.counts, 1), self.n_classes)
        return to_probs(sizes + 1.0).astype(np.float32)

    def word_probs(self, rows: np.ndarray) -> np.ndarray:
        return dense_rows(self.word_table, rows)

    @cached_property
    def _beside(self) -> dict[str, csr_array]:
        """Bigram counts with the neighbour's class as the row."""
        return {"left": self.bigrams, "right": csr_array(self.bigrams.T)}

    def neighbour_probs(self, side: str, rows: np.ndarray) -> np.ndarray:
        counts = dense_rows(self._beside[side], self.classes_of(rows))
        return to_probs(
            counts + _PSEUDO_BIGRAMS * self.class_probs * counts.any(axis=1, keepdims=True)
        )

    def context_probs(self, passage: Passage) -> np.ndarray:
        """A known word has its one class."""
        probs = self.word_probs(passage.rows)
        probs[passage.rows == UNKNOWN] = self._guesses(passage.unknown())
        return probs

    def context_ranking(self, passage: Passage, n: int) -> Ranking:
        shape, is_unknown = (len(passage.rows), min(n, self.n_classes)), passage.rows == UNKNOWN
        classes, probs = np.full(shape, UNKNOWN), np.zeros(shape, np.float32)
        classes[:, 0], probs[:, 0] = self.classes[passage.rows], 1
        if is_unknown.any():
            classes[is_unknown], probs[is_unknown] = top_classes(
                self._guesses(passage.unknown()), n
            )
        return Ranking(classes, probs)

    def _guesses(self, unknown: Passage) -> np.ndarray:
        """An unknown word is likeliest in a class that has many words."""
        evidence = self._evidence(unknown) ** np.float32(_TRUST if self.spelled else 1)
        return to_probs(self.unknown_probs(unknown.words, self._types) * evidence)

    @cached_property
    def _types(self) -> np.ndarray:
        return np.bincount(self.classes, minlength=self.n_classes).astype(np.float32)

    def top_contexts(self, n: int) -> list[dict[str, list[str]]]:
        """Each neighbouring class is shown by its commonest word."""
        heads = column_tops(csr_array(self.word_table * (self.counts[:, None] + 1)), 1)
        tops = [column_tops(self._beside[side], n) for side in SIDES]
        return [
            {
                side: [self.words[row] for other in others for row in heads[other]]
                for side, others in zip(SIDES, both, strict=True)
            }
            for both in zip(*tops, strict=True)
        ]

    def likeness(self, row: int) -> np.ndarray:
        """The share of its path that each word has too."""
        own = self.paths[self.classes[row]]
        shared = [sum(takewhile(bool, map(eq, own, path, strict=False))) for path in self.paths]
        return np.array(shared)[self.classes] / max(len(own), 1)

    @cached_property
    def _path_signs(self) -> np.ndarray:
        depth, signs = max(map(len, self.paths)), {"0": -1, "1": 1, " ": 0}
        return np.array([[signs[bit] for bit in path.ljust(depth)] for path in self.paths])

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """The path's bits as -1 and 1, padded with 0."""
        return self._path_signs[self.classes[rows]]

    def _to_archive(self, archive: Archive) -> None:
        archive.meta["paths"] = self.paths
        archive.arrays["classes"] = smallest(self.classes)
        archive.put_sparse("bigrams", self.bigrams, smallest(self.bigrams.data))

    @classmethod
    def from_archive(cls, archive: Archive) -> BrownClasses:
        paths = archive.strings("paths")
        return cls(
            classes=archive.arrays["classes"],
            paths=paths,
            bigrams=archive.sparse("bigrams", (len(paths), len(paths))),
            **cls._shared_fields(archive),
        )
