"""From labelled files to one pipeline, in one call."""

from collections.abc import Iterable, Iterator
from os import PathLike as OsPathLike
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_wordclasses.api import parser as parsing
from spacy_wordclasses.api.checker import train_checker
from spacy_wordclasses.api.count import Corpus, count
from spacy_wordclasses.api.data import TaskData, gather
from spacy_wordclasses.api.extend import extend
from spacy_wordclasses.api.fitting import add_annotators
from spacy_wordclasses.api.induce import induce_classes
from spacy_wordclasses.api.packaging import (
    build_wheel,
    check_can_package,
    check_can_report,
    check_pipeline_output,
    save_pipeline,
)
from spacy_wordclasses.api.pipelines import annotators_in, load_pipeline
from spacy_wordclasses.api.train_components import check_adaptable, train_components
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.report.reviews import write_reviews
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.tasks.component import TaskComponent
from spacy_wordclasses.tasks.prediction.confusion_sets import Sets

PREFIXES = ("lda", "brown", "topical")
_FOLDS = 5
_LEAST_TOKENS = 2000  # classes from fewer are noise
_AMPLE_TOKENS = 5_000_000
_LEAST_STOP_SHARE = 0.12  # of the words; English has over twice that, even in tweets


def _classes(
    text: Corpus | None, data: dict[str, TaskData], lang: str, seed: int
) -> dict[str, WordClasses]:
    prefixes = [p for p in PREFIXES if any(p in TASKS[task].prefixes for task in data)]
    if text is None and lang == "en":
        log.info("Using the bundled English word classes.")
        return {prefix: load(f"en-{prefix}") for prefix in prefixes}
    if text is None:
        text = list({id(doc): doc for own in data.values() for doc in own.train}.values())
        log.warning(
            f"No word classes are bundled for {lang!r}, so the labelled text alone must serve."
            " Give a million words or more of plain text as `text`: classes from it tell the"
            " models about words that the labels never show, which removes many of their errors."
        )
        if sum(map(len, text)) < _LEAST_TOKENS:
            return {}
    contexts = "topical" if "topical" in prefixes else "neighbours"
    table = count(text, lang=lang, contexts=contexts, min_count=None)
    if lang == "en" and table.tokens < _AMPLE_TOKENS:
        log.warning(
            f"The text has {table.tokens:,} tokens. The bundled classes, which are used without"
            " `text`, are from 68 million, and may well score higher."
        )
    log.info(f"Inducing word classes from {table.size}.")
    return {prefix: induce_classes(prefix, table, seed=seed) for prefix in prefixes}


def _check_looks_english(nlp: Language, data: dict[str, TaskData]) -> None:
    words = [
        t.lower_ for own in data.values() for doc in own.train[:200] for t in doc if t.is_alpha
    ]
    if sum(map(nlp.Defaults.stop_words.__contains__, words)) < _LEAST_STOP_SHARE * len(words):
        log.warning("The data does not read like English. If it is not, give its `lang`.")


def _first_pipeline(source: PathLike | None, lang: str | None) -> Language:
    nlp = load_pipeline(source) if source else blank(lang or "en")
    if source and lang not in (None, nlp.lang):
        raise WordClassesError(f"{source} is for the language {nlp.lang}, and `lang` is {lang}.")
    if ours := [name for name in nlp.disabled if isinstance(nlp.get_pipe(name), TaskComponent)]:
        raise WordClassesError(f"{source} has {ours[0]} disabled. Enable or remove it, and save.")
    return nlp


def _set_classes(nlp: Language, text: Corpus | None, data: dict[str, TaskData], seed: int) -> None:
    """A pipeline that has classes keeps them, and they take in the text's new words."""
    if not (annotators := annotators_in(nlp)):
        add_annotators(nlp, _classes(text, data, str(nlp.lang), seed))
    elif text is not None:
        text = list(text) if isinstance(text, Iterator) else text
        for annotator in annotators:
            annotator.set_classes(extend(annotator.classes, text, lang=nlp.lang))


def _prepare(
    nlp: Language,
    paths: list[Path],
    text: Corpus | None,
    dev: PathLike | None,
    parser: bool,
    seed: int,
    reading: dict[str, Any],
) -> dict[str, TaskData]:
    """Read and check each task's data, and give the pipeline its classes."""
    tasks, texts = gather(paths, Path(dev) if dev else None, nlp, **reading)
    treebank = tasks.get("morphology", TaskData()).train
    if parser and not any(doc.has_annotation("DEP") for doc in treebank):
        raise WordClassesError("`parser` needs data with heads and relations, such as CoNLL-U.")
    if parser and parsing.NAME in nlp.component_names:
        raise WordClassesError("`from` has a parser, which is kept as it is. Leave out `parser`.")
    if nlp.lang == "en":
        _check_looks_english(nlp, tasks)
    check_adaptable(nlp, tasks)
    _set_classes(nlp, text if text is not None else texts or None, tasks, seed)
    return tasks


def train(
    data: PathLike | Iterable[PathLike] | None,
    output: PathLike,
    *,
    lang: str | None = None,
    text: Corpus | None = None,
    dev: PathLike | None = None,
    sets: Sets | PathLike | None = None,
    from_: PathLike | None = None,
    warm_start: bool = True,
    parser: bool = False,
    folds: int = 0,
    report: PathLike | None = None,
    wheel: PathLike | None = None,
    seed: int = 0,
    **reading: Any,
) -> Language:
    """Train every component that the data can teach, and save the pipeline to the folder `output`.

    Args:
        data: Labelled files in any format, folders of them, or a workflow's data folder.
        lang: By default that of `from_`, or English.
        text: A corpus to induce word classes from. Without it, English has the bundled ones.
        dev: Labelled data for choosing when to stop. Without it, some of `data` is held out, and
            the components are then trained again on all.
        sets: Confusion sets, or their file. With `text` and no `data`, this trains a checker, and
            `dev` is text to score it on.
        from_: A saved or installed pipeline to adapt to the data.
        warm_start: Whether entities start from the bundled English model, where it fits.
        parser: Whether to add spaCy's dependency parser.
        folds: Also cross-validate in so many folds, on a quarter, a half and all of the data.
        report: A page for the learning curve and mistakes of that. It implies 5 folds.
        wheel: A folder in which to put the pipeline as a wheel.
        reading: May have `format`, `columns` and `tag_column`.

    Returns:
        The pipeline. Its `meta` has the held-out scores as "performance", and "learning_curves".
    """
    check_range("seed", seed, 0, 2**32 - 1)
    if folds := folds or _FOLDS * bool(report):
        check_range("folds", folds, 2, 100)
    check_pipeline_output(output := Path(output))
    if wheel:
        check_can_package(output, Path(wheel))
    if report:
        check_can_report(output, Path(report))
    paths = list(map(Path, [data] if isinstance(data, str | OsPathLike) else data or ()))
    if sets is not None and (paths or from_ or folds or parser or text is None):
        raise WordClassesError("`sets` trains a checker from `text`, and takes no labelled data.")
    if sets is None and not paths:
        raise WordClassesError(
            "Give labelled data to train on, or `text` and `sets` for a checker."
        )
    nlp = _first_pipeline(from_, lang)
    validated: dict[str, Any] = {}
    if sets is not None and text is not None:
        lines = train_checker(nlp, text, sets, dev, seed)
    else:
        tasks = _prepare(nlp, paths, text, dev, parser, seed, reading)
        lines, validated = train_components(
            nlp, tasks, parser=parser, warm_start=warm_start, folds=folds, seed=seed
        )
    nlp.meta["learning_curves"] = {name: own["curve"] for name, own in validated.items()}
    save_pipeline(nlp, output)
    if report:
        write_reviews(report, output.resolve().name, f"Cross-validated in {folds} folds", validated)
        lines.append(f"Wrote {report}.")
    if wheel:
        lines.append(f"Wrote {build_wheel(output, Path(wheel), output.resolve().name, '0.1.0')}.")
    log.info("\n".join([*lines, f"Load it with: nlp = spacy.load({str(output)!r})"]))
    return nlp
