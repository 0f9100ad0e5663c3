"""A batch of Docs as flat arrays."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise

import numpy as np
from spacy.attrs import IDS
from spacy.pipeline import Sentencizer
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span, Token

from spacy_wordclasses.features import layout
from spacy_wordclasses.support.arrays import KeyIndex, Ragged, offsets_of, owners_of
from spacy_wordclasses.support.errors import WordClassesError

OUTSIDE = -1  # in an array of token positions: beyond the sentence
# One call a Doc for all of these costs less than two calls for a few.
_ATTRIBUTES = (
    *("ORTH", "LOWER", "IDX", "IS_SPACE", "IS_PUNCT", "IS_LOWER", "SENT_START"),
    *("LENGTH", "SPACY", "IS_UPPER", "IS_ALPHA"),
    *("LEMMA", "POS", "TAG", "MORPH", "DEP", "HEAD", "ENT_IOB", "ENT_TYPE"),
)
_ATTRIBUTE_IDS = [int(IDS[name]) for name in _ATTRIBUTES]
_SENT_START = [int(IDS["SENT_START"])]
_COMMA = get_string_id(",")
_STOPS = KeyIndex(np.array([get_string_id(c) for c in Sentencizer.default_punct_chars], np.uint64))


class Tokens:
    """The tokens of `docs` that are not whitespace, numbered from 0 across the batch.

    A blank line always ends a sentence. With `guess_sentences`, so do line breaks that do not just
    wrap it; and a Doc that has no sentence boundaries gets them after full stops, so that a model
    trained on sentences sees the same features in running text, unless not `at_stops`.

    Attributes:
        places: Each token's position among all the batch's tokens, whitespace included.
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
        self.doc_starts = offsets_of(np.array([len(doc) for doc in docs], np.int64))
        table = np.concatenate([doc.to_array(_ATTRIBUTE_IDS) for doc in docs])  # type: ignore[arg-type]
        self._all = dict(zip(_ATTRIBUTES, table.T, strict=True))
        self._columns: dict[str, np.ndarray] = {}
        self.places = np.flatnonzero(self._all["IS_SPACE"] == 0)
        self.orths = self.column("ORTH")
        self.doc_offsets = np.searchsorted(self.places, self.doc_starts)
        begins = np.zeros(len(self) + 1, bool)
        begins[self.doc_offsets] = True
        line_breaks = self._line_breaks()
        begins |= line_breaks > 1
        self.paragraph_offsets = np.flatnonzero(begins)
        self.markers = np.zeros((0, 2), np.int64)
        if guess_sentences and line_breaks.any():
            self._break_at_lines(begins, line_breaks > 0)
        if at_stops:
            begins[self.markers[:, 1]] = True
        begins[np.searchsorted(self.places, np.flatnonzero(self._all["SENT_START"] == 1))] = True
        self.sequence_offsets = np.flatnonzero(begins)
        if guess_sentences and at_stops and len(starts := self.starts_after_stops()):
            begins[starts[~self._is_split[self.doc_numbers[starts]]]] = True
        self.restored: np.ndarray | None = None
        self._set_sentences(begins)

    def _set_sentences(self, begins: np.ndarray) -> None:
        self.sentence_offsets = np.flatnonzero(begins)
        self.sentence_numbers = np.cumsum(begins[:-1]) - 1
        # One more entry, for OUTSIDE: its sentence is empty.
        self.sentence_starts = np.append(self.sentence_offsets[self.sentence_numbers], 0)
        self.sentence_ends = np.append(self.sentence_offsets[self.sentence_numbers + 1], 0)

    def __len__(self) -> int:
        return len(self.places)

    def cut_at(self, positions: np.ndarray) -> "Tokens":
        """A copy in which these tokens begin sentences too."""
        begins, tokens = np.zeros(len(self) + 1, bool), copy(self)
        begins[self.sentence_offsets] = begins[positions] = True
        tokens._set_sentences(begins)
        return tokens

    def _line_breaks(self) -> np.ndarray:
        """How many come before each token, and last after all of them."""
        spaces = np.flatnonzero(self._all["IS_SPACE"])
        if not len(spaces):
            return np.zeros(len(self) + 1)
        orths, firsts, spread = np.unique(self._all["ORTH"][spaces], True, True)
        owners = np.searchsorted(self.doc_starts, spaces[firsts], "right") - 1
        texts = (self.docs[n].vocab.strings[o] for n, o in zip(owners, orths.tolist(), strict=True))
        counts = np.array(list(map(layout.count_line_breaks, texts)))[spread]
        return np.bincount(np.searchsorted(self.places, spaces), counts, len(self) + 1)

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
        spaced = (self.column("SPACY") != 0) | (np.diff(self.places, append=-1) != 1)
        spaced[self.doc_offsets[self.doc_offsets > 0] - 1] = True
        return spaced

    def _in_each_doc(self, holds: np.ndarray) -> np.ndarray:
        return np.diff(offsets_of(holds)[self.doc_offsets])

    @cached_property
    def _is_split(self) -> np.ndarray:
        """For each Doc, whether it has sentence boundaries of its own."""
        return np.array([doc.has_annotation("SENT_START") for doc in self.docs])

    def starts_after_stops(self) -> np.ndarray:
        """The first word after a full stop, with any quote or bracket that opens before it.

        In a Doc that has capitals, it must not be in lower case.
        """
        words = np.flatnonzero(self.column("IS_PUNCT") == 0)
        is_stop = _STOPS.find(self.orths) >= 0
        stops, docs = np.cumsum(is_stop)[words], self.doc_numbers[words]
        starts = words[1:][(stops[1:] > stops[:-1]) & (docs[1:] == docs[:-1])]
        if not len(starts):
            return starts
        has_capitals = self._in_each_doc(self.orths != self.column("LOWER")) > 0
        is_lower = self.column("IS_LOWER")[starts] != 0
        starts = starts[~(is_lower & has_capitals[self.doc_numbers[starts]])]
        return starts - (~self.spaced[starts - 1] & ~is_stop[starts - 1] & self.spaced[starts - 2])

    def column(self, attribute: str) -> np.ndarray:
        """One of `Doc.to_array`'s attributes."""
        if attribute not in self._columns:
            self._columns[attribute] = self._all[attribute][self.places]
        return self._columns[attribute]

    def annotated(self, attribute: str) -> np.ndarray:
        """For each token, whether its Doc has the attribute anywhere."""
        return self._in_each_doc(self.column(attribute) != 0)[self.doc_numbers] > 0

    def write(self, values: dict[str, np.ndarray], *, overwrite: bool) -> None:
        """Set attributes of the tokens. Without `overwrite`, only those that are not yet set."""
        names: list[int | str] = list(values)
        table = np.stack([self._all[name] for name in values], axis=1)
        new = np.stack(list(values.values()), axis=1)
        if "LEMMA" in values:  # a whitespace token is its own lemma
            lemmas = table[:, names.index("LEMMA")]
            np.copyto(lemmas, self._all["ORTH"], where=(lemmas == 0) & (self._all["IS_SPACE"] != 0))
        old = table[self.places]
        table[self.places] = np.where((new != 0) & (overwrite | (old == 0)), new, old)
        for doc, part in zip(self.docs, np.split(table, self.doc_starts[1:-1]), strict=True):
            doc.from_array(names, part)  # type: ignore[arg-type]

    def write_sentence_starts(self, positions: np.ndarray) -> None:
        """These tokens begin sentences and the others do not, where that is not yet set.

        Whitespace belongs to the sentence before it.
        """
        new = np.full(self.doc_starts[-1] + 1, -1)
        new[self.places[positions]] = 1
        new[self.places[self.doc_offsets[:-1][np.diff(self.doc_offsets) > 0]]] = -1
        new[self.doc_starts] = 1
        old = self._all["SENT_START"]
        starts = np.where(old != 0, old, new[:-1].view(np.uint64))
        for doc, (first, last) in zip(self.docs, pairwise(self.doc_starts.tolist()), strict=True):
            if not doc.has_annotation("DEP"):
                doc.from_array(_SENT_START, starts[first:last])  # type: ignore[arg-type]

    @cached_property
    def doc_numbers(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.docs)), np.diff(self.doc_offsets))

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
        stores = [doc.vocab.strings for doc in self.docs]
        owners, orths = self.doc_numbers[positions].tolist(), self.orths[positions].tolist()
        return [stores[owner][orth] for owner, orth in zip(owners, orths, strict=True)]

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
