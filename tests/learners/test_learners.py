from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from spacy_wordclasses.learners import snow
from spacy_wordclasses.learners.classifiers import Outputs, Problem, Recipe, fit_network, fit_svm
from spacy_wordclasses.learners.descent import Descent, drop_features
from spacy_wordclasses.learners.example_store import ExampleStore
from spacy_wordclasses.learners.linear import Perceptron
from spacy_wordclasses.learners.losses import log_loss, mistakes
from spacy_wordclasses.learners.network import Network, quantize, softmax
from spacy_wordclasses.learners.rows import Rows
from spacy_wordclasses.learners.trained import Trained
from spacy_wordclasses.learners.trigram import Backoff
from spacy_wordclasses.support.arrays import KeyIndex
from spacy_wordclasses.tasks.morphology.edit_trees import apply_tree, build_tree
from spacy_wordclasses.tasks.morphology.lexicon import Lexicon


def rows_of(dense):
    matrix = csr_array(dense, dtype=np.float32)
    offsets = matrix.indptr.astype(np.int64)
    return Rows(offsets[:-1], offsets[1:], matrix.indices, matrix.data)


def problem(dense, labels, n_labels=3):
    outputs = Outputs(np.zeros((0, n_labels)), np.ones((n_labels, n_labels), bool))
    return Problem(rows_of(dense), labels, dense.shape[1], outputs)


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
    (dense, labels), perceptron = data, Perceptron(np.zeros((12, 3), np.float32))
    weights, history = np.zeros((12, 3)), []
    for x, y in zip(dense, labels, strict=True):
        perceptron.learn(rows_of([x]), lambda s, y=y: mistakes(np.array([y]), s.argmax(axis=1), 3))
        guess = (x @ weights).argmax()
        weights[:, y] += x
        weights[:, guess] -= x
        history.append(weights.copy())
    np.testing.assert_allclose(
        perceptron.trained().network.float_weights(), np.mean(history, 0), atol=0.03
    )


def test_descent_takes_adagrad_steps_down_the_gradient(data):
    (dense, labels), parts = data, np.array([[1.0, 1, 0]])
    trainer = Descent(12, parts, width=8, dropout=0, rng=np.random.default_rng(0))
    weights, output = np.zeros((12, 8)), trainer._layer.own.T.astype(float)
    squares, output_squares = np.full(12, 0.1), np.full(output.shape, 0.1)
    spread = np.vstack([np.eye(3), parts])
    for x, y in zip(dense[:20], labels, strict=False):
        loss = trainer.learn(rows_of([x]), log_loss(np.array([y])))
        gate = np.where(x @ weights >= 0, 1, 0.1)
        hidden = np.append(x @ weights * gate, 1)
        probs = softmax((hidden @ output @ spread)[None])[0]
        assert loss == pytest.approx(-np.log(probs[y]), rel=1e-3)
        error = spread @ (probs - np.eye(3)[y])
        inner, change = output[:-1] @ error * gate, np.outer(hidden, error)
        squares[x] += inner @ inner
        weights[x] -= 0.15 * inner / np.sqrt(squares[x, None])
        output_squares += change**2
        output -= 0.03 * change / np.sqrt(output_squares)


def test_dropout_keeps_each_entry_by_its_own_draw():
    dense = np.random.default_rng(0).random((200, 50)) + 1
    masks = []
    for seed in (1, 2):
        kept = drop_features(rows_of(dense), 0.3, seed).to_sparse(50).toarray()
        masks.append(kept > 0)
        np.testing.assert_allclose(kept, dense * masks[-1] / 0.7, rtol=1e-5)
    assert np.mean(masks, axis=(1, 2)) == pytest.approx(0.7, abs=0.02)
    assert np.mean(masks[0] & masks[1]) == pytest.approx(0.49, abs=0.02)
    assert np.mean(masks[0][:, 1:] & masks[0][:, :-1]) == pytest.approx(0.49, abs=0.02)
    np.testing.assert_allclose(drop_features(rows_of(dense), 0.0, 1).to_sparse(50).toarray(), dense)


def test_training_goes_on_from_a_trained_network_as_if_it_had_not_stopped(data):
    (dense, labels), settings = data, {"width": 8, "dropout": 0, "rng": np.random.default_rng(0)}
    rows, trainer = rows_of(dense), Descent(12, np.zeros((0, 3)), **settings)
    for _ in range(300):
        trainer.learn(rows, log_loss(labels))
    resumed = Descent(12, np.zeros((0, 3)), start=trainer.trained(), **settings)
    before = trainer.trained().scores(rows)
    for each in (trainer, resumed):
        for _ in range(5):
            each.learn(rows, log_loss((labels + 1) % 3))
    moved, moved_alike = (each.trained().scores(rows) - before for each in (trainer, resumed))
    assert np.abs(moved - moved_alike).mean() < 0.15 * np.abs(moved).mean()


@given(st.lists(st.integers(0, 5), min_size=1), st.integers(1, 9), st.integers(0, 9))
def test_the_store_tells_epochs_from_repeats_in_the_data(data, epochs, more):
    store = ExampleStore(Counter(data))
    for key in data * epochs + data[: min(more, len(data) - 1)]:
        store.count([key])
    assert store.one_epoch()[0] == sorted(data)


def test_the_mean_of_networks_and_further_training(data):
    (dense, labels), rng = data, np.random.default_rng(0)
    recipe, rows = (
        Recipe(members=1, width=16, slope=0.1, dropout=0.1, epochs=30, batch=8),
        rows_of(dense),
    )
    members = [fit_network(problem(dense, labels), recipe, rng) for _ in range(2)]
    mean = Trained.mean(members)
    np.testing.assert_allclose(
        mean.scores(rows), sum(m.scores(rows) for m in members) / 2, atol=0.1
    )
    tuned = fit_network(
        problem(np.eye(13)[12:], np.array([2])), recipe._replace(least_steps=0), rng, mean
    )
    assert (tuned.scores(rows).argmax(axis=1) == labels).mean() > 0.85
    assert tuned.network.float_weights()[12].any()


@pytest.mark.parametrize("present", [1, 2, 3])
def test_the_svm_keeps_label_numbers_when_some_are_absent(data, present):
    dense, labels = data[0], 2 * np.minimum(data[1], present - 1) + 1
    guesses = fit_svm(problem(dense, labels, 7)).scores(rows_of(dense)).argmax(axis=1)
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
    (lexicon := Lexicon()).add({("as", "a", 0): 1, ("Aas", "Aa", 0): 1, ("AAS", "Aas", 1): 1})
    candidates = lexicon.candidates(word)
    assert word in candidates
    assert "" not in candidates


@pytest.mark.parametrize("word", ["İlaçlar", "İLAÇLAR", "İLAÇLAR".lower(), "ilaçlar"])
def test_a_dotted_capital_i_is_lowered_to_a_plain_one(word):
    (lexicon := Lexicon()).add({("İnsanlar", "insan", 0): 1, ("kitaplar", "kitap", 0): 1})
    assert lexicon.candidates(word)["ilaç"] == lexicon.candidates("kitaplar")["kitap"]
    assert lexicon.candidates("insanlar")["insan"] == lexicon.candidates("kitaplar")["kitap"]
