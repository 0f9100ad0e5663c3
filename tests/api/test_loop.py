"""Train, look at the errors, label more, and train on."""

import json

import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example

import spacy_wordclasses as wc
from spacy_wordclasses.api.data import gather
from spacy_wordclasses.formats.doc_relations import get_relations
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.tasks.ner.task import entity_cases


def sentences(path, target, part):
    separator = "\n" if path.suffix == ".jsonl" else "\n\n"
    target.write_text(separator.join(path.read_text().split(separator)[part]) + separator)
    return target


@pytest.fixture(scope="module")
def pipeline(assets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop")
    files = [
        sentences(assets / "relations/train.jsonl", folder / "a.jsonl", slice(150)),
        sentences(assets / "morphology/train.conllu", folder / "b.conllu", slice(40)),
    ]
    wc.train(files, folder / "pipeline")
    return folder / "pipeline"


def test_evaluate_gives_every_tasks_scores_as_spacy_would(pipeline, assets, command, tmp_path):
    files = (assets / "relations/dev.jsonl", assets / "morphology/dev.conllu")
    said = command("evaluate", pipeline, *files, "--json", "-o", tmp_path / "page.html")
    scores, nlp = json.loads(said.splitlines()[0]), spacy.load(pipeline)
    docs = read_labelled(files[0], nlp)
    expected = nlp.evaluate([Example(nlp.make_doc(doc.text), doc) for doc in docs])
    assert [scores[key] for key in ("ents_f", "rel_macro_f")] == pytest.approx(
        [expected["ents_f"], expected["rel_macro_f"]], abs=0.01
    )
    assert scores["from_raw_text"].keys() >= {"joint_acc", "rel_macro_f"}
    assert (tmp_path / "page.html").read_text().count("Confusion matrix") == 3


def test_evaluate_counts_a_ruler_and_refuses_what_it_cannot_score(pipeline, assets, tmp_path):
    (data := tmp_path / "a.txt").write_text("we\tO\nsaw\tO\nzyx\tB-THING\n")
    nlp = spacy.load(pipeline, exclude=["wordclass_relations", "wordclass_morphologizer"])
    assert wc.evaluate(nlp, data)["ents_r"] == 0
    ruler = nlp.add_pipe("entity_ruler", before="wordclass_ner")
    ruler.add_patterns([{"label": "THING", "pattern": "zyx"}])
    assert wc.evaluate(nlp, data)["ents_r"] == 1
    with pytest.raises(wc.WordClassesError, match="no labels for what the pipeline does"):
        wc.evaluate(nlp, assets / "morphology/dev.conllu")
    with pytest.raises(wc.WordClassesError, match="left as it is"):
        wc.evaluate(nlp, data, output=data)
    with pytest.raises(wc.WordClassesError, match="only for evaluating a pipeline"):
        wc.evaluate("en-lda", data, output=tmp_path / "page.html")


def test_each_entity_is_one_case():
    Span.set_extension("ner_confidence", default=None, force=True)
    vocab, words = spacy.blank("en").vocab, list("abcdefg")
    true = Doc(vocab, words, ents=["B-X", "B-X", "B-Y", "I-Y", "B-Y", "O", None])
    guessed = Doc(vocab, words, ents=["B-X", "B-Y", "B-Y", "O", "O", "B-X", "B-X"])
    assert [case[:2] for case in entity_cases(Example(guessed, true))] == [
        ("X", "X"),
        ("X", "Y"),
        ("Y", "(other span)"),
        ("Y", "(none)"),
        ("(none)", "X"),
    ]


def labels(doc):
    ents = [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]
    return ents, [(r["head"], r["tail"], r["label"]) for r in get_relations(doc)]


@pytest.mark.parametrize("task", ["ner", "relations"])
@pytest.mark.parametrize("format", ["jsonl", "prodigy", "doccano", "label-studio"])
def test_suggestions_come_back_through_the_readers(pipeline, assets, tmp_path, format, task):
    texts = (assets / "text/sample.txt").read_text().splitlines()[:200]
    records = (json.dumps({"text": text, "ref": i, "spans": []}) for i, text in enumerate(texts))
    (tmp_path / "pool.jsonl").write_text("\n".join(records))
    nlp, output = spacy.load(pipeline), tmp_path / "next.json"
    wc.suggest(nlp, tmp_path / "pool.jsonl", output, n=12, format=format, task=task)
    if format == "label-studio":  # as if each guess had been accepted there
        output.write_text(output.read_text().replace('"predictions"', '"annotations"'))
        items = [item["data"] for item in json.loads(output.read_text())]
    else:
        items = list(map(json.loads, output.read_text().splitlines()))
    assert len(items) == 12 and all(item["text"] == texts[item["ref"]] for item in items)
    expected = nlp.pipe(
        (item["text"] for item in items), disable=["wordclass_relations"] * (task == "ner")
    )
    assert list(map(labels, read_labelled(output, nlp))) == list(map(labels, expected))
    with pytest.raises(wc.WordClassesError, match="left as it is"):
        wc.suggest(nlp, tmp_path / "pool.jsonl", output)


@pytest.mark.parametrize("name", ["next.jsonl", "next.conllu"])
def test_suggestions_for_morphology(pipeline, command, tmp_path, name):
    (tmp_path / "pool.txt").write_text("The storm caused a delay.\n\nZorbs glimmed  vexly.\n")
    command("suggest", pipeline, tmp_path / "pool.txt", "-o", tmp_path / name, "--task=morphology")
    strange, plain = read_labelled(tmp_path / name, nlp := spacy.load(pipeline))
    assert strange[0].text == "Zorbs"
    analyses = [[(t.lemma_, t.pos_, str(t.morph)) for t in d] for d in (plain, nlp(plain.text))]
    assert analyses[0] == analyses[1]


def test_near_duplicates_do_not_crowd_out_the_rest(pipeline, tmp_path):
    copies = [f"Xq Vlorp Zz and Qwe Brr of Glarb Kk said {i}" for i in range(3000)]
    others = ["Torand lives in Selena.", "It rained."]
    (tmp_path / "pool.txt").write_text("\n\n".join(copies + others))
    wc.suggest(pipeline, tmp_path / "pool.txt", tmp_path / "next.jsonl", n=5, task="ner")
    texts = [json.loads(line)["text"] for line in (tmp_path / "next.jsonl").open()]
    assert len(texts) == 3 and set(texts) > set(others)


def test_a_pipeline_is_adapted_to_new_labels_and_keeps_the_rest(pipeline, assets, tmp_path):
    data = sentences(assets / "relations/train.jsonl", tmp_path / "a.jsonl", slice(150, 250))
    dev = sentences(assets / "relations/dev.jsonl", tmp_path / "b.jsonl", slice(None))
    for file in (data, dev):
        file.write_text(file.read_text().replace('"CITY"', '"TOWN"').replace('"causes"', '"makes"'))
    nlp = wc.train(data, tmp_path / "out", from_=pipeline)
    scores, old = wc.evaluate(tmp_path / "out", dev), spacy.load(pipeline)
    assert min(scores["ents_per_type"]["TOWN"]["f"], scores["rel_per_type"]["makes"]["f"]) > 0.5
    assert nlp.pipe_names == old.pipe_names
    assert nlp("Storms cause delays")[0].lemma_ == old("Storms cause delays")[0].lemma_
    with pytest.raises(wc.WordClassesError, match="for the language en"):
        wc.train(data, tmp_path / "out", from_=pipeline, lang="fr")


def test_cross_validation_draws_a_curve_and_changes_nothing(assets, command, tmp_path):
    data = sentences(assets / "ner/train.txt", tmp_path / "a.txt", slice(60))
    page = tmp_path / "page.html"
    said = command("train", data, "-o", tmp_path / "cv", "--folds", 2, "--report", page)
    assert "so more labels should pay" in said and "Learning curve" in page.read_text()
    curve = spacy.load(tmp_path / "cv").meta["learning_curves"]["ner"]
    assert [point["records"] for point in curve] == [8, 15, 30]
    wc.train(data, tmp_path / "plain")
    models = [(tmp_path / name / "wordclass_ner/model").read_bytes() for name in ("cv", "plain")]
    assert models[0] == models[1]


def test_the_starting_model_fits_the_bundled_classes_and_helps(real_data, tmp_path):
    folder, scores = real_data / "extra/crossner-science", []
    data = sentences(folder / "train.txt", tmp_path / "a.txt", slice(40))
    for warm_start in (False, True):
        nlp = wc.train(data, tmp_path / "out", warm_start=warm_start)
        scores.append(wc.evaluate(nlp, folder / "dev.txt")["ents_f"])
    assert scores[1] > scores[0] + 0.02


def test_a_small_batch_of_entities_adds_to_those_of_the_relations(assets, tmp_path):
    first = sentences(assets / "relations/train.jsonl", tmp_path / "a.jsonl", slice(40))
    (tmp_path / "b.txt").write_text("Ada\tB-PERSON\nleft\tO\n")
    data = gather([first, tmp_path / "b.txt"], None, spacy.blank("en"))[0]
    assert len(data["ner"].train) == 41


def test_adapting_takes_labels_in_any_case_and_refuses_two_recognizers(pipeline, root, tmp_path):
    (data := tmp_path / "a.txt").write_text("in\tO\nRome\tB-city\n")
    ner = wc.train(data, tmp_path / "out", from_=pipeline).get_pipe("wordclass_ner")
    assert "CITY" in ner.labels and "city" not in ner.labels
    with pytest.raises(wc.WordClassesError, match="ner_crf and ner_perceptron for one task"):
        wc.train(data, tmp_path / "out", from_=root / "tests/saved/v1/pipeline")
