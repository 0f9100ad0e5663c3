"""A second opinion on each entity's type, from the whole span and from the entities beside it."""

from collections import Counter
from typing import Any

import numpy as np

from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import Fired, join
from spacy_wordclasses.learners.descent import Descent
from spacy_wordclasses.learners.losses import log_loss
from spacy_wordclasses.learners.network import softmax
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import Trained
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.support.arrays import ranges
from spacy_wordclasses.tasks.doubts import BUCKETS
from spacy_wordclasses.tasks.ner.model import LabelledModel, label_parts

_SLOPE, _DROPOUT, _STEP_SPANS = 0.5, 0.5, 16
# The exponents of the CRF's probabilities, of its own, and of a label's rarity: the labels' shares
# of a few sentences are mostly chance.
_CRF_WEIGHT, _OWN_WEIGHT, _RARITY_WEIGHT, _LEAST_SHARE = 0.25, 0.7, 0.4, 0.003
_LONGEST_GAP, _LIKENESS, _PRIOR_PAIRS, _ROUNDS = 3, 2.5, 3, 2


def gaps_between(tokens: Tokens, spans: np.ndarray) -> np.ndarray:
    """A key for the words between each span and the next; 0 if they are far apart."""
    ends, starts = spans[:-1, 1], spans[1:, 0]
    sentences = tokens.sentence_numbers[spans[:, 0]]
    is_near = (starts - ends <= _LONGEST_GAP) & (sentences[:-1] == sentences[1:])
    offsets, places = ranges(ends.copy(), np.where(is_near, starts, ends))
    words = tokens.column("LOWER")[places]
    return join(Fired(offsets, words, np.ones(len(words), np.float32))) * is_near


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
        self.taught += features
        self.counts.update(map(self.labels.__getitem__, types.tolist()))
        self.pairs.update(gaps[gaps > 0].tolist())
        self.alike.update(gaps[(gaps > 0) & (types[:-1] == types[1:])].tolist())

    def learn(self, rows: Rows, types: np.ndarray) -> float:
        trainer, order = self.trainer(), self._rng.permutation(len(types))
        parts = np.array_split(order, len(order) // _STEP_SPANS + 1)
        return sum(trainer.learn(rows.pick(part), log_loss(types[part])) for part in parts)

    def _likeness(self, gap: int) -> float:
        lead = 2 * self.alike[gap] - self.pairs[gap]
        return _LIKENESS * max(lead, 0) / (self.pairs[gap] + _PRIOR_PAIRS)

    def revised(self, rows: Rows, probs: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """The CRF's `probs`, spans x types, with each span's sum shared out anew."""
        counts = np.array([self.counts[label] or self.counts.total() for label in self.labels])
        shares = counts / max(self.counts.total(), 1) + _LEAST_SHARE
        scores = _OWN_WEIGHT * self.network.scores(rows) + _CRF_WEIGHT * np.log(probs + 1e-12)
        scores -= _RARITY_WEIGHT * np.log(shares, dtype=np.float32)
        totals = probs.sum(axis=1, keepdims=True)
        likeness = np.array(list(map(self._likeness, gaps.tolist())), np.float32)[:, None]
        revised = softmax(scores) * totals
        for _ in range(_ROUNDS if likeness.any() else 0):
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
        self.taught = taught.astype(np.float32)
        self.counts = Counter(archive.value("typer.counts", dict))
        self.pairs, self.alike = (Counter(dict(gaps[:, [0, i]].tolist())) for i in (1, 2))
