"""Commands that read a corpus and write counts or classes. Each checks its output first."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import spacy_wordclasses as api
from spacy_wordclasses.cli import options as opt
from spacy_wordclasses.storage.archive import check_archive_output
from spacy_wordclasses.support.progress import log


def count(
    corpus: opt.Corpus,
    output: opt.Output,
    contexts: opt.Contexts = None,
    min_count: Annotated[int, Option(help="Leave out rarer words.")] = 1,
    lang: opt.Lang = "en",
    pretokenized: opt.Pretokenized = False,
    threads: opt.Threads = None,
    memory: opt.Memory = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Count words and contexts once, for any number of inductions. Merges count tables."""
    check_archive_output(output, "counts")
    table = api.count(
        corpus,
        contexts=contexts or "windows",
        min_count=min_count,
        lang=lang,
        pretokenized=pretokenized,
        threads=threads,
        memory=memory,
        scheduler=scheduler,
    )
    _save(table, output)


def lda(
    corpus: opt.Corpus,
    output: opt.Output,
    k: Annotated[
        int | None, Option("-k", help="Classes. Default: 500 (200 without windows), or fewer.")
    ] = None,
    min_count: opt.MinCount = None,
    seed: Annotated[int, Option(help="The same seed gives the same model.")] = 0,
    passes: Annotated[
        int | None, Option(help="Default: 4, or without windows until converged.")
    ] = None,
    weighting: Annotated[
        str | None, Option(help="log (the default) damps a count n to 1 + log n; raw does not.")
    ] = None,
    min_bigram: opt.MinBigram = 1,
    contexts: opt.Contexts = None,
    lang: opt.Lang = "en",
    pretokenized: opt.Pretokenized = False,
    threads: opt.Threads = None,
    memory: opt.Memory = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Induce soft classes. Their default contexts make them right for each token in its place."""
    check_archive_output(output, "lda")
    model = api.induce_lda(
        corpus,
        k=k,
        min_count=min_count,
        seed=seed,
        passes=passes,
        weighting=weighting,
        min_bigram=min_bigram,
        contexts=contexts,
        checkpoint=output.with_name(f".{output.name}.checkpoint"),
        lang=lang,
        pretokenized=pretokenized,
        threads=threads,
        memory=memory,
        scheduler=scheduler,
    )
    _save(model, output)


def brown(
    corpus: opt.Corpus,
    output: opt.Output,
    k: Annotated[int | None, Option("-k", help="Classes. Default: 1000, or fewer.")] = None,
    min_count: opt.MinCount = None,
    min_bigram: opt.MinBigram = 1,
    refine: Annotated[int, Option(help="Passes that move words to better classes.")] = 0,
    seed: Annotated[int, Option(help="Has no effect: nothing here is random.")] = 0,
    lang: opt.Lang = "en",
    pretokenized: opt.Pretokenized = False,
    threads: opt.Threads = None,
    memory: opt.Memory = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Induce hard classes in a hierarchy."""
    check_archive_output(output, "brown")
    model = api.induce_brown(
        corpus,
        k=k,
        min_count=min_count,
        min_bigram=min_bigram,
        refine=refine,
        lang=lang,
        pretokenized=pretokenized,
        threads=threads,
        memory=memory,
        scheduler=scheduler,
    )
    _save(model, output)


def extend(
    model: opt.ModelName,
    corpus: opt.Corpus,
    output: opt.Output,
    min_count: opt.MinCount = None,
    lang: opt.ModelLang = None,
    pretokenized: opt.Pretokenized = False,
    threads: opt.Threads = None,
    memory: opt.Memory = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Add a corpus's new words to existing classes, which keep their ids."""
    known = api.load(model)
    check_archive_output(output, known.kind)
    extended = api.extend(
        known,
        corpus,
        min_count=min_count,
        lang=lang,
        pretokenized=pretokenized,
        threads=threads,
        memory=memory,
        scheduler=scheduler,
    )
    _save(extended, output)


def _save(result: Any, output: Path) -> None:
    result.save(output)
    log.info(f"Wrote {output}: {result.size}.")


COMMANDS = (count, lda, brown, extend)
