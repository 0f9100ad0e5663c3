"""A word's possible lemmas, from the words and lemmas of the training data."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from spacy_wordclasses.tasks.morphology.edit_trees import IDENTITY, Tree, apply_tree, build_tree

_CASINGS = (str.lower, str, str.capitalize)
_LOWER, _KEPT, _TITLE = range(3)
_SUFFIX_CHARS = 6
_CANDIDATES, _TRIES = 6, 20
_WELL_KNOWN = 10  # a word seen this often has only the lemmas that it was seen with

Entry = tuple[str, str, int, int, int]  # word, lemma, lemma class, coarse tag, count


def _casing(word: str, lemma: str) -> int:
    if word == word.lower() or lemma == lemma.lower():
        return _LOWER
    return _TITLE if word.isupper() and lemma.istitle() else _KEPT


class Lexicon:
    """A lemma class is a change of letter case and then an edit tree.

    Attributes:
        classes: Each lemma class. The first two only lower the case and only keep it.
        entries: What the training data showed.
    """

    def __init__(self, classes: list[tuple[int, Tree]], entries: list[Entry]) -> None:
        self.classes, self.entries = classes, entries
        self._seen: dict[str, list[Entry]] = defaultdict(list)
        self._forms: dict[str, list[Entry]] = defaultdict(list)
        self._by_suffix: dict[str, list[int]] = defaultdict(list)
        for entry in entries:
            word, lemma, number, _, _ = entry
            lower = word.lower()
            self._seen[lower].append(entry)
            self._forms[lemma].append(entry)
            for size in range(1, min(len(lower), _SUFFIX_CHARS) + 1):
                self._by_suffix[lower[-size:]].append(number)
        self._ranked: dict[str, list[int]] = {}

    @classmethod
    def of(cls, counts: Mapping[tuple[str, str, int], int]) -> "Lexicon":
        """From how often each word had each lemma and coarse tag."""
        classes: dict[Any, int] = {(_LOWER, IDENTITY): 0, (_KEPT, IDENTITY): 1}
        entries = []
        for (word, lemma, tag), count in sorted(counts.items()):
            casing = _casing(word, lemma)
            edit = casing, build_tree(_CASINGS[casing](word), lemma)
            entries.append((word, lemma, classes.setdefault(edit, len(classes)), tag, count))
        return cls(list(classes), entries)

    def _by_likeness(self, lower: str) -> Iterator[int]:
        """The classes of words that end as this one does: longest ending, then commonest, first."""
        for size in range(min(len(lower), _SUFFIX_CHARS), 0, -1):
            if (suffix := lower[-size:]) in self._by_suffix:
                if suffix not in self._ranked:
                    common = Counter(self._by_suffix[suffix]).most_common(_TRIES)
                    self._ranked[suffix] = [number for number, _ in common]
                yield from self._ranked[suffix]

    def candidates(self, word: str) -> dict[str, int]:
        """Each possible lemma and its class. There is always one, and none is empty."""
        lower, found = word.lower(), dict[str, int]()
        seen = self._seen.get(lower, [])
        for other, lemma, number, _, _ in seen:
            if other == word:
                found.setdefault(lemma, number)
        if sum(entry[4] for entry in seen if entry[0] == word) >= _WELL_KNOWN:
            return found
        for _, lemma, number, _, _ in seen:
            found.setdefault(lemma, number)
        found.setdefault(lower, 0)
        found.setdefault(word, 1)
        tried = {0, 1}
        for number in self._by_likeness(lower):
            if number not in tried:
                tried.add(number)
                casing, tree = self.classes[number]
                applies = casing == _LOWER or word != lower
                if applies and (guess := apply_tree(tree, _CASINGS[casing](word))):
                    found.setdefault(guess, number)
                if len(found) >= _CANDIDATES or len(tried) >= _TRIES:
                    break
        return found

    def other_tags(self, lemma: str, word: str) -> int:
        """A bit for each coarse tag that `lemma` had as another word than `word`."""
        tags = 0
        for other, _, _, tag, _ in self._forms.get(lemma, ()):
            if other != word:
                tags |= 1 << tag % 63
        return tags
