import pytest
from spacy.tokens import Doc

import spacy_wordclasses as wc
from spacy_wordclasses.tasks.scoring import score_relations


@pytest.fixture(scope="module")
def nlp(annotated, examples):
    """Entities and then relations, both learnt from the same records, on shared annotators."""
    nlp = annotated()
    nlp.add_pipe("wordclass_ner"), nlp.add_pipe("wordclass_relations")
    data = examples(nlp, "relations")
    nlp.initialize(lambda: data)
    for _ in range(8):
        nlp.update(data)
    return nlp


def triples(doc):
    return [
        (doc[slice(*r["head"])].text, r["label"], doc[slice(*r["tail"])].text)
        for r in doc._.relations
    ]


def test_from_raw_text_with_direction_and_within_sentences(nlp):
    doc = nlp(
        "The storm caused a delay. The baker packed the apples into a box. A fox ate the pear."
    )
    assert triples(doc) == [("storm", "causes", "delay"), ("box", "contains", "apples")]
    assert all(0.3 < relation["score"] <= 1 for relation in doc._.relations)
    assert Doc(nlp.vocab).from_bytes(doc.to_bytes())._.relations == doc._.relations
    assert doc.to_json(underscore=["relations"])["_"]["relations"] == doc._.relations
    assert nlp("Nothing")._.relations == nlp.make_doc("Nothing")._.relations == []


def test_too_many_entities_in_a_sentence(nlp):
    doc = Doc(nlp.vocab, ["a"] * 201, ents=["B-X"] * 201)
    with pytest.raises(wc.WordClassesError, match=r"201 entities.*up to 200"):
        nlp.get_pipe("wordclass_relations")(doc)


def test_data_that_lost_its_relations_is_refused(annotated, examples, fit):
    nlp = annotated()
    with pytest.raises(wc.WordClassesError, match="gold_preproc"):
        fit(nlp, "wordclass_relations", examples(nlp, "ner"))


def test_the_official_measure():
    def relation(label, flip=False):
        return (
            [] if label == "Other" else [{"label": label, "head": [flip, 9], "tail": [not flip, 9]}]
        )

    cases = [
        ("A", "A", False),
        ("A", "A", True),
        ("A", "Other", False),
        ("Other", "B", False),
        ("B", "B", False),
        ("Other", "Other", False),
    ]
    scores = score_relations((relation(true), relation(guess, flip)) for true, guess, flip in cases)
    # A: precision 1/2 and recall 1/3. B: precision 1/2 and recall 1.
    assert scores["rel_macro_f"] == pytest.approx((0.4 + 2 / 3) / 2)
