"""The component `wordclass_relations`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.formats.relations import RELATIONS_KEY
from spacy_wordclasses.learners.classifiers import Recipe, fit_network, fit_svm, tune_network
from spacy_wordclasses.learners.network import Network, softmax
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.arrays import KeyIndex, owners_of, ranges
from spacy_wordclasses.support.errors import WordClassesError, check_choice
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.component import token_batches
from spacy_wordclasses.tasks.scoring import score_relations
from spacy_wordclasses.tasks.training import BatchComponent

_PAIRS_AT_ONCE = 1024
_RECIPE = Recipe(members=4, width=128, slope=0.1, dropout=0.5, epochs=10, batch=32)
_THRESHOLD = 0.3  # F1 is highest when a relation need not be likelier than none


def _get_relations(doc: Doc) -> list[dict[str, Any]]:
    """Saving a Doc turns its lists into tuples, so they are turned back."""
    stored = doc.user_data.get(RELATIONS_KEY) or ()  # type: ignore[call-overload]
    if isinstance(stored, tuple):
        stored = [r | {"head": list(r["head"]), "tail": list(r["tail"])} for r in stored]
        if stored:
            _set_relations(doc, stored)
    return stored


def _set_relations(doc: Doc, relations: list[dict[str, Any]]) -> None:
    doc.user_data[RELATIONS_KEY] = relations  # type: ignore[index]


def _is_annotated(doc: Doc) -> bool:
    return doc.user_data.get(RELATIONS_KEY) is not None  # type: ignore[call-overload]


class _Pairs(NamedTuple):
    """Pairs of entities in one sentence, the earlier first."""

    docs: np.ndarray
    spans: np.ndarray  # (pairs, 4): both entities' token offsets in their Doc

    @classmethod
    def of(cls, tokens: Tokens) -> "_Pairs":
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


class RelationClassifier(BatchComponent):
    """Sets `doc._.relations`. Class 0 is no relation; label i has 2i + 1, or 2i + 2 backwards."""

    task = "relations"
    slots: ClassVar = {"features": ("arg1", "arg2", "between")}

    def __init__(
        self,
        name: str,
        *,
        classes: Sequence[str] | None,
        features: Sequence[str] | None,
        learner: str,
    ) -> None:
        super().__init__(name, classes, features=features)
        check_choice("learner", learner, ("network", "svm"))
        self.learner = learner
        self.labels: tuple[str, ...] = ()
        self._network: Network

    @staticmethod
    def register_extensions() -> None:
        Doc.set_extension("relations", getter=_get_relations, setter=_set_relations, force=True)

    def _survey(self, docs: list[Doc]) -> None:
        self.labels = tuple(sorted({r["label"] for doc in docs for r in _get_relations(doc)}))
        if not self.labels:
            raise WordClassesError(
                f"{self.name} found no relations in its training data. Make it with `wordclasses"
                " convert`, and leave the corpus's gold_preproc and max_length off: they drop them."
            )
        self._check_labels(self.labels, "labels")

    def _gold(self, docs: list[Doc], pairs: _Pairs) -> tuple[_Pairs, list[int]]:
        """Each pair once for each of its relations, or once with class 0."""
        numbers = {label: 2 * i + 1 for i, label in enumerate(self.labels)}
        true: dict[tuple[int, ...], list[int]] = {}
        for n, doc in enumerate(docs):
            ents = {(ent.start, ent.end) for ent in doc.ents}
            for relation in _get_relations(doc):
                head, tail = tuple(relation["head"]), tuple(relation["tail"])
                if not {head, tail} <= ents:
                    raise WordClassesError(
                        f"The relation {relation} does not join two entities of {doc.text[:80]!r}."
                    )
                if relation["label"] in numbers:
                    key = (n, *min(head, tail), *max(head, tail))
                    true.setdefault(key, []).append(numbers[relation["label"]] + (head > tail))
        found = [true.get(tuple(key), [0]) for key in np.column_stack(pairs).tolist()]
        repeated = np.repeat(np.arange(len(found)), list(map(len, found)))
        return _Pairs(*(part[repeated] for part in pairs)), [c for each in found for c in each]

    def _training_rows(self, docs: list[Doc], known: KeyIndex | None) -> tuple[Rows, np.ndarray]:
        extractor, scopes, classes = self.extractors["features"], list[Scope](), []
        for batch in token_batches(filter(_is_annotated, docs)):
            tokens = Tokens(batch)
            pairs, gold = self._gold(batch, _Pairs.of(tokens))
            scopes += pairs.scopes(self._scope(tokens))
            classes += gold
        if lost := sum(len(_get_relations(doc)) for doc in docs) - np.count_nonzero(classes):
            log.warning(
                f"{self.name} passes over {lost:,} relations that cross a sentence boundary or have"
                " a new label. Where a Doc has no boundaries, they are guessed at full stops."
            )
        self._index, rows = extractor.training_rows(scopes, 1, known)
        return rows, np.array(classes, np.int64)

    def _tune(self, docs: list[Doc]) -> None:
        rows, labels = self._training_rows(docs, self._index)
        self._network = tune_network(self._network, rows, labels, len(self._index), self._rng)

    def _fit(self, docs: list[Doc]) -> None:
        (rows, labels), outputs = self._training_rows(docs, None), 2 * len(self.labels) + 1
        if self.learner == "svm":
            self._network = fit_svm(rows, labels, len(self._index), outputs)
            return
        numbers = np.arange(outputs)
        either_way = (numbers + 1) // 2 == np.arange(1, len(self.labels) + 1)[:, None]
        self._network = fit_network(_RECIPE, rows, labels, len(self._index), either_way, self._rng)

    def predict(self, docs: list[Doc]) -> list[list[dict[str, Any]]]:
        """The relations between the entities of each Doc. Any that it has are not read."""
        self._settle()
        tokens, found = Tokens(docs), [list[dict[str, Any]]() for _ in docs]
        pairs = _Pairs.of(tokens)
        if not len(pairs.docs):
            return found
        extractor, scopes = self.extractors["features"], pairs.scopes(self._scope(tokens))
        scores = [self._network.scores(extractor.rows(scope, self._index)) for scope in scopes]
        probs = softmax(np.concatenate(scores))
        best = probs[:, 1:].argmax(axis=1)
        confidences = probs[np.arange(len(best)), best + 1]
        related = confidences > (probs[:, 0] if self.learner == "svm" else _THRESHOLD)
        for pair in np.flatnonzero(related).tolist():
            label, backwards = divmod(int(best[pair]), 2)
            head, tail = pairs.spans[pair].reshape(2, 2).tolist()[:: -1 if backwards else 1]
            relation = {"head": head, "tail": tail, "label": self.labels[label]}
            found[pairs.docs[pair]].append(relation | {"score": float(confidences[pair])})
        return found

    def _annotate(self, docs: list[Doc]) -> None:
        for doc, relations in zip(docs, self.predict(docs), strict=True):
            _set_relations(doc, relations)

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """Scored on the true entities, which `spacy evaluate` does not give the pipeline."""
        references = (eg.reference for eg in examples if _is_annotated(eg.reference))
        return score_relations(
            pair
            for batch in token_batches(references)
            for pair in zip(map(_get_relations, batch), self.predict(batch), strict=True)
        )

    def _fill(self, archive: Archive) -> None:
        archive.meta |= {"labels": self.labels, "learner": self.learner}
        self._fill_network(archive, self._index, self._network)

    def _read(self, archive: Archive) -> None:
        self.labels, self.learner = tuple(archive.strings("labels")), archive.meta["learner"]
        self._index, self._network = self._read_network(archive, 2 * len(self.labels) + 1)
