"""Sentence splitters on a treebank's raw text, all trained on the same files.

    python -m benchmarks.sentences DATA/fr/morphology WORK --lang fr --classes CLASSES

An error is a boundary that is missed or added. The text is scored twice: as one run of sentences,
and with a blank line wherever the treebank marks a paragraph. CLASSES is a folder of models named
lda and brown; English has the bundled ones.
"""

import argparse
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import spacy
from spacy.language import Language

from benchmarks.task_peers import part, trained_peer
from benchmarks.timing import print_row
from spacy_wordclasses.api.fitting import add_annotators, add_component
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.storage.inputs import read_lines
from spacy_wordclasses.tasks.catalogue import TASKS

Splitter = Callable[[str], list[str]]


def raw_text(path: Path) -> tuple[list[str], str]:
    """The sentences, and their text with its paragraphs."""
    sentences, text, gap = [], "", ""
    for _, line in read_lines(path):
        if line.startswith(("# newpar", "# newdoc")):
            gap = "\n\n" * bool(text)
        elif line.startswith("# text = "):
            sentences.append(line.removeprefix("# text = "))
            text, gap = text + gap + sentences[-1], " "
    return sentences, text


def boundaries(sentences: list[str]) -> set[int]:
    return set(accumulate(len("".join(sentence.split())) for sentence in sentences))


def with_spacy(nlp: Language, *, by_paragraph: bool = False) -> Splitter:
    def split(text: str) -> list[str]:
        docs = nlp.pipe(text.split("\n\n") if by_paragraph else [text])
        return [sentence.text for doc in docs for sentence in doc.sents]

    return split


def with_udpipe(model: Path) -> Splitter:
    from ufal import udpipe

    def split(text: str) -> list[str]:
        loaded, found = udpipe.Model.load(str(model)), []
        tokenizer = loaded.newTokenizer("")
        tokenizer.setText(text)
        while tokenizer.nextSentence(sentence := udpipe.Sentence()):
            found.append(sentence.getText())
        return found

    return split


def ours(args: argparse.Namespace, sentences: int | None) -> Splitter:
    spacy.util.fix_random_seed(0)
    nlp, kinds = spacy.blank(args.lang), ("lda", "brown")
    add_annotators(nlp, {k: args.classes / k if args.classes else f"en-{k}" for k in kinds})
    train, dev = (read_labelled(part(args.data, name), nlp) for name in ("train", "dev"))
    if sentences == 0:
        nlp.add_pipe("wordclass_senter")
    else:
        some = train[:: len(train) // sentences][:sentences] if sentences else train
        add_component(nlp, TASKS["sentences"], some, [] if sentences else dev)
    return with_spacy(nlp)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--lang", default="en")
    parser.add_argument("--classes", type=Path)
    parser.add_argument("--test", default="test", help="the file to score")
    parser.add_argument("--only", nargs="+", help="the beginnings of some systems' names")
    args = parser.parse_args()

    def peer(name: str) -> Path:
        return trained_peer(name, args.data, args.work)[0]

    systems: dict[str, Callable[[], Splitter]] = {
        "spaCy's senter": lambda: with_spacy(spacy.load(peer("senter")), by_paragraph=True),
        "UDPipe": lambda: with_udpipe(peer("udpipe-tokenizer")),
        "ours": lambda: ours(args, None),
        "ours, from 100 sentences": lambda: ours(args, 100),
        "ours, untrained": lambda: ours(args, 0),
    }
    sentences, paragraphs = raw_text(part(args.data, args.test))
    print_row(f"Errors in {len(sentences):,} sentences", "One run", "With paragraphs")
    for name, make in systems.items():
        if name.startswith(tuple(args.only or [""])):
            split, texts = make(), (" ".join(sentences), paragraphs)
            print_row(name, *(len(boundaries(split(t)) ^ boundaries(sentences)) for t in texts))


if __name__ == "__main__":
    main()
