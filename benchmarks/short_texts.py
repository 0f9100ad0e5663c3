"""Short-text classification from a few examples, beside TF-IDF.

    python -m benchmarks.short_texts TRAIN TEST

The files have entities. The task is to tell, of a sentence whose entities are all of one type,
which of the ten commonest such types that is.
"""

import argparse
from collections import Counter

import numpy as np
import spacy
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

import spacy_wordclasses as wc
from spacy_wordclasses.formats.labelled import read_labelled

TYPES, DRAWS = 10, 10


def cases(path: str) -> list[tuple[str, str]]:
    docs = read_labelled(path, spacy.blank("en"))
    typed = [(doc.text, {ent.label_ for ent in doc.ents}) for doc in docs]
    return [(text, *types) for text, types in typed if len(types) == 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    args = parser.parse_args()
    train, test = cases(args.train), cases(args.test)
    types = [name for name, _ in Counter(name for _, name in train).most_common(TYPES)]
    pools = [[text for text, own in train if own == name] for name in types]
    texts, answers = zip(*(case for case in test if case[1] in types), strict=True)
    vectorizers = {"TF-IDF": TfidfVectorizer(), "classes": wc.WordClassVectorizer("en-topical")}
    for size in (5, 20):
        for name, vectorizer in vectorizers.items():
            scores = []
            for rng in map(np.random.default_rng, range(DRAWS)):
                examples = [str(text) for pool in pools for text in rng.choice(pool, size, False)]
                model = make_pipeline(vectorizer, LogisticRegression(alpha=0.1))
                model.fit(examples, np.repeat(types, size))
                guesses = map(model.predict, (texts, [text.upper() for text in texts]))
                scores.append([balanced_accuracy_score(answers, own) for own in guesses])
            written, capitals = 100 * np.mean(scores, axis=0)
            print(f"{size} a class, {name}: {written:.1f}, in capitals {capitals:.1f}")


if __name__ == "__main__":
    main()
