"""From labelled files to one pipeline, in one call."""

from collections.abc import Collection, Iterable, Iterator
from os import PathLike as OsPathLike
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_wordclasses.api import parser as parsing
from spacy_wordclasses.api.count import Corpus, count
from spacy_wordclasses.api.data import TaskData, gather
from spacy_wordclasses.api.fitting import add_annotators, add_component, split_off_dev
from spacy_wordclasses.api.induce import induce_classes
from spacy_wordclasses.api.packaging import (
    build_wheel,
    check_can_package,
    check_pipeline_output,
    save_pipeline,
)
from spacy_wordclasses.api.scoring import full_scores
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.catalogue import TASKS

PREFIXES = ("lda", "brown", "topical")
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


def _percent(score: float | None) -> str:
    return "not known (it has no example)" if score is None else f"{100 * score:.1f}%"


def score_lines(name: str, scores: dict[str, Any], where: str) -> Iterator[str]:
    task, given = TASKS[name], ", given the true entities" if name == "relations" else ""
    yield f"{task.title}: {task.measure} on {where}{given}: {_percent(scores.get(task.score))}."
    if raw := scores.get("from_raw_text"):
        yield f"  From raw text: {_percent(raw[task.score])}."
    if missed := scores.get("rel_out_of_reach"):
        yield f"  Relations that are out of reach, and count as missed: {missed:,}."


def _scored_part(data: TaskData) -> tuple[str, int]:
    """The name and size of the part that the scores are on."""
    if data.test or data.dev:
        return "test" if data.test else "dev", len(data.test or data.dev)
    return "held-out", len(split_off_dev(data.train)[1])


def _train_parser(
    nlp: Language, data: TaskData, prefixes: Collection[str], seed: int
) -> dict[str, Any]:
    read = [prefix for prefix in prefixes if prefix in parsing.PREFIXES]
    scores = parsing.add_parser(nlp, data.train, data.dev, read, seed=seed)
    scores = parsing.score_parser(nlp, data.test) if data.test else scores
    return {key: scores.get(key) for key in ("dep_uas", "dep_las")}


def train_components(
    nlp: Language, data: dict[str, TaskData], prefixes: Collection[str], *, parser: bool, seed: int
) -> list[str]:
    """Add a component for each task of `data`, and a splitter. Returns their scores in words."""
    lines, performance = [], dict[str, Any]()
    if "sentences" not in data:
        nlp.add_pipe(TASKS["sentences"].factory)
        lines.append("Sentence boundaries: the data marks none, so punctuation rules serve.")
    for name, own in data.items():
        task, (part, size) = TASKS[name], _scored_part(own)
        config = own.config if prefixes else own.config | {"classes": []}
        scores = add_component(nlp, task, own.train, own.dev, seed=seed, config=config)
        if own.test:
            scores = full_scores(nlp, task, own.test)
        performance |= scores
        if size:
            lines += score_lines(name, scores, f"{size:,} {part} record{'s' * (size > 1)}")
        else:
            lines.append(f"{task.title}: there is too little data to hold any out for a score.")
        if name == "morphology" and parser:
            performance |= _train_parser(nlp, own, prefixes, seed)
            lines.append(f"Parser: LAS on {part} data: {_percent(performance[parsing.SCORE])}.")
    nlp.meta["performance"] = {
        k: v for k, v in performance.items() if isinstance(v, float) and k != "speed"
    }
    if "relations" in data and "ner" not in data:
        lines.append(
            "The data's entities have no labels, so set doc.ents before relations are sought."
        )
    return lines


def train(
    data: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    lang: str = "en",
    text: Corpus | None = None,
    dev: PathLike | None = None,
    parser: bool = False,
    wheel: PathLike | None = None,
    seed: int = 0,
    **reading: Any,
) -> Language:
    """Train every component that the data can teach, and save the pipeline to the folder `output`.

    Args:
        data: Labelled files in any format, folders of them, or a workflow's data folder.
        text: A corpus to induce word classes from. Without it, English has the bundled ones.
        dev: Labelled data for choosing when to stop. Without it, some of `data` is held out, and
            the components are then trained again on all.
        parser: Whether to add spaCy's dependency parser.
        wheel: A folder in which to put the pipeline as a wheel.
        reading: May have `format`, `columns` and `tag_column`.

    Returns:
        The pipeline. Its `meta["performance"]` has the held-out scores.
    """
    check_range("seed", seed, 0, 2**32 - 1)
    check_pipeline_output(output := Path(output))
    if wheel:
        check_can_package(output, Path(wheel))
    paths = list(map(Path, [data] if isinstance(data, str | OsPathLike) else data))
    nlp = blank(lang)
    tasks, texts = gather(paths, Path(dev) if dev else None, nlp, **reading)
    treebank = tasks.get("morphology", TaskData()).train
    if parser and not any(doc.has_annotation("DEP") for doc in treebank):
        raise WordClassesError("`parser` needs data with heads and relations, such as CoNLL-U.")
    if lang == "en":
        _check_looks_english(nlp, tasks)
    classes = _classes(text if text is not None else texts or None, tasks, lang, seed)
    add_annotators(nlp, classes)
    lines = train_components(nlp, tasks, classes, parser=parser, seed=seed)
    save_pipeline(nlp, output)
    if wheel:
        lines.append(f"Wrote {build_wheel(output, Path(wheel), output.resolve().name, '0.1.0')}.")
    log.info("\n".join([*lines, f"Load it with: nlp = spacy.load({str(output)!r})"]))
    return nlp
