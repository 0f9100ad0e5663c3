"""The one table of users' formats: how each is recognised and read."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spacy_wordclasses.formats import exports
from spacy_wordclasses.formats.brat import companion, read_brat
from spacy_wordclasses.formats.columns import read_columns, read_iob
from spacy_wordclasses.formats.conllu import read_conll_x, read_sentences, with_entity_column
from spacy_wordclasses.formats.json_items import read_texts
from spacy_wordclasses.formats.peek import Peek
from spacy_wordclasses.formats.records import Record, Source
from spacy_wordclasses.formats.semeval import SEMEVAL_SENTENCE, read_semeval
from spacy_wordclasses.support.errors import WordClassesError, check_choice
lazy from spacy_wordclasses.formats.docbin import read_docbin

Reader = Callable[[Source], Iterable[Record]]


class Format(NamedTuple):
    """A reader that is None means that the format cannot serve so.

    Attributes:
        labelled: Gives the records that teach something, with their annotation.
        plain: Gives every record's text or tokens.
        counts_characters: Whether its entities are offsets, which a tool may have counted wrongly.
        states_relations: Whether an empty list of relations says that there are none. A tool
            writes one even for a project that has no relations.
        advice: What to do, if it cannot be read.
    """

    title: str
    recognises: Callable[[Peek], object]
    labelled: Reader | None = None
    plain: Reader | None = None
    counts_characters: bool = False
    states_relations: bool = True
    advice: str = ""


def read_text_lines(source: Source) -> Iterator[Record]:
    return (Record(number, line) for number, line in source.lines())


def _read_docbin(source: Source) -> Iterator[Record]:
    for number, doc in enumerate(read_docbin(source.path, source.vocab), 1):
        yield Record(number, columns={"form": [token.text for token in doc]}, original=doc)
    source.advance(source.path.stat().st_size)


def _treebank(title: str, recognises: Callable[[Peek], bool], read: Reader) -> Format:
    return Format(title, recognises, lambda source: with_entity_column(source, read(source)), read)


def _export(
    title: str, test: Callable[..., bool], parse: Callable[..., Record], *, ours: bool = False
) -> Format:
    read = partial(exports.read_export, parse)
    return Format(title, lambda peek: peek.has_item(test), read, read_texts, True, ours)


def _refused(title: str, recognises: Callable[[Peek], object], advice: str) -> Format:
    return Format(title, recognises, advice=advice)


def _signed(signature: bytes, *suffixes: str) -> Callable[[Peek], bool]:
    return lambda peek: (
        peek.data.startswith(signature) and (not suffixes or peek.suffix in suffixes)
    )


def _has_brat_annotation(peek: Peek) -> bool:
    return peek.suffix == ".txt" and companion(peek.path, ".ann") is not None


_AS_TEXT, _AS_CSV = "Save its text as plain text.", "Save it as CSV, or its text as plain text."
_ZIP = b"PK\x03\x04"

# The first that recognises a file reads it.
FORMATS = {
    "ours": _refused(
        "a saved model or count table",
        lambda peek: peek.data.startswith(_ZIP) and peek.data[30:41] == b"header.json",
        "Give text or labelled data here.",
    ),
    "pdf": _refused("a PDF", _signed(b"%PDF-"), _AS_TEXT),
    "word": _refused("a word processor's document", _signed(_ZIP, ".docx", ".odt"), _AS_TEXT),
    "rtf": _refused("an RTF document", _signed(b"{\\rtf"), _AS_TEXT),
    "workbook": _refused("a spreadsheet", _signed(_ZIP, ".xlsx", ".ods"), _AS_CSV),
    "office": _refused("an Office document", _signed(b"\xd0\xcf\x11\xe0"), _AS_CSV),
    "zip": _refused("a zip archive or a document", _signed(_ZIP), "Unpack it, or save its text."),
    "parquet": _refused("a Parquet file", _signed(b"PAR1\x15"), "Save it as JSONL."),
    "spacy": Format(".spacy", lambda peek: peek.suffix == ".spacy", _read_docbin, _read_docbin),
    "spacy-json": _refused(
        "spaCy 2's training JSON",
        lambda peek: peek.has_item(lambda fields: "'sentences'" in str(fields.get("paragraphs"))),
        "Run `spacy convert` on it first.",
    ),
    "label-studio": _export("Label Studio", exports.is_label_studio, exports.parse_label_studio),
    "tokens": _export("tokens with tags", exports.is_tagged_tokens, exports.parse_tagged_tokens),
    "prodigy": _export("Prodigy", exports.is_prodigy, exports.parse_prodigy),
    "doccano": _export("doccano", exports.is_doccano, exports.parse_spans),
    "jsonl": _export("JSON with entities", exports.has_spans, exports.parse_spans, ours=True),
    "texts": Format(
        "JSON with no annotation that is known",
        lambda peek: peek.is_json() and (peek.items or not peek.path.is_file()),
        None,
        read_texts,
    ),
    "brat": Format(
        "brat", lambda peek: peek.suffix == ".ann", read_brat, None, True, False, "Give its .txt."
    ),
    "brat-text": Format("brat", _has_brat_annotation, read_brat, read_text_lines, True, False),
    "webanno": _refused(
        "WebAnno TSV",
        lambda peek: peek.starts_with("#FORMAT=WebAnno"),
        "Export the project as CoNLL 2002 or CoNLL-U.",
    ),
    "ontonotes": _refused(
        "OntoNotes (CoNLL-2012), whose entities are in brackets",
        lambda peek: peek.starts_with("#begin document"),
        "Turn the brackets into B-, I- and O tags, beside the words alone.",
    ),
    "conll-x": _treebank("CoNLL-X", Peek.is_conll_x, read_conll_x),
    "conllu": _treebank("CoNLL-U", Peek.is_conllu, read_sentences),
    "semeval": Format(
        "SemEval-2010",
        lambda peek: any(SEMEVAL_SENTENCE.fullmatch(line[:10_000]) for line in peek.lines[:10]),
        read_semeval,
        read_semeval,
    ),
    "markup": _refused("HTML or XML", Peek.is_markup, "Take the text out of its markup first."),
    "iob": Format("word|TAG", Peek.is_iob, read_iob, read_iob),
    "columns": Format("columns", Peek.is_columns, read_columns, read_columns),
    "csv": Format(
        "a table (CSV)",
        Peek.is_table,
        read_columns,
        advice='Save its column of text alone as a .txt file, or as JSONL with the field "text".',
    ),
    "text": Format("plain text", lambda peek: True, read_columns, read_text_lines),
}
_TREEBANKS = (FORMATS["conllu"], FORMATS["conll-x"])
LABELLED = [
    name
    for name, own in FORMATS.items()
    if own.labelled and name not in ("brat-text", "csv", "text")
]


def is_treebank(path: Path) -> bool:
    return recognise(path) in _TREEBANKS


def is_plain_text(path: Path) -> bool:
    return plain_format(path).plain is read_text_lines


def recognise(path: Path) -> Format:
    peek = Peek(path)
    return next(own for own in FORMATS.values() if own.recognises(peek))


def plain_format(path: Path) -> Format:
    """The format of a file that is wanted for its text."""
    if (found := recognise(path)).plain is None:
        raise WordClassesError(f"{path} is {found.title}, not plain text. {found.advice}")
    return found


def labelled_format(source: Source, name: str | None = None) -> Format:
    """The format that is named, or else that of the file. Any table of tokens is "columns"."""
    if name is not None:
        check_choice("format", name, LABELLED)
    found = FORMATS[name] if name else recognise(source.path)
    if found.labelled is None:
        raise WordClassesError(
            f"{source.path} is {found.title}. {found.advice} The formats of labelled data are:"
            f" {', '.join(LABELLED)}.".replace("  ", " ")
        )
    renamed = source.columns and found in _TREEBANKS
    return FORMATS["columns"] if renamed or found.labelled is read_columns else found
