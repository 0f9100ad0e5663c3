"""What a component can learn of its pipeline from the folder that both are saved in.

spaCy tells a component neither which settings `spacy.load` overrode, nor which other components
are being saved with it. But it writes config.cfg first, beside the components' folders.
"""

from pathlib import Path
from typing import Any, TypeVar

from spacy.util import load_config

from spacy_wordclasses.storage.archive import saved_fingerprint
from spacy_wordclasses.storage.outputs import PathLike

Component = TypeVar("Component")

MODEL_FILE = "model"


def saved_components(path: PathLike) -> dict[str, dict[str, Any]]:
    """The settings of each component in the pipeline that the folder `path` is part of."""
    file = Path(path).parent / "config.cfg"
    if not (file.is_file() and (file.parent / "meta.json").is_file()):
        return {}
    return dict(load_config(file, interpolate=True).get("components", {}))


def saved_models(path: PathLike) -> dict[str, Path]:
    """The model files of that pipeline, by their fingerprints."""
    files = (Path(path).parent / name / MODEL_FILE for name in saved_components(path))
    return {saved_fingerprint(file): file for file in files if file.is_file()}


def unpickled(kind: type[Component]) -> Component:
    """An empty component. spaCy's `Pipe` has a way of its own, which passes over `__setstate__`."""
    return kind.__new__(kind)
