"""spaCy's own dependency parser, over word classes."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from spacy_wordclasses.api.fitting import Training
from spacy_wordclasses.formats.multiwords import MULTIWORDS, as_written, written_starts
from spacy_wordclasses.pipeline.readers import make_example
from spacy_wordclasses.tasks.inputs import bare, carry_over

NAME, SCORE = "parser", "dep_las"
_WIDTH, _GROUP = 96, 10  # a parser that sees one sentence at a time learns to split none
PREFIXES = ["lda"]  # ClassEmbed is dense, so Brown's thousand classes would take far longer
_FEWEST_GROUPS = 50  # or about, so that some can be held out
_EPOCHS, _BATCH_WORDS, _PATIENCE_EPOCHS = 20, 1000, 4


def _model(prefixes: list[str]) -> dict[str, Any]:
    embed = {
        "@architectures": "spacy.MultiHashEmbed.v2",
        "width": _WIDTH,
        "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
        "rows": [5000, 1000, 2500, 2500],
        "include_static_vectors": False,
    }
    if prefixes:
        name = "spacy_wordclasses.ClassEmbed.v1"
        embed = {"@architectures": name, "width": _WIDTH, "classes": prefixes, "embed": embed}
    encode = {
        "@architectures": "spacy.MaxoutWindowEncoder.v2",
        "width": _WIDTH,
        "depth": 4,
        "window_size": 1,
        "maxout_pieces": 3,
    }
    return {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "state_type": "parser",
        "extra_state_tokens": False,
        "hidden_width": 128,
        "maxout_pieces": 3,
        "use_upper": True,
        "nO": None,
        "tok2vec": {"@architectures": "spacy.Tok2Vec.v2", "embed": embed, "encode": encode},
    }


def _tree(doc: Doc, nlp: Language, merges: bool) -> Doc:
    """The parse alone. If it `merges`, "du" is one token, with the edge of its head word."""

    def stays_whole(form: str) -> bool:
        return merges and len(nlp.make_doc(form)) == 1

    roots = {
        span.start: span.root.i
        for span in doc.spans.get(MULTIWORDS, ())
        if stays_whole(span.label_)
    }
    places = np.array([roots.get(start, start) for start in written_starts(doc, stays_whole)])
    return carry_over(doc, bare(as_written(doc, stays_whole)), places, {"DEP"})


def _grouped(docs: Sequence[Doc], nlp: Language, merged_share: float) -> list[Doc]:
    rng = random.Random(0)
    trees = [
        _tree(doc, nlp, rng.random() < merged_share) for doc in docs if doc.has_annotation("DEP")
    ]
    size = min(_GROUP, len(trees) // _FEWEST_GROUPS + 1)
    return [Doc.from_docs(group) for group in minibatch(trees, size)]


def add_parser(
    nlp: Language, train: Sequence[Doc], dev: Sequence[Doc], prefixes: list[str], *, seed: int = 0
) -> dict[str, Any]:
    """Add and train it. Returns its dev scores. Every second multiword token is learnt unsplit."""
    nlp.add_pipe(NAME, config={"model": _model(prefixes), "min_action_freq": 1})
    groups = _grouped(train, nlp, 0.5)
    words = sum(map(len, groups))
    size = min(_BATCH_WORDS, words // 20 + 1)
    epoch = min(len(groups), words // size + 1)
    settings = {
        "batcher": {
            "@batchers": "spacy.batch_by_words.v1",
            "size": size,
            "tolerance": 0.2,
            "discard_oversize": False,
            "get_length": None,
        },
        "max_epochs": _EPOCHS,
        "eval_frequency": epoch,
        "patience": _PATIENCE_EPOCHS * epoch,
        "seed": seed,
    }
    return Training(nlp, [NAME], settings, SCORE, "Parser").run(groups, _grouped(dev, nlp, 0))


def score_parser(nlp: Language, docs: Sequence[Doc]) -> dict[str, Any]:
    """As on dev data: it finds the sentences itself."""
    with nlp.select_pipes(enable=NAME):
        return nlp.evaluate(list(map(make_example, _grouped(docs, nlp, 0))))
