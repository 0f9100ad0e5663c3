"""What a component can learn of its pipeline.

spaCy tells a component neither that another pipeline has sourced it, nor which settings
`spacy.load` overrode, nor which other components are being saved with it.
"""

import gc
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_config

from spacy_wordclasses.storage.archive import saved_fingerprint
from spacy_wordclasses.storage.outputs import PathLike

MODEL_FILE = "model"


def holds(nlp: Language, component: object) -> bool:
    return any(part is component for _, part in nlp.components)


def pipelines_with(component: object) -> list[Language]:
    """This looks through all of Python's objects, so it is for rare events."""
    pipelines = (item for item in gc.get_objects() if issubclass(type(item), Language))
    return [nlp for nlp in pipelines if "_components" in vars(nlp) and holds(nlp, component)]


def asked_settings(nlp: Language, name: str) -> dict[str, Any]:
    """While `nlp.from_disk` runs: the component's settings in config.cfg, with any overrides.

    The public `nlp.config` would give those that the component was made with in their place.
    """
    return dict(nlp._config.interpolate().get("components", {}).get(name, {}))


def saved_components(path: PathLike) -> dict[str, dict[str, Any]]:
    """The settings of each component in the pipeline that the folder `path` is part of.

    spaCy writes config.cfg first, beside the components' folders.
    """
    file = Path(path).parent / "config.cfg"
    if not (file.is_file() and (file.parent / "meta.json").is_file()):
        return {}
    return dict(load_config(file, interpolate=True).get("components", {}))


def saved_models(path: PathLike) -> dict[str, Path]:
    """The model files of that pipeline, by their fingerprints."""
    files = (Path(path).parent / name / MODEL_FILE for name in saved_components(path))
    return {saved_fingerprint(file): file for file in files if file.is_file()}


def unpickled[Component](kind: type[Component]) -> Component:
    """An empty component. spaCy's `Pipe` has a way of its own, which passes over `__setstate__`."""
    return kind.__new__(kind)
