"""spaCy's tokenizer, applied to many separate chunks of text at a time.

Worker processes import this module, so it needs no kernels.
"""

import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cache
from itertools import pairwise, product
from typing import Any

import numpy as np
lazy import spacy
lazy from spacy.language import Language
lazy from spacy.tokenizer import Tokenizer
lazy from spacy.vocab import Vocab

from spacy_wordclasses.formats.unlabelled import TOKEN_END
from spacy_wordclasses.support.errors import WordClassesError

_PIECE_CHARS = 10_000  # Sudachi, for Japanese, refuses more than 49,149 bytes
_REMEMBERED_STRINGS = 30_000
_PATTERNS = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")
# Leaving a memory zone frees the strings of every thread, so one at a time uses the tokenizers.
# They hold the GIL anyway.
_IN_USE = threading.RLock()


def blank(lang: str) -> Language:
    try:
        return spacy.blank(lang)
    except ImportError as error:
        raise WordClassesError(
            f"spaCy cannot load the language {lang!r}. Give one of its codes, or xx for a language"
            f" that it does not know. {error}"
        ) from error


@cache
def _tokenizer(lang: str) -> Any:
    nlp: Any = blank(lang)
    nlp.vocab.lex_attr_getters = {}  # only the tokens' text is needed
    return nlp.tokenizer


def word_lists(lang: str, items: Iterable[Any]) -> Iterator[list[str]]:
    """The tokens of each text, token list or Doc."""
    for number, item in enumerate(items, 1):
        if not isinstance(item, Iterable):
            raise WordClassesError(f"Item {number} is {item!r}, not a text, tokens or a Doc.")
        yield _words(lang, str(item)) if isinstance(item, str) else list(map(str, item))


def _words(lang: str, text: str) -> list[str]:
    """The tokenizer remembers the first words that it meets, for speed, and no later ones."""
    with _IN_USE:
        tokenizer = _tokenizer(lang)
        is_full = len(tokenizer.vocab.strings) > _REMEMBERED_STRINGS
        with tokenizer.vocab.memory_zone() if is_full else nullcontext():
            return [token.text for token in tokenizer(unicodedata.normalize("NFC", text))]


def splits_on_spaces(lang: str) -> bool:
    return type(_tokenizer(lang)) is Tokenizer


def rules_text(lang: str) -> str:
    """The tokenizer's special cases and patterns, one a line."""
    tokenizer = _tokenizer(lang)
    methods = filter(None, (getattr(tokenizer, name) for name in _PATTERNS))
    return "\n".join([*(tokenizer.rules or ()), *(m.__self__.pattern for m in methods), ""])


@cache
def seams(lang: str) -> set[tuple[str, str]]:
    """Pairs of tokens whose chunks must be tokenized together when a space parts them.

    spaCy matches its special cases over the tokens that the affix rules give, across spaces.
    Such a match can join two chunks ("EE. UU."), or outbid a match within one.
    """
    full = _tokenizer(lang)
    plain = Tokenizer(Vocab(), **{name: getattr(full, name) for name in _PATTERNS})
    patterns = {rule: [token.text for token in plain(rule)] for rule in full.rules or {}}
    starts, ends = defaultdict(set), defaultdict(set)
    for rule, pattern in patterns.items():
        words = _words(lang, rule)
        starts[pattern[0]].add(words[0])
        ends[pattern[-1]].add(words[-1])
    inner = {pair for pattern in patterns.values() for pair in pairwise(pattern)}
    return {pair for a, b in inner for pair in product(ends[a] | {a}, starts[b] | {b})}


def _pieces(line: str) -> list[str]:
    """A long line cut up after full stops or spaces."""
    pieces, start = [], 0
    while len(line) - start > _PIECE_CHARS:
        end = start + _PIECE_CHARS
        end = max(line.rfind(mark, start, end) for mark in "。！？ ") + 1 or end
        pieces.append(line[start:end])
        start = end
    return [*pieces, line[start:]]


def tokenize(lang: str, text: str) -> str:
    """Tokenize each line by itself, into a line in which TOKEN_END follows each token.

    Whitespace tokens are left out.
    """
    tokenizer = _tokenizer(lang)
    strings = tokenizer.vocab.strings
    with _IN_USE, tokenizer.vocab.memory_zone():
        if splits_on_spaces(lang):
            orths = tokenizer(text).to_array("ORTH")
        else:
            ids = []
            for line in text.split("\n")[:-1]:
                ids += [token.orth for piece in _pieces(line) for token in tokenizer(piece)]
                ids.append(strings.add("\n"))
            orths = np.array(ids, np.uint64)
        distinct, tokens = np.unique(orths, return_inverse=True)
        words = [strings[orth] for orth in distinct.tolist()]
    pieces = ["\n" * word.count("\n") if word.isspace() else word + TOKEN_END for word in words]
    return "".join(map(pieces.__getitem__, tokens.tolist()))
