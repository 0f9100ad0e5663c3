"""spaCy's four serializers, from two."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, TypeVar

from spacy_wordclasses.storage.archive import read_bytes
from spacy_wordclasses.storage.outputs import PathLike, write_bytes

Component = TypeVar("Component", bound="Saved")


class Saved(ABC):
    """A component that is one archive, in the file `model` of its folder."""

    @abstractmethod
    def _dump(self) -> bytes: ...

    @abstractmethod
    def _restore(self, data: bytes, source: object) -> None: ...

    def to_bytes(self, *, exclude: Any = ()) -> bytes:
        return self._dump()

    def from_bytes(self: Component, data: bytes, *, exclude: Any = ()) -> Component:
        self._restore(data, "The component's data")
        return self

    def to_disk(self, path: PathLike, *, exclude: Any = ()) -> None:
        write_bytes(Path(path, "model"), self._dump())

    def from_disk(self: Component, path: PathLike, *, exclude: Any = ()) -> Component:
        self._restore(read_bytes(Path(path, "model")), Path(path, "model"))
        return self
