"""A saved component: its model, and the word classes that the model reads."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import srsly

from spacy_wordclasses.classes import loading
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.storage.archive import Archive, fingerprint, read_bytes
from spacy_wordclasses.storage.outputs import PathLike, write_bytes
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.tasks.pipelines import MODEL_FILE, saved_models

_SUFFIX = ".classes"


class Files(NamedTuple):
    """In a pipeline's folder, classes that an annotator has saved are not saved again.

    Attributes:
        model: The component's archive.
        class_files: The content or path of each file of classes, by its fingerprint.
        shared_files: Likewise for the files of the annotators that were saved with it.
        source: What to call the model in a message.
    """

    model: bytes
    class_files: Mapping[str, bytes | Path]
    shared_files: Mapping[str, Path] = frozendict()
    source: object = "The component's data"

    @classmethod
    def of(cls, archive: Archive, classes: Mapping[str, WordClasses], compress: bool) -> Files:
        model = archive.to_bytes(compress=compress)
        return cls(model, {m.fingerprint: m.to_bytes() for m in classes.values()})

    def classes(
        self, fingerprints: Mapping[str, str], *, annotated: Collection[str]
    ) -> dict[str, WordClasses]:
        """Its classes by prefix. For an `annotated` prefix, the annotator's file is left to it."""
        found = {}
        for prefix, wanted in fingerprints.items():
            shared = None if prefix in annotated else self.shared_files.get(wanted)
            if isinstance(file := self.class_files.get(wanted, shared), Path):
                found[prefix] = loading.load(file)
            elif file:
                found[prefix] = loading.from_bytes(file, self.source)
        return found

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps([self.model, *self.class_files.values()])

    @classmethod
    def from_bytes(cls, data: bytes) -> Files:
        if data.startswith(b"PK"):  # format version 1 is the archive alone
            return cls(data, {})
        try:
            model, *classes = srsly.msgpack_loads(data)
            return cls(model, {fingerprint(content): content for content in classes})
        except (ValueError, TypeError, AttributeError, srsly.msgpack.UnpackException) as error:
            raise WordClassesError("The component's data is truncated or altered.") from error

    def to_disk(self, path: PathLike) -> None:
        elsewhere = saved_models(path)
        own = {Path(path, key + _SUFFIX): key for key in self.class_files if key not in elsewhere}
        for file, key in own.items():
            content = self.class_files[key]
            write_bytes(file, content if isinstance(content, bytes) else read_bytes(content))
        write_bytes(Path(path, MODEL_FILE), self.model)
        for file in set(Path(path).glob(f"*{_SUFFIX}")) - own.keys():
            file.unlink()

    @classmethod
    def from_disk(cls, path: PathLike) -> Files:
        own = {file.stem: file for file in Path(path).glob(f"*{_SUFFIX}")}
        file = Path(path, MODEL_FILE)
        return cls(read_bytes(file), own, saved_models(path), file)
