"""Choosing the records whose labels would teach most.

One pass keeps a bounded sample of the corpus, in which a record is likelier the more doubt it holds
for its length. From that, records are taken one by one. A record gains by each feature of its
doubtful guesses: more if many other doubts share the feature, and less if the labelled data or the
records already taken have it. Taking simply the most doubtful records gives oddities, which on dev
data taught no more than random ones.
"""

import heapq
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from spacy.language import Language
from spacy.tokens import Doc

from spacy_wordclasses.api.pipelines import component_of
from spacy_wordclasses.features.batches import token_batches
from spacy_wordclasses.formats.records import Record
from spacy_wordclasses.support.arrays import offsets_of
from spacy_wordclasses.support.progress import progress_bar
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.tasks.doubts import BUCKETS, Doubts

_SAMPLE_TOKENS, _SAMPLED_A_CHOICE, _BATCH_TOKENS = 200_000, 10, 7500
_RECORD_TOKENS = 2  # what it costs to turn to a record at all
_WANING = 1.5  # the power by which a feature's worth falls with what is known of it
_MOST_ALIKE = 0.6  # the words that two chosen records share, of those that either has


class Candidate(NamedTuple):
    record: Record
    doc: Doc


def _components(nlp: Language, task: str) -> list[Any]:
    """Relations need their entities labelled too."""
    names = ("ner", task) if task == "relations" else (task,)
    return [part for name in names if (part := component_of(nlp, TASKS[name]))]


def _doubts(nlp: Language, component: Any, docs: list[Doc]) -> Doubts:
    if component.reads() or component.task.given:
        later = nlp.pipe_names[nlp.pipe_names.index(component.name) :]
        docs = list(nlp.pipe((doc.copy() for doc in docs), disable=later))
    return component.doubts(docs)


def _costs(docs: list[Doc]) -> np.ndarray:
    return np.array(list(map(len, docs))) + _RECORD_TOKENS


def _sample(nlp: Language, component: Any, records: Iterable[Candidate], n: int) -> list[Candidate]:
    """A weighted reservoir. Its keys are doubt for the length, over an exponential variate."""
    heap, tokens, rng = list[tuple[float, int, Candidate]](), 0, np.random.default_rng(0)
    numbered = enumerate(records)
    batches = token_batches(numbered, size=_BATCH_TOKENS, length=lambda pair: len(pair[1].doc))
    with progress_bar("Reading", None, "record") as bar:
        for batch in batches:
            docs = [candidate.doc for _, candidate in batch]
            doubts = _doubts(nlp, component, docs)
            worths = np.bincount(doubts.docs, doubts.weights, len(docs)) / _costs(docs)
            keys = (worths + 1e-6) / rng.exponential(size=len(docs))
            for key, (number, candidate) in zip(keys.tolist(), batch, strict=True):
                heapq.heappush(heap, (key, number, candidate))
                tokens += len(candidate.doc)
            while tokens > _SAMPLE_TOKENS and len(heap) > _SAMPLED_A_CHOICE * n:
                tokens -= len(heapq.heappop(heap)[2].doc)
            bar.update(len(batch))
    return [candidate for _, _, candidate in sorted(heap, key=lambda entry: entry[1])]


def _lessons(nlp: Language, parts: list[Any], docs: list[Doc]) -> tuple[csr_array, np.ndarray]:
    """Docs x BUCKETS: what each would teach of each feature; and each feature's worth."""
    tables, errors = [], np.zeros(BUCKETS)
    for batch in token_batches(docs, size=_BATCH_TOKENS):
        table = csr_array((len(batch), BUCKETS))
        for doubts in (_doubts(nlp, component, batch) for component in parts):
            features, guesses = doubts.features(), np.arange(len(doubts.docs))
            shape = (len(batch), len(guesses))
            table += csr_array((doubts.weights, (doubts.docs, guesses)), shape=shape) @ features
            errors += (doubts.present * np.maximum(doubts.wrong, 0)) @ features
        tables.append(table.minimum(1))
    # A feature that no other record has teaches nothing of them.
    return csr_array(vstack(tables, format="csr")), np.maximum(errors - 1, errors / 20)


def _by_gain(
    lessons: csr_array,
    worths: np.ndarray,
    known: np.ndarray,
    costs: np.ndarray,
    is_open: np.ndarray,
) -> Iterator[int]:
    """The best open row, again and again. Gains only fall, so one is renewed when it could win."""
    heap = [(-np.inf, row) for row in range(len(costs))]
    while heap:
        if is_open[row := heapq.heappop(heap)[1]]:
            entries = slice(*lessons.indptr[row : row + 2])
            features, amounts = lessons.indices[entries], lessons.data[entries]
            gain = amounts @ (worths[features] / (known[features] + 1) ** _WANING) / costs[row]
            if heap and -gain > heap[0][0]:
                heapq.heappush(heap, (-gain, row))
            else:
                known[features] += amounts
                yield row


def _word_sets(docs: list[Doc]) -> csr_array:
    words = [np.unique(doc.to_array("LOWER")) for doc in docs]
    columns = np.unique(np.concatenate(words), return_inverse=True)[1]
    return csr_array((np.ones(len(columns)), columns, offsets_of(np.array(list(map(len, words))))))


def choose(nlp: Language, task: str, records: Iterable[Candidate], n: int) -> list[Candidate]:
    """The most useful first, and none that has mostly the words of an earlier one."""
    parts = _components(nlp, task)
    if not (sample := _sample(nlp, parts[0], records, n)):
        return []
    docs, chosen = [candidate.doc for candidate in sample], list[Candidate]()
    words, is_open = _word_sets(docs), np.ones(len(docs), bool)
    known, sizes = np.sum([part.taught() for part in parts], axis=0), np.diff(words.indptr)
    for row in _by_gain(*_lessons(nlp, parts, docs), known, _costs(docs), is_open):
        chosen.append(sample[row])
        if len(chosen) == n:
            break
        shared = words @ words[[row]].toarray()[0]
        is_open &= shared <= _MOST_ALIKE * (sizes + sizes[row] - shared)
    return chosen
