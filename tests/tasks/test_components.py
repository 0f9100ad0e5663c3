"""What holds for every trainable component, in use and in training."""

import gc
import json
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from spacy.pipeline import Pipe
from spacy.training import Example

import spacy_wordclasses as wc
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.tasks.inputs import bare


def copy_of(nlp):
    return pickle.loads(pickle.dumps(nlp))


def test_it_learns(case, trained, examples):
    assert case.score(trained, examples(trained, case.name, "dev")) > case.least
    assert all(isinstance(part, Pipe) for _, part in trained.pipeline)
    unmet = trained.analyze_pipes()["problems"][case.factory]
    assert unmet == (["doc.ents"] if case.name == "relations" else [])


def test_it_learns_from_small_batches_and_its_loss_falls(case, annotated, examples, fit):
    nlp = annotated()
    data, losses = examples(nlp, case.name)[:2500], [{}, {}, {}, {}]
    fit(nlp, case.factory, data, epochs=0, **case.config)
    for epoch in losses:
        for batch in spacy.util.minibatch(data, 2 if len(data) < 1000 else 32):
            nlp.update(batch, losses=epoch)
    assert 0 < losses[-1][case.factory] < losses[0][case.factory] / 2
    assert case.score(nlp, examples(nlp, case.name, "dev")) > case.least - 0.05


def test_threads_agree_with_a_batch_while_caches_are_cold(trained, outputs):
    cold = copy_of(trained)
    with ThreadPoolExecutor(4) as pool:
        threaded = outputs(cold, lambda docs: pool.map(cold, docs))
    assert [doc for doc, _ in threaded] == [doc for doc, _ in outputs(trained)]


def test_the_error_handler_gets_only_the_doc_that_failed(case, trained, inputs, monkeypatch):
    nlp, failed = copy_of(trained), []
    docs, component = inputs(nlp), nlp.get_pipe(case.factory)
    annotate = component._annotate
    monkeypatch.setattr(component, "_annotate", lambda b: 1 / (docs[5] not in b) and annotate(b))
    with pytest.raises(ZeroDivisionError):
        list(nlp.pipe(docs))
    nlp.set_error_handler(lambda name, part, batch, error: failed.append((name, batch)))
    assert list(nlp.pipe(docs)) == docs[:5] + docs[6:]
    assert failed == [(case.factory, [docs[5]])]


def test_a_loaded_model_trains_on_without_forgetting(case, trained, examples, tmp_path):
    trained.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    dev, few = examples(nlp, case.name, "dev"), examples(nlp, case.name)[:5]
    # One borderline pair of a rare label would move the macro-F1 by three points.
    key = "rel_micro_f" if case.name == "relations" else TASKS[case.name].score
    before = nlp.evaluate(dev)[key]
    nlp.update([Example.from_dict(nlp.make_doc("hello world"), {})], sgd=nlp.resume_training())
    for _ in range(5):
        nlp.update(few)
    assert nlp.evaluate(dev)[key] > before - 0.01


def test_components_sourced_from_python(case, trained, examples):
    nlp, source = spacy.blank("en"), copy_of(trained)
    for name in source.pipe_names:
        nlp.add_pipe(name, source=source)
    nlp.update(examples(nlp, case.name)[:5], sgd=nlp.resume_training())
    assert case.score(nlp, examples(nlp, case.name, "dev")) > case.least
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


def test_other_classes_are_refused_and_extended_ones_taken(trained, outputs, models):
    nlp = copy_of(trained)
    annotator, before = nlp.get_pipe("lda_wordclasses"), outputs(nlp)
    replaced = weakref.ref(annotator.classes)
    annotator.set_classes(wc.extend(annotator.classes, ["The newword ate the apple."]))
    gc.collect()
    assert replaced() is None
    assert outputs(nlp) == before
    annotator.set_classes(models["topical"])
    with pytest.raises(wc.WordClassesError, match="not the ones"):
        outputs(nlp)


def test_without_an_annotator_it_says_what_to_change(case, examples, fit):
    nlp = spacy.blank("en")
    data = examples(nlp, case.name)
    for classes, message in ((None, r"classes = \[\]"), (["lda"], "Add lda_wordclasses")):
        with pytest.raises(wc.WordClassesError, match=message):
            fit(nlp, case.factory, data, classes=classes, **case.config)
        with pytest.raises(wc.WordClassesError, match="not trained"):
            nlp("text")
        nlp.remove_pipe(case.factory)
    fit(nlp, case.factory, data, classes=[], **case.config)
    assert case.score(nlp, data[:100]) > 0.9


def test_the_same_seed_gives_the_same_model_and_no_doc_is_kept(
    case, trained, annotated, examples, fit
):
    nlp = annotated()
    data = examples(nlp, case.name)
    component, docs = fit(nlp, case.factory, data, **case.config), [weakref.ref(e.y) for e in data]
    del data
    gc.collect()
    assert not any(doc() is not None for doc in docs)
    assert component.to_bytes() == trained.get_pipe(case.factory).to_bytes()


def test_label_data_names_the_labels_that_a_sample_lacks(case, trained, annotated, examples):
    nlp, old = annotated(), trained.get_pipe(case.factory)
    new = nlp.add_pipe(case.factory, config=case.config)
    labels = json.loads(json.dumps(old.label_data))
    nlp.config["initialize"]["components"][case.factory] = {"labels": labels}
    nlp.initialize(lambda: examples(nlp, case.name)[:1])
    assert len(new.labels) > 2
    assert new.labels == old.labels


@spacy.registry.scorers("test.count_examples")
def make_counter():
    return lambda examples, **_: {"examples": len(examples)}


def test_the_scorer_is_a_setting(case, trained, examples, tmp_path):
    trained.to_disk(tmp_path)
    scorer = {"@scorers": "test.count_examples"}
    nlp = spacy.load(tmp_path, config={"components": {case.factory: {"scorer": scorer}}})
    docs = [eg.reference for eg in examples(nlp, case.name)[:3]]
    assert nlp.evaluate([Example(bare(doc), doc) for doc in docs])["examples"] == 3


def test_worker_processes(trained, tmp_path, python):
    trained.to_disk(tmp_path / "pipeline")
    (tmp_path / "script.py").write_text("""
import multiprocessing, sys, spacy
if __name__ == "__main__":
    nlp, texts = spacy.load(sys.argv[1]), ["The baker met Alton on Monday.", "Horses eat."] * 3
    show = lambda docs: [(doc.to_json(), doc._.lda_tokens) for doc in docs]
    expected = show(nlp.pipe(texts))
    for method in sys.argv[2:]:
        multiprocessing.set_start_method(method, force=True)
        print(show(nlp.pipe(texts, n_process=2, batch_size=2)) == expected)
""")
    methods = ["spawn" if "wordclass_ner" in trained.pipe_names else "fork", "forkserver"]
    assert python(tmp_path / "script.py", tmp_path / "pipeline", *methods).stdout == "True\nTrue\n"
