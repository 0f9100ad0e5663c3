"""A network that corrects the rule of full stops, at the tokens that could begin a sentence."""

from functools import partial

import numpy as np

from spacy_wordclasses.learners.descent import Descent
from spacy_wordclasses.learners.losses import Loss, log_loss
from spacy_wordclasses.learners.online import OnlineModel
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import Trained

# The log odds of a start where the rule finds none, and where it finds one. With them, a few
# examples are enough to do no worse than the rule.
_PRIORS = np.array([[0, -4], [0, 2]], np.float32)


class BoundaryModel(OnlineModel[Descent]):
    min_count = 2

    @property
    def outputs(self) -> int:
        return 2

    def _new_trainer(self, start: Trained | None) -> Descent:
        return self._new_descent(start, np.zeros((0, 2)))

    def learn(self, rows: Rows, by_rule: np.ndarray, is_start: np.ndarray, step: int) -> float:
        trainer, priors, total = self.trainer(), _PRIORS[by_rule.astype(int)], 0.0
        for part in (slice(first, first + step) for first in range(0, rows.size, step)):
            loss = log_loss(is_start[part].astype(int))
            total += trainer.learn(rows.pick(part), partial(_with_priors, loss, priors[part]))
        return total

    def predict(self, totals: np.ndarray, by_rule: np.ndarray) -> np.ndarray:
        scores = self.network.scores_from(totals) + _PRIORS[by_rule.astype(int)]
        return scores[:, 1] > scores[:, 0]


def _with_priors(loss: Loss, priors: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
    return loss(scores + priors)
