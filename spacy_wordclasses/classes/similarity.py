"""The words that are most like some others."""

from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike as OsPathLike

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.classes.passages import UNKNOWN
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError, check_range
from spacy_wordclasses.support.progress import log

Model = PathLike | WordClasses

# A rare word's classes are partly chance, so its likeness is scaled by count / (count + this).
DOUBT = 5
_FLOOR = 0.02  # so that one model which sees no likeness does not veto a word


def _scores(model: WordClasses, rows: np.ndarray) -> np.ndarray:
    """Each word's mean likeness to the words in `rows`."""
    counts = np.maximum(model.counts, 1)
    return (
        np.mean([model.likeness(row) for row in rows.tolist()], axis=0) * counts / (counts + DOUBT)
    )


def seed_rows(model: WordClasses, words: Sequence[str]) -> np.ndarray:
    """In any letter case, but a word that the model skipped does not stand for a rare form."""
    return np.where([word in model.skipped for word in words], UNKNOWN, model.any_case_rows(words))


def similar(
    words: str | Iterable[str],
    n: int = 20,
    *,
    classes: Model | Sequence[Model] = ("en-lda", "en-topical"),
) -> list[tuple[str, float]]:
    """The `n` words most like all of `words`, best first, with scores from 0 to 1.

    The seeds are left out, in any letter case.

    Several models give the geometric mean of their scores, over the words that all know. A seed
    that a model lacks is tried in other letter cases, and a model that knows no seed is left out.
    """
    check_range("n", n, 0)
    is_one = isinstance(words, str) or not isinstance(words, Iterable)  # a Token is one too
    seeds = [str(words)] if is_one else list(map(str, words))
    named = [classes] if isinstance(classes, str | OsPathLike | WordClasses) else classes
    found = [(model, seed_rows(model, seeds)) for model in map(load, named)]
    if not found:
        raise WordClassesError("`classes` names no model.")
    unknown = [seed for i, seed in enumerate(seeds) if all(rows[i] == UNKNOWN for _, rows in found)]
    if len(unknown) == len(seeds):
        raise WordClassesError(f"The classes know none of the words {seeds}.")
    if unknown:
        log.warning(f"Left out, because the classes lack them: {unknown}")
    found = [(model, rows[rows != UNKNOWN]) for model, rows in found if (rows != UNKNOWN).any()]
    first, _ = found[0]
    scores = np.ones(len(first.words))
    for model, rows in found:
        places = np.arange(len(scores)) if model is first else model.rows(first.words)
        scores *= np.append(_FLOOR + (1 - _FLOOR) * _scores(model, rows), 0)[places]
    taken = {first.words[row].lower() for row in found[0][1].tolist()} | set(map(str.lower, seeds))
    order = np.lexsort((-first.counts, -scores)).tolist()
    best = (row for row in order if scores[row] > 0 and first.words[row].lower() not in taken)
    return [(first.words[row], float(scores[row] ** (1 / len(found)))) for row in islice(best, n)]
