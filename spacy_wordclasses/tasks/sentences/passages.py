"""Running text, made from sentences that the data keeps apart."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

import numpy as np
from spacy.tokens import Doc

from spacy_wordclasses.formats.multiwords import as_written
from spacy_wordclasses.tasks.sentences.task import marks_sentences

_SENTENCES = 20  # in a passage
_NEEDLESS_SPACE = re.compile(
    r" (?=[.,;:!?%)\]}”’]+(?: |$)|n't|'(?:s|re|ve|ll|d|m) )|(?<=[(\[{“$¿¡]) "
)
_QUOTATION = re.compile(r'" (.+?) "')
_UNSPACED_END = re.compile("[\u3001-\u9fff\uff01-\uff9f]$")


def sentence_texts(doc: Doc) -> list[str]:
    """The Doc's sentences as they were written, if it marks them.

    Columns of tokens do not say where the spaces were, so those around punctuation are guessed.
    """
    if not marks_sentences(doc):
        return []
    texts = [sentence.text for sentence in doc.sents] if len(doc) > 1 else [doc.text]
    if len(texts) == 1:
        texts = [as_written(doc, lambda form: True).text]
    if doc.to_array("SPACY")[:-1].all():
        texts = [_QUOTATION.sub(r'"\1"', _NEEDLESS_SPACE.sub("", text)) for text in texts]
    return [" ".join(text.split()) for text in texts if text.strip()]


def passages(texts: Sequence[str], tokenize: Callable[[str], Doc]) -> Iterator[tuple[Doc, Doc]]:
    """Each passage with no boundaries, and with the true ones. They overlap by one sentence."""
    for first in range(0, max(len(texts) - 1, bool(texts)), _SENTENCES):
        own = [
            t if _UNSPACED_END.search(t) else f"{t} " for t in texts[first : first + _SENTENCES + 1]
        ]
        plain = tokenize("".join(own))
        is_start = np.isin(plain.to_array("IDX"), list(accumulate(map(len, own), initial=0)))
        starts = np.where(is_start, 1, -1).astype(np.uint64)
        yield plain, plain.copy().from_array(["SENT_START"], starts)  # type: ignore[arg-type]
