"""Counting the contexts that feature templates define."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from spacy_wordclasses.classes.base import normalize
from spacy_wordclasses.counting.tally import Tally, count_pairs
from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.features.batches import token_batches
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.formats.unlabelled_docs import as_doc, read_docs
from spacy_wordclasses.induction.counts import Contexts, CountTable, by_frequency, moved, positions
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.arrays import KeyIndex, owners_of
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import progress_bar


def template_extractor(templates: list[str]) -> Extractor:
    try:
        extractor = Extractor(templates)
    except WordClassesError as error:
        raise WordClassesError(f"Contexts are neighbours, topical or templates. {error}") from error
    if extractor.prefixes:
        raise WordClassesError("A template that defines contexts cannot read word classes.")
    return extractor


def add_template_contexts(
    table: CountTable,
    items: Iterable[Any],
    extractor: Extractor,
    lang: str | None,
    memory: float | None,
) -> None:
    """Count for the table's words the features that fire at them, in files or Python's `items`."""
    nlp, rows = blank(lang or "xx"), {word: row for row, word in enumerate(table.words)}
    docs = (
        doc
        for item in items
        for doc in (
            read_docs([item], nlp, pretokenized=not lang)
            if isinstance(item, Path)
            else [as_doc(item, nlp, pretokenized=not lang)]
        )
    )
    names: dict[int, str] = {}
    groups = [(KeyIndex(), Tally(limits.memory_bytes(memory) // 8)) for _ in extractor.templates]
    with progress_bar("Template contexts", table.tokens, "token") as bar:
        for batch in token_batches(docs, size=50_000):
            tokens = Tokens(batch, guess_sentences=False)
            texts = map(normalize, tokens.texts(np.arange(len(tokens))))
            words = np.array([rows.get(text, -1) for text in texts], np.int64)
            scope = extractor.scope(tokens, {}, np.flatnonzero(words >= 0)).named(names)
            for (index, tally), fired in zip(groups, extractor.fire(scope), strict=True):
                fires = fired.keys != 0
                owners = words[scope.focus][owners_of(fired.offsets)[fires]]
                tally.add(count_pairs(owners, index.add(fired.keys[fires])))
            bar.update(len(scope.focus))
    for template, (index, tally) in zip(extractor.texts, groups, strict=True):
        labels = [names[key] for key in index.keys().tolist()]
        order = by_frequency(labels, np.ones(len(labels), np.int64))
        shape = (len(table.words), len(labels))
        if (cells := tally.sum(shape)) is None:
            raise WordClassesError(
                f"The contexts {template!r} do not fit in memory. Raise `min_count`."
            )
        cells = moved(cells, np.arange(shape[0]), positions(order, len(labels)), shape)
        table.contexts[template] = Contexts([labels[i] for i in order.tolist()], cells)
