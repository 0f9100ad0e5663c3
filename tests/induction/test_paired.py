from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import spacy_wordclasses as wc
from spacy_wordclasses.classes.base import top_classes
from spacy_wordclasses.classes.paired_ranking import Evidence, Tables, rank_tokens
from spacy_wordclasses.classes.passages import EDGE, PLACES, Passage
from spacy_wordclasses.classes.spelling import shape
from spacy_wordclasses.formats import unlabelled
from spacy_wordclasses.induction.paired_kernels import (
    TALLY_UNIT,
    Mixtures,
    Windows,
    choose_classes,
    sweep_words,
)

LINES = st.lists(
    st.lists(st.sampled_from("abcde "), min_size=1, max_size=7), min_size=1, max_size=7
)


def plain_windows(line):
    return [
        (word, *(line[i + p] if 0 <= i + p < len(line) else None for p in PLACES))
        for i, word in enumerate(line)
    ]


def windows_of(table):
    return [tuple(None if w == EDGE else table.words[w] for w in row) for row in table.windows]


@given(LINES)
def test_rare_words_keep_every_distinct_window(lines):
    lines = [[word.replace(" ", "f") for word in line] for line in lines]
    expected = {window for line in lines for window in plain_windows(line)}
    assert Counter(windows_of(wc.count(lines))) == Counter(expected)


@given(LINES)
def test_a_passage_has_the_windows_of_its_sequences_without_spaces(lines):
    words = [word for line in lines for word in line]
    offsets = np.cumsum([0, *map(len, lines)])
    passage = Passage.of(words, np.array(list(map(ord, words))), offsets)
    found = [
        (word, *(None if other == EDGE else chr(other) for other in around))
        for word, around in zip(words, passage.around, strict=True)
        if word != " "
    ]
    assert found == [w for line in lines for w in plain_windows("".join(line).replace(" ", ""))]


def test_the_sample_of_a_common_word_is_bounded_and_merges(monkeypatch):
    lines = (np.random.default_rng(0).zipf(1.3, (3000, 12)) % 500).astype(str).tolist()
    table = wc.count(lines)
    assert (table.windows[:, 0] == 0).sum() < 1.2 * np.sqrt(60 * table.counts[0])
    monkeypatch.setattr(unlabelled, "BLOCK_BYTES", 500)
    assert wc.count(lines[:700]).merged(wc.count(lines[700:])).to_bytes() == table.to_bytes()


@pytest.fixture
def case():
    """Three words with 5, 0 and 4 windows; odds; thetas; and each window's shares of 6 classes."""
    rng = np.random.default_rng(0)
    windows = Windows(np.array([0, 5, 5, 9]), rng.integers(7, size=(9, 4)).astype(np.uint16))
    odds, thetas = (rng.uniform(0.5, 2, (n, 6)).astype(np.float32) for n in (7, 3))

    def shares(thetas):
        weights = np.repeat(thetas, [5, 0, 4], axis=0) * odds[windows.contexts].prod(axis=1)
        return weights / weights.sum(axis=1, keepdims=True)

    return windows, odds, thetas, shares


def test_choosing_follows_its_formula(case):
    windows, odds, thetas, shares = case
    choose_classes(windows, 0, thetas, odds, mixtures := Mixtures.empty(3))
    expected = [shares(thetas)[:5].sum(axis=0), thetas[1], shares(thetas)[5:].sum(axis=0)]
    np.testing.assert_allclose(mixtures.counts[:, :6], expected, rtol=1e-4)
    assert (mixtures.classes[:, :6] == np.arange(6)).all()


def test_a_sweep_follows_its_formula(case):
    windows, odds, thetas, shares = case
    mixtures, tally = Mixtures.empty(3), np.zeros(odds.shape, np.int32)
    mixtures.classes[:, :6], mixtures.counts[:, :6] = np.arange(6), thetas + 1
    sweep_words(windows, np.arange(3), odds, mixtures, tally)
    found, expected = shares(thetas + 0.7), np.zeros(odds.shape)  # less the discount
    for contexts, own in zip(windows.contexts, found, strict=True):
        np.add.at(expected, contexts, np.rint(own * TALLY_UNIT))
    np.testing.assert_allclose(mixtures.counts[2, :6], found[5:].sum(axis=0), rtol=1e-4)
    np.testing.assert_array_equal(tally, expected)


def test_ranking_in_context_follows_its_formula():
    rng = np.random.default_rng(0)
    words = rng.random((3, 6), np.float32) * (rng.random((3, 6)) < 0.6)
    unseen, odds, guesses = (rng.random((n, 6), np.float32) for n in (6, 7, 1))
    odds[:, 4] = guesses[:, 5] = guesses[:, 0] = 0
    table, contexts = csr_array(words), rng.integers(7, size=(3, 4)).astype(np.uint16)
    tables = Tables(table.indptr.astype(np.int64), table.indices, table.data, unseen, odds)
    rows, lowers, shares = np.array([2, -1, 0]), np.array([-1, -1, 1]), np.float32([0, 0, 0.7])
    priors, product = (
        np.float32([words[2], 0.3 * words[0] + 0.7 * words[1]]),
        odds[contexts].prod(1),
    )
    known = (priors + unseen[priors.argmax(axis=1)]) * product[[0, 2]]
    expected = np.array([known[0], guesses[0] * np.sqrt(product[1]), known[1]])
    weights, classes, probs = np.empty((3, 6), "f4"), np.full((3, 4), -1), np.zeros((3, 4), "f4")
    rank_tokens(tables, Evidence(rows, lowers, shares, contexts, guesses), weights, classes, probs)
    np.testing.assert_allclose(weights, expected, rtol=1e-5)
    best = top_classes(expected / expected.sum(axis=1, keepdims=True), 4)
    assert classes.tolist() == best.classes.tolist() and classes[1, 3] == -1
    np.testing.assert_allclose(probs, best.probs, rtol=1e-5)


def test_a_seed_gives_the_same_model_at_any_thread_count(table, lda):
    for threads in (1, 3):
        assert wc.induce_lda(table, k=30, threads=threads).to_bytes() == lda.to_bytes()
    assert wc.induce_lda(table, k=30, seed=1).to_bytes() != lda.to_bytes()


def test_context_tells_two_uses_of_a_word_apart():
    nouns, verbs = (["ham", "egg", "pie", "fish"], ["run", "sit", "nap", "fish"])
    lines = [[a, n, "is", z] for n in nouns for a in ("a", "the") for z in "pqrstuvw"]
    lines += [[a, "will", v, z] for v in verbs for a in ("we", "you") for z in "pqrstuvw"]
    model = wc.induce_lda(lines, k=8)

    def best(text, at):
        words = text.split()
        return model.context_probs(Passage.of(words, model.rows(words)))[at].argmax()

    assert best("a fish is p", 1) == best("a ham is p", 1) != best("we will run p", 2)
    assert best("we will fish p", 2) == best("we will run p", 2)


def test_counts_without_windows_give_the_papers_model(table, type_lda, caplog):
    assert wc.induce_lda(replace(table, windows=None), k=30).to_bytes() == type_lda.to_bytes()
    assert "without windows" in caplog.text
    with pytest.raises(wc.WordClassesError, match="Windows take no other"):
        wc.induce_lda(table, contexts="windows", weighting="raw")


def test_shapes():
    assert list(map(shape, ["Apollo-11", "ÉCOLE", "東京", "3.5"])) == ["Xx-0", "X", "x", "0.0"]
