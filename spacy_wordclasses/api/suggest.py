"""The records of a corpus that are most worth labelling next."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.api.annotate import analyses_of, blanked, read_records
from spacy_wordclasses.api.choosing import Candidate, choose
from spacy_wordclasses.api.pipelines import component_of, load_pipeline
from spacy_wordclasses.formats.files import text_files
from spacy_wordclasses.formats.records import Record
from spacy_wordclasses.formats.suggestions import ENTITY_FORMATS, other_fields, tagged_tokens
from spacy_wordclasses.formats.writers import as_json_line, conllu
from spacy_wordclasses.storage.outputs import PathLike, check_output, write_text
from spacy_wordclasses.support.errors import WordClassesError, check_choice, check_range
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.catalogue import TASKS

_TASKS = ("relations", "ner", "morphology")
_LONG_RECORD = 1000  # tokens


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
    formats = ("jsonl", "conllu") if task == "morphology" else tuple(ENTITY_FORMATS)
    if format not in formats:
        raise WordClassesError(f"For {task}, `format` may be {', '.join(formats)}; not {format}.")
    assigned = {name for part in nlp.pipe_names for name in nlp.get_pipe_meta(part).assigns}
    if task == "relations" and "doc.ents" not in assigned:
        raise WordClassesError("The pipeline finds no entities, so it can suggest no relations.")
    records = (
        Candidate(record, doc if record.words is None else blanked(doc))
        for record, doc in read_records(files, nlp, unwrap=True)
        if record.words or record.text.strip()
    )
    chosen = choose(nlp, task, records, n)
    if not chosen:
        raise WordClassesError(f"{', '.join(map(str, files)) or 'The corpus'} holds no text.")
    if (longest := max(len(doc) for _, doc in chosen)) > _LONG_RECORD:
        log.warning(f"A record has {longest:,} tokens. Shorter lines are quicker to label.")
    later = _TASKS[: _TASKS.index(task)]  # their guesses would be read back as labels
    unwanted = [part.name for name in later if (part := component_of(nlp, TASKS[name]))]
    docs = nlp.pipe((doc for _, doc in chosen), disable=unwanted)
    write_text(
        output, _pieces(zip((r for r, _ in chosen), docs, strict=True), task, format, output)
    )
    log.info(f"Wrote {output}: records for {task}, the most useful first ({len(chosen):,} in all).")
