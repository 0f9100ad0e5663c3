"""The component `wordclass_relations`."""

from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.features.batches import token_batches
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.formats import doc_relations
from spacy_wordclasses.formats.doc_relations import (
    Relation,
    get_relations,
    has_relations,
    set_relations,
)
from spacy_wordclasses.learners.classifiers import NETWORK, SVM, Recipe
from spacy_wordclasses.learners.descent import check_network
from spacy_wordclasses.learners.network import softmax
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.batch import BatchComponent, Cases
from spacy_wordclasses.tasks.doubts import Doubts, hashed_features
from spacy_wordclasses.tasks.inputs import Batch, Pair, without_sentences
from spacy_wordclasses.tasks.relations.pairs import EntityPairs, outputs_for
from spacy_wordclasses.tasks.relations.task import RELATIONS
from spacy_wordclasses.tasks.settings import Adjustable

# F1 is highest when a relation need not be likelier than none. An SVM's scores are not
# probabilities, so there it must be.
_DEFAULT_THRESHOLDS = {"network": 0.3, "svm": None}
_MOST_APART = 3  # sentence boundaries
_FEW_APART = 0.02  # a share of the relations: too few to pay for the false ones that would come


class RelationClassifier(BatchComponent):
    """Sets `doc._.relations`."""

    task = RELATIONS
    learners: ClassVar = {"network": NETWORK, "svm": SVM}
    adjustable = ("threshold",)
    threshold = Adjustable(0, 1)
    labels: tuple[str, ...] = ()
    register_extensions = staticmethod(doc_relations.register_extension)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        check_network(self.cfg["width"], self.cfg["dropout"])
        check_range("members", self.cfg["members"], 1, 32)

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def _recipe(self, setting: str) -> Recipe:
        members, width, dropout = (self.cfg[key] for key in ("members", "width", "dropout"))
        return Recipe(members, width, slope=0.1, dropout=dropout, epochs=10, batch=32)

    def _initialize(self, examples: list[Example], labels: Any) -> None:
        pairs = [Pair(example.reference, example.reference) for example in examples]
        if not (labels or any(get_relations(pair.gold) for pair in pairs)):
            raise WordClassesError(
                f"{self.name} found no relations in its training data. Make it with `wordclasses"
                " convert`, and leave the corpus's gold_preproc and max_length off: they drop them."
            )
        self.model, self.labels = self._new_models(pairs), ()
        self._add_labels(pairs, labels or ())
        self._choose_distance([pair.gold for pair in pairs])

    def _choose_distance(self, docs: list[Doc]) -> None:
        """Pairs of different sentences are served if the data has enough relations between such."""
        docs = [doc for doc in docs if get_relations(doc)]
        apart, total = [np.zeros(0, np.int64)], sum(len(get_relations(doc)) for doc in docs)
        for batch in token_batches(docs):
            tokens = Tokens(list(map(without_sentences, batch)))
            pairs, classes = EntityPairs.of(tokens, _MOST_APART).labelled(batch, self.labels)
            apart.append(pairs.apart[classes > 0])
        served = np.cumsum(np.bincount(np.concatenate(apart), minlength=_MOST_APART + 1))
        self._most_apart = int(np.argmax(served[-1] - served <= _FEW_APART * total))
        missed = total - served[self._most_apart]
        cause = "a blank line, sentence boundaries or too much text lies between their entities."
        if total and missed == total:
            raise WordClassesError(f"{self.name} can learn none of its data's relations: {cause}")
        if missed:
            log.warning(
                f"{self.name} cannot learn or find {missed:,} of the {total:,} relations in its"
                f" data: {cause}"
            )

    def _add_labels(self, pairs: list[Pair], named: Iterable[str] = ()) -> None:
        found = {relation["label"] for pair in pairs for relation in get_relations(pair.gold)}
        labels = (*self.labels, *sorted(found.union(named).difference(self.labels)))
        self._check_label_count(len(labels), "labels")
        self.labels = labels
        self._set_outputs(outputs_for(len(labels)))

    def _pairs_in(self, tokens: Tokens) -> EntityPairs:
        return EntityPairs.of(tokens, self._most_apart)

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        """`rel_out_of_reach` counts the true relations that are missed for not being served."""
        examples = [example for example in examples if has_relations(example.reference)]
        scored, unserved = self.scored_examples(examples), 0
        for batch in token_batches(scored):
            pairs = self._pairs_in(self._tokens_of([example.predicted for example in batch]))
            served = set(map(tuple, np.column_stack([pairs.docs, pairs.spans]).tolist()))
            for n, example in enumerate(batch):
                ends = (sorted([r["head"], r["tail"]]) for r in get_relations(example.reference))
                unserved += sum((n, *first, *second) not in served for first, second in ends)
        scores = self.scorer(scored, **self.cfg | options) if self.scorer else {}
        return scores | {"rel_out_of_reach": unserved}

    def _cases(self, batch: Batch, setting: str) -> Cases:
        pairs, classes = self._pairs_in(batch.input).labelled(batch.gold.docs, self.labels)
        scope = self._scope(self.extractors[setting], batch.input)
        return Cases(pairs.scopes(scope), classes, pairs.docs)

    def _probs(self, docs: list[Doc]) -> tuple[EntityPairs, np.ndarray]:
        """The pairs that are judged, and pairs x classes."""
        self._check_initialized()
        tokens = self._tokens_of(docs)
        pairs = self._pairs_in(tokens)
        if not (len(pairs.docs) and self._has_learnt):
            return EntityPairs(*(part[:0] for part in pairs)), np.zeros((0, 2))
        scopes = pairs.scopes(self._scope(self.extractors["features"], tokens))
        return pairs, softmax(np.concatenate([self._scores("features", s) for s in scopes]))

    def doubts(self, docs: list[Doc]) -> Doubts:
        (pairs, probs), extractor = self._probs(docs), self.extractors["features"]
        scopes = pairs.scopes(self._scope(extractor, self._tokens_of(docs)))
        features = partial(hashed_features, extractor, scopes)
        return Doubts(pairs.docs, 1 - probs[:, 0], 1 - probs[:, 1:].max(axis=1), features)

    def predict(self, docs: list[Doc]) -> list[list[Relation]]:
        """The relations between the entities of each Doc. Any that it has are not read."""
        (pairs, probs), found = self._probs(docs), [list[Relation]() for _ in docs]
        best = probs[:, 1:].argmax(axis=1) + 1
        scores, threshold = probs[np.arange(len(best)), best], self.threshold
        threshold = _DEFAULT_THRESHOLDS[self.cfg["learner"]] if threshold is None else threshold
        related = scores > (probs[:, 0] if threshold is None else threshold)
        for pair in np.flatnonzero(related).tolist():
            relation = pairs.relation(pair, int(best[pair]), self.labels)
            found[pairs.docs[pair]].append(relation | {"score": float(scores[pair])})
        return found

    def _annotate(self, docs: list[Doc]) -> None:
        for doc, relations in zip(docs, self.predict(docs), strict=True):
            set_relations(doc, relations)

    def _to_archive(self, archive: Archive) -> None:
        archive.meta |= {"labels": self.labels, "most_apart": self._most_apart}
        self.model["features"].to_archive(archive, "network", "keys")

    def _from_archive(self, archive: Archive) -> None:
        self.labels, models = tuple(archive.strings("labels")), self._new_models([])
        models["features"].from_archive(archive, "network", "keys", 2 * len(self.labels) + 1)
        self.model, self._most_apart = models, archive.meta.get("most_apart", 0)
