import random

import pytest

import spacy_wordclasses as wc

GRAMMAR = [
    ["the", "a", "this"],
    ["big", "old", "red"],
    ["cat", "dog", "man", "owl"],
    ["ran", "sat"],
]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kinds", [GRAMMAR, [GRAMMAR[0], *GRAMMAR[2:]]])
def test_both_inducers_find_a_toy_grammars_classes(kinds, seed):
    rng = random.Random(seed)
    lines = [list(map(rng.choice, kinds)) for _ in range(200)]
    models = [wc.induce_brown(lines, k=len(kinds), refine=passes) for passes in (0, 2)]
    for model in (*models, wc.induce_lda(lines, k=len(kinds), seed=seed)):
        found = [set(model.word_probs(model.rows(words)).argmax(axis=1)) for words in kinds]
        assert sorted(map(list, found)) == [[c] for c in range(len(kinds))]
