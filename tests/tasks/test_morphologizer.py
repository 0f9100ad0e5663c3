import pytest
import spacy
from spacy.tokens import Doc

from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.pipeline.readers import make_example

SENTENCES = [
    "1 La le DET Gender=Fem|2 vente vente NOUN Gender=Fem|3-4 du _ _ _",
    "3 de de ADP _|4 le le DET Gender=Masc|5 livre livre NOUN Gender=Masc",
    "1 Paris Paris PROPN _|2 aime aimer VERB _|3 l' le DET _|4 eau _ NOUN Gender=Fem",
    "1 Lyon Lyon PROPN _|2 mange manger VERB _|3 l' le DET _|4 ail ail NOUN Gender=Masc",
]


def french(tmp_path, keep=("lemma", "pos", "feats")):
    nlp, lines = spacy.blank("fr"), []
    for row in "|".join(SENTENCES).split("|"):
        number, form, *cells = row.split()
        lemma, pos, feats = (
            c if k in keep else "_" for k, c in zip(("lemma", "pos", "feats"), cells, strict=True)
        )
        xpos = cells[1].lower() if "xpos" in keep else "_"
        lines.append("\t".join([number, form, lemma, pos, xpos, feats, *"____"]))
    (tmp_path / "a.conllu").write_text("\n".join(lines))
    return nlp, list(map(make_example, read_labelled(tmp_path / "a.conllu", nlp))) * 4


def analyses(doc):
    return [(t.text, t.lemma_, t.pos_, str(t.morph)) for t in doc]


@pytest.mark.parametrize("learner", ["network", "perceptron"])
def test_split_and_unsplit_tokens_case_and_missing_lemmas(tmp_path, fit, learner):
    nlp, data = french(tmp_path)
    fit(nlp, "wordclass_morphologizer", data, epochs=30, classes=[], learner=learner)
    assert nlp.evaluate(data)["joint_acc"] == 1
    assert analyses(nlp("La vente du livre"))[2] == ("du", "de le", "ADP", "Gender=Masc")
    doc = nlp("Paris mange l’eau")
    assert [t.lemma_ for t in doc] == ["Paris", "manger", "le", "eau"]
    assert all(0 < t._.morph_confidence <= 1 for t in doc)
    assert not doc.has_annotation("TAG")
    assert [t.lemma_ for t in nlp("La\nvente")] == ["le", "\n", "vente"]


@pytest.mark.parametrize(
    ("keep", "attributes"),
    [
        (["lemma"], {"LEMMA"}),
        (["xpos"], {"TAG"}),
        (["pos"], {"POS"}),
        (["xpos", "lemma"], {"TAG", "LEMMA"}),
    ],
)
def test_it_sets_just_what_its_data_has(tmp_path, fit, keep, attributes):
    nlp, data = french(tmp_path, keep)
    fit(nlp, "wordclass_morphologizer", data, epochs=30, classes=[])
    assert (
        set(filter(nlp("La vente").has_annotation, ["POS", "TAG", "MORPH", "LEMMA"])) == attributes
    )
    assert nlp.evaluate(data)["joint_acc"] == 1


def test_earlier_annotation_stays_unless_overwritten(tmp_path, fit):
    nlp, data = french(tmp_path)
    component = fit(nlp, "wordclass_morphologizer", data, epochs=30, classes=[])
    for component.overwrite, expected in ((False, ["mine", "vente"]), (True, ["le", "vente"])):
        doc = nlp(Doc(nlp.vocab, ["La", "vente"], lemmas=["mine", ""]))
        assert [t.lemma_ for t in doc] == expected


def test_a_batchs_docs_may_have_vocabs_of_their_own(tmp_path, fit):
    nlp, data = french(tmp_path, keep=("lemma", "pos", "xpos", "feats"))
    morphologizer = fit(nlp, "wordclass_morphologizer", data, epochs=30, classes=[])
    docs = [spacy.blank("xx")("Lyon mange") for _ in range(2)]
    found = [(doc[1].lemma_, doc[1].tag_) for doc in morphologizer.pipe(docs)]
    assert found == [("manger", "verb")] * 2
