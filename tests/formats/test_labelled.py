import json
import random
import re

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

import spacy_wordclasses as wc
from spacy_wordclasses.formats.doc_relations import get_relations
from spacy_wordclasses.formats.docbin import read_docbin
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.formats.multiwords import as_written
from spacy_wordclasses.tasks.prediction.confusion_sets import read_sets

NLP = spacy.blank("en")
COLUMNS = 'Ada\tB-PER\nKing\tI-PER\n,\tO\n"\tO\n#\tO\n\n#tag\tB-ORG\nsaid\tO\nso\tO\n'
CONLLU = """\
# text = Vente du _ 10 000.
1	Vente	vente	NOUN	_	Gender=Fem	0	root	_	_
2-3	du	_	_	_	_	_	_	_	_
2	de	de	ADP	_	_	4	case	_	_
3	le	le	DET	_	Number=Sing	4	det	_	_
3.1	gone	go	VERB	_	_	_	_	_	_
4	_	_	SYM	_	_	1	nmod	_	_
5	10 000	_	NUM	_	_	4	nummod	_	SpaceAfter=No
6	.	.	PUNCT	_	_	1	punct	_	_

"""
SEMEVAL = """\
1	"The <e1>fire</e1>-born <e2>thick smoke</e2> said "hi"."
Cause-Effect(e2,e1)
Comment: none

2	"A <e1>cat</e1> and a <e2>dog</e2>."
Other
Comment:
"""
RECORD = {
    "text": "Ada joined Acme.",
    "entities": [{"start": 11, "end": 15, "label": "ORG"}, {"start": 0, "end": 4, "label": "PER"}],
    "relations": [{"head": 1, "tail": 0, "label": "works_for"}],
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")

    def from_text(text, name="data.txt", **options):
        (folder / name).write_bytes(text.encode())
        return read_labelled(folder / name, NLP, **options)

    return from_text


def content(docs):
    return [([t.text for t in d], [(e.start, e.end, e.label_) for e in d.ents]) for d in docs]


def test_columns(read):
    assert content(read(COLUMNS)) == [
        (["Ada", "King", ",", '"', "#"], [(0, 2, "PER")]),
        (["#tag", "said", "so"], [(0, 1, "ORG")]),
    ]


def quoted(mark):
    return (
        COLUMNS.replace('"', '""""')
        .replace(",", '","')
        .replace("\n\n", "\n\t\n")
        .replace("\t", mark)
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + COLUMNS.replace("\n", "\r\n"),
        COLUMNS.replace("\t", " "),
        COLUMNS.replace("\t", "  NN B-NP "),
        COLUMNS.replace("\n\n", "\n\t\n \n"),
        COLUMNS.replace("\n", "\t\n"),
        COLUMNS.replace("B-", "b-").replace("I-PER", "i-Per").replace("\tO", "\to"),
        "# a comment\n# text = Ada\tO\n" + COLUMNS,
        "# a comment\n" + COLUMNS.replace("\t", " "),
        "token\ttag\n" + COLUMNS,
        COLUMNS.replace("\t", "|NN|").replace("\n", " ").replace("  ", "\n"),
        re.sub(r"([BI])-(\w+)", r"\2-\1", COLUMNS),
        "".join(
            f"{n}\t{row}\n"
            for n, rows in enumerate(COLUMNS.split("\n\n"))
            for row in rows.splitlines()
        ),
        re.sub(r"(.+)\t(.+)", r"\2\t\1", COLUMNS),
        re.sub(r"(?m)^(?=.)(.*)$", r"7\t\1\t-\tbob", COLUMNS),
        *map(quoted, ",;\t"),
        *(
            f"{mark}\n\n{COLUMNS}"
            for mark in ("-DOCSTART- -X- -X- O", "-DOCSTART-\tO", "-docstart-")
        ),
        COLUMNS.replace("\n\n", "\n-DOCSTART- -X- O O\n"),
        "DOCSTART\tO\n" + COLUMNS,
    ],
)
def test_columns_as_people_save_them(read, text):
    assert content(read(text)) == content(read(COLUMNS))


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "A", "b-c"]), st.integers(1, 3)), min_size=1, max_size=6
    ),
    st.sampled_from(["BIIB", "BILU", "BIES", "BMES", "IIII"]),
)
def test_every_tagging_scheme_gives_the_same_entities(read, runs, scheme):
    tags, spans = [], []
    for label, size in runs:
        prefixes = [scheme[3]] if size == 1 else [scheme[0], *scheme[1] * (size - 2), scheme[2]]
        if scheme == "IIII" and spans and spans[-1][1:] == (len(tags), label):
            prefixes[0] = "B"  # IOB1
        spans += [(len(tags), len(tags) + size, label)] * bool(label)
        tags += [f"{prefix}-{label}" if label else "O" for prefix in prefixes]
    assert content(read("".join(f"w\t{tag}\n" for tag in [*tags, "O"])))[0][1] == spans


def test_bare_labels_and_tokens_with_spaces(read):
    text = "New York\tplace-city\n10\xa0000\tO\nart\tart-film\nhouse\tart-film\nx\te-mail\n"
    assert content(read(text)) == [
        (
            ["New York", "10\xa0000", "art", "house", "x"],
            [(0, 1, "place-city"), (2, 4, "art-film"), (4, 5, "e-mail")],
        )
    ]


def test_tags_without_a_type(read):
    assert content(read("folic B\nacid I\nworks O\n"))[0][1] == [(0, 2, "ENTITY")]


def test_partly_annotated_sentences(read):
    assert [t.ent_iob_ for t in read("a\tB-X\nb\t_\nc\tO\n")[0]] == ["B", "", "O"]


def test_two_columns_of_tags_need_a_choice(read):
    text = "a\tB-X\tO\nb\tO\tB-Y\n"
    with pytest.raises(wc.WordClassesError, match=r"column 2 or 3.*`tag_column`"):
        read(text)
    assert content(read(text, tag_column=3))[0][1] == [(1, 2, "Y")]


@pytest.mark.parametrize("name", ["a.conllu", "a.conll"])
def test_conllu(read, name):
    (doc,) = read(CONLLU, name)
    assert doc.text == "Vente de le _ 10 000."
    assert [t.lemma_ for t in doc] == ["vente", "de", "le", "_", "", "."]
    assert [t.head.i for t in doc] == [0, 3, 3, 0, 3, 0]
    merged = as_written(doc, lambda form: True)
    assert merged.text == "Vente du _ 10 000."
    assert (merged[1].lemma_, merged[1].pos_, str(merged[1].morph)) == (
        "de le",
        "ADP",
        "Number=Sing",
    )


@pytest.mark.parametrize(
    "text", [SEMEVAL, "\ufeff" + SEMEVAL.replace("\n", "\t\r\n").replace("e1", "E1")]
)
def test_semeval(read, text):
    first, second = read(text)
    assert first.text == 'The fire-born thick smoke said "hi".'
    assert [(e.text, e.label_) for e in first.ents] == [
        ("fire", "NOMINAL"),
        ("thick smoke", "NOMINAL"),
    ]
    assert get_relations(first) == [
        {"head": [4, 6], "tail": [1, 2], "label": "Cause-Effect", "score": 1}
    ]
    assert get_relations(second) == []


def test_relation_records(read):
    loose = json.dumps(RECORD).replace("Acme", "Acme2").replace("11", "11.0").replace("for", "for ")
    for doc in read(f"{json.dumps(RECORD)}\n\n{loose}", "a.jsonl"):
        assert [e.text for e in doc.ents] == ["Ada", "Acme"]
        assert get_relations(doc) == [
            {"head": [0, 1], "tail": [2, 3], "label": "works_for", "score": 1}
        ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", COLUMNS.replace("said\tO", "said"), "line 8: expected 2 columns"),
        ("a.txt", COLUMNS.replace("I-PER", "X-PER"), "line 2: the tag 'X-PER'"),
        ("a.txt", "Just some text.\nAnd more of it here.\nOr not\n", "line "),
        ("a.txt", "\n\n", "holds no sentences"),
        ("a.conllu", CONLLU.replace("\tcase", ""), "line 4: CoNLL-U has 10"),
        ("a.conllu", CONLLU.replace("4\tcase", "9\tcase"), "line 4: the head '9'"),
        ("a.conllu", CONLLU.replace("1\tnmod", "5\tnmod"), "cycle"),
        ("a.conllu", CONLLU.replace("SYM", "NN"), "line 7: 'NN' is not a UPOS"),
        ("a.conllu", CONLLU.replace("5\t10", "7\t10"), "line 8: expected word 5"),
        ("a.conllu", CONLLU.replace("2-3", "2-9"), "missing or shared"),
        ("a.txt", SEMEVAL.replace("</e2> said", " said"), "line 1: the sentence needs"),
        ("a.txt", SEMEVAL.replace("Other", "Maybe"), "line 6: expected Other"),
        ("a.jsonl", json.dumps(RECORD).replace("15", "99"), "line 1: the entity at"),
        ("a.jsonl", json.dumps(RECORD).replace('"head": 1', '"head": 2'), "two of the 2 entities"),
        ("a.spacy", "text", "not a .spacy file"),
    ],
)
def test_bad_input_names_the_file_and_line(read, name, text, cause):
    with pytest.raises(wc.WordClassesError, match=f"{name}.*{re.escape(cause)}"):
        read(text, name)


@pytest.mark.parametrize(
    ("name", "text", "reader"),
    [
        ("a.txt", COLUMNS, lambda path: read_labelled(path, NLP)),
        ("a.conllu", CONLLU, lambda path: read_labelled(path, NLP)),
        ("a.txt", SEMEVAL, lambda path: read_labelled(path, NLP)),
        ("a.jsonl", json.dumps(RECORD), lambda path: read_labelled(path, NLP)),
        ("paths", "00\ta\t5\n01\tb\t4\n1\tc\t3\n", wc.import_classes),
        ("classes", "a\t0\nb\t1\nc\t1\n", wc.import_classes),
        ("sets", "their, there\nto too two\n", read_sets),
    ],
    ids=range(7),
)
def test_damaged_files_are_read_or_refused_by_name(tmp_path, name, text, reader):
    rng, path, refused = random.Random(0), tmp_path / name, 0
    for _ in range(400):
        chars = list(text)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(chars))
            chars[at : at + rng.randint(0, 3)] = rng.choice(["", *'\t\n _-."#,019<[{²\xa0'])
        path.write_bytes("".join(chars).encode())
        try:
            reader(path)
        except wc.WordClassesError as error:
            assert str(path) in str(error)
            refused += 1
    assert 0 < refused < 400


def test_convert_keeps_relations_and_multiwords(tmp_path, command):
    for name, text in (("a.txt", SEMEVAL), ("a.conllu", CONLLU)):
        (tmp_path / name).write_text(text)
        command("convert", tmp_path / name, "-o", tmp_path / "a.spacy")
        doc = next(read_docbin(tmp_path / "a.spacy"))
        assert get_relations(doc) or doc.spans["multiword_tokens"][0].label_ == "du"


@pytest.mark.parametrize(
    ("name", "sentences", "labels"),
    [
        ("en/ner/train.txt", 12_000, 66),
        ("en/relations/test.txt", 2717, 1),
        ("extra/wnut17/train.conll", 3394, 6),
        ("extra/crossner-science/train.txt", 200, 17),
        ("extra/uner-ewt/en_ewt-ud-dev.iob2", 2001, 3),
        ("extra/wikigold/wikigold.conll.txt", 1696, 4),
        ("en/morphology/dev.conllu.xz", 2001, 0),
    ],
)
def test_real_files(real_data, name, sentences, labels):
    docs = read_labelled(real_data / name, NLP)
    assert (len(docs), len({e.label_ for doc in docs for e in doc.ents})) == (sentences, labels)
