import json
from itertools import pairwise

import numpy as np
import pytest
import spacy
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import spacy_wordclasses as wc
from benchmarks.judge import Judge
from spacy_wordclasses.classes.passages import Passage
from spacy_wordclasses.counting import tokenizing
from spacy_wordclasses.formats.labelled import read_labelled

NEW_DOMAIN = [
    "On Blursday, the baker met a nurse.",
    "The team fired Alton on Blursday.",
    "The goat ate the ripe kumquats.",
    "The cook packed some kumquats into a box.",
    "zzz yyy",
]


@pytest.mark.parametrize("kind", ["lda", "brown", "topical"])
def test_extending_adds_words_and_changes_nothing_else(models, tmp_path, command, kind):
    (tmp_path / "new.txt").write_text("\n".join(NEW_DOMAIN))
    command("extend", models[kind], tmp_path / "new.txt", "-o", tmp_path / "more")
    old, new = wc.load(models[kind]), wc.load(tmp_path / "more")
    words = [*old.words, "Unheard"]
    passage = Passage.of(words, old.rows(words))
    assert (new.words[: len(old.words)], new.origin) == (old.words, old.origin)
    assert (new.context_probs(passage) == old.context_probs(passage)).all()
    assert "zzz" not in new
    fruit, apples, day, monday = new.word_probs(
        new.rows(["kumquats", "apples", "Blursday", "Monday"])
    )
    assert kind == "topical" or (day @ monday > day @ apples and fruit @ apples >= fruit @ monday)
    assert fruit.sum() == pytest.approx(1)
    assert wc.extend(new, ["The goat ate."]).words == new.words


def test_scores_agree_with_the_benchmarks_judge(assets, tmp_path):
    lines = [
        " ".join(t.text for t in doc)
        for doc in spacy.blank("en").pipe(
            (assets / "text/sample.txt").read_text().splitlines()[:3000]
        )
    ]
    for name, part in (("train", lines[:2500]), ("heldout", lines[2500:])):
        (tmp_path / name).write_text("\n".join(part))
    judge, settings = (
        Judge(tmp_path / "train", tmp_path / "heldout"),
        {"k": 20, "min_count": 5, "pretokenized": True},
    )
    lda = wc.induce_lda(tmp_path / "train", contexts="neighbours", **settings)
    brown = wc.induce_brown(tmp_path / "train", **settings)
    rows, scores = lda.rows(judge.words), wc.evaluate(lda, tmp_path / "heldout", pretokenized=True)
    assert scores["perplexity"] == pytest.approx(
        judge.perplexity(lda.theta[rows], lda.phi[np.r_[rows, rows + len(rows)]]), rel=1e-4
    )
    assert scores["token_coverage"] == np.mean(
        [word in judge.index for word in " ".join(lines[2500:]).split()]
    )
    bits = wc.evaluate(brown, tmp_path / "train", pretokenized=True)["bits"]
    assert bits == pytest.approx(judge.bits({word: brown.path(word) for word in brown.words}))


def test_brown_perplexity_is_of_a_side_a_class_and_a_word(brown):
    words = ["The", "baker", "ate"]
    rows, probs = brown.rows(words), []
    for first, second in pairwise(rows):
        for side, given, other in (("left", first, second), ("right", second, first)):
            share = brown.counts[other] / brown.counts[brown.classes == brown.classes[other]].sum()
            probs.append(
                brown.neighbour_probs(side, np.array([given]))[0, brown.classes[other]] * share / 2
            )
    assert wc.evaluate(brown, [words])["perplexity"] == pytest.approx(
        np.prod(probs) ** -0.25, rel=1e-4
    )


def test_scores_against_tags(tmp_path, command):
    (tmp_path / "paths").write_text("0\ta\n0\tb\n1\tc\n")
    command("import", tmp_path / "paths", "-o", tmp_path / "model")
    rows = zip("aabcq", ["DET", "DET", "ADJ", "NOUN", "VERB"], strict=True)
    (tmp_path / "a.conllu").write_text(
        "".join(f"{i}\t{w}\t_\t{t}" + "\t_" * 6 + "\n" for i, (w, t) in enumerate(rows, 1))
    )
    scores = json.loads(command("evaluate", tmp_path / "model", tmp_path / "a.conllu", "--json"))
    assert (scores["many_to_one_by_type"], scores["many_to_one_in_context"]) == (0.8, 0.6)
    assert scores["v_measure_in_context"] < scores["v_measure_by_type"] < 1
    assert (scores["token_coverage"], scores["perplexity"]) == (0.8, None)


def test_tags_are_mapped_on_train_and_scored_on_test(tmp_path, command):
    (tmp_path / "paths").write_text("0\ta\n0\tb\n1\tc\n")
    command("import", tmp_path / "paths", "-o", tmp_path / "model")
    parts = {"train": "a/DET a/DET b/ADJ c/NOUN", "test": "b/DET b/ADJ c/VERB c/NOUN a/DET"}
    for part, tokens in parts.items():
        rows = enumerate((token.replace("/", "\t_\t") for token in tokens.split()), 1)
        lines = (f"{i}\t{row}" + "\t_" * 6 + "\n" for i, row in rows)
        (tmp_path / f"{part}.conllu").write_text("".join(lines))
    scores = wc.evaluate(tmp_path / "model", sorted(tmp_path.glob("*.conllu")))
    found = [scores[f"many_to_one_in_context{part}"] for part in ("", "_unusual", "_unknown")]
    assert found == [0.6, 0.5, None]


def test_the_vectorizer_falls_back_across_letter_case():
    texts = [
        "the striker scored in Paris",
        "THE STRIKER SCORED IN PARIS",
        "the striker scored in paris",
    ]
    usual, *others = wc.WordClassVectorizer("en-topical").fit_transform(texts).toarray()
    assert all(usual @ other > 0.9 for other in others)


def test_annotate_writes_jsonl_and_conllu(models, brown, assets, tmp_path, command):
    (tmp_path / "in.txt").write_text("On  Monday, Qqq\u2028left.\n\nThe end")
    command("annotate", models["brown"], tmp_path / "in.txt", "-o", tmp_path / "out.jsonl")
    first, _, _ = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    day = first["tokens"][1]
    assert (first["text"][day["start"] :][:6], day["path"]) == ("Monday", brown.path("Monday"))
    source = assets / "morphology" / "dev.conllu"
    command("annotate", models["lda"], source, "-o", tmp_path / "out.conllu")
    before, after = (
        read_labelled(path, spacy.blank("en")) for path in (source, tmp_path / "out.conllu")
    )
    assert [doc.to_json() for doc in after] == [doc.to_json() for doc in before]
    assert "\tClass=" in (tmp_path / "out.conllu").read_text()


def test_the_vectorizer(lda, models, assets):
    vectors = (
        wc.WordClassVectorizer(lda).fit_transform(["baker ate Qqq", ["baker", "ate"], ""]).toarray()
    )
    mean = lda.word_table[lda.rows(["baker", "ate"])].toarray().mean(axis=0)
    np.testing.assert_allclose(vectors, np.sqrt([mean, mean, 0 * mean]), rtol=1e-5)
    texts = (assets / "text/sample.txt").read_text().splitlines()[:600]
    pipeline = make_pipeline(wc.WordClassVectorizer(k=30), LogisticRegression(alpha=0.01))
    grid = {"wordclassvectorizer__classes": ["lda", "brown", models["brown"]]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(
        texts, [" in " in t for t in texts]
    )
    assert search.best_score_ > 0.95
    assert (
        len(search.best_estimator_[0].get_feature_names_out())
        == search.best_estimator_[1].n_features_in_
    )


def test_the_vectorizer_does_not_keep_every_word_it_meets(lda, monkeypatch):
    monkeypatch.setattr(tokenizing, "_REMEMBERED_STRINGS", 0)
    vectorizer = wc.WordClassVectorizer(lda).fit([])
    strings = tokenizing._tokenizer("en").vocab.strings
    before = len(strings)
    assert vectorizer.transform([f"baker unheard{n}" for n in range(100)]).nnz
    assert len(strings) == before


def test_errors_name_settings_as_their_interface_does(command, assets, tmp_path):
    with pytest.raises(wc.WordClassesError, match="`min_bigram` is 0"):
        wc.induce_lda(["a b"], min_bigram=0)
    arguments = ("lda", assets / "text", "-o", tmp_path / "lda")
    assert "--min-bigram is 0" in command(*arguments, "--min-bigram", 0, ok=False)
    assert "-k 9000 is above" in command(*arguments, "-k", 9000, ok=False)
