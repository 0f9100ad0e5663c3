"""What `wordclasses inspect` prints."""

from collections.abc import Iterator, Mapping

import numpy as np

from spacy_wordclasses.classes.base import WordClasses, top_classes
from spacy_wordclasses.classes.passages import UNKNOWN
from spacy_wordclasses.classes.similarity import seed_rows, similar
from spacy_wordclasses.classes.summary import class_names, token_shares, top_words
from spacy_wordclasses.support.errors import check_range
from spacy_wordclasses.support.progress import printable
from spacy_wordclasses.support.wording import counted


def _word(model: WordClasses, word: str, names: list[str], top: int) -> Iterator[str]:
    if word in model.skipped:
        yield f"{word}: skipped, as topical classes skip the {len(model.skipped)} commonest words"
        return
    if (row := model.any_case_rows([word])[0]) == UNKNOWN:
        yield f"{word}: unknown"
        return
    heading = word if word in model else f"{word}: unknown, but {model.words[row]}"
    path = f", path {model.path(model.words[row])}" if model.paths else ""
    yield f"{heading}: seen {counted(model.counts[row], 'time')}{path}"
    (classes,), (probs,) = top_classes(model.word_probs(np.array([row])), 5)
    is_shown = (probs >= 0.01) | (classes == classes[0])
    for number, prob in zip(classes[is_shown], probs[is_shown], strict=True):
        yield f"  {prob:.2f}  class {number:<4} {names[number]}"
    if (rest := 1 - probs[is_shown].sum()) >= 0.01:
        yield f"  {rest:.2f}  all the other classes"
    yield f"  nearest: {' '.join(other for other, _ in similar(word, top, classes=model))}"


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
        heading = f"class {number} {paths[number]}".strip()
        yield f"{heading}: {token_shares(model)[number]:.2%} of the text"
        for kind, found in ({"words": tops[number]} | contexts[number]).items():
            yield f"  {kind}: {' '.join(found)}"
    if path is not None or not (words or classes):
        yield f"{model.title} classes: {model.size}"
        for number, (bits, found) in enumerate(zip(paths, tops, strict=True)):
            if bits.startswith(path or ""):
                yield "  ".join(filter(None, [f"{number:>4}", bits, " ".join(found)]))


def describe(
    models: Mapping[str, WordClasses],
    words: list[str],
    classes: list[int],
    path: str | None,
    top: int,
) -> list[str]:
    """The words and classes asked for; with none, or with a `path`, a list of classes.

    Several words or models also give the words that are nearest to all, by all.
    """
    lines = []
    for name, model in models.items():
        lines += [f"== {name} =="] * (len(models) > 1)
        lines += _lines(model, words, classes, path, top)
    known = [w for w in words if any(seed_rows(m, [w])[0] != UNKNOWN for m in models.values())]
    if len(known) * len(models) > 1:
        nearest = similar(known, top, classes=list(models.values()))
        lines.append(f"nearest to {' '.join(known)}: {' '.join(word for word, _ in nearest)}")
    return list(map(printable, lines))
