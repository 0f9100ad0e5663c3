"""The one judge of every inducer. It shares no code with the package."""

from collections import Counter
from pathlib import Path

import numpy as np
import smart_open
from numpy.typing import NDArray


def read_lines(path: Path) -> list[list[str]]:
    """The tokens of each line of a tokenized file."""
    with smart_open.open(path, encoding="utf-8") as file:
        return [line.split() for line in file]


class Judge:
    """Scores classes over the words seen `min_count` times in `train`.

    Context `i` is word `i` on the left, and context `len(words) + i` is word `i` on the right.
    """

    def __init__(self, train: Path, heldout: Path, min_count: int = 5) -> None:
        self.min_count = min_count
        self.lines = read_lines(train)
        counts = Counter(word for line in self.lines for word in line)
        self.words = sorted(word for word, count in counts.items() if count >= min_count)
        self.index = {word: row for row, word in enumerate(self.words)}
        self.train = self._bigrams(self.lines)
        self.heldout = self._bigrams(read_lines(heldout))

    def _bigrams(self, lines: list[list[str]]) -> NDArray[np.int64]:
        rows = np.array([self.index.get(word, -1) for line in lines for word in [*line, ""]])
        pairs = np.stack([rows[:-1], rows[1:]])
        return pairs[:, (pairs >= 0).all(axis=0)]

    def events(self, bigrams: NDArray[np.int64]) -> NDArray[np.int64]:
        """Words and contexts, shape (2, events): each bigram is an event for both its words."""
        first, second = bigrams
        return np.concatenate([[second, first], [first, second + len(self.words)]], axis=1)

    def perplexity(self, theta: NDArray[np.floating], phi: NDArray[np.floating]) -> float:
        """Held-out perplexity of P(context | word), from words x K and contexts x K tables."""
        words, contexts = self.events(self.heldout)
        totals = theta @ phi.sum(axis=0, dtype=np.float64)
        log_likelihood = 0.0
        for part in np.array_split(np.arange(len(words)), 64):
            joint = (theta[words[part]] * phi[contexts[part]]).sum(axis=1, dtype=np.float64)
            log_likelihood += np.log(joint / totals[words[part]]).sum()
        return float(np.exp(-log_likelihood / len(words)))

    def bits(self, classes: dict[str, str]) -> float:
        """Mutual information of adjacent classes in the training text."""
        names, ids = np.unique([classes.get(word, "") for word in self.words], return_inverse=True)
        joint = np.zeros((len(names), len(names)))
        np.add.at(joint, tuple(ids[self.train]), 1 / self.train.shape[1])
        independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        seen = joint > 0
        return float((joint[seen] * np.log2(joint[seen] / independent[seen])).sum())
