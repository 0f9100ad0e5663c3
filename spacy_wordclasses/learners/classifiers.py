"""Fitting a Network to examples that each have one label."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trainers import Descent, log_loss


def fit_svm(rows: Rows, labels: np.ndarray, features: int, outputs: int) -> Network:
    """A linear SVM for each label against the rest. A label without examples never wins."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    weights, bias = np.zeros((features, outputs), np.float32), np.full(outputs, -100.0)
    present = np.unique(labels)
    if len(present) < 2 or not features:
        bias[present] = 0
        return Network.linear(weights, bias)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        svm = LinearSVC(C=0.1, dual=True, tol=0.01, random_state=0)
        svm.fit(rows.to_sparse(features), labels)
    signs = np.array([-1, 1]) if len(present) == 2 else 1
    weights[:, present], bias[present] = svm.coef_.T * signs, svm.intercept_ * signs
    return Network.linear(weights, bias)


class Recipe(NamedTuple):
    """How to fit by softmax regression. The `members` are trained apart, and averaged."""

    members: int
    width: int
    slope: float
    dropout: float
    epochs: int
    batch: int
    least_steps: int = 300  # small data gets more epochs


_TUNING = Recipe(members=1, width=0, slope=0, dropout=0.2, epochs=3, batch=32, least_steps=0)


def fit_network(
    recipe: Recipe,
    rows: Rows,
    labels: np.ndarray,
    features: int,
    parts: np.ndarray,
    rng: np.random.Generator,
    *,
    rivals: np.ndarray | None = None,
    start: Network | None = None,
) -> Network:
    """`parts` is as for Descent. `rivals`, labels x labels, says which compete with each label."""
    steps, members = -(-rows.size // recipe.batch), []
    shape: Any = {"width": recipe.width, "slope": recipe.slope, "dropout": recipe.dropout}
    for _ in range(recipe.members):
        trainer = Descent(features, parts, rng=rng, start=start, **shape)
        for _ in range(max(recipe.epochs, recipe.least_steps // steps) if steps else 0):
            for part in np.array_split(rng.permutation(rows.size), steps):
                gold = labels[part]
                allowed = None if rivals is None else rivals[gold]
                trainer.learn(rows.pick(part), log_loss(gold, allowed))
        members.append(trainer.network())
    return Network.mean(members)


def tune_network(
    network: Network,
    rows: Rows,
    labels: np.ndarray,
    features: int,
    rng: np.random.Generator,
    rivals: np.ndarray | None = None,
) -> Network:
    """A trained network after a few more epochs, on examples that may have new features."""
    no_parts = np.zeros((0, len(network.bias)))
    return fit_network(_TUNING, rows, labels, features, no_parts, rng, rivals=rivals, start=network)
