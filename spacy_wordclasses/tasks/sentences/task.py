"""Sentence boundaries: the default templates, and the scores."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.scoring import Counts, count_sets, overall_prf, total

# The focus is the token that may begin a sentence.
_TEMPLATES = {
    "features": [
        "lower[-2]",
        "lower[-1]",
        "lower[0]",
        "lower[1]",
        "shape[-2]",
        "shape[-1] & is_joined[-1]",
        "shape[0] & is_joined[0]",
        "shape[1]",
        "shape[-1] & shape[0]",
        "shape[-2] & shape[-1] & shape[0]",
        "shape[-1] & shape[0] & shape[1]",
        "lower[-1] & shape[0]",
        "shape[-1] & shape[0] & lower[0]",
        "is_joined[-2] & shape[-1] & length[-2]",
        "shape[-3]",
        "shape[2]",
        "shape & lower:lda_frequency & title:lda_frequency",
        "anycase:brown_path[-2]",
        "anycase:brown_path[-1]",
        "anycase:brown_path[0]",
        "anycase:brown_path[1]",
        "anycase:brown_path(6)[-1]",
        "anycase:brown_path(6)[0]",
        "anycase:brown_path(6)[1]",
        "anycase:lda_roots(0.1)[-1]",
        "anycase:lda_roots(0.1)[0]",
    ],
}


def marks_sentences(doc: Doc) -> bool:
    return (
        len(doc) > 0
        and doc[0].is_sent_start is True
        and (len(doc) == 1 or doc.has_annotation("SENT_START"))
    )


def sentence_starts(doc: Doc) -> set[int]:
    """Where each sentence but the first begins, in characters that are not whitespace."""
    table = doc.to_array(["SENT_START", "LENGTH", "IS_SPACE"]).astype(np.int64)
    starts, lengths, is_space = table.T
    lengths[is_space != 0] = 0
    return set((np.cumsum(lengths) - lengths)[starts == 1].tolist()) - {0, lengths.sum()}


def count_sentences(example: Example, **_: Any) -> Counts:
    if not marks_sentences(example.reference):
        return Counter()
    true, guessed = (
        {("start", at) for at in sentence_starts(doc)} for doc in (example.y, example.x)
    )
    return count_sets(true, guessed)


def score_sentences(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    """Of the boundaries. spaCy's own scorer needs both ends of a sentence right."""
    return overall_prf(total(map(count_sentences, examples)), "sents")


SENTENCES = Task(
    name="sentences",
    factory="wordclass_senter",
    title="Sentence boundaries",
    meaning="The sentences are joined into running text, in which each boundary must be found.",
    measure="F1",
    score="sents_f",
    per_label="sents_per_type",
    templates=_TEMPLATES,
    teaches=marks_sentences,
    max_epochs=10,
    patience=2,
    count=count_sentences,
    needs_classes=False,
)
