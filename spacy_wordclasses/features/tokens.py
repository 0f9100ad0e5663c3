"""A batch of Docs as flat arrays."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from spacy.attrs import IDS
from spacy.pipeline import Sentencizer
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token

from spacy_wordclasses.support.arrays import KeyIndex, Ragged, offsets_of
from spacy_wordclasses.support.errors import WordClassesError

OUTSIDE = -1  # in an array of token positions: beyond the sentence
# One call a Doc for all of these costs less than two calls for a few.
_ATTRIBUTES = (
    *("ORTH", "LOWER", "IDX", "IS_SPACE", "IS_PUNCT", "IS_LOWER", "SENT_START"),
    *("LEMMA", "POS", "TAG", "MORPH", "DEP", "HEAD", "ENT_IOB", "ENT_TYPE"),
)
_ATTRIBUTE_IDS = [int(IDS[name]) for name in _ATTRIBUTES]
_STOPS = KeyIndex(np.array([get_string_id(c) for c in Sentencizer.default_punct_chars], np.uint64))


class Tokens:
    """The tokens of `docs` that are not whitespace, numbered from 0 across the batch.

    With `guess_sentences`, a Doc that has no sentence boundaries gets them after full stops, so
    that a model trained on sentences sees the same features in running text.

    Attributes:
        places: Each token's position among all the batch's tokens, whitespace included.
        doc_starts: The first such position of each Doc, and the total.
        doc_offsets: The first token of each Doc, and the total.
        sequence_offsets: Likewise for stretches within the Docs' own boundaries.
        sentence_offsets: Likewise for sentences, guessed ones included.
    """

    def __init__(self, docs: Sequence[Doc], *, guess_sentences: bool = True) -> None:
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
        begins[np.searchsorted(self.places, np.flatnonzero(self._all["SENT_START"] == 1))] = True
        self.sequence_offsets = np.flatnonzero(begins)
        if guess_sentences:
            begins[self._guessed_starts()] = True
        self.sentence_offsets = np.flatnonzero(begins)
        self.sentence_numbers = np.cumsum(begins[:-1]) - 1
        # One more entry, for OUTSIDE: its sentence is empty.
        self.sentence_starts = np.append(self.sentence_offsets[self.sentence_numbers], 0)
        self.sentence_ends = np.append(self.sentence_offsets[self.sentence_numbers + 1], 0)

    def __len__(self) -> int:
        return len(self.places)

    def _guessed_starts(self) -> np.ndarray:
        """The first word after a full stop, unless it is in lower case."""
        words = np.flatnonzero(self.column("IS_PUNCT") == 0)
        stops, docs = np.cumsum(_STOPS.find(self.orths) >= 0)[words], self.doc_numbers[words]
        starts = words[1:][(stops[1:] > stops[:-1]) & (docs[1:] == docs[:-1])]
        if not len(starts):
            return starts
        marked = np.array([doc.has_annotation("SENT_START") for doc in self.docs])
        return starts[~marked[self.doc_numbers[starts]] & (self.column("IS_LOWER")[starts] == 0)]

    def column(self, attribute: str) -> np.ndarray:
        """One of `Doc.to_array`'s attributes."""
        if attribute not in self._columns:
            self._columns[attribute] = self._all[attribute][self.places]
        return self._columns[attribute]

    def annotated(self, attribute: str) -> np.ndarray:
        """For each token, whether its Doc has the attribute anywhere."""
        running = offsets_of(self.column(attribute) != 0)[self.doc_offsets]
        return (running[1:] > running[:-1])[self.doc_numbers]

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

    @cached_property
    def doc_numbers(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.docs)), np.diff(self.doc_offsets))

    @cached_property
    def doc_indices(self) -> np.ndarray:
        """Each token's `Token.i`."""
        return self.places - self.doc_starts[self.doc_numbers]

    def token(self, position: int) -> Token:
        return self.docs[self.doc_numbers[position]][self.doc_indices[position]]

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
        """Each token's head; OUTSIDE for a root, and for OUTSIDE itself."""
        distances = self.column("HEAD").view(np.int64)
        numbers = np.full(self.doc_starts[-1], OUTSIDE)
        numbers[self.places] = np.arange(len(self))
        return np.append(np.where(distances, numbers[self.places + distances], OUTSIDE), OUTSIDE)

    @cached_property
    def children(self) -> Ragged:
        order = np.argsort(self.heads, kind="stable")
        return Ragged(np.searchsorted(self.heads[order], np.arange(len(self) + 1)), order)
