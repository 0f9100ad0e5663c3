"""The component `wordclass_ner`."""

from typing import Any, ClassVar

import numpy as np
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_wordclasses.features.batches import token_scopes
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.tasks.inputs import Batch
from spacy_wordclasses.tasks.ner.crf import SegmentCRF
from spacy_wordclasses.tasks.ner.docs import add_entities, free_tokens, read_gold
from spacy_wordclasses.tasks.ner.model import EntityModel, Found
from spacy_wordclasses.tasks.ner.perceptron import SequencePerceptron
from spacy_wordclasses.tasks.ner.task import NER
from spacy_wordclasses.tasks.online import OnlineComponent
from spacy_wordclasses.tasks.settings import Adjustable

_STEP_TOKENS = 128
_UNSTOPPED_SHARE = 0.3  # of the sentences in each epoch
_NOTHING = Found(np.zeros((0, 2), np.int64), np.zeros(0, np.int64), np.zeros(0))


class EntityRecognizer(OnlineComponent):
    """Adds entities to `doc.ents`, each with `ent._.ner_confidence`."""

    task = NER
    learners: ClassVar = {"crf": SegmentCRF, "perceptron": SequencePerceptron}
    adjustable = ("threshold", "dropout")
    threshold, dropout = Adjustable(0, 1), Adjustable(0, 0.9)
    model: EntityModel[Any]
    _named: tuple[str, ...] = ()  # the labels from `add_label`

    @staticmethod
    def register_extensions() -> None:
        Span.set_extension("ner_confidence", default=None, force=True)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.labels if self.model else self._named

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def add_label(self, label: str) -> int:
        """Returns 0 if the label was known, and else 1."""
        if label in self.labels:
            return 0
        self._named += (label,)
        if self.model:
            self._add_labels([], [label])
        return 1

    def _initialize(self, examples: list[Example], labels: Any) -> None:
        docs = [example.reference for example in examples]
        if any(doc.ents for doc in docs) and not any(t.ent_iob_ == "O" for d in docs for t in d):
            raise WordClassesError(
                f"{self.name}'s training data has no token outside an entity, so it would label"
                " every word. Tag the other words O."
            )
        super()._initialize(examples, labels)

    def _add_labels(self, batches: list[Batch], labels: Any) -> None:
        found = {ent.label_ for batch in batches for doc in batch.gold.docs for ent in doc.ents}
        found.update(self._named, labels or (), self.model.labels)
        self._check_label_count(len(found), "entity labels")
        self.model.add_labels(found)

    def _some_unstopped(self, tokens: Tokens) -> Tokens:
        """With some sentences' final punctuation cut off, since headings and lists have none."""
        lasts = tokens.sentence_offsets[1:] - 1
        is_chosen = self._rng.random(len(lasts)) < _UNSTOPPED_SHARE
        return tokens.cut_at(lasts[is_chosen & (tokens.column("IS_PUNCT")[lasts] != 0)])

    def _learn_batch(self, batch: Batch) -> float:
        tokens = self._some_unstopped(batch.input) if self.model.drops_stops else batch.input
        rows = self._rows(self._scope(self.extractors["features"], tokens))
        gold, offsets = read_gold(batch.gold, self.labels), tokens.sentence_offsets
        cuts_no_entity = np.append(gold.begins | (gold.types < 0), True)[offsets]
        return self.model.learn(
            rows, gold, offsets[cuts_no_entity], self._step_tokens(_STEP_TOKENS)
        )

    def _annotate(self, docs: list[Doc]) -> None:
        tokens, found = self._tokens_of(docs), _NOTHING
        if len(tokens) and self._has_learnt:
            scopes = token_scopes(self._scope(self.extractors["features"], tokens))
            scores = np.concatenate([self.model.network.scores(self._rows(s)) for s in scopes])
            free, offsets = free_tokens(tokens), tokens.sequence_offsets
            found = self.model.predict(scores, free, offsets, self.threshold)
        add_entities(tokens, found, self.labels)
