"""SNoW's sparse network (Even-Zohar and Roth 2000, section 3), with Winnow or naive Bayes.

A feature is linked to a target only if it occurred in that target's examples, so an example
costs as much as its active features have links. The constants are those of SNoW 3.1.4.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.support.jit import kernel
from spacy_wordclasses.support.tables import membership

PROMOTION, DEMOTION, THRESHOLD, CYCLES = 1.35, 0.8, 4.0, 2
ELIGIBILITY = 2  # positive examples before a link is made
UNSEEN = -15.0  # naive Bayes's log probability of a feature that a target never had


def _active(rows: Rows, features: int) -> csr_array:
    """Features are either active or not, whatever their values."""
    matrix = rows.to_sparse(features)
    matrix.data[:] = 1
    return matrix


def cooccurrences(active: csr_array, labels: np.ndarray, targets: int) -> csr_array:
    """Features x targets: in how many of the target's examples the feature is active."""
    counts = csr_array(active.T @ membership(labels, targets), dtype=np.float32)
    counts.sort_indices()
    return counts


class Links(NamedTuple):
    """A target's activation is its bias plus the weights of its links to active features."""

    weights: csr_array  # features x targets
    bias: np.ndarray

    def scores(self, rows: Rows) -> np.ndarray:
        return (_active(rows, self.weights.shape[0]) @ self.weights).toarray() + self.bias

    def to_archive(self, archive: Archive, name: str) -> None:
        archive.put_sparse(name, self.weights, self.weights.data)
        archive.arrays[f"{name}.bias"] = self.bias

    @classmethod
    def from_archive(cls, archive: Archive, name: str, features: int, outputs: int) -> Links:
        bias = archive.arrays[f"{name}.bias"]
        require(bias.shape == (outputs,), name)
        return cls(archive.sparse(name, (features, outputs)), bias)


@kernel
def _winnow_cycle(
    example_offsets: np.ndarray,
    active: np.ndarray,
    labels: np.ndarray,
    rivals: np.ndarray,
    link_offsets: np.ndarray,
    link_targets: np.ndarray,
    weights: np.ndarray,
    sightings: np.ndarray,
    bias: np.ndarray,
    first_weight: float,
) -> None:
    """One pass. A link's weight is 0 until its feature has had ELIGIBILITY positive examples."""
    factors = np.empty(len(bias))
    for example, label in enumerate(labels):
        features = active[example_offsets[example] : example_offsets[example + 1]]
        activations, mistaken = bias.copy(), False
        for feature in features:
            for link in range(link_offsets[feature], link_offsets[feature + 1]):
                if link_targets[link] == label:
                    sightings[link] += 1
                    if sightings[link] == ELIGIBILITY:
                        weights[link] = first_weight
                activations[link_targets[link]] += weights[link]
        for target in range(len(bias)):
            factors[target] = 1
            if rivals[label, target] and (activations[target] > THRESHOLD) != (target == label):
                factors[target], mistaken = PROMOTION if target == label else DEMOTION, True
                bias[target] *= factors[target]
        if mistaken:
            for feature in features:
                for link in range(link_offsets[feature], link_offsets[feature + 1]):
                    weights[link] *= factors[link_targets[link]]


def fit_winnow(rows: Rows, labels: np.ndarray, features: int, rivals: np.ndarray) -> Links:
    """An example is positive for its target, and negative for that target's `rivals`."""
    active = _active(rows, features)
    links = cooccurrences(active, labels, len(rivals))
    links.data[links.data < ELIGIBILITY] = 0
    links.eliminate_zeros()
    first = 3 * THRESHOLD / (active.nnz / max(rows.size, 1) + 1)
    weights, sightings = np.zeros(links.nnz), np.zeros(links.nnz, np.int64)
    bias = np.full(len(rivals), first)
    for _ in range(CYCLES):
        examples = (active.indptr, active.indices, labels, rivals)
        _winnow_cycle(*examples, links.indptr, links.indices, weights, sightings, bias, first)
    links.data = weights.astype(np.float32)
    return Links(links, bias.astype(np.float32))


def _log_priors(labels: np.ndarray, targets: int) -> np.ndarray:
    return np.log(np.bincount(labels, minlength=targets) + 1e-6).astype(np.float32)


def fit_naive_bayes(rows: Rows, labels: np.ndarray, features: int, targets: int) -> Links:
    """Each link is log P(feature | target) less UNSEEN, which every target gets alike."""
    links = cooccurrences(_active(rows, features), labels, targets)
    priors = _log_priors(labels, targets)
    links.data = np.maximum(np.log(links.data) - priors[links.indices] - np.float32(UNSEEN), 0)
    return Links(links, priors)


def fit_majority(rows: Rows, labels: np.ndarray, features: int, targets: int) -> Links:
    return Links(csr_array((features, targets), dtype=np.float32), _log_priors(labels, targets))
