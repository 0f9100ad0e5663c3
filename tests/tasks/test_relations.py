from itertools import combinations

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

import spacy_wordclasses as wc
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.formats.doc_relations import set_relations
from spacy_wordclasses.pipeline.readers import make_example
from spacy_wordclasses.tasks.relations.pairs import EntityPairs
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
    cut = doc[:1].as_doc(copy_user_data=True)
    assert triples(Doc.from_docs([cut, nlp.make_doc("so many other words " * 9)])) == []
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


@given(st.lists(st.sampled_from(["X", "X", "X", "a", "a " * 60, "\n\n"]), min_size=1, max_size=60))
def test_the_served_pairs_are_the_near_ones(nlp, pieces):
    words = [word for piece in pieces for word in piece.strip(" ").split(" ")]
    doc = Doc(nlp.vocab, words, ents=["B-X" if word == "X" else "O" for word in words])
    near = [
        [a, a + 1, b, b + 1]
        for a, b in combinations([ent.start for ent in doc.ents], 2)
        if "\n\n" not in words[a:b] and words[a + 1 : b].count("X") <= 20 and b - a - 1 <= 150
    ]
    assert EntityPairs.of(Tokens([doc]), 0).spans.tolist() == near


def test_a_sentence_with_hundreds_of_entities_gets_its_relations(nlp):
    doc = nlp.make_doc(" , and ".join(["the storm caused a delay"] * 300))
    doc.ents = [Span(doc, t.i, t.i + 1, "NOMINAL") for t in doc if t.text in ("storm", "delay")]
    found = nlp.get_pipe("wordclass_relations")(doc)._.relations
    assert sum(r["tail"][0] - r["head"][0] == 3 for r in found) == 300


@pytest.mark.parametrize(("across", "missed"), [(20, 0), (1, 1)])
def test_relations_across_sentences_are_served_or_counted_as_missed(annotated, fit, across, missed):
    def example(text, label):
        doc = nlp.make_doc(text)
        doc.ents = [Span(doc, t.i, t.i + 1, "X") for t in doc if t.text in ("Ada", "Acme")]
        head, tail = ([ent.start, ent.end] for ent in doc.ents)
        doc._.relations = [{"head": head, "tail": tail, "label": label}]
        return make_example(doc)

    nlp = annotated()
    far = example("Ada resigned. She left Acme.", "left")
    data = [far] * across + [example("Ada joined Acme.", "joined")] * 60
    component = fit(nlp, "wordclass_relations", data, epochs=1)
    scores = nlp.evaluate([far])
    assert (scores["rel_out_of_reach"], scores["rel_macro_f"]) == (missed, 1 - missed)
    raw = nlp.make_doc(far.text)
    raw.ents = [Span(raw, ent.start, ent.end, "X") for ent in far.reference.ents]
    assert len(component(raw)._.relations) == 1 - missed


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
