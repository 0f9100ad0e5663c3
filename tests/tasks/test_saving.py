"""Every trainable component, saved and loaded in every way."""

import pickle

import pytest
import spacy
from spacy.util import load_model_from_config

import spacy_wordclasses as wc


def copies(nlp, folder):
    nlp.to_disk(folder)
    yield spacy.load(folder)
    yield load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    by_hand = spacy.blank("en")
    for name in nlp.pipe_names:
        by_hand.add_pipe(name)
    yield by_hand.from_disk(folder)
    yield pickle.loads(pickle.dumps(nlp))


@pytest.fixture
def saved(trained, tmp_path):
    trained.to_disk(tmp_path / "saved")
    return tmp_path / "saved"


def test_every_way_of_saving_keeps_the_predictions(case, trained, outputs, tmp_path):
    for copy in copies(trained, tmp_path):
        assert outputs(copy) == outputs(trained)
    (file,) = (tmp_path / case.factory).iterdir()  # the classes are not saved twice
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(wc.WordClassesError, match="model is truncated"):
        spacy.load(tmp_path)
    with pytest.raises(wc.WordClassesError, match="truncated"):
        copy.get_pipe(case.factory).from_bytes(copy.get_pipe(case.factory).to_bytes()[:-9])


def test_it_takes_its_classes_to_a_pipeline_without_annotators(
    case, trained, saved, outputs, tmp_path, python
):
    nlp = spacy.blank("en")
    nlp.add_pipe(case.factory, source=spacy.load(saved))
    without = spacy.load(saved, exclude=["lda_wordclasses", "brown_wordclasses"])
    for other in (without, nlp, *copies(nlp, tmp_path / "alone")):
        assert outputs(other) == outputs(trained)
    script = "import spacy, sys; print(spacy.load(sys.argv[1])(sys.argv[2]).to_json())"
    text = "The baker met Alton on Monday."
    assert python("-c", script, tmp_path / "alone", text).stdout == f"{trained(text).to_json()}\n"


@pytest.mark.parametrize("sourced", [False, True])
def test_a_setting_that_was_changed_is_saved(case, saved, tmp_path, sourced):
    nlp = source = spacy.load(saved)
    if sourced:
        nlp = spacy.blank("en")
        nlp.add_pipe(case.factory, source=source)
    component = nlp.get_pipe(case.factory)
    setattr(component, case.setting, case.value)
    for copy in copies(nlp, tmp_path / "changed"):
        assert getattr(copy.get_pipe(case.factory), case.setting) == case.value
    fresh = spacy.blank("en").add_pipe(case.factory)
    default, data = getattr(fresh, case.setting), component.to_bytes()
    back = {"components": {case.factory: {case.setting: default}}}
    undone = spacy.load(tmp_path / "changed", config=back).get_pipe(case.factory)
    assert getattr(undone, case.setting) == default
    assert getattr(fresh.from_bytes(data, exclude=["cfg"]), case.setting) == default
    assert getattr(fresh.from_bytes(data), case.setting) == case.value
    with pytest.raises(wc.WordClassesError, match=case.setting):
        setattr(component, case.setting, -1)


def test_an_override_is_applied_or_refused(case, trained, saved, outputs, models):
    def load(name, **settings):
        return spacy.load(saved, config={"components": {name: settings}})

    nlp = load(case.factory, **{case.setting: case.value})
    assert getattr(nlp.get_pipe(case.factory), case.setting) == case.value
    assert case.name == "morphology" or outputs(nlp) != outputs(trained)
    learner = list(trained.get_pipe(case.factory).learners)[1]
    for key, value in {"learner": learner, "classes": ["lda"], "features": ["text"]}.items():
        with pytest.raises(wc.WordClassesError, match=f"was trained with {key} = "):
            load(case.factory, **{key: value})
    other = load("lda_wordclasses", classes=models["topical"])
    assert other.get_pipe("lda_wordclasses").classes.n_classes == 12
    with pytest.raises(wc.WordClassesError, match="not the ones"):
        outputs(other)


def test_exclude(case, trained):
    component, fresh = trained.get_pipe(case.factory), spacy.blank("en").add_pipe(case.factory)
    whole, no_classes = component.to_bytes(), component.to_bytes(exclude=["classes"])
    assert len(component.to_bytes(exclude=["model"])) < 1000 < len(no_classes) < len(whole)
    assert fresh.from_bytes(whole, exclude=["model"]).labels == ()
    with pytest.raises(wc.WordClassesError, match="Add brown_wordclasses"):
        fresh.from_bytes(no_classes)
