"""Train one of spaCy's components or UDPipe's on a task's folder. Keep the model and its time.

python -m benchmarks.task_peers spacy DATA/en/ner WORK
python -m benchmarks.task_peers udpipe DATA/fr/morphology WORK
"""

import argparse
import json
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import smart_open
import spacy
from spacy.tokens import Doc, DocBin

from benchmarks.timing import run_module
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.formats.multiwords import as_written


def part(data: Path, name: str) -> Path:
    return next(data.glob(f"{name}.*"))


def running_text(sentences: list[Doc]) -> Iterator[Doc]:
    """Ten sentences at a time, as they are written."""
    for group in spacy.util.minibatch(sentences, 10):
        written = [as_written(doc, lambda form: True) for doc in group]
        tokens = [token for doc in written for token in doc]
        spaces = [bool(token.whitespace_) or token.i + 1 == len(token.doc) for token in tokens]
        starts = [token.i == 0 for token in tokens]
        yield Doc(group[0].vocab, [token.text for token in tokens], spaces, sent_starts=starts)


def train_spacy(component: str, data: Path, model: Path) -> float:
    """The efficiency config, until dev F1 has not risen for 1,600 steps."""
    model.mkdir(parents=True, exist_ok=True)
    paths, lang = [], data.resolve().parent.name if component == "senter" else "en"
    for name in ("train", "dev"):
        docs = read_labelled(part(data, name), spacy.blank(lang))
        docs = list(running_text(docs)) if component == "senter" else docs
        DocBin(docs=docs).to_disk(model / f"{name}.spacy")
        paths += [f"--paths.{name}", model / f"{name}.spacy"]
    options = ("--pipeline", component, "--lang", lang, "--force")
    run_module("spacy", "init", "config", model / "config.cfg", *options)
    start = time.time()
    usage = run_module("spacy", "train", model / "config.cfg", "--output", model, *paths)
    to_best = ((model / "model-best" / "meta.json").stat().st_mtime - start) / usage.seconds
    return usage.cpu_seconds * to_best


def udpipe_sentences(path: Path) -> list:
    from ufal import udpipe

    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), []
    with smart_open.open(path, encoding="utf-8") as file:
        reader.setText(file.read())
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    return sentences


def train_udpipe(component: str, data: Path, model: Path) -> float:
    """Its "tokenizer", "tagger" or "parser" alone, with the defaults."""
    from ufal import udpipe

    train, dev = (udpipe.Sentences(udpipe_sentences(part(data, name))) for name in ("train", "dev"))
    start = time.process_time()
    options = ["" if own == component else "none" for own in ("tokenizer", "tagger", "parser")]
    trained = udpipe.Trainer.train("morphodita_parsito", train, dev, *options)
    model.write_bytes(trained)
    return time.process_time() - start


TRAINERS = {
    "spacy": partial(train_spacy, "ner"),
    "senter": partial(train_spacy, "senter"),
    "udpipe": partial(train_udpipe, "tagger"),
    "udpipe-tokenizer": partial(train_udpipe, "tokenizer"),
    "udpipe-parser": partial(train_udpipe, "parser"),
}


def trained_peer(name: str, data: Path, work: Path) -> tuple[Path, float]:
    """The model, and the CPU seconds to its best score. It is trained only once."""
    work.mkdir(parents=True, exist_ok=True)
    model = work / f"{name}-{data.resolve().parent.name}-{data.resolve().name}"
    record = model.with_name(f"{model.name}.json")
    if not record.exists():
        record.write_text(json.dumps(TRAINERS[name](data, model)))
    return model / "model-best" if model.is_dir() else model, json.loads(record.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=TRAINERS)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    print(trained_peer(args.peer, args.data, args.work))
