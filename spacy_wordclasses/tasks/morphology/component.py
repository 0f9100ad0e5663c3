"""The component `wordclass_morphologizer`."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Doc, Token

from spacy_wordclasses.features.batches import token_scopes
from spacy_wordclasses.features.casing import speller
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.formats.multiwords import MULTIWORDS, as_written, written_starts
from spacy_wordclasses.tasks.doubts import Doubts, hashed_features
from spacy_wordclasses.tasks.inputs import Batch, Pair, bare, carry_over
from spacy_wordclasses.tasks.morphology import docs as on_docs
from spacy_wordclasses.tasks.morphology.beam import HISTORY, Analyses
from spacy_wordclasses.tasks.morphology.lemmas import Candidates
from spacy_wordclasses.tasks.morphology.models import Analyser, NetworkAnalyser, PerceptronAnalyser
from spacy_wordclasses.tasks.morphology.tagset import NO_TAG, tags_in
from spacy_wordclasses.tasks.morphology.task import MORPHOLOGY
from spacy_wordclasses.tasks.online import OnlineComponent
from spacy_wordclasses.tasks.settings import Adjustable

_STEP_TOKENS, _LEAST_DOUBT = 256, 0.02
_LEMMA_EPOCHS, _LEAST_LEMMA_TOKENS = 3, 20_000  # how long the lemma model trains


class Morphologizer(OnlineComponent):
    """Sets tags and lemmas, and `token._.morph_confidence` for the two together."""

    task = MORPHOLOGY
    learners: ClassVar = {"network": NetworkAnalyser, "perceptron": PerceptronAnalyser}
    adjustable = ("beam", "overwrite", "dropout")
    beam, overwrite, dropout = Adjustable(1, 100), Adjustable(False, True), Adjustable(0, 0.9)
    needs_tokenizer = True
    model: Analyser[Any]

    def _reset(self) -> None:
        super()._reset()
        self._written: WeakKeyDictionary[Doc, Doc] = WeakKeyDictionary()
        self._split_forms: set[str] = set()  # multiword tokens that the tokenizer splits
        self._lemma_tokens_left = 0

    @staticmethod
    def register_extensions() -> None:
        Token.set_extension("morph_confidence", default=None, force=True)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(" ".join(filter(None, tag)) for tag in self.label_data)

    @property
    def label_data(self) -> list[list[str]]:
        """Each full tag's POS, fine-grained tag and features."""
        return list(map(list, self.model.tags.tags)) if self.model else []

    def _as_written(self, pair: Pair) -> Pair:
        """The pair as the tokenizer would deliver it, with "du" as one token."""
        if MULTIWORDS not in pair.gold.spans:
            return pair
        whole = self.model.multiwords.__contains__
        written = self._written.get(pair.gold) or as_written(pair.gold, whole)
        if written is pair.gold:
            return pair
        self._written[pair.gold] = written
        if pair.input is pair.gold:
            return Pair(written, written)
        places = np.array(written_starts(pair.gold, whole))
        return Pair(carry_over(pair.input, bare(written), places, self.reads()), written)

    def _with_variants(self, pairs: list[Pair]) -> list[Pair]:
        nlp, whole = self._pipeline, self.model.multiwords
        forms = {span.label_ for pair in pairs for span in pair.gold.spans.get(MULTIWORDS, ())}
        for form in forms - whole - self._split_forms:
            (self._split_forms if nlp and len(nlp.make_doc(form)) > 1 else whole).add(form)
        return pairs + [new for pair in pairs if (new := self._as_written(pair)) is not pair]

    def _variants(self, pairs: list[Pair]) -> list[Pair]:
        return [self._as_written(pair) if self._rng.random() < 0.5 else pair for pair in pairs]

    def _add_labels(self, batches: list[Batch], labels: Any) -> None:
        """New words and lemmas too."""
        model, golds = self.model, [batch.gold for batch in batches]
        tags = model.tags.extended(tags_in(golds).union(map(tuple, labels or ())))
        if not tags.tags and any(tokens.column("LEMMA").any() for tokens in golds):
            tags = tags.extended({NO_TAG})
        self._check_label_count(len(tags.tags), "tags or lemmas")
        model.set_tags(tags)
        counts, apostrophe = on_docs.count_lemmas(golds, tags)
        self._lemma_tokens_left += _LEMMA_EPOCHS * sum(map(len, golds))
        if not len(model.maker.lexicon):
            model.apostrophe = apostrophe
            self._lemma_tokens_left = max(self._lemma_tokens_left, _LEAST_LEMMA_TOKENS)
        model.maker.add(counts)

    def _own_keys(self, batches: list[Batch]) -> Iterator[np.ndarray]:
        yield from super()._own_keys(batches)
        for batch in batches:
            gold = on_docs.read_gold(batch.gold, self.model.tags)
            yield self.model.history_keys(gold, batch.input.sentence_offsets).ravel()

    def _candidates(self, tokens: Tokens) -> tuple[Candidates, list[str]]:
        extractor = self.extractors["lemma_features"]
        scope = self._scope(extractor, tokens)
        classes = next(iter(scope.models.values()), None)
        return self.model.maker.make(
            tokens,
            classes,
            speller(self._classes.models(tokens.docs[0])),
            *extractor.key_rows(scope),
        )

    def _learn_batch(self, batch: Batch) -> float:
        tokens, gold = batch.input, on_docs.read_gold(batch.gold, self.model.tags)
        rows = self._rows(self._scope(self.extractors["features"], tokens), spare=HISTORY)
        step_tokens = self._step_tokens(_STEP_TOKENS)
        loss = self.model.learn_tags(rows, gold, tokens.sentence_offsets, step_tokens)
        if self._lemma_tokens_left > 0 and gold.lemmas.any():
            self._lemma_tokens_left -= len(tokens)
            loss += self.model.learn_lemmas(self._candidates(tokens)[0], gold)
        return loss

    def doubts(self, docs: list[Doc]) -> Doubts:
        tokens, extractor = self._tokens_of(docs), self.extractors["features"]
        wrong = 1 - self._analyse(tokens)[0].confidences if len(tokens) else np.zeros(0)
        focus = np.flatnonzero(wrong >= _LEAST_DOUBT)
        scopes = token_scopes(self._scope(extractor, tokens, focus))
        features = partial(hashed_features, extractor, scopes)
        return Doubts(tokens.doc_numbers[focus], np.ones(len(focus)), wrong[focus], features)

    def _analyse(self, tokens: Tokens) -> tuple[Analyses, list[str]]:
        """With the lemma of each candidate."""
        totals = self._totals(self._scope(self.extractors["features"], tokens))
        candidates, spelled = self._candidates(tokens)
        return self.model.predict(totals, candidates, tokens.sentence_offsets, self.beam), spelled

    def _annotate(self, docs: list[Doc]) -> None:
        model, tokens = self.model, self._tokens_of(docs)
        has_lemmas = len(model.maker.lexicon) > 0
        if not len(tokens):
            if has_lemmas:
                tokens.write({"LEMMA": tokens.orths}, overwrite=False)
            return
        found, spelled = self._analyse(tokens)
        values = model.tags.values({doc.vocab for doc in docs}, found.tags)
        if has_lemmas:
            values["LEMMA"] = on_docs.lemma_ids(tokens, found, spelled, model.apostrophe)
        tokens.write(values, overwrite=self.overwrite)
        on_docs.set_confidences(tokens, found)
