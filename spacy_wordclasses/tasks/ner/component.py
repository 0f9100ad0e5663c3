"""The component `wordclass_ner`."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.tasks.doubts import Doubts, hashed_features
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
from spacy_wordclasses.tasks.settings import Adjustable

_STEP_TOKENS = 128
_UNSTOPPED_SHARE = 0.3  # of the sentences in each epoch
_START_SHARE = 0.5  # of the output weights, when a model starts on new labels
_LEAST_DOUBTED = 0.1  # a span's probability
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
        """The default `span_features` go with the default `features`."""
        given, none = super()._given_templates(), {"span_features": ()}
        if self.cfg["learner"] != "crf":
            return {**given, **none}
        return {**none, **given} if "features" in given else given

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
            share = 1 if labels == self.labels else _START_SHARE
            for model in self._models:
                model.start_from(model, labels, share)

    def _add_labels(self, batches: list[Batch], labels: Any) -> None:
        found = {ent.label_ for batch in batches for doc in batch.gold.docs for ent in doc.ents}
        found.update(self._named, labels or (), self.model.labels)
        self._check_label_count(len(found), "entity labels")
        for model in self._models:
            model.add_labels(found)
        if self.typer:
            for tokens, gold in batches:
                spans, types = gold_spans(read_gold(gold, self.labels))
                features = self._hashed_features(tokens, spans)
                self.typer.count(types, gaps_between(tokens, spans), features.sum(axis=0))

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

    def _span_scope(
        self, tokens: Tokens, spans: np.ndarray, setting: str = "span_features"
    ) -> Scope:
        starts, ends = spans.T.copy()
        return self._scope(self.extractors[setting], tokens).at(starts, span=(starts, ends))

    def _scores(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What a model needs to find entities: its network's scores, free tokens and sequences."""
        totals = self._totals(self._scope(self.extractors["features"], tokens))
        scores = self.model.network.scores_from(totals)
        return scores, free_tokens(tokens), tokens.sequence_offsets

    def _find(self, tokens: Tokens) -> Found:
        if not (len(tokens) and self._has_learnt):
            return _NOTHING
        if not (self.typer and isinstance(self.model, SegmentCRF)):
            return self.model.predict(*self._scores(tokens), self.threshold)
        spans, probs = self.model.likely(*self._scores(tokens), self.threshold)
        if not len(kept := without_overlaps(spans, probs.sum(axis=1))):
            return _NOTHING
        spans, extractor = spans[kept], self.extractors["span_features"]
        scope = self._span_scope(tokens, spans)
        totals = extractor.totals(scope, self.typer.index, self.typer.network)
        probs = self.typer.revised(totals, probs[kept], gaps_between(tokens, spans))
        return most_confident(spans, probs, self.threshold)

    def _annotate(self, docs: list[Doc]) -> None:
        tokens = self._tokens_of(docs)
        add_entities(tokens, self._find(tokens), self.labels)

    def doubts(self, docs: list[Doc]) -> Doubts:
        tokens = self._tokens_of(docs)
        if len(tokens) and isinstance(self.model, SegmentCRF):
            spans, probs = self.model.likely(*self._scores(tokens), _LEAST_DOUBTED)
        else:
            spans, _, confidences = self._find(tokens)
            probs = confidences[:, None]
        features = partial(self._hashed_features, tokens, spans)
        return Doubts(tokens.doc_numbers[spans[:, 0]], probs.sum(1), 1 - probs.max(1), features)

    def _hashed_features(self, tokens: Tokens, spans: np.ndarray) -> csr_array:
        """Without a typer, a span has the features of its first token."""
        setting = "span_features" if self.typer else "features"
        scopes = [self._span_scope(tokens, spans, setting)] if len(spans) else []
        return hashed_features(self.extractors[setting], scopes)

    def taught(self) -> np.ndarray:
        return self.typer.taught if self.typer else super().taught()

    def _to_archive(self, archive: Archive) -> None:
        for model in self._models:
            model.to_archive(archive)

    def _from_archive(self, archive: Archive) -> None:
        if "typer.keys" in archive.arrays:
            self.typer = SpanTyper(self.cfg, self._rng)
            self.typer.from_archive(archive)
        super()._from_archive(archive)
