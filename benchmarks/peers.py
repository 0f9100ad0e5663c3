"""Run other inducers, found on PATH, and keep their times and scores.

    python -m benchmarks.peers TRAIN HELDOUT RESULTS.json --peers wcluster -k 200 1000

A peer's seconds cover its training program alone, with its input already in its own format.
"""

import argparse
import gzip
import importlib.util
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.judge import Judge

ALPHA, BETA, SWEEPS = 0.05, 0.01, 1000

Curve = list[tuple[float, float]]  # (seconds, quality); the last point is the finished run


@dataclass
class Job:
    judge: Judge
    k: int
    threads: int
    folder: Path

    def run(self, command: str) -> float:
        """Run a command in the scratch folder and return its seconds."""
        env = {**os.environ, "OMP_NUM_THREADS": str(self.threads)}
        start = time.perf_counter()
        subprocess.run(command.split(), cwd=self.folder, env=env, check=True, capture_output=True)
        return time.perf_counter() - start

    def documents(self) -> dict[int, list[str]]:
        """Each word's contexts in a random order, as a topic model's documents."""
        events = np.random.default_rng(0).permutation(self.judge.events(self.judge.train), axis=1)
        documents: dict[int, list[str]] = {}
        for word, context in events.T.tolist():
            documents.setdefault(word, []).append(str(context))
        return dict(sorted(documents.items()))

    def write(self, name: str, lines: Iterable[Iterable[str]]) -> None:
        text = "".join(" ".join(line) + "\n" for line in lines)
        (self.folder / name).write_text(text, encoding="utf-8")

    def write_documents(self) -> list[int]:
        documents = self.documents()
        self.write("docs.txt", ([str(word), "x", *doc] for word, doc in documents.items()))
        return list(documents)

    def read(self, name: str) -> list[list[str]]:
        with (self.folder / name).open(encoding="utf-8") as file:
            return [line.split() for line in file]

    def perplexity(self, samples: Iterable[tuple[int, int, int]]) -> float:
        """Score a Gibbs state of (word, context, class) triples."""
        words, contexts, classes = np.array(list(samples)).T
        theta = np.full((len(self.judge.words), self.k), ALPHA)
        phi = np.full((2 * len(theta), self.k), BETA)
        np.add.at(theta, (words, classes), 1)
        np.add.at(phi, (contexts, classes), 1)
        return self.judge.perplexity(theta / theta.sum(axis=1)[:, None], phi / phi.sum(axis=0))


def tomotopy(job: Job) -> Curve:
    import tomotopy as tp

    model = tp.LDAModel(k=job.k, alpha=ALPHA, eta=BETA, seed=0)
    model.optim_interval = 0
    documents = job.documents()
    for document in documents.values():
        model.add_doc(document)
    curve, seconds = [], 0.0
    for sweeps in np.diff([0, SWEEPS // 20, SWEEPS // 5, SWEEPS]).tolist():
        start = time.perf_counter()
        model.train(sweeps, workers=job.threads)
        seconds += time.perf_counter() - start
        contexts = [int(name) for name in model.vocabs]
        samples = (
            (word, contexts[token], topic)
            for word, doc in zip(documents, model.docs, strict=True)
            for token, topic in zip(doc.words.tolist(), doc.topics.tolist(), strict=True)
        )
        curve.append((seconds, job.perplexity(samples)))
    return curve


def mallet(job: Job) -> Curve:
    words = job.write_documents()
    job.run(r"mallet import-file --input docs.txt --output docs --keep-sequence --token-regex \d+")
    seconds = job.run(
        f"mallet train-topics --input docs --num-topics {job.k} --alpha {ALPHA * job.k}"
        f" --beta {BETA} --num-iterations {SWEEPS} --num-threads {job.threads}"
        " --show-topics-interval 0 --random-seed 1 --output-state state.gz"
    )
    with gzip.open(job.folder / "state.gz", "rt") as file:
        rows = (line.split() for line in file if not line.startswith("#"))
        return [(seconds, job.perplexity((words[int(r[0])], int(r[4]), int(r[5])) for r in rows))]


def warplda(job: Job) -> Curve:
    words = job.write_documents()
    job.run("format -input docs.txt -prefix docs")
    seconds = job.run(
        f"warplda --prefix docs --k {job.k} --niter {SWEEPS} --alpha {ALPHA * job.k}"
        f" --beta {BETA} --mh 2 --nowriteinfo --nodumpmodel"
    )
    contexts = [int(row[0]) for row in job.read("docs.vocab")]
    samples = (
        (word, contexts[int(token)], int(topic))
        for word, row in zip(words, job.read("docs.z.estimate"), strict=True)
        for token, topic in (entry.split(":") for entry in row[1:])
    )
    return [(seconds, job.perplexity(samples))]


def wcluster(job: Job) -> Curve:
    job.write("text.txt", job.judge.lines)
    seconds = job.run(
        f"wcluster --text text.txt --c {job.k} --min-occur {job.judge.min_count}"
        f" --threads {job.threads} --output_dir out"
    )
    return [(seconds, job.judge.bits({row[1]: row[0] for row in job.read("out/paths")}))]


def clustercat(job: Job) -> Curve:
    job.write("text.txt", job.judge.lines)
    seconds = job.run(
        f"clustercat --in text.txt --out out.tsv --classes {job.k}"
        f" --min-count {job.judge.min_count} --threads {job.threads}"
    )
    return [(seconds, job.judge.bits({row[0]: row[1] for row in job.read("out.tsv")}))]


LDA_PEERS: dict[str, Callable[[Job], Curve]] = {p.__name__: p for p in (tomotopy, mallet, warplda)}
BROWN_PEERS: dict[str, Callable[[Job], Curve]] = {p.__name__: p for p in (wcluster, clustercat)}
PEERS = LDA_PEERS | BROWN_PEERS


def run_peer(
    name: str, judge: Judge, k: int, threads: int, results: Path, *, run: bool = True
) -> Curve | None:
    """A peer's curve: from `results` if it is there, else from a run. None if not installed."""
    known = json.loads(results.read_text()) if results.exists() else {}
    key = f"{name} k={k} threads={threads} bigrams={judge.train.shape[1]}"
    if key not in known:
        if not (run and (shutil.which(name) or importlib.util.find_spec(name))):
            return None
        with tempfile.TemporaryDirectory() as folder:
            known[key] = PEERS[name](Job(judge, k, threads, Path(folder)))
        results.write_text(json.dumps(known, indent=1))
    return known[key]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "heldout", "results"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("-k", nargs="+", type=int, default=[200])
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    judge = Judge(args.train, args.heldout)
    for name in args.peers:
        for k in args.k:
            curve = run_peer(name, judge, k, args.threads, args.results)
            print(name, f"K={k}", curve or "not installed", flush=True)


if __name__ == "__main__":
    main()
