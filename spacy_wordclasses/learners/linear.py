"""Two ways to train a linear model online. Both follow a gradient that the task works out."""

from abc import ABC, abstractmethod

import numpy as np

from spacy_wordclasses.learners.losses import Loss
from spacy_wordclasses.learners.network import Network, sum_rows
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.sums import add_row
from spacy_wordclasses.learners.trained import History, Trained
from spacy_wordclasses.support.jit import kernel, lean_kernel

FIRST_SQUARES = 0.1
# For a model that was saved without its history: that of a long training.
ASSUMED_SQUARES, ASSUMED_STEPS = 1000.0, 10_000
_SQUARES_BY_SIZE = 2000  # most features have less than this times their weights' square


@kernel
def _perceptron_update(
    rows: Rows, gradient: np.ndarray, weights: np.ndarray, dated: np.ndarray, step: int
) -> None:
    for i in range(len(gradient)):
        for k in range(gradient.shape[1]):
            if gradient[i, k]:
                for entry in range(rows.starts[i], rows.ends[i]):
                    change = gradient[i, k] * rows.values[entry]
                    weights[rows.ids[entry], k] -= change
                    dated[rows.ids[entry], k] -= step * change


def _grown(array: np.ndarray, rows: int, value: float = 0) -> np.ndarray:
    """The array with at least `rows` rows. It grows by half at a time, so that copies are few."""
    if rows <= len(array):
        return array
    larger = np.full((rows + rows // 2, *array.shape[1:]), value, array.dtype)
    larger[: len(array)] = array
    return larger


@lean_kernel
def _adagrad_update(
    rows: Rows, gradient: np.ndarray, weights: np.ndarray, squares: np.ndarray, rate: float
) -> None:
    """AdaGrad with one sum of squares for each feature. Examples that are right are skipped."""
    for i in range(len(gradient)):
        square = np.float32(0)
        for k in range(gradient.shape[1]):
            square += gradient[i, k] * gradient[i, k]
        if square > 1e-5:
            for entry in range(rows.starts[i], rows.ends[i]):
                feature, value = rows.ids[entry], rows.values[entry]
                squares[feature] += square * value * value
                step = -np.float32(rate) * value / np.sqrt(squares[feature])
                add_row(weights[feature], gradient[i], step)


class LinearTrainer(ABC):
    """Trains `weights`, features x outputs. The array may have spare rows."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights, self.features = np.ascontiguousarray(weights), len(weights)

    def grow(self, features: int) -> None:
        self.weights, self.features = _grown(self.weights, features), features

    def scores(self, rows: Rows) -> np.ndarray:
        return sum_rows(rows, self.weights)

    def learn(self, rows: Rows, loss: Loss) -> float:
        value, gradient = loss(self.scores(rows))
        self.correct(rows, gradient)
        return value

    @abstractmethod
    def correct(self, rows: Rows, gradient: np.ndarray) -> None: ...

    @abstractmethod
    def final_weights(self) -> np.ndarray:
        """The weights to predict with."""

    @abstractmethod
    def history(self) -> History: ...


class Perceptron(LinearTrainer):
    """The averaged perceptron (Collins 2002). With a `history`, the weights are trained ones."""

    def __init__(self, weights: np.ndarray, history: History | None = None) -> None:
        super().__init__(weights)
        self._dated = np.zeros_like(weights)  # each change times the steps before it
        self._steps = 0 if history is None else history.steps or ASSUMED_STEPS

    def grow(self, features: int) -> None:
        super().grow(features)
        self._dated = _grown(self._dated, features)

    def add_outputs(self, place: int, count: int) -> None:
        self.weights = np.insert(self.weights, [place] * count, 0, axis=1)
        self._dated = np.insert(self._dated, [place] * count, 0, axis=1)

    def swap_features(self, first: int, second: int) -> None:
        for table in (self.weights, self._dated):
            table[[first, second]] = table[[second, first]]

    def correct(self, rows: Rows, gradient: np.ndarray) -> None:
        _perceptron_update(rows, gradient, self.weights, self._dated, self._steps)

    def learn(self, rows: Rows, loss: Loss) -> float:
        value = super().learn(rows, loss)
        self._steps += 1
        return value

    def final_weights(self) -> np.ndarray:
        mean = self._dated[: self.features] * np.float32(-1 / max(self._steps, 1))
        mean += self.weights[: self.features]
        return mean

    def history(self) -> History:
        return History(max(self._steps, 1))

    def trained(self) -> Trained:
        weights = self.final_weights()
        return Trained(Network.linear(weights, np.zeros(weights.shape[1])), self.history())


class AdaGrad(LinearTrainer):
    """With a `history`, the weights are trained ones, and the steps go on as small as they were."""

    def __init__(self, weights: np.ndarray, history: History | None = None, *, rate: float) -> None:
        super().__init__(weights)
        self._rate = rate
        self._squares = np.full(len(weights), FIRST_SQUARES, np.float32)
        if history is not None:
            assumed = FIRST_SQUARES + _SQUARES_BY_SIZE * np.einsum("fk,fk->f", weights, weights)
            self._squares[:] = assumed if history.squares is None else history.squares

    def grow(self, features: int) -> None:
        super().grow(features)
        self._squares = _grown(self._squares, features, FIRST_SQUARES)

    def correct(self, rows: Rows, gradient: np.ndarray) -> None:
        _adagrad_update(rows, gradient, self.weights, self._squares, self._rate)

    def final_weights(self) -> np.ndarray:
        return self.weights[: self.features]

    def history(self) -> History:
        return History(squares=self._squares[: self.features].copy())
