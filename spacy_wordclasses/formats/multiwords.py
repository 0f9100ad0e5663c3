"""Multiword tokens, such as "du" for the words "de le"."""

from collections.abc import Callable
from itertools import pairwise

from spacy.morphology import Morphology
from spacy.tokens import Doc

MULTIWORDS = "multiword_tokens"  # the span group; a span's label is its token as written


def written_starts(doc: Doc, stays_whole: Callable[[str], bool]) -> list[int]:
    """The first word of each token that `as_written` gives."""
    merged = (span for span in doc.spans.get(MULTIWORDS, ()) if stays_whole(span.label_))
    inner = {i for span in merged for i in range(span.start + 1, span.end)}
    return [i for i in range(len(doc)) if i not in inner]


def as_written(doc: Doc, stays_whole: Callable[[str], bool]) -> Doc:
    """The tags and lemmas of `doc`, with the words of a multiword token merged if it `stays_whole`.

    "du" gets the first word's POS, tags joined by "_", all the features, and the lemma "de le".
    """
    starts = written_starts(doc, stays_whole)
    if len(starts) == len(doc):
        return doc
    forms = {span.start: span.label_ for span in doc.spans[MULTIWORDS]}
    groups = [
        (forms[start] if end - start > 1 else doc[start].text, list(doc[start:end]))
        for start, end in pairwise([*starts, len(doc)])
    ]

    def joined(mark: str, attribute: str) -> list[str]:
        parts = ([getattr(word, attribute) for word in words] for _, words in groups)
        return [mark.join(values) if all(values) else "" for values in parts]

    features = (
        {k: v for w in words[::-1] for k, v in w.morph.to_dict().items()} for _, words in groups
    )
    return Doc(
        doc.vocab,
        words=[form for form, _ in groups],
        spaces=[bool(words[-1].whitespace_) for _, words in groups],
        lemmas=joined(" ", "lemma_"),
        pos=[words[0].pos_ for _, words in groups],
        tags=joined("_", "tag_"),
        morphs=list(map(Morphology.dict_to_feats, features))
        if doc.has_annotation("MORPH")
        else None,
    )
