"""The records of a corpus that are most worth labelling next."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.api.annotate import analyses_of, blanked, read_records
from spacy_wordclasses.api.pipelines import component_of, load_pipeline
from spacy_wordclasses.features.batches import token_batches
from spacy_wordclasses.formats.files import text_files
from spacy_wordclasses.formats.records import Record
from spacy_wordclasses.formats.suggestions import ENTITY_FORMATS, other_fields, tagged_tokens
from spacy_wordclasses.formats.writers import as_json_line, conllu
from spacy_wordclasses.storage.outputs import PathLike, check_output, write_text
from spacy_wordclasses.support.arrays import offsets_of
from spacy_wordclasses.support.errors import WordClassesError, check_choice, check_range
from spacy_wordclasses.support.progress import log, progress_bar
from spacy_wordclasses.tasks.catalogue import TASKS

_TASKS = ("relations", "ner", "morphology")
_RECORD_TOKENS = 5  # what it costs to turn to a record at all
_MOST_ALIKE = 0.6  # the words that two chosen records share, of those that either has
_LEAST_POOL, _BATCH_TOKENS = 1000, 7500


class _Candidate(NamedTuple):
    worth: float
    record: Record
    doc: Doc


class _Read(NamedTuple):
    record: Record
    doc: Doc

    def __len__(self) -> int:
        return len(self.doc)


def _unlike(candidates: list[_Candidate], n: int) -> list[_Candidate]:
    """The `n` best, without any that has mostly the words of a better one."""
    if not candidates:
        return []
    candidates = sorted(candidates, key=lambda candidate: -candidate.worth)
    words = [np.unique(candidate.doc.to_array("LOWER")) for candidate in candidates]
    sizes, columns = (
        np.array(list(map(len, words))),
        np.unique(np.concatenate(words), False, True)[1],
    )
    table = csr_array((np.ones(len(columns)), columns, offsets_of(sizes)))
    chosen, is_open = list[_Candidate](), np.ones(len(candidates), bool)
    while len(chosen) < n and is_open.any():
        best = int(is_open.argmax())
        chosen.append(candidates[best])
        shared = table @ table[[best]].toarray()[0]
        is_open &= shared <= _MOST_ALIKE * (sizes + sizes[best] - shared)
    return chosen


def _doubts(nlp: Language, task: str, docs: list[Doc]) -> np.ndarray:
    """Relations need their entities labelled too."""
    component = component_of(nlp, TASKS[task])
    ner = component_of(nlp, TASKS["ner"]) if task == "relations" else None
    doubts = ner.doubts(docs) if ner and not ner.reads() else 0
    if component.reads() or task == "relations":
        with nlp.select_pipes(disable=nlp.pipe_names[nlp.pipe_names.index(component.name) :]):
            docs = list(nlp.pipe(doc.copy() for doc in docs))
    elif task != "ner":
        docs = [doc.copy() for doc in docs]
    return doubts + component.doubts(docs)


def choose(
    nlp: Language, task: str, records: Iterable[tuple[Record, Doc]], n: int
) -> list[tuple[Record, Doc]]:
    """Those with the most doubt for their length. Only a few times `n` are held at once."""
    pool, least = list[_Candidate](), -1.0
    read = (_Read(record, doc) for record, doc in records if record.words or record.text.strip())
    with progress_bar("Reading", None, "record") as bar:
        for batch in token_batches(read, size=_BATCH_TOKENS):
            docs = [doc for _, doc in batch]
            worths = _doubts(nlp, task, docs) / (np.array(list(map(len, docs))) + _RECORD_TOKENS)
            pool += (_Candidate(worths[i], *batch[i]) for i in np.flatnonzero(worths > least))
            if len(pool) > _LEAST_POOL + 4 * n:
                pool = _unlike(pool, 2 * n)  # a better one may yet put out several
                least = pool[-1].worth if len(pool) == 2 * n else least
            bar.update(len(batch))
    return [(record, doc) for _, record, doc in _unlike(pool, n)]


def _task_of(nlp: Language, task: str | None) -> str:
    check_choice("task", task or _TASKS[0], _TASKS)
    wanted = [task] if task else _TASKS
    for name in wanted:
        if component_of(nlp, TASKS[name]):
            return name
    raise WordClassesError(f"The pipeline has no component for {' or '.join(wanted)}.")


def _pieces(
    chosen: Iterable[tuple[Record, Doc]], task: str, format: str, output: Path
) -> Iterator[str]:
    if format == "conllu":
        for record, doc in chosen:
            yield conllu(Record(record.line, doc.text), blanked(doc), analyses_of(doc), False)
        return
    as_item = tagged_tokens if task == "morphology" else ENTITY_FORMATS[format]
    lines = [as_json_line(as_item(doc, other_fields(record))) for record, doc in chosen]
    is_list = format == "label-studio" and output.suffix.lower() != ".jsonl"
    if format == "label-studio" and not is_list:
        log.warning("Label Studio reads JSONL from cloud storage only. To upload, name it .json.")
    yield from ["[\n", ",".join(lines), "]\n"] if is_list else lines


def suggest(
    pipeline: PathLike | Language,
    corpus: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    n: int = 50,
    format: str | None = None,
    task: str | None = None,
) -> None:
    """Write the `n` lines or records whose labels would teach most, with the pipeline's guesses.

    Args:
        output: A new file. An earlier one is never replaced, since it may have been corrected.
        format: "jsonl", our own; for entities and relations "prodigy", "doccano" or "label-studio";
            for morphology "conllu", which is the default for a file so named.
        task: "relations", "ner" or "morphology". By default, the first that the pipeline does.
    """
    check_range("n", n, 1)
    check_output(output := Path(output), "empty", lambda path: False)
    files = text_files([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    nlp = load_pipeline(pipeline)
    is_conllu = output.suffix.lower() == ".conllu"
    task = _task_of(nlp, task or ("morphology" if is_conllu or format == "conllu" else None))
    format = format or ("conllu" if is_conllu else "jsonl")
    check_choice(
        f"format for {task}",
        format,
        ("jsonl", "conllu") if task == "morphology" else ENTITY_FORMATS,
    )
    assigned = {name for part in nlp.pipe_names for name in nlp.get_pipe_meta(part).assigns}
    if task == "relations" and "doc.ents" not in assigned:
        raise WordClassesError("The pipeline finds no entities, so it can suggest no relations.")
    read = read_records(files, nlp, unwrap=True)
    chosen = choose(
        nlp, task, ((r, doc if r.words is None else blanked(doc)) for r, doc in read), n
    )
    if not chosen:
        raise WordClassesError(f"{', '.join(map(str, files)) or 'The corpus'} holds no text.")
    relations = component_of(nlp, TASKS["relations"]) if task == "ner" else None
    docs = nlp.pipe((doc for _, doc in chosen), disable=[relations.name] if relations else [])
    write_text(
        output, _pieces(zip((r for r, _ in chosen), docs, strict=True), task, format, output)
    )
    log.info(f"Wrote {output}: {len(chosen):,} records for {task}, the most useful first.")
