"""spaCy's attributes that depend on a word's text alone, worked out once a word.

`Doc.to_array` takes longer for each of them than this does for all.
"""

from collections.abc import Callable

import numpy as np
from spacy.lang.lex_attrs import is_punct
from spacy.strings import get_string_id

from spacy_wordclasses.features.known_words import KnownWords
from spacy_wordclasses.support.arrays import GrowingArray

LEXICAL: dict[str, Callable[[str], int]] = {
    "LOWER": lambda text: get_string_id(text.lower()),
    "LENGTH": len,
    "IS_SPACE": str.isspace,
    "IS_PUNCT": is_punct,
    "IS_ALPHA": str.isalpha,
    "IS_LOWER": str.islower,
    "IS_UPPER": str.isupper,
}


class _Lexemes(KnownWords):
    def _forget(self) -> None:
        super()._forget()
        self._values = GrowingArray(np.uint64)

    def read(self, orths: np.ndarray, texts_at: Callable[[np.ndarray], list[str]]) -> np.ndarray:
        """LEXICAL x tokens. `texts_at` gives the texts of some of the tokens."""
        with self._numbered(orths) as (rows, new):
            if len(new):
                texts = texts_at(new)
                values = [list(map(function, texts)) for function in LEXICAL.values()]
                self._values.extend(np.array(values, np.uint64).T)
            return self._values.array.reshape(-1, len(LEXICAL)).take(rows, axis=0).T.copy()


read_lexemes = _Lexemes().read
