"""Two ways to train a Network online. Both follow a gradient that the task works out."""

from collections.abc import Callable

import numpy as np

from spacy_wordclasses.learners.network import Network, add_row, quantize, softmax, sum_rows
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.support.arrays import mix
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.support.jit import kernel

# From scores, examples x outputs, to the loss and its gradient by those scores.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


_RATE, _OUTPUT_RATE, _FIRST_SQUARES, _SPREAD = 0.15, 0.03, 0.1, 0.1
_RESUMED_SQUARES = 10  # trained weights go on with small steps
_RECENCY = 10  # the mean of the output layer is mostly over the last tenth of the steps


def log_loss(gold: np.ndarray, allowed: np.ndarray | None = None) -> Loss:
    """Softmax over all outputs, or over those `allowed`. A gold label of -1 teaches nothing."""

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = softmax(scores if allowed is None else np.where(allowed, scores, -np.inf))
        cells = (np.arange(len(gold)), gold)
        value = -np.log(gradient[cells][gold >= 0] + 1e-30).sum()
        gradient[cells] -= 1
        gradient[gold < 0] = 0
        return float(value), gradient

    return loss


def mistakes(gold: np.ndarray, guesses: np.ndarray, outputs: int) -> tuple[float, np.ndarray]:
    """The perceptron's loss and gradient. A gold label of -1 teaches nothing."""
    wrong = np.flatnonzero((gold != guesses) & (gold >= 0))
    gradient = np.zeros((len(gold), outputs), np.float32)
    gradient[wrong, guesses[wrong]], gradient[wrong, gold[wrong]] = 1, -1
    return float(len(wrong)), gradient


def perceptron_loss(gold: np.ndarray) -> Loss:
    return lambda scores: mistakes(gold, scores.argmax(axis=1), scores.shape[1])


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


def _grown(array: np.ndarray, rows: int, fill: float = 0) -> np.ndarray:
    """The array with at least `rows` rows. It grows by half at a time, so that copies are few."""
    if rows <= len(array):
        return array
    larger = np.full((rows + rows // 2, *array.shape[1:]), fill, array.dtype)
    larger[: len(array)] = array
    return larger


class Perceptron:
    """The averaged perceptron (Collins 2002)."""

    def __init__(self, features: int, outputs: int, start: Network | None = None) -> None:
        shape = (features, outputs)
        self.weights = np.zeros(shape, np.float32) if start is None else start.float_weights()
        self._dated = np.zeros(shape, np.float32)  # each change times the steps before it
        self._ones = np.ones(features, np.float32)
        self._features, self._steps = features, 0

    def grow(self, features: int) -> None:
        self.weights, self._dated = _grown(self.weights, features), _grown(self._dated, features)
        self._ones, self._features = _grown(self._ones, features, 1), features

    def scores(self, rows: Rows) -> np.ndarray:
        return sum_rows(rows, self.weights, self._ones)

    def correct(self, rows: Rows, gradient: np.ndarray) -> None:
        _perceptron_update(rows, gradient, self.weights, self._dated, self._steps)

    def learn(self, rows: Rows, loss: Loss) -> float:
        value, gradient = loss(self.scores(rows))
        self.correct(rows, gradient)
        self._steps += 1
        return value

    def network(self) -> Network:
        mean = self._dated[: self._features] * np.float32(-1 / max(self._steps, 1))
        mean += self.weights[: self._features]
        return Network.linear(mean, np.zeros(mean.shape[1]))


@kernel
def _drop(rows: Rows, rate: float, seed: int) -> Rows:
    """The rows without a random share of their features, and the rest scaled up to match."""
    starts, ends, size = np.empty_like(rows.starts), np.empty_like(rows.ends), 0
    for i in range(len(starts)):
        size += rows.ends[i] - rows.starts[i]
    ids, values, size = np.empty(size, np.int32), np.empty(size, np.float32), 0
    boost, limit = np.float32(1 / (1 - rate)), np.uint64(rate * 2**32)
    for i in range(len(starts)):
        starts[i] = size
        for entry in range(rows.starts[i], rows.ends[i]):
            ids[size], values[size] = rows.ids[entry], rows.values[entry] * boost
            size += 1 if mix(np.uint64(seed), np.uint64(entry)) >> np.uint64(32) >= limit else 0
        ends[i] = size
    return Rows(starts, ends, ids, values)


@kernel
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


class Descent:
    """AdaGrad with feature dropout, for a Network with a hidden layer.

    Args:
        parts: Parts x outputs. An output's weights are its own plus those of its parts, so
            outputs that share a part learn from each other's examples.
        slope: Of the hidden units, below zero. At 0 they could die, and at 1 they are linear.
        start: A network to go on from.
    """

    def __init__(
        self,
        features: int,
        parts: np.ndarray,
        *,
        width: int,
        dropout: float,
        rng: np.random.Generator,
        slope: float = 0.1,
        start: Network | None = None,
    ) -> None:
        self._parts, self._dropout, self._rng = parts.astype(np.float32), dropout, rng
        n_parts, self._outputs = parts.shape
        width = len(start.output) if start else width
        # Hidden units and a bias, by outputs and parts.
        self._output = np.zeros((width + 1, self._outputs + n_parts), np.float32)
        if start is None:
            self._weights = np.zeros((features, width), np.float32)
            self._slopes = np.full(width, slope, np.float32)
            self._output[:-1] = rng.normal(0, _SPREAD, self._output[:-1].shape)
        else:
            self._weights, self._slopes = start.float_weights(), start.slopes
            self._output[:, : self._outputs] = np.vstack([start.output, start.bias])
        self._ones = np.ones(len(self._weights), np.float32)
        squares = _FIRST_SQUARES if start is None else _RESUMED_SQUARES
        self._squares = np.full(len(self._weights), squares, np.float32)
        self.grow(features)
        self._output_squares = np.full(self._output.shape, squares, np.float32)
        self._whole = self._summed()
        self._mean, self._steps = self._whole.copy(), 0

    def grow(self, features: int) -> None:
        self._weights, self._ones = _grown(self._weights, features), _grown(self._ones, features, 1)
        self._squares, self._features = _grown(self._squares, features, _FIRST_SQUARES), features

    def _summed(self) -> np.ndarray:
        return self._output[:, : self._outputs] + self._output[:, self._outputs :] @ self._parts

    def learn(self, rows: Rows, loss: Loss) -> float:
        rows = _drop(rows, float(self._dropout), int(self._rng.integers(2**62)))
        totals = sum_rows(rows, self._weights, self._ones)
        gate = np.where(totals >= 0, np.float32(1), self._slopes)
        hidden = totals * gate
        value, gradient = loss(hidden @ self._whole[:-1] + self._whole[-1])
        inner = gradient @ self._whole[:-1].T * gate
        _adagrad_update(rows, inner, self._weights, self._squares, _RATE)
        change = np.vstack([hidden.T @ gradient, gradient.sum(axis=0)])
        change = np.hstack([change, change @ self._parts.T])
        self._output_squares += change * change
        self._output -= np.float32(_OUTPUT_RATE) * change / np.sqrt(self._output_squares)
        self._whole = self._summed()
        self._steps += 1
        self._mean += (self._whole - self._mean) * np.float32(min(_RECENCY / self._steps, 1))
        return value

    def network(self) -> Network:
        """Its output layer is a mean over the latest steps."""
        output, bias = self._mean[:-1].copy(), self._mean[-1].copy()
        return Network(*quantize(self._weights[: self._features]), self._slopes, output, bias)


def check_network(width: int, dropout: float) -> None:
    check_range("dropout", dropout, 0, 0.9)
    if width % 4 or not 4 <= width <= 4096:
        raise WordClassesError(f"width is {width}, but must be a multiple of 4, up to 4,096.")
