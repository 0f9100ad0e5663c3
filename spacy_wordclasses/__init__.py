"""Word classes for spaCy.

Every `spacy.blank()` imports this package through its entry points, so each public name is
imported only when it is first used.
"""

lazy from spacy_wordclasses.annotation.extensions import rankings
lazy from spacy_wordclasses.api.annotate import annotate
lazy from spacy_wordclasses.api.convert import convert
lazy from spacy_wordclasses.api.count import count
lazy from spacy_wordclasses.api.evaluate import evaluate
lazy from spacy_wordclasses.api.extend import extend
lazy from spacy_wordclasses.api.induce import induce_brown, induce_lda
lazy from spacy_wordclasses.api.suggest import suggest
lazy from spacy_wordclasses.api.train import train
lazy from spacy_wordclasses.api.vectorizer import WordClassVectorizer
lazy from spacy_wordclasses.classes.brown import BrownClasses
lazy from spacy_wordclasses.classes.lda import LDAClasses
lazy from spacy_wordclasses.classes.loading import BUNDLED, load
lazy from spacy_wordclasses.classes.other_tools import export_classes, import_classes
lazy from spacy_wordclasses.classes.similarity import similar
lazy from spacy_wordclasses.features.extractor import explain_features
lazy from spacy_wordclasses.induction.counts import CountTable
lazy from spacy_wordclasses.report.notebook import render
lazy from spacy_wordclasses.support.errors import WordClassesError

__all__ = [
    "BUNDLED",
    "BrownClasses",
    "CountTable",
    "LDAClasses",
    "WordClassVectorizer",
    "WordClassesError",
    "annotate",
    "convert",
    "count",
    "evaluate",
    "explain_features",
    "export_classes",
    "extend",
    "import_classes",
    "induce_brown",
    "induce_lda",
    "load",
    "rankings",
    "render",
    "similar",
    "suggest",
    "train",
]
