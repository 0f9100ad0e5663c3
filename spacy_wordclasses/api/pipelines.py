"""Opening a user's pipeline, and finding our components in it."""

import os
from typing import Any

import spacy
from spacy.language import Language

from spacy_wordclasses.annotation.annotator import Annotator
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import BUNDLED
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError


def names_pipeline(model: Any) -> bool:
    """Whether an argument that may be word classes is a pipeline."""
    if isinstance(model, Language | WordClasses):
        return isinstance(model, Language)
    return model not in BUNDLED and (
        os.path.isdir(model) or (not os.path.exists(model) and spacy.util.is_package(str(model)))
    )


def load_pipeline(pipeline: PathLike | Language) -> Language:
    """A saved pipeline, or an installed one."""
    try:
        return pipeline if isinstance(pipeline, Language) else spacy.load(os.fspath(pipeline))
    except OSError as error:
        raise WordClassesError(f"{pipeline} is not a pipeline: {error}") from error


def component_of(nlp: Language, task: object) -> Any:
    """The last that does the task, whatever its name; or None."""
    found = [part for _, part in nlp.pipeline if getattr(part, "task", None) is task]
    return found[-1] if found else None


def annotators_in(nlp: Language) -> list[Annotator]:
    return [part for _, part in nlp.components if isinstance(part, Annotator)]
