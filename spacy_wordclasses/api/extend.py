"""Adding a new domain's words to existing classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from spacy_wordclasses.api.count import Corpus, count_for
from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.brown import BrownClasses, class_bigrams
from spacy_wordclasses.classes.lda import LDAClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.classes.paired import PairedClasses
from spacy_wordclasses.classes.passages import UNKNOWN
from spacy_wordclasses.induction.brown import exchange
from spacy_wordclasses.induction.cells import model_cells, weighted
from spacy_wordclasses.induction.counts import CountTable, suitable_min_count
from spacy_wordclasses.induction.folding import fold_in
from spacy_wordclasses.induction.paired import fold_in_paired
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log

_PLACING_PASSES = 4


def _grown(model: WordClasses, table: CountTable, new: np.ndarray) -> dict[str, Any]:
    log.info(f"Added {len(new):,} words to the {len(model.words):,} that were known.")
    if not len(new):
        log.info("A new word must occur `min_count` times, and beside a word that is known.")
    return {
        "words": model.words + [table.words[row] for row in new.tolist()],
        "counts": np.append(model.counts, table.counts[new]),
        "lang": model.lang,
        "origin": model.origin,
        "spelled": model.spelled,
    }


def _lda_fields(model: LDAClasses, added: csr_array) -> dict[str, Any]:
    kept = ("context_names", "context_classes", "alpha", "beta", "weighting", "skipped")
    word_classes = csr_array(vstack([model.word_classes, added], format="csr"))
    return {name: getattr(model, name) for name in kept} | {"word_classes": word_classes}


def _extend_lda(model: LDAClasses, table: CountTable, new: np.ndarray) -> LDAClasses:
    cells = model_cells(model, table)
    new = new[np.diff(cells.indptr)[new] > 0]
    added = fold_in(model, weighted(cells[new], model.weighting))
    return LDAClasses(**_lda_fields(model, added), **_grown(model, table, new))


def _extend_paired(model: PairedClasses, table: CountTable, new: np.ndarray) -> PairedClasses:
    if table.windows is None:
        raise WordClassesError("These counts have no windows. Extend the classes with the text.")
    is_known = (model.rows(table.words) != UNKNOWN).astype(np.int64)
    new = new[(table.bigrams @ is_known + is_known @ table.bigrams)[new] > 0]
    return PairedClasses(
        groups=np.append(model.groups, np.full(len(new), UNKNOWN)),
        n_groups=model.n_groups,
        **_lda_fields(model, fold_in_paired(model, table, new)),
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


_EXTENDERS: dict[type, Callable[..., WordClasses]] = {
    LDAClasses: _extend_lda,
    PairedClasses: _extend_paired,
    BrownClasses: _extend_brown,
}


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
    return _EXTENDERS[type(model)](model, table, new)
