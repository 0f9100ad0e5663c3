"""The component `wordclass_morphologizer`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.training import Example

from spacy_wordclasses.features.extractor import frequent_keys
from spacy_wordclasses.features.predicates import plain
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.formats.treebank import MULTIWORDS, as_written
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.learners.trainers import (
    Descent,
    Perceptron,
    check_network,
    log_loss,
    perceptron_loss,
)
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.support.errors import check_choice, check_range
from spacy_wordclasses.tasks.component import token_batches, token_scopes
from spacy_wordclasses.tasks.morphology import beam, lemmas
from spacy_wordclasses.tasks.morphology.candidates import CandidateMaker
from spacy_wordclasses.tasks.morphology.lexicon import Lexicon
from spacy_wordclasses.tasks.morphology.tagset import TagSet
from spacy_wordclasses.tasks.scoring import score_analyses
from spacy_wordclasses.tasks.training import OnlineComponent, step_size

_LEMMA_EPOCHS = 3
_WRITTEN: WeakKeyDictionary[Doc, Doc] = WeakKeyDictionary()
_STEP_TOKENS = 256


class Morphologizer(OnlineComponent):
    """Sets tags and lemmas, and `token._.morph_confidence` for the two together."""

    task = "morphology"

    def __init__(
        self,
        name: str,
        *,
        classes: Sequence[str] | None,
        features: Sequence[str] | None,
        lemma_features: Sequence[str] | None,
        learner: str,
        width: int,
        dropout: float,
        beam: int,
        overwrite: bool,
    ) -> None:
        super().__init__(name, classes, features=features, lemma_features=lemma_features)
        check_choice("learner", learner, ("network", "perceptron"))
        check_network(width, dropout)
        check_range("beam", beam, 1, 100)
        self.learner, self.width, self.dropout = learner, width, dropout
        self.beam, self.overwrite = beam, overwrite
        self._tags = TagSet([])
        self._trainers: tuple[Descent | Perceptron, lemmas.LemmaTrainer] | None = None

    @staticmethod
    def register_extensions() -> None:
        Token.set_extension("morph_confidence", default=None, force=True)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(" ".join(filter(None, tag)) for tag in self._tags.tags)

    def _as_written(self, doc: Doc) -> Doc:
        """The Doc as the tokenizer would deliver it, with "du" as one token."""
        if MULTIWORDS not in doc.spans:
            return doc
        written = _WRITTEN.get(doc) or as_written(doc, self._whole.__contains__)
        if written is not doc:
            _WRITTEN[doc] = written
        return written

    def _start(self, docs: list[Doc], nlp: Language | None) -> None:
        forms = {span.label_ for doc in docs for span in doc.spans.get(MULTIWORDS, ())}
        self._whole = {form for form in forms if nlp is None or len(nlp.make_doc(form)) == 1}
        docs = docs + [written for doc in docs if (written := self._as_written(doc)) is not doc]
        batches = [Tokens(batch) for batch in token_batches(docs)]
        self._tags = TagSet.of(batches)
        self._check_labels(self._tags.tags, "tags or lemmas")
        self._set_lexicon(self._survey_lemmas(batches))
        prunes = self.learner == "network" and len(docs) > 20
        self._index = frequent_keys(self._keys(batches), 2 if prunes else 1)
        self._lemma_steps = max(_LEMMA_EPOCHS * sum(map(len, batches)), 20_000)
        self._trainers = self._new_trainers(None, None)

    def _keys(self, batches: Iterable[Tokens]) -> Iterator[np.ndarray]:
        for tokens in batches:
            for scope in token_scopes(self._scope(tokens)):
                yield from self.extractors["features"].keys(scope)
            yield self._history(tokens, self._tags.find(tokens), self._lemma_keys(tokens)).ravel()

    def _add_features(self, docs: list[Doc]) -> None:
        self._trainers = self._trainers or self._new_trainers(self._network, self._lemma_weights)
        for keys in self._keys(map(Tokens, token_batches(docs))):
            self._index.add(keys)
        self._trainers[0].grow(len(self._index))
        self._lemma_steps += _LEMMA_EPOCHS * sum(map(len, docs))

    def _survey_lemmas(self, batches: list[Tokens]) -> Lexicon:
        seen: Counter[tuple[int, int, int]] = Counter()
        for tokens in batches:
            columns = (
                tokens.orths,
                tokens.column("LEMMA"),
                self._tags.coarse[self._tags.find(tokens)],
            )
            seen.update(zip(*map(np.ndarray.tolist, columns), strict=True))
        strings, counts = batches[0].docs[0].vocab.strings, Counter[tuple[str, str, int]]()
        for (word, lemma, tag), count in seen.items():
            if lemma:
                counts[plain(strings[word]), plain(strings[lemma]), tag] += count
        spelled = "".join(strings[lemma] for _, lemma, _ in seen)
        self._apostrophe = max("'’", key=spelled.count)
        return Lexicon.of(counts)

    def _set_lexicon(self, lexicon: Lexicon) -> None:
        self._maker = CandidateMaker(lexicon, evidence=self.learner == "network")

    def _new_trainers(
        self, network: Network | None, weights: np.ndarray | None
    ) -> tuple[Descent | Perceptron, lemmas.LemmaTrainer]:
        lemmatizer = lemmas.LemmaTrainer(perceptron=self.learner == "perceptron", start=weights)
        if self.learner == "perceptron":
            return Perceptron(len(self._index), len(self._tags.tags), network), lemmatizer
        settings: Any = {"width": self.width, "dropout": self.dropout, "rng": self._rng}
        return Descent(len(self._index), self._tags.parts(), start=network, **settings), lemmatizer

    @staticmethod
    def _lemma_keys(tokens: Tokens) -> np.ndarray:
        """The key of each true lemma as the candidates spell it; 0 if it is missing."""
        strings = tokens.docs[0].vocab.strings
        distinct, spread = np.unique(tokens.column("LEMMA"), return_inverse=True)
        return np.array([key_of(plain(strings[key])) for key in distinct.tolist()], np.uint64)[
            spread
        ]

    def _history(self, tokens: Tokens, tags: np.ndarray, lemma_keys: np.ndarray) -> np.ndarray:
        return beam.history_keys(tags, lemma_keys, self._tags.coarse, tokens.sentence_offsets)

    def _candidates(self, tokens: Tokens) -> tuple[lemmas.Candidates, list[str]]:
        scope = self._scope(tokens, "lemma_features")
        classes = next(iter(scope.models.values()), None)
        return self._maker.make(tokens, classes, *self.extractors["lemma_features"].key_rows(scope))

    def _step_through(self, docs: list[Doc]) -> float:
        assert self._trainers
        tagger, lemmatizer = self._trainers
        views = [self._as_written(doc) if self._rng.random() < 0.5 else doc for doc in docs]
        loss = 0.0
        for tokens in filter(len, map(Tokens, token_batches(views))):
            tags, lemma_keys = self._tags.find(tokens), self._lemma_keys(tokens)
            extractor, scope = self.extractors["features"], self._scope(tokens)
            rows = extractor.rows(scope, self._index, spare=beam.HISTORY)
            for keys in self._history(tokens, tags, lemma_keys).T.copy():
                rows.append(self._index.find(keys))
            if isinstance(tagger, Perceptron):
                cuts, make_loss = tokens.sentence_offsets.tolist(), perceptron_loss
            else:
                step = step_size(len(tokens), _STEP_TOKENS)
                cuts, make_loss = [*range(0, len(tokens), step), len(tokens)], log_loss
            for part in map(slice, cuts, cuts[1:]):
                loss += tagger.learn(rows.pick(part), make_loss(tags[part]))
            if lemmatizer.steps < self._lemma_steps and lemma_keys.any():
                candidates, _ = self._candidates(tokens)
                loss += lemmatizer.learn(
                    candidates, candidates.find(lemma_keys), tags, self._tags.coarse
                )
        return loss

    def _finish(self) -> None:
        assert self._trainers
        self._network, self._lemma_weights = (
            self._trainers[0].network(),
            self._trainers[1].weights(),
        )

    def _annotate(self, docs: list[Doc]) -> None:
        tokens = Tokens(docs)
        if not len(tokens):
            if self._maker.lexicon.entries:
                tokens.write({"LEMMA": tokens.orths}, overwrite=False)
            return
        extractor, network = self.extractors["features"], self._network
        scopes = token_scopes(self._scope(tokens))
        totals = np.concatenate([network.totals(extractor.rows(s, self._index)) for s in scopes])
        candidates, spelled = self._candidates(tokens)
        model = (network, self._index.slots, self._lemma_weights)
        found = beam.decode(
            totals, *model, candidates, self._tags.coarse, tokens.sentence_offsets, self.beam
        )
        values = self._tags.values(docs[0].vocab, found.tags)
        if self._maker.lexicon.entries:
            distinct, spread = np.unique(found.lemmas, return_inverse=True)
            texts = (spelled[row].replace("'", self._apostrophe) for row in distinct.tolist())
            values["LEMMA"] = np.fromiter(map(docs[0].vocab.strings.add, texts), np.uint64)[spread]
        tokens.write(values, overwrite=self.overwrite)
        starts, confidences = tokens.column("IDX").tolist(), found.confidences.tolist()
        for doc, (first, last) in zip(docs, pairwise(tokens.doc_offsets.tolist()), strict=True):
            keys = [("._.", "morph_confidence", start, None) for start in starts[first:last]]
            doc.user_data.update(zip(keys, confidences[first:last], strict=True))  # type: ignore[arg-type]

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        return score_analyses(examples)

    def _fill(self, archive: Archive) -> None:
        lexicon = self._maker.lexicon
        archive.meta |= {
            "learner": self.learner,
            "tags": self._tags.tags,
            "whole": sorted(self._whole),
        }
        archive.meta |= {"lemma_classes": lexicon.classes, "lexicon": lexicon.entries}
        archive.meta["apostrophe"] = self._apostrophe
        archive.arrays["lemma_weights"] = self._lemma_weights.astype(np.float16)
        self._fill_network(archive, self._index, self._network)

    def _read(self, archive: Archive) -> None:
        meta = archive.meta
        self.learner, self._apostrophe = meta["learner"], meta["apostrophe"]
        self._tags, self._whole = TagSet(meta["tags"]), set(meta["whole"])
        self._set_lexicon(Lexicon(meta["lemma_classes"], meta["lexicon"]))
        self._index, self._network = self._read_network(archive, len(self._tags.tags))
        self._lemma_weights = archive.arrays["lemma_weights"].astype(np.float32)
        require(self._lemma_weights.shape == (lemmas.WEIGHTS,) and self._tags.tags, "lemma model")
        self._trainers, self._lemma_steps = None, 0
