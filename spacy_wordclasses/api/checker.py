"""A checker for confused words, from plain text."""

import os
from typing import Any

from spacy.language import Language
from spacy.util import fix_random_seed, load_config

from spacy_wordclasses.api.count import Corpus, count, resolved
from spacy_wordclasses.api.fitting import add_annotators
from spacy_wordclasses.api.induce import induce_classes
from spacy_wordclasses.api.scoring import judge, score_lines
from spacy_wordclasses.formats.files import text_files
from spacy_wordclasses.formats.unlabelled_docs import read_docs
from spacy_wordclasses.pipeline.readers import make_example
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.project_files import project_folder
from spacy_wordclasses.tasks.prediction.confusion_sets import Sets, read_sets
from spacy_wordclasses.tasks.prediction.task import PREDICTION


def train_checker(
    nlp: Language, text: Corpus, sets: Sets | PathLike, dev: PathLike | None, seed: int
) -> list[str]:
    """Train by `configs/confusions.cfg`. Returns its scores in words."""
    if (paths := resolved(text)[1]) is None:
        raise WordClassesError("A checker's `text` must be files or folders.")
    recipe = load_config(project_folder() / "configs" / "confusions.cfg")["components"]
    config: dict[str, Any] = dict(recipe[PREDICTION.factory])
    config["sets"] = read_sets(sets) if isinstance(sets, str | os.PathLike) else sets
    held_out = list(read_docs(text_files([dev]), nlp)) if dev else []
    if nlp.lang == "en":
        add_annotators(nlp, {prefix: f"en-{prefix}" for prefix in config["classes"]})
    else:
        contexts = "topical" if "topical" in config["classes"] else "windows"
        table = count(paths, lang=str(nlp.lang), contexts=contexts, min_count=None)
        add_annotators(nlp, {p: induce_classes(p, table, seed=seed) for p in config["classes"]})
    checker: Any = nlp.add_pipe(config.pop("factory"), config=config)
    fix_random_seed(seed)
    checker.initialize(lambda: [make_example(nlp.make_doc(""))], nlp=nlp, text=paths)
    if not held_out:
        return ["Give other text as `dev`, or to `wordclasses evaluate`, for each set's scores."]
    scores = judge(nlp, PREDICTION, held_out).scores
    nlp.meta["performance"] = {key: scores[key] for key in ("word_acc", "word_error_rate")}
    return score_lines(PREDICTION.name, scores, f"{len(held_out):,} dev records")
