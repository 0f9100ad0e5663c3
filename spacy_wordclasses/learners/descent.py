"""Training a Network that has a hidden layer."""

import numpy as np

from spacy_wordclasses.learners.linear import ASSUMED_SQUARES, FIRST_SQUARES, AdaGrad
from spacy_wordclasses.learners.losses import Loss
from spacy_wordclasses.learners.network import Network, quantize
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import History, Trained
from spacy_wordclasses.support.arrays import mix
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.support.jit import kernel

_RATE, _OUTPUT_RATE, _SPREAD = 0.15, 0.03, 0.1
_RECENCY = 10  # the mean of the output layer is mostly over the last tenth of the steps
_RELEARNING_STEPS = 100  # with new outputs, the mean must not lag by a long history
_NEW_BIAS = -4  # an output that is added to a trained network begins unlikely


@kernel
def drop_features(rows: Rows, rate: float, seed: int) -> Rows:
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


class Descent:
    """AdaGrad with feature dropout.

    Args:
        parts: Parts x outputs. An output's weights are its own plus those of its parts, so
            outputs that share a part learn from each other's examples.
        slope: Of the hidden units, below zero. At 0 they could die, and at 1 they are linear.
        start: A network to go on from. Outputs that it lacks are added at the end.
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
        start: Trained | None = None,
    ) -> None:
        self._dropout, self._rng = dropout, rng
        if start is None:
            self._begin(features, parts, width, slope)
        else:
            self._resume(start)
            self.add_outputs(self._outputs, parts)
        self.grow(features)

    def _begin(self, features: int, parts: np.ndarray, width: int, slope: float) -> None:
        self._input = AdaGrad(np.zeros((features, width), np.float32), rate=_RATE)
        self._parts, self._outputs = parts.astype(np.float32), parts.shape[1]
        self._slopes = np.full(width, slope, np.float32)
        # Hidden units and a bias, by outputs and parts.
        self._output = np.zeros((width + 1, sum(parts.shape)), np.float32)
        self._output[:-1] = self._rng.normal(0, _SPREAD, self._output[:-1].shape)
        self._output_squares = np.full_like(self._output, FIRST_SQUARES)
        self._whole = self._summed(slice(self._outputs))
        self._mean, self._steps = self._whole.copy(), 0

    def _resume(self, start: Trained) -> None:
        network, history = start
        self._input = AdaGrad(network.float_weights(), history, rate=_RATE)
        self._slopes, self._outputs = network.slopes, len(network.bias)
        self._whole = self._mean = np.vstack([network.output, network.bias])
        if history.output_squares is None:
            self._output_squares = np.full_like(self._whole, ASSUMED_SQUARES)
            self._steps = _RELEARNING_STEPS
        else:
            self._output_squares, self._steps = history.output_squares, history.steps

    def grow(self, features: int) -> None:
        self._input.grow(features)

    def add_outputs(self, place: int, parts: np.ndarray) -> None:
        """Insert outputs at `place`, up to as many as `parts` has. The parts begin again at 0."""
        places = [place] * (parts.shape[1] - self._outputs)
        new = np.zeros((len(self._whole), 1), np.float32)
        new[-1] = _NEW_BIAS
        squares = np.insert(self._output_squares[:, : self._outputs], places, FIRST_SQUARES, axis=1)
        self._parts, self._outputs = parts.astype(np.float32), parts.shape[1]
        self._whole = np.insert(self._whole, places, new, axis=1)
        self._mean = np.insert(self._mean, places, new, axis=1)
        self._steps = min(self._steps, _RELEARNING_STEPS) if places else self._steps
        self._output = np.pad(self._whole, [(0, 0), (0, len(parts))])
        self._output_squares = np.hstack([squares, squares @ self._parts.T + FIRST_SQUARES])

    def _summed(self, columns: slice | np.ndarray) -> np.ndarray:
        return self._output[:, columns] + self._output[:, self._outputs :] @ self._parts[:, columns]

    def learn(self, rows: Rows, loss: Loss, columns: np.ndarray | None = None) -> float:
        """With `columns`, only those outputs are scored, and only they take time."""
        rows = drop_features(rows, float(self._dropout), int(self._rng.integers(2**62)))
        totals = self._input.scores(rows)
        gate = np.where(totals >= 0, np.float32(1), self._slopes)
        hidden, whole = totals * gate, self._whole if columns is None else self._summed(columns)
        value, gradient = loss(hidden @ whole[:-1] + whole[-1])
        self._input.correct(rows, gradient @ whole[:-1].T * gate)
        change = np.vstack([hidden.T @ gradient, gradient.sum(axis=0)])
        self._correct_output(change, slice(self._outputs) if columns is None else columns)
        return value

    def _correct_output(self, change: np.ndarray, columns: slice | np.ndarray) -> None:
        of_parts = (slice(self._outputs, None), change @ self._parts[:, columns].T)
        for where, own in ((columns, change), of_parts):
            self._output_squares[:, where] += own * own
            step = np.float32(_OUTPUT_RATE) * own / np.sqrt(self._output_squares[:, where])
            self._output[:, where] -= step
        self._whole[:, columns] = whole = self._summed(columns)
        self._steps += 1
        recency = min(_RECENCY / self._steps * (self._outputs / whole.shape[1]), 1)
        self._mean[:, columns] += (whole - self._mean[:, columns]) * np.float32(recency)

    def trained(self) -> Trained:
        """Its output layer is a mean over the latest steps."""
        output, bias = self._mean[:-1].copy(), self._mean[-1].copy()
        network = Network(*quantize(self._input.final_weights()), self._slopes, output, bias)
        output_squares = self._output_squares[:, : self._outputs].copy()
        return Trained(network, History(self._steps, self._input.history().squares, output_squares))


def check_network(width: int, dropout: float) -> None:
    check_range("dropout", dropout, 0, 0.9)
    if width % 4 or not 4 <= width <= 4096:
        raise WordClassesError(f"`width` is {width}, but must be a multiple of 4, up to 4,096.")
