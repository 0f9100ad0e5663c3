from collections import Counter
from itertools import product

import numba
import numpy as np
import pytest

from spacy_wordclasses.learners.chain import viterbi
from spacy_wordclasses.learners.linear import AdaGrad
from spacy_wordclasses.learners.losses import log_loss
from spacy_wordclasses.learners.network import Network, softmax
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.support.arrays import KeyIndex
from spacy_wordclasses.tasks.morphology import beam, lemmas
from spacy_wordclasses.tasks.ner import segments
from spacy_wordclasses.tasks.ner.crf import allowed_potentials
from spacy_wordclasses.tasks.ner.model import MISSING, NONE, Gold

SEEDS = pytest.mark.parametrize("seed", range(5))


@SEEDS
def test_viterbi_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    scores, transitions = rng.random((seed + 1, 3), np.float32), rng.random((4, 3), np.float32)

    def total(path):
        return sum(scores[i, y] + transitions[(3, *path)[i], y] for i, y in enumerate(path))

    assert tuple(viterbi(scores, transitions)) == max(product(range(3), repeat=seed + 1), key=total)


def labellings(start, stop):
    """Every list of segments (start, end, type) of two types."""
    if start == stop:
        yield []
        return
    yield from labellings(start + 1, stop)
    for end, kind in product(range(start + 1, stop + 1), range(2)):
        yield from ([(start, end, kind), *rest] for rest in labellings(end, stop))


def used(labelling, n):
    """Which potentials a labelling multiplies."""
    table = np.zeros((n, 7))
    table[:, segments.OUTSIDE] = 1
    for start, end, kind in labelling:
        table[start:end, kind], table[start:end, segments.OUTSIDE] = 1, 0
        table[start, segments.START] = table[end - 1, segments.END] = 1
        table[start + 1 : end, segments.CONTINUE] = 1
        table[start, segments.ADJACENT] = any(other[1] == start for other in labelling)
    return table


@SEEDS
def test_segment_probabilities_and_gradient_by_enumeration(seed):
    scores = np.random.default_rng(seed).normal(size=(5, 7)).astype(np.float32)
    every = list(labellings(0, 5))
    tables = np.stack([used(labelling, 5) for labelling in every])
    probs = softmax((tables * scores).sum(axis=(1, 2))[None])[0]
    expected = Counter()
    for labelling, prob in zip(every, probs, strict=True):
        expected.update(dict.fromkeys(labelling, prob))
    twice, offsets = np.vstack([scores, scores]), np.array([0, 5, 10])
    spans, found = segments.likely_segments(segments.to_potentials(twice), offsets, 0.05)
    likely = {(a, b) for a, b, _ in expected if expected[a, b, 0] + expected[a, b, 1] >= 0.05}
    assert {tuple(span) for span in spans} == likely | {(a + 5, b + 5) for a, b in likely}
    for (a, b), by_type in zip(spans, found, strict=True):
        assert by_type == pytest.approx(
            [expected[a % 5, a % 5 + b - a, t] for t in (0, 1)], rel=1e-3
        )

    allowed = allowed_potentials(
        Gold(np.array([1, 1, MISSING, NONE, 0]), np.array([1, 0, 0, 0, 1], bool)), 2
    )
    fits = np.array(
        [{(0, 2, 1), (4, 5, 0)} <= set(y) and all(not a <= 3 < b for a, b, _ in y) for y in every]
    )
    loss, gradient = segments.segment_loss(scores, allowed, offsets[:2])
    assert loss == pytest.approx(-np.log(probs[fits].sum()), rel=1e-4)
    shift = probs - probs * fits / probs[fits].sum()
    np.testing.assert_allclose(gradient, np.tensordot(shift, tables, 1), atol=1e-4)


def test_overlaps_go_to_the_more_confident_span():
    spans = np.array([[0, 2], [1, 3], [3, 4], [0, 1]])
    assert segments.without_overlaps(spans, np.array([0.4, 0.5, 0.3, 0.3])).tolist() == [1, 2, 3]


@numba.njit
def best_lemma(weights, candidates, token, tag, coarse, room):
    return lemmas.best_lemma(weights, candidates, token, tag, coarse, room)


@SEEDS
def test_a_wide_beam_finds_the_best_of_all_tag_sequences(seed):
    rng, n, coarse, offsets = (
        np.random.default_rng(seed),
        4,
        np.array([0, 0, 1, 2]),
        np.array([0, 4]),
    )
    traits = np.arange(4 * n, dtype=np.uint64).reshape(-1, 2)
    rows = np.arange(n + 1)
    candidates = lemmas.Candidates(2 * rows[:-1], 2 * rows[1:], traits, rows, traits[::2, 0].copy())
    weights = rng.normal(0, 0.3, lemmas.WEIGHTS).astype(np.float32)
    histories, choices, room = {}, {}, lemmas.room_for_weights(candidates)
    for tags in product(range(3), repeat=n):
        choices[tags] = [
            best_lemma(weights, candidates, i, t, coarse[t], room) for i, t in enumerate(tags)
        ]
        keys = traits[[row for row, _ in choices[tags]], lemmas.LEMMA]
        histories[tags] = beam.history_keys(np.array(tags), keys, coarse, offsets)
    index = KeyIndex(np.concatenate(list(histories.values())).ravel())
    network = Network.linear(rng.normal(0, 0.3, (len(index), 3)), np.zeros(3))
    totals = rng.normal(0, 0.3, (n, 3)).astype(np.float32)

    def probs(tags):
        scores = totals + sum(
            network.scores(Rows.single(index.find(keys.copy()))) for keys in histories[tags].T
        )
        return softmax(scores)[np.arange(n), tags] * [prob for _, prob in choices[tags]]

    best = max(histories, key=lambda tags: probs(tags).prod())
    tagger = beam.Tagger(network, network.output.T.copy(), index.slots, weights, coarse)
    found = beam.decode(totals, totals, tagger, candidates, offsets, 81)
    assert tuple(found.tags) == best
    assert found.lemmas.tolist() == [row for row, _ in choices[best]]
    assert found.confidences == pytest.approx(probs(best), rel=1e-3)


def test_the_lemma_model_takes_adagrad_steps_on_a_softmax_over_candidates(monkeypatch):
    monkeypatch.setattr(lemmas, "_STEP_TOKENS", 1)
    rng, bounds, coarse = np.random.default_rng(0), np.array([0, 3, 4, 6, 9]), np.array([0, 0, 1])
    traits, rows = rng.integers(3, size=(9, 2), dtype=np.uint64), np.arange(5)
    candidates = lemmas.Candidates(bounds[:-1], bounds[1:], traits, rows, traits[:4, 0].copy())
    gold, tags = np.array([1, 3, -1, 8]), np.array([0, 1, 1, 1])
    trainer = AdaGrad(np.zeros((lemmas.WEIGHTS, 1), np.float32), rate=0.1)
    weights, squares = Counter(), Counter()
    for _ in range(3):
        expected = 0
        for token in (0, 3):  # the others have one candidate, or no answer
            rows = lemmas.candidate_rows(candidates, np.array([token]), tags, coarse)
            ids = rows.ids.reshape(len(rows.starts), -1).tolist()
            probs = softmax(np.array([[sum(weights[i] for i in own) for own in ids]], float))[0]
            right = gold[token] - bounds[token]
            expected -= np.log(probs[right])
            for own, gradient in zip(ids, probs - np.eye(3)[right], strict=True):
                for i in own:
                    squares[i] += gradient**2
                    weights[i] -= 0.1 * gradient / np.sqrt(0.1 + squares[i])
        loss = lemmas.learn_lemmas(trainer, log_loss, candidates, gold, tags, coarse)
        assert loss == pytest.approx(expected, rel=1e-4)
    assert trainer.weights[list(weights), 0] == pytest.approx(list(weights.values()), abs=1e-5)
