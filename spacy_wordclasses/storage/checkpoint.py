"""Keeping a long run's state on disk, so that it can resume."""

import hashlib
import time
import zipfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from spacy_wordclasses.storage.archive import FORMAT_VERSION
from spacy_wordclasses.storage.outputs import PathLike, atomic_file, check_output, starts_with
from spacy_wordclasses.support.progress import log

INTERVAL_SECONDS = 5.0
_WORK_PER_SAVE = 30  # times as long as the last save took


class Checkpoint:
    """The arrays `state`, saved at `path` for the job that `inputs` and `settings` define.

    With no path it does nothing.
    """

    def __init__(
        self,
        path: PathLike | None,
        state: dict[str, np.ndarray],
        inputs: Iterable[np.ndarray],
        settings: object,
    ) -> None:
        self._path = None if path is None else Path(path)
        self._state, self._inputs, self._settings = state, inputs, settings
        self._due = time.monotonic() + INTERVAL_SECONDS
        if self._path:
            check_output(self._path, "a checkpoint", starts_with(rb"(?s)PK\x03\x04.{26}job\.npy"))

    @cached_property
    def _job(self) -> str:
        digest = hashlib.sha256(repr((FORMAT_VERSION, self._settings)).encode())
        for array in self._inputs:
            digest.update(array.data)
        return digest.hexdigest()

    def resume(self) -> bool:
        """Fill the arrays from the file, if it is whole and from this same job."""
        if not (self._path and self._path.exists()):
            return False
        try:
            with zipfile.ZipFile(self._path) as members, np.load(self._path) as saved:
                if members.testzip() or saved["job"] != self._job:
                    return False
                for name, array in self._state.items():
                    array[:] = saved[name]
        except zipfile.BadZipFile, EOFError:
            return False
        log.warning(f"Resuming from the checkpoint {self._path}.")
        return True

    def save_if_due(self) -> None:
        if self._path and (start := time.monotonic()) >= self._due:
            with atomic_file(self._path) as file:
                np.savez(file, job=self._job, **self._state)  # type: ignore[arg-type]
            now = time.monotonic()
            self._due = now + max(INTERVAL_SECONDS, _WORK_PER_SAVE * (now - start))

    def remove(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
