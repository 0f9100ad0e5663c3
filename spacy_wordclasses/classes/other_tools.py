"""Other tools' formats."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spacy_wordclasses.classes.base import WordClasses, normalize, top_classes
from spacy_wordclasses.classes.brown import BrownClasses
from spacy_wordclasses.classes.loading import load
from spacy_wordclasses.storage.delimited import cell_splitter
from spacy_wordclasses.storage.inputs import read_lines
from spacy_wordclasses.storage.outputs import PathLike, check_output, starts_with, write_text
from spacy_wordclasses.support import limits
from spacy_wordclasses.support.errors import WordClassesError, check_choice, line_error
from spacy_wordclasses.support.tables import in_parts

_BITS, _NUMBER = re.compile("[01]+"), re.compile("[0-9]{1,18}")
_MARKERS = ("<unk>", "<s>", "</s>")  # ClusterCat's own
_FORMULA = re.compile(r"'*[-+=@].*\w", re.DOTALL)  # a spreadsheet would run it
_TSV_HEADER = ["word", "class", "count"]
_TSV_CLASSES = 5


class _Line(NamedTuple):
    number: int
    cells: list[str]


def _read_cells(path: PathLike) -> list[_Line]:
    lines = [line for _, line in read_lines(path)]
    numbered = enumerate(map(cell_splitter(lines), lines), 1)
    return [_Line(number, cells) for number, cells in numbered if cells]


def import_classes(path: PathLike) -> BrownClasses:
    """Read `wcluster`'s bits, word and count, or ClusterCat's and mkcls's word, class and count.

    Flat classes get paths of equal length, which tell them apart but are no hierarchy.
    """
    lines = _read_cells(path)
    if lines and re.search(r"\b[01]*-L .*\b[01]*-R ", " ".join(lines[0].cells)):
        raise WordClassesError(f"{path} is wcluster's `map`. Import the `paths` file beside it.")
    header = [cell.lower() for cell in lines[0].cells] if lines else []
    is_ours = header[:3] == _TSV_HEADER
    if "word" in header and {"class", "cluster", "path", "bits"} & set(header):
        lines = lines[1:]
    if not lines:
        raise WordClassesError(f"{path} holds no classes.")
    has_paths = 2 * sum(bool(_BITS.fullmatch(cells[0])) for _, cells in lines) > len(lines)
    if header[:4] == [*_TSV_HEADER, "path"]:
        lines, has_paths = [_Line(n, [*c[3:4], c[0], *c[2:3]]) for n, c in lines], True
    found: dict[str, tuple[str, int]] = {}
    written: dict[str, str] = {}
    for number, cells in lines:
        first, second, count = [*cells, "", "0"][:3] if len(cells) < 2 else [*cells, "0"][:3]
        word, label = (second, first) if has_paths else (first, second)
        fits = (_BITS if has_paths else _NUMBER).fullmatch(label) and _NUMBER.fullmatch(count)
        if not (word and fits) or (len(cells) > 3 and not is_ours):
            expected = "a bit string, a word" if has_paths else "a word, a class number"
            raise line_error(
                path, number, f"expected {expected} and perhaps a count: {cells}"[:300]
            )
        if written.setdefault(word, label) != label:
            raise line_error(path, number, f"{word!r} is already in class {written[word]}.")
        if is_ours and word.startswith("'") and _FORMULA.match(word):
            word = word[1:]
        if has_paths or word not in _MARKERS:
            found.setdefault(normalize(word), (label if has_paths else str(int(label)), int(count)))
    words = sorted(found, key=lambda word: -found[word][1])
    labels = sorted({label for label, _ in found.values()}, key=None if has_paths else int)
    if not 0 < len(labels) <= limits.MAX_CLASSES:
        raise WordClassesError(
            f"{path} has {len(labels):,} classes; the limit is {limits.MAX_CLASSES:,}."
        )
    if has_paths and (clash := [a for a, b in pairwise(labels) if b.startswith(a)]):
        number = next(number for number, cells in lines if cells[0] == clash[0])
        cause = f"the path {clash[0]} begins another. Did a spreadsheet drop leading zeros?"
        raise line_error(path, number, cause)
    numbers, bits = {label: i for i, label in enumerate(labels)}, (len(labels) - 1).bit_length()
    return BrownClasses(
        words,
        np.array([found[word][1] for word in words]),
        np.array([numbers[found[word][0]] for word in words]),
        labels if has_paths else [format(i, f"0{bits}b") for i in range(len(labels))],
        csr_array((len(labels), len(labels)), dtype=np.int64),
    )


def _paths(model: WordClasses) -> Iterator[str]:
    model.require_paths()
    for row in np.argsort(model.classes, kind="stable").tolist():
        word = model.words[row].replace("\t", " ")
        yield f"{model.paths[model.classes[row]]}\t{word}\t{model.counts[row]}\n"


def _tsv(model: WordClasses) -> Iterator[str]:
    yield "\t".join([*_TSV_HEADER, "path" if model.paths else "probabilities"]) + "\n"
    rows = np.arange(len(model.words))
    for part in in_parts(len(rows), model.n_classes):
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        best, probs = top_classes(model.word_probs(rows[part]), 1 if model.paths else _TSV_CLASSES)
        for row, classes, shares in zip(
            rows[part].tolist(), best.tolist(), probs.tolist(), strict=True
        ):
            word = model.words[row].replace("\t", " ")
            detail = " ".join(f"{c}:{p:.3f}" for c, p in zip(classes, shares, strict=True))
            detail = model.paths[classes[0]] if model.paths else detail
            writer.writerow(
                ["'" * bool(_FORMULA.match(word)) + word, classes[0], model.counts[row], detail]
            )
        yield text.getvalue()


def _vectors(model: WordClasses) -> Iterator[str]:
    """Each word's vector, to five decimals. Spelling every value once is much the fastest."""
    rows, unit = np.arange(len(model.words)), 10**5
    spelled = np.array([f"{n / unit:.5f}".rstrip("0").rstrip(".") for n in range(unit + 1)], object)
    spelled = np.append(spelled, "-" + spelled[:0:-1])
    for part in in_parts(len(rows), model.n_classes):
        rounded = np.rint(model.vectors(rows[part]) * unit).astype(np.int64)
        yield from map(" ".join, spelled[rounded].tolist())


def _word2vec(model: WordClasses) -> Iterator[str]:
    """The format parts its fields by spaces, so a space in a word becomes "_"."""
    names = [re.sub(r"\s", "_", word) for word in model.words]
    firsts = {name: row for row, name in reversed(list(enumerate(names)))}
    yield f"{len(firsts)} {model.vectors(np.arange(1)).shape[1]}\n"
    for row, (name, vector) in enumerate(zip(names, _vectors(model), strict=True)):
        if firsts[name] == row:
            yield f"{name} {vector}\n"


# Each format's writer, and how a file of it begins.
FORMATS: dict[str, tuple[Callable[[WordClasses], Iterator[str]], bytes]] = {
    "paths": (_paths, rb"[01]+\t[^\t\n]+\t\d+\n"),
    "tsv": (_tsv, rb"word\tclass\tcount\t"),
    "word2vec": (_word2vec, rb"\d+ \d+\n\S+ -?\d"),
}


def export_classes(model: PathLike | WordClasses, path: PathLike, *, format: str) -> None:
    """Write "paths" as `wcluster` does, "tsv", or "word2vec" text."""
    check_choice("format", format, FORMATS)
    write, beginning = FORMATS[format]
    check_output(path, f"a {format} file", starts_with(beginning))
    write_text(path, write(load(model)))
