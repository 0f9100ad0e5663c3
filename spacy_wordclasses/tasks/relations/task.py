"""Relations: the default templates, and the scores."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.formats.doc_relations import Relation, get_relations, has_relations
from spacy_wordclasses.tasks.cases import NOTHING, Case, Mark
from spacy_wordclasses.tasks.description import Task
from spacy_wordclasses.tasks.scoring import (
    Counts,
    count_sets,
    main_score,
    overall_prf,
    prf_by_label,
    total,
)

_TEMPLATES = {
    "features": [
        "lower[arg1]",
        "lower[arg2]",
        "lower[between]",
        "lower[between/first]",
        "lower[between/last]",
        "lower[arg1/first/-1]",
        "lower[arg2/last/1]",
        "prefix(5)[arg1/last]",
        "prefix(5)[arg2/last]",
        "prefix(5)[between]",
        "suffix(3)[arg1/last]",
        "suffix(3)[arg2/last]",
        "phrase(lower[between], 6)",
        "count(lower[between])",
        "ent_type[arg1/first] & ent_type[arg2/first]",
        "anycase:lda_roots[arg1/last]",
        "anycase:lda_roots[arg2/last]",
        "anycase:lda_roots[between/first]",
        "anycase:lda_roots[between/last]",
        "anycase:lda_roots[arg1/first/-1]",
        "anycase:lda_roots[arg2/last/1]",
        "max(anycase:lda_roots[between])",
        "anycase:topical_roots[arg1/last]",
        "anycase:topical_roots[arg2/last]",
        "max(anycase:topical_roots[between])",
        "anycase:brown_path[arg1/last]",
        "anycase:brown_path[arg2/last]",
        "anycase:brown_path[between]",
        "anycase:brown_path(8)[arg1/last]",
        "anycase:brown_path(8)[arg2/last]",
        "anycase:brown_path(8)[between]",
        "phrase(anycase:brown_path(6)[between], 5)",
        "(lower & lower[1])[between]",
        "lower[between/first] & count(lower[between])",
        "0.5 * lower[arg1/first/-3..-1]",
        "0.5 * lower[arg2/last/1..3]",
        "mean(anycase:lda_roots(0.005)[between])",
        "3 * mean(anycase:topical_roots(0.005)[between])",
        "anycase:lda_roots(0.005)[arg1/last]",
        "anycase:lda_roots(0.005)[arg2/last]",
        "3 * anycase:topical_roots(0.005)[arg1/last]",
        "3 * anycase:topical_roots(0.005)[arg2/last]",
    ],
}


def _keys(doc: Doc) -> set[tuple[Any, ...]]:
    return {(r["label"], *r["head"], *r["tail"]) for r in get_relations(doc)}


def count_relations(example: Example, **_: Any) -> Counts:
    """Both Docs must have the same tokens."""
    if not has_relations(example.reference):
        return Counter()
    return count_sets(_keys(example.reference), _keys(example.predicted))


def _by_pair(doc: Doc) -> dict[tuple[int, ...], Relation]:
    return {(*min(r["head"], r["tail"]), *max(r["head"], r["tail"])): r for r in get_relations(doc)}


def _marks(relation: Relation | None) -> list[Mark]:
    if relation is None:
        return []
    ends = {f"{relation['label']}: {end}": relation[end] for end in ("head", "tail")}
    return sorted((start, end, label) for label, (start, end) in ends.items())


def relation_cases(example: Example, **_: Any) -> Iterator[Case]:
    trues, guesses = _by_pair(example.reference), _by_pair(example.predicted)
    for pair in sorted(trues.keys() | guesses.keys()) if has_relations(example.reference) else ():
        true, guess = trues.get(pair), guesses.get(pair)
        label, guessed = (relation["label"] if relation else NOTHING for relation in (true, guess))
        guessed = "(reversed)" if label == guessed and _marks(true) != _marks(guess) else guessed
        yield Case(label, guessed, guess["score"] if guess else None, _marks(true), _marks(guess))


def score_relations(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    """SemEval-2010 Task 8's measure: direction counts, and the mean is over the true labels."""
    counts = total(map(count_relations, examples))
    return {
        "rel_macro_f": main_score(counts, by_label=True),
        **overall_prf(counts, "rel_micro"),
        "rel_per_type": prf_by_label(counts),
    }


RELATIONS = Task(
    name="relations",
    factory="wordclass_relations",
    title="Relations",
    meaning="It is the mean F1 of the labels, given the true entities. Direction counts.",
    measure="macro-F1",
    score="rel_macro_f",
    per_label="rel_per_type",
    templates=_TEMPLATES,
    teaches=has_relations,
    max_epochs=1,
    patience=0,
    count=count_relations,
    cases=relation_cases,
    averages_labels=True,
    takes_gold=True,
    given=frozenset({"ENT_TYPE"}),
    uses_own_sentences=True,
    slots=("arg1", "arg2", "between"),
)
