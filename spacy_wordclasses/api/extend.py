"""Adding a new domain's words to existing classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from spacy_wordclasses.api.count import Corpus, count_for
from spacy_wordclasses.classes.base import UNKNOWN, WordClasses
from spacy_wordclasses.classes.brown import BrownClasses, class_bigrams
from spacy_wordclasses.classes.lda import LDAClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.induction.brown import exchange
from spacy_wordclasses.induction.cells import model_cells, weighted
from spacy_wordclasses.induction.counts import CountTable, suitable_min_count
from spacy_wordclasses.induction.folding import fold_in
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.progress import log

_PLACING_PASSES = 4


def _grown(model: WordClasses, table: CountTable, new: np.ndarray) -> dict[str, Any]:
    log.info(f"Added {len(new):,} words to the {len(model.words):,} that were known.")
    return {
        "words": model.words + [table.words[row] for row in new.tolist()],
        "counts": np.append(model.counts, table.counts[new]),
        "lang": model.lang,
        "origin": model.origin,
    }


def _extend_lda(model: LDAClasses, table: CountTable, new: np.ndarray) -> LDAClasses:
    cells = model_cells(model, table)
    new = new[np.diff(cells.indptr)[new] > 0]
    added = fold_in(model, weighted(cells[new], model.weighting))
    return LDAClasses(
        word_classes=csr_array(vstack([model.word_classes, added], format="csr")),
        context_names=model.context_names,
        context_classes=model.context_classes,
        alpha=model.alpha,
        beta=model.beta,
        weighting=model.weighting,
        skipped=model.skipped,
        **_grown(model, table, new),
    )


def _extend_brown(model: BrownClasses, table: CountTable, new: np.ndarray) -> BrownClasses:
    classes, k = model.classes_of(model.rows(table.words)), model.n_classes
    known = model.bigrams + class_bigrams(table.bigrams, classes, k)
    exchange(table.bigrams, classes, new, _PLACING_PASSES, known)
    new = new[classes[new] != UNKNOWN]
    return BrownClasses(
        classes=np.append(model.classes, classes[new]),
        paths=model.paths,
        bigrams=model.bigrams if model.bigrams.nnz else class_bigrams(table.bigrams, classes, k),
        **_grown(model, table, new),
    )


_EXTENDERS: dict[str, Callable[..., WordClasses]] = {"lda": _extend_lda, "brown": _extend_brown}


def extend(
    model: PathLike | WordClasses, corpus: Corpus, *, min_count: int | None = None, **counting: Any
) -> WordClasses:
    """The model with the corpus's new words. Known words and class ids stay as they are.

    A new word is placed by the known words around it, so it is left out if it has none. Imported
    classes also get the corpus's class bigrams. `min_count` and `counting` are as for `count`,
    and `lang` is the model's by default.
    """
    model = load(model)
    table = count_for(model, corpus, **counting)
    least = min_count or suitable_min_count(table.tokens)
    new = np.flatnonzero((model.rows(table.words) == UNKNOWN) & (table.counts >= least))
    return _EXTENDERS[model.kind](model, table, new)
