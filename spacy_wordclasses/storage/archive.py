"""The one way to save: a zip file of `meta.json` and NumPy arrays, with no pickle.

The zip comment is the SHA-256 of all the bytes before it. Equal content gives equal bytes.
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.storage.outputs import PathLike, check_output, starts_with
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError

FORMAT_VERSION = 2  # the newest that this release reads
_DIGEST_LENGTH = 64
# What zipfile, json and numpy raise on bytes that are not what they should be.
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


# From an archive's meta, the arrays that need not be read: the part of each name before any dot.
Unwanted = Callable[[dict[str, Any]], Collection[str]]


class DamageError(ValueError):
    """A saved value is missing, or is not what it should be."""


def require(condition: object, what: str) -> None:
    """Check a saved value before any kernel trusts it."""
    if not condition:
        raise DamageError(f"bad {what}")


class _Saved(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise DamageError(f"no {name}")


def within(array: np.ndarray, stop: float, start: float = 0) -> bool:
    return not array.size or bool(start <= array.min() and array.max() < stop)


def smallest(array: np.ndarray) -> np.ndarray:
    """Whole numbers of 0 or more, in the narrowest type that holds them."""
    return array.astype(np.min_scalar_type(int(array.max(initial=0))))


@dataclass
class Archive:
    """`version` is the first format version that could hold it, so older releases know to stop.

    The arrays named in `noisy` would hardly shrink, so they are not compressed.
    """

    kind: str
    meta: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    version: int = 1
    noisy: Collection[str] = ()

    def put_sparse(self, name: str, table: csr_array, values: np.ndarray) -> None:
        """Store the layout of `table` with `values`. Columns are gaps, which compress better."""
        columns = table.indices.astype(np.min_scalar_type(table.shape[1]))
        self.arrays[f"{name}.lengths"] = smallest(np.diff(table.indptr))
        self.arrays[f"{name}.gaps"] = np.diff(columns, prepend=columns.dtype.type(0))
        self.arrays[f"{name}.values"] = values

    def sparse(self, name: str, shape: tuple[int, int]) -> csr_array:
        gaps = self.arrays[f"{name}.gaps"]
        offsets = np.cumsum(np.append(0, self.arrays[f"{name}.lengths"]), dtype=np.int64)
        index_type = np.int32 if len(gaps) < 2**31 else np.int64
        columns = np.cumsum(gaps, dtype=gaps.dtype).astype(index_type)
        layout = (self.arrays[f"{name}.values"], columns, offsets.astype(index_type))
        try:
            table = csr_array(layout, shape=shape)
            table.check_format()
        except ValueError as error:
            raise DamageError(f"bad {name}") from error
        require(within(table.data, np.inf), name)
        return table

    def value(self, name: str, kind: type) -> Any:
        require(isinstance(self.meta[name], kind), name)
        return self.meta[name]

    def strings(self, name: str) -> list[str]:
        values = self.value(name, list)
        require(set(map(type, values)) <= {str}, name)
        return values

    def to_bytes(self, *, compress: bool = True) -> bytes:
        if not compress:
            return self._pack(zipfile.ZIP_STORED)
        data = self._pack(zipfile.ZIP_DEFLATED)
        with zipfile.ZipFile(io.BytesIO(data)) as members:
            loadable = _unpacked_size(members) <= _inflation_limit(len(data))
        return data if loadable else self._pack(zipfile.ZIP_STORED)

    def _pack(self, compression: int) -> bytes:
        buffer = io.BytesIO()
        header = {"format": f"spacy-wordclasses/{self.kind}", "version": self.version}
        with zipfile.ZipFile(buffer, "w", compression, compresslevel=1) as members:

            def member(name: str, size: int) -> IO[bytes]:
                return members.open(name, "w", force_zip64=size > zipfile.ZIP64_LIMIT // 2)

            meta = json.dumps(self.meta, separators=(",", ":"))
            for name, text in (("header.json", json.dumps(header)), ("meta.json", meta)):
                with member(name, len(text)) as file:
                    file.write(text.encode())
            for name, array in self.arrays.items():
                members.compression = zipfile.ZIP_STORED if name in self.noisy else compression
                with member(f"{name}.npy", array.nbytes) as file:
                    np.save(file, np.ascontiguousarray(array), allow_pickle=False)
            members.comment = b" " * _DIGEST_LENGTH
        view = buffer.getbuffer()
        view[-_DIGEST_LENGTH:] = _digest(view)
        view.release()
        return buffer.getvalue()


def _digest(data: bytes | memoryview) -> bytes:
    return hashlib.sha256(memoryview(data)[:-_DIGEST_LENGTH]).hexdigest().encode()


def fingerprint(data: bytes) -> str:
    """A short name for the content of an archive."""
    return data[-16:].decode("latin-1")


def _unpacked_size(members: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in members.infolist())


def _inflation_limit(size: int) -> int:
    return max(64 * 10**6, limits.MAX_INFLATION * size)


def _read_member(members: zipfile.ZipFile, name: str) -> bytes:
    member = members.getinfo(name)
    require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "compression")
    with members.open(member) as file:
        return file.read(member.file_size)


def _read_header(members: zipfile.ZipFile) -> tuple[str, int]:
    require(members.getinfo("header.json").file_size < 1000, "header")
    header = json.loads(_read_member(members, "header.json"))
    project, kind = header["format"].split("/")
    require(project == "spacy-wordclasses", "header")
    return kind, header["version"]


def _read_array(content: bytes) -> np.ndarray:
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    require(dtype.kind in "biuf", "array type")
    return np.frombuffer(content, dtype, offset=file.tell()).reshape(shape).copy()


def is_archive(path: Path) -> bool:
    """Whether the file begins as an archive does, even if the rest is lost."""
    return path.is_file() and starts_with(rb"(?s)PK\x03\x04.{26}header\.json")(path)


def saved_kind(path: PathLike) -> str | None:
    """The kind of archive at `path`; None for anything else."""
    try:
        with zipfile.ZipFile(path) as members:
            return _read_header(members)[0]
    except (OSError, *_UNREADABLE):
        return None


def check_archive_output(path: PathLike, kind: str) -> None:
    check_output(path, f"a saved {kind} file", lambda existing: saved_kind(existing) == kind)


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise WordClassesError(f"Cannot read {path}: {error.strerror}.") from error


def saved_fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _DIGEST_LENGTH, 0))
        return fingerprint(file.read())


def _damaged(source: object, error: Exception) -> WordClassesError:
    return WordClassesError(
        f"{source} is truncated, altered or not a spacy-wordclasses file ({error})."
    )


def _unpack(data: bytes, source: object, kinds: Collection[str], unwanted: Unwanted) -> Archive:
    with zipfile.ZipFile(io.BytesIO(data)) as members:
        kind, version = _read_header(members)
        if version > FORMAT_VERSION:
            raise WordClassesError(
                f"{source} has format version {version}, and this release reads up to"
                f" {FORMAT_VERSION}. Upgrade spacy-wordclasses."
            )
        if kind not in kinds:
            raise WordClassesError(f"{source} holds {kind}, not {' or '.join(kinds)}.")
        require(_digest(data) == members.comment, "checksum")
        size = _unpacked_size(members)
        require(size <= _inflation_limit(len(data)), "unpacked size")
        require(kind == "counts" or size <= limits.MAX_MODEL_BYTES, "size")
        limits.check_memory(f"Loading {source}", 3 * size, limits.memory_bytes(), "")
        meta = _Saved(json.loads(_read_member(members, "meta.json")))
        left = unwanted(meta)
        names = [name.removesuffix(".npy") for name in members.namelist() if name.endswith(".npy")]
        arrays = _Saved(
            (name, _read_array(_read_member(members, f"{name}.npy")))
            for name in names
            if name.partition(".")[0] not in left
        )
    return Archive(kind, meta, arrays, version)


@contextmanager
def opened(
    data: bytes, source: object, kinds: Collection[str], unwanted: Unwanted = lambda meta: ()
) -> Iterator[Archive]:
    """The archive in `data`. Damage, also if the block finds it, is an error naming `source`."""
    try:
        archive = _unpack(data, source, kinds, unwanted)
    except WordClassesError:
        raise
    except _UNREADABLE as error:
        raise _damaged(source, error) from error
    try:
        yield archive
    except DamageError as error:
        raise _damaged(source, error) from error
