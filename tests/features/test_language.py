import random
from collections import Counter

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

import spacy_wordclasses as wc
from spacy_wordclasses.features import known_words
from spacy_wordclasses.features.extractor import Extractor
from spacy_wordclasses.features.lexemes import LEXICAL
from spacy_wordclasses.features.tokens import Tokens
from spacy_wordclasses.support.arrays import KeyIndex


@pytest.fixture(scope="module")
def nlp(annotated):
    return annotated()


def fired(token, template):
    return [line.removeprefix(f"{template} = ") for line in wc.explain_features(token, [template])]


def parsed(nlp, text):
    """From word/tag/head/label for each token."""
    words, tags, heads, deps = zip(*(token.split("/") for token in text.split()), strict=True)
    return Doc(
        nlp.vocab, list(words), tags=list(tags), heads=list(map(int, heads)), deps=list(deps)
    )


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("text", ["IJCNLP-2011"]),
        ("shape[0] & suffix(3)[0]", ["X-0 & 011"]),
        ("lower[-1]", ["at"]),
        ("lower[-9]", ["<edge>"]),
        ("lower[1]", ["l'été"]),
        ("lower[3]", ["<edge>"]),
        ("prefix(1)[-2..1]", ["m", "a", "i", "l"]),
        ("lower[-3..-1/first]", ["we"]),
        ("lower[sentence/last/-1]", ["l'été"]),
        ("(lower & shape)[-3..-2]", ["we & Xx", "met & x"]),
        ("lower[-1]=at", ["true"]),
        ("lower[-1]=to", []),
        ("lower[-1]=to | lower[-2]='met' | is_upper", ["true"]),
        ("!is_lower & lower[-1]", ["true & at"]),
        ("!lower[-1]?", []),
        ("lower[-9]?", []),
        ("colloc(lower, shape)[-2..0]", ["met & x", "at & X-0"]),
        ("phrase(lower[-3..-1])", ["we met at"]),
        ("phrase(lower[-3..-1], 2)", []),
        ("count(is_lower[sentence])", ["3"]),
        ("mean(shape[-3..0], 0.3)", ["x (0.50)"]),
        ("max((0.5 * shape)[-2..-1])", ["x (0.50)"]),
    ],
)
def test_linear_templates(nlp, template, expected):
    assert fired(nlp("Hi. We met \n at IJCNLP-2011 l’été. Then")[6], template) == expected


START = "John/NNP/2/nsubj will/MD/2/aux join/VB/2/ROOT the/DT/4/det"
CLEAR = f"{START} board/NN/2/dobj as/IN/2/prep boss/NN/5/pobj"
UD = f"{START} board/NN/2/obj as/IN/6/case boss/NN/2/obl"
ON_AUXILIARY = "John/NNP/1/nsubj will/MD/2/aux join/VB/2/ROOT board/NN/2/obj"
UNDER_AUXILIARY = "John/NNP/1/nsubj will/MD/1/ROOT join/VB/1/xcomp board/NN/2/obj"


@pytest.mark.parametrize("sentence", [CLEAR, UD, ON_AUXILIARY, UNDER_AUXILIARY])
def test_subject_and_object_under_either_scheme(nlp, sentence):
    assert fired(parsed(nlp, sentence)[2], "lower[subject] & lower[object]") == ["john & board"]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("(dep & tag)[child(aux, prep)]", ["aux & MD", "prep & IN"]),
        ("colloc(lower, dep)[child/child]", ["board & det", "as & pobj"]),
        ("lower[head]", []),
        ("lower[2/head(dobj)]", ["join"]),
        ("lower[2/head(nsubj)]", []),
    ],
)
def test_chains(nlp, template, expected):
    assert fired(parsed(nlp, CLEAR)[2], template) == expected


def test_class_predicates_agree_with_the_extensions(nlp):
    for token in nlp("The old baker met Qqq on Monday"):
        pairs = {
            "lda_class": [token._.lda_class],
            "lda_rank(2)": token._.lda_classes[1:2],
            "lda_left_class": token._.lda_left_classes[:1],
            "brown_right_class": token._.brown_right_classes[:1],
            "brown_path(3)": [token._.brown_path[:3]] * bool(token._.brown_path),
        }
        for template, expected in pairs.items():
            assert fired(token, template) == list(map(str, expected))


def test_probabilities_and_letter_case(type_lda):
    nlp, lda = spacy.blank("en"), type_lda
    nlp.add_pipe("lda_wordclasses").set_classes(lda)
    shouted, plain = nlp("BAKER baker")
    probs = lda.word_table[[lda.row("baker")]].toarray()[0]
    expected = [f"{c} ({p**0.5:.2f})" for c, p in enumerate(probs) if p >= 0.1]
    assert fired(plain, "lda_roots(0.1)") == fired(shouted, "anycase:lda_roots(0.1)") == expected
    assert fired(shouted, "lda_roots") == []
    assert fired(plain, "lda_frequency") == [str(int(lda.counts[lda.row("baker")]).bit_length())]


def test_a_registered_predicate(nlp):
    spacy.registry.misc.register(
        "wordclass_predicate.vowels", func=lambda t: sum(map(t.text.count, "aeiou")) or None
    )
    assert fired(nlp("my big banana")[1], "vowels[-1..1]") == ["1", "3"]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("lowr[0]", "Did you mean 'lower'.*Valid names: .*shape.*suffix"),
        ("lda_rnak(1)", "Did you mean 'lda_rank'"),
        ("lad_class", "prefix 'lad'.*brown, lda"),
        ("lower[arg1]", "not a position.*sentence"),
        ("suffix[0]", "needs a length"),
        ("lower(2)", "cannot take 2"),
        ("lower[0", 'expected "]" at character 8'),
        ("lda_path", "Only Brown classes"),
        ("tag[1]", "needs tags"),
        ("lower[subject]", "needs a dependency parse"),
    ],
)
def test_mistakes_are_explained(nlp, template, message):
    with pytest.raises(wc.WordClassesError, match=message):
        fired(nlp("a b")[0], template)


def test_any_string_is_a_template_or_a_clear_error(nlp):
    pieces = "lower tag lda_roots suffix(2) mean( phrase( colloc( child sentence last".split()
    pieces += "( ) [ ] [ ] -1 2 .. / & | ! ? =a , 0.5*".split()
    rng, token, valid = random.Random(0), parsed(nlp, CLEAR)[2], 0
    for _ in range(5000):
        try:
            lines = fired(token, "".join(rng.choices(pieces, k=rng.randint(1, 7))))
        except wc.WordClassesError:
            continue
        valid += all(isinstance(line, str) for line in lines)
    assert valid > 50


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "c", " "]), max_size=6), min_size=1, max_size=4),
    st.integers(-3, 3),
    st.integers(0, 3),
)
def test_rows_are_those_of_a_loop_over_strings(nlp, texts, first, size):
    extractor = Extractor([f"text[{first}..{first + size}] & text[1]", "text[sentence]"])
    scope = extractor.scope(Tokens([Doc(nlp.vocab, words=words) for words in texts]), {})
    rows = extractor.all_rows(scope, index := KeyIndex())
    expected = []
    for words in ([word for word in text if word != " "] for text in texts):
        for i in range(len(words)):
            window = words[max(i + first, 0) : max(i + first + size + 1, 0)]
            expected.append(Counter([*((word, *words[i + 1 : i + 2]) for word in window), *words]))
    matrix = rows.to_sparse(len(index))
    products = [[sum(a[key] * b[key] for key in a) for b in expected] for a in expected]
    assert (matrix @ matrix.T).toarray().tolist() == products


def test_templates_define_contexts(assets):
    template = "dep & lemma[head]"
    model = wc.induce_lda(assets / "prediction" / "train.conllu", contexts=template, k=10)
    assert (template, "obj & eat") in model.contexts
    apple, pear, baker = model.theta[model.rows(["apple", "pear", "baker"])]
    assert apple.argmax() == pear.argmax() != baker.argmax()
    with pytest.raises(wc.WordClassesError, match="needs a dependency parse"):
        wc.count(["raw text"], contexts=template)
    with pytest.raises(wc.WordClassesError, match="neighbours, topical or templates"):
        wc.count(["raw text"], contexts="topicl")


def test_lexical_attributes_are_spacys_own_even_once_words_are_forgotten(nlp, monkeypatch):
    monkeypatch.setattr(known_words, "REMEMBERED_WORDS", 3)
    for text in ["İki «ǅem», STRASSE 3a …", "the\n\n The  -- the", "ΟΔΟΣ the 3a"] * 2:
        doc = nlp.make_doc(text)
        words = [token.i for token in doc if not token.is_space]
        for name in LEXICAL:
            assert Tokens([doc]).column(name).tolist() == doc.to_array(name)[words].tolist()
