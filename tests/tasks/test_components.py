"""What holds for every trainable component."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

import spacy_wordclasses as wc

COMPONENTS = {
    "ner": ("wordclass_ner", "ents_f", 0.85, {}),
    "morphology": ("wordclass_morphologizer", "joint_acc", 0.9, {}),
    "relations": ("wordclass_relations", "rel_macro_f", 0.85, {}),
    "prediction": (
        "word_predictor",
        "word_acc",
        0.9,
        {"target": "lemma", "pos": "VERB", "min_count": 20},
    ),
}


@pytest.fixture(scope="module", params=COMPONENTS)
def task(request):
    return request.param


@pytest.fixture(scope="module")
def trained(task, annotated, examples, fit):
    nlp, (factory, _, _, config) = annotated(), COMPONENTS[task]
    fit(nlp, factory, examples(nlp, task), **config)
    return nlp


@pytest.fixture(scope="module")
def inputs(task, trained, examples):
    """Makes some dev Docs for a pipeline, with what its component needs."""
    dev = examples(trained, task, "dev")[:40]
    saved = [(eg.reference if task == "relations" else eg.predicted).to_bytes() for eg in dev]
    return lambda nlp: [Doc(nlp.vocab).from_bytes(doc) for doc in saved]


def outputs(docs):
    return [
        (
            doc.to_json(),
            repr(sorted(doc.user_data.items(), key=str)).replace("(", "[").replace(")", "]"),
        )
        for doc in docs
    ]


def test_it_learns(task, trained, examples):
    _, key, least, _ = COMPONENTS[task]
    assert trained.evaluate(examples(trained, task, "dev"))[key] > least
    assert not any(
        trained.analyze_pipes()["problems"][name]
        for name in trained.pipe_names
        if task != "relations"
    )


def test_one_doc_a_batch_and_threads_agree(trained, inputs):
    expected = [doc.to_json() for doc in trained.pipe(inputs(trained))]
    with ThreadPoolExecutor(4) as pool:
        assert [doc.to_json() for doc in pool.map(trained, inputs(trained))] == expected


def test_every_way_of_saving_keeps_the_predictions(trained, inputs, tmp_path):
    trained.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(trained.config).from_bytes(trained.to_bytes())
    expected = outputs(trained.pipe(inputs(trained)))
    for copy in (spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(trained))):
        assert outputs(copy.pipe(inputs(copy))) == expected
    path = tmp_path / trained.pipe_names[-1] / "model"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(wc.WordClassesError, match="model is truncated"):
        spacy.load(tmp_path)


def test_a_loaded_model_trains_on_without_forgetting(task, trained, examples, tmp_path):
    trained.to_disk(tmp_path)
    nlp, (_, key, least, _) = spacy.load(tmp_path), COMPONENTS[task]
    nlp.update([Example.from_dict(nlp.make_doc("hello world"), {})], sgd=nlp.resume_training())
    nlp.update(examples(nlp, task)[:10])
    assert nlp.evaluate(examples(nlp, task, "dev"))[key] > least


def test_components_sourced_from_python(task, trained, examples):
    nlp, source, (_, key, least, _) = (
        spacy.blank("en"),
        pickle.loads(pickle.dumps(trained)),
        COMPONENTS[task],
    )
    for name in source.pipe_names:
        nlp.add_pipe(name, source=source)
    nlp.update(examples(nlp, task)[:5], sgd=nlp.resume_training())
    assert nlp.evaluate(examples(nlp, task, "dev"))[key] > least
    assert nlp("The baker")[1:].as_doc()[0]._.lda_classes == trained("baker")[0]._.lda_classes


def test_odd_documents_and_memory_zones(trained):
    texts = ["", " ", "\n\n", ".", "Qqqzz met \n the baker.", "x" * 5000, "The baker ate. " * 3000]
    expected = None
    for _ in range(2):
        with trained.memory_zone():
            found = [doc.to_json() for doc in trained.pipe(texts)]
            assert found == [trained(text).to_json() for text in texts] == (expected or found)
            expected = found
    assert [doc["text"] for doc in found] == texts


def test_other_classes_are_refused_and_extended_ones_taken(trained, inputs, models, tmp_path):
    trained.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    annotator = nlp.get_pipe("lda_wordclasses")
    annotator.set_classes(wc.extend(annotator.classes, ["The newword ate the apple."]))
    assert [d.to_json() for d in nlp.pipe(inputs(nlp))] == [
        d.to_json() for d in trained.pipe(inputs(trained))
    ]
    annotator.set_classes(models["topical"])
    with pytest.raises(wc.WordClassesError, match="not the ones"):
        list(nlp.pipe(inputs(nlp)))


def test_without_an_annotator_it_says_what_to_change(task, examples, fit):
    nlp, (factory, key, _, config) = spacy.blank("en"), COMPONENTS[task]
    data = examples(nlp, task)
    for classes, message in ((None, r"classes = \[\]"), (["lda"], "Add lda_wordclasses")):
        with pytest.raises(wc.WordClassesError, match=message):
            fit(nlp, factory, data, classes=classes, **config)
        with pytest.raises(wc.WordClassesError, match="not trained"):
            nlp("text")
        nlp.remove_pipe(factory)
    fit(nlp, factory, data, classes=[], **config)
    assert nlp.evaluate(data[:100])[key] > 0.9


def test_the_same_seed_gives_the_same_model(task, trained, annotated, examples, fit):
    nlp, (factory, _, _, config) = annotated(), COMPONENTS[task]
    assert (
        fit(nlp, factory, examples(nlp, task), **config).to_bytes()
        == trained.get_pipe(factory).to_bytes()
    )


def test_worker_processes(trained, tmp_path, python):
    trained.to_disk(tmp_path / "pipeline")
    (tmp_path / "script.py").write_text("""
import multiprocessing, sys, spacy
if __name__ == "__main__":
    nlp, texts = spacy.load(sys.argv[1]), ["The baker met Alton on Monday.", "Horses eat."] * 3
    show = lambda docs: [(doc.to_json(), doc._.lda_tokens) for doc in docs]
    expected = show(nlp.pipe(texts))
    multiprocessing.set_start_method(sys.argv[2])
    print(show(nlp.pipe(texts, n_process=2, batch_size=2)) == expected)
""")
    method = "spawn" if "wordclass_ner" in trained.pipe_names else "fork"
    assert python(tmp_path / "script.py", tmp_path / "pipeline", method).stdout == "True\n"
