"""Rebuild the bundled starting model for English entities.

    python scripts/start_model.py FEW_NERD_TRAIN

Run it whenever the bundled classes or the entity recognizer's default templates change.
"""

import sys

import spacy

from spacy_wordclasses.api.fitting import add_annotators
from spacy_wordclasses.api.train import PREFIXES
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.pipeline.readers import make_example
from spacy_wordclasses.storage.outputs import write_bytes
from spacy_wordclasses.tasks.ner.start import FILE, start_bytes

EPOCHS = 6

if __name__ == "__main__":
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    add_annotators(nlp, {prefix: f"en-{prefix}" for prefix in PREFIXES})
    origins = {annotator.prefix: annotator.classes.origin for _, annotator in nlp.pipeline}
    ner = nlp.add_pipe("wordclass_ner", config={"warm_start": False})
    examples = list(map(make_example, read_labelled(sys.argv[1], nlp)))
    nlp.initialize(lambda: examples)
    for _ in range(EPOCHS):
        nlp.update(examples)
    write_bytes(FILE, start_bytes((ner.model, ner.typer), origins))
