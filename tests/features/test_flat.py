"""The kernel for flat templates, against their nodes."""

import numpy as np
import pytest
from spacy.tokens import Doc

import spacy_wordclasses as wc
from spacy_wordclasses.features import extractor as extractors
from spacy_wordclasses.features import flat
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.learners.network import Network
from spacy_wordclasses.support.arrays import KeyIndex

TEMPLATES = [
    "lower",
    "suffix(2)[-1]",
    "shape[-2..2]",
    "lower[sentence]",
    "lower[-1] & shape & brown_path(3)[1]",
    "is_upper & lower",
    "0.5 * lda_roots(0.1)[1]",
    "lda_roots(0.05)[-1..1]",
    "mean(lda_roots(0.05)[sentence], 0.1)",
    "max(lda_roots(0.05)[-3..3])",
    "phrase(lower[-2..0], 2)",
    "lda_class[-1]",
]


@pytest.fixture
def scopes(annotated, models, table, monkeypatch):
    """Gives an extractor with the kernel, one without, and their scopes over random Docs."""
    monkeypatch.setattr(flat, "_FIRST_ROOM", 8)
    monkeypatch.setattr(flat, "_SUMS_BYTES", 50_000)
    fast = Extractor(TEMPLATES)
    monkeypatch.setattr(extractors, "flattened", lambda root: None)
    slow, nlp = Extractor(TEMPLATES), annotated()
    classes = {prefix: wc.load(models[prefix]) for prefix in ("lda", "brown")}
    assert len(fast._flat) == len(slow._nested) == len(TEMPLATES)

    def make(seed):
        rng, words = np.random.default_rng(seed), [*table.words[:300], "QQQ", " ", *"." * 30]
        docs = [Doc(nlp.vocab, rng.choice(words, size).tolist()) for size in (40, 0, 1, 90)]
        return [(own, own.scope(Tokens(docs), classes)) for own in (fast, slow)]

    return make


@pytest.mark.parametrize("seed", range(3))
def test_features_are_those_of_the_nodes(scopes, seed):
    index = KeyIndex()
    found, expected = [extractor.all_rows(scope, index) for extractor, scope in scopes(seed)]
    np.testing.assert_allclose(
        found.to_sparse(len(index)).toarray(), expected.to_sparse(len(index)).toarray(), atol=1e-6
    )


@pytest.mark.parametrize("width", [3, 16, 70])
def test_remembered_sums_are_those_of_the_rows(scopes, width):
    index, (_, (slow, scope)) = KeyIndex(), scopes(0)
    slow.all_rows(scope, index)
    weights = np.random.default_rng(0).normal(size=(len(index), width))
    network = Network.linear(weights, np.zeros(width))
    for seed in (0, 1, 2, 0):
        (fast, fast_scope), (slow, slow_scope) = scopes(seed)
        rows = slow.rows(slow_scope, index).to_sparse(len(index))
        expected = rows @ (network.weights * network.scales[:, None])
        np.testing.assert_allclose(fast.totals(fast_scope, index, network), expected, atol=1e-3)
