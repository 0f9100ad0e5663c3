"""Annotating fresh text, as a share of the speed of spaCy's tokenizer on the same text.

    python -m benchmarks.throughput TEXT PIPELINE... [--paragraphs 10000]

Each pipeline is loaded anew and warmed up on a few other paragraphs, so the tokenizer and the
components both meet most words for the first time. Times are CPU seconds.
"""

import argparse
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

import spacy_wordclasses as wc
from benchmarks.timing import print_row
from spacy_wordclasses.formats.files import find_files
from spacy_wordclasses.storage.inputs import read_lines

WARM_UP, SENTENCES = 50, 2000


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def compare(name: str, nlp: Language, lines: list[str], read: Callable[[Doc], object]) -> None:
    """Annotating and reading together, since an annotator's work is done when a value is read."""

    def annotate(docs: list[Doc] | list[str]) -> None:
        for doc in nlp.pipe(docs):
            read(doc)

    annotate(lines[:WARM_UP])
    docs: list[Doc] = []
    tokenizing = cpu_seconds(lambda: docs.extend(nlp.tokenizer.pipe(lines[WARM_UP:])))
    taken, tokens = cpu_seconds(lambda: annotate(docs)), sum(map(len, docs))
    print_row(name, tokens / tokenizing, tokens / taken, tokenizing / taken)


def annotators(lines: list[str]) -> None:
    readers: dict[str, Callable[[Doc], object]] = {
        "token._.lda_class": lambda doc: [token._.lda_class for token in doc],
        "token._.lda_classes": lambda doc: [token._.lda_classes for token in doc],
        "token._.brown_path": lambda doc: [token._.brown_path for token in doc],
        'rankings(doc, "lda")': lambda doc: wc.rankings(doc, "lda"),
        'rankings(doc, "brown")': lambda doc: wc.rankings(doc, "brown"),
    }
    for name, read in readers.items():
        nlp = spacy.blank("en")
        nlp.add_pipe("brown_wordclasses" if "brown" in name else "lda_wordclasses")
        compare(f"`{name}`", nlp, lines, read)


def one_sentence(name: str, lines: list[str]) -> None:
    nlp = spacy.load(name)
    sentences = [line.partition(". ")[0] for line in lines[: WARM_UP + SENTENCES]]
    list(map(nlp, sentences[:WARM_UP]))
    taken = cpu_seconds(lambda: list(map(nlp, sentences[WARM_UP:])))
    print(f"{name}: `nlp(sentence)` takes {1000 * taken / SENTENCES:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("pipelines", nargs="*", help="without any, the English annotators")
    parser.add_argument("--paragraphs", type=int, default=10_000)
    args = parser.parse_args()
    numbered = (entry for file in find_files([args.text]) for entry in read_lines(file))
    lines = [line for _, line in islice(numbered, WARM_UP + args.paragraphs)]
    print_row("Work", "Tokenizer, tokens/s", "Ours, tokens/s", "Share")
    if not args.pipelines:
        annotators(lines)
    for name in args.pipelines:
        compare(name, spacy.load(name), lines, lambda doc: None)
        one_sentence(name, lines)


if __name__ == "__main__":
    main()
