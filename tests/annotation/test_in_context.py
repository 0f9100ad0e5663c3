"""What a reader would say of the bundled classes."""

import copy

import numpy as np
import pytest
import spacy

import spacy_wordclasses as wc
from spacy_wordclasses.classes.base import WordClasses, top_classes
from spacy_wordclasses.classes.summary import class_names, top_words


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("lda_wordclasses")
    nlp.add_pipe("brown_wordclasses")
    return nlp


def fellows(nlp, text, word, prefix="lda"):
    (token,) = (token for token in nlp(text) if token.text == word)
    classes = nlp.get_pipe(f"{prefix}_wordclasses").classes
    return set(top_words(classes, 30)[token._.get(f"{prefix}_class")])


@pytest.mark.parametrize(
    ("text", "word", "likes"),
    [
        ("I will book a table", "book", "make take give"),
        ("She wrote a book about it", "book", "novel story"),
        ("In May, prices rose", "May", "March June"),
        ("May I come in?", "May", "can could would"),
        ("General Washington said no", "Washington", "Clinton Smith"),
        ("They live in Washington.", "Washington", "London Paris"),
        ("I love Madrid.", "Madrid", "London Paris England France"),
        ("The minister RESIGNED on Monday", "RESIGNED", "died worked returned"),
    ],
)
def test_a_word_gets_the_class_of_its_use(nlp, text, word, likes):
    assert fellows(nlp, text, word) & set(likes.split())


@pytest.mark.parametrize("prefix", ["lda", "brown"])
def test_an_unknown_word_is_classed_by_its_spelling(nlp, prefix):
    for word, ending in (("glorped", "ed"), ("glorpishly", "ly"), ("glorping", "ing")):
        found = fellows(nlp, f"It was {word} there", word, prefix)
        assert sum(other.endswith(ending) for other in found) > len(found) / 3
        assert nlp(word)[0]._.get(f"{prefix}_classes") == []


def test_a_class_is_named_by_its_typical_words(nlp):
    token = nlp("They met in June")[3]
    names = class_names(wc.load("en-lda"))
    assert token._.lda_class_name == names[token._.lda_class]
    assert {"March", "May", "June", "July"} & set(token._.lda_class_name.split())
    assert "day" in nlp("on Friday")[1]._.brown_class_name
    assert len(set(names)) == len(names)


def test_no_class_gathers_rare_words_of_every_kind():
    model = wc.load("en-lda")
    best = top_classes(model.word_probs(np.arange(5000)), 5)[0]
    assert np.bincount(best.ravel()).max() < 0.2 * len(best)
    assert all(model.row(words[0]) < 20_000 for words in top_words(model, 1))


def test_a_noun_has_no_share_in_the_class_of_a_function_word():
    model = wc.load("en-lda")
    nouns = model.word_table[model.rows(["morphine", "Madrid", "rain", "Ramesh"])]
    assert not nouns[:, model.classes[model.rows(["it", "who", "with", "not", "the"])]].nnz


def test_similar_words(caplog):
    seeds = ["aspirin", "ibuprofen", "morphine"]
    found = dict(wc.similar(seeds))
    assert len(found) == 20 and list(found.values()) == sorted(found.values(), reverse=True)
    assert found.keys() & {"paracetamol", "oxycodone", "ketamine"} and found.keys().isdisjoint(
        seeds
    )
    assert wc.similar(["ASPIRIN", "qqqq"], 3) == wc.similar("aspirin", 3)
    assert "qqqq" in caplog.text
    assert wc.similar("Paris", 1, classes="en-brown")[0][0] == "London"
    with pytest.raises(wc.WordClassesError, match="none of the words"):
        wc.similar("qqqq")


def test_inspect_takes_several_models_and_words(command):
    last = command("inspect", "en-lda", "en-topical", "red", "green").splitlines()[-1]
    assert last.split(": ")[1].split() == [word for word, _ in wc.similar(["red", "green"], 10)]


def test_a_words_usual_spelling_is_its_commonest_letter_case(brown):
    words = ["the", "Paris", "US", "iPhone", "İzmir", "us", "The", "Iphone", "ǅem", "McCoy", "ßa"]
    model = copy.copy(brown)
    vars(model).clear()
    WordClasses.__init__(model, words, np.arange(len(words), 0, -1), 2)
    for word in words:
        commonest = next(other for other in words if other.lower() == word.lower())
        assert model.usual_spelling(word.lower()) == commonest
    assert model.usual_spelling("zorb") == "Zorb"
