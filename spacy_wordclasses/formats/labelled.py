"""Labelled files as Docs, with an account of what was understood."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.formats.doc_relations import get_relations
from spacy_wordclasses.formats.docs import make_doc
from spacy_wordclasses.formats.files import labelled_files
from spacy_wordclasses.formats.layout import role_of
from spacy_wordclasses.formats.offsets import check_offsets, tidy_entities
from spacy_wordclasses.formats.records import Record, Source
from spacy_wordclasses.formats.table import Format, labelled_format
from spacy_wordclasses.formats.tags import commonest_spellings
from spacy_wordclasses.storage.inputs import Shard
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import printable
from spacy_wordclasses.support.wording import counted

_FEW_EMPTY, _MOST_EMPTY_SHARE = 5, 0.05  # of a file's tokens
_SHOWN_TOKENS, _SHOWN_LABELS = 40, 100


class Labelled(NamedTuple):
    """What a collection of files held.

    Attributes:
        formats: Each format that was found, with its columns.
        skipped: How many of each kind of thing were left out.
    """

    name: str
    docs: list[Doc]
    formats: list[str]
    skipped: Counter[str]

    def skipped_line(self) -> str:
        return "; ".join(f"{kind}: {count:,}" for kind, count in self.skipped.items())

    def brief_account(self) -> str:
        skipped = f" Skipped: {self.skipped_line()}." if self.skipped else ""
        return f"{self.name}: {counted(len(self.docs), 'record')}.{skipped}"

    def account(self) -> str:
        return "\n".join(map(printable, self._account()))

    def _account(self) -> Iterator[str]:
        docs = self.docs
        yield f"{self.name}: {'; '.join(self.formats)}."
        yield f"  Records: {len(docs):,}. Tokens: {sum(map(len, docs)):,}."
        yield f"  The first: {_shown(docs[0])}"
        if not docs[0].ents and (first := next((doc for doc in docs if doc.ents), None)):
            yield f"  The first with entities: {_shown(first)}"
        counts = {
            "Entities": Counter(ent.label_ for doc in docs for ent in doc.ents),
            "Relations": Counter(r["label"] for doc in docs for r in get_relations(doc)),
            "Tags": Counter(filter(None, (t.pos_ or t.tag_ for doc in docs for t in doc))),
        }
        for title, own in counts.items():
            if own:
                listed = ", ".join(f"{label} {n:,}" for label, n in own.most_common(_SHOWN_LABELS))
                yield f"  {title}: {listed}{', and more' * (len(own) > _SHOWN_LABELS)}."
        if any(doc.has_annotation("LEMMA") for doc in docs):
            yield "  It has lemmas."
        yield f"  Skipped: {self.skipped_line() or 'nothing'}."


def _shown(doc: Doc) -> str:
    """Its beginning, with each entity in brackets."""
    words = [token.text for token in doc]
    for ent in doc.ents:
        words[ent.start] = f"[{words[ent.start]}"
        words[ent.end - 1] += f"]({ent.label_})"
    return " ".join(" ".join(words[:_SHOWN_TOKENS]).split()) + " ..." * (len(doc) > _SHOWN_TOKENS)


def _column_names(columns: str | Sequence[str] | None) -> list[str] | None:
    names = [
        name.strip() for name in (columns.split(",") if isinstance(columns, str) else columns or ())
    ]
    if unknown := [name for name in names if name != "_" and not role_of(name)]:
        raise WordClassesError(
            f"`columns` has {unknown[0]!r}. Use form, ner, tag, lemma, pos, feats, sentence or id,"
            " and _ for a column to pass over."
        )
    return names or None


def _check_empty_tokens(source: Source, records: list[Record]) -> None:
    rows = [row for r in records if r.lines for row in zip(r.lines, r.words or (), strict=False)]
    empty = [line for line, word in rows if not word.strip()]
    if len(empty) > max(_FEW_EMPTY, _MOST_EMPTY_SHARE * len(rows)):
        raise source.error(empty[0], f"the token is empty, as are {len(empty):,} of {len(rows):,}.")


def _unify_labels(records: list[Record]) -> None:
    entities = commonest_spellings(e.label for record in records for e in record.entities or ())
    relations = commonest_spellings(r.label for record in records for r in record.relations or ())
    for record in records:
        if record.entities:
            record.entities = [e._replace(label=entities[e.label]) for e in record.entities]
        if record.relations:
            record.relations = [r._replace(label=relations[r.label]) for r in record.relations]


def _tidy(files: list[tuple[Source, Format, list[Record]]]) -> None:
    """The files are judged together, because a tool may write one for each document."""
    records = [record for _, _, own in files for record in own]
    texts = [(s, f, r) for s, f, own in files for r in own if r.words is None]
    check_offsets([(source, record) for source, own, record in texts if own.counts_characters])
    _unify_labels(records)
    has_relations = any(record.relations for record in records)
    for source, own, record in texts:
        tidy_entities(source, record)
        if not (has_relations or own.states_relations):
            record.relations = None


def read_data(
    path: PathLike | list[Path],
    nlp: Language,
    *,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    tag_column: int | None = None,
) -> Labelled:
    """A labelled file, or a folder or list of them.

    Args:
        format: One of `table.LABELLED`. By default, each file's suffix and content tell.
        columns: The names of a table's columns, in a list or parted by commas.
        tag_column: The column of entity tags, from 1.
    """
    files, names = [], _column_names(columns)
    paths = path if isinstance(path, list) else [path]
    name = ", ".join(map(str, paths[:3])) + ", ..." * (len(paths) > 3)
    for file in labelled_files(paths):
        source = Source(Shard(file), names, tag_column, vocab=nlp.vocab)
        found = labelled_format(source, format)
        assert found.labelled
        records = list(found.labelled(source))
        _check_empty_tokens(source, records)
        files.append((source, found, records))
    _tidy(files)
    made = [make_doc(source, record, nlp) for source, _, own in files for record in own]
    docs = [doc for doc in made if any(not token.is_space for token in doc)]
    skipped = sum(
        (source.skipped for source, _, _ in files),
        Counter({"empty records": len(made) - len(docs)}),
    )
    formats = (own.title + f" ({source.layout})" * bool(source.layout) for source, own, _ in files)
    data = Labelled(name, docs, list(dict.fromkeys(formats)), skipped)
    if not docs:
        raise WordClassesError(
            f"{name} holds no sentences. Skipped: {data.skipped_line() or 'nothing'}."
        )
    return data


def read_labelled(path: PathLike, nlp: Language, **options: Any) -> list[Doc]:
    """The Docs of `read_data`."""
    return read_data(path, nlp, **options).docs
