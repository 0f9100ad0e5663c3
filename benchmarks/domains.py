"""Entities by `wordclasses train`, as the mean and standard deviation of three seeds.

    python -m benchmarks.domains WORK FOLDER... [--source PIPELINE]

Each folder has train, dev and test files. Besides the default, it scores:

- cold: with `--no-warm-start`;
- names: after an entity ruler that has every fourth of the test file's names, if of several words;
- extended: the classes take in every word of the folder's files, and nothing is trained again;
- 100: from the first 100 training sentences, with no dev data;
- 100, adapted: the same `--from` the pipeline SOURCE.
"""

import argparse
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokens import DocBin

import spacy_wordclasses as wc
from benchmarks.task_peers import part
from benchmarks.timing import print_row
from spacy_wordclasses.api.pipelines import annotators_in
from spacy_wordclasses.formats.labelled import read_labelled

SEEDS = 3


def measure(folder: Path, work: Path, source: str | None, seed: int) -> list[float]:
    def f1(nlp: Language) -> float:
        return 100 * wc.evaluate(nlp, part(folder, "test"))["ents_f"]

    def train(data: Path, **options: object) -> Language:
        return wc.train(data, work / folder.name, seed=seed, **options)

    files = [part(folder, name) for name in ("train", "dev", "test")]
    scores = [f1(nlp := train(files[0], dev=files[1]))]
    ents = (ent for doc in read_labelled(files[2], nlp) for ent in doc.ents)
    names = [ent for ent in list({ent.text: ent for ent in ents}.values())[::4] if len(ent) > 1]
    ruler = nlp.add_pipe("entity_ruler", before="wordclass_ner")
    ruler.add_patterns([{"label": ent.label_, "pattern": ent.text} for ent in names])
    with_names = f1(nlp)
    nlp.remove_pipe("entity_ruler")
    wc.convert(files[0], few := work / "few.spacy")
    DocBin(docs=list(DocBin().from_disk(few).get_docs(nlp.vocab))[:100]).to_disk(few)
    for annotator in annotators_in(nlp):
        annotator.set_classes(wc.extend(annotator.classes, files, min_count=1))
    scores += [f1(train(files[0], dev=files[1], warm_start=False)), with_names, f1(nlp)]
    return [*scores, f1(train(few)), f1(train(few, from_=source)) if source else np.nan]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--source")
    args = parser.parse_args()
    print_row("Data", "F1", "Cold", "Names", "Extended", "100", "100, adapted")
    for folder in args.folders:
        runs = np.array([measure(folder, args.work, args.source, seed) for seed in range(SEEDS)])
        print_row(folder.name, *(f"{own.mean():.1f} ± {own.std():.1f}" for own in runs.T))
