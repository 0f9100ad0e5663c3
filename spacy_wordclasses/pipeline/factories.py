"""The entry points. Every `spacy.blank()` imports this module, so its own imports are lazy."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.util import registry

lazy from spacy_wordclasses.pipeline.annotators import WordClassAnnotator
lazy from spacy_wordclasses.pipeline.class_embed import build_class_embed
lazy from spacy_wordclasses.pipeline.readers import Corpus
lazy from spacy_wordclasses.tasks.morphology.component import Morphologizer
lazy from spacy_wordclasses.tasks.morphology.task import score_analyses
lazy from spacy_wordclasses.tasks.ner.component import EntityRecognizer
lazy from spacy_wordclasses.tasks.ner.task import score_entities
lazy from spacy_wordclasses.tasks.prediction.component import WordPredictor
lazy from spacy_wordclasses.tasks.prediction.task import score_words
lazy from spacy_wordclasses.tasks.relations.component import RelationClassifier
lazy from spacy_wordclasses.tasks.relations.task import score_relations
lazy from spacy_wordclasses.tasks.sentences.component import SentenceSplitter
lazy from spacy_wordclasses.tasks.sentences.task import score_sentences

Scorer = Callable[..., dict[str, Any]] | None

_RANKINGS = (
    "classes",
    "probs",
    "left_classes",
    "right_classes",
    "context_classes",
    "context_probs",
)


def _extensions(prefix: str, *more: str) -> list[str]:
    return [f"token._.{prefix}_{name}" for name in (*_RANKINGS, "class", "class_name", *more)]


@Language.factory(
    "lda_wordclasses",
    default_config={"classes": None, "prefix": "lda", "top_n": 5},
    assigns=_extensions("lda"),
)
def make_lda_annotator(
    nlp: Language, name: str, classes: str | None, prefix: str, top_n: int
) -> Any:
    return WordClassAnnotator(nlp, name, "lda", classes=classes, prefix=prefix, top_n=top_n)


@Language.factory(
    "brown_wordclasses",
    default_config={"classes": None, "prefix": "brown", "top_n": 5, "set_cluster": False},
    assigns=_extensions("brown", "path"),
)
def make_brown_annotator(
    nlp: Language, name: str, classes: str | None, prefix: str, top_n: int, set_cluster: bool
) -> Any:
    return WordClassAnnotator(
        nlp, name, "brown", classes=classes, prefix=prefix, top_n=top_n, set_cluster=set_cluster
    )


@Language.factory(
    "wordclass_senter",
    default_config={
        "classes": None,
        "features": None,
        "learner": "network",
        "width": 16,
        "dropout": 0.3,
        "restore_case": True,
        "scorer": {"@scorers": "spacy_wordclasses.sentences_scorer.v1"},
    },
    assigns=["token.is_sent_start", "doc.sents"],
    default_score_weights={"sents_f": 1.0, "sents_p": 0.0, "sents_r": 0.0},
)
def make_senter(
    nlp: Language,
    name: str,
    classes: list[str] | None,
    features: list[str] | None,
    learner: str,
    width: int,
    dropout: float,
    restore_case: bool,
    scorer: Scorer,
) -> Any:
    cfg = {
        "classes": classes,
        "features": features,
        "learner": learner,
        "width": width,
        "dropout": dropout,
        "restore_case": restore_case,
    }
    return SentenceSplitter(nlp, name, scorer, cfg)


@Language.factory(
    "wordclass_ner",
    default_config={
        "classes": None,
        "features": None,
        "span_features": None,
        "learner": "crf",
        "warm_start": True,
        "width": 96,
        "dropout": 0.3,
        "threshold": 0.25,
        "restore_case": True,
        "scorer": {"@scorers": "spacy_wordclasses.ner_scorer.v1"},
    },
    assigns=["doc.ents", "token.ent_iob", "token.ent_type", "span._.ner_confidence"],
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_ner(
    nlp: Language,
    name: str,
    classes: list[str] | None,
    features: list[str] | None,
    span_features: list[str] | None,
    learner: str,
    warm_start: bool,
    width: int,
    dropout: float,
    threshold: float,
    restore_case: bool,
    scorer: Scorer,
) -> Any:
    cfg = {
        "classes": classes,
        "features": features,
        "span_features": span_features,
        "learner": learner,
        "warm_start": warm_start,
        "width": width,
        "dropout": dropout,
        "threshold": threshold,
        "restore_case": restore_case,
    }
    return EntityRecognizer(nlp, name, scorer, cfg)


@Language.factory(
    "wordclass_morphologizer",
    default_config={
        "classes": None,
        "features": None,
        "lemma_features": None,
        "learner": "network",
        "width": 128,
        "dropout": 0.3,
        "beam": 3,
        "overwrite": False,
        "restore_case": True,
        "scorer": {"@scorers": "spacy_wordclasses.morphology_scorer.v1"},
    },
    assigns=["token.pos", "token.tag", "token.morph", "token.lemma", "token._.morph_confidence"],
    default_score_weights={
        "joint_acc": 1.0,
        "full_tag_acc": 0.0,
        "lemma_acc": 0.0,
        "pos_acc": None,
        "tag_acc": None,
        "morph_acc": None,
        "joint_per_type": None,
    },
)
def make_morphologizer(
    nlp: Language,
    name: str,
    classes: list[str] | None,
    features: list[str] | None,
    lemma_features: list[str] | None,
    learner: str,
    width: int,
    dropout: float,
    beam: int,
    overwrite: bool,
    restore_case: bool,
    scorer: Scorer,
) -> Any:
    cfg = {
        "classes": classes,
        "features": features,
        "lemma_features": lemma_features,
        "learner": learner,
        "width": width,
        "dropout": dropout,
        "beam": beam,
        "overwrite": overwrite,
        "restore_case": restore_case,
    }
    return Morphologizer(nlp, name, scorer, cfg)


@Language.factory(
    "wordclass_relations",
    default_config={
        "classes": None,
        "features": None,
        "dep_labels": None,
        "learner": "network",
        "members": 4,
        "width": 128,
        "dropout": 0.5,
        "threshold": None,
        "restore_case": True,
        "scorer": {"@scorers": "spacy_wordclasses.relations_scorer.v1"},
    },
    requires=["doc.ents"],
    assigns=["doc._.relations"],
    default_score_weights={
        "rel_macro_f": 1.0,
        "rel_micro_p": 0.0,
        "rel_micro_r": 0.0,
        "rel_micro_f": None,
        "rel_per_type": None,
        "rel_out_of_reach": None,
    },
)
def make_relations(
    nlp: Language,
    name: str,
    classes: list[str] | None,
    features: list[str] | None,
    dep_labels: dict[str, list[str]] | None,
    learner: str,
    members: int,
    width: int,
    dropout: float,
    threshold: float | None,
    restore_case: bool,
    scorer: Scorer,
) -> Any:
    cfg = {
        "classes": classes,
        "features": features,
        "dep_labels": dep_labels,
        "learner": learner,
        "members": members,
        "width": width,
        "dropout": dropout,
        "threshold": threshold,
        "restore_case": restore_case,
    }
    return RelationClassifier(nlp, name, scorer, cfg)


@Language.factory(
    "word_predictor",
    default_config={
        "classes": None,
        "features": None,
        "parsed_features": None,
        "dep_labels": None,
        "learner": "network",
        "members": 3,
        "dropout": 0.3,
        "target": "lower",
        "pos": None,
        "min_count": 50,
        "sets": "pairs",
        "train_sets": "all",
        "margin": 0.9,
        "restore_case": True,
        "scorer": {"@scorers": "spacy_wordclasses.prediction_scorer.v1"},
    },
    assigns=["token._.predicted_words", "doc.spans"],
    default_score_weights={
        "word_acc": 1.0,
        "word_error_rate": 0.0,
        "word_per_type": None,
        "word_per_set": None,
    },
)
def make_word_predictor(
    nlp: Language,
    name: str,
    classes: list[str] | None,
    features: list[str] | None,
    parsed_features: list[str] | None,
    dep_labels: dict[str, list[str]] | None,
    learner: str,
    members: int,
    dropout: float,
    target: str,
    pos: str | None,
    min_count: int,
    sets: str | list[list[str]],
    train_sets: str | list[list[str]] | None,
    margin: float,
    restore_case: bool,
    scorer: Scorer,
) -> Any:
    cfg = {
        "classes": classes,
        "features": features,
        "parsed_features": parsed_features,
        "dep_labels": dep_labels,
        "learner": learner,
        "members": members,
        "dropout": dropout,
        "target": target,
        "pos": pos,
        "min_count": min_count,
        "sets": sets,
        "train_sets": train_sets,
        "margin": margin,
        "restore_case": restore_case,
    }
    return WordPredictor(nlp, name, scorer, cfg)


@registry.scorers("spacy_wordclasses.sentences_scorer.v1")
def make_sentences_scorer() -> Any:
    return score_sentences


@registry.scorers("spacy_wordclasses.ner_scorer.v1")
def make_ner_scorer() -> Any:
    return score_entities


@registry.scorers("spacy_wordclasses.morphology_scorer.v1")
def make_morphology_scorer() -> Any:
    return score_analyses


@registry.scorers("spacy_wordclasses.relations_scorer.v1")
def make_relations_scorer() -> Any:
    return score_relations


@registry.scorers("spacy_wordclasses.prediction_scorer.v1")
def make_prediction_scorer() -> Any:
    return score_words


@registry.architectures("spacy_wordclasses.ClassEmbed.v1")
def make_class_embed(width: int, classes: list[str] = ["lda"], embed: Any = None) -> Any:  # noqa: B006
    return build_class_embed(width, classes, embed)


@registry.readers("spacy_wordclasses.Corpus.v1")
def make_corpus(
    path: str | None,
    labelled: bool = True,
    limit: int = 0,
    format: str | None = None,
    columns: str | list[str] | None = None,
    tag_column: int | None = None,
) -> Any:
    return Corpus(
        path, labelled=labelled, limit=limit, format=format, columns=columns, tag_column=tag_column
    )
