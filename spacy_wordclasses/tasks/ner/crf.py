"""The default entity recognizer: a network's scores are the potentials of a segment CRF."""

from functools import partial
from itertools import pairwise

import numpy as np

from spacy_wordclasses.learners.descent import Descent
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import Trained
from spacy_wordclasses.tasks.ner import segments
from spacy_wordclasses.tasks.ner.model import MISSING, EntityModel, Found, Gold, label_parts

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
        return np.pad(label_parts(self.labels), [(0, 0), (0, segments.EXTRA_COLUMNS)])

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

    def likely(
        self, scores: np.ndarray, free: np.ndarray, offsets: np.ndarray, least: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The spans that are entities with probability `least`, and that of each type for each."""
        potentials = segments.to_potentials(scores)
        potentials[~free, : len(self.labels)] = 0
        return segments.likely_segments(potentials, offsets, max(least, _LEAST_THRESHOLD))

    def predict(
        self, scores: np.ndarray, free: np.ndarray, offsets: np.ndarray, threshold: float
    ) -> Found:
        return most_confident(*self.likely(scores, free, offsets, threshold), threshold)


def most_confident(spans: np.ndarray, probs: np.ndarray, threshold: float) -> Found:
    confidences = probs.max(axis=1)
    likely = np.flatnonzero(confidences >= max(threshold, _LEAST_THRESHOLD))
    kept = likely[segments.without_overlaps(spans[likely], confidences[likely])]
    return Found(spans[kept], probs[kept].argmax(axis=1), confidences[kept])
