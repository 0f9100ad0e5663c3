import copy
import gc
import json
import unicodedata
import weakref

import numpy as np
import pytest
import spacy
from spacy.matcher import Matcher
from spacy.tokens import Doc, DocBin

import spacy_wordclasses as wc
from spacy_wordclasses.annotation.clusters import cluster_id

TEXT = "The old baker met Qqq on Monday. Some horses ate the ripe apples."


@pytest.fixture(scope="module")
def nlp(annotated):
    return annotated()


def values(doc):
    """Every value, which must be the same through the Doc and through each token."""
    found = {prefix: doc._.get(f"{prefix}_tokens") for prefix in ("lda", "brown")}
    for prefix, records in found.items():
        for token, record in zip(doc, records, strict=True):
            assert record == {name: token._.get(f"{prefix}_{name}") for name in record}
    return tuple(found.values())


def afresh(nlp, doc):
    return values(nlp(Doc(nlp.vocab, words=[token.text for token in doc])))


def best(weights):
    return np.argsort(-weights, kind="stable")[:5].tolist()


def test_word_type_values_come_from_theta_and_phi(type_lda):
    nlp, lda = spacy.blank("en"), copy.copy(type_lda)
    lda.spelled, lda.fingerprint = 0, "as 0.1.0 made them"
    nlp.add_pipe("lda_wordclasses").set_classes(lda)
    _, _, baker, _, unknown, *_ = doc = nlp(TEXT)
    theta, sizes = lda.theta[lda.row("baker")], lda.class_probs
    phi = dict(zip(lda.contexts, lda.phi.astype(float), strict=True))
    assert baker._.lda_classes == best(theta)
    assert baker._.lda_probs == pytest.approx(theta[best(theta)])
    assert baker._.lda_left_classes[0] == (phi["left", "old"] * sizes).argmax()
    assert baker._.lda_right_classes[0] == (phi["right", "met"] * sizes).argmax()
    assert (unknown._.lda_classes, unknown._.lda_probs, doc[0]._.lda_left_classes) == ([], [], [])
    together = (lda.word_table.T @ lda.word_table).toarray()
    kin, joint = together / together.sum(axis=1, keepdims=True), together.sum(axis=0)
    for context in (("left", "met"), ("right", "on")):
        joint *= (phi[context] * sizes) @ kin / (sizes @ kin)
    assert unknown._.lda_class == unknown._.lda_context_classes[0] == joint.argmax()
    assert unknown._.lda_context_probs[0] == pytest.approx(joint.max() / joint.sum(), rel=1e-2)


def test_brown_infers_an_unknown_word_from_its_neighbours(nlp, brown):
    known, unknown = nlp("On Monday,")[1], nlp("On Qqq,")[1]
    assert (known._.brown_path, known._.brown_probs) == (brown.path("Monday"), [1.0])
    assert (unknown._.brown_path, unknown._.brown_classes) == ("", [])
    assert unknown._.brown_class == known._.brown_class == known._.brown_classes[0]


def test_whitespace_is_not_a_neighbour(nlp):
    assert nlp("met \n Qqq\t on")[2]._.lda_context_probs == nlp("met Qqq on")[1]._.lda_context_probs
    assert nlp(" ")[0]._.lda_class >= 0
    assert values(nlp("")) == ([], [])
    assert [len(values(nlp(text))[0]) for text in (" ", " met \n Qqq\t on\n")] == [1, 7]


def test_bundled_classes_need_no_config_and_fold_accents_and_apostrophes():
    nlp = spacy.blank("en")
    nlp.add_pipe("lda_wordclasses", config={"top_n": 2})
    composed, decomposed = nlp(f"café {unicodedata.normalize('NFD', 'café')}")
    assert composed._.lda_classes == decomposed._.lda_classes
    assert len(composed._.lda_classes) == 2
    assert nlp("O’Brien")[0]._.lda_classes != []


def test_another_language_is_told_the_command():
    nlp = spacy.blank("fr")
    nlp.add_pipe("brown_wordclasses")
    with pytest.raises(wc.WordClassesError, match="wordclasses brown CORPUS --lang fr"):
        nlp("Bonjour")


def test_values_follow_retokenizing_slicing_and_joining(nlp):
    doc = nlp(TEXT)
    values(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
        retokenizer.split(doc[6], ["Mon", "day"], heads=[doc[6], doc[6]])
    with pytest.warns(UserWarning, match="W101"):
        joined = Doc.from_docs([doc, nlp("met a baker")])
    for changed in (doc, doc[2:6].as_doc(), doc[2:6].as_doc(copy_user_data=True), joined):
        assert values(changed) == afresh(nlp, changed)


def test_values_survive_saving_the_doc(nlp):
    doc = nlp(TEXT)
    other_vocab = spacy.blank("en").vocab
    (stored,) = DocBin(docs=[doc], store_user_data=True).get_docs(other_vocab)
    (bare,) = DocBin(docs=[doc]).get_docs(nlp.vocab)
    assert (
        values(stored)
        == values(bare)
        == values(Doc(other_vocab).from_bytes(doc.to_bytes()))
        == values(doc)
    )
    exported = json.loads(json.dumps(doc.to_json(underscore=["lda_tokens"])))
    assert exported["_"]["lda_tokens"] == doc._.lda_tokens


def test_each_pipeline_has_its_own_classes(nlp, models):
    other = spacy.blank("en")
    other.add_pipe("lda_wordclasses", config={"classes": models["topical"]})
    other.add_pipe(
        "lda_wordclasses", name="second", config={"classes": models["lda"], "prefix": "b"}
    )
    ours, theirs = nlp("baker"), other("baker")
    assert ours[0]._.lda_probs == theirs[0]._.b_probs != theirs[0]._.lda_probs
    assert theirs[:].as_doc()[0]._.lda_probs == theirs[0]._.lda_probs
    with pytest.raises(wc.WordClassesError, match="Add lda_wordclasses"):
        spacy.blank("en")("baker")[0]._.lda_class  # noqa: B018


def test_a_shared_vocab_is_never_guessed_from(models):
    first = spacy.blank("en")
    second = spacy.blank("en", vocab=first.vocab)
    for nlp, name in ((first, "lda"), (second, "topical")):
        nlp.add_pipe("lda_wordclasses", config={"classes": models[name]})
    assert first("baker")[0]._.lda_probs != second("baker")[0]._.lda_probs
    with pytest.raises(wc.WordClassesError, match="Several annotators"):
        first.make_doc("baker")[0]._.lda_class  # noqa: B018


def test_classes_last_as_long_as_their_docs_and_no_longer():
    nlp = spacy.blank("en")
    annotator = nlp.add_pipe("lda_wordclasses")
    annotator.set_classes(wc.induce_lda(["a b c a c b"], k=2))
    doc, model, component = nlp("a b"), weakref.ref(annotator.classes), weakref.ref(annotator)
    saved = doc.to_bytes()
    del nlp, annotator
    gc.collect()
    assert component() is None
    assert len(doc[0]._.lda_classes) == 2
    del doc
    gc.collect()
    assert model() is None
    with pytest.raises(wc.WordClassesError, match="not loaded"):
        Doc(spacy.blank("en").vocab).from_bytes(saved)[0]._.lda_class  # noqa: B018


def test_matcher(nlp):
    doc, matcher = nlp(TEXT), Matcher(nlp.vocab)
    matcher.add("day", [[{"_": {"brown_class": {"IN": [nlp("Friday")[0]._.brown_class]}}}]])
    matcher.add("any", [[{"TEXT": "Qqq", "_": {"lda_class": {">=": 0}}}]])
    assert {span.text for span in matcher(doc, as_spans=True)} == {"Monday", "Qqq"}


def test_memory_zones(nlp):
    found = []
    for word in ("Zzzy", "1999", "Zzzy"):
        with nlp.memory_zone():
            found.append(values(nlp(f"met {word} on")))
    assert found[0] == found[2] != found[1]


def test_a_saved_pipeline_carries_its_classes(tmp_path, lda):
    lda.save(tmp_path / "classes")
    nlp = spacy.blank("en")
    nlp.add_pipe("lda_wordclasses", config={"classes": str(tmp_path / "classes")})
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "classes").write_text("something else")
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for loaded in (spacy.load(tmp_path / "pipeline"), from_bytes):
        loaded.initialize()
        assert loaded(TEXT)._.lda_tokens == nlp(TEXT)._.lda_tokens


def test_classes_from_the_initialize_block(models, brown):
    nlp = spacy.blank("de")
    nlp.add_pipe("brown_wordclasses")
    nlp.config["initialize"]["components"]["brown_wordclasses"] = {"classes": models["brown"]}
    nlp.initialize()
    assert nlp("Monday")[0]._.brown_path == brown.path("Monday")


def test_cluster_is_filled_on_request(models, brown, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("brown_wordclasses", config={"classes": models["brown"], "set_cluster": True})
    day, unknown = nlp("Monday Qqq")
    assert (f"{day.cluster:b}"[:0:-1], unknown.cluster) == (brown.path("Monday"), 0)
    other = spacy.blank("en")
    other.add_pipe("brown_wordclasses", source=nlp)
    clusters = [doc[0].cluster for doc in other.pipe(["Friday", "baker"], n_process=2)]
    assert clusters == [cluster_id(brown.path(word)) for word in ("Friday", "baker")]
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).vocab["Monday"].cluster == day.cluster


def test_annotation_needs_no_import_and_words_classes_need_no_numba(python):
    script = """
import sys, spacy
nlp = spacy.blank("en")
ours = [name for name in sys.modules if name.startswith("spacy_wordclasses")]
assert len(ours) == 3 and "scipy.sparse" not in sys.modules, ours
nlp.add_pipe("lda_wordclasses"), nlp.add_pipe("brown_wordclasses")
doc = nlp("Hello there")
print(doc._.brown_tokens, doc[0]._.lda_classes, "numba" in sys.modules or "sklearn" in sys.modules)
"""
    assert python("-c", script).stdout.endswith("False\n")


@pytest.mark.parametrize("prefix", ["lda", "brown"])
@pytest.mark.parametrize("view", ["context", "word", "left", "right"])
def test_a_docs_arrays_hold_each_tokens_lists(nlp, prefix, view):
    doc = nlp(f"{TEXT}\n\n" * 30)
    classes, probs = wc.rankings(doc, prefix, view)
    name = f"{prefix}_classes" if view == "word" else f"{prefix}_{view}_classes"
    assert [row[row >= 0].tolist() for row in classes] == [token._.get(name) for token in doc]
    assert classes.shape == probs.shape == (len(doc), 5)
    assert ((probs > 0) == (classes >= 0)).all()
    assert wc.rankings(nlp(""), prefix, view).classes.shape == (0, 5)


def test_a_spans_arrays_are_its_rows_of_the_docs(nlp):
    doc = nlp(TEXT)
    for start, end in [(0, 3), (4, 5), (5, len(doc)), (3, 3), (0, len(doc))]:
        for own, whole in zip(wc.rankings(doc[start:end]), wc.rankings(doc), strict=True):
            assert own.tolist() == whole[start:end].tolist()
    with pytest.raises(wc.WordClassesError, match="not str"):
        wc.rankings(TEXT)
