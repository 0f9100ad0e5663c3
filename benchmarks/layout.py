"""How much of a pipeline's score is kept when a test set's sentences are joined or recased.

    python -m benchmarks.layout PIPELINE TEST

Entities are scored by F1 and morphology by tag and lemma together, on the file's own tokens.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from benchmarks.timing import print_row
from spacy_wordclasses.formats.labelled import read_labelled

_SENTENCES, _COLUMNS = 8, 72  # in a Doc, and in a wrapped line


def without_stop(sentence: Span) -> Span:
    return sentence[:-1] if len(sentence) > 1 and sentence[-1].text in ".!?" else sentence


def laid_out(
    group: list[Span], between: str, change: Callable[[str], str], wraps: bool
) -> Iterator[tuple[str, Token | None]]:
    """Each token's new text with the true token, or whitespace with None."""
    width = 0
    for number, sentence in enumerate(group):
        if number and between:
            yield between, None
        for token in sentence:
            if wraps and width and width + len(token) > _COLUMNS:
                width = 0
                yield "\n", None
            width += len(token) + 1
            yield change(token.text), token


def score(
    nlp: Language,
    sentences: list[Span],
    *,
    size: int = _SENTENCES,
    between: str = "",
    change: Callable[[str], str] = str,
    wraps: bool = False,
) -> float:
    groups = spacy.util.minibatch(sentences, size)
    layouts = [list(laid_out(group, between, change, wraps)) for group in groups]
    docs = nlp.pipe(Doc(nlp.vocab, [text for text, _ in layout]) for layout in layouts)
    counts: Counter[str] = Counter()
    for layout, doc in zip(layouts, docs, strict=True):
        pairs = [(true, own) for (_, true), own in zip(layout, doc, strict=True) if true]
        if "wordclass_ner" in nlp.pipe_names:
            true, guessed = (entities([pair[side] for pair in pairs]) for side in (0, 1))
        else:
            true, guessed = (analyses([pair[side] for pair in pairs]) for side in (0, 1))
        counts.update(right=len(true & guessed), all=len(true) + len(guessed))
    return 200 * counts["right"] / counts["all"]


def entities(tokens: list[Token]) -> set[tuple[int, int, str]]:
    found: list[tuple[int, int, str]] = []
    for i, token in enumerate(tokens):
        if token.ent_iob_ == "B":
            found.append((i, i, token.ent_type_))
        elif token.ent_iob_ == "I" and found:
            found[-1] = (found[-1][0], i, token.ent_type_)
    return set(found)


def analyses(tokens: list[Token]) -> set[tuple[object, ...]]:
    return {(i, t.pos, t.tag, str(t.morph), t.lemma) for i, t in enumerate(tokens)}


def table(nlp: Language, docs: list[Doc]) -> Iterator[tuple[str, float, float]]:
    """Each case's score, and the score that it is held against."""
    sentences = [doc[:] for doc in docs]
    plain, bare = score(nlp, sentences, size=1), list(map(without_stop, sentences))
    yield "each sentence alone", plain, plain
    yield "running paragraphs", score(nlp, sentences), plain
    yield "hard-wrapped", score(nlp, sentences, wraps=True), plain
    yield "paragraphs with no full stop", score(nlp, bare, between="\n\n"), plain
    yield "lines with no full stop", score(nlp, bare, between="\n"), plain
    names = [ent for doc in docs for ent in doc.ents]
    names = names or [doc[t.i : t.i + 1] for doc in docs for t in doc if t.pos_ == "PROPN"]
    yield "a list of names", score(nlp, names, size=60, between="\n"), score(nlp, names, size=1)
    for name, change in (("lower case", str.lower), ("CAPITALS", str.upper), ("Title", str.title)):
        yield name, score(nlp, sentences, size=1, change=change), plain


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline", type=Path)
    parser.add_argument("test", type=Path)
    args = parser.parse_args()
    nlp = spacy.load(args.pipeline)
    print_row("Text", "Score", "Kept, %")
    for name, found, plain in table(nlp, read_labelled(args.test, nlp)):
        print_row(name, found, 100 * found / plain)
