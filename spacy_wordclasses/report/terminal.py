"""What `wordclasses inspect` prints."""

from collections.abc import Iterator

import numpy as np

from spacy_wordclasses.classes.base import UNKNOWN, WordClasses, top_classes
from spacy_wordclasses.classes.summary import class_names, nearest_words, top_words
from spacy_wordclasses.support.errors import check_range
from spacy_wordclasses.support.progress import printable


def _word(model: WordClasses, word: str, names: list[str], top: int) -> Iterator[str]:
    if (row := model.row(word)) == UNKNOWN:
        yield f"{word}: unknown"
        return
    path = f", path {model.path(word)}" if model.paths else ""
    yield f"{word}: seen {model.counts[row]:,} times{path}"
    (classes,), (probs,) = top_classes(model.word_probs(np.array([row])), 5)
    for number, prob in zip(classes, probs, strict=True):
        if prob >= 0.01 or number == classes[0]:
            yield f"  {prob:.2f}  class {number:<4} {names[number]}"
    yield f"  nearest: {' '.join(nearest_words(model, row, top))}"


def _lines(
    model: WordClasses, words: list[str], classes: list[int], path: str | None, top: int
) -> Iterator[str]:
    if path is not None:
        model.require_paths()
    paths = model.paths or [""] * model.n_classes
    names = class_names(model)
    for word in words:
        yield from _word(model, word, names, top)
    tops, contexts = top_words(model, top), model.top_contexts(top) if classes else []
    for number in classes:
        check_range("class", number, 0, model.n_classes - 1)
        yield (
            f"class {number} {paths[number]}".strip()
            + f": {model.class_probs[number]:.2%} of the data"
        )
        for kind, found in ({"words": tops[number]} | contexts[number]).items():
            yield f"  {kind}: {' '.join(found)}"
    if path is not None or not (words or classes):
        yield f"{model.title} classes: {model.size}"
        for number, (bits, found) in enumerate(zip(paths, tops, strict=True)):
            if bits.startswith(path or ""):
                yield "  ".join(filter(None, [f"{number:>4}", bits, " ".join(found)]))


def describe(
    model: WordClasses, words: list[str], classes: list[int], path: str | None, top: int
) -> list[str]:
    """The words and classes asked for; with none, or with a `path`, a list of classes."""
    return list(map(printable, _lines(model, words, classes, path, top)))
