"""How many labelled tokens `suggest` saves, in a simulation on labelled data.

    python -m benchmarks.labelling TRAIN TEST [--no-warm-start]

Each run starts from 100 random sentences, and the rest of TRAIN is the pool. One way adds sentences
at random. The other adds those that `suggest` chooses, in rounds that grow by a third each, and
trains again after each. Tokens count the first 100 sentences too.
"""

import argparse
import random
from pathlib import Path

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from benchmarks.timing import print_row
from spacy_wordclasses.api.choosing import Candidate, choose
from spacy_wordclasses.api.fitting import add_annotators, task_training
from spacy_wordclasses.api.scoring import judge
from spacy_wordclasses.api.train import PREFIXES
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.formats.records import Record
from spacy_wordclasses.tasks.inputs import bare
from spacy_wordclasses.tasks.ner.task import NER

FIRST, GROWTH, EPOCHS, SEEDS = 100, 1 / 3, 10, 3
RANDOM_SIZES = (400, 800, 1600)


def tokens(docs: list[Doc]) -> int:
    return sum(map(len, docs))


def trained(nlp: Language, docs: list[Doc], test: list[Doc], seed: int) -> tuple[int, float]:
    training = task_training(nlp, NER, seed=seed, afresh=True)
    training.steps = EPOCHS
    training.fit(docs)
    return tokens(docs), 100 * judge(nlp, NER, test).scores[NER.score]


def suggested_curve(nlp: Language, docs: list[Doc], test: list[Doc], seed: int) -> np.ndarray:
    labelled, pool, curve = docs[:FIRST], dict(enumerate(docs[FIRST:])), []
    while True:
        curve.append(trained(nlp, labelled, test, seed))
        if tokens(labelled) > 0.8 * tokens(docs[: max(RANDOM_SIZES)]):
            return np.array(curve)
        records = (Candidate(Record(number), bare(doc)) for number, doc in pool.items())
        chosen = choose(nlp, "ner", records, round(GROWTH * len(labelled)))
        labelled = labelled + [pool.pop(record.line) for record, _ in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--no-warm-start", action="store_true")
    args = parser.parse_args()
    nlp = spacy.blank("en")
    add_annotators(nlp, {prefix: f"en-{prefix}" for prefix in PREFIXES})
    nlp.add_pipe(NER.factory, config={"warm_start": not args.no_warm_start})
    train, test = read_labelled(args.train, nlp), read_labelled(args.test, nlp)
    at_random, curves = [], []
    for seed in range(SEEDS):
        docs = random.Random(seed).sample(train, len(train))
        at_random.append([trained(nlp, docs[:size], test, seed) for size in RANDOM_SIZES])
        curves.append(suggested_curve(nlp, docs, test, seed))
    sizes = np.geomspace(min(c[0, 0] for c in curves), max(c[-1, 0] for c in curves), 500)
    mean = np.mean([np.interp(sizes, *curve.T) for curve in curves], axis=0)
    print_row("Random sentences", "Tokens", "F1", "Suggested tokens for that F1", "Saved, %")
    for size, (needed, score) in zip(RANDOM_SIZES, np.mean(at_random, axis=0), strict=True):
        enough = next(iter(sizes[mean >= score]), np.nan)
        print_row(size, needed, score, enough, 100 * (1 - enough / needed))


if __name__ == "__main__":
    main()
