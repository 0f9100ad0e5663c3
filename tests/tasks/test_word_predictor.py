import pytest
import spacy
from spacy.tokens import Doc

import spacy_wordclasses as wc
from spacy_wordclasses.pipeline.readers import Corpus, make_example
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
    [("naive_bayes", 0.8), ("winnow", 0.8)],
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


@pytest.mark.parametrize(("learner", "expected"), [("majority", 2 / 3), ("trigram", 1)])
def test_the_baselines(fit, learner, expected):
    nlp, texts = spacy.blank("en"), ["a b to", "b b to", "c b too"]
    data = [make_example(nlp.make_doc(text)) for text in 5 * texts]
    fit(nlp, "word_predictor", data, epochs=1, learner=learner, sets=[["to", "too"]])
    assert nlp.evaluate(data)["word_acc"] == pytest.approx(expected)


def there_and_their(nlp):
    return [
        make_example(nlp.make_doc(f"over {word} now")) for word in 50 * ["there"] + 3 * ["their"]
    ]


@pytest.mark.parametrize("learner", ["network", "majority", "naive_bayes"])
@pytest.mark.parametrize(("size", "epochs"), [(53, 1), (1, 1), (7, 3)])
def test_repeats_count_at_any_batch_size(fit, learner, size, epochs):
    nlp = spacy.blank("en")
    data, config = there_and_their(nlp), {"sets": [["there", "their"]], "classes": []}
    predictor = fit(nlp, "word_predictor", data, epochs=0, learner=learner, **config)
    for batch in spacy.util.minibatch(data * epochs, size):
        nlp.update(batch)
    ranking = predictor.rank(nlp.make_doc("over x now")[1], ["there", "their"])
    assert ranking[0] == ("there", pytest.approx(50 / 53, abs=0.02))


def test_sets_are_saved_and_can_be_overridden(fit, tmp_path):
    def rivals(nlp):
        return {word for word, _ in nlp("over there now")[1]._.predicted_words}

    nlp, sets = spacy.blank("en"), [["there", "their"], ["over", "now"]]
    predictor = fit(nlp, "word_predictor", there_and_their(nlp), epochs=1, sets=sets, classes=[])
    predictor.use_sets([["there", "now"]])
    nlp.to_disk(tmp_path)
    assert rivals(spacy.load(tmp_path)) == {"there", "now"}
    overridden = spacy.load(tmp_path, config={"components.word_predictor.sets": sets})
    assert rivals(overridden) == {"there", "their"}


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
