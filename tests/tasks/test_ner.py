import numpy as np
import pytest
import spacy
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example

import spacy_wordclasses as wc
from spacy_wordclasses.tasks.ner.start import bundled_start
from spacy_wordclasses.tasks.ner.task import score_entities

LEARNERS = pytest.mark.parametrize("learner", ["crf", "perceptron"])


def example(nlp, text, tags):
    doc = Doc(nlp.vocab, words=text.split())
    return Example(
        doc.copy(),
        Doc(nlp.vocab, words=text.split(), ents=[None if t == "_" else t for t in tags.split()]),
    )


def found(doc):
    return [(ent.text, ent.label_) for ent in doc.ents]


@LEARNERS
def test_adjacent_entities_and_partial_labels(annotated, fit, learner):
    nlp = annotated()
    data = [
        example(nlp, "give Ann Bo Lee it", "O B-PER B-PER I-PER O"),
        example(nlp, "in Rome now", "O B-LOC O"),
    ]
    data += [example(nlp, "in Rome now", "O _ O")] * 4
    fit(nlp, "wordclass_ner", data * 3, epochs=30, learner=learner)
    assert found(nlp("give Ann Bo Lee it")) == [("Ann", "PER"), ("Bo Lee", "PER")]
    assert found(nlp("give Ann Bo \t Lee it"))[1] == ("Bo \t Lee", "PER")
    assert found(doc := nlp("in Rome now")) == [("Rome", "LOC")]
    assert 0.5 < doc.ents[0]._.ner_confidence <= 1

    doc = nlp.make_doc("give Ann Bo Lee it")
    doc.set_ents([Span(doc, 2, 5, "KEPT", kb_id="Q1")], blocked=[doc[:1]], default="missing")
    assert found(nlp(doc)) == [("Ann", "PER"), ("Bo Lee it", "KEPT")]
    assert (doc.ents[1].kb_id_, doc[0].ent_iob_) == ("Q1", "B")

    dev = [example(nlp, "in Rome now", "O B-LOC B-NEW")]
    assert nlp.evaluate(dev)["ents_r"] == 0.5
    for _ in range(150):
        nlp.update([example(nlp, "at noon", "O B-NEW"), *data[:2]])
    assert found(nlp("at noon")) + found(nlp("in Rome now")) == [("noon", "NEW"), ("Rome", "LOC")]


def test_the_scores_are_spacys(annotated, examples, fit):
    nlp = annotated()
    fit(nlp, "wordclass_ner", examples(nlp, "ner")[:30], epochs=2)
    dev = [Example(nlp(eg.reference.text.replace(" .", ".")), eg.y) for eg in examples(nlp, "ner")]
    for example in dev[::3]:
        example.reference.set_ents([], missing=[example.reference[:3]], default="unmodified")
    ours, theirs = score_entities(dev), get_ner_prf(dev)
    by_label = theirs.pop("ents_per_type")
    assert ours.pop("ents_per_type") == {k: pytest.approx(v) for k, v in by_label.items()}
    assert ours == pytest.approx(theirs)
    assert 0.1 < ours["ents_f"] < 0.9


def test_classes_help_and_running_text_is_read_as_sentences(annotated, examples, fit):
    scores = []
    for classes in ([], None):
        nlp = annotated()
        fit(nlp, "wordclass_ner", examples(nlp, "ner"), classes=classes)
        scores.append(nlp.evaluate(dev := examples(nlp, "ner", "dev"))["ents_f"])
    assert scores[1] > scores[0] + 0.05
    texts = [" ".join(token.text for token in eg.reference) for eg in dev[:30]]
    assert found(nlp(" ".join(texts))) == [ent for text in texts for ent in found(nlp(text))]


@LEARNERS
def test_labels_by_name_and_features_from_later_examples(annotated, learner):
    nlp = annotated()
    nlp.add_pipe("wordclass_ner", config={"classes": [], "learner": learner}).add_label("LOC")
    nlp.initialize()
    for _ in range(10):
        nlp.update([example(nlp, "in Rome now", "O B-LOC O"), example(nlp, "in May now", "O O O")])
    assert (found(nlp("in Rome now")), found(nlp("in May now"))) == ([("Rome", "LOC")], [])


def test_the_bundled_start_is_for_the_bundled_classes_alone():
    origins = {name.removeprefix("en-"): wc.load(name).origin for name in wc.BUNDLED}
    settings = spacy.blank("en").get_factory_meta("wordclass_ner").default_config
    assert bundled_start(settings, origins)
    assert not bundled_start(settings, origins | {"lda": "another"})
    assert not bundled_start(settings | {"width": 32}, origins)


def test_a_batchs_docs_may_have_vocabs_of_their_own(annotated, fit):
    nlp = annotated()
    recognizer = fit(nlp, "wordclass_ner", [example(nlp, "Ada sings", "B-SINGER O")])
    docs = [spacy.blank("en")("Ada sings") for _ in range(2)]
    assert [doc.ents[0].label_ for doc in recognizer.pipe(docs)] == ["SINGER"] * 2


def test_the_items_of_a_list_share_a_type(annotated, fit):
    nlp, names = annotated(), [f"N{letter}" for letter in "abcdefghijklmnop"]
    tags = ["B-ODD O B-ODD", "B-EVEN O B-EVEN"]
    data = [example(nlp, f"{names[i]} + {names[i - 2]}", tags[i % 2]) for i in range(16)]
    typer = fit(nlp, "wordclass_ner", data, epochs=1).typer
    (gap,), totals = typer.pairs, np.zeros((2, typer.network.weights.shape[1]), np.float32)
    probs = np.float32([[1, 1e-9], [0.5, 0.5]])
    joined, apart = (typer.revised(totals, probs, np.uint64([key])) for key in (gap, 0))
    assert joined[1, 0] > apart[1, 0] + 0.2
    np.testing.assert_allclose(joined.sum(axis=1), 1, rtol=1e-5)


def test_words_that_were_added_on_little_evidence_are_not_trusted():
    model = wc.extend(wc.load("en-brown"), ["the zorb is hOuSe", *["a glarb is"] * 3])
    assert all(word in model for word in ("zorb", "hOuSe", "glarb"))
    found = model.trusted.any_case_rows(["zorb", "hOuSe", "glarb"]).tolist()
    assert found == [-1, model.row("house"), model.row("glarb")]
