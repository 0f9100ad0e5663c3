"""Fitting a Network to examples that each have one label."""

import warnings

import numpy as np

from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trainers import Descent, log_loss

_LEAST_STEPS = 300  # small data gets more epochs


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


def fit_network(
    trainer: Descent,
    rows: Rows,
    labels: np.ndarray,
    *,
    epochs: int,
    batch: int,
    rng: np.random.Generator,
    rivals: np.ndarray | None = None,
) -> Network:
    """Softmax regression. `rivals`, labels x labels, says which compete with each true label."""
    steps = -(-rows.size // batch)
    for _ in range(max(epochs, _LEAST_STEPS // steps) if steps else 0):
        for part in np.array_split(rng.permutation(rows.size), steps):
            gold = labels[part]
            trainer.learn(rows.pick(part), log_loss(gold, None if rivals is None else rivals[gold]))
    return trainer.network()
