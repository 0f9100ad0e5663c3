"""The component `wordclass_ner`."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_wordclasses.features.batches import token_scopes
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.tasks.inputs import Batch
from spacy_wordclasses.tasks.ner.crf import SegmentCRF, most_confident
from spacy_wordclasses.tasks.ner.docs import add_entities, free_tokens, gold_spans, read_gold
from spacy_wordclasses.tasks.ner.model import EntityModel, Found, LabelledModel
from spacy_wordclasses.tasks.ner.perceptron import SequencePerceptron
from spacy_wordclasses.tasks.ner.segments import without_overlaps
from spacy_wordclasses.tasks.ner.start import bundled_start
from spacy_wordclasses.tasks.ner.task import NER
from spacy_wordclasses.tasks.ner.typer import SpanTyper, gaps_between
from spacy_wordclasses.tasks.online import OnlineComponent
from spacy_wordclasses.tasks.scoring import doubt
from spacy_wordclasses.tasks.settings import Adjustable

_STEP_TOKENS = 128
_UNSTOPPED_SHARE = 0.3  # of the sentences in each epoch
_START_SHARE = 0.5  # of the starting model's output weights
_LEAST_DOUBTED = 0.03  # a span's probability
_NOTHING = Found(np.zeros((0, 2), np.int64), np.zeros(0, np.int64), np.zeros(0))


class EntityRecognizer(OnlineComponent):
    """Adds entities to `doc.ents`, each with `ent._.ner_confidence`.

    Attributes:
        typer: Revises the types of the CRF's spans, if there are `span_features`.
    """

    task = NER
    learners: ClassVar = {"crf": SegmentCRF, "perceptron": SequencePerceptron}
    adjustable = ("threshold", "dropout")
    threshold, dropout = Adjustable(0, 1), Adjustable(0, 0.9)
    model: EntityModel[Any]
    _named: tuple[str, ...] = ()  # the labels from `add_label`

    def _reset(self) -> None:
        super()._reset()
        self.typer: SpanTyper | None = None

    def _given_templates(self) -> dict[str, Sequence[str]]:
        given = super()._given_templates()
        return given if self.cfg["learner"] == "crf" else given | {"span_features": []}

    def _slots(self, setting: str) -> tuple[str, ...]:
        return self.task.slots if setting == "span_features" else ()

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
        if self.extractors["span_features"].templates:
            self.typer = SpanTyper(self.cfg, self._rng)
        super()._initialize(examples, labels)
        wants_start = self.typer and self.cfg["warm_start"]
        if wants_start and (start := bundled_start(self.cfg, self._classes.origins)):
            for model, other in zip(self._models, start, strict=True):
                model.start_from(other, self.labels, _START_SHARE)

    @property
    def _models(self) -> list[LabelledModel[Any]]:
        return [self.model, self.typer] if self.typer else [self.model]

    def adapt(self, examples: Iterable[Example]) -> None:
        super().adapt(examples)
        if isinstance(self.model, SegmentCRF):
            found = {ent.label_ for example in examples for ent in example.reference.ents}
            labels = (*self.labels, *sorted(found.difference(self.labels)))
            self._check_label_count(len(labels), "entity labels")
            for model in self._models:
                model.start_from(model, labels, 1)

    def _add_labels(self, batches: list[Batch], labels: Any) -> None:
        found = {ent.label_ for batch in batches for doc in batch.gold.docs for ent in doc.ents}
        found.update(self._named, labels or (), self.model.labels)
        self._check_label_count(len(found), "entity labels")
        for model in self._models:
            model.add_labels(found)
        for batch in batches if self.typer else ():
            spans, types = gold_spans(read_gold(batch.gold, self.labels))
            self.typer.count(types, gaps_between(batch.input, spans))  # type: ignore[union-attr]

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
        step_tokens = self._step_tokens(_STEP_TOKENS)
        loss = self.model.learn(rows, gold, offsets[cuts_no_entity], step_tokens)
        spans, types = gold_spans(gold)
        if self.typer and len(spans):
            extractor, scope = self.extractors["span_features"], self._span_scope(tokens, spans)
            self.typer.add_features(extractor.keys(scope))
            loss += self.typer.learn(extractor.rows(scope, self.typer.index), types)
        return loss

    def _span_scope(self, tokens: Tokens, spans: np.ndarray) -> Scope:
        starts, ends = spans.T.copy()
        return self._scope(self.extractors["span_features"], tokens).at(starts, span=(starts, ends))

    def _scores(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What a model needs to find entities: its network's scores, free tokens and sequences."""
        scopes = token_scopes(self._scope(self.extractors["features"], tokens))
        scores = np.concatenate([self.model.network.scores(self._rows(s)) for s in scopes])
        return scores, free_tokens(tokens), tokens.sequence_offsets

    def _find(self, tokens: Tokens) -> Found:
        if not (len(tokens) and self._has_learnt):
            return _NOTHING
        if not (self.typer and isinstance(self.model, SegmentCRF)):
            return self.model.predict(*self._scores(tokens), self.threshold)
        spans, probs = self.model.likely(*self._scores(tokens), self.threshold)
        if not (kept := without_overlaps(spans, probs.sum(axis=1))):
            return _NOTHING
        spans, extractor = spans[kept], self.extractors["span_features"]
        rows = extractor.rows(self._span_scope(tokens, spans), self.typer.index)
        probs = self.typer.revised(rows, probs[kept], gaps_between(tokens, spans))
        return most_confident(spans, probs, self.threshold)

    def _annotate(self, docs: list[Doc]) -> None:
        tokens = self._tokens_of(docs)
        add_entities(tokens, self._find(tokens), self.labels)

    def doubts(self, docs: list[Doc]) -> np.ndarray:
        """Over the spans that may be entities. The Docs are left as they are."""
        tokens = self._tokens_of(docs)
        if len(tokens) and isinstance(self.model, SegmentCRF):
            spans, probs = self.model.likely(*self._scores(tokens), _LEAST_DOUBTED)
            confidences = probs.max(axis=1)
        else:
            spans, _, confidences = self._find(tokens)
        return np.bincount(tokens.doc_numbers[spans[:, 0]], doubt(confidences), len(docs))

    def _to_archive(self, archive: Archive) -> None:
        for model in self._models:
            model.to_archive(archive)

    def _from_archive(self, archive: Archive) -> None:
        if "typer.keys" in archive.arrays:
            self.typer = SpanTyper(self.cfg, self._rng)
            self.typer.from_archive(archive)
        super()._from_archive(archive)
