import csv
import re

import numpy as np
import pytest
import spacy
from spacy.training.initialize import convert_vectors

import spacy_wordclasses as wc

PATHS = '00\tthe\t9\n00\t"\t8\n01\t101\t7\n1\tNew York\t5\n1\t,\t2\n'


def imported(tmp_path, text):
    (tmp_path / "classes").write_bytes(text.encode())
    return wc.import_classes(tmp_path / "classes")


@pytest.mark.parametrize(
    "text",
    [
        PATHS,
        "\ufeff" + PATHS.replace("\n", "\r\n\r\n"),
        "bits\tword\tcount\n" + PATHS,
        PATHS.replace('"', '""""'),
        re.sub(r"[^\t\n]+", r'"\g<0>"', PATHS.replace('"', '""')),
        PATHS.replace('"', '""""').replace(",", '","').replace("\t", ","),
    ],
)
def test_paths(tmp_path, text):
    model = imported(tmp_path, text)
    assert {w: model.path(w) for w in model.words} == {
        "the": "00",
        '"': "00",
        "101": "01",
        "New York": "1",
        ",": "1",
    }
    assert model.counts.tolist() == [9, 8, 7, 5, 2]


@pytest.mark.parametrize(
    "text", ["<unk>\t1\n10\t7\nb\t7\nc\t12\nd\t0\n", "10 7 5\nb 7 4\nc 12 3\nd 0 1\n"]
)
def test_flat_classes(tmp_path, text):
    model = imported(tmp_path, text)
    assert {w: model.path(w) for w in model.words} == {"10": "01", "b": "01", "c": "10", "d": "00"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PATHS + "1\tthe\t1\n", "line 6: 'the' is already"),
        (PATHS + "12\tx\t1\n", "line 6: expected a bit string"),
        (PATHS.replace("00\t", "0\t"), "line 1: the path 0 begins another"),
        ("", "holds no classes"),
    ],
)
def test_bad_files(tmp_path, text, cause):
    with pytest.raises(wc.WordClassesError, match=cause):
        imported(tmp_path, text)


def test_imported_classes_annotate_and_get_context_from_extend(tmp_path, brown, assets):
    wc.export_classes(brown, tmp_path / "paths", format="paths")
    model, nlp = wc.import_classes(tmp_path / "paths"), spacy.blank("en")
    annotator = nlp.add_pipe("brown_wordclasses")
    annotator.set_classes(model)
    _, day, unknown = nlp("on Monday qqq")
    assert day._.brown_path == brown.path("Monday")
    assert unknown._.brown_left_classes == []
    assert unknown._.brown_class == np.bincount(brown.classes).argmax()
    annotator.set_classes(wc.extend(model, assets / "text"))
    assert nlp("On Qqq,")[1]._.brown_class == brown.classes[brown.row("Monday")]
    assert not (annotator.classes.bigrams != brown.bigrams).nnz


def test_tsv_keeps_formulas_as_text_and_comes_back(tmp_path):
    words = ["=SUM(A1)", "+1", "'=x", "-", '"', "a b", "@me"]
    model = wc.induce_brown([words * 2], k=3)
    wc.export_classes(model, tmp_path / "a.tsv", format="tsv")
    with (tmp_path / "a.tsv").open(newline="") as file:
        cells = {row["word"] for row in csv.DictReader(file, delimiter="\t")}
    assert cells == {"'=SUM(A1)", "'+1", "''=x", "-", '"', "a b", "'@me"}
    back = wc.import_classes(tmp_path / "a.tsv")
    assert list(map(back.path, words)) == list(map(model.path, words))


def test_spacy_loads_word2vec(tmp_path, lda, brown):
    for model in (brown, lda):
        wc.export_classes(model, tmp_path / "vectors.txt", format="word2vec")
        convert_vectors(nlp := spacy.blank("en"), tmp_path / "vectors.txt", truncate=0, prune=-1)
        assert nlp.vocab.vectors.n_keys == len(model.words)
        assert nlp.vocab["Monday"].similarity(nlp.vocab["Friday"]) > 0.95
    np.testing.assert_allclose(nlp.vocab["the"].vector, lda.theta[lda.row("the")], atol=1e-5)
