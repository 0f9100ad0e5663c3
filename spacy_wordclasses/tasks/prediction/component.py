"""The component `word_predictor`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span, Token
from spacy.training import Example

from spacy_wordclasses.annotation.annotator import find_models
from spacy_wordclasses.classes.loading import Model
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.predicates import plain
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.learners import snow
from spacy_wordclasses.learners.classifiers import Recipe, fit_network, tune_network
from spacy_wordclasses.learners.network import Network, softmax
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trigram import Backoff
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.support.arrays import KeyIndex
from spacy_wordclasses.support.errors import WordClassesError, check_choice, check_range
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.tables import dense_rows
from spacy_wordclasses.tasks.component import token_batches, token_scopes
from spacy_wordclasses.tasks.prediction.confusion_sets import Sets, make_sets, resolve, rival_table
from spacy_wordclasses.tasks.scoring import accuracy_by_label
from spacy_wordclasses.tasks.training import BatchComponent

Scorer = Network | snow.Links | Backoff
Ranking = list[tuple[str, float]]

LEARNERS: dict[str, type[Scorer]] = {
    "network": Network,
    "winnow": snow.Links,
    "naive_bayes": snow.Links,
    "majority": snow.Links,
    "trigram": Backoff,
}
_FIXED_TEMPLATES = {"majority": [], "trigram": ["lower[-1]", "lower[-2] & lower[-1]"]}
_RECIPE = Recipe(members=3, width=64, slope=0.75, dropout=0.3, epochs=4, batch=256)
_BATCH_TOKENS = 40_000  # few tokens are targets


def _batches(docs: Iterable[Doc]) -> Iterator[Tokens]:
    """Sentences are not guessed, since a guess would look at the focus word."""
    return (
        Tokens(batch, guess_sentences=False) for batch in token_batches(docs, size=_BATCH_TOKENS)
    )


def _key(token_start: int) -> tuple[str, str, int, None]:
    return ("._.", "predicted_words", token_start, None)


def _predicted_words(token: Token) -> Ranking:
    return [(word, score) for word, score in token.doc.user_data.get(_key(token.idx), ())]  # type: ignore[call-overload]


class WordPredictor(BatchComponent):
    """Ranks the words of a confusion set for a place in the text, without seeing the word there.

    It has a model over `features`. If its training data has what `parsed_features` need, it has a
    second one over both lists, which it uses for Docs that have the same.
    """

    task = "prediction"
    hide_focus = True

    def __init__(
        self,
        name: str,
        *,
        classes: Sequence[str] | None,
        features: Sequence[str] | None,
        parsed_features: Sequence[str] | None,
        learner: str,
        target: str,
        pos: str | None,
        min_count: int,
        sets: Sets,
        train_sets: Sets | None,
        margin: float,
    ) -> None:
        check_choice("learner", learner, LEARNERS)
        check_choice("target", target, ("lower", "lemma"))
        check_range("margin", margin, 0, 1)
        if learner in _FIXED_TEMPLATES:
            classes, features, parsed_features = [], _FIXED_TEMPLATES[learner], []
        super().__init__(name, classes, features=features, parsed_features=parsed_features)
        self.learner, self.target, self.pos, self.margin = learner, target, pos, margin
        self._min_count, self._sets, self._train_sets = min_count, sets, train_sets
        self.labels: tuple[str, ...] = ()
        self._models: dict[str, tuple[KeyIndex, Scorer]] = {}

    @staticmethod
    def register_extensions() -> None:
        Token.set_extension("predicted_words", getter=_predicted_words, force=True)

    def _spell(self, word: str) -> str:
        return plain(word).lower() if self.target == "lower" else plain(word)

    def _words(self, tokens: Tokens) -> tuple[list[str], np.ndarray]:
        """The distinct words that could be targets, and each token's place among them, or -1."""
        keys = tokens.column("LOWER")
        if self.target == "lemma":
            keys = np.where(tokens.column("LEMMA") != 0, tokens.column("LEMMA"), keys)
        eligible = np.ones(len(tokens), bool)
        if self.pos:
            eligible = np.isin(tokens.column("POS"), np.array([0, key_of(self.pos)], np.uint64))
        distinct, spread = np.unique(keys[eligible], return_inverse=True)
        places, strings = np.full(len(tokens), -1), tokens.docs[0].vocab.strings
        places[eligible] = spread
        return [self._spell(strings[key]) for key in distinct.tolist()], places

    def _targets(self, tokens: Tokens) -> np.ndarray:
        """Each token's number in `labels`, or -1."""
        words, places = self._words(tokens)
        return np.array([*(self._numbers.get(word, -1) for word in words), -1])[places]

    def _set_labels(self, labels: Sequence[str]) -> None:
        self.labels = tuple(labels)
        self._numbers = {word: number for number, word in enumerate(labels)}

    def _table(self, sets: Sets) -> np.ndarray:
        made = make_sets(resolve(sets), self.labels)
        return rival_table([list(map(self._spell, words)) for words in made], self.labels)

    def use_sets(self, sets: Sets) -> None:
        """Change the sets that prediction and scoring use. Words not trained on are left out."""
        self._rivals = self._table(sets)

    def _survey(self, docs: list[Doc]) -> None:
        for needed, attribute in ((self.target == "lemma", "LEMMA"), (self.pos, "POS")):
            if needed and not any(doc.has_annotation(attribute) for doc in docs):
                raise WordClassesError(
                    f"{self.name}'s training data has no {attribute}. For raw text, set target ="
                    ' "lower" and pos = null.'
                )
        counts: Counter[str] = Counter()
        texts = self.extractors["features"].texts + self.extractors["parsed_features"].texts
        both, has_parse = Extractor(texts, hide_focus=True), False
        for tokens in _batches(docs):
            has_parse = has_parse or bool(both.suits(tokens).any())
            words, places = self._words(tokens)
            for word, count in zip(words, np.bincount(places[places >= 0]).tolist(), strict=True):
                counts[word] += count
        sets = resolve(self._sets)
        if isinstance(sets, str):
            frequent = (word for word, count in counts.items() if count >= self._min_count)
            targets = {word for word in frequent if self.pos or word.isalpha()}
        else:
            targets = {self._spell(word) for words in sets for word in words}
            if unseen := sorted(targets - counts.keys()):
                log.warning(
                    f"{self.name} leaves out {', '.join(unseen)}: no token of its training data"
                    " is that. The tokenizer splits words such as they're."
                )
            targets &= counts.keys()
        self._set_labels(sorted(targets, key=lambda word: (-counts[word], word)))
        self._check_labels(self.labels, f"targets (words seen min_count = {self._min_count} times)")
        self.use_sets(sets)
        self._train_rivals = self._table(self._train_sets or sets)
        self.extractors["parsed_features"] = both
        if both.texts == self.extractors["features"].texts or not has_parse:
            del self.extractors["parsed_features"]

    def _parsed(self, tokens: Tokens) -> np.ndarray:
        """For each token, whether the model over `parsed_features` applies."""
        extractor = self.extractors.get("parsed_features")
        return extractor.suits(tokens) if extractor else np.zeros(len(tokens), bool)

    def _scopes(self, tokens: Tokens, setting: str, chosen: np.ndarray) -> Iterator[Scope]:
        if chosen.any():
            yield from token_scopes(self._scope(tokens, setting, np.flatnonzero(chosen)))

    def _training_scopes(self, docs: list[Doc], setting: str, gold: list[int]) -> Iterator[Scope]:
        """The examples of one model. Their targets are added to `gold`."""
        for tokens in _batches(docs):
            targets = self._targets(tokens)
            chosen = (targets >= 0) & (setting == "features" or self._parsed(tokens))
            gold += targets[chosen].tolist()
            yield from self._scopes(tokens, setting, chosen)

    def _fit(self, docs: list[Doc]) -> None:
        classes = find_models(docs[0], self._origins) if docs else {}
        for setting, extractor in self.extractors.items():
            gold: list[int] = []
            scopes = self._training_scopes(docs, setting, gold)
            index, rows = extractor.training_rows(scopes, 2 if self.learner == "network" else 1)
            scorer = self._train(rows, np.array(gold, np.int64), len(index), classes)
            self._models[setting] = index, scorer

    def _tune(self, docs: list[Doc]) -> None:
        for setting, (known, network) in self._models.items():
            assert isinstance(network, Network)
            gold: list[int] = []
            scopes = self._training_scopes(docs, setting, gold)
            index, rows = self.extractors[setting].training_rows(scopes, 1, known)
            examples = (rows, np.array(gold, np.int64), len(index))
            self._models[setting] = (
                index,
                tune_network(network, *examples, self._rng, self._train_rivals),
            )

    def _train(
        self, rows: Rows, labels: np.ndarray, features: int, classes: dict[str, Model]
    ) -> Scorer:
        targets, rivals = len(self.labels), self._train_rivals
        if self.learner == "majority":
            return snow.fit_majority(labels, features, targets)
        if self.learner == "naive_bayes":
            return snow.fit_naive_bayes(rows, labels, features, targets)
        if self.learner == "trigram":
            return Backoff.fit(rows, labels, features, targets)
        if self.learner == "winnow":
            return snow.fit_winnow(rows, labels, features, rivals)
        # Targets of like classes learn from each other's examples.
        tables = [
            dense_rows(m.word_table, m.rows(self.labels)).T
            for m in classes.values()
            if m.kind == "lda"
        ]
        parts = np.vstack([np.zeros((0, targets)), *tables])
        parts = np.sqrt(parts[parts.max(axis=1) >= 0.05])
        return fit_network(_RECIPE, rows, labels, features, parts, self._rng, rivals=rivals)

    def _scores(self, scope: Scope, setting: str) -> np.ndarray:
        index, scorer = self._models[setting]
        return scorer.scores(self.extractors[setting].rows(scope, index))

    def rank(self, token: Token, candidates: Iterable[str]) -> Ranking:
        """The candidates for the token's place, best first, with scores that sum to 1.

        The token's own text plays no part. A candidate that is not a target scores 0.
        """
        self._settle()
        tokens = Tokens([token.doc], guess_sentences=False)
        focus = tokens.position_of(token)
        setting = "parsed_features" if self._parsed(tokens)[focus].all() else "features"
        scores = self._scores(self._scope(tokens, setting, focus), setting)
        words = list(dict.fromkeys(candidates))
        numbers = np.array([self._numbers.get(self._spell(word), -1) for word in words], np.int64)
        probs = np.zeros(len(words))
        if (known := numbers >= 0).any():
            probs[known] = softmax(scores[:, numbers[known]].astype(float))[0]
        return sorted(zip(words, probs.tolist(), strict=True), key=lambda pair: -pair[1])

    def predict(self, docs: list[Doc]) -> Iterator[tuple[Token, str, Ranking]]:
        """Each target token, the target that it is, and the ranking of its confusion set."""
        self._settle()
        for tokens in _batches(docs):
            targets, parsed = self._targets(tokens), self._parsed(tokens)
            for setting, suited in (("features", ~parsed), ("parsed_features", parsed)):
                for scope in self._scopes(tokens, setting, suited & (targets >= 0)):
                    yield from self._rankings(scope, setting, targets[scope.focus])

    def _rankings(
        self, scope: Scope, setting: str, gold: np.ndarray
    ) -> Iterator[tuple[Token, str, Ranking]]:
        allowed = self._rivals[gold]
        probs = softmax(np.where(allowed, self._scores(scope, setting), -np.inf))
        rows, words = np.nonzero(allowed)
        order = np.lexsort((-probs[rows, words], rows))
        names = map(self.labels.__getitem__, words[order].tolist())
        ranked = zip(names, probs[rows, words][order].tolist(), strict=True)
        cases = (scope.focus.tolist(), gold.tolist(), allowed.sum(axis=1).tolist())
        for position, own, size in zip(*cases, strict=True):
            yield scope.tokens.token(position), self.labels[own], list(islice(ranked, size))

    def _annotate(self, docs: list[Doc]) -> None:
        for doc in docs:
            doc.spans["confusions"] = []
        for token, own, ranking in self.predict(docs):
            doc, (best, score) = token.doc, ranking[0]
            doc.user_data[_key(token.idx)] = ranking  # type: ignore[index]
            if score - dict(ranking)[own] > self.margin:
                doc.spans["confusions"].append(Span(doc, token.i, token.i + 1, label=best))

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """Scored on the true tokens and parse, over the targets that have a rival."""
        found = self.predict([example.reference for example in examples])
        tally = Counter(
            (own, ranking[0][0] == own) for _, own, ranking in found if len(ranking) > 1
        )
        if not tally:
            return dict.fromkeys(("word_acc", "word_error_rate", "word_per_type"))
        accuracy = sum(n for (_, right), n in tally.items() if right) / tally.total()
        per_type = accuracy_by_label(tally)
        return {"word_acc": accuracy, "word_error_rate": 1 - accuracy, "word_per_type": per_type}

    def _fill(self, archive: Archive) -> None:
        archive.meta |= {"labels": self.labels, "learner": self.learner}
        archive.meta |= {"target": self.target, "pos": self.pos}
        archive.arrays |= {"rivals": self._rivals, "train_rivals": self._train_rivals}
        for setting, (index, scorer) in self._models.items():
            archive.arrays[f"{setting}.keys"] = index.keys()
            scorer.fill(archive, setting)

    def _read(self, archive: Archive) -> None:
        self._set_labels(archive.strings("labels"))
        self.learner, self.target, self.pos = (
            archive.meta[k] for k in ("learner", "target", "pos")
        )
        self._rivals, self._train_rivals = archive.arrays["rivals"], archive.arrays["train_rivals"]
        targets, self._models = len(self.labels), {}
        require(self._rivals.shape == self._train_rivals.shape == (targets, targets), "sets")
        for setting in archive.meta["templates"]:
            index = KeyIndex(archive.arrays[f"{setting}.keys"])
            scorer = LEARNERS[self.learner].read(archive, setting, len(index), targets)
            self._models[setting] = index, scorer
