"""A trained checker's recall on swapped words, and its false alarms on clean text.

    python -m benchmarks.confusions PIPELINE HELD_OUT_TEXT

Each target of the text is swapped for each of its rivals in turn. The focus plays no part in a
ranking, so the clean text's rankings say which swaps are caught: those where the right word beats
the rival by the margin.
"""

import argparse
from pathlib import Path

import numpy as np
import spacy

from benchmarks.timing import print_row
from spacy_wordclasses.formats.unlabelled_docs import read_docs
from spacy_wordclasses.tasks.inputs import bare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline", type=Path)
    parser.add_argument("text", type=Path)
    args = parser.parse_args()
    nlp = spacy.load(args.pipeline)
    checker, docs = nlp.get_pipe("word_predictor"), list(map(bare, read_docs([args.text], nlp)))
    found = [(own, dict(ranking)) for _, own, ranking in checker.predict(docs) if len(ranking) > 1]
    tokens = sum(map(len, docs))
    print(f"{tokens:,} tokens, {len(found):,} targets")
    for margin in dict.fromkeys((checker.margin, 0.5, 0.9, 0.99)):
        caught, alarms = {}, {}
        for own, scores in found:
            name, best = "/".join(sorted(scores)), max(scores.values())
            swaps = [scores[own] - scores[word] > margin for word in scores if word != own]
            caught.setdefault(name, []).append(np.mean(swaps))
            alarms[name] = alarms.get(name, 0) + (best - scores[own] > margin)
        print_row(f"Margin {margin}", "Targets", "Swaps caught, %", "False alarms")
        mean = 100 * np.mean([np.mean(own) for own in caught.values()])
        print_row(f"Mean of {len(caught)} sets", len(found), mean, sum(alarms.values()))
        for name in (name for name in sorted(caught) if "'" in name and margin == checker.margin):
            print_row(name, len(caught[name]), 100 * np.mean(caught[name]), alarms[name])


if __name__ == "__main__":
    main()
