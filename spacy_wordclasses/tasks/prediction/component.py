"""The component `word_predictor`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.features.batches import BATCH_TOKENS, token_batches
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.scope import Scope
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.formats.files import text_files
from spacy_wordclasses.formats.unlabelled import corpus_blocks
from spacy_wordclasses.learners import classifiers
from spacy_wordclasses.learners.classifiers import NO_OUTPUTS, Outputs, Recipe
from spacy_wordclasses.learners.example_store import Examples
from spacy_wordclasses.learners.network import softmax
from spacy_wordclasses.storage.archive import Archive, require
from spacy_wordclasses.support.errors import WordClassesError, check_choice, check_range
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.tables import dense_rows
from spacy_wordclasses.tasks.batch import BatchComponent, Cases
from spacy_wordclasses.tasks.inputs import Batch, Pair
from spacy_wordclasses.tasks.prediction import rankings
from spacy_wordclasses.tasks.prediction.confusion_sets import Sets, resolve
from spacy_wordclasses.tasks.prediction.excerpts import excerpt
from spacy_wordclasses.tasks.prediction.rankings import Ranked, Ranking
from spacy_wordclasses.tasks.prediction.sampling import Sample
from spacy_wordclasses.tasks.prediction.targets import Found, Targets, learnable
from spacy_wordclasses.tasks.prediction.task import PREDICTION
from spacy_wordclasses.tasks.settings import Adjustable

_RECIPE = Recipe(members=3, width=64, slope=0.75, dropout=0.3, epochs=4, batch=256)
_FIXED_TEMPLATES = {"majority": [], "trigram": ["lower[-1]", "lower[-2] & lower[-1]"]}
_MIN_COUNTS = {"network": 2}  # of a feature
_LONGEST_PHRASE = 8  # tokens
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
        check_range("members", self.cfg["members"], 1, 32)
        check_range("dropout", self.cfg["dropout"], 0, 0.9)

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
            if unknown := [w for w in self._targets.of_sets(sets).words if w not in self.labels]:
                log.warning(f"{self.name} leaves out {', '.join(unknown)}: it never learnt them.")
        self.change_settings({"sets": sets if isinstance(sets, str) else list(map(list, sets))})

    def _given_templates(self) -> dict[str, Sequence[str]]:
        if (fixed := _FIXED_TEMPLATES.get(self.cfg["learner"])) is not None:
            return {"features": fixed, "parsed_features": []}
        return super()._given_templates()

    def _recipe(self, setting: str) -> Recipe:
        """Beside a model for parsed text, the other is only a stand-in."""
        is_stand_in = setting == "features" and "parsed_features" in self.extractors
        members = 1 if is_stand_in else self.cfg["members"]
        return _RECIPE._replace(members=members, dropout=self.cfg["dropout"])

    def _batches(self, docs: Iterable[Doc]) -> Iterator[Tokens]:
        return map(self._tokens_of, token_batches(docs, size=self.batch_tokens))

    def _find(self, tokens: Tokens) -> Found:
        return self._targets.find(self._targets.text_of(tokens))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Any = None,
        text: Any = None,
    ) -> None:
        """`text` is a corpus of any size, as one or more paths. It learns from a sample of that."""
        self._text = [text] if isinstance(text, str | os.PathLike) else text
        super().initialize(get_examples, nlp=nlp, labels=labels)

    def _initialize(self, examples: list[Example], labels: Any) -> None:
        cfg, docs = self.cfg, [example.reference for example in examples]
        self._targets = Targets(labels or (), cfg["target"], cfg["pos"])
        for needed, attribute in ((cfg["target"] == "lemma", "LEMMA"), (cfg["pos"], "POS")):
            if needed and (self._text or not any(doc.has_annotation(attribute) for doc in docs)):
                raise WordClassesError(
                    f"{self.name}'s training data has no {attribute}. For raw text, set target ="
                    ' "lower" and pos = null.'
                )
        self._choose_parsed_features([] if self._text else docs)
        sample = self._read_text(docs[0].lang_) if self._text else None
        if not (labels or sample):
            self._choose_targets(docs)
        if any(" " in word or "'" in word[1:] for word in self._targets.words):
            self.extractors.pop("parsed_features", None)  # a parse shows how many tokens there are
        self._rivals = self._targets.rivals(self.sets)
        self._train_rivals = self._targets.rivals(cfg["train_sets"] or self.sets)
        self._priors = np.zeros(len(self._targets.words), np.float32)
        pairs, min_count = [Pair(doc, doc) for doc in docs], _MIN_COUNTS.get(cfg["learner"], 1)
        self.model = self._new_models(pairs, min_count=min_count)
        self._add_labels([])
        if sample:
            self._learn_sample(sample, blank(docs[0].lang_).vocab)

    def _choose_targets(self, docs: list[Doc]) -> None:
        nlp, sets, min_count = self._pipeline, resolve(self.sets), self.cfg["min_count"]
        is_streamed = bool(nlp and nlp.config["training"].get("max_epochs") == -1)
        if is_streamed and isinstance(sets, str):
            raise WordClassesError(
                f"With max_epochs = -1, {self.name} sees too little text at the start to choose"
                " its targets. List its sets, or run `spacy init labels` with max_epochs = 1 and"
                f" give the result as `labels` in [initialize.components.{self.name}]."
            )
        wanted = self._targets if isinstance(sets, str) else self._targets.of_sets(sets)
        counts = wanted.counts_in(self._batches(docs))
        if isinstance(sets, str) or is_streamed:
            self._targets = wanted.frequent(counts, 0 if is_streamed else max(min_count, 1))
        else:
            self._targets = learnable(self.name, wanted, sets, counts, sum(map(len, docs)))
        what = f"targets (words seen min_count = {min_count} times)"
        self._check_label_count(len(self._targets.words), what)

    def _read_text(self, lang: str) -> Sample:
        if isinstance(sets := resolve(self.sets), str):
            raise WordClassesError(f"To sample a text, {self.name} needs its sets listed.")
        members = self._targets.of_sets(sets)
        self._check_label_count(len(members.words), "members of sets")
        sample = Sample(members, self.extractors["features"].reach, self._rng)
        sample.read(corpus_blocks(text_files(self._text), "Sampling"), lang)
        counts = dict(zip(members.words, sample.counts.tolist(), strict=True))
        self._targets = learnable(self.name, members, sets, counts, sample.tokens)
        return sample

    def _learn_sample(self, sample: Sample, vocab: Vocab) -> None:
        """`vocab` is for the sample alone, so that the pipeline does not keep the text's words."""
        model, extractor = self.model["features"], self.extractors["features"]
        taken = np.zeros(len(self.labels))
        for key, (doc, focus, number) in enumerate(sample.docs(vocab, self._targets)):
            tokens = self._tokens_of([doc])
            scope = self._scope(extractor, tokens, np.searchsorted(tokens.places, focus))
            examples = Examples.of(extractor.all_rows(scope, model.store.features))
            model.store.put(key, examples._replace(labels=np.full(len(focus), number)))
            model.store.count([key])
            taken[number] += len(focus)
        counts = sample.counts[list(map(sample.targets.number, self.labels))]
        self._priors[:], self._has_learnt = np.log(counts / taken), True

    def _choose_parsed_features(self, docs: list[Doc]) -> None:
        """The second model is dropped if nothing will give it what it needs."""
        plain, earlier = self.extractors["features"], self._earlier()
        both = Extractor(plain.texts + self.extractors["parsed_features"].texts, hide_focus=True)
        needs = [need for need in both.needs if not any(part.declares(need) for part in earlier)]
        if both.texts != plain.texts and any(all(map(d.has_annotation, needs)) for d in docs if d):
            self.extractors["parsed_features"], both.silent = both, both.texts[len(plain.texts) :]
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

    def _scopes(self, tokens: Tokens, setting: str, found: Found) -> Iterator[Scope]:
        if len(found.starts):
            scope = self._scope(self.extractors[setting], tokens, found.starts)
            for first in range(0, len(found.starts), BATCH_TOKENS):
                yield scope.over(*found.pick(slice(first, first + BATCH_TOKENS))[:2])

    def _scores(self, setting: str, scope: Scope) -> np.ndarray:
        return super()._scores(setting, scope) + self._priors

    def _cases(self, batch: Batch, setting: str) -> Cases:
        found, tokens = self._find(batch.gold), batch.input
        if setting != "features":
            found = found.pick(self._parsed(tokens)[found.starts])
        scopes = self._scopes(tokens, setting, found)
        return Cases(scopes, found.numbers, tokens.doc_numbers[found.starts])

    def rank(self, place: Token | Span, candidates: Iterable[str]) -> Ranking:
        """The candidates for a place, best first, with scores that sum to 1.

        The text in that place plays no part. A token stands for the whole of any target that it is
        in. A candidate that is not a target scores 0.
        """
        self._check_initialized()
        span = place if isinstance(place, Span) else place.doc[place.i : place.i + 1]
        if isinstance(candidates, str) or not len(span):
            raise WordClassesError(
                "`rank` needs a place of one or more tokens, and a list of words."
            )
        reach = max(own.reach for own in self.extractors.values()) + _LONGEST_PHRASE
        doc, shift = excerpt(span, reach)
        tokens = self._tokens_of([doc])
        starts = tokens.position_of(doc[span.start - shift])
        ends = np.searchsorted(tokens.places, [span.end - shift])
        found = self._find(tokens)
        found = found.pick((found.starts <= starts) & (starts < found.ends))
        if isinstance(place, Token) and len(found.starts):
            starts, ends, _ = found
        setting = "parsed_features" if self._parsed(tokens)[starts].all() else "features"
        scores = self._scores(
            setting, next(self._scopes(tokens, setting, Found(starts, ends, starts)))
        )
        words = list(dict.fromkeys(candidates))
        numbers = np.array([self._targets.number(word) for word in words], np.int64)
        probs = np.zeros(len(words))
        if (known := numbers >= 0).any():
            probs[known] = softmax(scores[:, numbers[known]].astype(float))[0]
        return sorted(zip(words, probs.tolist(), strict=True), key=lambda pair: -pair[1])

    def predict(self, docs: list[Doc]) -> Iterator[Ranked]:
        """Each target, with the ranking of its confusion set."""
        self._check_initialized()
        for tokens in self._batches(docs):
            every = self._find(tokens)
            parsed = self._parsed(tokens)[every.starts]
            for setting, suited in (("features", ~parsed), ("parsed_features", parsed)):
                found = every.pick(suited)
                for scope in self._scopes(tokens, setting, found):
                    part = found.pick(np.searchsorted(found.starts, scope.focus))
                    allowed, own = self._rivals[part.numbers], part.numbers.tolist()
                    ranked = rankings.rank_allowed(
                        self._scores(setting, scope), allowed, self.labels
                    )
                    spans = tokens.spans(part.starts, part.ends)
                    yield from map(
                        Ranked, spans, map(self.labels.__getitem__, own), ranked, strict=True
                    )

    def _annotate(self, docs: list[Doc]) -> None:
        for doc in docs:
            rankings.clear(doc)
        for ranked in self.predict(docs):
            rankings.store(ranked, self.margin)

    def _to_archive(self, archive: Archive) -> None:
        archive.meta |= {"labels": self.labels, **{key: self.cfg[key] for key in ("target", "pos")}}
        archive.arrays |= {"rivals": self._rivals, "train_rivals": self._train_rivals}
        archive.arrays["priors"] = self._priors
        for setting, model in self.model.items():
            model.to_archive(archive, setting, f"{setting}.keys")

    def _from_archive(self, archive: Archive) -> None:
        self.change_settings({key: archive.meta[key] for key in ("target", "pos")})
        self._targets = Targets(archive.strings("labels"), self.cfg["target"], self.cfg["pos"])
        self._rivals, self._train_rivals = archive.arrays["rivals"], archive.arrays["train_rivals"]
        size, models = len(self._targets.words), self._new_models([])
        require(self._rivals.shape == self._train_rivals.shape == (size, size), "sets")
        self._priors = archive.arrays.get("priors", np.zeros(size, np.float32))
        require(self._priors.shape == (size,), "priors")
        for setting, model in models.items():
            model.from_archive(archive, setting, f"{setting}.keys", size)
        self.model = models
