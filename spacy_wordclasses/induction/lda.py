"""LDA over weighted cells, by collapsed variational inference that keeps one number a cell."""

from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
from scipy.sparse import csr_array, vstack

from spacy_wordclasses.classes.lda import rounded
from spacy_wordclasses.induction.lda_kernels import (
    Tiles,
    advance,
    gather_entries,
    place_cells,
    sweep,
)
from spacy_wordclasses.storage.checkpoint import Checkpoint
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.arrays import offsets_of
from spacy_wordclasses.support.lanes import LANES, aligned_zeros
from spacy_wordclasses.support.progress import progress_bar
from spacy_wordclasses.support.tables import in_parts

ALPHA, BETA = 0.05, 0.01
MAX_PASSES = 100

# The classes take shape among the commonest words and contexts, where passes are cheap and the
# evidence is good. These are the shares of the cells in the passes before the first whole one.
_WARM_UP = (0.1,) * 14 + (0.25,) * 5 + (0.5,) * 3
_LEAST_CELLS = 50_000
_TRIAL_WORK, _MOST_TRIALS = 2_000_000, 24  # the work is in cells times classes
_FIRST_NORM = 1e9  # so large that the first pass takes no share out
# In nats an event, from one pass to the next. On a very large table the many passes between these
# two lower held-out perplexity by only about 0.1%.
_TOLERANCE, _LOOSE_TOLERANCE, _VERY_LARGE = 1e-3, 4e-3, 20_000_000
_USUAL_PASSES = 12  # for the time left
_BLOCK_ROWS = 2048
_SMALLEST_COUNT = 0.01
_ENTRIES_A_ROW, _LEAST_ENTRIES = 11, 3_000_000  # what a model may keep


def _padded(k: int) -> int:
    return -(-k // LANES) * LANES


def lda_memory(cells: csr_array, k: int) -> int:
    return sum(cells.shape) * (8 * _padded(k) + 400) + 32 * cells.nnz


def _tile(
    cells: csr_array, places: np.ndarray, ranks: np.ndarray, n_groups: int, pool: Executor
) -> Tiles:
    """Two tiles that share neither their word group nor their context group can run at once."""

    def empty(size: int) -> Tiles:
        rarer, commoner = np.empty((2, size), np.uint32)
        offsets = np.full(n_groups**2 + 1, size)
        return Tiles(offsets, rarer, commoner, *np.empty((2, size), np.float32))

    groups, tiles = (ranks % n_groups).astype(np.uint8), empty(cells.nnz)
    word_groups = groups[: cells.shape[0]]
    firsts = offsets_of(np.bincount(word_groups, np.diff(cells.indptr), n_groups).astype(int))

    def place(group: int) -> None:
        own = np.flatnonzero(word_groups == group)
        layout = ((cells.indptr, cells.indices, cells.data), own, places, groups)
        sizes = np.zeros((n_groups, len(places)), cells.indptr.dtype)
        place_cells(*layout, sizes, empty(0))
        cursors = np.cumsum(sizes, dtype=sizes.dtype).reshape(sizes.shape)
        cursors += firsts.item(group) - sizes
        tiles.offsets[group * n_groups :][:n_groups] = cursors[:, 0]
        place_cells(*layout, cursors, tiles)

    list(pool.map(place, range(n_groups)))
    return tiles


class _Fit:
    """The state of one run. Work is cut up by the data's size alone, never by the threads."""

    def __init__(self, cells: csr_array, k: int, pool: ThreadPoolExecutor) -> None:
        self.k, self._pool, self._words = k, pool, cells.shape[0]
        sides = (cells.sum(axis=1), cells.sum(axis=0))
        ranks = [np.argsort(np.argsort(-side, kind="stable")) for side in sides]
        order = np.argsort(np.concatenate([rank / len(rank) for rank in ranks]), kind="stable")
        self._places, self._sizes = np.argsort(order), np.concatenate(sides)
        self._is_context = order >= self._words
        self._groups = 1 if cells.nnz < 50_000 else 4 if cells.nnz < 5_000_000 else 16
        self.tiles = _tile(cells, self._places, np.concatenate(ranks), self._groups, pool)
        rows_of = (self.tiles.rarer[part] for part in in_parts(cells.nnz, 1))
        self._cells_up_to_row = np.cumsum(
            sum(np.bincount(own, minlength=len(order)) for own in rows_of)
        )
        self._priors = np.zeros((2, _padded(k)), np.float32)
        self._priors[:, :k] = [[ALPHA], [BETA]]
        self.table = aligned_zeros(len(order), 2, _padded(k))
        self.totals = np.ones(_padded(k), np.float32)

    def rows_for(self, share: float) -> int:
        """How many rows of the table hold that share of the cells among them."""
        cells = max(share * self._cells_up_to_row[-1], _LEAST_CELLS)
        return (
            len(self.table)
            if cells >= self._cells_up_to_row[-1]
            else int(np.searchsorted(self._cells_up_to_row, cells)) + 1
        )

    def start(self, seed: int) -> None:
        """Begin at random. A small table easily ends in a poor optimum, so it gets many tries."""

        def trial(attempt: int) -> float:
            self._scatter([seed, attempt])
            for step in range(len(_WARM_UP)):
                self.make_pass(len(self.table), overrelax=step > 0)
            return self.fit()

        tries = min(_TRIAL_WORK // (len(self.tiles.norms) * self.k), _MOST_TRIALS)
        self._scatter([seed, max(range(tries), key=trial)] if tries > 1 else [seed])

    def _scatter(self, seed: list[int]) -> None:
        self.tiles.norms[:] = _FIRST_NORM
        self._advance(len(self.table), overrelax=False)
        first = np.flatnonzero(self._places[: self._words] < self.rows_for(_WARM_UP[0]))
        shares = np.random.default_rng(seed).random((len(first), self.k), np.float32) ** 4
        shares *= self._sizes[first, None] / shares.sum(axis=1, keepdims=True)
        self.table[self._places[first], 0, : self.k] += shares

    def make_pass(self, rows: int, *, overrelax: bool) -> None:
        tiles, groups = self.tiles, self._groups

        def run(tile: int) -> None:
            start, stop = tiles.offsets[tile : tile + 2].tolist()
            stop = start + int(tiles.rarer[start:stop].searchsorted(np.uint32(rows)))
            sweep(tiles, start, stop, self.table, self.totals)

        for turn in range(groups):
            list(self._pool.map(run, (g * groups + (g + turn) % groups for g in range(groups))))
        self._advance(rows, overrelax=overrelax)

    def _advance(self, rows: int, *, overrelax: bool) -> None:
        def run(start: int) -> np.ndarray:
            part, totals = slice(start, min(start + _BLOCK_ROWS, rows)), np.zeros_like(self.totals)
            advance(self.table[part], self._is_context[part], self._priors, overrelax, totals)
            return totals

        totals = np.sum(list(self._pool.map(run, range(0, rows, _BLOCK_ROWS))), axis=0, dtype=float)
        self.totals[:] = totals + BETA * (len(self.table) - self._words)

    def fit(self) -> float:
        """Up to a constant, about the mean log probability of an event that is left out."""
        weights, norms = self.tiles.weights, self.tiles.norms

        def run(part: slice) -> float:
            return (weights[part] * np.log(norms[part])).sum(dtype=float)

        total = sum(self._pool.map(run, in_parts(len(norms), 1)))
        return float(total / self._sizes[: self._words].sum(dtype=float))

    def sparse_counts(self) -> tuple[csr_array, csr_array]:
        """The words' and the contexts' expected counts, without the small ones.

        An entry stays if it is large against the square root of its row's sum. The bar is raised
        until the model keeps about _ENTRIES_A_ROW entries a row.
        """
        priors = np.where(np.arange(len(self.table)) < self._words, ALPHA, BETA).astype(np.float32)
        roots = np.sqrt(np.maximum(self._sizes, 1), dtype=np.float32)
        sample = slice(None, None, max(len(self.table) * self.k // 500_000, 1))
        scores = (self.table[self._places[sample], 0] - priors[sample, None]) / roots[sample, None]
        wanted = (
            max(_ENTRIES_A_ROW * len(self.table), _LEAST_ENTRIES) * len(scores) // len(self.table)
        )
        bar = np.partition(scores, -wanted, axis=None)[-wanted] if wanted < scores.size else 0
        floors = priors + np.maximum(np.float32(bar) * roots, np.float32(_SMALLEST_COUNT))

        def gather(part: slice) -> csr_array:
            room = len(floors[part]) * len(self.totals)
            classes, counts = np.empty(room, np.int32), np.empty(room, np.float32)
            offsets = gather_entries(self.table, self._places[part], floors[part], classes, counts)
            kept = counts[: offsets[-1]] - priors[part.start]
            layout = (classes[: offsets[-1]].copy(), offsets.astype(np.int32))
            return rounded(csr_array((kept, *layout), shape=(len(offsets) - 1, self.k)))

        def side(start: int, stop: int) -> csr_array:
            cuts = [*range(start, stop, _BLOCK_ROWS), stop]
            parts = self._pool.map(gather, map(slice, cuts[:-1], cuts[1:], strict=True))
            return csr_array(vstack(list(parts), format="csr"))

        return side(0, self._words), side(self._words, len(self.table))


def fit_lda(
    cells: csr_array,
    k: int,
    *,
    passes: int | None = None,
    seed: int = 0,
    threads: int = 1,
    checkpoint: PathLike | None = None,
) -> tuple[csr_array, csr_array]:
    """The expected counts, words x K and contexts x K, for float32 weights of words x contexts.

    `passes` counts those over all the cells. Without it they go on until the fit stops changing.
    """
    with ThreadPoolExecutor(threads) as pool:
        fit = _Fit(cells, k, pool)
        shares = [*_WARM_UP, *[1.0] * (passes or MAX_PASSES)]
        fits = np.full(len(shares), np.nan)  # of each pass made; 0 in the warm-up
        state = {
            "counts": fit.table[:, 0],
            "totals": fit.totals,
            "norms": fit.tiles.norms,
            "fits": fits,
        }
        saved = Checkpoint(
            checkpoint, state, (cells.indptr, cells.indices, cells.data), (k, seed, passes)
        )
        if not saved.resume():
            fit.start(seed)
        tolerance = _TOLERANCE if cells.nnz < _VERY_LARGE else _LOOSE_TOLERANCE
        done = int(np.isnan(fits).argmax())
        with progress_bar("LDA", sum(_WARM_UP) + (passes or _USUAL_PASSES), "pass") as bar:
            bar.update(sum(shares[:done]))
            for step, share in enumerate(shares[done:], done):
                fit.make_pass(fit.rows_for(share), overrelax=step > 0)
                fits[step] = fit.fit() if share == 1 and not passes else 0
                bar.total = max(bar.total, bar.n + share)
                bar.update(share)
                converged = (
                    step > len(_WARM_UP) + 3 and abs(fits[step] - fits[step - 2]) < 2 * tolerance
                )
                if step == len(shares) - 1 or (converged and not passes):
                    break
                saved.save_if_due()
            bar.total = bar.n
        result = fit.sparse_counts()
    saved.remove()
    return result
