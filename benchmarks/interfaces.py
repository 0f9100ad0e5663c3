"""Every interface, on a small input, a usual one, and ten times that.

    python -m benchmarks.interfaces DATA WORK

DATA is an English data folder with all four tasks, such as assets. The last column is the growth
from usual to tenfold: over 10 would mean that something grows faster than its job.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import spacy

from benchmarks.task_peers import part
from benchmarks.tasks import CONFIGS
from benchmarks.timing import print_row, run_module, seconds
from spacy_wordclasses.api.data import FOLDER_TASKS
from spacy_wordclasses.formats.docbin import docbin_bytes
from spacy_wordclasses.formats.files import find_files
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.storage.inputs import read_lines

SCALES = (0.1, 1, 10)
USUAL_LINES, USUAL_SENTENCES, USUAL_DOCS = 2000, 700, 100


def report(name: str, job: Callable[[float], float]) -> None:
    times = [job(scale) for scale in SCALES]
    print_row(name, *(f"{taken:.3g}" for taken in times), f"{times[2] / times[1]:.1f}x")


def command_seconds(*arguments: object) -> float:
    return run_module("spacy_wordclasses", *arguments).seconds


def commands(lines: list[str], data: Path, work: Path) -> None:
    columns = part(data / "ner", "train").read_text(encoding="utf-8").split("\n\n")
    for earlier in work.glob("chosen-*"):  # `suggest` overwrites nothing
        earlier.unlink()
    for scale in SCALES:
        (work / f"text-{scale}").write_text("\n".join(lines[: int(scale * USUAL_LINES)]), "utf-8")
        (work / f"columns-{scale}").write_text(
            "\n\n".join(islice(cycle(columns), int(scale * USUAL_SENTENCES))), "utf-8"
        )
    for line in (
        "count text -o counts",
        "lda text -o lda",
        "brown text -o brown",
        "extend en-lda text -o more",
        "evaluate en-lda text",
        "annotate en-lda text -o annotated",
        "inspect @lda the",
        "explore @lda -o page",
        "export @lda --format=word2vec -o vectors",
        "export @brown --format=paths -o paths",
        "import paths -o imported",
        "convert columns -o converted",
        "train columns -o pipeline",
        "evaluate pipeline columns",
        "annotate pipeline text -o tagged",
        "suggest pipeline text -o chosen",
    ):

        def run(scale: float, words: tuple[str, ...] = tuple(line.split())) -> float:
            literal = ("-", "en-", "the")
            rest = (
                w if w.startswith(literal) and w != "text" else work / f"{w.lstrip('@')}-{scale}"
                for w in words[1:]
            )
            return command_seconds(words[0], *rest)

        report(f"`wordclasses {line.replace('@', '').split(' -o')[0]}`", run)


def through_pipeline(name: str, nlp: spacy.Language, lines: list[str]) -> None:
    def texts(scale: float) -> list[str]:
        """An even sample, because paragraphs differ much in length and in entities."""
        return lines[-10 * USUAL_DOCS :: round(10 / scale)]

    nlp(lines[0])
    list(nlp.pipe(texts(10)))
    report(f"{name}: `nlp.pipe`", lambda scale: seconds(lambda: list(nlp.pipe(texts(scale))), 3))
    report(
        f"{name}: one long Doc",
        lambda scale: seconds(partial(nlp, " ".join(texts(scale))[:1_000_000]), 3),
    )
    report(
        f"{name}: `nlp(sentence)`",
        lambda scale: seconds(lambda: [nlp(text.partition(". ")[0]) for text in texts(scale)], 3),
    )


def annotator(kind: str, lines: list[str]) -> None:
    nlp = spacy.blank("en")
    nlp.add_pipe(f"{kind}_wordclasses")
    nlp(" ".join(lines[-20:]))._.get(f"{kind}_tokens")

    def read(name: str, scale: float) -> float:
        some = list(nlp.pipe(lines[: 2 * USUAL_DOCS : round(10 / scale)]))
        items = some if name.startswith("doc") else [token for doc in some for token in doc]
        return seconds(lambda: [item._.get(name.split(".")[-1]) for item in items])

    for name in [*nlp.get_pipe_meta(f"{kind}_wordclasses").assigns, f"doc._.{kind}_tokens"]:
        report(f"`{name}`", lambda scale, name=name: min(read(name, scale) for _ in range(3)))


def task(name: str, lines: list[str], data: Path, work: Path) -> None:
    docs = read_labelled(part(data / name, "train"), spacy.blank("en"))

    def train(scale: float) -> float:
        size = int(scale * USUAL_SENTENCES)
        (work / "train.spacy").write_bytes(docbin_bytes(islice(cycle(docs), size)))
        (work / "dev.spacy").write_bytes(docbin_bytes(docs[-200:]))
        options = [f"--paths.{p}={work / p}.spacy" for p in ("train", "dev")]
        options += ["--components.word_predictor.min_count=3"] * (name == "prediction")
        output = work / f"{name}-{scale}"
        return run_module("spacy", "train", CONFIGS / f"{name}.cfg", "-o", output, *options).seconds

    def load(scale: float) -> spacy.Language:
        return spacy.load(work / f"{name}-{scale}" / "model-best")

    report(f"{name}: `spacy train`", train)
    report(f"{name}: `spacy.load`", lambda scale: seconds(partial(load, scale)))
    report(
        f"{name}: `nlp.to_disk`",
        lambda scale: seconds(partial(load(scale).to_disk, work / "saved")),
    )
    nlp = load(10)
    if name == "relations":
        ruler = nlp.add_pipe("entity_ruler", first=True)
        ruler.add_patterns([{"label": "NOMINAL", "pattern": [{"IS_TITLE": True}]}])
    through_pipeline(name, nlp, lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", default=["commands", "annotators", *FOLDER_TASKS])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    numbered = (
        entry for file in find_files([args.data / "text"])[::-1] for entry in read_lines(file)
    )
    lines = list(islice(cycle(line for _, line in numbered), 10 * USUAL_LINES))
    print_row("Seconds", "Small", "Usual", "Tenfold", "Growth")
    if "commands" in args.only:
        commands(lines, args.data, args.work)
    if "annotators" in args.only:
        through_pipeline("tokenizer alone", spacy.blank("en"), lines)
        for kind in ("lda", "brown"):
            annotator(kind, lines)
    for name in filter(args.only.__contains__, FOLDER_TASKS):
        task(name, lines, args.data, args.work)


if __name__ == "__main__":
    main()
