"""Pairs of entities, and their classes.

Class 0 is no relation. Label i has 2i + 1 from the earlier entity, and 2i + 2 from the later.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.formats.doc_relations import Relation, get_relations, has_relations
from spacy_wordclasses.learners.classifiers import Outputs
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.arrays import owners_of, ranges
from spacy_wordclasses.support.errors import WordClassesError

_PAIRS_AT_ONCE = 1024


class EntityPairs(NamedTuple):
    """Pairs of entities in one sentence, the earlier first."""

    docs: np.ndarray
    spans: np.ndarray  # (pairs, 4): both entities' token offsets in their Doc

    @classmethod
    def of(cls, tokens: Tokens) -> "EntityPairs":
        found = [(n, ent.start, ent.end) for n, doc in enumerate(tokens.docs) for ent in doc.ents]
        ents = np.array(found, np.int64).reshape(-1, 3)
        starts, ends = (tokens.position(ents[:, 0], ents[:, side]) for side in (1, 2))
        ents, sentences = ents[ends > starts], tokens.sentence_numbers[starts[ends > starts]]
        if (most := np.bincount(sentences).max(initial=0)) > limits.MAX_SENTENCE_ENTITIES:
            raise WordClassesError(
                f"A sentence has {most:,} entities, and wordclass_relations takes up to"
                f" {limits.MAX_SENTENCE_ENTITIES}. Split the text, or add a sentencizer before it."
            )
        numbers = np.arange(len(ents))
        offsets, second = ranges(numbers + 1, np.searchsorted(sentences, sentences, "right"))
        first = owners_of(offsets)
        return cls(ents[first, 0], np.hstack([ents[first, 1:], ents[second, 1:]]))

    def scopes(self, scope: Scope) -> Iterator[Scope]:
        places = scope.tokens.position(self.docs[:, None], self.spans)
        for start in range(0, len(places), _PAIRS_AT_ONCE):
            a, b, c, d = places[start : start + _PAIRS_AT_ONCE].T.copy()
            yield scope.at(a, arg1=(a, b), between=(b, c), arg2=(c, d))

    def labelled(
        self, docs: Sequence[Doc], labels: Sequence[str]
    ) -> tuple["EntityPairs", np.ndarray]:
        """Each pair once for each of its relations or else with class 0, if those are known."""
        numbers = {label: 2 * i + 1 for i, label in enumerate(labels)}
        true: dict[tuple[int, ...], list[int]] = {}
        for n, doc in enumerate(docs):
            ents = {(ent.start, ent.end) for ent in doc.ents}
            for relation in get_relations(doc):
                head, tail = tuple(relation["head"]), tuple(relation["tail"])
                if not {head, tail} <= ents:
                    raise WordClassesError(
                        f"The relation {relation} does not join two entities of {doc.text[:80]!r}."
                    )
                key = (n, *min(head, tail), *max(head, tail))
                true.setdefault(key, []).append(numbers[relation["label"]] + (head > tail))
        unrelated = [[0] if has_relations(doc) else [] for doc in docs]
        found = [true.get(tuple(key), unrelated[key[0]]) for key in np.column_stack(self).tolist()]
        repeated = np.repeat(np.arange(len(found)), list(map(len, found)))
        classes = np.array([number for own in found for number in own], np.int64)
        return EntityPairs(self.docs[repeated], self.spans[repeated]), classes

    def relation(self, pair: int, number: int, labels: Sequence[str]) -> Relation:
        """What the class `number` says of a pair."""
        label, backwards = divmod(number - 1, 2)
        head, tail = self.spans[pair].reshape(2, 2).tolist()[:: -1 if backwards else 1]
        return {"head": head, "tail": tail, "label": labels[label]}


def outputs_for(n_labels: int) -> Outputs:
    """A label's two directions share weights, and all classes compete."""
    numbers = np.arange(2 * n_labels + 1)
    either_way = (numbers + 1) // 2 == np.arange(1, n_labels + 1)[:, None]
    return Outputs(either_way, np.ones((len(numbers), len(numbers)), bool))
