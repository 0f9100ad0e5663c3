"""Edit trees (Chrupała 2008): how to turn a form into its lemma, in a way that generalises.

A tree is a pair (old, new), which replaces exactly `old`, or (before, after, left, right): keep
all but the first `before` and last `after` characters, and edit those by the two subtrees.
"""

from difflib import SequenceMatcher
from typing import Any

Tree = tuple[Any, ...]
IDENTITY: Tree = (0, 0, ("", ""), ("", ""))
_MAX_CHARS = 100  # longer strings are replaced whole, which bounds the time and the depth


def build_tree(form: str, lemma: str) -> Tree:
    if form == lemma:
        return IDENTITY if form else ("", "")
    if not form or not lemma or max(len(form), len(lemma)) > _MAX_CHARS:
        return form, lemma
    i, j, size = SequenceMatcher(None, form, lemma, autojunk=False).find_longest_match()
    if not size:
        return form, lemma
    left, right = build_tree(form[:i], lemma[:j]), build_tree(form[i + size :], lemma[j + size :])
    return i, len(form) - i - size, left, right


def needed_ending(tree: Tree) -> str:
    """Every form that the tree fits ends so."""
    return tree[0] if len(tree) == 2 else needed_ending(tree[3])


def apply_tree(tree: Tree, form: str) -> str | None:
    """The lemma, or None if the tree does not fit the form."""
    if len(tree) == 2:
        return tree[1] if form == tree[0] else None
    before, after, left, right = tree
    end = len(form) - after
    if len(left) == 2 == len(right):  # the usual kind, with no further calls
        fits = end > before and form[end:] == right[0] and form[:before] == left[0]
        return left[1] + form[before:end] + right[1] if fits else None
    if end <= before or (ending := apply_tree(right, form[end:])) is None:
        return None
    beginning = apply_tree(left, form[:before])
    return None if beginning is None else beginning + form[before:end] + ending
