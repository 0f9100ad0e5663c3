"""The word classes that a task model was trained on."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from spacy.tokens import Doc

from spacy_wordclasses.annotation.annotator import (
    Annotator,
    check_origin,
    marked_classes,
    missing_classes,
)
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.support.errors import WordClassesError


class _Own(NamedTuple):
    classes: WordClasses


def choose_prefixes(
    name: str,
    wanted: Collection[str] | None,
    named: set[str],
    optional: set[str],
    present: Collection[str],
) -> set[str]:
    """The annotators that a component reads.

    Args:
        wanted: Its `classes` setting.
        named, optional: The prefixes in the templates that it was given, and in the default ones.
        present: The prefixes of its pipeline's annotators.
    """
    if wanted is None:
        prefixes = named | optional.intersection(present)
        if optional and not prefixes:
            raise WordClassesError(
                f"{name} reads word classes, and the pipeline has no annotator with any of the"
                f" prefixes {', '.join(sorted(optional))}. Add lda_wordclasses or"
                " brown_wordclasses before it, or set classes = [] to train without."
            )
    else:
        prefixes = set(wanted)
        if unread := prefixes - named - optional:
            raise WordClassesError(
                f"{name} has {', '.join(sorted(unread))} in its classes, but its templates read"
                f" only: {', '.join(sorted(named | optional)) or 'no classes'}."
            )
    if lacking := sorted(prefixes.difference(present)):
        raise missing_classes(name, lacking[0], present)
    return prefixes


class HeldClasses:
    """They go wherever the component goes, so it works in a pipeline that lacks the annotators.

    They are held through their annotator where there is one, so that `set_classes` takes effect.

    Attributes:
        origins: For each prefix, the origin of the classes that the model was trained on.
    """

    def __init__(self, annotators: Mapping[str, Annotator]) -> None:
        self._holders: dict[str, Annotator | _Own] = dict(annotators)
        self.origins = {prefix: holder.classes.origin for prefix, holder in annotators.items()}

    @classmethod
    def restored(
        cls,
        name: str,
        origins: dict[str, str],
        saved: Mapping[str, WordClasses],
        annotators: Mapping[str, Annotator],
    ) -> HeldClasses:
        """From the classes that were saved with a component, or else its pipeline's."""
        held = cls({})
        held.origins = origins
        for prefix in origins:
            own, annotator = saved.get(prefix), annotators.get(prefix)
            if annotator and (own is None or annotator.has(own)):
                held._holders[prefix] = annotator
            elif own:
                held._holders[prefix] = _Own(own)
            else:
                raise missing_classes(name, prefix, annotators)
        return held

    def models(self, doc: Doc | None = None) -> dict[str, WordClasses]:
        """The classes of each prefix. If extended ones have annotated `doc`, it is those."""
        models = {}
        for prefix, origin in self.origins.items():
            marked = None if doc is None else marked_classes(doc, prefix)
            fits = marked is not None and marked.origin == origin
            models[prefix] = marked if marked and fits else self._holders[prefix].classes
            check_origin(prefix, models[prefix], origin)
        return models
