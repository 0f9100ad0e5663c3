"""NER in a small domain with the bundled classes, and what extending them gains.

    python -m benchmarks.domains WORK FOLDER...

The classes are extended from the words of all the folder's files, without their labels, and the
pipeline is not retrained. An unknown entity has no word that the bundled LDA classes know.
"""

import argparse
from pathlib import Path

import spacy

import spacy_wordclasses as wc
from benchmarks.task_peers import part
from benchmarks.tasks import CONFIGS
from benchmarks.timing import print_row, run_module
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.pipeline.readers import make_example


def measure(folder: Path, work: Path) -> None:
    paths = [f"--paths.{name}={part(folder, name)}" for name in ("train", "dev")]
    run_module("spacy", "train", CONFIGS / "ner.cfg", "--output", work / folder.name, *paths)
    nlp, bundled = spacy.load(work / folder.name / "model-best"), wc.load("en-lda")
    docs = {name: read_labelled(part(folder, name), nlp) for name in ("train", "dev", "test")}
    examples = list(map(make_example, docs["test"]))
    unknown = {
        (number, ent.start, ent.end, ent.label_)
        for number, doc in enumerate(docs["test"])
        for ent in doc.ents
        if (bundled.any_case_rows([token.text for token in ent]) < 0).all()
    }

    def scores() -> tuple[float, float]:
        predicted = enumerate(nlp.pipe(example.predicted.copy() for example in examples))
        found = {(n, ent.start, ent.end, ent.label_) for n, doc in predicted for ent in doc.ents}
        return 100 * nlp.evaluate(examples)["ents_f"], 100 * len(found & unknown) / len(unknown)

    before = scores()
    for _, annotator in nlp.pipeline[:-1]:
        text = (doc for own in docs.values() for doc in own)
        annotator.set_classes(wc.extend(annotator.classes, text, min_count=1))
    after = scores()
    print_row(folder.name, before[0], after[0], len(unknown), before[1], after[1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    args = parser.parse_args()
    print_row("Data", "F1", "Extended", "Unknown entities", "Their recall", "Extended")
    for folder in args.folders:
        measure(folder, args.work)
