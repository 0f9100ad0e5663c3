import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example

import spacy_wordclasses as wc
from spacy_wordclasses.formats.doc_relations import set_relations
from spacy_wordclasses.tasks.relations.task import score_relations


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


@pytest.mark.filterwarnings("ignore:.*W101")
def test_relations_follow_merging_joining_and_slicing(nlp):
    doc = nlp.make_doc("Yes , Ada Lovelace joined Acme Rope Works .")
    doc.ents = [doc.char_span(6, 18, "PER"), doc.char_span(26, 41, "ORG")]
    held = doc._.relations
    doc._.relations.append({"head": [2, 3], "tail": [5, 8], "label": "typo"})
    held.reverse()
    doc._.relations[0]["head"][1] = 4
    doc._.relations[0]["label"] = "joined"
    expected = [("Ada Lovelace", "joined", "Acme Rope Works")]
    assert triples(doc) == expected
    assert triples(Doc.from_docs([nlp("Hello there"), doc, doc])) == 2 * expected
    assert triples(doc[2:].as_doc(copy_user_data=True)) == expected
    assert triples(doc[4:].as_doc(copy_user_data=True)) == []
    spacy.pipeline.merge_entities(doc)
    (stored,) = DocBin(docs=[doc], store_user_data=True).get_docs(nlp.vocab)
    assert triples(doc) == triples(stored) == expected
    assert stored._.relations[0]["tail"] == [4, 5]
    doc._.relations.clear()
    assert doc._.relations == []


def test_untrained_it_links_nothing_and_its_size_and_threshold_can_be_set(nlp, annotated, fit):
    doc = Doc(nlp.vocab, ["a", "hits", "b"], ents=["B-X", "O", "B-X"])
    doc._.relations = [{"head": [0, 1], "tail": [2, 3], "label": "hits"}]
    data, new = [Example(doc.copy(), doc)], annotated()
    component = fit(new, "wordclass_relations", data, epochs=0, members=2, width=8)
    assert component(doc.copy())._.relations == []
    component.update(data)
    assert triples(component(doc.copy())) == [("a", "hits", "b")]
    assert component.model["features"].fitted().scorer.network.output.shape == (16, 3)
    component.threshold = 1
    assert component(doc.copy())._.relations == []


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
        doc, ends = Doc(vocab, ["a", "b"]), [[0, 1], [1, 2]]
        found = [{"label": label, "head": ends[flip], "tail": ends[not flip]}]
        set_relations(doc, [] if label == "Other" else found)
        return doc

    vocab = spacy.blank("en").vocab
    cases = [
        ("A", "A", False),
        ("A", "A", True),
        ("A", "Other", False),
        ("Other", "B", False),
        ("B", "B", False),
        ("Other", "Other", False),
    ]
    scores = score_relations(
        Example(relation(guess, flip), relation(true)) for true, guess, flip in cases
    )
    # A: precision 1/2 and recall 1/3. B: precision 1/2 and recall 1.
    assert scores["rel_macro_f"] == pytest.approx((0.4 + 2 / 3) / 2)
