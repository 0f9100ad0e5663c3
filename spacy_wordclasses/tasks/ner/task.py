"""Named entities: the default templates, and the scores."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from spacy.training import Example

from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.scoring import Counts, count_sets, overall_prf, prf_by_label, total

_TEMPLATES = {
    "features": [
        "lower[-2]",
        "lower[-1]",
        "lower[0]",
        "lower[1]",
        "lower[2]",
        "shape[-2]",
        "shape[-1]",
        "shape[0]",
        "shape[1]",
        "shape[2]",
        "prefix(3)[0]",
        "suffix(2)[0]",
        "suffix(3)[0]",
        "suffix(4)[0]",
        "lower[-1] & lower[0]",
        "lower[0] & lower[1]",
        "shape[-1] & shape[0] & shape[1]",
        "lower:lda_frequency & title:lda_frequency",
        "anycase:lda_roots[-2]",
        "anycase:lda_roots[-1]",
        "anycase:lda_roots[0]",
        "anycase:lda_roots[1]",
        "anycase:lda_roots[2]",
        "anycase:topical_roots[-1]",
        "anycase:topical_roots[0]",
        "anycase:topical_roots[1]",
        "5 * mean(anycase:topical_roots[sentence], 0.015)",
        "2 * mean(anycase:topical_roots[-3..3], 0.04)",
        "0.3 * prefix(5)[-12..12]",
        "anycase:brown_path[-1]",
        "anycase:brown_path[0]",
        "anycase:brown_path[1]",
        "anycase:brown_path(6)[0]",
        "anycase:brown_path(10)[0]",
    ],
}


def count_entities(example: Example, **_: Any) -> Counts:
    """As spaCy counts: a guess that touches a token with no annotation is not judged."""
    gold, guessed = example.reference, set()
    if not gold.has_annotation("ENT_IOB"):
        return Counter()
    for ent in example.predicted.ents:
        places = example.alignment.x2y[ent.start : ent.end].tolist()
        if places and all(token.ent_iob for token in gold[places[0] : places[-1] + 1]):
            guessed.add((ent.label_, places[0], places[-1] + 1))
    return count_sets({(ent.label_, ent.start, ent.end) for ent in gold.ents}, guessed)


def score_entities(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    counts = total(map(count_entities, examples))
    return overall_prf(counts, "ents") | {"ents_per_type": prf_by_label(counts)}


NER = Task(
    name="ner",
    factory="wordclass_ner",
    title="Named entities",
    measure="F1",
    score="ents_f",
    per_label="ents_per_type",
    templates=_TEMPLATES,
    teaches=lambda doc: bool(len(doc)) and doc.has_annotation("ENT_IOB"),
    max_epochs=30,
    patience=3,
    count=count_entities,
    answers=frozenset({"ENT_TYPE"}),
)
