"""Tags and lemmas from Docs to arrays, and back."""

from collections import Counter
from functools import lru_cache
from itertools import pairwise

import numpy as np

from spacy_wordclasses.features.predicates import plain
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.features.values import key_of
from spacy_wordclasses.tasks.morphology.beam import Analyses
from spacy_wordclasses.tasks.morphology.models import Gold
from spacy_wordclasses.tasks.morphology.tagset import TagSet


def read_gold(tokens: Tokens, tags: TagSet) -> Gold:
    """A lemma's key is that of its plain spelling, which the candidates have."""
    strings = tokens.docs[0].vocab.strings
    distinct, spread = np.unique(tokens.column("LEMMA"), return_inverse=True)
    keys = np.array([key_of(plain(strings[key])) for key in distinct.tolist()], np.uint64)
    return Gold(tags.find(tokens), keys[spread])


def count_lemmas(batches: list[Tokens], tags: TagSet) -> tuple[Counter[tuple[str, str, int]], str]:
    """How often each word had each lemma and coarse tag; and the lemmas' usual apostrophe."""
    seen: Counter[tuple[int, int, int]] = Counter()
    for tokens in batches:
        columns = (tokens.orths, tokens.column("LEMMA"), tags.coarse[tags.find(tokens)])
        seen.update(zip(*(column.tolist() for column in columns), strict=True))
    strings, counts = batches[0].docs[0].vocab.strings, Counter[tuple[str, str, int]]()
    for (word, lemma, tag), count in seen.items():
        if lemma:
            counts[plain(strings[word]), plain(strings[lemma]), tag] += count
    spelled = "".join(strings[lemma] for _, lemma, _ in seen)
    return counts, max("'’", key=spelled.count)


def lemma_ids(tokens: Tokens, found: Analyses, spelled: list[str], apostrophe: str) -> np.ndarray:
    """`spelled` has the lemma of each candidate."""
    distinct, spread = np.unique(found.lemmas, return_inverse=True)
    texts = [spelled[row].replace("'", apostrophe) for row in distinct.tolist()]
    ids = [list(map(vocab.strings.add, texts)) for vocab in {doc.vocab for doc in tokens.docs}]
    return np.array(ids[0], np.uint64)[spread]


@lru_cache(2**14)
def _confidence_key(start: int) -> tuple[str, str, int, None]:
    """Docs share these, since a new tuple for each token keeps the garbage collector busy."""
    return "._.", "morph_confidence", start, None


def set_confidences(tokens: Tokens, found: Analyses) -> None:
    starts, confidences = tokens.column("IDX").tolist(), found.confidences.tolist()
    for doc, (first, last) in zip(tokens.docs, pairwise(tokens.doc_offsets.tolist()), strict=True):
        keys = map(_confidence_key, starts[first:last])
        doc.user_data.update(zip(keys, confidences[first:last], strict=True))  # type: ignore[arg-type]
