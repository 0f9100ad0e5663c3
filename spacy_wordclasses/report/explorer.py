"""The page that `wordclasses explore` writes."""

from base64 import b64encode

import numpy as np

from spacy_wordclasses.classes.base import WordClasses, top_classes
from spacy_wordclasses.classes.summary import top_words
from spacy_wordclasses.report.pages import write_page
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.tables import in_parts

_CLASSES_A_WORD, _WORDS_A_CLASS, _CONTEXTS_A_CLASS = 8, 40, 15


def _packed(array: np.ndarray, dtype: str) -> str:
    return b64encode(array.astype(dtype).tobytes()).decode()


def write_explorer(model: WordClasses, title: str, path: PathLike) -> None:
    paths = model.paths or None
    rows, depth = np.arange(len(model.words)), 1 if paths else _CLASSES_A_WORD
    parts = [
        top_classes(model.word_probs(rows[p]), depth) for p in in_parts(len(rows), model.n_classes)
    ]
    classes, probs = map(np.concatenate, zip(*parts, strict=True))
    data = {
        "words": model.words,
        "counts": model.counts.tolist(),
        "depth": classes.shape[1],
        "classes": _packed(classes, "<u2"),
        "roots": _packed(np.rint(np.sqrt(probs) * 255), "u1"),
        "paths": paths,
        "shares": model.class_probs.astype(float).round(6).tolist(),
        "tops": top_words(model, _WORDS_A_CLASS),
        "contexts": model.top_contexts(_CONTEXTS_A_CLASS),
    }
    subtitle = f"{model.title}: {model.size}"
    write_page(path, "explorer.html", title=title, subtitle=subtitle, data=data)
