"""Losses for examples that each have one label. A gold label of -1 teaches nothing."""

from collections.abc import Callable

import numpy as np

from spacy_wordclasses.learners.network import softmax

# From scores, examples x outputs, to the loss and its gradient by those scores.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


def log_loss(gold: np.ndarray, allowed: np.ndarray | None = None) -> Loss:
    """Softmax over all outputs, or over those `allowed`."""

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = softmax(scores if allowed is None else np.where(allowed, scores, -np.inf))
        cells = (np.arange(len(gold)), gold)
        value = -np.log(gradient[cells][gold >= 0] + 1e-30).sum()
        gradient[cells] -= 1
        gradient[gold < 0] = 0
        return float(value), gradient

    return loss


def mistakes(gold: np.ndarray, guesses: np.ndarray, outputs: int) -> tuple[float, np.ndarray]:
    """The perceptron's loss and gradient."""
    wrong = np.flatnonzero((gold != guesses) & (gold >= 0))
    gradient = np.zeros((len(gold), outputs), np.float32)
    gradient[wrong, guesses[wrong]], gradient[wrong, gold[wrong]] = 1, -1
    return float(len(wrong)), gradient


def perceptron_loss(gold: np.ndarray) -> Loss:
    return lambda scores: mistakes(gold, scores.argmax(axis=1), scores.shape[1])


def among_rows(loss: Loss, sizes: np.ndarray) -> Loss:
    """For a model with one output, whose examples each choose among a run of `sizes` rows."""
    present = np.arange(sizes.max()) < sizes[:, None]

    def ranking_loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        table = np.full(present.shape, -np.inf, np.float32)
        table[present] = scores[:, 0]
        value, gradient = loss(table)
        return value, gradient[present][:, None]

    return ranking_loss
