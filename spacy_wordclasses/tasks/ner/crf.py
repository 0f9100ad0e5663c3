"""The default entity recognizer: a network's scores are the potentials of a segment CRF."""

import re
from functools import partial
from itertools import pairwise

import numpy as np

from spacy_wordclasses.learners.descent import Descent
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import Trained
from spacy_wordclasses.tasks.ner import segments
from spacy_wordclasses.tasks.ner.model import MISSING, EntityModel, Found, Gold

_LEAST_THRESHOLD = 0.01  # below it, there are too many spans to weigh


def allowed_potentials(gold: Gold, n_types: int) -> np.ndarray:
    """Which of the segment model's potentials agree with the labels."""
    types, begins = gold
    allowed = np.ones((len(types), n_types + segments.EXTRA_COLUMNS), bool)
    allowed[:, :n_types] = (types[:, None] == np.arange(n_types)) | (types == MISSING)[:, None]
    allowed[:, segments.OUTSIDE] = types < 0
    allowed[:, segments.START] = (types < 0) | begins
    allowed[:, segments.CONTINUE] = ~gold.closed()
    return allowed


class SegmentCRF(EntityModel[Descent]):
    drops_stops = True
    min_count = 2

    @property
    def outputs(self) -> int:
        return len(self.labels) + segments.EXTRA_COLUMNS

    def _parts(self) -> np.ndarray:
        """Labels such as "person-actor" and "person-author" share weights, as do all labels."""
        groups = [re.split("[-:/_.]", label)[0] for label in self.labels]
        members = [[group == other for other in groups] for group in sorted(set(groups))]
        shared = np.pad([*members, [True] * len(groups)], [(0, 0), (0, segments.EXTRA_COLUMNS)])
        return shared[shared.sum(axis=1) > 1]

    def _new_trainer(self, start: Trained | None) -> Descent:
        return self._new_descent(start, self._parts())

    def _add_outputs(self, trainer: Descent, known: int) -> None:
        trainer.add_outputs(known, self._parts())

    def learn(self, rows: Rows, gold: Gold, offsets: np.ndarray, step_tokens: int) -> float:
        trainer, allowed, total = self.trainer(), allowed_potentials(gold, len(self.labels)), 0.0
        cuts = np.flatnonzero(np.diff(offsets[:-1] // step_tokens, prepend=-1, append=-1))
        for first, last in pairwise(cuts):
            part, within = slice(offsets[first], offsets[last]), offsets[first : last + 1]
            loss = partial(segments.segment_loss, allowed=allowed[part], offsets=within - within[0])
            total += trainer.learn(rows.pick(part), loss)
        return total

    def predict(
        self, scores: np.ndarray, free: np.ndarray, offsets: np.ndarray, threshold: float
    ) -> Found:
        potentials, threshold = segments.to_potentials(scores), max(threshold, _LEAST_THRESHOLD)
        potentials[~free, : len(self.labels)] = 0
        spans, probs = segments.likely_segments(potentials, offsets, threshold)
        confidences = probs.max(axis=1)
        likely = np.flatnonzero(confidences >= threshold)
        kept = likely[segments.without_overlaps(spans[likely], confidences[likely])]
        return Found(spans[kept], probs[kept].argmax(axis=1), confidences[kept])
