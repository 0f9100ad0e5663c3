from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import xlogy

import spacy_wordclasses as wc
from spacy_wordclasses.classes.brown import class_bigrams, mutual_information
from spacy_wordclasses.induction import brown as inducer
from spacy_wordclasses.induction.brown import exchange, greedy_merges, with_rarer_words


def objective(counts, groups):
    """The mutual information among the grouped words, with their whole sizes as marginals."""
    members = np.array([[word in group for group in groups] for word in range(len(counts))])
    pairs = members.T @ counts @ members
    expected = np.outer(sizes := (counts + counts.T).sum(axis=0) @ members, sizes)
    return (xlogy(pairs, pairs) - xlogy(pairs, expected)).sum()


def naive_merges(counts, k):
    """Each merge as the two groups that it joins, by trying every pair."""
    groups, waiting = [frozenset([word]) for word in range(k)], list(range(k, len(counts)))
    while waiting or len(groups) > 1:
        groups += [frozenset([waiting.pop(0)])] if waiting else []
        outcomes = {
            pair: [group for group in groups if group not in pair] + [pair[0] | pair[1]]
            for pair in combinations(groups, 2)
        }
        best = max(outcomes, key=lambda pair: objective(counts, outcomes[pair]))
        yield set(best)
        groups = outcomes[best]


def random_counts(seed, words, scale=30):
    rng = np.random.default_rng(seed)
    return rng.integers(1, scale, (words, words)) * (rng.random((words, words)) < 0.6)


@pytest.mark.parametrize(("seed", "scale"), [*((seed, 30) for seed in range(8)), (8, 2**33)])
def test_merges_are_those_of_the_naive_algorithm(seed, scale):
    counts, k = random_counts(seed, 22, scale), 3 + seed
    groups, merged = {word: frozenset([word]) for word in range(len(counts))}, []
    for keep, drop in greedy_merges(csr_array(counts), k).tolist():
        merged.append({groups[keep], groups[drop]})
        groups[keep] |= groups.pop(drop)
    assert merged == list(naive_merges(counts.astype(float), k))


@pytest.mark.parametrize("seed", range(4))
def test_exchange_puts_a_word_where_the_information_is_highest(seed):
    counts, k = csr_array(random_counts(seed, 20)), 4
    classes = np.arange(20) % k
    for word in range(8):
        trials = [np.where(np.arange(20) == word, c, classes) for c in range(k)]
        best = max(
            trials,
            key=lambda trial: objective(
                counts.toarray(), [np.flatnonzero(trial == c) for c in range(k)]
            ),
        )
        exchange(counts, classes, np.array([word]), 1, class_bigrams(counts, classes, k))
        assert classes.tolist() == best.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_a_rarer_word_joins_the_class_where_the_information_is_highest(seed):
    counts, k = random_counts(seed, 20), 4
    counts[19] = counts[:, 19] = 0
    classes = with_rarer_words(csr_array(counts), np.arange(8) % k, threads=2)
    for word in range(8, 19):  # so few that each batch is one word
        trials = [np.append(classes[:word], c) for c in range(k)]
        seen = counts[: word + 1, : word + 1]
        scores = [objective(seen, [np.flatnonzero(t == c) for c in range(k)]) for t in trials]
        assert classes[word] == np.argmax(scores)
    assert classes[19] == np.bincount(classes[:19]).argmax()


def test_a_large_vocabulary_loses_little_and_threads_change_nothing(table, monkeypatch):
    exact = wc.induce_brown(table, k=20)
    monkeypatch.setattr(inducer, "_LEAST_MERGED", 200)
    monkeypatch.setattr(inducer, "_LARGE", 1)
    first, second = (wc.induce_brown(table, k=20, threads=threads) for threads in (1, 17))
    assert first.to_bytes() == second.to_bytes() != exact.to_bytes()
    assert mutual_information(first.bigrams) > 0.97 * mutual_information(exact.bigrams)


def test_common_words_with_no_bigrams_among_them_do_not_decide_the_classes(monkeypatch):
    lines = [[f"L{i}"] for i in range(60)] * 3 + [[f"a{i}", f"b{i % 150}"] for i in range(400)]
    exact = wc.induce_brown(lines, k=5, min_count=1)
    monkeypatch.setattr(inducer, "_LEAST_MERGED", 50)
    assert wc.induce_brown(lines, k=5, min_count=1).to_bytes() == exact.to_bytes()


@pytest.mark.parametrize("refine", [0, 2])
def test_paths_are_the_leaves_of_a_full_binary_tree(table, refine):
    model = wc.induce_brown(table, k=40, refine=refine)
    assert len(set(map(model.path, model.words))) == 40
    assert not any(b.startswith(a) for a, b in pairwise(model.paths))
    assert sum(2.0 ** -len(path) for path in model.paths) == 1


def test_refining_raises_the_mutual_information(table):
    greedy, refined = (wc.induce_brown(table, k=20, refine=passes) for passes in (0, 3))
    assert mutual_information(refined.bigrams) > mutual_information(greedy.bigrams)


def test_like_words_share_a_class(brown):
    assert brown.path("Monday") == brown.path("Friday") != brown.path("hammer")
    assert brown.path("unheard-of") == ""


def test_k_may_equal_the_vocabulary_size():
    model = wc.induce_brown([list("abcabd")], k=4)
    assert sorted(model.classes) == [0, 1, 2, 3]


def test_pruning_drops_rare_bigrams_and_the_words_left_without_any():
    model = wc.induce_brown([list("abc")] * 3 + [list("cd")], k=2, min_bigram=3)
    assert sorted(model.words) == list("abc")
    assert model.bigrams.sum() == 6
