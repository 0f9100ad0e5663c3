import numpy as np
import pytest
from scipy.sparse import csr_array

import spacy_wordclasses as wc
from spacy_wordclasses.induction import lda as inducer
from spacy_wordclasses.induction.cells import context_cells, weighted
from spacy_wordclasses.induction.folding import fold_in
from spacy_wordclasses.induction.lda_kernels import EXCLUSION, Tiles, advance, sweep
from spacy_wordclasses.storage import checkpoint


def test_sweep_follows_its_formula():
    rng = np.random.default_rng(0)
    table, totals = np.zeros((6, 2, 32), np.float32), rng.uniform(5, 9, 32).astype(np.float32)
    table[:, 0] = rng.uniform(0.1, 3, (6, 32))
    rarer, commoner = np.array([[3, 4, 5, 5], [0, 0, 1, 2]], np.uint32)
    weights, norms = rng.uniform(1, 3, (2, 4)).astype(np.float32)
    gathered, new_norms = np.zeros((6, 32)), []
    for a, b, weight, norm in zip(rarer, commoner, weights, norms, strict=True):
        shares = table[a, 0] * table[b, 0] / (norm * totals + table[a, 0] + table[b, 0])
        gathered[[a, b]] += weight * shares / shares.sum()
        new_norms.append(norm * shares.sum() / EXCLUSION)
    sweep(Tiles(np.array([0, 4]), rarer, commoner, weights, norms), 0, 4, table, totals)
    np.testing.assert_allclose(table[:, 1], gathered, rtol=1e-4)
    np.testing.assert_allclose(norms, new_norms, rtol=1e-4)


@pytest.mark.parametrize("overrelax", [False, True])
def test_advance_follows_its_formula(overrelax):
    table = np.random.default_rng(0).uniform(0.1, 3, (4, 2, 8)).astype(np.float32)
    is_context, priors = np.array([False, True, True, False]), np.float32([[0.05] * 8, [0.01] * 8])
    prior, new = priors[is_context.astype(int)], table[:, 1].copy()
    leapt = new * np.minimum((new + prior) / table[:, 0], 3) if overrelax else new
    expected = leapt * (new.sum(axis=1) / leapt.sum(axis=1))[:, None]
    totals = np.zeros(8, np.float32)
    advance(table, is_context, priors, overrelax, totals)
    np.testing.assert_allclose(table[:, 0], expected + prior, rtol=1e-4)
    np.testing.assert_allclose(totals, expected[is_context].sum(axis=0), rtol=1e-4)
    assert not table[:, 1].any()


def planted(seed, events, words=300, k=6):
    """Counts drawn from one fixed model, and that model's P(context | word)."""
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([0.1] * k, words) @ rng.dirichlet([0.1] * 2 * words, k)
    return np.random.default_rng(seed).multinomial(events, truth), truth


def plain_cvb0(counts, k):
    words, contexts = counts.nonzero()
    shares = np.random.default_rng(0).dirichlet([1] * k, len(words))
    for _ in range(80):
        by_word, by_context = np.zeros((len(counts), k)), np.zeros((counts.shape[1], k))
        np.add.at(by_word, words, shares * counts[words, contexts, None])
        np.add.at(by_context, contexts, shares * counts[words, contexts, None])
        shares = (by_word[words] - shares + 0.05) * (by_context[contexts] - shares + 0.01)
        shares /= by_context.sum(axis=0) + 0.01 * len(by_context)
        shares /= shares.sum(axis=1, keepdims=True)
    return by_word, by_context


def perplexity(by_word, by_context, counts):
    theta, phi = by_word + 0.05, by_context + 0.01
    probs = (theta / theta.sum(axis=1, keepdims=True)) @ (phi / phi.sum(axis=0)).T
    return np.exp(-(counts * np.log(probs)).sum() / counts.sum())


def test_held_out_perplexity_is_that_of_plain_cvb0():
    (train, _), (heldout, _) = planted(1, 60), planted(2, 60)
    ours = [part.toarray() for part in inducer.fit_lda(csr_array(train, dtype=np.float32), 10)]
    assert perplexity(*ours, heldout) < 1.02 * perplexity(*plain_cvb0(train, 10), heldout)
    np.testing.assert_allclose(ours[0].sum(axis=1), 60, rtol=0.04)


def test_a_seed_gives_the_same_model_at_any_thread_count():
    cells = csr_array(planted(1, 400, words=1000)[0], dtype=np.float32)
    assert cells.nnz > 100_000  # enough to be cut into tiles
    one, three, other = (
        inducer.fit_lda(cells, 8, passes=2, threads=threads, seed=seed)[0]
        for threads, seed in ((1, 0), (3, 0), (1, 1))
    )
    assert not (one != three).nnz
    assert (one != other).nnz


@pytest.mark.parametrize("name", ["lda", "type_lda"])
def test_tables_are_distributions_without_zeros(request, name):
    lda = request.getfixturevalue(name)
    assert lda.theta.shape == (len(lda.words), 30)
    assert lda.phi.shape == (len(lda.contexts), 30)
    assert {("left", "the"), ("right", "Monday")} <= set(lda.contexts)
    assert min(lda.theta.min(), lda.phi.min()) > 0
    np.testing.assert_allclose(lda.theta.sum(axis=1), 1, rtol=1e-4)
    np.testing.assert_allclose(lda.phi.sum(axis=0), 1, rtol=1e-3)


def test_left_contexts_come_before_the_word():
    table = wc.count([["a", "b"], ["a", "b"], ["b", "c"]])
    names, cells = context_cells(table, ["neighbours"])
    contexts = [(kind, name) for kind in names for name in names[kind]]
    row = cells.toarray()[table.words.index("b")]
    assert {c: n for c, n in zip(contexts, row, strict=True) if n} == {
        ("left", "a"): 2,
        ("right", "c"): 1,
    }


def test_weighting_scales_and_damps():
    counts = csr_array([[3, 12]])
    assert weighted(counts, "raw", 3).data.tolist() == [1, 4]
    assert weighted(counts, "log").data == pytest.approx(1 + np.log([3, 12]))


def test_an_interrupted_run_resumes_to_the_same_model(table, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(inducer, "_MOST_TRIALS", 1)
    whole, path, passes = wc.induce_lda(table, k=10, contexts="neighbours"), tmp_path / "state", []
    monkeypatch.setattr(checkpoint, "INTERVAL_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    make_pass = inducer._Fit.make_pass

    def interrupted(self, *args, **options):
        passes.append(make_pass(self, *args, **options))
        if len(passes) == 24:
            raise KeyboardInterrupt

    monkeypatch.setattr(inducer._Fit, "make_pass", interrupted)
    with pytest.raises(KeyboardInterrupt):
        wc.induce_lda(table, k=10, contexts="neighbours", checkpoint=path)
    state = path.read_bytes()
    assert (
        wc.induce_lda(table, k=10, contexts="neighbours", checkpoint=path).to_bytes()
        == whole.to_bytes()
    )
    assert "Resuming" in caplog.text
    assert not path.exists()
    for content, seed in ((state, 1), (state[:-500], 0)):  # another job's, and a damaged one
        caplog.clear()
        path.write_bytes(content)
        wc.induce_lda(table, k=10, contexts="neighbours", seed=seed, checkpoint=path)
        assert "Resuming" not in caplog.text


def test_defaults_shrink_for_a_small_corpus_and_say_so(assets, caplog):
    assert wc.induce_lda(assets / "text", passes=1).n_classes < 200
    assert "so K is" in caplog.text
    assert "`min_count` is 2" in caplog.text


@pytest.mark.parametrize("induce", [wc.induce_lda, wc.induce_brown])
def test_a_job_that_cannot_fit_is_refused_with_a_k_that_would(table, induce):
    with pytest.raises(wc.WordClassesError, match=r"needs about .* GB.*would fit with `k=\d+"):
        induce(table, k=900, memory=0.01)


def test_folding_in_is_cvb0_with_the_classes_fixed(type_lda):
    lda, rng = type_lda, np.random.default_rng(0)
    dense = rng.integers(1, 4, (4, len(lda.contexts))) * (rng.random((4, len(lda.contexts))) < 0.01)
    folded = fold_in(lda, csr_array(dense, dtype=np.float32)).toarray()
    for weights, found in zip(dense, folded, strict=True):
        shares = {c: lda.phi[c] * lda.class_probs for c in np.flatnonzero(weights)}
        for _ in range(11):
            shares = {c: share / share.sum() for c, share in shares.items()}
            counts = sum(weights[c] * share for c, share in shares.items())
            shares = {c: lda.phi[c] * (counts - share + lda.alpha) for c, share in shares.items()}
        np.testing.assert_allclose(found, counts, rtol=0.04, atol=0.051)
