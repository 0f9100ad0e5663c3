import pytest
from spacy.tokens import Doc

import spacy_wordclasses as wc
from spacy_wordclasses.pipeline.readers import Corpus
from spacy_wordclasses.tasks.prediction.confusion_sets import make_sets, read_sets

VERBS = {"target": "lemma", "pos": "VERB", "min_count": 20}
PRYING = [
    *"text shape suffix(2)[-1..1] lemma[sentence] tag pos morph is_title lower[child/head]".split(),
    *"lda_roots mean(lda_probs[sentence]) brown_path[1/-1] lda_rank(1) lda_frequency".split(),
    *"phrase(lower[-1..1]) colloc(lower,tag)[-2..2] count(is_lower[sentence]) lower=ate".split(),
]


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"features": ["lower[1]"], "parsed_features": PRYING},
        {"learner": "winnow"},
        {"learner": "trigram"},
    ],
)
def test_replacing_the_focus_word_never_changes_the_ranking(annotated, examples, fit, config):
    nlp = annotated()
    predictor = fit(nlp, "word_predictor", examples(nlp, "prediction"), epochs=1, **VERBS, **config)
    for doc in (eg.reference for eg in examples(nlp, "prediction", "dev")[:15]):
        verb, words = doc[:].root.i, [token.text for token in doc]
        for other in ("ate", "Qqq", ".", "THE"):
            changed = [*words[:verb], other, *words[verb + 1 :]]
            parsed = Doc(nlp.vocab, changed).from_array(
                names := ["LEMMA", "TAG", "POS", "MORPH", "DEP", "HEAD"], doc.to_array(names)
            )
            parsed[verb].lemma_, parsed[verb].tag_, parsed[verb].pos_ = other, "NN", "NOUN"
            for before, after in ((doc, parsed), (Doc(nlp.vocab, words), Doc(nlp.vocab, changed))):
                assert predictor.rank(before[verb], predictor.labels) == predictor.rank(
                    after[verb], predictor.labels
                )


def test_classes_from_neighbours_are_refused(annotated):
    with pytest.raises(wc.WordClassesError, match="could see the word"):
        annotated().add_pipe("word_predictor", config={"features": ["lda_class[1]"]})


@pytest.mark.parametrize(
    ("learner", "least"),
    [("majority", 0.3), ("trigram", 0.4), ("naive_bayes", 0.8), ("winnow", 0.8)],
)
def test_the_papers_learners(annotated, examples, fit, learner, least):
    nlp = annotated()
    predictor = fit(
        nlp, "word_predictor", examples(nlp, "prediction"), epochs=1, learner=learner, **VERBS
    )
    dev = examples(nlp, "prediction", "dev")
    in_pairs = predictor.score(dev)["word_acc"]
    assert predictor.from_bytes(predictor.to_bytes()).score(dev)["word_acc"] == in_pairs > least
    predictor.use_sets("all")
    assert predictor.score(dev)["word_acc"] < in_pairs


def test_a_checker_from_raw_text(annotated, assets, fit):
    nlp = annotated()
    data = list(Corpus(str(assets / "text"), labelled=False, limit=4000)(nlp))
    predictor = fit(
        nlp, "word_predictor", data, epochs=1, sets=[["ate", "Wrote"], ["with", "about"]]
    )
    assert not nlp("The goat ate the apples.").spans["confusions"]
    doc = nlp("The goat wrote the apples.")
    assert [(span.text, span.label_) for span in doc.spans["confusions"]] == [("wrote", "ate")]
    assert [word for word, _ in doc[2]._.predicted_words] == ["ate", "wrote"]
    assert doc[1]._.predicted_words == []
    ranking = predictor.rank(doc[2], ["unheard", "Wrote", "ate"])
    assert [word for word, _ in ranking] == ["ate", "Wrote", "unheard"]
    assert ranking[0][1] == pytest.approx(doc[2]._.predicted_words[0][1])


def test_ways_of_making_sets(tmp_path):
    words = ["buy", "tie", "sell", "fell", "zzzq"]
    assert (
        make_sets("pairs", words)
        == make_sets("phonetic", words)
        == [words[:2], words[2:4], words[4:]]
    )
    (tmp_path / "sets").write_bytes(
        b'\xef\xbb\xbf# mine\r\ntheir,there,\r\n,,\r\n"to";too\ttwo\r\n'
    )
    assert read_sets(tmp_path / "sets") == [["their", "there"], ["to", "too", "two"]]
