"""A second opinion on each entity's type, from the whole span and from the entities beside it."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.learners.descent import Descent
from spacy_wordclasses.learners.losses import log_loss
from spacy_wordclasses.learners.network import softmax
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import Trained
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.support.arrays import mix
from spacy_wordclasses.support.jit import kernel
from spacy_wordclasses.tasks.doubts import BUCKETS
from spacy_wordclasses.tasks.ner.model import LabelledModel, label_parts

_SLOPE, _DROPOUT, _STEP_SPANS = 0.5, 0.5, 16
# The exponents of the CRF's probabilities, of its own, and of a label's rarity: the labels' shares
# of a few sentences are mostly chance.
_CRF_WEIGHT, _OWN_WEIGHT, _RARITY_WEIGHT, _LEAST_SHARE = 0.25, 0.7, 0.4, 0.003
_LONGEST_GAP, _LIKENESS, _PRIOR_PAIRS, _ROUNDS = 3, 2.5, 3, 2


def gaps_between(tokens: Tokens, spans: np.ndarray) -> np.ndarray:
    """A key for the words between each span and the next; 0 if they are far apart."""
    return _gaps(spans, tokens.sentence_numbers, tokens.column("LOWER"))


@kernel
def _gaps(spans: np.ndarray, sentences: np.ndarray, words: np.ndarray) -> np.ndarray:
    gaps = np.zeros(max(len(spans) - 1, 0), np.uint64)
    for row in range(len(gaps)):
        end, start = spans[row, 1], spans[row + 1, 0]
        if start - end <= _LONGEST_GAP and sentences[spans[row, 0]] == sentences[start]:
            gaps[row] = 1
            for word in words[end:start]:
                gaps[row] = mix(gaps[row], word)
    return gaps


class SpanTyper(LabelledModel[Descent]):
    """A network over spans. It also knows which words, such as ", and", join entities of one type.

    Attributes:
        counts: How many entities of each label it was shown.
        pairs, alike: For each key of `gaps_between`, how many pairs of entities it joined, and how
            many of those had one type.
        taught: The sum of those entities' `hashed_features`.
    """

    prefix = "typer."

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.counts, self.pairs, self.alike = Counter[str](), Counter[int](), Counter[int]()
        self.taught = np.zeros(BUCKETS, np.float32)
        self._known_rarities: tuple[Any, np.ndarray] = None, np.zeros(0)  # with their labels

    @property
    def outputs(self) -> int:
        return len(self.labels)

    def _new_trainer(self, start: Trained | None) -> Descent:
        shape = {"width": self._settings["width"], "dropout": _DROPOUT, "slope": _SLOPE}
        parts = label_parts(self.labels)
        return Descent(len(self.index), parts, rng=self._rng, start=start, **shape)

    def _add_outputs(self, trainer: Descent, known: int) -> None:
        trainer.add_outputs(known, label_parts(self.labels))

    def count(self, types: np.ndarray, gaps: np.ndarray, features: np.ndarray) -> None:
        """Note new examples' entities."""
        self._forget_derived()
        self.taught += features
        self.counts.update(map(self.labels.__getitem__, types.tolist()))
        self.pairs.update(gaps[gaps > 0].tolist())
        self.alike.update(gaps[(gaps > 0) & (types[:-1] == types[1:])].tolist())

    def learn(self, rows: Rows, types: np.ndarray) -> float:
        trainer, order = self.trainer(), self._rng.permutation(len(types))
        parts = np.array_split(order, len(order) // _STEP_SPANS + 1)
        return sum(trainer.learn(rows.pick(part), log_loss(types[part])) for part in parts)

    @cached_property
    def _likeness(self) -> dict[int, float]:
        """How strongly each gap that has any pull draws its two entities to one type."""
        leads = {gap: 2 * self.alike[gap] - pairs for gap, pairs in self.pairs.items()}
        return {
            gap: _LIKENESS * lead / (self.pairs[gap] + _PRIOR_PAIRS)
            for gap, lead in leads.items()
            if lead > 0
        }

    def _rarities(self) -> np.ndarray:
        if self._known_rarities[0] is not self.labels:
            total = self.counts.total()
            counts = np.array([self.counts[label] or total for label in self.labels])
            shares = counts / max(total, 1) + _LEAST_SHARE
            self._known_rarities = self.labels, -np.log(shares, dtype=np.float32)
        return self._known_rarities[1]

    def _forget_derived(self) -> None:
        vars(self).pop("_likeness", None)
        self._known_rarities = None, np.zeros(0)

    def revised(self, totals: np.ndarray, probs: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """The CRF's `probs`, spans x types, with each span's sum shared out anew."""
        scores = _OWN_WEIGHT * self.network.scores_from(totals) + _CRF_WEIGHT * np.log(
            probs + 1e-12
        )
        scores += _RARITY_WEIGHT * self._rarities()
        totals = probs.sum(axis=1, keepdims=True)
        pulls = [self._likeness.get(gap, 0) for gap in gaps.tolist()]
        likeness = np.array(pulls, np.float32)[:, None]
        revised = softmax(scores) * totals
        for _ in range(_ROUNDS if any(pulls) else 0):
            pulled = scores.copy()
            pulled[:-1] += likeness * revised[1:]
            pulled[1:] += likeness * revised[:-1]
            revised = softmax(pulled) * totals
        return revised

    def to_archive(self, archive: Archive) -> None:
        super().to_archive(archive)
        gaps = [(gap, count, self.alike[gap]) for gap, count in self.pairs.items()]
        archive.meta["typer.counts"] = self.counts
        archive.arrays["typer.gaps"] = np.array(gaps, np.uint64).reshape(-1, 3)
        archive.arrays["typer.taught"] = np.minimum(self.taught, 60_000).astype(np.float16)

    def from_archive(self, archive: Archive) -> None:
        super().from_archive(archive)
        require((gaps := archive.arrays["typer.gaps"]).shape[1:] == (3,), "gaps")
        require((taught := archive.arrays["typer.taught"]).shape == (BUCKETS,), "taught")
        self._forget_derived()
        self.taught = taught.astype(np.float32)
        self.counts = Counter(archive.value("typer.counts", dict))
        self.pairs, self.alike = (Counter(dict(gaps[:, [0, i]].tolist())) for i in (1, 2))
