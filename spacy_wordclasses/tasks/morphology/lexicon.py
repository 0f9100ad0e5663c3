"""A word's possible lemmas, from the words and lemmas of the training data."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from spacy_wordclasses.tasks.morphology.edit_trees import (
    IDENTITY,
    Tree,
    apply_tree,
    build_tree,
    needed_ending,
)

_LOWER, _KEPT, _TITLE = range(3)
_SUFFIX_CHARS, _PLAIN_CLASSES = 6, 2
_CANDIDATES, _TRIES = 6, 20
_WELL_KNOWN = 10  # a word seen this often has only the lemmas that it was seen with

Entry = tuple[str, str, int, int, int]  # word, lemma, lemma class, coarse tag, count


def _lower(word: str) -> str:
    """`str.lower` leaves the dot of "İ" behind, as a combining mark that no lemma has."""
    return word.lower().replace("i\N{COMBINING DOT ABOVE}", "i")


_CASINGS = (_lower, str, str.capitalize)


def _casing(word: str, lemma: str) -> int:
    if word == word.lower() or lemma == lemma.lower():
        return _LOWER
    return _TITLE if word.isupper() and lemma.istitle() else _KEPT


def _as_tuples(saved: Any) -> Any:
    return tuple(map(_as_tuples, saved)) if isinstance(saved, list | tuple) else saved


class Lexicon:
    """A lemma class is a change of letter case and then an edit tree.

    Attributes:
        classes: Each lemma class. The first two only lower the case and only keep it.
    """

    def __init__(self, classes: Iterable[Any] = (), entries: Iterable[Entry] = ()) -> None:
        self.classes: list[tuple[int, Tree]] = [(_LOWER, IDENTITY), (_KEPT, IDENTITY)]
        self.classes[2:] = map(_as_tuples, list(classes)[2:])
        self._class_numbers = {edit: number for number, edit in enumerate(self.classes)}
        self._endings = [needed_ending(tree) for _, tree in self.classes]
        self._counts: Counter[tuple[str, str, int, int]] = Counter()
        self._word_counts: Counter[str] = Counter()
        self._seen: dict[str, list[tuple[str, str, int]]] = defaultdict(list)
        self._forms: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._by_suffix: dict[str, list[int]] = defaultdict(list)
        self._ranked: dict[str, list[int]] = {}
        for entry in entries:
            self._enter(*entry)

    def __len__(self) -> int:
        return len(self._counts)

    @property
    def entries(self) -> list[Entry]:
        return [(*analysis, count) for analysis, count in self._counts.items()]

    def add(self, counts: Mapping[tuple[str, str, int], int]) -> None:
        """From how often each word had each lemma and coarse tag."""
        for (word, lemma, tag), count in sorted(counts.items()):
            casing = _casing(word, lemma)
            edit = casing, build_tree(_CASINGS[casing](word), lemma)
            if edit not in self._class_numbers:
                self._class_numbers[edit] = len(self.classes)
                self.classes.append(edit)
                self._endings.append(needed_ending(edit[1]))
            self._enter(word, lemma, self._class_numbers[edit], tag, count)
        self._ranked = {}

    def _enter(self, word: str, lemma: str, number: int, tag: int, count: int) -> None:
        if (word, lemma, number, tag) not in self._counts:
            lower = _lower(word)
            self._seen[lower].append((word, lemma, number))
            self._forms[lemma].append((word, tag))
            for size in range(1, min(len(lower), _SUFFIX_CHARS) + 1):
                self._by_suffix[lower[-size:]].append(number)
        self._counts[word, lemma, number, tag] += count
        self._word_counts[word] += count

    def _by_likeness(self, ending: str) -> list[int]:
        """The classes of words that end so: longest ending, then commonest, first."""
        while ending and ending not in self._by_suffix:
            ending = ending[1:]
        if ending and ending not in self._ranked:
            common = [number for number, _ in Counter(self._by_suffix[ending]).most_common(_TRIES)]
            edits = dict.fromkeys(common + self._by_likeness(ending[1:]))
            self._ranked[ending] = [n for n in edits if n >= _PLAIN_CLASSES][
                : _TRIES - _PLAIN_CLASSES
            ]
        return self._ranked.get(ending, [])

    def candidates(self, word: str) -> dict[str, int]:
        """Each possible lemma and its class. There is always one, and none is empty."""
        lower, found = _lower(word), dict[str, int]()
        seen = self._seen.get(lower, [])
        for other, lemma, number in seen:
            if other == word:
                found.setdefault(lemma, number)
        if self._word_counts.get(word, 0) >= _WELL_KNOWN:
            return found
        for _, lemma, number in seen:
            found.setdefault(lemma, number)
        found.setdefault(lower, 0)
        found.setdefault(word, 1)
        forms = (lower, word, word.capitalize()) if word != lower else (lower, "", "")  # _CASINGS
        for number in self._by_likeness(lower[-_SUFFIX_CHARS:]):
            casing, tree = self.classes[number]
            form = forms[casing]
            if form and form.endswith(self._endings[number]) and (guess := apply_tree(tree, form)):
                found.setdefault(guess, number)
            if len(found) >= _CANDIDATES:
                break
        return found

    def other_tags(self, lemma: str, word: str) -> int:
        """A bit for each coarse tag that `lemma` had as another word than `word`."""
        tags = 0
        for other, tag in self._forms.get(lemma, ()):
            if other != word:
                tags |= 1 << tag % 63
        return tags
