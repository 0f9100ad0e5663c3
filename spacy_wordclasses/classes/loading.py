"""Opening saved and bundled classes."""

from pathlib import Path
from weakref import WeakValueDictionary

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.brown import BrownClasses
from spacy_wordclasses.classes.lda import LDAClasses
from spacy_wordclasses.classes.paired import PairedClasses
from spacy_wordclasses.storage.archive import fingerprint, opened, read_bytes
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError

BUNDLED = ("en-lda", "en-brown", "en-topical")
_KINDS: dict[str, type[WordClasses]] = {"lda": LDAClasses, "brown": BrownClasses}
_OPEN: WeakValueDictionary[str, WordClasses] = WeakValueDictionary()


def from_bytes(data: bytes, source: object = "The model") -> WordClasses:
    """A model never changes, so one that is already open is shared."""
    model = _OPEN.get(fingerprint(data))
    if model is None or model.to_bytes() != data:
        with opened(data, source, _KINDS) as archive:
            kind = PairedClasses if "groups" in archive.arrays else _KINDS[archive.kind]
            model = kind.from_archive(archive)
        model._bytes = data
        _OPEN[model.fingerprint] = model
    return model


def load(model: PathLike | WordClasses) -> WordClasses:
    """Open a model file, or the bundled "en-lda", "en-brown" or "en-topical".

    A file of your own with one of those names needs a folder in its path: "./en-lda".
    """
    if isinstance(model, WordClasses):
        return model
    path = Path(__file__).parent / "bundled" / str(model) if model in BUNDLED else Path(model)
    if not path.exists():
        raise WordClassesError(
            f"{model} does not exist. Give a model's path, or one of {', '.join(BUNDLED)}."
        )
    return from_bytes(read_bytes(path), model)
