"""A scorer over sparse rows: linear, or with one hidden layer."""

from typing import NamedTuple

import numpy as np

from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.support.jit import inline, kernel


@inline
def add_row(total: np.ndarray, row: np.ndarray, factor: np.float32) -> None:
    for k in range(len(total)):
        total[k] += factor * np.float32(row[k])


@kernel
def sum_rows(rows: Rows, weights: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Examples x width: the sum over a row's features of value * scales[id] * weights[id]."""
    starts, ends, ids, values = rows
    totals = np.zeros((len(starts), weights.shape[1]), np.float32)
    for i in range(len(starts)):
        total, entry = totals[i], starts[i]
        while entry + 4 <= ends[i]:  # four at once, so that their cache misses overlap
            a, b, c, d = ids[entry], ids[entry + 1], ids[entry + 2], ids[entry + 3]
            va, vb = values[entry] * scales[a], values[entry + 1] * scales[b]
            vc, vd = values[entry + 2] * scales[c], values[entry + 3] * scales[d]
            wa, wb, wc, wd = weights[a], weights[b], weights[c], weights[d]
            for k in range(len(total)):
                total[k] += (va * np.float32(wa[k]) + vb * np.float32(wb[k])) + (
                    vc * np.float32(wc[k]) + vd * np.float32(wd[k])
                )
            entry += 4
        for rest in range(entry, ends[i]):
            add_row(total, weights[ids[rest]], values[rest] * scales[ids[rest]])
    return totals


@kernel
def score_totals(
    totals: np.ndarray, slopes: np.ndarray, output: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """Examples x outputs: max(totals, totals * slopes) @ output + bias; or totals + bias."""
    scores = np.empty((len(totals), len(bias)), np.float32)
    for i in range(len(totals)):
        score_total(scores[i], totals[i], slopes, output, bias)
    return scores


@inline
def score_total(
    scores: np.ndarray, total: np.ndarray, slopes: np.ndarray, output: np.ndarray, bias: np.ndarray
) -> None:
    for k in range(len(scores)):
        scores[k] = bias[k] if len(output) else bias[k] + total[k]
    for unit in range(0, len(output), 4):
        a, b = (
            max(total[unit], total[unit] * slopes[unit]),
            max(total[unit + 1], total[unit + 1] * slopes[unit + 1]),
        )
        c, d = (
            max(total[unit + 2], total[unit + 2] * slopes[unit + 2]),
            max(total[unit + 3], total[unit + 3] * slopes[unit + 3]),
        )
        wa, wb, wc, wd = output[unit], output[unit + 1], output[unit + 2], output[unit + 3]
        for k in range(len(scores)):
            scores[k] += (a * wa[k] + b * wb[k]) + (c * wc[k] + d * wd[k])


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
    def linear(cls, weights: np.ndarray, bias: np.ndarray) -> "Network":
        nothing = np.zeros((0, len(bias)), np.float32)
        small, scales = quantize(np.ascontiguousarray(weights, np.float32))
        return cls(small, scales, np.zeros(0, np.float32), nothing, bias.astype(np.float32))

    @classmethod
    def mean(cls, networks: list["Network"]) -> "Network":
        """One network whose scores are the mean of theirs. They must have hidden layers."""
        weights = quantize(np.hstack([network.float_weights() for network in networks]))
        _, _, slopes, outputs, biases = zip(*networks, strict=True)
        output = np.vstack(outputs) / np.float32(len(networks))
        return cls(*weights, np.concatenate(slopes), output, np.mean(biases, axis=0))

    def totals(self, rows: Rows) -> np.ndarray:
        return sum_rows(rows, self.weights, self.scales)

    def scores(self, rows: Rows) -> np.ndarray:
        return score_totals(self.totals(rows), self.slopes, self.output, self.bias)

    def float_weights(self) -> np.ndarray:
        return self.weights * self.scales[:, None]

    def to_archive(self, archive: Archive, name: str) -> None:
        archive.arrays |= {f"{name}.{part}": array for part, array in self._asdict().items()}

    @classmethod
    def from_archive(cls, archive: Archive, name: str, features: int, outputs: int) -> "Network":
        network = cls(*(archive.arrays[f"{name}.{part}"] for part in cls._fields))
        hidden = len(network.output)
        shapes = [(features, hidden or outputs), (features,), (hidden,), (hidden, outputs)]
        require([array.shape for array in network] == [*shapes, (outputs,)], name)
        require(hidden % 4 == 0, name)
        return network
