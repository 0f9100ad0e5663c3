"""Soft word classes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.base import WordClasses, look_up
from spacy_wordclasses.classes.passages import UNKNOWN, Passage
from spacy_wordclasses.storage.archive import Archive, require, within
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.tables import column_tops, dense_rows, to_probs

# An expected count is stored in one byte, as the nearest of these, which are 7% apart below 1 and
# 4% above. The few counts from about 1000 up have the last code, and are stored as they are.
_LEVELS = np.append(np.geomspace(0.01, 1, 72, endpoint=False), np.geomspace(1, 1000, 184)).astype(
    np.float32
)
_LARGE = len(_LEVELS) - 1
# The nearest level of a count, by the top 16 bits of its float32 form.
_NEAREST = np.searchsorted(
    np.sqrt(_LEVELS[:-1] * _LEVELS[1:]),
    (np.arange(0x7F80, dtype=np.uint32) << 16 | 0x8000).view(np.float32),
).astype(np.uint8)

# The exponent of the neighbours' evidence on a known word, chosen by many-to-one accuracy on the
# English and French dev treebanks.
_TRUST = np.float32(0.35)
_SAMPLE_WORDS = 20_000


def _encode(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each count's code, and the large counts."""
    counts = counts.astype(np.float32, copy=False)
    codes = _NEAREST.take(counts.view(np.uint32) >> 16)
    return codes, counts[codes == _LARGE]


def _decoded(layout: csr_array, codes: np.ndarray, large: np.ndarray) -> csr_array:
    counts = _LEVELS.take(codes)
    require((codes == _LARGE).sum() == len(large), "large counts")
    counts[codes == _LARGE] = large
    return csr_array((counts, layout.indices, layout.indptr), shape=layout.shape)


def rounded(counts: csr_array) -> csr_array:
    """Expected counts as a saved model holds them."""
    return _decoded(counts, *_encode(counts.data))


class LDAClasses(WordClasses):
    """Word types as documents, and their contexts as the documents' words (Chrupała 2011).

    Attributes:
        word_classes: Words x K, the expected count of each word in each class.
        context_classes: Contexts x K, likewise.
        context_names: The contexts in row order, grouped by kind: "left", "right", "topical" or
            a feature template.
        weighting: How counts were weighted in induction, "log" or "raw".

    Example:
        >>> lda = spacy_wordclasses.load("en-lda")
        >>> lda.theta[lda.row("Monday")].argmax()
    """

    kind, title = "lda", "LDA"

    def __init__(
        self,
        words: list[str],
        counts: np.ndarray,
        word_classes: csr_array,
        context_names: Mapping[str, list[str]],
        context_classes: csr_array,
        *,
        alpha: float,
        beta: float,
        weighting: str,
        skipped: Sequence[str],
        **shared: Any,
    ) -> None:
        super().__init__(words, counts, word_classes.shape[1], **shared)
        require(0 < alpha < 1e6 and 0 < beta < 1e6, "priors")
        self.word_classes = word_classes
        self.context_names = context_names
        self.context_kinds = [
            "neighbours" if kind == "left" else kind for kind in context_names if kind != "right"
        ]
        self.context_classes = context_classes
        self.alpha, self.beta, self.weighting, self.skipped = alpha, beta, weighting, skipped

    @cached_property
    def contexts(self) -> list[tuple[str, str]]:
        """The rows of `phi`, such as ("left", "says")."""
        return [(kind, name) for kind, names in self.context_names.items() for name in names]

    @cached_property
    def theta(self) -> np.ndarray:
        """Words x K: P(class | word)."""
        return self.word_probs(self._all_rows(self.word_classes))

    @cached_property
    def phi(self) -> np.ndarray:
        """Contexts x K: P(context | class)."""
        return self.phi_rows(self._all_rows(self.context_classes))

    def phi_rows(self, rows: np.ndarray) -> np.ndarray:
        return (dense_rows(self.context_classes, rows) + np.float32(self.beta)) / self.class_totals

    def _all_rows(self, table: csr_array) -> np.ndarray:
        needed = 8 * table.shape[0] * self.n_classes
        limits.check_memory("The dense table", needed, limits.memory_bytes(), "Use word_probs().")
        return np.arange(table.shape[0])

    @cached_property
    def class_totals(self) -> np.ndarray:
        """The denominator of `phi` for each class."""
        table = self.context_classes
        sizes = np.bincount(table.indices, table.data, self.n_classes)
        return (sizes + self.beta * table.shape[0]).astype(np.float32)

    @cached_property
    def class_probs(self) -> np.ndarray:
        return to_probs(self.class_totals)

    @cached_property
    def word_table(self) -> csr_array:
        table = self.word_classes.copy()
        table.data /= np.repeat(table.sum(axis=1), np.diff(table.indptr))
        return table

    def word_probs(self, rows: np.ndarray) -> np.ndarray:
        return self._smoothed(self.word_classes, rows, self.alpha)

    @staticmethod
    def _smoothed(table: csr_array, rows: np.ndarray, prior: float) -> np.ndarray:
        return to_probs(dense_rows(table, rows) + np.float32(prior) * (rows >= 0)[:, None])

    def context_rows(self, kind: str, names: list[str]) -> np.ndarray:
        """The row in `contexts` of each name of one kind, or UNKNOWN."""
        start = 0
        for other, known in self.context_names.items():
            if other == kind and known == names:
                return np.arange(start, start + len(known))
            if other == kind:
                index = {name: row for row, name in enumerate(known, start)}
                return np.array([look_up(index, name) for name in names], np.int64)
            start += len(known)
        return np.full(len(names), UNKNOWN)

    @cached_property
    def _neighbour_rows(self) -> dict[str, np.ndarray]:
        topical = "topical" in self.context_names
        return {
            side: np.append(self.context_rows("topical" if topical else side, self.words), UNKNOWN)
            for side in ("left", "right")
        }

    def neighbour_probs(self, side: str, rows: np.ndarray) -> np.ndarray:
        return self._smoothed(self.context_classes, self._neighbour_rows[side][rows], self.beta)

    @cached_property
    def _kinship(self) -> tuple[np.ndarray, np.ndarray]:
        """P(class) over word types, and K x K: P(a word's other class | one of its classes).

        They come from the words that are contexts too, which extending does not change.
        """
        rows = np.flatnonzero(self._neighbour_rows["left"] != UNKNOWN)
        sample = self.word_table[rows[:: len(rows) // _SAMPLE_WORDS + 1]]
        together = (sample.T @ sample).toarray() + np.float32(1e-3) * self.class_probs
        return to_probs(together.sum(axis=0)), to_probs(together).astype(float)

    def context_probs(self, passage: Passage) -> np.ndarray:
        """A class often explains one side only, so a neighbour also speaks for its kindred ones."""
        usual, kin = self._kinship
        evidence, is_unknown = self._evidence(passage, kin), passage.rows == UNKNOWN
        weights = self.word_probs(passage.rows) * evidence**_TRUST
        priors = self.unknown_probs(passage.unknown().words, usual)
        weights[is_unknown] = priors * evidence[is_unknown]
        return to_probs(weights)

    def top_contexts(self, n: int) -> list[dict[str, list[str]]]:
        found: list[dict[str, list[str]]] = [{} for _ in range(self.n_classes)]
        for kind, names in self.context_names.items():
            table = self.context_classes[self.context_rows(kind, names)]
            for entry, rows in zip(found, column_tops(table, n), strict=True):
                entry[kind] = [names[row] for row in rows]
        return found

    def likeness(self, row: int) -> np.ndarray:
        """The overlap of two words' class distributions."""
        return self._roots @ self._roots[[row]].toarray()[0]

    @cached_property
    def _roots(self) -> csr_array:
        return self.word_table.sqrt()

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return self.word_probs(rows)

    def _to_archive(self, archive: Archive) -> None:
        # Contexts that are the first words of the vocabulary are stored as their number.
        groups = {
            k: len(v) if v == self.words[: len(v)] else v for k, v in self.context_names.items()
        }
        archive.meta |= {"contexts": groups, "alpha": self.alpha, "beta": self.beta}
        archive.meta |= {"weighting": self.weighting, "skipped": self.skipped}
        for name in ("word_classes", "context_classes"):
            table = getattr(self, name)
            codes, archive.arrays[f"{name}.large"] = _encode(table.data)
            archive.put_sparse(name, table, codes)

    @classmethod
    def from_archive(cls, archive: Archive) -> LDAClasses:
        return cls(**cls._fields(archive))

    @classmethod
    def _fields(cls, archive: Archive) -> dict[str, Any]:
        shared, meta = cls._shared_fields(archive), archive.meta
        words = shared["words"]
        contexts = archive.value("contexts", dict)
        groups = {k: words[:v] if isinstance(v, int) else v for k, v in contexts.items()}

        def table(name: str, rows: int) -> csr_array:
            codes = archive.sparse(name, (rows, archive.value("n_classes", int)))
            require(within(large := archive.arrays[f"{name}.large"], 1e30), name)
            return _decoded(codes, codes.data, large)

        return dict(
            word_classes=table("word_classes", len(words)),
            context_names=groups,
            context_classes=table("context_classes", sum(map(len, groups.values()))),
            **{name: meta[name] for name in ("alpha", "beta", "weighting")},
            skipped=archive.strings("skipped"),
            **shared,
        )
