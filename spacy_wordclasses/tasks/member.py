"""How a component finds the pipeline that it is in."""

import weakref
from collections.abc import Callable, Mapping
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.vocab import Vocab

from spacy_wordclasses.annotation.annotator import Annotator
from spacy_wordclasses.tasks.inputs import Earlier
from spacy_wordclasses.tasks.pipelines import holds, pipelines_with


class PipelineMember(Pipe):
    """It does not keep its pipeline alive."""

    cfg: dict[str, Any]

    def _join(self, nlp: Language | None) -> None:
        self._nlp: Callable[[], Language | None] = weakref.ref(nlp) if nlp else type(None)
        self._first_nlp = self._nlp

    @property
    def _pipeline(self) -> Language | None:
        """The pipeline that made or trains it, while that still has it."""
        nlp = self._nlp()
        return nlp if nlp and holds(nlp, self) else None

    def __setattr__(self, key: str, value: Any) -> None:
        super().__setattr__(key, value)
        if key == "name":  # a pipeline names a component that it takes in
            self._trained_with: Vocab | None = None

    def _find_pipeline(self, vocab: Vocab) -> None:
        """A component that was sourced or unpickled is trained without being initialized."""
        if self._trained_with is not vocab:
            found = [nlp for nlp in pipelines_with(self) if nlp.vocab is vocab]
            others = [nlp for nlp in found if nlp is not self._first_nlp()]
            self._nlp = weakref.ref((others or found)[0]) if found else type(None)
            self._trained_with = vocab

    def _annotators(self) -> dict[str, Annotator]:
        parts = self._pipeline.components if self._pipeline else []
        return {part.prefix: part for _, part in parts if isinstance(part, Annotator)}

    def _earlier(self) -> list[Earlier]:
        """Disabled ones too: a component is often trained with the others turned off."""
        nlp, found = self._pipeline, []
        for name, part in nlp.components if nlp else []:
            if part is self:
                break
            if nlp and not isinstance(part, Annotator):
                found.append(Earlier(part, list(nlp.get_pipe_meta(name).assigns)))
        return found

    def change_settings(self, settings: Mapping[str, Any]) -> None:
        """Change them in the config of every pipeline that has it too."""
        changed = {key: value for key, value in settings.items() if value != self.cfg[key]}
        self.cfg |= changed
        for nlp in pipelines_with(self) if changed else []:
            for name in (name for name, part in nlp.components if part is self):
                nlp.get_pipe_config(name).update(changed)
