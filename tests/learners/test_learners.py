from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from spacy_wordclasses.arrays import KeyIndex
from spacy_wordclasses.learners import snow
from spacy_wordclasses.learners.classifiers import Recipe, fit_network, fit_svm
from spacy_wordclasses.learners.edit_trees import apply_tree, build_tree
from spacy_wordclasses.learners.lexicon import Lexicon
from spacy_wordclasses.learners.network import Network, quantize
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trainers import Perceptron, mistakes
from spacy_wordclasses.learners.trigram import Backoff


def rows_of(dense):
    matrix = csr_array(dense, dtype=np.float32)
    offsets = matrix.indptr.astype(np.int64)
    return Rows(offsets[:-1], offsets[1:], matrix.indices, matrix.data)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    dense = rng.random((80, 12)) < 0.4
    return dense, (dense @ rng.normal(size=(12, 3))).argmax(axis=1)


@given(
    st.lists(st.lists(st.integers(0, 300) | st.integers(0, 2**64 - 1), max_size=200), max_size=4)
)
def test_a_key_index_numbers_keys_as_a_dict_does(batches):
    index, numbers = KeyIndex(), {}
    for batch in batches:
        keys = np.array(batch, np.uint64)
        assert index.find(keys).tolist() == [numbers.get(key, -1) for key in batch]
        assert index.add(keys).tolist() == [numbers.setdefault(key, len(numbers)) for key in batch]
    assert index.keys().tolist() == list(numbers)


def test_network_scores_are_the_matrix_products():
    rng = np.random.default_rng(0)
    dense, weights = rng.random((9, 11)) * (rng.random((9, 11)) < 0.7), rng.normal(size=(11, 8))
    slopes, output, bias = np.float32([0.1, 1] * 4), rng.normal(size=(8, 3)), rng.normal(size=3)
    network = Network(*quantize(np.float32(weights)), slopes, np.float32(output), np.float32(bias))
    np.testing.assert_allclose(network.float_weights(), weights, atol=0.02)
    totals = dense @ network.float_weights()
    expected = np.maximum(totals, totals * slopes) @ output + bias
    np.testing.assert_allclose(network.scores(rows_of(dense)), expected, atol=1e-4)


def test_the_perceptron_averages_every_step(data):
    (dense, labels), perceptron = data, Perceptron(12, 3)
    weights, history = np.zeros((12, 3)), []
    for x, y in zip(dense, labels, strict=True):
        perceptron.learn(rows_of([x]), lambda s, y=y: mistakes(np.array([y]), s.argmax(axis=1), 3))
        guess = (x @ weights).argmax()
        weights[:, y] += x
        weights[:, guess] -= x
        history.append(weights.copy())
    np.testing.assert_allclose(perceptron.network().float_weights(), np.mean(history, 0), atol=0.03)


def test_the_hidden_layer_learns_what_no_linear_model_can():
    rng = np.random.default_rng(0)
    first, second = rng.integers(4, size=(2, 400))
    rows, labels = rows_of(np.hstack([np.eye(4)[first], np.eye(4)[second]])), (first == second) * 1
    recipe = Recipe(members=2, width=64, slope=0.1, dropout=0, epochs=40, batch=8)
    network = fit_network(recipe, rows, labels, 8, np.zeros((0, 2)), rng)
    assert network.scores(rows).argmax(axis=1).tolist() == labels.tolist()


@pytest.mark.parametrize("present", [1, 2, 3])
def test_the_svm_keeps_label_numbers_when_some_are_absent(data, present):
    dense, labels = data[0], 2 * np.minimum(data[1], present - 1) + 1
    guesses = fit_svm(rows_of(dense), labels, 12, 7).scores(rows_of(dense)).argmax(axis=1)
    assert (guesses == labels).mean() > 0.8


@pytest.mark.parametrize(
    "rivals", [np.ones((3, 3), bool), np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]], bool)]
)
def test_winnow_is_that_of_a_loop_over_dictionaries(data, rivals):
    dense, labels = data
    dense[labels == 2, :3] = False
    first = 3 * 4 / (dense.sum(axis=1).mean() + 1)
    units, seen = [{"bias": first} for _ in range(3)], defaultdict(set)
    for number, (x, y) in [*enumerate(zip(dense, labels, strict=True))] * 2:
        for feature in np.flatnonzero(x):
            seen[feature, y].add(number)
            if len(seen[feature, y]) == 2:
                units[y].setdefault(feature, first)
        for target in np.flatnonzero(rivals[y]):
            active = [key for key in ["bias", *np.flatnonzero(x)] if key in units[target]]
            if (sum(units[target][key] for key in active) > 4) != (target == y):
                for key in active:
                    units[target][key] *= 1.35 if target == y else 0.8
    links = snow.fit_winnow(rows_of(dense), labels, 12, rivals)
    expected = [[unit.get(feature, 0) for unit in units] for feature in range(12)]
    np.testing.assert_allclose(links.weights.toarray(), expected, rtol=1e-5)
    assert links.weights.nnz == sum(map(len, units)) - 3 < 36


def test_naive_bayes(data):
    dense, labels = data
    dense[labels == 2, :3] = False
    shares = np.array([dense[labels == y].mean(axis=0) for y in range(3)])
    expected = dense @ np.log(np.maximum(shares, np.exp(-15))).T + np.log(np.bincount(labels))
    scores = snow.fit_naive_bayes(rows_of(dense), labels, 12, 3).scores(rows_of(dense))
    np.testing.assert_allclose(scores - scores[:, :1], expected - expected[:, :1], atol=1e-3)


def test_the_trigram_backs_off_to_shorter_histories():
    model = Backoff.fit(
        rows_of([[1, 1, 0]] * 2 + [[1, 0, 1]] * 3 + [[0, 0, 0]] * 5),
        np.array([0] * 2 + [1] * 3 + [2] * 5),
        3,
        3,
    )
    probs = np.exp(model.scores(rows_of([[1, 1, 0], [1, 0, 0], [0, 0, 0]])))
    bigram = (np.array([1.25, 2.25, 0]) + 1.5 * np.array([0.2, 0.3, 0.5])) / 5
    np.testing.assert_allclose(
        probs, [([1.25, 0, 0] + 0.75 * bigram) / 2, bigram, [0.2, 0.3, 0.5]], rtol=1e-4
    )


@given(st.text("abé", max_size=8), st.text("abé", max_size=8))
def test_an_edit_tree_makes_its_lemma(form, lemma):
    assert apply_tree(build_tree(form, lemma), form) == lemma


def test_an_edit_tree_generalises_where_it_fits():
    tree = build_tree("gekauft", "kaufen")
    assert [apply_tree(tree, form) for form in ("gesagt", "sagt", "get")] == ["sagen", None, None]


@given(st.text("aAs", min_size=1, max_size=4))
def test_there_is_always_a_candidate_and_never_an_empty_one(word):
    lexicon = Lexicon.of({("as", "a", 0): 1, ("Aas", "Aa", 0): 1, ("AAS", "Aas", 1): 1})
    candidates = lexicon.candidates(word)
    assert word in candidates
    assert "" not in candidates
