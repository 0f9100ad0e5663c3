"""Train spaCy's `ner` or UDPipe on a task's folder, and keep the model and its CPU seconds.

python -m benchmarks.task_peers spacy DATA/en/ner WORK
python -m benchmarks.task_peers udpipe DATA/fr/morphology WORK
"""

import argparse
import json
import time
from pathlib import Path

import smart_open

from benchmarks.timing import run_module


def part(data: Path, name: str) -> Path:
    return next(data.glob(f"{name}.*"))


def train_spacy(data: Path, model: Path) -> float:
    """The efficiency config, until dev F1 has not risen for 1,600 steps."""
    model.mkdir(parents=True, exist_ok=True)
    paths = []
    for name in ("train", "dev"):
        run_module("spacy_wordclasses", "convert", part(data, name), "-o", model / f"{name}.spacy")
        paths += [f"--paths.{name}", model / f"{name}.spacy"]
    run_module("spacy", "init", "config", model / "config.cfg", "--pipeline", "ner", "--force")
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


def train_udpipe(data: Path, model: Path) -> float:
    """The default tagger, with no tokenizer or parser."""
    from ufal import udpipe

    train, dev = (udpipe.Sentences(udpipe_sentences(part(data, name))) for name in ("train", "dev"))
    start = time.process_time()
    trained = udpipe.Trainer.train("morphodita_parsito", train, dev, "none", "", "none")
    model.write_bytes(trained)
    return time.process_time() - start


TRAINERS = {"spacy": train_spacy, "udpipe": train_udpipe}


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
