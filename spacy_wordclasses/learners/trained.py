"""A trained network, with what further training needs to know."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.storage.archive import Archive, require

_FRESH_SQUARES, _FRESH_OUTPUT_SQUARES, _NEW_SPREAD = 10, 1, 0.05


class History(NamedTuple):
    """How much training some weights have had, which sets the size of further steps.

    Format version 1 has none of it.

    Attributes:
        steps: How many steps the weights are a mean over.
        squares: AdaGrad's sum of squared gradients for each feature.
        output_squares: The same for the output layer: hidden units and a bias, by outputs.
    """

    steps: int = 0
    squares: np.ndarray | None = None
    output_squares: np.ndarray | None = None

    def to_archive(self, archive: Archive, name: str) -> None:
        archive.meta[f"{name}.steps"] = self.steps
        for part, sums in (("squares", self.squares), ("output_squares", self.output_squares)):
            if sums is not None:  # to the nearest quarter of a doubling
                codes = np.clip(np.rint(4 * np.log2(sums)), -128, 127)
                archive.arrays[f"{name}.{part}"] = codes.astype(np.int8)

    @classmethod
    def from_archive(
        cls, archive: Archive, name: str, features: int, output_shape: tuple[int, ...] = ()
    ) -> History:
        def sums(part: str, shape: tuple[int, ...]) -> np.ndarray | None:
            if (codes := archive.arrays.get(f"{name}.{part}")) is None:
                return None
            require(codes.shape == shape, part)
            return np.exp2(codes / np.float32(4), dtype=np.float32)

        steps = archive.meta.get(f"{name}.steps", 0)
        return cls(steps, sums("squares", (features,)), sums("output_squares", output_shape))


class Trained(NamedTuple):
    network: Network
    history: History

    @classmethod
    def mean(cls, members: list[Trained]) -> Trained:
        """One network whose scores are the mean of theirs, and which moves as much in a step."""
        networks, histories = zip(*members, strict=True)
        squares = np.mean([history.squares for history in histories], axis=0) / len(members)
        hidden = [history.output_squares[:-1] * len(members) ** 2 for history in histories]
        output_squares = np.vstack([*hidden, histories[0].output_squares[-1]])
        history = History(histories[0].steps, squares, output_squares)
        return cls(Network.mean(list(networks)), history)

    def adapted(
        self, same: np.ndarray, share: float, rng: np.random.Generator, extra: int = 0
    ) -> Trained:
        """A start for other labels or another domain, from which steps are large again.

        Args:
            same: Labels x new labels: which are the same. Any other begins as the mean of all.
            share: What the output layer is scaled by.
            extra: How many outputs follow the labels' in both.
        """
        sources = block_diag(np.where(same.any(axis=0), same, 1 / len(same)), np.eye(extra))
        network, mix = self.network, (share * sources).astype(np.float32)
        output, is_new = network.output @ mix, np.pad(~same.any(axis=0), (0, extra))
        output += rng.normal(0, _NEW_SPREAD, output.shape).astype(np.float32) * is_new
        squares = np.full(len(network.weights), _FRESH_SQUARES, np.float32)
        output_squares = np.full((len(output) + 1, mix.shape[1]), _FRESH_OUTPUT_SQUARES, np.float32)
        network = network._replace(output=output, bias=network.bias @ mix)
        return Trained(network, History(0, squares, output_squares))

    def scores(self, rows: Rows) -> np.ndarray:
        return self.network.scores(rows)

    def to_archive(self, archive: Archive, name: str) -> None:
        self.network.to_archive(archive, name)
        self.history.to_archive(archive, name)

    @classmethod
    def from_archive(cls, archive: Archive, name: str, features: int, outputs: int) -> Trained:
        network = Network.from_archive(archive, name, features, outputs)
        shape = (len(network.output) + 1, outputs)
        return cls(network, History.from_archive(archive, name, features, shape))
