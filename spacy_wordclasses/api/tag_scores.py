"""Judging classes against a treebank's tags."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
lazy from sklearn.metrics import v_measure_score

from spacy_wordclasses.api.data import part_of
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.passages import UNKNOWN, Passage
from spacy_wordclasses.formats.records import Source
from spacy_wordclasses.formats.unlabelled import plain_records
from spacy_wordclasses.storage.inputs import Shard
from spacy_wordclasses.support.arrays import offsets_of
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.tables import in_parts


def _mapped_and_scored(files: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """By their names, the train files and the test or else the other ones; or all for both."""
    parts = {file: part_of(file, file.parent) for file in files}
    train = [file for file in files if parts[file] == "train"]
    rest = [f for f in files if parts[f] == "test"] or [f for f in files if f not in train]
    if not (train and rest):
        return list(files), list(files)
    names = (", ".join(file.name for file in some) for some in (train, rest))
    log.info("Classes are mapped to tags on {}, and scored on {}.".format(*names))
    return train, rest


def _tag_counts(items: np.ndarray, tags: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Items x tags, over the chosen tokens."""
    cells = (np.ones(chosen.sum()), (items[chosen], tags[chosen]))
    return csr_array(cells, shape=(items.max() + 1, tags.max() + 1)).toarray()


def tag_scores(model: WordClasses, files: Sequence[Path]) -> dict[str, Any]:
    """Each class stands for the tag that it most often has. Unknown words by type are one class."""
    mapped, scored = _mapped_and_scored(files)
    sources = [Source(Shard(file)) for file in dict.fromkeys(mapped + scored)]
    read = [(source.path, sentence) for source in sources for sentence in plain_records(source)]
    column = "upos" if any(any(sentence.column("upos")) for _, sentence in read) else "xpos"
    words = [word for _, sentence in read for word in sentence.columns["form"]]
    tags = np.array([tag for _, sentence in read for tag in sentence.column(column)], str)
    lengths = np.array([len(sentence.lines) for _, sentence in read], np.int64)
    is_mapped, is_scored = (
        np.repeat(np.array([file in some for file, _ in read], bool), lengths) & (tags != "")
        for some in (mapped, scored)
    )
    if not (is_mapped.any() and is_scored.any()):
        return {}
    gold, types = (
        np.unique(own, return_inverse=True)[1] for own in (tags, np.array(words, object))
    )
    passage = Passage.of(words, model.rows(words), offsets_of(lengths))
    in_context = [
        model.context_probs(passage.part(part)).argmax(axis=1)
        for part in in_parts(len(words), model.n_classes)
    ]
    views = {
        "by_type": model.classes_of(passage.rows) + 1,
        "in_context": np.concatenate(in_context),
    }
    word_tags = _tag_counts(types, gold, is_mapped)
    subsets = {
        "": is_scored,
        "_ambiguous": is_scored & (np.count_nonzero(word_tags, axis=1) > 1)[types],
        "_unusual": is_scored
        & (word_tags.sum(axis=1) > 0)[types]
        & (word_tags.argmax(axis=1)[types] != gold),
        "_unknown": is_scored & (passage.rows == UNKNOWN),
    }
    scores: dict[str, Any] = {}
    for view, classes in views.items():
        is_right = _tag_counts(classes, gold, is_mapped).argmax(axis=1)[classes] == gold
        for name, subset in subsets.items():
            accuracy = float(is_right[subset].mean()) if subset.any() else None
            scores[f"many_to_one_{view}{name}"] = accuracy
        scores[f"v_measure_{view}"] = float(v_measure_score(gold[is_scored], classes[is_scored]))
    return scores
