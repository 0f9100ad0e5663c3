"""Which line breaks end a sentence, and which only wrap it."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# Wrapped text has lines of about one width, in characters, with several words each.
_WIDTHS, _LEAST_TOKENS, _SLACK = range(25, 135), 5, 0.85
WIDEST_LINE = _WIDTHS[-1]
_MARKER = re.compile(r"[-–—•*·◦▪‣●]|\(?(\d{1,2}|[a-z])[.)]")
_MARKER_TOKENS = 3


class Words(NamedTuple):
    """For each token that is not whitespace: its characters in its Doc, and what it is."""

    starts: np.ndarray
    ends: np.ndarray
    is_lower: np.ndarray
    is_comma: np.ndarray
    is_joined: np.ndarray  # to the next token, with no space


def count_line_breaks(whitespace: str) -> int:
    """A page or paragraph separator counts as a blank line."""
    return len(f"{whitespace}.".splitlines()) - 1 + any(c in whitespace for c in "\f\u2029")


def _hard_breaks(words: Words, lines: list[int]) -> Iterator[int]:
    """`lines` has the first token of each line of one paragraph, and last its end."""
    widths = [words.ends[last - 1] - words.starts[first] for first, last in pairwise(lines)]
    widest, is_full = max(widths), []
    for width, first, following in zip(widths, lines, lines[1:-1], strict=False):
        last = following
        while words.is_joined[last] and last + 1 < lines[-1] and last < following + _LEAST_TOKENS:
            last += 1
        needed = width + 1 + words.ends[last] - words.starts[following]
        is_full.append(needed > _SLACK * widest and following - first >= _LEAST_TOKENS)
    is_wrapped = widest in _WIDTHS and 2 * sum(is_full) >= len(is_full)
    for full, following in zip(is_full, lines[1:], strict=False):
        runs_on = words.is_lower[following] and not words.is_lower[lines[0]]
        if not ((is_wrapped and full) or runs_on or words.is_comma[following - 1]):
            yield following


def hard_breaks(words: Words, paragraph_offsets: np.ndarray, line_starts: np.ndarray) -> list[int]:
    """Those of `line_starts` that follow a heading, an item of a list or the like.

    A line wraps if it is as full as the paragraph's others, ends in a comma, or is followed by a
    word in lower case.
    """
    paragraphs = np.searchsorted(paragraph_offsets, line_starts, "right") - 1
    distinct, firsts = np.unique(paragraphs, return_index=True)
    found: list[int] = []
    for paragraph, inner in zip(distinct, np.split(line_starts, firsts[1:]), strict=False):
        first, end = paragraph_offsets[paragraph : paragraph + 2].tolist()
        found += _hard_breaks(words, [first, *inner.tolist(), end])
    return found


def markers(
    words: Words, line_starts: np.ndarray, texts: Callable[[list[int]], list[str]]
) -> Iterator[tuple[int, int]]:
    """The first token and the end of each bullet, "1." or "b)" that begins a line with more on it.

    `line_starts` ends with the number of tokens.
    """
    firsts, ends = line_starts[:-1], line_starts[1:]
    is_short = words.ends[firsts] - words.starts[firsts] <= _MARKER_TOKENS
    for first, line_end in zip(firsts[is_short].tolist(), ends[is_short].tolist(), strict=True):
        end = first + 1
        while words.is_joined[end - 1] and end < min(first + _MARKER_TOKENS, line_end):
            end += 1
        is_alone = end < line_end and not words.is_joined[end - 1]
        if is_alone and _MARKER.fullmatch("".join(texts(list(range(first, end))))):
            yield first, end
