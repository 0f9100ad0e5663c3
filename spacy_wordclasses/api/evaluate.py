"""Judging classes or a pipeline, in one call."""

from pathlib import Path
from typing import Any

from spacy_wordclasses.api.count import Corpus, resolved
from spacy_wordclasses.api.evaluate_classes import evaluate_classes
from spacy_wordclasses.api.pipelines import load_pipeline, names_pipeline
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.report.pages import check_page_output
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError
lazy from spacy_wordclasses.api.evaluate_pipeline import (
    evaluate_pipeline,
    flat_scores,
    result_lines,
)
lazy from spacy_wordclasses.report.reviews import write_reviews

_READING = ("format", "columns", "tag_column")


def evaluation(
    model: Any, corpus: Corpus, output: PathLike | None = None, **options: Any
) -> tuple[dict[str, Any], list[str]]:
    """The scores of `evaluate`, and the same in words."""
    options = {name: value for name, value in options.items() if value}
    is_pipeline = names_pipeline(model)
    model = model if is_pipeline else load(model)
    misplaced = [name for name in options if (name in _READING) != is_pipeline]
    if misplaced := misplaced + ["output"] * bool(output and not is_pipeline):
        kind = "word classes" if is_pipeline else "a pipeline"
        raise WordClassesError(f"`{misplaced[0]}` is only for evaluating {kind}.")
    if not is_pipeline:
        scores = evaluate_classes(model, corpus, **options)
        return scores, [f"{name:<34}{_shown(value)}" for name, value in scores.items()]

    if (paths := resolved(corpus)[1]) is None:
        raise WordClassesError("A pipeline is evaluated on labelled files. Give their paths.")
    if output:
        check_page_output(output)
    results = evaluate_pipeline(load_pipeline(model), paths, **options)
    if output:
        name = Path(model).name if isinstance(model, str | Path) else "The pipeline"
        write_reviews(output, name, f"On {', '.join(path.name for path in paths)}", results)
    return flat_scores(results), result_lines(results)


def _shown(value: float | None) -> object:
    return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else value


def evaluate(
    model: Any, corpus: Corpus, output: PathLike | None = None, **options: Any
) -> dict[str, Any]:
    """The scores of word classes on held-out text, or of a pipeline on labelled files.

    Args:
        output: For a pipeline: a page to write, with its weakest labels and its mistakes.
        options: For classes, those of `count`. For a pipeline, those of `convert`.
    """
    return evaluation(model, corpus, output, **options)[0]
