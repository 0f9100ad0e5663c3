"""Full morphological tags: a POS, a fine-grained tag and features, predicted as one."""

import re
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
from spacy.vocab import Vocab

from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of

ATTRIBUTES = ("POS", "TAG", "MORPH")
NO_FEATURES = key_of("_")
NO_TAG = ("", "", "")  # the one tag of data that has only lemmas


def _id_rows(tokens: Tokens) -> Iterable[tuple[int, ...]]:
    return zip(*(tokens.column(name).tolist() for name in ATTRIBUTES), strict=True)


def _parts(pos: str, tag: str, morph: str) -> set[str]:
    """What a full tag can have in common with others."""
    features = morph.split("|")
    pieces = re.split(r"[-_.:+|]", tag)
    parts = {f"pos {pos}", f"tag {tag}", *features, *(f"{pos} {feature}" for feature in features)}
    parts |= {f"begins {tag[:size]}" for size in (1, 2, 3)} | {f"has {piece}" for piece in pieces}
    if len(pieces) == 1:  # perhaps positional, as "ncms000" is
        parts |= {f"{tag[0]} {place} {char}" for place, char in enumerate(tag)}
        parts |= {f"pair {tag[place : place + 2]}" for place in range(2, len(tag) - 1)}
    return parts


def tags_in(batches: list[Tokens]) -> set[tuple[str, ...]]:
    """The full tags of the tokens that have any."""
    if not batches:
        return set()
    strings = batches[0].docs[0].vocab.strings
    found = {row for tokens in batches for row in _id_rows(tokens)}
    return {tuple(strings[key] for key in row) for row in found} - {NO_TAG, ("", "", "_")}


class TagSet:
    """The full tags of the training data. An attribute that the data lacks is "".

    Args:
        groups: The coarse tags in the order of their numbers. None stands for tag -1.

    Attributes:
        coarse: A number for each tag's POS, or else its first letter; and last, one for tag -1.
    """

    def __init__(
        self, tags: Iterable[Sequence[str]], groups: Sequence[str | None] | None = None
    ) -> None:
        self.tags = [tuple(tag) for tag in tags]
        self._ids = np.array([list(map(key_of, tag)) for tag in self.tags], np.uint64)
        self._numbers = {tuple(ids): number for number, ids in enumerate(self._ids.tolist())}
        names = [pos or tag[:1] for pos, tag, _ in self.tags]
        self.groups = list(dict.fromkeys([*(groups or ()), *sorted(names), None]))
        self.coarse = np.array([self.groups.index(name) for name in (*names, None)])

    def extended(self, tags: set[tuple[str, ...]]) -> TagSet:
        """With these tags too. Those that it has keep their numbers."""
        new = sorted(tags.difference(self.tags))
        return TagSet([*self.tags, *new], self.groups if self.tags else None) if new else self

    def find(self, tokens: Tokens) -> np.ndarray:
        """Each token's tag, or -1 if it has none or a new one."""
        if not self._ids.any():
            return np.zeros(len(tokens), np.int64)
        return np.array([self._numbers.get(row, -1) for row in _id_rows(tokens)], np.int64)

    def parts(self) -> np.ndarray:
        """Parts x tags: what two or more tags share."""
        owners: dict[str, list[int]] = {}
        for number, tag in enumerate(self.tags):
            for part in _parts(*tag):
                owners.setdefault(part, []).append(number)
        groups = sorted({tuple(group) for group in owners.values() if len(group) > 1})
        shared = np.zeros((len(groups), len(self.tags)))
        for row, group in enumerate(groups):
            shared[row, group] = 1
        return shared

    def values(self, vocabs: Iterable[Vocab], numbers: np.ndarray) -> dict[str, np.ndarray]:
        """The ids to write to Docs for these tags, by attribute. Their `vocabs` get the strings."""
        for vocab, number in product(vocabs, set(numbers.tolist())):
            _, tag, morph = self.tags[number]
            vocab.strings.add(tag)
            vocab.morphology.add(morph)
        columns = zip(ATTRIBUTES, self._ids.T, strict=True)
        return {name: ids[numbers] for name, ids in columns if set(ids.tolist()) - {0, NO_FEATURES}}
