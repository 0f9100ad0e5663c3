"""Features see in training what they will see in use."""

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

import spacy_wordclasses as wc
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.tasks.inputs import InputMaker


@pytest.mark.parametrize(
    ("task", "template"), [("ner", "ent_type[-1..1]"), ("morphology", "pos & lower")]
)
def test_a_template_that_can_only_read_the_answer_is_refused(examples, fit, task, template):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    with pytest.raises(wc.WordClassesError, match="is the answer"):
        fit(nlp, TASKS[task].factory, examples(nlp, task), features=[template])


@pytest.mark.parametrize("case", ["plain", "annotating", "sourced", "spans"])
def test_an_earlier_rulers_output_is_what_is_read(case):
    """Only a ruler's TITLE tells the names from other words."""
    nlp = spacy.blank("en")
    kind = ("span_ruler", {"annotate_ents": True}) if case == "spans" else ("entity_ruler", {})
    ruler = nlp.add_pipe(kind[0], config=kind[1])
    nlp.add_pipe("wordclass_ner", config={"features": ["ent_type[-1]", "ent_type[0]"]})
    data = [
        Example.from_dict(nlp.make_doc(text), {"entities": entities})
        for text, entities in (("so dr ab went", [(6, 8, "PER")]), ("so we ab went", []))
    ]
    nlp.initialize(lambda: data)
    if case == "sourced":
        source, nlp = nlp, spacy.blank("en", vocab=nlp.vocab)
        ruler = nlp.add_pipe("entity_ruler")
        nlp.add_pipe("wordclass_ner", source=source)
    ruler.add_patterns([{"label": "TITLE", "pattern": title} for title in ("dr", "ms")])
    for _ in range(20):
        nlp.update(data, annotates=["entity_ruler"] * (case == "annotating"))
    assert [(ent.text, ent.label_) for ent in nlp("we met ms xy there").ents] == [
        ("ms", "TITLE"),
        ("xy", "PER"),
    ]


@Language.component("tag_by_length", assigns=["token.tag"])
def tag_by_length(doc):
    for token in doc:
        token.tag_ = f"L{len(token)}"
    return doc


def test_an_earlier_taggers_output_takes_the_place_of_the_treebanks(fit):
    nlp = spacy.blank("en")
    nlp.add_pipe("tag_by_length")
    data = [
        Example.from_dict(nlp.make_doc(text), {"tags": ["GOLD", "GOLD"]})
        for text in 3 * ["ab to", "abc too"]
    ]
    config = {"features": ["tag[-1]"], "parsed_features": [], "sets": [["to", "too"]]}
    fit(nlp, "word_predictor", data, epochs=1, **config)
    doc = nlp("xy too xyz to")
    assert [span.label_ for span in doc.spans["confusions"]] == ["to", "too"]


def test_a_users_predicate_cannot_reach_the_answer(examples, fit):
    seen = set()
    spacy.registry.misc("wordclass_predicate.peek", func=lambda token: seen.add(token.ent_type_))
    nlp = spacy.blank("en")
    fit(nlp, "wordclass_ner", examples(nlp, "ner"), epochs=1, features=["peek", "lower"])
    assert seen == {""}


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=8))
def test_annotation_is_carried_over_to_other_tokens(cuts):
    def doc_of(side):
        text = "".join(f"{n}" + " " * cut[side] for n, cut in enumerate(cuts))
        return Doc(vocab, text.split(), spaces=[False] * len(text.split()))

    vocab = spacy.blank("xx").vocab
    predicted, gold = doc_of(0), doc_of(1)
    for token in predicted:
        token.tag_, token.head, token.dep_ = token.text, predicted[0], "dep"
    predicted.ents = [predicted.char_span(0, len(predicted[0]), "X")]
    doc = (
        InputMaker(TASKS["ner"], {"TAG", "DEP", "ENT_TYPE"}, [])
        .pairs([Example(predicted, gold)])[0]
        .input
    )
    assert [token.text for token in doc] == [token.text for token in gold]
    assert all(token.text[0] in token.tag_ and token.head == doc[0] for token in doc)
    assert [(ent.start, ent.label_) for ent in doc.ents] == [(0, "X")]
