"""Named entities: the default templates, and the scores."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.tokens import Span
from spacy.training import Example

from spacy_wordclasses.tasks.cases import NOTHING, Case, Mark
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
        "lower:lda_roots[0]",
        "anycase:topical_roots[0]",
        "5 * mean(anycase:topical_roots[sentence], 0.015)",
        "anycase:brown_path[-1]",
        "anycase:brown_path[0]",
        "anycase:brown_path[1]",
        "anycase:brown_path(6)[0]",
        "anycase:brown_path(10)[0]",
    ],
    "span_features": [  # the focus is the span's first token
        "lower[span]",
        "lower[span/first]",
        "lower[span/last]",
        "prefix(4)[span]",
        "suffix(3)[span]",
        "phrase(lower[span], 6)",
        "lower[-1]",
        "lower[span/last/1]",
        "0.3 * prefix(5)[-15..15]",
        "2 * mean(anycase:lda_roots[span])",
        "anycase:lda_roots[span/last]",
        "anycase:lda_roots[-1]",
        "anycase:lda_roots[span/last/1]",
        "5 * mean(anycase:topical_roots(0.01)[span])",
        "8 * mean(anycase:topical_roots[sentence], 0.01)",
        "anycase:brown_path[span]",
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


def entity_cases(example: Example, **_: Any) -> Iterator[Case]:
    """A true entity is paired with the guess that overlaps it most."""
    gold, paired = example.reference, set()
    guesses = [
        ent for ent in example.predicted.ents if all(t.ent_iob for t in gold[ent.start : ent.end])
    ]
    owners = {i: ent for ent in guesses for i in range(ent.start, ent.end)}
    for ent in gold.ents:
        touching = [owners[i] for i in range(ent.start, ent.end) if i in owners]
        if not touching:
            yield Case(ent.label_, NOTHING, None, [_mark(ent)], [])
            continue
        paired.update(touching)
        guess = max(touching, key=touching.count)
        is_misplaced = guess.label_ == ent.label_ and _mark(guess) != _mark(ent)
        label, marks = "(other span)" if is_misplaced else guess.label_, set(map(_mark, touching))
        yield Case(ent.label_, label, guess._.ner_confidence, [_mark(ent)], sorted(marks))
    for guess in (guess for guess in guesses if guess not in paired):
        yield Case(NOTHING, guess.label_, guess._.ner_confidence, [], [_mark(guess)])


def _mark(ent: Span) -> Mark:
    return ent.start, ent.end, ent.label_


def score_entities(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    counts = total(map(count_entities, examples))
    return overall_prf(counts, "ents") | {"ents_per_type": prf_by_label(counts)}


NER = Task(
    name="ner",
    factory="wordclass_ner",
    title="Named entities",
    meaning="An entity is right if both its span and its label are.",
    measure="F1",
    score="ents_f",
    per_label="ents_per_type",
    templates=_TEMPLATES,
    teaches=lambda doc: bool(len(doc)) and doc.has_annotation("ENT_IOB"),
    max_epochs=30,
    patience=3,
    count=count_entities,
    slots=("span",),
    cases=entity_cases,
    answers=frozenset({"ENT_TYPE"}),
)
