"""The component `word_predictor`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from spacy.tokens import Doc, Token
from spacy.training import Example

from spacy_wordclasses.features.batches import token_batches, token_scopes
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.learners import classifiers
from spacy_wordclasses.learners.classifiers import NO_OUTPUTS, Outputs, Recipe
from spacy_wordclasses.learners.network import softmax
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.support.errors import WordClassesError, check_choice
from spacy_wordclasses.support.tables import dense_rows
from spacy_wordclasses.tasks.batch import BatchComponent, Cases
from spacy_wordclasses.tasks.inputs import Batch, Pair
from spacy_wordclasses.tasks.prediction import rankings
from spacy_wordclasses.tasks.prediction.confusion_sets import Sets, resolve
from spacy_wordclasses.tasks.prediction.rankings import Ranking
from spacy_wordclasses.tasks.prediction.targets import Targets
from spacy_wordclasses.tasks.prediction.task import PREDICTION
from spacy_wordclasses.tasks.settings import Adjustable

_RECIPE = Recipe(members=3, width=64, slope=0.75, dropout=0.3, epochs=4, batch=256)
_FIXED_TEMPLATES = {"majority": [], "trigram": ["lower[-1]", "lower[-2] & lower[-1]"]}
_MIN_COUNTS = {"network": 2}  # of a feature
_LEAST_SHARE = 0.05  # of a target in a class, for the class's weights to be worth having


class WordPredictor(BatchComponent):
    """Ranks the words of a confusion set for a place in the text, without seeing the word there.

    It has a model over `features`. If its training data has what `parsed_features` need, it has a
    second one over both lists, which it uses for Docs that have the same.
    """

    task = PREDICTION
    learners: ClassVar = {
        "network": classifiers.NETWORK,
        "winnow": classifiers.WINNOW,
        "naive_bayes": classifiers.NAIVE_BAYES,
        "majority": classifiers.MAJORITY,
        "trigram": classifiers.TRIGRAM,
    }
    adjustable = ("margin", "sets")
    margin = Adjustable(0, 1)
    batch_tokens = 40_000  # few tokens are targets
    register_extensions = staticmethod(rankings.register_extension)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        check_choice("target", self.cfg["target"], ("lower", "lemma"))

    @property
    def labels(self) -> tuple[str, ...]:
        return self._targets.words if self.model else ()

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def sets(self) -> Sets:
        return self.cfg["sets"]

    @sets.setter
    def sets(self, sets: Sets) -> None:
        self.use_sets(sets)

    def use_sets(self, sets: Sets) -> None:
        """Change the sets that prediction and scoring use. Words not trained on are left out."""
        sets = resolve(os.fspath(sets) if isinstance(sets, os.PathLike) else sets)
        if self.model:
            self._rivals = self._targets.rivals(sets)
        self.change_settings({"sets": sets if isinstance(sets, str) else list(map(list, sets))})

    def _given_templates(self) -> dict[str, Sequence[str]]:
        if (fixed := _FIXED_TEMPLATES.get(self.cfg["learner"])) is not None:
            return {"features": fixed, "parsed_features": []}
        return super()._given_templates()

    def _recipe(self) -> Recipe:
        return _RECIPE

    def _batches(self, docs: Iterable[Doc]) -> Iterator[Tokens]:
        return map(self._tokens_of, token_batches(docs, size=self.batch_tokens))

    def _initialize(self, examples: list[Example], labels: Any) -> None:
        cfg, docs = self.cfg, [example.reference for example in examples]
        self._targets = Targets(labels or (), cfg["target"], cfg["pos"])
        for needed, attribute in ((cfg["target"] == "lemma", "LEMMA"), (cfg["pos"], "POS")):
            if needed and not any(doc.has_annotation(attribute) for doc in docs):
                raise WordClassesError(
                    f"{self.name}'s training data has no {attribute}. For raw text, set target ="
                    ' "lower" and pos = null.'
                )
        if not labels:
            self._choose_targets(docs)
        self._rivals = self._targets.rivals(self.sets)
        self._train_rivals = self._targets.rivals(cfg["train_sets"] or self.sets)
        self._choose_parsed_features(docs)
        pairs, min_count = [Pair(doc, doc) for doc in docs], _MIN_COUNTS.get(cfg["learner"], 1)
        self.model = self._new_models(pairs, min_count=min_count)
        self._add_labels([])

    def _choose_targets(self, docs: list[Doc]) -> None:
        nlp, sets, min_count = self._pipeline, resolve(self.sets), self.cfg["min_count"]
        is_streamed = bool(nlp and nlp.config["training"].get("max_epochs") == -1)
        if is_streamed and isinstance(sets, str):
            raise WordClassesError(
                f"With max_epochs = -1, {self.name} sees too little text at the start to choose"
                " its targets. List its sets, or run `spacy init labels` with max_epochs = 1 and"
                f" give the result as `labels` in [initialize.components.{self.name}]."
            )
        self._targets = self._targets.chosen_from(
            self._batches(docs), sets, min_count, is_sample=is_streamed
        )
        what = f"targets (words seen min_count = {min_count} times)"
        self._check_label_count(len(self._targets.words), what)

    def _choose_parsed_features(self, docs: list[Doc]) -> None:
        """The second model is dropped if nothing will give it what it needs."""
        plain, earlier = self.extractors["features"], self._earlier()
        both = Extractor(plain.texts + self.extractors["parsed_features"].texts, hide_focus=True)
        needs = [need for need in both.needs if not any(part.declares(need) for part in earlier)]
        if both.texts != plain.texts and any(all(map(d.has_annotation, needs)) for d in docs if d):
            self.extractors["parsed_features"] = both
        else:
            del self.extractors["parsed_features"]

    def _add_labels(self, pairs: list[Pair]) -> None:
        """The targets stay as they are. Those of like soft classes learn from each other."""
        if self.model["features"].outputs is NO_OUTPUTS:
            soft = [model for model in self._classes.models().values() if not model.paths]
            tables = [dense_rows(model.word_table, model.rows(self.labels)).T for model in soft]
            parts = np.vstack([np.zeros((0, len(self.labels))), *tables])
            parts = np.sqrt(parts[parts.max(axis=1) >= _LEAST_SHARE])
            self._set_outputs(Outputs(parts, self._train_rivals))

    def _parsed(self, tokens: Tokens) -> np.ndarray:
        """For each token, whether the model over `parsed_features` applies."""
        extractor = self.extractors.get("parsed_features")
        return extractor.suits(tokens) if extractor else np.zeros(len(tokens), bool)

    def _scopes(self, tokens: Tokens, setting: str, chosen: np.ndarray) -> Iterator[Scope]:
        if chosen.any():
            extractor = self.extractors[setting]
            yield from token_scopes(self._scope(extractor, tokens, np.flatnonzero(chosen)))

    def _cases(self, batch: Batch, setting: str) -> Cases:
        targets, tokens = self._targets.find(batch.gold), batch.input
        chosen = (targets >= 0) & (setting == "features" or self._parsed(tokens))
        scopes = self._scopes(tokens, setting, chosen)
        return Cases(scopes, targets[chosen], tokens.doc_numbers[chosen])

    def rank(self, token: Token, candidates: Iterable[str]) -> Ranking:
        """The candidates for the token's place, best first, with scores that sum to 1.

        The token's own text plays no part. A candidate that is not a target scores 0.
        """
        self._check_initialized()
        tokens = self._tokens_of([token.doc])
        focus = tokens.position_of(token)
        setting = "parsed_features" if self._parsed(tokens)[focus].all() else "features"
        scores = self._scores(setting, self._scope(self.extractors[setting], tokens, focus))
        words = list(dict.fromkeys(candidates))
        numbers = np.array([self._targets.number(word) for word in words], np.int64)
        probs = np.zeros(len(words))
        if (known := numbers >= 0).any():
            probs[known] = softmax(scores[:, numbers[known]].astype(float))[0]
        return sorted(zip(words, probs.tolist(), strict=True), key=lambda pair: -pair[1])

    def predict(self, docs: list[Doc]) -> Iterator[tuple[Token, str, Ranking]]:
        """Each target token, the target that it is, and the ranking of its confusion set."""
        self._check_initialized()
        for tokens in self._batches(docs):
            targets, parsed = self._targets.find(tokens), self._parsed(tokens)
            for setting, suited in (("features", ~parsed), ("parsed_features", parsed)):
                for scope in self._scopes(tokens, setting, suited & (targets >= 0)):
                    own, scores = targets[scope.focus], self._scores(setting, scope)
                    yield from zip(
                        map(tokens.token, scope.focus.tolist()),
                        map(self.labels.__getitem__, own.tolist()),
                        rankings.rank_allowed(scores, self._rivals[own], self.labels),
                        strict=True,
                    )

    def _annotate(self, docs: list[Doc]) -> None:
        for doc in docs:
            rankings.clear(doc)
        for token, own, ranking in self.predict(docs):
            rankings.store(token, own, ranking, self.margin)

    def _to_archive(self, archive: Archive) -> None:
        archive.meta |= {"labels": self.labels, **{key: self.cfg[key] for key in ("target", "pos")}}
        archive.arrays |= {"rivals": self._rivals, "train_rivals": self._train_rivals}
        for setting, model in self.model.items():
            model.to_archive(archive, setting, f"{setting}.keys")

    def _from_archive(self, archive: Archive) -> None:
        self.change_settings({key: archive.meta[key] for key in ("target", "pos")})
        self._targets = Targets(archive.strings("labels"), self.cfg["target"], self.cfg["pos"])
        self._rivals, self._train_rivals = archive.arrays["rivals"], archive.arrays["train_rivals"]
        size, models = len(self._targets.words), self._new_models([])
        require(self._rivals.shape == self._train_rivals.shape == (size, size), "sets")
        for setting, model in models.items():
            model.from_archive(archive, setting, f"{setting}.keys", size)
        self.model = models
