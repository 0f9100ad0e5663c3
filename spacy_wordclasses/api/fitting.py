"""Training a pipeline's components with spaCy's loop, with or without dev data."""

import logging
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from types import SimpleNamespace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.loop import create_train_batches, train_while_improving
from spacy.util import fix_random_seed, registry

from spacy_wordclasses.annotation.annotator import Annotator
from spacy_wordclasses.api.pipelines import component_of
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.pipeline.readers import make_example
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log, progress_bar
from spacy_wordclasses.tasks.component import TaskComponent
from spacy_wordclasses.tasks.description import Task

_HELD_OUT_SHARE, _FEW_HELD_OUT, _MOST_HELD_OUT_SHARE = 0.1, 100, 0.2
_LEAST_SPLIT = 10  # documents; fewer are all needed for training
# With few dev tokens the best epoch is mostly luck, so a good share of the epochs is always run.
_TELLING_TOKENS, _LEAST_EPOCH_SHARE = 5000, 0.4
_WHOLE_EPOCH = {"@batchers": "spacy.batch_by_sequence.v1", "size": 10**9, "get_length": None}


def _after_annotators(nlp: Language) -> dict[str, Any]:
    later = [name for name, part in nlp.components if not isinstance(part, Annotator)]
    return {"before": later[0]} if later else {}


def add_annotators(nlp: Language, classes: Mapping[str, PathLike | WordClasses]) -> None:
    """One for each prefix, named `<prefix>_wordclasses`."""
    for prefix, model in zip(classes, map(load, classes.values()), strict=True):
        name, config = f"{prefix}_wordclasses", {"prefix": prefix}
        factory = f"{model.kind}_wordclasses"
        annotator: Any = nlp.add_pipe(factory, name, config=config, **_after_annotators(nlp))
        annotator.set_classes(model)


def split_off_dev(docs: Sequence[Doc], seed: int = 0) -> tuple[list[Doc], list[Doc]]:
    """A tenth, or of a little data a fifth. Both parts keep their order."""
    size = max(_HELD_OUT_SHARE * len(docs), min(_FEW_HELD_OUT, _MOST_HELD_OUT_SHARE * len(docs)))
    held = random.Random(seed).sample(range(len(docs)), int(size) * (len(docs) >= _LEAST_SPLIT))
    rest = set(range(len(docs))) - set(held)
    return [docs[i] for i in sorted(rest)], [docs[i] for i in sorted(held)]


class Training:
    """One way to train some of a pipeline's components.

    Args:
        names: The components to train. The others are left as they are.
        settings: As in a config's [training].
        score: The key of the score that chooses when to stop.
        adapts: Whether they are trained ones, from whose present state each fit starts.

    Attributes:
        steps: The length of a fit without dev data: the best, once a fit with some has shown it.
    """

    def __init__(
        self,
        nlp: Language,
        names: list[str],
        settings: Mapping[str, Any],
        score: str,
        title: str,
        *,
        adapts: bool = False,
    ) -> None:
        self._nlp, self._names, self._score, self._title = nlp, names, score, title
        self._settings = {**nlp.config.interpolate()["training"], **settings}
        self._components: list[Any] = list(map(nlp.get_pipe, names))
        self._start = self.state() if adapts else None
        self.steps: int | None = None

    def state(self) -> list[bytes]:
        return [
            part.to_bytes(compress=False)
            if isinstance(part, TaskComponent)
            else part.to_bytes(exclude=["vocab"])
            for part in self._components
        ]

    def restore(self, state: list[bytes]) -> None:
        for component, data in zip(self._components, state, strict=True):
            component.from_bytes(data, exclude=["vocab"])

    def run(self, train: Sequence[Doc], dev: Sequence[Doc]) -> dict[str, Any]:
        """Returns the scores on `dev`.

        Without it, they are on a part of `train` that is held out, and the components are then
        trained again on the whole, for as long as was best.
        """
        if dev:
            return self.fit(train, dev, keep_best=True)
        rest, held = split_off_dev(train, self._settings["seed"])
        with self.silenced():  # the run on the whole says it, with the true numbers
            scores = self.fit(rest, held) if held else {}
        self.fit(train)
        return scores

    @contextmanager
    def silenced(self) -> Iterator[None]:
        """Without what the components say of their data."""

        def is_wanted(record: logging.LogRecord) -> bool:
            return not record.getMessage().startswith(tuple(self._names))

        log.addFilter(is_wanted)
        try:
            yield
        finally:
            log.removeFilter(is_wanted)

    def _begin(self, examples: list[Example], optimizer: Any) -> None:
        if self._start is None:
            self._nlp.initialize(lambda: examples, sgd=optimizer)
            return
        self.restore(self._start)
        for component in self._components:
            component.adapt(examples)

    def _learner(self) -> Any:
        """`nlp.update` copies every Doc, for components that write to them. Ours do not."""
        are_ours = all(isinstance(part, TaskComponent) for part in self._components)
        if self._settings["annotating_components"] or not are_ours:
            return self._nlp

        def update(examples: list[Example], *, losses: dict[str, float], **_: Any) -> None:
            for component in self._components:
                component.update(examples, losses=losses)

        return SimpleNamespace(update=update, pipeline=[], use_params=self._nlp.use_params)

    def fit(
        self, train: Sequence[Doc], dev: Sequence[Doc] = (), *, keep_best: bool = False
    ) -> dict[str, Any]:
        """Start afresh. Returns the best scores on `dev`."""
        nlp, settings = self._nlp, self._settings
        if not (dev or self.steps or settings["max_epochs"] > 0 or settings["max_steps"]):
            raise WordClassesError("There is no dev data to stop by, so set max_epochs.")
        fix_random_seed(settings["seed"])
        examples, answers = list(map(make_example, train)), list(map(make_example, dev))
        parts = registry.resolve({key: settings[key] for key in ("batcher", "optimizer")})
        is_by_epoch = settings["batcher"]["size"] == _WHOLE_EPOCH["size"]
        is_noisy = is_by_epoch and sum(map(len, dev)) < _TELLING_TOKENS
        least = int(_LEAST_EPOCH_SHARE * settings["max_epochs"]) if is_noisy else 0
        others = [name for name in nlp.pipe_names if name not in self._names]

        def evaluate() -> tuple[float, dict[str, Any]]:
            with nlp.select_pipes(disable=others):
                scores = nlp.evaluate(answers) if answers else {}
            return scores.get(self._score) or 0.0, scores

        with nlp.select_pipes(disable=others):
            self._begin(examples, parts["optimizer"])
        with nlp.select_pipes(
            disable=[n for n in others if n not in settings["annotating_components"]]
        ):
            loop = train_while_improving(
                self._learner(),
                parts["optimizer"],
                create_train_batches(
                    nlp, lambda _: examples, parts["batcher"], max(settings["max_epochs"], 0)
                ),
                evaluate,
                dropout=settings["dropout"],
                eval_frequency=settings["eval_frequency"],
                accumulate_gradient=settings["accumulate_gradient"],
                patience=0,
                max_steps=settings["max_steps"],
                exclude=others,
                annotating_components=settings["annotating_components"],
                before_update=None,
            )
            if dev:
                return self._while_improving(loop, least, keep_best)
            with progress_bar(self._title, self.steps, "step") as bar:
                for _ in islice(loop, self.steps):
                    bar.update()
            return {}

    def _while_improving(self, loop: Any, least: int, keep_best: bool) -> dict[str, Any]:
        """Run until patience runs out. No step before the `least` can be the best."""
        best: dict[str, Any] = {"score": -1.0, "step": 0, "other_scores": {}}
        saved, patience = None, self._settings["patience"]
        with progress_bar(self._title, None, "step") as bar:
            for done, (_, info, _) in enumerate(loop, 1):
                bar.update()
                if info["score"] is not None and (info["score"] > best["score"] or done <= least):
                    best = info
                    bar.set_postfix_str(f"dev {100 * info['score']:.1f}", False)
                    if keep_best and done >= least and self._settings["max_epochs"] != 1:
                        saved = self.state()
                if patience and done > best["step"] + patience:
                    break
        if saved and best is not info:
            self.restore(saved)
        self.steps = best["step"] + 1
        return best["other_scores"]


def task_training(nlp: Language, task: Task, *, seed: int = 0, afresh: bool = False) -> Training:
    """The default recipe for the task's component. A trained one is adapted, unless `afresh`."""
    settings = {
        "max_epochs": task.max_epochs,
        "patience": task.patience,
        "max_steps": 0,
        "eval_frequency": 1,
        "batcher": _WHOLE_EPOCH,
        "seed": seed,
    }
    component = component_of(nlp, task)
    adapts = component.model is not None and not afresh
    return Training(nlp, [component.name], settings, task.score, task.title, adapts=adapts)


def add_component(
    nlp: Language,
    task: Task,
    train: Sequence[Doc],
    dev: Sequence[Doc],
    *,
    seed: int = 0,
    config: Mapping[str, Any] | None = None,
    before: str | None = None,
) -> dict[str, Any]:
    """Add the task's component, and train it by its default recipe. Returns its dev scores.

    With no data it is left untrained.
    """
    nlp.add_pipe(task.factory, config=dict(config or {}), before=before)
    return task_training(nlp, task, seed=seed).run(train, dev) if train else {}
