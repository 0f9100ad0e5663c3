"""The learners that are fitted to all their examples at once. Each example has one label."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.svm import LinearSVC

from spacy_wordclasses.learners import snow
from spacy_wordclasses.learners.descent import Descent
from spacy_wordclasses.learners.losses import log_loss
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import History, Trained
from spacy_wordclasses.learners.trigram import Backoff
from spacy_wordclasses.support import limits

Scorer = Trained | snow.Links | Backoff

_MOST_COMPETING, _GROUP_LABELS = 400, 128


class Recipe(NamedTuple):
    """How to fit a network by softmax regression. The `members` are trained apart, and averaged."""

    members: int
    width: int
    slope: float
    dropout: float
    epochs: int
    batch: int
    least_steps: int = 300  # small data gets more epochs


class Outputs(NamedTuple):
    """How the labels are related.

    Attributes:
        parts: Parts x labels, as for `Descent`.
        rivals: Labels x labels: which compete with each label.
    """

    parts: np.ndarray
    rivals: np.ndarray


NO_OUTPUTS = Outputs(np.zeros((0, 0)), np.zeros((0, 0), bool))


class Problem(NamedTuple):
    rows: Rows
    labels: np.ndarray
    features: int
    outputs: Outputs

    @property
    def n_labels(self) -> int:
        return len(self.outputs.rivals)


def fit_svm(problem: Problem) -> Trained:
    """A linear SVM for each label against the rest. A label without examples never wins."""
    weights = np.zeros((problem.features, problem.n_labels), np.float32)
    bias, present = np.full(problem.n_labels, -100.0), np.unique(problem.labels)
    bias[present] = 0
    if len(present) > 1 and problem.features:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            svm = LinearSVC(C=0.1, dual=True, tol=0.01, random_state=0)
            svm.fit(problem.rows.to_sparse(problem.features), problem.labels)
        signs = np.array([-1, 1]) if len(present) == 2 else 1
        weights[:, present], bias[present] = svm.coef_.T * signs, svm.intercept_ * signs
    return Trained(Network.linear(weights, bias), History())


def _steps(
    labels: np.ndarray, n_labels: int, batch: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray | None]]:
    """An epoch's batches of examples, each with the labels that compete in it if not all do.

    Very many labels are dealt into groups, anew in each epoch. Neighbours such as 0 and 1 stay
    together. A softmax within a random group has the same best weights as one over all.
    """
    order = rng.permutation(len(labels))
    if n_labels <= _MOST_COMPETING:
        return [(part, None) for part in np.array_split(order, -(-len(order) // batch))]
    n_groups, steps = -(-n_labels // _GROUP_LABELS), []
    groups = (rng.permutation(n_labels // 2 + 1) % n_groups)[np.arange(n_labels) // 2]
    for group in np.unique(groups[labels]).tolist():
        own, columns = order[groups[labels[order]] == group], np.flatnonzero(groups == group)
        steps += [(part, columns) for part in np.array_split(own, -(-len(own) // batch))]
    return [steps[number] for number in rng.permutation(len(steps))]


def fit_network(
    problem: Problem, recipe: Recipe, rng: np.random.Generator, start: Trained | None = None
) -> Trained:
    """Members train side by side, each with its own random numbers."""
    rows, labels, features, (parts, rivals) = problem
    steps, all_compete = -(-rows.size // recipe.batch), rivals.all()
    shape: Any = {"width": recipe.width, "slope": recipe.slope, "dropout": recipe.dropout}

    def fit_member(rng: np.random.Generator) -> Trained:
        trainer = Descent(features, parts, rng=rng, start=start, **shape)
        for _ in range(max(recipe.epochs, recipe.least_steps // steps) if steps else 0):
            for part, columns in _steps(labels, problem.n_labels, recipe.batch, rng):
                gold = labels[part]
                allowed = None if all_compete else rivals[gold]
                if columns is not None:
                    gold = np.searchsorted(columns, gold)
                    allowed = None if allowed is None else allowed[:, columns]
                trainer.learn(rows.pick(part), log_loss(gold, allowed), columns)
        return trainer.trained()

    with ThreadPoolExecutor(limits.thread_count(None)) as pool:
        return Trained.mean(list(pool.map(fit_member, rng.spawn(recipe.members))))


class Learner(NamedTuple):
    """One way to fit a `scorer`. Only a learner that `resumes` takes a `start`."""

    fit: Callable[[Problem, Recipe, np.random.Generator, Any], Scorer]
    scorer: type[Scorer]
    resumes: bool = False


def _counting(fit: Callable[[Rows, np.ndarray, int, int], Scorer]) -> Callable[..., Scorer]:
    return lambda problem, *_: fit(problem.rows, problem.labels, problem.features, problem.n_labels)


def _winnow(problem: Problem, *_: Any) -> snow.Links:
    return snow.fit_winnow(problem.rows, problem.labels, problem.features, problem.outputs.rivals)


NETWORK = Learner(fit_network, Trained, resumes=True)
SVM = Learner(lambda problem, *_: fit_svm(problem), Trained)
WINNOW = Learner(_winnow, snow.Links)
NAIVE_BAYES = Learner(_counting(snow.fit_naive_bayes), snow.Links)
MAJORITY = Learner(_counting(snow.fit_majority), snow.Links)
TRIGRAM = Learner(_counting(Backoff.fit), Backoff)
