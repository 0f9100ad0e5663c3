"""Our inducers beside their peers: quality against time, and time against K.

    python -m benchmarks.induction TRAIN HELDOUT WORK

Both files are tokenized, a sentence or paragraph a line. WORK gets the plots, and peers.json, so
that slow peers run only once. Our times are the best of three, with the compile cache warm.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

import spacy_wordclasses as wc
from benchmarks.judge import Judge
from benchmarks.peers import BROWN_PEERS, LDA_PEERS, Curve, run_peer
from benchmarks.timing import print_row, run_module, seconds
from spacy_wordclasses.report.plots import line_plot

# Settings along the curve of quality against time. The first is used for time against K.
SETTINGS = {
    "lda": [{"passes": passes, "weighting": "raw"} for passes in (2, 1, 3, None)],
    "brown": [{"refine": passes} for passes in (0, 2)],
}
INDUCERS: dict[str, Callable] = {"lda": wc.induce_lda, "brown": wc.induce_brown}
PEERS = {"lda": LDA_PEERS, "brown": BROWN_PEERS}
MEASURES = {"lda": "perplexity", "brown": "bits"}


class Benchmark:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.judge = args, Judge(args.train, args.heldout)
        self.table = wc.count(args.train, pretokenized=True, min_count=5)

    def quality(self, model: wc.LDAClasses | wc.BrownClasses) -> float:
        if isinstance(model, wc.BrownClasses):
            return self.judge.bits({word: model.path(word) for word in model.words})
        rows = model.rows(self.judge.words)
        return self.judge.perplexity(model.theta[rows], model.phi[np.r_[rows, rows + len(rows)]])

    def ours(self, kind: str, k: int, settings: dict) -> tuple[float, float]:
        """Seconds from counts to model, and quality."""
        models, shared = [], {"k": k, "min_count": 5, "threads": self.args.threads}
        taken = seconds(lambda: models.append(INDUCERS[kind](self.table, **shared, **settings)), 3)
        return taken, self.quality(models[0])

    def command(self, kind: str, k: int, settings: dict) -> float:
        options = [f"--{name}={value}" for name, value in settings.items() if value is not None]
        options += ["-k", k, "--pretokenized", "--min-count=5", f"--threads={self.args.threads}"]
        arguments = (
            "spacy_wordclasses",
            kind,
            self.args.train,
            "-o",
            self.args.work / kind,
            *options,
        )
        return min(run_module(*arguments).seconds for _ in range(3))

    def peers(self, kind: str, k: int) -> dict[str, Curve]:
        results, run = self.args.work / "peers.json", not self.args.kept_only
        curves = {
            n: run_peer(n, self.judge, k, self.args.threads, results, run=run) for n in PEERS[kind]
        }
        return {name: curve for name, curve in curves.items() if curve}

    def quality_against_time(self, kind: str, k: int) -> None:
        print(f"\n{kind}, K={k}\n")
        print_row("System", MEASURES[kind], "Counts to model, s", "Whole command, s")
        curves = self.peers(kind, k)
        for name, curve in curves.items():
            print_row(name, f"{curve[-1][1]:.4f}", curve[-1][0], "")
        points = [self.ours(kind, k, settings) for settings in SETTINGS[kind]]
        for settings, (taken, quality) in zip(SETTINGS[kind], points, strict=True):
            print_row(
                f"ours {settings}",
                f"{quality:.4f}",
                taken,
                whole := self.command(kind, k, settings),
            )
            ratios = (
                f"{n} {c[-1][0] / taken:.0f}x ({c[-1][0] / whole:.0f}x)" for n, c in curves.items()
            )
            print_row("", "", ", ".join(ratios), "")
        plot = line_plot(
            curves | {"ours": sorted(points)}, f"{kind}, K={k}", "seconds", MEASURES[kind]
        )
        (self.args.work / f"{kind}-{k}.svg").write_bytes(plot)

    def time_against_k(self, kind: str) -> None:
        print(f"\n{kind}\n")
        print_row("K", "System", "Seconds", MEASURES[kind])
        lines: dict[str, list[tuple[int, float]]] = {}
        for k in self.args.k:
            results = {name: curve[-1] for name, curve in self.peers(kind, k).items()}
            for name, (taken, quality) in (
                results | {"ours": self.ours(kind, k, SETTINGS[kind][0])}
            ).items():
                lines.setdefault(name, []).append((k, taken))
                print_row(k, name, taken, f"{quality:.4f}")
        plot = line_plot(lines, kind, "classes", "seconds", log_y=True)
        (self.args.work / f"{kind}-against-k.svg").write_bytes(plot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "heldout", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("-k", nargs="+", type=int, default=[50, 100, 200, 500, 1000])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--kept-only", action="store_true", help="run no peer; use peers.json")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(args)
    for kind, k in (("lda", 200), ("brown", 200), ("brown", 1000)):
        if k in args.k:
            benchmark.quality_against_time(kind, k)
    for kind in INDUCERS:
        benchmark.time_against_k(kind)


if __name__ == "__main__":
    main()
