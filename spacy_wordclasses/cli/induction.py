"""Commands that read a corpus and write counts or classes."""

from collections.abc import Callable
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
    _write(api.count, "counts", locals() | {"contexts": contexts or "neighbours"})


def lda(
    corpus: opt.Corpus,
    output: opt.Output,
    k: Annotated[int | None, Option("-k", help="Classes. Default: 200, or fewer.")] = None,
    min_count: opt.MinCount = None,
    seed: Annotated[int, Option(help="The same seed gives the same model.")] = 0,
    passes: Annotated[int | None, Option(help="Default: until converged.")] = None,
    weighting: Annotated[
        str, Option(help="log damps a count n to 1 + log n; raw does not.")
    ] = "log",
    min_bigram: opt.MinBigram = 1,
    contexts: opt.Contexts = None,
    lang: opt.Lang = "en",
    pretokenized: opt.Pretokenized = False,
    threads: opt.Threads = None,
    memory: opt.Memory = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Induce soft classes. A long run that is interrupted resumes when it is run again."""
    arguments = locals() | {"contexts": contexts or "neighbours"}
    checkpoint = output.with_name(f".{output.name}.checkpoint")
    _write(api.induce_lda, "lda", arguments | {"checkpoint": checkpoint})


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
    del seed
    _write(api.induce_brown, "brown", locals())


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
    arguments = locals() | {"model": api.load(model)}
    _write(api.extend, arguments["model"].kind, arguments)


def _write(job: Callable[..., Any], kind: str, arguments: dict[str, Any]) -> None:
    """Check the output first, so that no work is done in vain."""
    output = arguments["output"]
    check_archive_output(output, kind)
    result = job(**{name: value for name, value in arguments.items() if name != "output"})
    result.save(output)
    log.info(f"Wrote {output}: {result.size}.")


COMMANDS = (count, lda, brown, extend)
