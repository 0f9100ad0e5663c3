"""A scorer over sparse rows: linear, or with one hidden layer."""

from typing import NamedTuple

import numpy as np

from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.sums import expect_row, weighted_sum
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.support.jit import inline, kernel
from spacy_wordclasses.support.lanes import LANES, load, spread, store


@kernel
def sum_rows(rows: Rows, weights: np.ndarray, scales: np.ndarray | None = None) -> np.ndarray:
    """Examples x width: the sum over a row's features of value * scales[id] * weights[id]."""
    starts, ends, ids, values = rows
    totals = np.empty((len(starts), weights.shape[1]), np.float32)
    zeros = np.zeros(weights.shape[1], np.float32)
    for i in range(len(starts)):
        after = min(i + 1, len(starts) - 1)
        for feature in ids[starts[after] : ends[after]]:
            expect_row(weights, feature)
        own, factors = ids[starts[i] : ends[i]], values[starts[i] : ends[i]]
        if scales is not None:
            factors = factors.copy()
            for entry in range(len(own)):
                factors[entry] *= scales[own[entry]]
        weighted_sum(totals[i], zeros, weights, own, factors)
    return totals


@inline
def activate(hidden: np.ndarray, total: np.ndarray, slopes: np.ndarray) -> None:
    """`hidden` may be `total` itself."""
    whole = len(slopes) - len(slopes) % LANES
    for k in range(0, whole, LANES):
        store(hidden, k, max(load(total, k), load(total, k) * load(slopes, k)))
    for k in range(whole, len(slopes)):
        hidden[k] = max(total[k], total[k] * slopes[k])


@kernel
def score_totals(
    totals: np.ndarray, slopes: np.ndarray, output: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """Examples x outputs: max(totals, totals * slopes) @ output + bias.

    BLAS would wake its threads, and make an example's scores depend on its batch.
    """
    n, outputs = len(totals), len(bias)
    scores, units = np.empty((n, outputs), np.float32), np.arange(len(output))
    hidden = np.empty((4, len(output)), np.float32)
    for i in range(0, n, 4):  # four examples share each load
        a, b, c, d = examples = i, min(i + 1, n - 1), min(i + 2, n - 1), min(i + 3, n - 1)
        for place, example in enumerate(examples):
            activate(hidden[place], totals[example], slopes)
            if outputs < LANES:
                weighted_sum(scores[example], bias, output, units, hidden[place])
        for start in range(0, outputs if outputs >= LANES else 0, LANES):
            k = min(start, outputs - LANES)
            sum_a = sum_b = sum_c = sum_d = load(bias, k)
            for unit in range(len(output)):
                weights = load(output, unit * outputs + k)
                sum_a = sum_a + spread(hidden[0, unit]) * weights
                sum_b = sum_b + spread(hidden[1, unit]) * weights
                sum_c = sum_c + spread(hidden[2, unit]) * weights
                sum_d = sum_d + spread(hidden[3, unit]) * weights
            store(scores, a * outputs + k, sum_a)
            store(scores, b * outputs + k, sum_b)
            store(scores, c * outputs + k, sum_c)
            store(scores, d * outputs + k, sum_d)
    return scores


@kernel
def quantize(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row as bytes from -127 to 127, and the scale that restores it."""
    small, scales = np.empty(weights.shape, np.int8), np.empty(len(weights), np.float32)
    for row in range(len(weights)):
        largest = np.float32(1e-12)
        for k in range(weights.shape[1]):
            largest = max(largest, abs(weights[row, k]))
        scales[row] = largest / np.float32(127)
        for k in range(weights.shape[1]):
            small[row, k] = np.int32(np.rint(weights[row, k] * (np.float32(127) / largest)))
    return small, scales


def softmax(scores: np.ndarray) -> np.ndarray:
    probs = np.exp(scores - scores.max(axis=1, keepdims=True))
    return probs / probs.sum(axis=1, keepdims=True)


class Network(NamedTuple):
    """What any of the learners leaves for prediction.

    Attributes:
        weights: Features x width, as bytes; `scales` has each row's unit.
        slopes: Of each hidden unit, below zero.
        output: Width x outputs. Empty for a linear model, whose width is its outputs.
    """

    weights: np.ndarray
    scales: np.ndarray
    slopes: np.ndarray
    output: np.ndarray
    bias: np.ndarray

    @classmethod
    def linear(cls, weights: np.ndarray, bias: np.ndarray) -> Network:
        nothing = np.zeros((0, len(bias)), np.float32)
        small, scales = quantize(np.ascontiguousarray(weights, np.float32))
        return cls(small, scales, np.zeros(0, np.float32), nothing, bias.astype(np.float32))

    @classmethod
    def mean(cls, networks: list[Network]) -> Network:
        """One network whose scores are the mean of theirs. They must have hidden layers."""
        weights = quantize(np.hstack([network.float_weights() for network in networks]))
        _, _, slopes, outputs, biases = zip(*networks, strict=True)
        output = np.vstack(outputs) / np.float32(len(networks))
        return cls(*weights, np.concatenate(slopes), output, np.mean(biases, axis=0))

    def totals(self, rows: Rows) -> np.ndarray:
        return sum_rows(rows, self.weights, self.scales)

    def scores(self, rows: Rows) -> np.ndarray:
        return self.scores_from(self.totals(rows))

    def scores_from(self, totals: np.ndarray) -> np.ndarray:
        if not len(self.output):
            return totals + self.bias
        return score_totals(totals, self.slopes, self.output, self.bias)

    def float_weights(self) -> np.ndarray:
        return self.weights * self.scales[:, None]

    def to_archive(self, archive: Archive, name: str) -> None:
        archive.arrays |= {f"{name}.{part}": array for part, array in self._asdict().items()}

    @classmethod
    def from_archive(cls, archive: Archive, name: str, features: int, outputs: int) -> Network:
        network = cls(*(archive.arrays[f"{name}.{part}"] for part in cls._fields))
        hidden = len(network.output)
        shapes = [(features, hidden or outputs), (features,), (hidden,), (hidden, outputs)]
        require([array.shape for array in network] == [*shapes, (outputs,)], name)
        require(hidden % 4 == 0, name)
        return network
