"""A batch of Docs as flat arrays."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from spacy.attrs import IDS
from spacy.pipeline import Sentencizer
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span, Token

from spacy_wordclasses.features import boundaries, layout
from spacy_wordclasses.features.boundaries import OUTSIDE
from spacy_wordclasses.features.lexemes import LEXICAL, read_lexemes
from spacy_wordclasses.support.arrays import KeyIndex, Ragged, offsets_of, owners_of
from spacy_wordclasses.support.errors import WordClassesError

# These are read from the Docs together, when the first is needed.
_ATTRIBUTES = (
    ("ORTH", "SENT_START", "SPACY", "IDX"),
    ("LEMMA", "POS", "TAG", "MORPH"),
    ("DEP", "HEAD"),
    ("ENT_IOB", "ENT_TYPE"),
)
_TOGETHER = {name: (names, [int(IDS[n]) for n in names]) for names in _ATTRIBUTES for name in names}
_SENT_START = [int(IDS["SENT_START"])]
_NO_MARKERS = np.zeros((0, 2), np.int64)
_COMMA = get_string_id(",")
_STOPS = KeyIndex(np.array([get_string_id(c) for c in Sentencizer.default_punct_chars], np.uint64))


class _Attributes(dict[str, np.ndarray]):
    """Columns over all the tokens of some Docs."""

    def __init__(self, docs: Sequence[Doc], doc_starts: np.ndarray) -> None:
        self._docs, self._doc_starts = docs, doc_starts

    def __missing__(self, name: str) -> np.ndarray:
        if name in LEXICAL:
            self.update(zip(LEXICAL, read_lexemes(self["ORTH"], self.texts), strict=True))
            return self[name]
        names, ids = _TOGETHER[name]
        table = np.concatenate([doc.to_array(ids) for doc in self._docs])  # type: ignore[arg-type]
        self.update(zip(names, table.reshape(-1, len(ids)).T.copy(), strict=True))
        return self[name]

    def texts(self, places: np.ndarray) -> list[str]:
        stores, orths = [doc.vocab.strings for doc in self._docs], self["ORTH"][places].tolist()
        owners = self._doc_starts[1:].searchsorted(places, "right").tolist()
        return [stores[owner][orth] for owner, orth in zip(owners, orths, strict=True)]


class Tokens:
    """The tokens of `docs` that are not whitespace, numbered from 0 across the batch.

    A blank line always ends a sentence. With `guess_sentences`, so do line breaks that do not just
    wrap it; and a Doc that has no sentence boundaries gets them after full stops, so that a model
    trained on sentences sees the same features in running text, unless not `at_stops`.

    Attributes:
        places: Each token's position among all the batch's tokens, whitespace included.
        has_spaces: Whether there is any whitespace.
        doc_starts: The first such position of each Doc, and the total.
        doc_offsets: The first token of each Doc, and the total.
        paragraph_offsets: Likewise for stretches between blank lines.
        sequence_offsets: Likewise for those within the Docs' own boundaries and their layout's.
        sentence_offsets: Likewise for sentences, those guessed from full stops included.
        markers: The first token and the end of each list item's bullet or number. With
            `at_stops`, it is a sequence of its own.
        restored: Which tokens are read in their usual letter case, if any are.
    """

    def __init__(
        self, docs: Sequence[Doc], *, guess_sentences: bool = True, at_stops: bool = True
    ) -> None:
        self.docs = docs
        self.doc_starts = np.fromiter(accumulate(map(len, docs), initial=0), np.int64)
        self._all, self._columns = _Attributes(docs, self.doc_starts), dict[str, np.ndarray]()
        self.places = (self._all["IS_SPACE"] == 0).nonzero()[0]
        self.has_spaces = len(self.places) < self.doc_starts[-1]
        self.orths = self.column("ORTH")
        self.doc_offsets = self.places.searchsorted(self.doc_starts)
        begins = np.zeros(len(self) + 1, bool)
        begins[self.doc_offsets] = True
        self.paragraph_offsets, self.markers = begins.nonzero()[0], _NO_MARKERS
        if self.has_spaces:
            line_breaks = self._line_breaks()
            begins |= line_breaks > 1
            self.paragraph_offsets = begins.nonzero()[0]
            if guess_sentences and line_breaks.any():
                self._break_at_lines(begins, line_breaks > 0)
            if at_stops:
                begins[self.markers[:, 1]] = True
        begins[self.places.searchsorted((self._all["SENT_START"] == 1).nonzero()[0])] = True
        self.sequence_offsets = begins.nonzero()[0]
        if guess_sentences and at_stops:
            is_split = [doc.has_annotation("SENT_START") for doc in docs]
            if not all(is_split) and len(starts := self.starts_after_stops()):
                begins[starts[~np.array(is_split)[self.doc_numbers[starts]]]] = True
        self.restored: np.ndarray | None = None
        self._set_sentences(begins)

    def _set_sentences(self, begins: np.ndarray) -> None:
        self.sentence_offsets = begins.nonzero()[0]
        bounds = boundaries.sentence_bounds(self.sentence_offsets)
        self.sentence_numbers, self.sentence_starts, self.sentence_ends = bounds

    def __len__(self) -> int:
        return len(self.places)

    def cut_at(self, positions: np.ndarray) -> Tokens:
        """A copy in which these tokens begin sentences too."""
        begins, tokens = np.zeros(len(self) + 1, bool), copy(self)
        begins[self.sentence_offsets] = begins[positions] = True
        tokens._set_sentences(begins)
        return tokens

    def _line_breaks(self) -> np.ndarray:
        """How many come before each token, and last after all of them."""
        spaces = np.flatnonzero(self._all["IS_SPACE"])
        _, firsts, spread = np.unique(self._all["ORTH"][spaces], True, True)
        counts = np.array(list(map(layout.count_line_breaks, self._all.texts(spaces[firsts]))))
        return np.bincount(np.searchsorted(self.places, spaces), counts[spread], len(self) + 1)

    def _break_at_lines(self, begins: np.ndarray, follows_break: np.ndarray) -> None:
        """Add to `begins` the lines that do not continue the one before. A list has two markers."""
        words, wrapped = self._layout_words(), np.flatnonzero(follows_break & ~begins)
        found = list(layout.markers(words, np.flatnonzero(follows_break | begins), self.texts))
        begins[layout.hard_breaks(words, self.paragraph_offsets, wrapped)] = True
        if found:
            firsts = np.array(found)[:, 0]
            paragraphs = np.searchsorted(self.paragraph_offsets, firsts, "right")
            docs = self.doc_numbers[firsts]
            is_item = np.bincount(paragraphs)[paragraphs] > 1
            is_item |= begins[firsts] & (np.bincount(docs)[docs] > 1)
            self.markers = np.array(found)[is_item]
            begins[firsts[is_item]] = True

    def _layout_words(self) -> layout.Words:
        starts, lengths = (self.column(name).astype(np.int64) for name in ("IDX", "LENGTH"))
        is_lower = self.column("IS_LOWER") != 0
        return layout.Words(starts, starts + lengths, is_lower, self.is_comma, ~self.spaced)

    @property
    def is_comma(self) -> np.ndarray:
        return self.orths == _COMMA

    @cached_property
    def spaced(self) -> np.ndarray:
        """For each token, whether whitespace or the end of its Doc follows."""
        return boundaries.spaced(self.column("SPACY"), self.places, self.doc_offsets)

    def _in_each_doc(self, holds: np.ndarray) -> np.ndarray:
        return np.diff(offsets_of(holds)[self.doc_offsets])

    def starts_after_stops(self) -> np.ndarray:
        """The first word after a full stop, with any quote or bracket that opens before it.

        In a Doc that has capitals, it must not be in lower case.
        """
        orths, lowers, is_punct, is_lower = map(
            self.column, ("ORTH", "LOWER", "IS_PUNCT", "IS_LOWER")
        )
        return boundaries.after_stops(
            orths, lowers, is_punct, is_lower, self.spaced, self.doc_offsets, _STOPS.slots
        )

    def column(self, attribute: str) -> np.ndarray:
        """One of `Doc.to_array`'s attributes."""
        if not self.has_spaces:
            return self._all[attribute]
        if attribute not in self._columns:
            self._columns[attribute] = self._all[attribute][self.places]
        return self._columns[attribute]

    def annotated(self, attribute: str) -> np.ndarray:
        """For each token, whether its Doc has the attribute anywhere."""
        return self._in_each_doc(self.column(attribute) != 0)[self.doc_numbers] > 0

    def write(self, values: dict[str, np.ndarray], *, overwrite: bool) -> None:
        """Set attributes of the tokens. Without `overwrite`, only those that are not yet set."""
        table = np.stack([self._all[name] for name in values], axis=1)
        new = np.stack(list(values.values()), axis=1)
        if "LEMMA" in values:  # a whitespace token is its own lemma
            lemmas = table[:, list(values).index("LEMMA")]
            np.copyto(lemmas, self._all["ORTH"], where=(lemmas == 0) & (self._all["IS_SPACE"] != 0))
        old = table[self.places]
        table[self.places] = np.where((new != 0) & (overwrite | (old == 0)), new, old)
        self._write_table(values, table)

    def _write_table(self, names: Iterable[str], table: np.ndarray) -> None:
        ids = [int(IDS[name]) for name in names]
        for doc, (first, last) in zip(self.docs, pairwise(self.doc_starts.tolist()), strict=True):
            doc.from_array(ids, table[first:last])  # type: ignore[arg-type]

    def write_entities(self, spans: np.ndarray, types: np.ndarray) -> None:
        """Add entities, as (start, end) and their types' keys. Any other unset token is outside."""
        table = np.stack([self._all["ENT_IOB"], self._all["ENT_TYPE"]], axis=1)
        boundaries.fill_entities(table, self.places, spans, types)
        self._write_table(("ENT_IOB", "ENT_TYPE"), table)

    def write_sentence_starts(self, positions: np.ndarray) -> None:
        """These tokens begin sentences and the others do not, where that is not yet set.

        Whitespace belongs to the sentence before it.
        """
        starts = self._all["SENT_START"].copy()
        boundaries.fill_starts(
            starts, self.places[positions], self._all["IS_SPACE"], self.doc_starts
        )
        for doc, (first, last) in zip(self.docs, pairwise(self.doc_starts.tolist()), strict=True):
            if not doc.has_annotation("DEP"):
                doc.from_array(_SENT_START, starts[first:last])  # type: ignore[arg-type]

    @cached_property
    def doc_numbers(self) -> np.ndarray:
        return owners_of(self.doc_offsets)

    @cached_property
    def doc_indices(self) -> np.ndarray:
        """Each token's `Token.i`."""
        return self.places - self.doc_starts[self.doc_numbers]

    def token(self, position: int) -> Token:
        return self.docs[self.doc_numbers[position]][self.doc_indices[position]]

    def spans(self, starts: np.ndarray, ends: np.ndarray) -> list[Span]:
        columns = (self.doc_numbers[starts], self.doc_indices[starts], self.doc_indices[ends - 1])
        rows = np.column_stack(columns).tolist()
        return [Span(self.docs[number], first, last + 1) for number, first, last in rows]

    def position(self, doc_numbers: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """The position of each `Token.i`, or of the next token that is not whitespace."""
        return np.searchsorted(self.places, self.doc_starts[doc_numbers] + indices)

    def position_of(self, token: Token) -> np.ndarray:
        """The position of a token of the first Doc, as an array of one."""
        if token.is_space:
            raise WordClassesError("Whitespace tokens have no features.")
        return np.searchsorted(self.places, [token.i])

    def texts(self, positions: Sequence[int] | np.ndarray) -> list[str]:
        return self._all.texts(self.places[positions])

    @cached_property
    def heads(self) -> np.ndarray:
        """Each token's head; OUTSIDE for a root, a head beyond a blank line, and OUTSIDE."""
        distances = self.column("HEAD").view(np.int64)
        numbers = np.full(self.doc_starts[-1], OUTSIDE)
        numbers[self.places] = np.arange(len(self))
        heads = np.where(distances, numbers[self.places + distances], OUTSIDE)
        paragraphs = owners_of(self.paragraph_offsets)
        return np.append(np.where(paragraphs[heads] == paragraphs, heads, OUTSIDE), OUTSIDE)

    @cached_property
    def children(self) -> Ragged:
        order = np.argsort(self.heads, kind="stable")
        return Ragged(np.searchsorted(self.heads[order], np.arange(len(self) + 1)), order)
