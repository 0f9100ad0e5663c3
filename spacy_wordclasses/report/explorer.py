"""The page that `wordclasses explore` writes."""

from base64 import b64encode

import numpy as np

from spacy_wordclasses.classes.base import WordClasses
from spacy_wordclasses.classes.similarity import DOUBT
from spacy_wordclasses.classes.summary import class_names, token_shares, top_words
from spacy_wordclasses.report.pages import write_page
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.tables import in_parts

_WORDS_A_CLASS, _CONTEXTS_A_CLASS = 40, 15


def _packed(array: np.ndarray, dtype: str) -> str:
    return b64encode(array.astype(dtype).tobytes()).decode()


def _entry_probs(model: WordClasses) -> np.ndarray:
    """P(class | word) with its prior, for each entry of `word_table`."""
    rows, probs = np.arange(len(model.words)), []
    for part in in_parts(len(rows), model.n_classes):
        entries = model.word_table[part].tocoo()
        probs.append(model.word_probs(rows[part])[entries.row, entries.col])
    return np.concatenate(probs)


def write_explorer(model: WordClasses, title: str, path: PathLike) -> None:
    """The page has the whole table of words and classes, so its nearest words are `similar`'s."""
    table = model.word_table
    data = {
        "words": model.words,
        "counts": model.counts.tolist(),
        "skipped": list(model.skipped),
        "doubt": DOUBT,
        "offsets": _packed(table.indptr, "<u4"),
        "classes": _packed(table.indices, "<u2"),
        "roots": _packed(np.rint(np.sqrt(table.data) * 65535), "<u2"),
        "percents": _packed(np.rint(100 * _entry_probs(model)), "u1"),
        "paths": model.paths or None,
        "names": class_names(model),
        "shares": token_shares(model).round(6).tolist(),
        "tops": top_words(model, _WORDS_A_CLASS),
        "contexts": model.top_contexts(_CONTEXTS_A_CLASS),
    }
    subtitle = f"{model.title}: {model.size}"
    write_page(path, "explorer.html", title=title, subtitle=subtitle, data=data)
