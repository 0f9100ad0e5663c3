"""From a corpus to its count table."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.counting.counter import Counter
from spacy_wordclasses.counting.stream import TopicalWords, chosen_min_count
from spacy_wordclasses.formats.unlabelled import Block, file_blocks, find_files, item_blocks
from spacy_wordclasses.induction.counts import CountTable
from spacy_wordclasses.storage.archive import is_archive
from spacy_wordclasses.storage.inputs import Shard
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.support.parallel import prefetched
from spacy_wordclasses.support.progress import progress_bar

# A count table; a path, or a list of Path objects; or an iterable of texts, token lists or Docs.
Corpus = CountTable | str | os.PathLike[str] | Iterable[Any]


def _with_progress(files: list[Path]) -> Iterator[Block]:
    with progress_bar("Counting", sum(file.stat().st_size for file in files), "B") as bar:
        for file in files:
            yield from file_blocks(Shard(file), bar.update)


def corpus_paths(corpus: Corpus) -> list[Path] | None:
    """The paths that `corpus` names; None if it is the text itself."""
    if isinstance(corpus, str | os.PathLike):
        return [Path(corpus)]
    if isinstance(corpus, list | tuple) and corpus and isinstance(corpus[0], os.PathLike):
        return [Path(path) for path in corpus]
    return None


def _saved_tables(paths: list[Path]) -> list[Path]:
    """Those named, or in a folder of nothing else. One among text is an earlier output."""
    return find_files(path for path in paths if all(map(is_archive, find_files([path]))))


def describe(corpus: Corpus) -> str:
    paths = corpus_paths(corpus)
    return "The corpus" if paths is None else ", ".join(map(str, paths))


def context_kinds(contexts: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys([contexts] if isinstance(contexts, str) else contexts))


def count(
    corpus: Corpus,
    *,
    lang: str = "en",
    pretokenized: bool = False,
    contexts: str | Sequence[str] = "neighbours",
    min_count: int | None = 1,
    threads: int | None = None,
    memory: float | None = None,
    scheduler: str | None = None,
    _topical_words: TopicalWords | None = None,
) -> CountTable:
    """Count words and their contexts. Saved count tables among the files are merged in.

    Args:
        corpus: A path, a list of `Path`s, or an iterable of texts, token lists or Docs.
        lang: The spaCy language whose tokenizer splits raw text.
        pretokenized: Split raw text at spaces instead.
        contexts: What to count besides neighbours: "topical", or feature templates.
        min_count: Leave out words seen fewer times. None suits it to the corpus's size.
        threads: The number of cores to use; all by default.
        memory: Gigabytes to keep within; all by default.
        scheduler: The address of a Dask scheduler whose workers can read the files.
    """
    check_range("min_count", 1 if min_count is None else min_count, 1)
    kinds = context_kinds(contexts)
    counter = Counter(
        None if pretokenized else lang,
        _topical_words or "topical" in kinds,
        min_count,
        limits.thread_count(threads),
        memory,
    )
    paths = corpus_paths(corpus)
    files = [file for file in find_files(paths or []) if not is_archive(file)]
    tables = list(map(CountTable.load, _saved_tables(paths or [])))
    if isinstance(corpus, CountTable):
        tables = [corpus]
    for kind in kinds:
        if kind != "neighbours" and any(kind not in table.contexts for table in tables):
            raise WordClassesError(
                f"{describe(corpus)} was counted without the contexts {kind!r}."
                f" Count the text again with `contexts={kind!r}`."
            )
    unpruned = bool(tables or scheduler)  # parts are pruned only once they are merged
    if files or not (paths or tables):
        counter = replace(counter, min_count=1) if unpruned else counter
        tables.append(_count_text(files or corpus, kinds, counter, scheduler))
    table = reduce(CountTable.merged, tables) if tables else None
    if table and unpruned:
        table = table.pruned(min_count or chosen_min_count(table.tokens))
    if table is None or not table.words:
        which = f"word that occurs {min_count} times" if (min_count or 1) > 1 else "usable words"
        raise WordClassesError(f"{describe(corpus)} holds no {which}.")
    return table


def _count_text(
    items: Any, kinds: list[str], counter: Counter, scheduler: str | None
) -> CountTable:
    """Count a list of files, or Python's texts, token lists and Docs."""
    templates = [kind for kind in kinds if kind not in ("neighbours", "topical")]
    files = corpus_paths(items)
    if scheduler and (templates or not files):
        raise WordClassesError(
            "A cluster counts the neighbours and topical contexts of files only."
        )
    if templates:
        from spacy_wordclasses.api.template_contexts import (
            add_template_contexts,
            template_extractor,
        )

        extractor, items = template_extractor(templates), list(items)
    if not files:
        table = counter.blocks(item_blocks(enumerate(items, 1), "the corpus"))
    elif scheduler:
        from spacy_wordclasses.counting.cluster import count_on_cluster

        table = count_on_cluster(files, counter, scheduler)
    else:
        table = counter.blocks(prefetched(_with_progress(files)))
    if templates:
        add_template_contexts(table, items, extractor, counter.lang, counter.memory)
    return table


def count_for(
    model: WordClasses, corpus: Corpus, *, lang: str | None = None, **options: Any
) -> CountTable:
    """Count as the model's own corpus was counted."""
    if "topical" in model.context_kinds:
        options["_topical_words"] = TopicalWords(model.skipped, model.context_names["topical"])
    return count(corpus, lang=lang or model.lang or "en", contexts=model.context_kinds, **options)
