import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

import spacy_wordclasses as wc
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.learners import classifiers
from spacy_wordclasses.pipeline.readers import Corpus, make_example
from spacy_wordclasses.tasks.prediction import sampling
from spacy_wordclasses.tasks.prediction.confusion_sets import make_sets, read_sets
from spacy_wordclasses.tasks.prediction.targets import Targets

VOCAB = spacy.blank("en").vocab
COUNTING = ["count(lower[sentence])", "count(lower[0..3])", "lower[3/-2]", "lower[1]", "is_joined"]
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


@pytest.mark.parametrize(
    "text",
    [
        "word,confused with\nthan, then  # not the same\na lot, allot\nits, it's\n",
        'Word 1;Word 2\r\n"than";"then"\r\n;\r\na  lot;allot;\r\nits;it\'s',
        "My list\n\nWord\tRemarks\tConfused with\nthan\t\tthen\na lot\trare\tallot\nits\tx\tit's",
        "Common mistakes\n1. than, then\nAutres :\n- a lot, allot\nits vs. it's",
        'Common ones:\nthan then\n"a lot" allot # rare\n[More]\nits/it\'s\n',
    ],
)
def test_a_sets_file_is_read_as_meant(tmp_path, text):
    (tmp_path / "sets.csv").write_bytes(text.encode())
    assert read_sets(tmp_path / "sets.csv") == [
        ["than", "then"],
        ["a lot", "allot"],
        ["its", "it's"],
    ]


@given(st.lists(st.sampled_from(["a", "lot", "of", "it", "'s", "its", "allot"]), max_size=12))
def test_targets_are_the_first_and_longest_matches(words):
    targets = Targets(["a", "a lot", "a lot of", "lot of", "it's", "its"], "lower", None)
    tokens, expected, start = Tokens([Doc(VOCAB, words)]), [], 0
    while start < len(words):
        texts = {
            end: " ".join(words[start:end]).replace(" 's", "'s")
            for end in range(start + 1, len(words) + 1)
        }
        end = max((end for end, text in texts.items() if text in targets.words), default=0)
        expected += [(start, end, targets.number(texts[end]))] if end else []
        start = end or start + 1
    assert list(zip(*targets.find(targets.text_of(tokens)), strict=True)) == expected


@pytest.fixture(scope="module")
def phrases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phrases")
    lines = ["I think it’s very cold.", "The dog ate its food.", "We like it a lot now."]
    lines += ["They will allot the seats.", "So it's very late."]
    (folder / "text.txt").write_text("\n".join(60 * lines + ["The dessert was good."]))
    (folder / "sets.txt").write_text("its, it's\na lot, allot\ndesert, dessert\n")
    return folder


@pytest.fixture(scope="module")
def checker(phrases):
    return wc.train(None, phrases / "out", text=phrases / "text.txt", sets=phrases / "sets.txt")


def test_a_flag_covers_the_whole_target_in_the_writers_case(checker):
    assert "good" not in checker.vocab.strings  # it keeps none of its text
    texts = {
        "The dog ate it’s food.": ("it’s", "its"),
        "I think ITS very cold.": ("ITS", "IT'S"),
        "They will A lot the seats.": ("A lot", "Allot"),
        "We like it allot now.": ("allot", "a lot"),
    }
    for text, expected in texts.items():
        doc = checker(text)
        assert [(s.text, s.label_) for s in doc.spans["confusions"]] == [expected]
    assert not (doc := checker("So it's very late. The dog ate its food.")).spans["confusions"]


@pytest.mark.parametrize("features", [None, PRYING[:3] + PRYING[9:10] + PRYING[-4:-3] + COUNTING])
def test_no_feature_sees_how_many_tokens_the_focus_has(annotated, phrases, fit, features):
    nlp = annotated()
    data = list(Corpus(str(phrases / "text.txt"), labelled=False)(nlp))
    config = {"sets": str(phrases / "sets.txt"), "features": features}
    predictor, found = fit(nlp, "word_predictor", data, epochs=1, **config), []
    for focus in ("its", "it's", "IT’S", "a lot", "allot", "a  lot"):
        doc = nlp(f"We like {focus} now and it's very late")
        found.append(predictor.rank(doc[2], predictor.labels))
        own = dict(doc[2]._.predicted_words)
        assert own == pytest.approx(dict(predictor.rank(doc[2], own)), abs=1e-5)
    found.append(predictor.rank(nlp("We like x y z now and it's very late")[2:5], predictor.labels))
    assert found == [found[0]] * 7


def test_rare_members_are_named_and_each_set_has_its_baseline(phrases, command, tmp_path):
    text, sets = phrases / "text.txt", phrases / "sets.txt"
    said = command("train", "--text", text, "--sets", sets, "--dev", text, "-o", tmp_path / "out")
    assert "desert (0), dessert (1)" in said and "majority  66.7%  it's/its (180)" in said
    assert wc.evaluate(tmp_path / "out", text)["word_per_set"] == {
        "it's/its": {"acc": 1, "baseline": pytest.approx(2 / 3), "count": 180},
        "a lot/allot": {"acc": 1, "baseline": 0.5, "count": 120},
    }
    (tmp_path / "sets.txt").write_text("desert, dessert")
    with pytest.raises(wc.WordClassesError, match="no set with two members"):
        wc.train(None, tmp_path / "out", text=text, sets=tmp_path / "sets.txt")


def test_a_bounded_sample_is_even_and_keeps_the_priors(monkeypatch, tmp_path):
    monkeypatch.setattr(sampling, "_MOST_OF_A_TARGET", 500)
    monkeypatch.setattr(sampling, "_MOST_LEARNT", 400)
    monkeypatch.setattr(sampling, "_ROUND_BLOCKS", 0)
    lines = 3000 * ["over there now"] + 1000 * ["over their now"] + 3000 * ["not there yet"]
    files = [tmp_path / f"{i}.txt" for i in range(7)]
    for i, file in enumerate(files):
        file.write_text("\n".join([f"only{i} here", *lines[1000 * i :][:1000]]))
    nlp = wc.train(None, tmp_path / "out", text=files, sets=[["there", "their"]])
    store = nlp.get_pipe("word_predictor").model["features"].store
    assert 380 < len(store.get(store.one_epoch()[0]).labels) <= 400
    ranking = spacy.load(tmp_path / "out")("over there now")[1]._.predicted_words
    assert ranking[0] == ("there", pytest.approx(0.75, abs=0.07))


def test_very_many_targets_train_in_groups(annotated, examples, fit, monkeypatch):
    monkeypatch.setattr(classifiers, "_MOST_COMPETING", 8)
    monkeypatch.setattr(classifiers, "_GROUP_LABELS", 8)
    nlp = annotated()
    predictor = fit(nlp, "word_predictor", examples(nlp, "prediction"), epochs=1, **VERBS)
    assert len(predictor.labels) > 16
    assert predictor.score(examples(nlp, "prediction", "dev"))["word_acc"] > 0.9


def test_edge_labels_are_a_setting_and_silent_templates_are_named(fit, caplog):
    nlp = spacy.blank("en")
    docs = [
        Doc(nlp.vocab, [subject, verb], heads=[1, 1], deps=["SUBJ", "ROOT"])
        for subject, verb in 9 * [("dogs", "bark"), ("cats", "purr")]
    ]
    config = {
        "sets": [["bark", "purr"]],
        "features": ["dep", "lower[subject]"],
        "parsed_features": [],
    }
    for labels, accuracy in ((None, 0.5), ({"subject": ["SUBJ"]}, 1)):
        caplog.clear()
        data = list(map(make_example, docs))
        predictor = fit(nlp, "word_predictor", data, epochs=1, dep_labels=labels, **config)
        assert predictor.from_bytes(predictor.to_bytes()).score(data)["word_acc"] == accuracy
        assert ("['lower[subject]'] never fired" in caplog.text) == (labels is None)
        nlp.remove_pipe("word_predictor")


@pytest.mark.parametrize(
    ("lang", "members"),
    [("fr", ["c'est", "ces"]), ("en", ["cannot", "can not"]), ("en", ["e-mail", "e mail"])],
)
def test_a_sample_sees_the_spaces_that_the_writer_left(tmp_path, lang, members):
    (tmp_path / "a.txt").write_text("\n".join(5 * [f"x {members[0]} y", f"z {members[1]} w"]))
    nlp = spacy.blank(lang)
    predictor = nlp.add_pipe("word_predictor", config={"sets": [members], "classes": []})
    predictor.initialize(lambda: [make_example(nlp.make_doc("x"))], text=tmp_path / "a.txt")
    doc = nlp(f"z {members[0]} w")
    assert [(span.text, span.label_) for span in doc.spans["confusions"]] == [tuple(members)]
    with pytest.raises(wc.WordClassesError, match="lists of words"):
        predictor.use_sets(members)
