"""LDA classes of which each explains all of a token's neighbours together."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from spacy_wordclasses.classes.base import Ranking
from spacy_wordclasses.classes.lda import LDAClasses
from spacy_wordclasses.classes.passages import EDGE, UNKNOWN, Passage
from spacy_wordclasses.storage.archive import Archive, require, smallest, within
from spacy_wordclasses.support.tables import dense_rows, to_probs
lazy from spacy_wordclasses.classes.paired_ranking import Evidence, Tables, rank_tokens

# The kind of context at each of PLACES; how many of the commonest words are contexts by themselves
# there, where any other stands for its group; and the exponent of its evidence.
KINDS = ("left", "right", "second left", "second right")
_OWN_WORDS = (2000, 2000, 200, 200)
_WEIGHTS = (1, 1, 0.5, 0.5)
_PRIOR_WINDOWS = 300  # of each class, spread over the contexts as all classes' are

_TRUST = 0.8  # the exponent of the evidence on a known word; on any other it is half that
# What a token of a word counts for in that word with capitals: beginning a sentence, or within one.
_OPENING_SHARE, _INNER_SHARE = 3, 0.05
_OTHER_USES, _COMMON_WORDS = np.float32(0.1), 10_000
_JOINING_MARKS = frozenset(",;)]&'’/-،、")
_EACH_PLACE = np.arange(len(KINDS))
_UNSET = -3  # in place of a row


def opens_sentence(word: str) -> bool:
    """Whether a capital after this token may be that of a sentence's first word."""
    return not (word in _JOINING_MARKS or word.isalnum() or any(map(str.isalnum, word)))


def context_names(words: list[str], group_names: list[str]) -> dict[str, list[str]]:
    others = [*group_names, "<line edge>", "<rare word>"]
    return {kind: words[:own] + others for kind, own in zip(KINDS, _OWN_WORDS, strict=True)}


def context_numbers(groups: np.ndarray, sizes: Sequence[int], n_groups: int) -> np.ndarray:
    """PLACES x (words + 2): the row of each word's context, and last those of EDGE and UNKNOWN.

    `groups` has each word's group, or -1. `sizes` has the number of contexts of each kind.
    """
    numbers, shared = [], np.append(groups, [EDGE, UNKNOWN]) % (n_groups + 2)
    for end, size in zip(np.cumsum(sizes).tolist(), sizes, strict=True):
        own = size - n_groups - 2
        numbers.append(end - size + np.append(np.arange(own), own + shared[own:]))
    return np.array(numbers, np.uint16)


def context_odds(counts: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """Contexts x K: P(context | class) / P(context), to the power of its kind's weight."""
    odds = []
    for own, weight in zip(np.split(counts, np.cumsum(sizes)[:-1]), _WEIGHTS, strict=True):
        usual = to_probs(own.sum(axis=1) + np.float32(0.1))[:, None]
        odds.append(((own / usual + _PRIOR_WINDOWS) / (own.sum(axis=0) + _PRIOR_WINDOWS)) ** weight)
    return np.vstack(odds)


class PairedClasses(LDAClasses):
    """A token draws one class from its word, and that class draws the two words on each side.

    Attributes:
        groups: For each word, the group that it stands for as a neighbour, or -1.
    """

    least_trusted = 1  # its spelling has a say

    def __init__(self, *, groups: np.ndarray, n_groups: int, **fields: Any) -> None:
        super().__init__(**fields)
        self.groups, self.n_groups = groups, n_groups
        self.context_kinds = ["windows"]
        self.context_sizes = list(map(len, self.context_names.values()))
        own = np.array(self.context_sizes) - n_groups - 2
        require(tuple(self.context_names) == KINDS and within(own, len(self.words) + 1), "contexts")
        require(groups.shape == self.counts.shape and within(groups, n_groups, -1), "groups")

    @cached_property
    def context_numbers(self) -> np.ndarray:
        return context_numbers(self.groups, self.context_sizes, self.n_groups)

    @cached_property
    def odds(self) -> np.ndarray:
        return context_odds(self.context_classes.toarray(), self.context_sizes)

    @cached_property
    def _neighbour_rows(self) -> dict[str, np.ndarray]:
        numbers = self.context_numbers[:2, : len(self.words)].astype(np.int64)
        return {side: np.append(own, UNKNOWN) for side, own in zip(KINDS, numbers, strict=False)}

    @cached_property
    def _other_uses(self) -> np.ndarray:
        """K x K: for a word of each class, how likely each use is that the text lacked.

        It follows the other classes of that class's words: a noun is likelier to be a verb too than
        to be a preposition. A class that has many words is likelier to take one more.
        """
        common = self.word_table[: min(self.spelled, _COMMON_WORDS)]
        together = (common.T @ (common > 0).astype(np.float32)).toarray()
        kinship = np.sqrt(to_probs(together)) + self.class_probs / 100
        return to_probs(kinship * (common.sum(axis=0) + np.float32(0.01)))

    def word_probs(self, rows: np.ndarray) -> np.ndarray:
        """The prior follows a word's best class, so that the end of a ranking means something."""
        counts = dense_rows(self.word_classes, rows)
        prior = np.float32(self.alpha * self.n_classes) * self._other_uses[counts.argmax(axis=1)]
        return to_probs(counts + prior * (rows >= 0)[:, None])

    @cached_property
    def _known_lowers(self) -> np.ndarray:
        return np.full(len(self.words) + 1, _UNSET)

    def _lower_rows(self, rows: np.ndarray) -> np.ndarray:
        """The row of each word in lower case, if that is another word; else UNKNOWN."""
        known = self._known_lowers
        for row in rows[known[rows] == _UNSET].tolist():
            word = self.words[row] if row != UNKNOWN else ""
            lower = row if word.islower() else self.row(word.lower())
            known[row] = UNKNOWN if row in (lower, UNKNOWN) else lower
        return known[rows]

    def _lower_shares(self, passage: Passage, lowers: np.ndarray) -> np.ndarray:
        """How likely each word with capitals is to be the one in lower case."""
        cased, shares = (lowers != UNKNOWN).nonzero()[0], np.zeros(len(lowers), np.float32)
        weights = self.counts[lowers[cased]] * [
            _OPENING_SHARE if self._is_opening(left) else _INNER_SHARE
            for left in passage.around[cased, 0].tolist()
        ]
        shares[cased] = weights / (weights + self.counts[passage.rows[cased]])
        return shares

    def _is_opening(self, left: int) -> bool:
        return left == EDGE or (left != UNKNOWN and opens_sentence(self.words[left]))

    @cached_property
    def _tables(self) -> tuple[np.ndarray, ...]:
        table, unseen = self.word_table, _OTHER_USES * self._other_uses
        layout = (table.indptr.astype(np.int64), table.indices.astype(np.int32, copy=False))
        numbers = (table.data, unseen, self.odds ** np.float32(_TRUST))
        return (*layout, *(np.ascontiguousarray(own, np.float32) for own in numbers))

    def _ranked(self, passage: Passage, n: int, weights: np.ndarray) -> Ranking:
        rows, lowers = np.ascontiguousarray(passage.rows, np.int64), self._lower_rows(passage.rows)
        unknown = [passage.words[token] for token in (rows == UNKNOWN).nonzero()[0].tolist()]
        guesses = np.empty((len(unknown), self.n_classes), np.float32)
        guesses[:] = self.unknown_probs(unknown, self.class_probs)
        contexts = self.context_numbers[_EACH_PLACE, passage.around]
        evidence = Evidence(rows, lowers, self._lower_shares(passage, lowers), contexts, guesses)
        shape = (len(rows), min(n, self.n_classes))
        ranking = Ranking(np.full(shape, UNKNOWN), np.zeros(shape, np.float32))
        rank_tokens(Tables(*self._tables), evidence, weights, *ranking)
        return ranking

    def context_probs(self, passage: Passage) -> np.ndarray:
        self._ranked(passage, 1, weights := np.empty((len(passage.rows), self.n_classes), "f4"))
        return to_probs(weights)

    def context_ranking(self, passage: Passage, n: int) -> Ranking:
        return self._ranked(passage, n, np.empty((1, self.n_classes), np.float32))

    def _to_archive(self, archive: Archive) -> None:
        super()._to_archive(archive)
        archive.meta["n_groups"] = self.n_groups
        archive.arrays["groups"] = smallest(self.groups + 1)

    @classmethod
    def _fields(cls, archive: Archive) -> dict[str, Any]:
        return super()._fields(archive) | {
            "groups": archive.arrays["groups"].astype(np.int64) - 1,
            "n_groups": archive.value("n_groups", int),
        }
