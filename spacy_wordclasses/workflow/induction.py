"""Counting the text once, and inducing each kind of classes from the counts."""

from pathlib import Path

import spacy_wordclasses as api
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.workflow.layout import read_json, settings_file


def counts_file(output: Path) -> Path:
    return output / "counts" / "text"


def count(output: Path) -> None:
    text = read_json(settings_file(output, "text"))
    counts_file(output).parent.mkdir(exist_ok=True)
    if text["files"]:
        files = list(map(Path, text["files"]))
        table = api.count(files, lang=text["lang"], contexts="topical", min_count=None)
        table.save(counts_file(output))
        log.info(f"Counted {table.size}.")
    else:
        counts_file(output).unlink(missing_ok=True)


def induce(kind: str, output: Path, k: int) -> None:
    """A `k` of 0 is the default, which suits the text's size."""
    target, counts = output / "classes" / kind, counts_file(output)
    if not counts.exists():
        model = api.load(f"en-{kind}")
    elif kind == "brown":
        model = api.induce_brown(counts, k=k or None, min_count=1)
    else:
        contexts = "topical" if kind == "topical" else "neighbours"
        checkpoint = target.with_name(f".{kind}.checkpoint")
        model = api.induce_lda(
            counts, k=k or None, min_count=1, contexts=contexts, checkpoint=checkpoint
        )
    model.save(target)
    log.info(f"Wrote {target}: {model.size}.")
