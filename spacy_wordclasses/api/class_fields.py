"""Tokens' classes as the text that `annotate` writes. What one word decides is spelled once."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

import numpy as np
from spacy.tokens import Doc

from spacy_wordclasses.annotation.rankings import as_lists, passage_of, rank
from spacy_wordclasses.classes.base import Ranking, WordClasses
from spacy_wordclasses.classes.passages import Passage
from spacy_wordclasses.features.batches import token_batches
from spacy_wordclasses.formats.writers import Additions

_TOP_N, _STEPS = 5, 10_000  # probabilities are given to four places


class _ListItems:
    """Spells rows of numbers as the insides of JSON lists. -1 is left out."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = np.array([*names, ""], object)
        self._later = np.array([name and f", {name}" for name in self._names], object)

    def __call__(self, numbers: np.ndarray) -> Iterator[str]:
        first, *others = numbers.T
        columns = (self._names[first], *(self._later[own] for own in others))
        return map("".join, zip(*(column.tolist() for column in columns), strict=True))


class ClassFields:
    """For the `format` "jsonl" or "conllu"."""

    def __init__(self, model: WordClasses, format: str) -> None:
        self._model, self._is_json = model, format == "jsonl"
        self._ids = _ListItems(map(str, range(model.n_classes)))
        self._fractions = _ListItems(str(step / _STEPS) for step in range(_STEPS + 1))
        self._spelled: dict[str, dict[int, str]] = {"word": {}, "left": {}, "right": {}}

    def __call__(self, docs: Iterable[Doc]) -> Iterator[Additions]:
        for batch in token_batches(docs, most_docs=1000):
            passage, kind = passage_of(self._model, batch), self._model.kind
            tokens = self._json(passage) if self._is_json else []
            misc = [] if self._is_json else self._misc(passage)
            for start, end in pairwise(accumulate(map(len, batch), initial=0)):
                yield Additions(kind, tokens[start:end], misc[start:end])

    def _probs(self, ranking: Ranking) -> Iterator[str]:
        steps = np.rint(ranking.probs.astype(float) * _STEPS).astype(int)
        return self._fractions(np.where(ranking.probs > 0, steps, -1))

    def _by_word(self, view: str, passage: Passage) -> Iterator[str]:
        """Each token's members for a view in which one word decides."""
        rows = passage.rows if view == "word" else passage.neighbours(view)
        spelled, deciding = self._spelled[view], rows.tolist()
        if new := {row: token for token, row in enumerate(deciding) if row not in spelled}:
            ranking = rank(self._model, view, passage.pick(np.array(list(new.values()))), _TOP_N)
            both = zip(new, self._ids(ranking.classes), self._probs(ranking), strict=True)
            form = (
                '"classes": [{}], "probs": [{}]' if view == "word" else f'"{view}_classes": [{{}}]'
            )
            spelled.update((row, form.format(classes, probs)) for row, classes, probs in both)
        return map(spelled.__getitem__, deciding)

    def _paths(self, passage: Passage) -> list[str]:
        paths = self._model.paths
        if not paths:
            return [""] * len(passage.rows)
        return [paths[c] if c >= 0 else "" for c in self._model.classes_of(passage.rows).tolist()]

    def _json(self, passage: Passage) -> list[str]:
        context = rank(self._model, "context", passage, _TOP_N)
        columns = (
            self._ids(context.classes[:, :1]),
            *(self._by_word(view, passage) for view in self._spelled),
            self._ids(context.classes),
            self._probs(context),
        )
        members = [
            f'"class": {best}, {own}, {left}, {right},'
            f' "context_classes": [{classes}], "context_probs": [{probs}]'
            for best, own, left, right, classes, probs in zip(*columns, strict=True)
        ]
        if not self._model.paths:
            return members
        return list(map('{}, "path": "{}"'.format, members, self._paths(passage), strict=True))

    def _misc(self, passage: Passage) -> list[dict[str, str]]:
        best = self._ids(rank(self._model, "context", passage, 1).classes)
        _, firsts, words = np.unique(passage.rows, return_index=True, return_inverse=True)
        ranking = rank(self._model, "word", passage.pick(firsts), _TOP_N)
        classes = [own.replace(" ", "") for own in self._ids(ranking.classes)]
        probs = [",".join(map("{:.3f}".format, own)) for own in as_lists(ranking.probs, ranking)]
        return [
            {"Class": own, "Path": path, "Classes": classes[word], "Probs": probs[word]}
            for own, path, word in zip(best, self._paths(passage), words.tolist(), strict=True)
        ]
