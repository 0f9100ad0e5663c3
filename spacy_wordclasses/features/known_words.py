"""Remembering what has been worked out for each word."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np

from spacy_wordclasses.support.arrays import KeyIndex, first_places

REMEMBERED_WORDS = 100_000


class KnownWords:
    """Numbers words by hashes of their text, which outlive a memory zone or a Vocab.

    A subclass keeps something for each number, and empties that in `_forget`.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._forget()

    def _forget(self) -> None:
        self._rows = KeyIndex()

    @contextmanager
    def _numbered(self, keys: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each key's number, and where the new ones first come. The block must describe those."""
        with self._lock:
            if len(self._rows) > REMEMBERED_WORDS:
                self._forget()
            known = len(self._rows)
            try:
                rows = self._rows.add(keys)
                yield rows, first_places(rows, known)
            except BaseException:  # which may have left words undescribed
                self._forget()
                raise
