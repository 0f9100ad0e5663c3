"""Blocks of text as arrays of word ids.

Text is cut at spaces into chunks, and spaCy tokenizes each distinct chunk once.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.classes.base import normalize
from spacy_wordclasses.counting import tokenizing
from spacy_wordclasses.counting.neighbours import BREAK
from spacy_wordclasses.counting.shapes import LANGUAGES, Shapes
from spacy_wordclasses.counting.strings import Strings, as_lines
from spacy_wordclasses.formats.unlabelled import TOKEN_END, Block
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.arrays import GrowingArray, KeyIndex, find_id
from spacy_wordclasses.support.errors import WordClassesError, line_error
from spacy_wordclasses.support.jit import kernel
from spacy_wordclasses.support.lanes import prefetch
from spacy_wordclasses.support.parallel import delayed
from spacy_wordclasses.support.processes import worker_pool

_SPACES = b" \t\r\v\f\0"
_SAMPLE_BYTES = 20_000
# Each with a mean length that words do not reach.
_UNSPACED_SCRIPTS = {
    "zh or ja": (re.compile("[\\u3001-\\u30ff\\u3400-\\u9fff\\uff01-\\uff9f]+"), 4),
    "th for Thai": (re.compile("[\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff]+"), 12),
}
_CHUNK_BYTES = 100  # of memory, for each chunk that is remembered
_AHEAD = 16  # chunks
_WORKER_CHARS = 500_000  # to tokenize; for less, starting workers costs more than it saves


def _as_tokens(chunks: str) -> str:
    return "\n".join(["" if chunk.isspace() else chunk for chunk in chunks.split("\n")])


@kernel
def _look_up(
    chunks: np.ndarray, offsets: np.ndarray, words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The ragged rows `chunks` of (offsets, words)."""
    starts, own = np.empty(len(chunks), np.int64), np.zeros(len(chunks) + 1, np.int64)
    for row, chunk in enumerate(chunks):
        starts[row] = offsets[chunk]
        own[row + 1] = own[row] + offsets[chunk + 1] - offsets[chunk]
    found = np.empty(own[-1], np.int32)
    for row in range(len(chunks)):
        prefetch(words, starts[min(row + _AHEAD, len(chunks) - 1)])
        for place in range(own[row + 1] - own[row]):
            found[own[row] + place] = words[starts[row] + place]
    return own, found


@kernel
def _pair_key(first: int, second: int) -> np.uint64:
    return np.uint64(np.int64(first) << 32 | second)


@kernel
def _seam_runs(offsets: np.ndarray, words: np.ndarray, seams: np.ndarray) -> np.ndarray:
    """The first and last chunk of each run that is joined by pairs in the slots `seams`."""
    runs, size = np.empty((len(offsets), 2), np.int64), 0
    for chunk in range(1, len(offsets) - 1):
        at = offsets[chunk]
        if 0 < at < len(words) and find_id(seams, _pair_key(words[at - 1], words[at])) >= 0:
            if size == 0 or runs[size - 1, 1] != chunk - 1:
                runs[size, 0] = chunk - 1
                size += 1
            runs[size - 1, 1] = chunk
    return runs[:size]


class _Chunks:
    """The chunks met so far, and their word ids as ragged rows."""

    def __init__(self, tokenize: Callable[[str], Callable[[], str]]) -> None:
        self.strings, self.tokenize = Strings(), tokenize
        self.offsets, self.words = GrowingArray(np.int64, [0, 1]), GrowingArray(np.int32, [BREAK])

    def append(self, ids: np.ndarray) -> None:
        """`ids` has BREAK after each new chunk's words."""
        ends = np.flatnonzero(ids == BREAK)
        self.offsets.extend(len(self.words.array) + ends - np.arange(len(ends)))
        self.words.extend(ids[ids != BREAK])


class _Pending(NamedTuple):
    """A block whose new chunks are being tokenized."""

    data: bytes
    spans: np.ndarray
    ids: np.ndarray
    chunks: _Chunks
    new_tokens: Callable[[], str]
    has_seams: bool


class WordStream:
    """Numbers the words of a corpus.

    Attributes:
        words: Those met so far, by their ids, in NFC.
        tokenized: Whether the tokenizer of `lang` was used. With no `lang`, spaces part tokens.
    """

    def __init__(self, lang: str | None, *, threads: int, memory: int) -> None:
        self.words: list[str] = []
        self._strings = Strings()
        self.tokenized = False
        self._lang, self._threads = lang, threads
        self._max_chunks = memory // 8 // _CHUNK_BYTES
        self._chunks: dict[bool, _Chunks] = {}
        self._pool: Any = None
        self._seams: KeyIndex | None = None
        self._load = 0

    def ids(self, blocks: Iterable[Block]) -> Iterator[np.ndarray]:
        """Each block's word ids, with BREAK at each line end."""
        return self._each(self._mended, blocks)

    def spaced_ids(self, blocks: Iterable[Block]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each block's word ids, and whether a space follows each. Chunks are never joined."""
        for offsets, words in self._each(self._finish, blocks):
            yield words, np.bincount(offsets, minlength=len(words) + 1)[1:] > 0

    def _each(self, finish: Callable[[_Pending], Any], blocks: Iterable[Block]) -> Iterator[Any]:
        try:
            yield from map(finish, delayed(map(self._start, blocks), 2 * self._threads))
        except BrokenExecutor as error:
            raise WordClassesError(
                "A tokenizer process died, perhaps for lack of memory. Try fewer `threads`."
            ) from error
        finally:
            self._chunks.clear()
            if self._pool:
                self._pool.shutdown(kill_workers=True)

    def _start(self, block: Block) -> _Pending:
        lang = None if block.tokenized else self._lang
        by_line = lang is not None and not tokenizing.splits_on_spaces(lang)
        gaps = b"" if by_line else TOKEN_END.encode() if block.tokenized else _SPACES
        if not (by_line or block.tokenized):
            _check_spacing(block)
        chunks = self._chunks.get(lang is None)
        if chunks is None or by_line or len(chunks.strings) > self._max_chunks:
            chunks = self._chunks[lang is None] = _Chunks(self._tokenizer(lang))
        spans, ids, new = chunks.strings.add(block.data, gaps)
        if not by_line:
            _check_lengths(block, spans)
        tokens = chunks.tokenize(normalize(new))
        return _Pending(block.data, spans, ids, chunks, tokens, lang is not None and not by_line)

    def _tokenizer(self, lang: str | None) -> Callable[[str], Callable[[], str]]:
        if lang is None:
            return lambda chunks: partial(_as_tokens, chunks)
        self.tokenized, tokenize = True, partial(self._submit, lang)
        return Shapes(lang, tokenize) if lang in LANGUAGES else tokenize

    def _submit(self, lang: str, chunks: str) -> Callable[[], str]:
        self._load += len(chunks)
        if self._threads == 1 or self._load < _WORKER_CHARS:
            return partial(tokenizing.tokenize, lang, chunks)
        # With shapes, the workers have so little to do that this process is the busier.
        self._pool = self._pool or worker_pool(self._threads - (lang in LANGUAGES))
        return self._pool.submit(tokenizing.tokenize, lang, chunks).result

    def number(self, words: Iterable[str]) -> np.ndarray:
        """The id of each."""
        return self._number(TOKEN_END.join(words))

    def _number(self, tokens: str) -> np.ndarray:
        """The ids of lines as `tokenizing.tokenize` gives them."""
        _, numbers, new = self._strings.add(tokens.encode(), TOKEN_END.encode())
        self.words += new.split("\n")[:-1]
        if len(self.words) > limits.MAX_WORDS:
            raise WordClassesError(f"The corpus has over {limits.MAX_WORDS:,} distinct words.")
        return numbers + np.int32(BREAK)

    def _finish(self, block: _Pending) -> tuple[np.ndarray, np.ndarray]:
        """Where each chunk's tokens begin, and their word ids."""
        chunks = block.chunks
        chunks.append(self._number(block.new_tokens()))
        return _look_up(block.ids, chunks.offsets.array, chunks.words.array)

    def _mended(self, block: _Pending) -> np.ndarray:
        offsets, words = self._finish(block)
        return self._mend_seams(block, offsets, words) if block.has_seams else words

    def _mend_seams(self, block: _Pending, offsets: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Tokenize again, as one, each run of chunks that a special case may span."""
        assert self._lang
        if self._seams is None:
            pairs = self.number(word for pair in tokenizing.seams(self._lang) for word in pair)
            self._seams = KeyIndex(
                np.array(list(map(_pair_key, pairs[::2], pairs[1::2], strict=True)), np.uint64)
            )
        first, last = _seam_runs(offsets, words, self._seams.slots).T
        if not len(first):
            return words
        runs = as_lines(block.data, np.stack([block.spans[first, 0], block.spans[last, 1]], axis=1))
        again = self._number(tokenizing.tokenize(self._lang, normalize(runs)))
        ends = np.flatnonzero(again == BREAK).tolist()
        pieces = np.split(words, np.stack([offsets[first], offsets[last + 1]], axis=1).ravel())
        pieces[1::2] = [again[start + 1 : end] for start, end in pairwise([-1, *ends])]
        return np.concatenate(pieces)


def _check_lengths(block: Block, spans: np.ndarray) -> None:
    long = spans[spans[:, 1] - spans[:, 0] > limits.MAX_TOKEN_BYTES]
    if len(long):
        raise line_error(
            block.source,
            block.first_line + block.data.count(b"\n", 0, long[0, 0]),
            f"over {limits.MAX_TOKEN_BYTES:,} bytes have no space between them. If the language"
            " is written without spaces, name it with `lang`.",
        )


def _check_spacing(block: Block) -> None:
    """Refuse text that is mostly in a script without spaces, unless it has been split."""
    sample = block.data[:_SAMPLE_BYTES].decode(errors="ignore")
    for name, (script, longest_word) in _UNSPACED_SCRIPTS.items():
        runs = script.findall(sample)
        if 2 * sum(map(len, runs)) > max(
            len("".join(sample.split())), 2 * longest_word * len(runs)
        ):
            raise line_error(
                block.source,
                block.first_line,
                "this text has no spaces between its words. Name its language with `lang`"
                f" ({name}), or split it into words first.",
            )
