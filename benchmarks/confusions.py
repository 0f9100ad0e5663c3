"""A trained checker's recall on swapped words, and its false alarms on clean text.

    python -m benchmarks.confusions PIPELINE HELD_OUT_TEXT

In each line, sentence or record that has targets, one of them is swapped for a rival.
"""

import argparse
import random
from pathlib import Path

import spacy
from spacy.tokens import Doc

from benchmarks.timing import print_row
from spacy_wordclasses.formats.unlabelled_docs import read_docs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline", type=Path)
    parser.add_argument("text", type=Path)
    args = parser.parse_args()
    nlp, rng = spacy.load(args.pipeline), random.Random(0)
    texts = [[token.text for token in doc] for doc in read_docs([args.text], nlp)]
    swaps, targets = [], 0
    for words, doc in zip(texts, nlp.pipe(Doc(nlp.vocab, words) for words in texts), strict=True):
        if own := [token for token in doc if token._.predicted_words]:
            token, targets = rng.choice(own), targets + len(own)
            rivals = [word for word, _ in token._.predicted_words if word != token.lower_]
            swaps.append(([*words[: token.i], rng.choice(rivals), *words[token.i + 1 :]], token.i))
    print(f"{sum(map(len, texts)):,} tokens, {targets:,} targets, {len(swaps):,} swaps")
    print_row("Margin", "Recall, %", "False alarms", "Per 100 targets")
    for margin in (0.5, 0.9, 0.99):
        nlp.get_pipe("word_predictor").margin = margin
        clean = nlp.pipe(Doc(nlp.vocab, words) for words in texts)
        alarms = sum(len(doc.spans["confusions"]) for doc in clean)
        swapped = nlp.pipe(((Doc(nlp.vocab, words), i) for words, i in swaps), as_tuples=True)
        caught = sum(any(span.start == i for span in doc.spans["confusions"]) for doc, i in swapped)
        print_row(margin, 100 * caught / len(swaps), alarms, 100 * alarms / targets)


if __name__ == "__main__":
    main()
