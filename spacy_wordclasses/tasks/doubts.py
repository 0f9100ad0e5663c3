"""What a component is unsure of, for choosing the records to label next."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.support.arrays import owners_of

_BITS = 18
BUCKETS = 2**_BITS  # of features, by their hashes
_SPREAD, _LARGEST_VALUE = np.uint64(0x9E3779B97F4A7C15), 1.5


class Doubts(NamedTuple):
    """Some guesses in a batch of Docs.

    Attributes:
        docs: The number of each one's Doc.
        present: The probability that there is anything to label there.
        wrong: The probability that the best guess is wrong.
        features: Gives guesses x BUCKETS, which takes time.
    """

    docs: np.ndarray
    present: np.ndarray
    wrong: np.ndarray
    features: Callable[[], csr_array]

    @property
    def weights(self) -> np.ndarray:
        return self.present * np.sqrt(np.maximum(self.wrong, 0))


def hashed_features(extractor: Extractor, scopes: Iterable[Scope]) -> csr_array:
    """Examples x BUCKETS: how much a label would teach of each feature, by its value."""
    tables = [csr_array((0, BUCKETS), dtype=np.float32)]
    for scope in scopes:
        blocks = list(zip(extractor.templates, extractor.fire(scope), strict=True))
        rows = np.concatenate([owners_of(fired.offsets) for _, fired in blocks])
        keys = np.concatenate([(fired.keys ^ own.salt) * _SPREAD for own, fired in blocks])
        values = np.concatenate([fired.values * (fired.keys != 0) for _, fired in blocks])
        columns = (keys >> np.uint64(64 - _BITS)).astype(np.int64)
        table = csr_array((values, (rows, columns)), shape=(len(scope.focus), BUCKETS))
        table.data = np.minimum(table.data, _LARGEST_VALUE) ** 2
        tables.append(table)
    return csr_array(vstack(tables, format="csr"))
