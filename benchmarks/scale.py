"""From raw text to the LDA, topical and Brown classes: time, memory and serial share.

    python -m benchmarks.scale TEXT WORK [--lang en] [--times 10] [--serial]

The serial share is the main thread's part of the CPU time from a loaded table to the model: more
cores shorten only the rest.

With --times, the text is repeated. Each copy after the first respells its own random share of the
rarer words, so the vocabulary and the bigrams keep growing, as they do in real text.
"""

import argparse
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil
import spacy

import spacy_wordclasses as wc
from benchmarks.timing import print_row, run_module, seconds
from spacy_wordclasses.formats.files import find_files
from spacy_wordclasses.storage.inputs import Shard, read_blocks, read_lines

COMMON_WORDS, RESPELLED = 5000, 0.3
MODELS = {
    "lda": ("lda", {}),
    "topical": ("lda", {"contexts": "topical"}),
    "brown": ("brown", {}),
    "neighbours": ("lda", {"contexts": "neighbours", "passes": 2}),
}


def grow(files: list[Path], times: int, target: Path) -> None:
    counts: Counter[bytes] = Counter()
    for file in files:
        for _, block in read_blocks(Shard(file)):
            counts.update(block.split(b" "))
    rare = [word for word, _ in counts.most_common()[COMMON_WORDS:] if word[:2].isalpha()]
    with target.open("wb") as out:
        for copy in range(times):
            chosen = random.Random(copy).sample(rare, int(RESPELLED * len(rare)) if copy else 0)
            spelling = {word: word[:1] + b"q%c" % (97 + copy % 26) + word[1:] for word in chosen}
            for file in files:
                for _, block in read_blocks(Shard(file)):
                    words = block.split(b" ")
                    out.write(b" ".join(map(spelling.get, words, words, strict=True)))


def measure(name: str, *arguments: object) -> float:
    """Run a command, and print its seconds and the peak memory of all its processes together."""
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.2):
            with suppress(psutil.Error):
                children = psutil.Process().children(recursive=True)
                peak = max(peak, sum(child.memory_info().rss for child in children))

    threading.Thread(target=watch, daemon=True).start()
    usage = run_module("spacy_wordclasses", *arguments)
    done.set()
    print_row(name, usage.seconds, usage.cpu_seconds, max(peak / 1e9, usage.peak_gb))
    return usage.seconds


def tokenizer_speed(files: list[Path], lang: str) -> float:
    """Tokens a second of spaCy's tokenizer alone, on every 50th line."""
    lines = [line for file in files for _, line in islice(read_lines(file), 0, None, 50)]
    tokenizer, sizes = spacy.blank(lang).tokenizer, []
    taken = seconds(lambda: sizes.extend(map(len, tokenizer.pipe(lines))))
    return sum(sizes) / taken


def serial_share(induce: Callable[..., object], table: wc.CountTable, **options: str) -> float:
    main_thread, process = time.thread_time(), time.process_time()
    induce(table, **options)
    return (time.thread_time() - main_thread) / (time.process_time() - process)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--lang", default="en")
    parser.add_argument("--times", type=int, default=1)
    parser.add_argument("--models", nargs="*", default=list(MODELS)[:3], choices=MODELS)
    parser.add_argument("--serial", action="store_true", help="induce again, for the serial shares")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    files, counts = find_files([args.text]), args.work / "counts"
    if args.times > 1:
        if not (grown := args.work / f"text-{args.times}.txt").exists():
            grow(files, args.times, grown)
        files = [grown]
    print_row("Step", "Seconds", "CPU seconds", "Peak GB")
    count = ("count", *files, "--lang", args.lang, "--min-count", 5, "-o", counts)
    total = counting = measure("count", *count)
    if "topical" in args.models:
        total = measure("count, with topical contexts", *count, "--contexts=topical")
    for name in args.models:
        command, options = MODELS[name]
        flags = (f"--{key}={value}" for key, value in options.items())
        total += measure(name, command, counts, "-o", args.work / name, *flags)
    table = wc.CountTable.load(counts)
    print(f"{table.size}, {table.bigrams.nnz:,} distinct bigrams")
    if args.times == 1:
        tokenizing = table.tokens / (speed := tokenizer_speed(files, args.lang))
        print(f"Tokenizer: {speed:,.0f} tokens/s; counting: {tokenizing / counting:.1f}x")
        print(f"Text to all the models: {total:.0f} s, {total / tokenizing:.2f} of its time")
    for name in args.models if args.serial else []:
        command, options = MODELS[name]
        share = serial_share(getattr(wc, f"induce_{command}"), table, **options)
        print(f"{name}: {share:.0%} serial")


if __name__ == "__main__":
    main()
