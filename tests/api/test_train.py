"""From labelled files to a pipeline, and from a pipeline to files."""

import json
import random

import pytest
import spacy

import spacy_wordclasses as wc
from spacy_wordclasses.formats.labelled import read_labelled


def head(path, target, n, separator="\n\n"):
    target.write_text(separator.join(path.read_text().split(separator)[:n]) + separator)
    return target


@pytest.fixture(scope="module")
def pipeline(assets, tmp_path_factory):
    """From relations and a treebank, with classes from text, and with no dev or test data."""
    folder = tmp_path_factory.mktemp("train")
    files = [
        head(assets / "relations/train.jsonl", folder / "export.jsonl", 500, "\n"),
        head(assets / "morphology/train.conllu", folder / "trees.conllu", 100),
    ]
    wc.train(files, folder / "pipeline", text=assets / "text")
    return folder / "pipeline"


def test_one_pipeline_has_all_that_the_files_teach(pipeline):
    nlp = spacy.load(pipeline)
    doc = nlp("Torand lives in Selena. The storm caused a delay.")
    assert [sentence.text for sentence in doc.sents][1] == "The storm caused a delay."
    assert [ent.text for ent in doc.ents] == ["Torand", "Selena", "storm", "delay"]
    assert [relation["label"] for relation in doc._.relations] == ["lives_in", "causes"]
    assert (doc[7].pos_, doc[7].lemma_) == ("VERB", "cause")
    scores = nlp.meta["performance"]
    assert min(scores[key] for key in ("sents_f", "ents_f", "pos_acc", "rel_macro_f")) > 0.6


def test_annotate_writes_analyses_that_read_back(pipeline, command, tmp_path):
    (tmp_path / "in.txt").write_text("Torand lives in Selena. It rained.\n")
    for name in ("out.jsonl", "out.conllu"):
        command("annotate", pipeline, tmp_path / "in.txt", "-o", tmp_path / name)
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert record["sentences"] == [[0, 23], [24, 34]]
    assert [record["relations"][0][key] for key in ("head", "tail", "label")] == [0, 1, "lives_in"]
    assert record["tokens"][1]["lemma"] == "live"
    for name in ("out.jsonl", "out.conllu"):
        first = read_labelled(tmp_path / name, spacy.blank("en"))[0]
        assert [ent.text for ent in first.ents][:2] == ["Torand", "Selena"]
    assert (first.text.strip(), first[1].lemma_) == ("Torand lives in Selena.", "live")


def test_held_out_data_is_learnt_too_and_little_text_is_no_bar(assets, command, tmp_path):
    sentences = (assets / "ner/train.txt").read_text().split("\n\n")[:50]
    sentences[random.Random(0).sample(range(50), 10)[0]] = "Ada\tB-RARE"
    (tmp_path / "a.txt").write_text("\n\n".join(sentences))
    said = command("train", tmp_path / "a.txt", "-o", tmp_path / "out", "--lang", "nl")
    assert "million words or more of plain text" in said
    assert said.strip().endswith(f"nlp = spacy.load({str(tmp_path / 'out')!r})")
    assert "RARE" in spacy.load(tmp_path / "out").get_pipe("wordclass_ner").labels


def test_the_parser_parses_raw_text(assets, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_wordclasses.api.parser._EPOCHS", 4)
    data = head(assets / "morphology/train.conllu", tmp_path / "trees.conllu", 60)
    dev = head(assets / "morphology/dev.conllu", tmp_path / "dev.conllu", 20)
    assert (
        wc.train(data, tmp_path / "out", dev=dev, parser=True).meta["performance"]["dep_las"] > 0.6
    )
    doc = spacy.load(tmp_path / "out")("The storm caused a delay. Torand taught law.")
    assert [token.text for token in doc if token.dep_ == "ROOT"] == ["caused", "taught"]


def test_refusals_come_before_training(assets, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("mine")
    with pytest.raises(wc.WordClassesError, match="left as it is"):
        wc.train(assets / "ner", tmp_path / "mine")
    with pytest.raises(wc.WordClassesError, match="needs data with heads"):
        wc.train(assets / "ner", tmp_path / "out", parser=True)
    with pytest.raises(wc.WordClassesError, match="outside the pipeline"):
        wc.train(assets / "ner", tmp_path / "out", wheel=tmp_path / "out")
    with pytest.raises(wc.WordClassesError, match="Cannot write"):
        wc.train(assets / "ner", tmp_path / "mine/notes.txt/out")
    (tmp_path / "other.txt").write_text("Ada\tB-OTHER\nleft\tO\n")
    with pytest.raises(wc.WordClassesError, match="none of the labels"):
        wc.train(assets / "ner/train.txt", tmp_path / "out", dev=tmp_path / "other.txt")


def test_a_test_file_among_the_files_is_not_learnt(assets, command, tmp_path):
    head(assets / "ner/train.txt", tmp_path / "a.txt", 30)
    (tmp_path / "test.txt").write_text("Ada\tB-PERSON\nsaw\tO\nit\tB-UNSEEN\n")
    said = command("train", *sorted(tmp_path.iterdir()), "-o", tmp_path / "out")
    assert "Named entities: F1 on 1 test record: " in said
    assert "UNSEEN" not in spacy.load(tmp_path / "out").get_pipe("wordclass_ner").labels


def test_annotate_joins_wrapped_lines_and_no_others(pipeline, tmp_path):
    wrapped = "We were told early last week by the board that the\nstorm caused a delay in Selena."
    records = [wrapped, "", "Torand lives in Selena.", "The storm caused a delay.", "Torand"]
    (tmp_path / "in.txt").write_text("\n".join(records))
    wc.annotate(pipeline, tmp_path / "in.txt", tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["text"] for line in lines] == records
    assert len(read_labelled(tmp_path / "out.jsonl", spacy.blank("en"))) == 4
