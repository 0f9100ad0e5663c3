"""What the rest of the package needs to know of a task."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from spacy.tokens import Doc

from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.tasks.cases import Case
from spacy_wordclasses.tasks.scoring import Counts


@dataclass(frozen=True)
class Task:
    """A task's description.

    Attributes:
        name: That of its folder in a data folder, its config, and its saved models.
        meaning: What its main score measures, in a sentence.
        measure, score, per_label: Its main score in words, and the keys of that score and of the
            scores by label.
        templates: The default of each setting that lists templates.
        teaches: Whether a Doc's annotation has anything for it.
        max_epochs, patience: Training stops after that many epochs, or that many with no gain.
        count: From an Example and the component's settings to what is right and wrong in it.
        cases: Likewise to its cases, if the Example's Docs have the same tokens.
        averages_labels: Whether the main score is the mean over labels.
        answers: The attributes that it sets.
        takes_gold: Whether the data's own annotation may be its input, where no earlier component
            gives any.
        given: The attributes that it always takes from the data.
        uses_own_sentences: Whether it passes over the data's sentence boundaries, because those
            that it will meet in use decide what it can find.
        slots: The span names that its templates may use.
        hides_focus: Whether the word at the focus is the answer.
        needs_classes: Whether having no annotator is an error, unless `classes` is [].
    """

    name: str
    factory: str
    title: str
    meaning: str
    measure: str
    score: str
    per_label: str
    templates: Mapping[str, Sequence[str]]
    teaches: Callable[[Doc], bool]
    max_epochs: int
    patience: int
    count: Callable[..., Counts]
    cases: Callable[..., Iterable[Case]] = lambda example, **settings: ()
    averages_labels: bool = False
    answers: frozenset[str] = field(default_factory=frozenset)
    takes_gold: bool = False
    given: frozenset[str] = field(default_factory=frozenset)
    uses_own_sentences: bool = False
    slots: tuple[str, ...] = ()
    hides_focus: bool = False
    needs_classes: bool = True

    @property
    def prefixes(self) -> set[str]:
        """Those of the annotators that its default templates read."""
        texts = [text for own in self.templates.values() for text in own]
        return Extractor(texts, slots=self.slots).prefixes
