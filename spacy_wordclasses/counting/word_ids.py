"""Blocks of text as arrays of word ids.

Text is cut at spaces into chunks, and spaCy tokenizes each distinct chunk once. As in spaCy, a
64-bit hash stands for a string.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from spacy_wordclasses.classes.base import normalize
from spacy_wordclasses.counting import tokenizing
from spacy_wordclasses.counting.tally import BREAK
from spacy_wordclasses.counting.tokenizing import Tokenized
from spacy_wordclasses.formats.unlabelled import TOKEN_END, Block
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.arrays import KeyIndex, pick_rows
from spacy_wordclasses.support.errors import WordClassesError, line_error
from spacy_wordclasses.support.jit import kernel
from spacy_wordclasses.support.parallel import delayed

_SPACES = b" \t\r\v\f\0"
_SAMPLE_BYTES = 20_000
# Each with a mean length that words do not reach.
_UNSPACED_SCRIPTS = {
    "zh or ja": (re.compile("[\\u3001-\\u30ff\\u3400-\\u9fff\\uff01-\\uff9f]+"), 4),
    "th for Thai": (re.compile("[\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff]+"), 12),
}
_CHUNK_BYTES = 100  # of memory, for each chunk that is remembered
_WORKER_BYTES = 500_000  # of new chunks; for less, starting workers costs more than it saves


@kernel
def _split(data: np.ndarray, is_gap: np.ndarray, spans: np.ndarray, keys: np.ndarray) -> int:
    """Fill in each chunk's (start, end) and hash. A line end is a chunk, with hash 0."""
    size = position = 0
    while position < len(data):
        start, key = position, np.uint64(0xCBF29CE484222325)
        while position < len(data) and not is_gap[data[position]]:
            key = (key ^ np.uint64(data[position])) * np.uint64(0x9FB21C651E98DF25)
            key ^= key >> np.uint64(47)
            position += 1
        if position > start:
            spans[size, 0], spans[size, 1], keys[size] = start, position, key
            size += 1
        if position < len(data) and data[position] == 10:
            spans[size, 0], spans[size, 1], keys[size] = position, position, 0
            size += 1
        position += 1
    return size


def split(data: bytes, gaps: bytes) -> tuple[np.ndarray, np.ndarray]:
    is_gap = np.zeros(256, bool)
    is_gap[list(gaps + b"\n")] = True
    spans, keys = np.empty((len(data), 2), np.uint32), np.empty(len(data), np.uint64)
    size = _split(np.frombuffer(data, np.uint8), is_gap, spans, keys)
    return spans[:size], keys[:size]


def _as_tokens(chunks: bytes) -> Tokenized:
    words = chunks.decode().split("\n")[:-1]
    kept = ~np.array([word.isspace() for word in words], bool)
    return Tokenized(words, np.flatnonzero(kept), kept)


class _Chunks:
    """The chunks met so far and their word ids. Chunk 0 is the line end."""

    def __init__(self) -> None:
        self.index = KeyIndex(np.zeros(1, np.uint64))
        self.offsets = np.array([0, 1])
        self.words = np.array([BREAK], np.int32)

    def append(self, words: np.ndarray, lengths: np.ndarray) -> None:
        self.offsets = np.append(self.offsets, self.offsets[-1] + np.cumsum(lengths))
        self.words = np.append(self.words, words)


class _Pending(NamedTuple):
    """A block whose new chunks are being tokenized."""

    data: bytes
    spans: np.ndarray
    ids: np.ndarray
    chunks: _Chunks
    new_tokens: Callable[[], Tokenized]
    has_seams: bool


class WordStream:
    """Numbers the words of a corpus.

    Attributes:
        index: The id of each word so far, in NFC.
        tokenized: Whether the tokenizer of `lang` was used. With no `lang`, spaces part tokens.
    """

    def __init__(self, lang: str | None, *, threads: int, memory: int) -> None:
        self.index: dict[str, int] = {}
        self.tokenized = False
        self._lang, self._threads = lang, threads
        self._max_chunks = memory // 8 // _CHUNK_BYTES
        self._chunks: dict[bool, _Chunks] = {}
        self._pool: Executor | None = None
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
                self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]

    def _start(self, block: Block) -> _Pending:
        lang = None if block.tokenized else self._lang
        by_line = lang is not None and not tokenizing.splits_on_spaces(lang)
        gaps = b"" if by_line else TOKEN_END.encode() if block.tokenized else _SPACES
        spans, keys = split(block.data, gaps)
        if not by_line:
            _check_lengths(block, spans)
        if not (by_line or block.tokenized):
            _check_spacing(block)
        chunks = self._chunks.get(lang is None)
        if chunks is None or by_line or len(chunks.index) > self._max_chunks:
            chunks = self._chunks[lang is None] = _Chunks()
        known = len(chunks.index)
        ids = chunks.index.add(keys)
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(np.append(known - 1, ids))))
        new = _joined(block.data, spans[firsts])
        tokens = partial(_as_tokens, new) if lang is None else self._tokenize(lang, new)
        return _Pending(block.data, spans, ids, chunks, tokens, lang is not None and not by_line)

    def _tokenize(self, lang: str, chunks: bytes) -> Callable[[], Tokenized]:
        self.tokenized = True
        self._load += len(chunks)
        if self._threads == 1 or self._load < _WORKER_BYTES:
            return partial(tokenizing.tokenize, lang, chunks)
        if self._pool is None:
            from joblib.externals.loky import ProcessPoolExecutor

            self._pool = ProcessPoolExecutor(
                self._threads, initializer=tokenizing.exit_with, initargs=(os.getpid(),)
            )
        return self._pool.submit(tokenizing.tokenize, lang, chunks).result

    def _number(self, words: Iterable[str]) -> np.ndarray:
        index = self.index
        ids = [index.setdefault(normalize(word), len(index)) for word in words]
        if len(index) > limits.MAX_WORDS:
            raise WordClassesError(f"The corpus has over {limits.MAX_WORDS:,} distinct words.")
        return np.array(ids, np.int32)

    def _finish(self, block: _Pending) -> tuple[np.ndarray, np.ndarray]:
        """Where each chunk's tokens begin, and their word ids."""
        new = block.new_tokens()
        block.chunks.append(self._number(new.words)[new.tokens], new.lengths)
        offsets, places = pick_rows(block.chunks.offsets, block.ids.astype(np.int64))
        return offsets, block.chunks.words[places]

    def _mended(self, block: _Pending) -> np.ndarray:
        offsets, words = self._finish(block)
        return self._mend_seams(block, offsets, words) if block.has_seams else words

    def _mend_seams(self, block: _Pending, offsets: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Tokenize again, as one, each run of chunks that a special case may span."""
        assert self._lang
        if self._seams is None:
            pairs = self._number(word for pair in tokenizing.seams(self._lang) for word in pair)
            self._seams = KeyIndex(_pair_keys(pairs[::2], pairs[1::2]))
        padded = np.pad(words, 1, constant_values=BREAK)
        joined = self._seams.find(_pair_keys(padded[offsets], padded[offsets + 1])) >= 0
        first, last = np.flatnonzero(np.diff(joined)).reshape(-1, 2).T
        if not len(first):
            return words
        runs = np.stack([block.spans[first, 0], block.spans[last, 1]], axis=1)
        again = tokenizing.tokenize(self._lang, _joined(block.data, runs))
        pieces = np.split(words, np.stack([offsets[first], offsets[last + 1]], axis=1).ravel())
        pieces[1::2] = np.split(
            self._number(again.words)[again.tokens], np.cumsum(again.lengths[:-1])
        )
        return np.concatenate(pieces)


def _pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first.astype(np.int64) << 32 | second).view(np.uint64)


def _joined(data: bytes, spans: np.ndarray) -> bytes:
    return b"\n".join([*(data[start:end] for start, end in spans.tolist()), b""])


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
