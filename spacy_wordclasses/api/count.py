"""From a corpus to its count table."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.counting.counter import Counter
from spacy_wordclasses.counting.stream import TopicalWords, chosen_min_count
from spacy_wordclasses.formats.files import find_files, text_files
from spacy_wordclasses.formats.unlabelled import corpus_blocks, item_blocks
from spacy_wordclasses.induction.counts import CountTable
from spacy_wordclasses.storage.archive import is_archive, saved_kind
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.support.parallel import prefetched
lazy from spacy_wordclasses.api.template_contexts import add_template_contexts, template_extractor
lazy from spacy_wordclasses.counting.cluster import count_on_cluster

_ALWAYS_COUNTED = ("neighbours", "windows")
_SAMPLED_ITEMS = 20
_MOST_UNSPLIT = 0.02  # the share of tokens that may be a known word and its punctuation

# A count table; one or more paths; or an iterable of texts, token lists or Docs.
Corpus = CountTable | str | os.PathLike[str] | Iterable[Any]


def _names_file(item: Any) -> bool:
    if isinstance(item, str):
        return os.path.isfile(item) or (os.sep in item.strip(f".{os.sep}") and os.path.isdir(item))
    return isinstance(item, os.PathLike)


def resolved(corpus: Corpus) -> tuple[Corpus, list[Path] | None]:
    """The corpus, which can then still be read, and the paths that it names if it is not text.

    Strings are paths if most of the first ones name files. One that then names none is an error.
    """
    if isinstance(corpus, str | os.PathLike):
        return corpus, [Path(corpus)]
    if isinstance(corpus, CountTable):
        return corpus, None
    items = iter(corpus)
    first = list(islice(items, _SAMPLED_ITEMS))
    if 2 * sum(map(_names_file, first)) > len(first):
        paths = [Path(item) for item in chain(first, items)]
        return paths, paths
    return chain(first, items) if items is corpus else corpus, None


def _holds_tables(path: Path) -> bool:
    """A count table, or a folder of nothing else. One among text is an earlier output."""
    files = find_files([path])
    return is_archive(path) or (bool(files) and all(saved_kind(file) == "counts" for file in files))


def describe(corpus: Corpus) -> str:
    paths = None if isinstance(corpus, Iterator) else resolved(corpus)[1]
    return "The corpus" if paths is None else ", ".join(map(str, paths))


def context_kinds(contexts: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys([contexts] if isinstance(contexts, str) else contexts))


def count(
    corpus: Corpus,
    *,
    lang: str = "en",
    pretokenized: bool = False,
    contexts: str | Sequence[str] = "windows",
    min_count: int | None = 1,
    threads: int | None = None,
    memory: float | None = None,
    scheduler: str | None = None,
    _topical_words: TopicalWords | None = None,
    _only: Sequence[str] | None = None,
) -> CountTable:
    """Count words and their contexts. Saved count tables among the files are merged in.

    Args:
        corpus: A path, a list of paths, or an iterable of texts, token lists or Docs.
        lang: The spaCy language whose tokenizer splits raw text.
        pretokenized: Split raw text at spaces instead.
        contexts: What to count besides neighbours and windows: "topical", or feature templates.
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
        _only is None or "windows" in _only,
        min_count,
        limits.thread_count(threads),
        memory,
    )
    corpus, paths = resolved(corpus)
    saved = [path for path in paths or [] if _holds_tables(path)]
    files = text_files(path for path in paths or [] if path not in saved)
    tables = [CountTable.load(file, _only) for file in find_files(saved)]
    if isinstance(corpus, CountTable):
        tables = [corpus]
    for kind in kinds:
        if kind not in _ALWAYS_COUNTED and any(kind not in table.contexts for table in tables):
            raise WordClassesError(
                f"{describe(corpus)} was counted without the contexts {kind!r}."
                f" Count the text again with `contexts={kind!r}`."
            )
    unpruned = bool(tables or scheduler)  # parts are pruned only once they are merged
    if files or not (paths or tables):
        counter = replace(counter, min_count=1) if unpruned else counter
        tables.append(_count_text(files, corpus, kinds, counter, scheduler))
    table = reduce(CountTable.merged, tables) if tables else None
    if table and unpruned:
        table = table.pruned(min_count or chosen_min_count(table.tokens))
    if table is None or not table.words:
        which = f"word that occurs {min_count} times" if (min_count or 1) > 1 else "usable words"
        raise WordClassesError(f"{describe(corpus)} holds no {which}.")
    return table


def _count_text(
    files: list[Path], items: Any, kinds: list[str], counter: Counter, scheduler: str | None
) -> CountTable:
    """Count the files, or else Python's texts, token lists and Docs."""
    templates = [kind for kind in kinds if kind not in (*_ALWAYS_COUNTED, "topical")]
    if scheduler and (templates or not files):
        raise WordClassesError(
            "A cluster counts the neighbours, windows and topical contexts of files only."
        )
    if templates:
        extractor, items = template_extractor(templates), files or list(items)
    if not files:
        table = counter.blocks(item_blocks(enumerate(items, 1), "the corpus"))
    elif scheduler:
        table = count_on_cluster(files, counter, scheduler)
    else:
        table = counter.blocks(prefetched(corpus_blocks(files, "Counting")))
    if templates:
        add_template_contexts(table, items, extractor, counter.lang, counter.memory)
    return table


def count_for(
    model: WordClasses, corpus: Corpus, *, lang: str | None = None, **options: Any
) -> CountTable:
    """Count as the model's own corpus was counted: if that came as tokens, split at spaces."""
    if "topical" in model.context_kinds:
        options["_topical_words"] = TopicalWords(model.skipped, model.context_names["topical"])
    lang = lang or model.lang or model.assumed_lang
    is_unchosen = lang is None and not options.get("pretokenized")
    options["pretokenized"] = options.get("pretokenized") or lang is None
    options["_only"] = model.context_kinds
    table = count(corpus, lang=lang or "xx", contexts=model.context_kinds, **options)
    if is_unchosen and _unsplit_share(model, table) > _MOST_UNSPLIT:
        raise WordClassesError(
            f"{describe(corpus)} is raw text, and the classes were made from tokens, so they name"
            " no tokenizer. Give its language as `lang`, or `pretokenized` to split at spaces."
        )
    return table


def _unsplit_share(model: WordClasses, table: CountTable) -> float:
    unsplit = [w[-1] in ".,;:!?" and w not in model and w[:-1] in model for w in table.words]
    return float(table.counts[unsplit].sum() / table.tokens)
