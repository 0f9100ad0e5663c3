"""The count table that feeds both inducers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.passages import EDGE
from spacy_wordclasses.induction.windows import WIDTH, Sampler, among_first, renumbered
from spacy_wordclasses.storage.archive import (
    Archive,
    check_archive_output,
    opened,
    read_bytes,
    require,
    smallest,
    within,
)
from spacy_wordclasses.storage.outputs import PathLike, write_bytes
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.tables import in_parts
from spacy_wordclasses.support.wording import counted

FULL_SIZE = 1_000_000  # tokens; the defaults shrink for a smaller corpus


def suitable_min_count(tokens: int) -> int:
    return 5 if tokens >= FULL_SIZE else 3 if tokens >= 300_000 else 2 if tokens >= 30_000 else 1


class Contexts(NamedTuple):
    """Contexts of one kind, and how often each word had each: words x names."""

    names: list[str]
    cells: csr_array


def by_frequency(names: Sequence[str], counts: np.ndarray, min_count: int = 1) -> np.ndarray:
    """The rows seen `min_count` times or more: commonest first, ties in code point order."""
    rows = np.flatnonzero(counts >= min_count).tolist()
    rows.sort(key=names.__getitem__)
    ordered = np.array(rows, np.int64)
    return ordered[np.argsort(-counts[ordered], kind="stable")]


def positions(rows: np.ndarray, size: int) -> np.ndarray:
    """For each of `size` rows, its place in `rows`, or -1."""
    places = np.full(size, -1, np.int32)
    places[rows] = np.arange(len(rows))
    return places


def count_type(total: int) -> type[np.signedinteger]:
    """Counts take 32 bits for as long as even their sum does."""
    return np.int32 if total < 2**31 else np.int64


def moved(
    cells: csr_array, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> csr_array:
    """`cells` with row i at rows[i] and column j at columns[j]. Those sent to -1 are dropped."""
    rows = rows[: cells.shape[0]]
    kept = np.flatnonzero(rows >= 0)
    kept = kept[np.argsort(rows[kept])]
    cells = cells[kept]
    lengths = np.zeros(shape[0] + 1, cells.indptr.dtype)
    lengths[rows[kept] + 1] = np.diff(cells.indptr)
    indices = columns.astype(cells.indices.dtype)[cells.indices]
    cells.data[indices < 0] = 0
    offsets = np.cumsum(lengths, dtype=lengths.dtype)
    result = csr_array((cells.data, np.maximum(indices, 0, out=indices), offsets), shape=shape)
    result.eliminate_zeros()
    result.sort_indices()
    return result


@dataclass(eq=False)
class CountTable:
    """How often each word was seen, and in which contexts.

    Attributes:
        words: Commonest first, ties in code point order.
        counts: How often each word was seen.
        bigrams: Words x words, how often the row is followed by the column within a line. A row
            is thus a word's right contexts, and a column its left ones.
        contexts: Any other kinds of context: "topical", or a feature template. Their names are
            in code point order.
        lang: The language whose tokenizer made the words; None if the text came as tokens.
        windows: A sample of each word's windows, as `Sampler.distinct` gives them, if counted.
    """

    words: list[str]
    counts: np.ndarray
    bigrams: csr_array
    contexts: dict[str, Contexts] = field(default_factory=dict)
    lang: str | None = None
    windows: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"<CountTable: {self.size}>"

    @property
    def size(self) -> str:
        return f"{counted(self.tokens, 'token')} of {counted(len(self.words), 'word')}"

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    def pruned(self, min_count: int) -> CountTable:
        """Without the words seen fewer than `min_count` times."""
        size = int((self.counts >= min_count).sum())
        if size == len(self.words):
            return self
        contexts = {k: Contexts(names, cells[:size]) for k, (names, cells) in self.contexts.items()}
        bigrams, windows = self.bigrams[:size, :size], self.windows
        if windows is not None:
            windows = among_first(windows.copy(), size)
        words, counts = self.words[:size], self.counts[:size]
        return CountTable(words, counts, bigrams, contexts, self.lang, windows)

    def merged(self, other: CountTable) -> CountTable:
        """The table of both corpora together."""
        if self.contexts.keys() != other.contexts.keys():
            raise WordClassesError("These count tables have different kinds of contexts.")
        if self.lang and other.lang and self.lang != other.lang:
            raise WordClassesError(f"Count tables for {self.lang} and {other.lang} do not merge.")
        tables = (self, other)
        words, counts, rows = _union((table.words, table.counts) for table in tables)

        def total(parts: list[csr_array], columns: list[np.ndarray], width: int) -> csr_array:
            dtype = count_type(sum(int(part.sum()) for part in parts))
            first, second = (
                moved(part, to_row, to_column, (len(words), width)).astype(dtype, copy=False)
                for part, to_row, to_column in zip(parts, rows, columns, strict=True)
            )
            return first + second

        contexts = {}
        for kind in self.contexts:
            groups = [table.contexts[kind] for table in tables]
            names, _, columns = _union((names, np.zeros(len(names), int)) for names, _ in groups)
            contexts[kind] = Contexts(names, total([g.cells for g in groups], columns, len(names)))
        bigrams = total([table.bigrams for table in tables], rows, len(words))
        windows = None
        if self.windows is not None and other.windows is not None:
            both = np.concatenate(
                list(map(renumbered, (self.windows, other.windows), rows, strict=True))
            )
            windows = Sampler(words, counts).distinct(both)
        return CountTable(words, counts, bigrams, contexts, self.lang or other.lang, windows)

    def to_bytes(self) -> bytes:
        names = {kind: group.names for kind, group in self.contexts.items()}
        archive = Archive("counts", {"words": self.words, "lang": self.lang, "contexts": names})
        archive.arrays["counts"] = smallest(self.counts)
        for number, cells in enumerate([self.bigrams, *(g.cells for g in self.contexts.values())]):
            archive.put_sparse(f"cells{number}", cells, smallest(cells.data))
        if self.windows is not None:
            _put_windows(archive, self.windows, len(self.words))
        return archive.to_bytes()

    def save(self, path: PathLike) -> None:
        check_archive_output(path, "counts")
        write_bytes(path, self.to_bytes())

    @classmethod
    def load(cls, path: PathLike, only: Collection[str] | None = None) -> CountTable:
        """With `only`, any other "windows" or kinds of contexts are left out."""

        def is_wanted(kind: str) -> bool:
            return only is None or kind in only

        def unwanted(meta: dict[str, Any]) -> list[str]:
            names = {kind: f"cells{i}" for i, kind in enumerate(meta["contexts"], 1)}
            return [
                name
                for kind, name in (names | {"windows": "windows"}).items()
                if not is_wanted(kind)
            ]

        with opened(read_bytes(path), path, ["counts"], unwanted) as archive:
            words, counts = archive.strings("words"), archive.arrays["counts"].astype(np.int64)
            require(counts.shape == (len(words),) and (np.diff(counts) <= 0).all(), "counts")

            def cells(number: int, names: list[str]) -> csr_array:
                table = archive.sparse(f"cells{number}", (len(words), len(names)))
                table.data = table.data.astype(count_type(int(table.data.sum())))
                return table

            groups = enumerate(archive.value("contexts", dict).items(), 1)
            contexts = {
                kind: Contexts(names, cells(i, names))
                for i, (kind, names) in groups
                if is_wanted(kind)
            }
            windows = _saved_windows(archive, len(words))
            return cls(words, counts, cells(0, words), contexts, archive.meta["lang"], windows)


def _put_windows(archive: Archive, windows: np.ndarray, words: int) -> None:
    """A word's number is its low 16 bits, which are much like noise, and the rest: mostly 0."""
    low, high = (np.empty((len(windows), WIDTH - 1), np.uint16) for _ in range(2))
    for part in in_parts(len(windows), WIDTH):
        around = windows[part, 1:] - EDGE
        low[part], high[part] = around, around >> 16
    archive.arrays["windows.lengths"] = smallest(np.bincount(windows[:, 0], minlength=words))
    archive.arrays |= {"windows.words": low, "windows.high": smallest(high)}
    archive.noisy = ["windows.words"]


def _saved_windows(archive: Archive, words: int) -> np.ndarray | None:
    if "windows.lengths" not in archive.arrays:
        return None
    sizes, around = archive.arrays["windows.lengths"], archive.arrays["windows.words"]
    require(sizes.shape == (words,) and around.shape == (sizes.sum(), WIDTH - 1), "windows")
    high = archive.arrays.get("windows.high", np.zeros_like(around))
    require(high.shape == around.shape, "windows")
    windows = np.empty((len(around), WIDTH), np.int32)
    windows[:, 0] = np.repeat(np.arange(words, dtype=np.int32), sizes)
    for part in in_parts(len(windows), WIDTH):
        own = (high[part].astype(np.int64) << 16) + around[part] + EDGE
        require(within(own, words, EDGE), "windows")
        windows[part, 1:] = own
    return windows


def _union(
    parts: Iterable[tuple[list[str], np.ndarray]],
) -> tuple[list[str], np.ndarray, list[np.ndarray]]:
    """All the names by frequency, their summed counts, and where each part's names went."""
    index: dict[str, int] = {}
    numbered = [
        (np.array([index.setdefault(name, len(index)) for name in names], np.int64), counts)
        for names, counts in parts
    ]
    names, totals = list(index), np.zeros(len(index), np.int64)
    for ids, counts in numbered:
        totals[ids] += counts
    order = by_frequency(names, totals, 0)
    places = positions(order, len(names))
    return [names[i] for i in order.tolist()], totals[order], [places[ids] for ids, _ in numbered]
