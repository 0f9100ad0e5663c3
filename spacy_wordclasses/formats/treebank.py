"""CoNLL-U sentences as Docs, and their multiword tokens."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from spacy.morphology import Morphology
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from spacy_wordclasses.formats.conllu import Sentence, read_sentences
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import line_error

MULTIWORDS = "multiword_tokens"  # the span group; a span's label is its token as written
_FEATURES = re.compile(r"_|[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*")


def _spaces(sentence: Sentence) -> list[bool]:
    """Words that spell their token ("do", "n't") are joined, and others ("de", "le") are not."""

    def space_after(misc: str) -> bool:
        return "spaceafter=no" not in misc.lower()

    forms, spaces = sentence.column("form"), list(map(space_after, sentence.column("misc")))
    for start, end, row in sentence.multiwords:
        apart = "".join(forms[start:end]) != row[1]
        spaces[start:end] = [apart] * (end - start - 1) + [space_after(row[-1])]
    return [*spaces[:-1], False]


def _heads(path: PathLike, sentence: Sentence) -> list[int | None]:
    heads: list[int | None] = []
    for i, head in enumerate(sentence.column("head")):
        if head != "_" and not (
            head.isdecimal() and len(head) < 9 and int(head) <= len(sentence.rows)
        ):
            raise line_error(path, sentence.lines[i], f"the head {head!r} is not a word's id or 0.")
        heads.append(None if head == "_" else int(head) - 1 if int(head) else i)
    walk = [-1] * len(heads)  # the first walk to the root that passed each word
    for first in range(len(heads)):
        word = first
        while walk[word] < 0 and (up := heads[word]) is not None and up != word:
            walk[word], word = first, up
            if walk[word] == first:
                raise line_error(path, sentence.lines[word], "the heads form a cycle.")
    return heads


def _make_doc(path: PathLike, vocab: Vocab, sentence: Sentence) -> Doc:
    def given(name: str) -> list[str]:
        return ["" if cell == "_" else cell for cell in sentence.column(name)]

    forms, pos, feats = sentence.column("form"), [p.upper() for p in given("upos")], given("feats")
    for line, tag, features in zip(sentence.lines, pos, feats, strict=True):
        if tag not in POS_IDS:
            raise line_error(path, line, f"{tag!r} is not a UPOS tag. Other tags belong in XPOS.")
        if features and not _FEATURES.fullmatch(features):
            raise line_error(
                path, line, f"the features {features!r} are not Name=Value|Name=Value."
            )
    lemmas = [
        lemma or "_" * (form == "_") for lemma, form in zip(given("lemma"), forms, strict=True)
    ]
    heads = _heads(path, sentence)
    deps = [
        "ROOT" if h == i else d or "dep"
        for i, (h, d) in enumerate(zip(heads, given("deprel"), strict=True))
    ]
    parsed = any(head is not None for head in heads)
    doc = Doc(
        vocab,
        words=forms,
        spaces=_spaces(sentence),
        lemmas=lemmas,
        pos=pos,
        tags=given("xpos"),
        morphs=feats if any(pos) or any(feats) else None,
        heads=heads if parsed else None,  # type: ignore[arg-type]
        deps=["" if h is None else d for h, d in zip(heads, deps, strict=True)] if parsed else None,
    )
    if sentence.multiwords:
        doc.spans[MULTIWORDS] = [Span(doc, a, b, label=row[1]) for a, b, row in sentence.multiwords]
    return doc


def read_treebank(path: PathLike, vocab: Vocab) -> Iterator[Doc]:
    """A Doc for each sentence, with a token for each syntactic word."""
    return (_make_doc(path, vocab, sentence) for sentence in read_sentences(path))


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
