import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_wordclasses.pipeline.readers import make_example

NAMES = "Ada Bo Cy Di Ed Flo Gus Hal".split()


def sentences(doc):
    return [sentence.text.strip() for sentence in doc.sents]


@pytest.fixture(scope="module")
def rules():
    nlp = spacy.blank("en")
    nlp.add_pipe("wordclass_senter")
    return nlp


@pytest.fixture(scope="module")
def learnt(annotated, fit):
    """In its data "approx." ends no sentence, and ";" does."""
    nlp = annotated()
    texts = [f"We saw approx. {a} at noon." for a in NAMES] + [f"{a} left early;" for a in NAMES]
    docs = [nlp.make_doc(texts[i * 5 % 16]) for i in range(96)]
    for doc in docs:
        for token in doc:
            token.is_sent_start = token.i == 0
    fit(nlp, "wordclass_senter", list(map(make_example, docs)))
    return nlp


def test_untrained_it_follows_punctuation_and_layout(rules):
    text = 'Pink Floyd\n\nHe said "Go." Then he left. Why?\nAda\nBo'
    expected = ["Pink Floyd", 'He said "Go."', "Then he left.", "Why?", "Ada", "Bo"]
    assert sentences(rules(text)) == expected


def test_it_learns_what_the_rules_miss_and_is_saved_whole(learnt, rules, tmp_path):
    expected = ["We saw approx. Jo at noon.", "Jo left early;", "Bo left early;"]
    assert sentences(rules(" ".join(expected))) != expected
    learnt.to_disk(tmp_path / "saved")
    for nlp in (learnt, spacy.load(tmp_path / "saved")):
        assert sentences(nlp(" ".join(expected))) == expected


def test_boundaries_that_are_set_are_kept(rules):
    words = ["Ada", "left", ".", "Bo", "came", "back", ".", "So"]
    doc = Doc(rules.vocab, words, sent_starts=[True, None, None, False, True, None, None, None])
    assert [sentence.start for sentence in rules(doc).sents] == [0, 4, 7]


@given(st.lists(st.sampled_from([*NAMES, "left", ".", ";", " ", "\n", "\n\n", "\r\n\r\n", '"'])))
def test_no_sentence_has_a_blank_line(learnt, pieces):
    doc = learnt(" ".join(pieces))
    assert "".join(sentence.text_with_ws for sentence in doc.sents) == doc.text
    assert all(line.strip() for own in sentences(doc) for line in own.splitlines())


@pytest.mark.parametrize(
    "lines",
    [
        ["1. Ada left.", "2. Bo came."],
        ["Buy", "- apples,", "- pears"],
        ["a) First item", "b) second item"],
    ],
)
def test_a_list_item_keeps_its_marker(rules, learnt, lines):
    assert sentences(rules("\n".join(lines))) == sentences(learnt("\n".join(lines))) == lines
