"""From a user's files and folders to each task's training, dev and test Docs."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.formats.doc_relations import get_relations
from spacy_wordclasses.formats.files import is_hidden, is_our_output, labelled_files, text_files
from spacy_wordclasses.formats.labelled import read_data
from spacy_wordclasses.formats.semeval import NO_LABEL
from spacy_wordclasses.formats.unlabelled_docs import read_docs
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.wording import counted
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.tasks.prediction.confusion_sets import read_sets

PARTS = ("train", "dev", "test")
TEXT = "text"
FOLDER_TASKS = [name for name in TASKS if name != "sentences"]
_PART_NAMES = {
    "sets": r"sets",
    "dev": r"dev|devel|development|val|valid|validation|testa",
    "test": r"test|testb|testing|eval",
    "train": r"train|training",
}
# For the splitter, which gains nothing from more.
_MOST_SENTENCES, _MOST_DEV_SENTENCES = 20_000, 2500
_LONGEST_DOC = 1000  # tokens; a longer one is cut up, so that some of it can be held out

Parts = dict[str, list[Path]]


@dataclass
class TaskData:
    """`config` has the settings that the data asks of the task's component."""

    train: list[Doc] = field(default_factory=list)
    dev: list[Doc] = field(default_factory=list)
    test: list[Doc] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, docs_of: Callable[[str], Iterable[Doc]]) -> TaskData:
        """From a function that gives a part's Docs."""
        return cls(list(docs_of("train")), list(docs_of("dev")), list(docs_of("test")))

    def add(self, other: TaskData) -> None:
        for part in PARTS:
            getattr(self, part).extend(getattr(other, part))
        self.config |= other.config

    def teaching(self, task: str) -> TaskData:
        """The Docs that have anything for a task."""
        return TaskData.of(lambda part: filter(TASKS[task].teaches, getattr(self, part)))


def part_of(file: Path, folder: Path) -> str | None:
    """By a word in its name, such as "valid" or "train2", or else in its folders' names."""
    for name in reversed(file.relative_to(folder).parts):
        words = re.findall(r"[a-z]+", name.lower())
        found = [
            p for p, names in _PART_NAMES.items() if any(re.fullmatch(names, w) for w in words)
        ]
        if found:
            return "train" if "train" in found else found[0]
    return None


def _parts_in(folder: Path, otherwise: str | None) -> Parts:
    parts: Parts = {}
    for file in labelled_files([folder]):
        if not (part := part_of(file, folder) or otherwise):
            raise WordClassesError(
                f"{file} is not named as train, dev or test data. Rename or move it."
            )
        parts.setdefault(part, []).append(file)
    return parts


def is_data_folder(path: Path) -> bool:
    names = {sub.name.lower() for sub in path.iterdir() if sub.is_dir()} if path.is_dir() else set()
    return not names.isdisjoint(FOLDER_TASKS)


def list_data_folder(data: Path) -> tuple[list[Path], dict[str, Parts]]:
    """The files of its text, and of each task that it has. Nothing is passed over in silence."""
    texts, tasks = [], dict[str, Parts]()
    for path in sorted(data.iterdir()):
        name = path.name.lower()
        if is_hidden(path.name) or name.startswith(("readme", "licen")) or is_our_output(path):
            continue
        if name == TEXT and path.is_dir():
            texts += text_files([path])
        elif name in FOLDER_TASKS and path.is_dir():
            for part, files in _parts_in(path, None).items():
                tasks.setdefault(name, {}).setdefault(part, []).extend(files)
        elif path.is_dir() and (
            meant := difflib.get_close_matches(name, [TEXT, *FOLDER_TASKS], 1, 0.8)
        ):
            raise WordClassesError(f"{path} is not a folder that is read. Rename it to {meant[0]}.")
        else:
            log.warning(f"Not using {path}: only {', '.join([TEXT, *FOLDER_TASKS])} are read.")
    for task, parts in tasks.items():
        if "train" not in parts:
            raise WordClassesError(f"{data / task} has no file named train.*")
        if "sets" in parts and task != "prediction":
            raise WordClassesError(
                f"{parts['sets'][0]} is named as confusion sets, which only prediction takes."
            )
    return texts, tasks


def held_out_parts(paths: Sequence[Path]) -> Iterator[tuple[str | None, list[Path]]]:
    """Files to score on, and any one task that they are for. A folder gives test, or else dev."""

    def held_out(parts: Parts) -> list[Path]:
        return parts.get("test") or parts.get("dev") or parts.get("train", [])

    for path in paths:
        if is_data_folder(path):
            tasks = list_data_folder(path)[1].items()
            yield from ((task, held_out(parts)) for task, parts in tasks)
        else:
            yield None, held_out(_parts_in(path, "train")) if path.is_dir() else [path]


def _cut_up(doc: Doc) -> list[Doc]:
    """At full stops outside entities. Only entities are kept, so any other Doc stays whole."""
    if len(doc) <= _LONGEST_DOC or get_relations(doc) or TASKS["morphology"].teaches(doc):
        return [doc]
    cuts = [0]
    for token in doc[:-1]:
        length = token.i + 1 - cuts[-1]
        if (
            length > (20 if token.text in ".!?。" else _LONGEST_DOC)
            and token.nbor().ent_iob_ != "I"
        ):
            cuts.append(token.i + 1)
    whole: Any = doc  # one table for all the pieces, or each would copy the whole Doc's
    columns = whole._get_array_attrs()
    shared = {"array_head": columns, "array": whole.to_array(columns)}
    return [whole[start:end].as_doc(**shared) for start, end in pairwise([*cuts, len(doc)])]


def read_parts(parts: Parts, nlp: Language, **reading: Any) -> TaskData:
    """Labelled files, with an account of each part."""
    data = TaskData()
    for part in (part for part in PARTS if part in parts):
        found = read_data(parts[part], nlp, **reading)
        brief = f"{found.brief_account()} Used as {part} data."
        log.info(found.account() if part == "train" else brief)
        setattr(data, part, [piece for doc in found.docs for piece in _cut_up(doc)])
    return data


def read_task(task: str, parts: Parts, nlp: Language, **reading: Any) -> TaskData:
    """The files of one task's folder."""
    if task != "prediction":
        data = read_parts(parts, nlp, **reading)
        if not data.teaching(task).train:
            raise WordClassesError(f"{parts['train'][0]} has no annotation for {task}.")
        return data
    data = TaskData.of(lambda part: read_docs(parts.get(part, []), nlp))
    for part in (part for part in PARTS if part in parts):
        files, tokens = ", ".join(map(str, parts[part])), sum(map(len, getattr(data, part)))
        log.info(f"{files}: {counted(tokens, 'token')}. Used as {part} data.")
    if "sets" in parts:
        data.config["sets"] = [words for file in parts["sets"] for words in read_sets(file)]
    has_verbs = any(token.pos_ == "VERB" and token.lemma for doc in data.train for token in doc)
    is_verbs = has_verbs and "sets" not in parts
    data.config |= (
        {"target": "lemma", "pos": "VERB"} if is_verbs else {"target": "lower", "pos": None}
    )
    return data


def _entity_labels(docs: Iterable[Doc]) -> set[str]:
    return {ent.label_ for doc in docs for ent in doc.ents} - {NO_LABEL}


def by_task(named: dict[str, TaskData], unnamed: Sequence[TaskData] = ()) -> dict[str, TaskData]:
    """What each task can learn from, given data for `named` tasks and for whatever it teaches.

    Relations' entities are also learnt, unless other data has entities with none of their labels.
    """
    found = {name: TaskData() for name in TASKS}
    for name, data in named.items():
        found[name].add(data)
    for data in unnamed:
        found["morphology"].add(data.teaching("morphology"))
        if any(map(get_relations, data.train)):
            found["relations"].add(data.teaching("relations"))
        elif _entity_labels(data.train):
            found["ner"].add(data.teaching("ner"))
    labels, others = (_entity_labels(found[name].train) for name in ("relations", "ner"))
    if labels and (not others or not labels.isdisjoint(others)):
        found["ner"].add(found["relations"].teaching("ner"))
    elif labels:
        log.warning(
            "The relations' entities have other labels, so they do not teach the entity recognizer."
        )
    # A treebank's sentences are the surest, so where there is one it alone teaches the splitter.
    found["sentences"] = found["morphology"].teaching("sentences")
    for data in [] if found["sentences"].train else [*named.values(), *unnamed]:
        found["sentences"].add(data.teaching("sentences"))
    del found["sentences"].train[_MOST_SENTENCES:], found["sentences"].dev[_MOST_DEV_SENTENCES:]
    return {name: data for name, data in found.items() if data.train}


def _add_held_out(tasks: dict[str, TaskData], part: str, given: TaskData, file: Path) -> None:
    """Each task gets the Docs that test it: for entities, only if some labels are the same."""
    texts, is_used = {doc.text for data in tasks.values() for doc in data.train}, False
    for name, data in tasks.items():
        docs = getattr(given.teaching(name), part)
        if name != "ner" or _entity_labels(docs) & _entity_labels(data.train):
            getattr(data, part).extend(docs)
            is_used |= bool(docs) and name != "sentences"
    if not is_used:
        raise WordClassesError(
            f"{file} has none of the labels of the training data, so it cannot be {part} data. To"
            " train on it, give it as DATA, with neither dev nor test in its name."
        )
    if 2 * sum(doc.text in texts for doc in getattr(given, part)) > len(getattr(given, part)):
        log.warning(f"Most of {file} is also training data, so the scores on it are too high.")


def _held_out_files(paths: Sequence[Path]) -> dict[Path, str]:
    """The files that are named as dev or test data, with that part; none, if that is all."""
    parts = {path: part_of(path, path.parent) for path in paths if path.is_file()}
    held = {path: part for path, part in parts.items() if part in ("dev", "test")}
    return {} if held.keys() >= set(paths) else held


def gather(
    paths: Sequence[Path], dev: Path | None, nlp: Language, **reading: Any
) -> tuple[dict[str, TaskData], list[Path]]:
    """Each task's data, and the files of any data folder's text.

    Files that are named as dev or test data are so, unless there is nothing else.
    """
    named, unnamed, texts = dict[str, TaskData](), [], []
    held = _held_out_files(paths)
    for path in (path for path in paths if path not in held):
        if is_data_folder(path):
            own_texts, tasks = list_data_folder(path)
            texts += own_texts
            for task, parts in tasks.items():
                named.setdefault(task, TaskData()).add(read_task(task, parts, nlp, **reading))
        else:
            parts = _parts_in(path, "train") if path.is_dir() else {"train": [path]}
            if "train" not in parts:
                raise WordClassesError(f"{path} has no training files.")
            unnamed.append(read_parts(parts, nlp, **reading))
    tasks_data = by_task(named, unnamed)
    if not tasks_data.keys() - {"sentences"}:
        raise WordClassesError(
            f"{', '.join(map(str, paths))} has no entities, tags, lemmas or relations to learn."
        )
    for file, part in (held | ({dev: "dev"} if dev else {})).items():
        _add_held_out(tasks_data, part, read_parts({part: [file]}, nlp, **reading), file)
    return tasks_data, texts
