"""spaCy's parser as `train --parser` makes it, with and without classes, beside UDPipe's.

    python -m benchmarks.parser DATA/fr/morphology WORK --lang fr --classes CLASSES

LAS is on the test file's own words and sentences, with punctuation, and without the subtypes of
labels. UDPipe parses with the tags of its own tagger. CLASSES is as for `benchmarks.sentences`.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import spacy
from spacy.tokens import Doc

from benchmarks.task_peers import part, trained_peer
from benchmarks.timing import print_row
from spacy_wordclasses.api.fitting import add_annotators
from spacy_wordclasses.api.parser import PREFIXES, add_parser
from spacy_wordclasses.formats.labelled import read_labelled

Edges = list[tuple[int, str]]  # each word's head, from 1, and label
Parse = Callable[[list[Doc]], list[Edges]]


def edges(doc: Doc) -> Edges:
    return [(0 if token.head.i == token.i else token.head.i + 1, token.dep_) for token in doc]


def ours(args: argparse.Namespace, prefixes: list[str]) -> tuple[Parse, float]:
    nlp = spacy.blank(args.lang)
    add_annotators(nlp, {p: args.classes / p if args.classes else f"en-{p}" for p in prefixes})
    train, dev = (read_labelled(part(args.data, name), nlp) for name in ("train", "dev"))
    start = time.process_time()
    add_parser(nlp, train, dev, prefixes)

    def one_sentence(doc: Doc) -> Doc:
        return Doc(nlp.vocab, [t.text for t in doc], sent_starts=[t.i == 0 for t in doc])

    def parse(docs: list[Doc]) -> list[Edges]:
        return list(map(edges, nlp.pipe(map(one_sentence, docs))))

    return parse, time.process_time() - start


def peer(args: argparse.Namespace) -> tuple[Parse, float]:
    from ufal import udpipe

    trained = [trained_peer(name, args.data, args.work) for name in ("udpipe", "udpipe-parser")]
    tagger, parser = (udpipe.Model.load(str(path)) for path, _ in trained)

    def parse_one(doc: Doc) -> Edges:
        sentence = udpipe.Sentence()
        for token in doc:
            sentence.addWord(token.text)
        tagger.tag(sentence, tagger.DEFAULT)
        parser.parse(sentence, parser.DEFAULT)
        return [(word.head, word.deprel) for word in list(sentence.words)[1:]]

    return lambda docs: list(map(parse_one, docs)), sum(seconds for _, seconds in trained)


def las(true: list[Edges], found: list[Edges]) -> float:
    def plain(parses: list[Edges]) -> Edges:
        return [(head, label.split(":")[0].lower()) for own in parses for head, label in own]

    right = [a == b for a, b in zip(plain(true), plain(found), strict=True)]
    return 100 * sum(right) / len(right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--lang", default="en")
    parser.add_argument("--classes", type=Path)
    args = parser.parse_args()
    test = read_labelled(part(args.data, "test"), spacy.blank(args.lang))
    systems: dict[str, Callable[[], tuple[Parse, float]]] = {
        "with classes": lambda: ours(args, PREFIXES),
        "without classes": lambda: ours(args, []),
        "UDPipe": lambda: peer(args),
    }
    print_row("Parser", "LAS", "Training, CPU s", "Tokens a second")
    for name, train in systems.items():
        parse, seconds = train()
        start = time.process_time()
        found = parse(test)
        speed = sum(map(len, test)) / (time.process_time() - start)
        print_row(name, las(list(map(edges, test)), found), seconds, speed)


if __name__ == "__main__":
    main()
