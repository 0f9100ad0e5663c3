"""Opening saved and bundled classes."""

from pathlib import Path

from spacy_wordclasses.classes.brown import BrownClasses
from spacy_wordclasses.classes.lda import LDAClasses
from spacy_wordclasses.storage.archive import opened, read_bytes
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError

Model = LDAClasses | BrownClasses

BUNDLED = ("en-lda", "en-brown", "en-topical")
_KINDS: dict[str, type[Model]] = {"lda": LDAClasses, "brown": BrownClasses}


def from_bytes(data: bytes, source: object = "The model") -> Model:
    with opened(data, source, _KINDS) as archive:
        model = _KINDS[archive.kind].from_archive(archive)
    model._bytes = data
    return model


def load(model: PathLike | Model) -> Model:
    """Open a model file, or the bundled "en-lda", "en-brown" or "en-topical".

    A file of your own with one of those names needs a folder in its path: "./en-lda".
    """
    if isinstance(model, Model):
        return model
    path = Path(__file__).parent / "bundled" / str(model) if model in BUNDLED else Path(model)
    if not path.exists():
        raise WordClassesError(
            f"{model} does not exist. Give a model file, or one of {', '.join(BUNDLED)}."
        )
    return from_bytes(read_bytes(path), model)
