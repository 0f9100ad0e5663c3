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

_PAIRS_AT_ONCE = 512


class EntityPairs(NamedTuple):
    """Pairs of entities that are near each other, the earlier first."""

    docs: np.ndarray
    spans: np.ndarray  # (pairs, 4): both entities' token offsets in their Doc
    apart: np.ndarray  # how many sentence boundaries lie between them

    @classmethod
    def of(cls, tokens: Tokens, most_apart: int) -> EntityPairs:
        """Those of one paragraph, within the limits, which keep the work linear in its length."""
        found = [(n, ent.start, ent.end) for n, doc in enumerate(tokens.docs) for ent in doc.ents]
        ents = np.array(found, np.int64).reshape(-1, 3)
        starts, ends = (tokens.position(ents[:, 0], ents[:, side]) for side in (1, 2))
        ents, starts, ends = (column[ends > starts] for column in (ents, starts, ends))
        paragraphs = np.searchsorted(tokens.paragraph_offsets, starts, "right")
        sentences, numbers = tokens.sentence_numbers[starts], np.arange(len(ents))
        last_sentences = tokens.sentence_numbers[ends - 1]
        beyond = [
            np.searchsorted(paragraphs, paragraphs, "right"),
            np.searchsorted(sentences, last_sentences + most_apart, "right"),
            np.searchsorted(starts, ends + limits.MAX_TOKENS_BETWEEN, "right"),
            numbers + limits.MAX_ENTITIES_BETWEEN + 2,
        ]
        offsets, second = ranges(numbers + 1, np.min(beyond, axis=0))
        first = owners_of(offsets)
        spans = np.hstack([ents[first, 1:], ents[second, 1:]])
        return cls(ents[first, 0], spans, sentences[second] - last_sentences[first])

    def scopes(self, scope: Scope) -> Iterator[Scope]:
        places = scope.tokens.position(self.docs[:, None], self.spans)
        for start in range(0, len(places), _PAIRS_AT_ONCE):
            a, b, c, d = places[start : start + _PAIRS_AT_ONCE].T.copy()
            yield scope.at(a, arg1=(a, b), between=(b, c), arg2=(c, d))

    def labelled(
        self, docs: Sequence[Doc], labels: Sequence[str]
    ) -> tuple[EntityPairs, np.ndarray]:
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
        keys = np.column_stack([self.docs, self.spans]).tolist()
        found = [true.get(tuple(key), unrelated[key[0]]) for key in keys]
        repeated = np.repeat(np.arange(len(found)), list(map(len, found)))
        classes = np.array([number for own in found for number in own], np.int64)
        return EntityPairs(*(part[repeated] for part in self)), classes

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
