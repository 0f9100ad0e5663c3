"""Counting the text once, and inducing each kind of classes from the counts."""

from pathlib import Path

import spacy_wordclasses as api
from spacy_wordclasses.api.induce import induce_classes
from spacy_wordclasses.storage.folders import read_json
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.workflow.layout import counts_file, settings_file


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
    else:
        checkpoint = target.with_name(f".{kind}.checkpoint")
        model = induce_classes(kind, counts, k=k or None, checkpoint=checkpoint)
    model.save(target)
    log.info(f"Wrote {target}: {model.size}.")
