"""The component `wordclass_ner`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_wordclasses.features.extractor import frequent_keys
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.trainers import Descent, Perceptron, check_network
from spacy_wordclasses.storage.archive import Archive
from spacy_wordclasses.support.arrays import KeyIndex
from spacy_wordclasses.support.errors import WordClassesError, check_choice, check_range
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.tasks.component import token_batches, token_scopes
from spacy_wordclasses.tasks.ner import entities, segments
from spacy_wordclasses.tasks.ner.entities import MISSING, NONE, Found
from spacy_wordclasses.tasks.training import OnlineComponent, step_size

_IOB_OUTSIDE, _IOB_BEGIN = 2, 3
_STEP_TOKENS = 128


class EntityRecognizer(OnlineComponent):
    """Adds entities to `doc.ents`, each with `ent._.ner_confidence`."""

    task = "ner"

    def __init__(
        self,
        name: str,
        *,
        classes: Sequence[str] | None,
        features: Sequence[str] | None,
        learner: str,
        width: int,
        dropout: float,
        threshold: float,
    ) -> None:
        super().__init__(name, classes, features=features)
        check_choice("learner", learner, ("crf", "perceptron"))
        check_network(width, dropout)
        check_range("threshold", threshold, 0.01, 1)
        self.learner, self.width, self.dropout, self.threshold = learner, width, dropout, threshold
        self.labels: tuple[str, ...] = ()
        self._trainer: Descent | Perceptron | None = None

    @staticmethod
    def register_extensions() -> None:
        Span.set_extension("ner_confidence", default=None, force=True)

    @property
    def _outputs(self) -> int:
        n = len(self.labels)
        return n + segments.EXTRA_COLUMNS if self.learner == "crf" else 2 * n + 1

    def add_label(self, label: str) -> int:
        """Name a label that `initialize`'s examples may lack."""
        if label in self.labels:
            return 0
        if self.extractors:
            raise WordClassesError(f"{self.name} is initialized, so it cannot take {label!r}.")
        self.labels += (label,)
        return 1

    def _keys(self, docs: list[Doc]) -> Iterator[np.ndarray]:
        for batch in token_batches(docs):
            for scope in token_scopes(self._scope(Tokens(batch))):
                yield from self.extractors["features"].keys(scope)

    def _add_features(self, docs: list[Doc]) -> None:
        self._trainer = self._trainer or self._new_trainer(self._network)
        for keys in self._keys(docs):
            self._index.add(keys)
        self._trainer.grow(len(self._index))
        if unseen := {ent.label_ for doc in docs for ent in doc.ents} - {*self.labels}:
            log.warning(f"{self.name} was initialized without {unseen}, and cannot learn them.")

    def _start(self, docs: list[Doc], nlp: Language | None) -> None:
        self.labels = tuple(
            sorted({ent.label_ for doc in docs for ent in doc.ents} | {*self.labels})
        )
        self._check_labels(self.labels, "entity labels")
        self._index = frequent_keys(
            self._keys(docs), 2 if self.learner == "crf" and len(docs) > 20 else 1
        )
        if self.learner == "perceptron":  # real keys are odd, so even ones can hold the transitions
            reserved = 2 * np.arange(self._outputs + 1, dtype=np.uint64)
            self._index = KeyIndex(np.append(reserved, self._index.keys()))
        self._trainer = self._new_trainer(None)

    def _new_trainer(self, start: Network | None) -> Descent | Perceptron:
        if self.learner == "perceptron":
            return Perceptron(len(self._index), self._outputs, start)
        # Labels such as "person-actor" and "person-author" share weights, as do all labels.
        groups = [re.split("[-:/_.]", label)[0] for label in self.labels]
        members = [[group == other for other in groups] for group in sorted(set(groups))]
        shared = np.pad([*members, [True] * len(groups)], [(0, 0), (0, segments.EXTRA_COLUMNS)])
        parts = shared[shared.sum(axis=1) > 1]
        return Descent(
            len(self._index),
            parts,
            width=self.width,
            dropout=self.dropout,
            rng=self._rng,
            start=start,
        )

    def _gold(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Each token's type, and whether it begins an entity. Labels not known are MISSING."""
        iob, labels = tokens.column("ENT_IOB"), tokens.column("ENT_TYPE")
        known = KeyIndex(np.array([key_of(label) for label in self.labels], np.uint64))
        types = known.find(labels)
        types = np.where(
            (iob == _IOB_OUTSIDE) | ((iob > 0) & (labels == 0)),
            NONE,
            np.where(types < 0, MISSING, types),
        )
        begins = (iob == _IOB_BEGIN) | (types != np.roll(types, 1))
        begins[tokens.sequence_offsets[:-1]] = True
        return types, begins & (types >= 0)

    def _step_through(self, docs: list[Doc]) -> float:
        trainer, loss, n_types = self._trainer, 0.0, len(self.labels)
        assert trainer
        for batch in token_batches(docs):
            tokens = Tokens(batch)
            rows = self.extractors["features"].rows(self._scope(tokens), self._index)
            types, begins = self._gold(tokens)
            offsets = tokens.sentence_offsets  # but a guessed boundary may not cut an entity
            offsets = offsets[np.append(begins | (types < 0), True)[offsets]]
            if isinstance(trainer, Perceptron):
                allowed = entities.allowed_tags(types, begins, n_types)
                for start, end in pairwise(offsets):
                    part = slice(start, end)
                    loss += entities.learn_tags(trainer, rows.pick(part), allowed[part])
                continue
            allowed = entities.allowed_potentials(types, begins, n_types)
            cuts = np.flatnonzero(
                np.diff(offsets[:-1] // step_size(len(tokens), _STEP_TOKENS), prepend=-1, append=-1)
            )
            for first, last in pairwise(cuts):
                part, within = slice(offsets[first], offsets[last]), offsets[first : last + 1]
                loss += trainer.learn(
                    rows.pick(part),
                    partial(
                        segments.segment_loss, allowed=allowed[part], offsets=within - within[0]
                    ),
                )
        return loss

    def _finish(self) -> None:
        assert self._trainer
        self._network = self._trainer.network()

    def _find(self, tokens: Tokens) -> Found:
        extractor, scope = self.extractors["features"], self._scope(tokens)
        parts = [self._network.scores(extractor.rows(s, self._index)) for s in token_scopes(scope)]
        scores, offsets = np.concatenate(parts), tokens.sequence_offsets
        free = tokens.column("ENT_IOB") % 2 == 0
        if self.learner == "perceptron":
            return entities.decode_tags(self._network, scores, free, offsets)
        potentials = segments.to_potentials(scores)
        potentials[~free, : len(self.labels)] = 0
        spans, probs = segments.likely_segments(potentials, offsets, self.threshold)
        confidences = probs.max(axis=1)
        likely = np.flatnonzero(confidences >= self.threshold)
        kept = likely[segments.without_overlaps(spans[likely], confidences[likely])]
        return Found(spans[kept], probs[kept].argmax(axis=1), confidences[kept])

    def _annotate(self, docs: list[Doc]) -> None:
        tokens = Tokens(docs)
        ents: list[list[Span]] = [[] for _ in docs]
        if len(tokens):
            spans, types, confidences = self._find(tokens)
            columns = (
                tokens.doc_numbers[spans[:, 0]],
                tokens.doc_indices[spans[:, 0]],
                tokens.doc_indices[spans[:, 1] - 1] + 1,
                types,
                np.minimum(confidences, 1),
            )
            for number, start, end, label, confidence in zip(
                *map(np.ndarray.tolist, columns), strict=True
            ):
                doc = docs[number]
                span = Span(doc, start, end, self.labels[label])
                doc.user_data["._.", "ner_confidence", span.start_char, span.end_char] = confidence
                ents[number].append(span)
        blocked: list[list[Span]] = [[] for _ in docs]
        marks = (tokens.column("ENT_IOB") == _IOB_BEGIN) & (tokens.column("ENT_TYPE") == 0)
        for position in np.flatnonzero(marks).tolist():
            token = tokens.token(position)
            blocked[tokens.doc_numbers[position]].append(token.doc[token.i : token.i + 1])
        for doc, found, kept in zip(docs, ents, blocked, strict=True):
            doc.set_ents([*doc.ents, *found], blocked=kept, default="outside")

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        return get_ner_prf(examples)

    def _fill(self, archive: Archive) -> None:
        archive.meta |= {"labels": self.labels, "learner": self.learner}
        self._fill_network(archive, self._index, self._network)

    def _read(self, archive: Archive) -> None:
        self.labels, self.learner = tuple(archive.strings("labels")), archive.meta["learner"]
        self._index, self._network = self._read_network(archive, self._outputs)
        self._trainer = None
