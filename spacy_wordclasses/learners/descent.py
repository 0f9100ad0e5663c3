"""Training a Network that has a hidden layer."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.learners.linear import ASSUMED_SQUARES, FIRST_SQUARES, AdaGrad
from spacy_wordclasses.learners.losses import Loss
from spacy_wordclasses.learners.network import Network, quantize
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.sums import add_row
from spacy_wordclasses.learners.trained import History, Trained
from spacy_wordclasses.support.arrays import mix
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.support.jit import inline, kernel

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


class _OutputLayer(NamedTuple):
    """Each row has a weight for each hidden unit, and a bias.

    Attributes:
        own, squares: For each output and then each part: its weights, and AdaGrad's sums.
        whole, mean: For each output: its own weights plus its parts', and their running mean.
        offsets, parts, shares: Each output's parts, as sparse rows.
    """

    own: np.ndarray
    squares: np.ndarray
    whole: np.ndarray
    mean: np.ndarray
    offsets: np.ndarray
    parts: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, own: np.ndarray, squares: np.ndarray, parts: np.ndarray) -> _OutputLayer:
        own, squares = (np.ascontiguousarray(array, np.float32) for array in (own, squares))
        whole, mean = np.empty((2, parts.shape[1], own.shape[1]), np.float32)
        rows = csr_array(parts.T, dtype=np.float32)
        layer = cls(own, squares, whole, mean, rows.indptr, rows.indices, rows.data)
        _sum_parts(layer, np.arange(len(whole)))
        mean[:] = whole
        return layer


@kernel
def _sum_parts(layer: _OutputLayer, outputs: np.ndarray) -> None:
    """Bring `whole` up to date for some outputs."""
    for output in outputs:
        whole = layer.whole[output]
        for k in range(len(whole)):
            whole[k] = layer.own[output, k]
        for entry in range(layer.offsets[output], layer.offsets[output + 1]):
            add_row(whole, layer.own[len(layer.whole) + layer.parts[entry]], layer.shares[entry])


@inline
def _step(weights: np.ndarray, squares: np.ndarray, change: np.ndarray) -> None:
    for k in range(len(weights)):
        squares[k] += change[k] * change[k]
        weights[k] -= np.float32(_OUTPUT_RATE) * change[k] / np.sqrt(squares[k])


@kernel
def _correct_output(
    layer: _OutputLayer, outputs: np.ndarray, change: np.ndarray, recency: np.float32
) -> None:
    """An AdaGrad step for some outputs, given the gradient of each, and for all the parts."""
    own, squares, whole, mean, offsets, parts, shares = layer
    of_parts = np.zeros((len(own) - len(whole), own.shape[1]), np.float32)
    for row, output in enumerate(outputs):
        _step(own[output], squares[output], change[row])
        for entry in range(offsets[output], offsets[output + 1]):
            add_row(of_parts[parts[entry]], change[row], shares[entry])
    for part in range(len(of_parts)):
        _step(own[len(whole) + part], squares[len(whole) + part], of_parts[part])
    _sum_parts(layer, outputs)
    for output in outputs:
        for k in range(own.shape[1]):
            mean[output, k] += (whole[output, k] - mean[output, k]) * recency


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
            self.add_outputs(len(self._layer.whole), parts)
        self.grow(features)

    def _begin(self, features: int, parts: np.ndarray, width: int, slope: float) -> None:
        self._input = AdaGrad(np.zeros((features, width), np.float32), rate=_RATE)
        self._slopes, self._steps = np.full(width, slope, np.float32), 0
        own = np.pad(self._rng.normal(0, _SPREAD, (width, sum(parts.shape))).T, [(0, 0), (0, 1)])
        self._layer = _OutputLayer.of(own, np.full_like(own, FIRST_SQUARES), parts)

    def _resume(self, start: Trained) -> None:
        network, history = start
        self._input = AdaGrad(network.float_weights(), history, rate=_RATE)
        self._slopes, own = network.slopes, np.vstack([network.output, network.bias]).T
        if history.output_squares is None:
            squares, self._steps = np.full_like(own, ASSUMED_SQUARES), _RELEARNING_STEPS
        else:
            squares, self._steps = history.output_squares.T, history.steps
        self._layer = _OutputLayer.of(own, squares, np.zeros((0, len(own))))

    def grow(self, features: int) -> None:
        self._input.grow(features)

    def add_outputs(self, place: int, parts: np.ndarray) -> None:
        """Insert outputs at `place`, up to as many as `parts` has. The parts begin again at 0."""
        old, outputs = self._layer, len(self._layer.whole)
        places, new = [place] * (parts.shape[1] - outputs), np.zeros(old.own.shape[1])
        new[-1] = _NEW_BIAS
        squares = np.insert(old.squares[:outputs], places, FIRST_SQUARES, axis=0)
        own = np.pad(np.insert(old.whole, places, new, axis=0), [(0, len(parts)), (0, 0)])
        squares = np.vstack([squares, parts @ squares + FIRST_SQUARES])
        self._layer = _OutputLayer.of(own, squares, parts)
        self._layer.mean[:] = np.insert(old.mean, places, new, axis=0)
        self._steps = min(self._steps, _RELEARNING_STEPS) if places else self._steps

    def learn(self, rows: Rows, loss: Loss, columns: np.ndarray | None = None) -> float:
        """With `columns`, only those outputs are scored, and only they take time."""
        layer, whole = self._layer, self._layer.whole
        if columns is None:
            columns = np.arange(len(whole))
        else:
            _sum_parts(layer, columns := columns.astype(np.int64))
            whole = whole[columns]
        rows = drop_features(rows, float(self._dropout), int(self._rng.integers(2**62)))
        totals = self._input.scores(rows)
        gate = np.where(totals >= 0, np.float32(1), self._slopes)
        hidden = np.ones((len(totals), whole.shape[1]), np.float32)  # the last is for the bias
        np.multiply(totals, gate, out=hidden[:, :-1])
        value, gradient = loss(hidden @ whole.T)
        self._input.correct(rows, gradient @ whole[:, :-1] * gate)
        self._steps += 1
        recency = min(_RECENCY / self._steps * (len(layer.whole) / len(columns)), 1)
        _correct_output(layer, columns, gradient.T @ hidden, np.float32(recency))
        return value

    def trained(self) -> Trained:
        """Its output layer is a mean over the latest steps."""
        mean = self._layer.mean
        output, bias = mean[:, :-1].T.copy(), mean[:, -1].copy()
        network = Network(*quantize(self._input.final_weights()), self._slopes, output, bias)
        output_squares = self._layer.squares[: len(mean)].T.copy()
        return Trained(network, History(self._steps, self._input.history().squares, output_squares))


def check_network(width: int, dropout: float) -> None:
    check_range("dropout", dropout, 0, 0.9)
    if width % 4 or not 4 <= width <= 4096:
        raise WordClassesError(f"`width` is {width}, but must be a multiple of 4, up to 4,096.")
