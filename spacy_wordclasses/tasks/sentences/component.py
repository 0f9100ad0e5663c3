"""The component `wordclass_senter`."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.features.batches import token_batches
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.support.arrays import ranges
from spacy_wordclasses.support.jit import kernel
from spacy_wordclasses.tasks.inputs import Batch, Pair
from spacy_wordclasses.tasks.online import OnlineComponent
from spacy_wordclasses.tasks.sentences.model import BoundaryModel
from spacy_wordclasses.tasks.sentences.passages import passages, sentence_texts
from spacy_wordclasses.tasks.sentences.task import SENTENCES
from spacy_wordclasses.tasks.settings import Adjustable

_STEP_CANDIDATES = 32


@kernel
def _could_begin(
    is_lower: np.ndarray, is_word: np.ndarray, is_comma: np.ndarray, spaced: np.ndarray
) -> np.ndarray:
    """A word in lower case could only after something that is not a word."""
    could = np.zeros(len(is_lower), np.bool_)
    for i in range(1, len(could)):
        follows_word = is_word[i - 1] or is_comma[i - 1]
        could[i] = not follows_word or (spaced[i - 1] and not is_lower[i])
    return could


def _candidates(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The tokens that could begin a sentence, and whether the rule says that each does.

    Layout settles the rest.
    """
    by_rule = np.zeros(len(tokens), bool)
    by_rule[tokens.starts_after_stops()] = True
    is_lower, is_word = tokens.column("IS_LOWER"), tokens.column("IS_ALPHA")
    is_open = _could_begin(is_lower, is_word, tokens.is_comma, tokens.spaced)
    is_open |= by_rule
    is_open[tokens.sequence_offsets[:-1]] = False
    if len(tokens.markers):
        is_open[ranges(tokens.markers[:, 0] + 1, tokens.markers[:, 1] + 1)[1]] = False
    return is_open.nonzero()[0], by_rule[is_open]


class SentenceSplitter(OnlineComponent):
    """Sets `token.is_sent_start`. Untrained, it follows punctuation and layout."""

    task = SENTENCES
    learners: ClassVar = {"network": BoundaryModel}
    adjustable = ("dropout",)
    dropout = Adjustable(0, 0.9)
    needs_tokenizer, at_stops = True, False
    model: BoundaryModel
    _last_sentence: tuple[str, ...] = ()  # of the update before, so that one alone has a boundary

    def _reset(self) -> None:
        super()._reset()
        self._texts: WeakKeyDictionary[Doc, tuple[bytes, list[str]]] = WeakKeyDictionary()

    def _check_initialized(self) -> None:
        pass

    def update(self, examples: Iterable[Example], **options: Any) -> dict[str, float]:  # type: ignore[override]
        super()._check_initialized()
        return super().update(examples, **options)

    def _learnt_texts(self, doc: Doc) -> list[str]:
        """They are kept for later epochs, unless the Doc's boundaries are changed."""
        starts, known = doc.to_array("SENT_START").tobytes(), self._texts.get(doc)
        if not known or known[0] != starts:
            known = self._texts[doc] = starts, sentence_texts(doc)
        return known[1]

    def _passages(self, docs: list[Doc], texts: Iterable[str]) -> list[Pair]:
        if not docs:
            return []
        tokenizer = (self._pipeline or blank(docs[0].lang_)).tokenizer
        return [Pair(*passage) for passage in passages(list(texts), tokenizer)]

    def _with_variants(self, pairs: list[Pair]) -> list[Pair]:
        docs = [pair.gold for pair in pairs]
        return self._passages(docs, chain(self._last_sentence, *map(self._learnt_texts, docs)))

    def _variants(self, pairs: list[Pair]) -> list[Pair]:
        found = self._with_variants(pairs)
        if pairs:
            self._last_sentence = tuple(self._learnt_texts(pairs[-1].gold)[-1:])
        return found

    def _add_labels(self, batches: list[Batch], labels: Any) -> None:
        pass

    def _keys(self, extractor: Extractor, batches: list[Batch]) -> Iterator[np.ndarray]:
        for tokens, _ in batches:
            yield from extractor.keys(self._scope(extractor, tokens, _candidates(tokens)[0]))

    def _learn_batch(self, batch: Batch) -> float:
        focus, by_rule = _candidates(batch.input)
        rows = self._rows(self._scope(self.extractors["features"], batch.input, focus))
        is_start = batch.gold.column("SENT_START")[focus] == 1
        return self.model.learn(rows, by_rule, is_start, self._step_tokens(_STEP_CANDIDATES))

    def _annotate(self, docs: list[Doc]) -> None:
        tokens = self._tokens_of(docs)
        focus, is_start = _candidates(tokens)
        if self._has_learnt and len(focus):
            totals = self._totals(self._scope(self.extractors["features"], tokens, focus))
            is_start = self.model.predict(totals, is_start)
        tokens.write_sentence_starts(
            np.concatenate([tokens.sequence_offsets[:-1], focus[is_start]])
        )

    def scored_examples(self, examples: Iterable[Example]) -> list[Example]:
        """As running text: a sentence by itself has no boundary to find."""
        docs = [example.reference for example in examples]
        pairs = self._passages(docs, chain(*map(sentence_texts, docs)))
        for batch in token_batches(pair.input for pair in pairs):
            self._annotate(batch)
        return [Example(pair.input, pair.gold) for pair in pairs]
