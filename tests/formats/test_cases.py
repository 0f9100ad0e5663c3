"""Files as people hold them. Each is read rightly, or refused with the cause."""

import csv
import io
import json
import random
import re
from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

import spacy_wordclasses as wc
from spacy_wordclasses.formats.doc_relations import get_relations, has_relations
from spacy_wordclasses.formats.labelled import read_data
from spacy_wordclasses.pipeline.readers import Corpus

CASES = Path(__file__).parent / "cases"
NLP = spacy.blank("en")
FIRST = "The ferry left [Port Velmar](LOC) ."
SECOND = "[Brindle Rope Works](ORG) supplies [Oskany](LOC) ."
RELATION = [("Brindle Rope Works", "supplies", "Oskany")]


def shown(docs):
    def marked(token):
        ends = token.ent_type and (token.i + 1 == len(token.doc) or token.nbor().ent_iob_ != "I")
        opening = {"B": "[", "": "?"}.get(token.ent_iob_, "")
        return opening + token.text + (f"]({token.ent_type_})" if ends else "")

    return [" ".join(map(marked, doc)) for doc in docs]


def triples(docs):
    return [
        (doc[slice(*r["head"])].text, r["label"], doc[slice(*r["tail"])].text)
        for doc in docs
        for r in get_relations(doc)
    ]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")

    def from_content(content, name="data.jsonl", **options):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (folder / name).write_bytes(text.encode())
        return read_data(folder / name, NLP, **options)

    return from_content


@pytest.mark.parametrize("saved", ["as it is", "on Windows"])
@pytest.mark.parametrize(
    ("name", "sentences", "relations"),
    [
        *(
            (name, [FIRST, SECOND], [])
            for name in """pandas-index.csv kaggle-filled.csv kaggle-sparse.csv hipe-heading.tsv
            hf-tokens.jsonl counter-restart.txt ner-in-misc.conllu plus-morph.conllup
            underscore-outside.txt""".split()
        ),
        ("bmes.txt", ["[青 河 厂](ORG) 在 [南 湾](LOC) 。", "他 去 [白 石 镇](LOC) 。"], []),
        ("empty-token.conll", ["ferry to [Oskany](LOC)", "so late"], []),
        ("doccano-relations.jsonl", [SECOND], RELATION),
        ("prodigy-relations.jsonl", [SECOND], RELATION),
        ("label-studio.json", [SECOND], RELATION),
        ("brat.ann", [FIRST, SECOND], RELATION),
        ("brat.txt", [FIRST, SECOND], RELATION),
        ("spacy-v2-list.json", [SECOND], []),
    ],
)
def test_files_that_are_read(tmp_path, name, sentences, relations, saved):
    for file in CASES.glob(f"{Path(name).stem}.*"):
        data = file.read_bytes()
        windows = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
        (tmp_path / file.name).write_bytes(data if saved == "as it is" else windows)
    for path in (tmp_path / name, tmp_path):
        docs = read_data(path, NLP).docs
        assert (shown(docs), triples(docs)) == (sentences, relations)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("morfette.txt", {"columns": "form,lemma,tag"}),
        ("conllx.conll", {}),
        ("plus-morph.conllup", {}),
    ],
)
def test_lemmas_and_tags(name, options):
    first, _ = (example.reference for example in Corpus(str(CASES / name), **options)(NLP))
    assert [(t.text, t.lemma_, t.tag_) for t in first[3:5]] == [
        ("Port", "port", "NNP"),
        ("Velmar", "velmar", "NNP"),
    ]
    assert bool(first.ents) == (name == "plus-morph.conllup")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("other-as-outside.csv", [], "line 2: no token is outside"),
        ("morfette.txt", [], "--columns form,lemma,tag"),
        ("morfette.txt", ["--columns", "form,colour"], "has 'colour'"),
        ("morfette.txt", ["--tag-column", 3], "line 6: the tag '.'"),
        ("webanno.tsv", ["--tag-column", 4], "is WebAnno TSV"),
        ("ontonotes.gold_conll", [], "is OntoNotes"),
        ("numeric-tags.csv", [], "tags need names"),
        ("tab-comments.bio", [], "line 6"),
        ("inclusive-ends.jsonl", [], "cut through words.*the ends are inclusive"),
        ("annotate-me.jsonl", [], "The formats of labelled data are"),
        ("brat.ann", ["--format", "excel"], "Unknown format 'excel'"),
    ],
)
def test_files_that_are_refused(command, tmp_path, name, options, cause):
    error = command("convert", CASES / name, "-o", tmp_path / "a.spacy", *options, ok=False)
    assert re.search(cause, error)


def test_wclusters_map_points_to_its_paths():
    with pytest.raises(wc.WordClassesError, match="`paths` file"):
        wc.import_classes(CASES / "wcluster.map")


def test_convert_says_what_it_understood(command, tmp_path):
    said = command("convert", CASES / "empty-token.conll", "-o", tmp_path / "a.spacy")
    for part in ("columns (1 = form, 2 = ner)", "to [Oskany](LOC)", "LOC 1", "empty tokens: 2"):
        assert part in said


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 a O\n2 b B-X\n1 c I-X\n2 d O\n1 e O\n", ["a [b c](X) d", "e"]),
        ("a I-X\n\nb I-X\nc O\n", ["[a](X)", "[b](X) c"]),
        ("word,tag\na,\nb,X\n,\nc,\n", ["a [b](X)", "c"]),
        ("My data\n\nTag;Word\nO;a\nB-X;b\nTag;Word\nO;c\n", ["a [b](X)", "c"]),
        ("s1 a O\ns1 b B-X\ns2 c O\ns2 d O\n", ["a [b](X)", "c d"]),
        ("a O\n B-X\nb I-X\n", ["a [b](X)"]),
        ("# global.columns = FORM X:NE\na\t1:X\nb\t1\n\nc\t*\n", ["[a b](X)", "c"]),
        ("Satz;Wort;Label\n1;a;O\n1;b;X_B\n2;c;O\n2;d;O\n", ["a [b](X)", "c d"]),
        ("word,tag,gold\na,DT,O\nb,NN,X\n.,.,O\n", ["a [b](X) ."]),
        ("word,iob,type\na,O,\nb,B,X\nc,I,X\n", ["a [b c](X)"]),
        ("en:a O\nen:b B-X\nen:docstart O\n", ["a [b](X) docstart"]),
        ("# global.columns = ID FORM A:B\n1\ta\tB-X\n2\tb\tO\n", ["[a](X) b"]),
        ("1\ta\ta\tNN\t_\t_\t0\troot\t_\tNE=B-X\n", ["[a](X)"]),
        ("text,label\nA fine old film,pos\nNot so very good,\n", "the rows hold sentences"),
        ("a\tO O B-X\nb\tO O\n", "line 1: the tag .* is several tags"),
        ("a name=O\nb name=B-X\n", "line 1: the tag 'name=O' is not"),
        ("a O\nb LOC[1]\n", "line 2: the tag"),
        ("a *\nb (LOC*\nc *)\n", "line 1: the tag"),
        ("1 1 O\n1 2 B-X\n2 3 O\n", "no column is clearly the words"),
        ("N a O\nN b O\nV c O\nN d B-X\nV e O\n", "words could be in column 1 or 2"),
        ("a\tO\nb\tO\n\tO\n" * 9, "line 3: the token is empty, as are 9"),
    ],
)
def test_kinds_of_tables(read, text, expected):
    if isinstance(expected, list):
        assert shown(read(text, "data.txt").docs) == expected
    else:
        with pytest.raises(wc.WordClassesError, match=expected):
            read(text, "data.txt")


def test_training_data_with_nothing_outside_is_refused(tmp_path, fit):
    (tmp_path / "a.txt").write_text("Ann B-PER\n\nRome B-LOC\n")
    nlp = spacy.blank("en")
    with pytest.raises(wc.WordClassesError, match="no token outside"):
        fit(nlp, "wordclass_ner", list(Corpus(str(tmp_path / "a.txt"))(nlp)), classes=[])


def test_overlaps_rejections_and_ends_that_are_no_entity_are_counted(read):
    spans = [{"start": a, "end": b, "label": "X"} for a, b in ((0, 2), (0, 5), (0, 5), (9, 11))]
    relations = [
        {"head_span": head, "child_span": spans[3], "label": "r"}
        for head in (spans[0], spans[1], {"start": 6, "end": 8})
    ]
    record = {"text": "aa bb cc dd", "spans": spans, "relations": relations, "answer": "accept"}
    binary = record | {"spans": spans[3:], "relations": [], "_view_id": "ner"}
    found = read([record, record | {"answer": "reject"}, record | {"answer": "ignore"}, binary])
    assert shown(found.docs) == ["[aa bb](X) cc [dd](X)", "?aa ?bb ?cc [dd](X)"]
    assert triples(found.docs) == [("aa bb", "r", "dd")]
    assert sorted(found.skipped.values()) == [1, 2, 2]


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ([[0, 2], [4, 6]], "token offsets"),
        ([[3, 16], [21, 33]], "UTF-16"),
        ([[5, 19], [24, 36]], "UTF-8 bytes"),
        ([[2, 14], [20, 31]], "inclusive"),
    ],
)
def test_the_likely_cause_of_offsets_that_cut_words(read, spans, cause):
    text = "😀 Zoë Quarrelby and Harbour Town agreed"
    text = text if cause != "token offsets" else text[2:].replace("and", "and the")
    with pytest.raises(wc.WordClassesError, match=f"Most likely .*{cause}"):
        read([{"text": text, "label": [[*span, "X"] for span in spans]}])


def test_records_that_say_nothing_of_entities_teach_nothing(read):
    span, dated = {"start": 0, "end": 2, "labels": ["X"]}, {"created_at": "2023-01-01T10:00:00Z"}
    items = [(1, 1, "no", []), (1, 2, "aa b", [span]), (2, None, "c d", []), (3, 3, "e f", [])]
    minimal = [{"id": n, "annotation_id": a, "body": t, "ner": s} | dated for n, a, t, s in items]
    assert shown(read(minimal).docs) == ["[aa](X) b", "e f"]
    other = {"data": {"text": "g"}, "annotations": [{"result": [{"type": "choices"}]}]}
    assert shown(read([other, label_studio("h i", [(0, 1, "X")])]).docs) == ["[h](X) i"]
    assert len(read([{"text": "a", "entities": None}, {"text": "b", "entities": []}]).docs) == 1


def test_a_tools_empty_list_of_relations_says_nothing(read):
    record = {"text": "a b", "entities": [{"start_offset": 0, "end_offset": 1, "label": "X"}]}
    assert not has_relations(read([record | {"relations": []}]).docs[0])


def test_brat_pieces_and_events(tmp_path):
    (tmp_path / "a.txt").write_text("left and right arm\nhurt Ann\nLee")
    lines = ["T1\tPART 0 4;15 18\tleft arm", "T2\tPER 24 27;28 31\tAnn Lee", "A1\tSure T2"]
    (tmp_path / "a.ann").write_text("\n".join(lines))
    (tmp_path / "b.txt").write_text("not yet read"), (tmp_path / "b.ann").touch()
    (tmp_path / "annotation.conf").write_text("[entities]")
    found = read_data(tmp_path, NLP)
    assert shown(found.docs) == ["?left and right ?arm \n hurt [Ann \n Lee](PER)"]
    assert list(found.skipped.values()) == [1, 1, 1]


WORDS = st.sampled_from(["ab", "Cé", "O", "#", "漢", "word", '"', ",", ";", "7", "😀", "x'y"])
SENTENCES = st.lists(
    st.lists(
        st.tuples(st.lists(WORDS, min_size=1, max_size=2), st.sampled_from(["", "A", "b-c"]))
    ).map(lambda runs: [(["so"], ""), *runs, (["Zed"], "A"), (["end"], "")]),
    min_size=1,
    max_size=3,
)


def tagged(runs):
    return [
        (w, f"{'I' if i else 'B'}-{label}" if label else "O")
        for ws, label in runs
        for i, w in enumerate(ws)
    ]


def with_offsets(runs):
    text, spans = "", []
    for words, label in runs:
        spans += [(len(text), len(text) + len(" ".join(words)), label)] * bool(label)
        text += " ".join(words) + " "
    return text, spans


def as_table(sentences, rng):
    names = ["Word", "Sentence #", "TAG", "Notes"]
    rng.shuffle(names)
    table, is_sparse = io.StringIO(), rng.random() < 0.5
    writer = csv.DictWriter(table, names, delimiter=rng.choice(",;\t"))
    writer.writeheader()
    for n, runs in enumerate(sentences):
        for i, (word, tag) in enumerate(tagged(runs)):
            number = "" if i and is_sparse else n
            writer.writerow({"Word": word, "Sentence #": number, "TAG": tag, "Notes": "x"})
    return table.getvalue()


def label_studio(text, spans):
    values = [{"start": a, "end": b, "labels": [label]} for a, b, label in spans]
    result = [{"id": str(i), "type": "labels", "value": v} for i, v in enumerate(values)]
    return {"data": {"body": text}, "annotations": [{"result": result}]}


def keyed(spans, *keys):
    return [dict(zip(keys, span, strict=True)) for span in spans]


EXPORTS = [
    lambda text, spans: {"text": text, "entities": keyed(spans, "start", "end", "label")},
    lambda text, spans: {"text": text, "spans": keyed(spans, "start", "end", "label")},
    lambda text, spans: {"text": text, "label": spans},
    lambda t, spans: {"text": t, "entities": keyed(spans, "start_offset", "end_offset", "label")},
    lambda text, spans: [text, {"entities": spans}],
    label_studio,
]


@given(SENTENCES, st.randoms(use_true_random=False))
def test_what_is_written_in_any_format_is_read_back(read, sentences, rng):
    expected = [[(" ".join(words), label) for words, label in runs if label] for runs in sentences]
    exported = [rng.choice(EXPORTS)] * len(sentences)
    items = [export(*with_offsets(runs)) for export, runs in zip(exported, sentences, strict=True)]
    tokens = [
        dict(zip(("tokens", "ner_tags"), zip(*tagged(runs), strict=True), strict=True))
        for runs in sentences
    ]
    files = [
        (as_table(sentences, rng), "data.csv"),
        (items, "data.jsonl"),
        (json.dumps(items, indent=rng.choice([None, 1])), "data.json"),
        (tokens, "data.jsonl"),
    ]
    for content, name in files:
        docs = read(content, name).docs
        assert [[(ent.text, ent.label_) for ent in doc.ents] for doc in docs] == expected


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
def test_damaged_files_are_read_or_refused_by_name(tmp_path, name):
    rng, text = random.Random(0), (CASES / name).read_text(encoding="utf-8")
    for suffix in (".ann", ".txt") if name.startswith("brat") else ():
        (tmp_path / f"brat{suffix}").write_bytes((CASES / f"brat{suffix}").read_bytes())
    pieces = re.split(r"""([\s,:"\[\]{}]+)""", text)
    for _ in range(120):
        changed = list(pieces)
        for _ in range(rng.randint(1, 3)):
            changed[rng.randrange(len(pieces))] = rng.choice(
                [*pieces, "", "null", "[]", "{}", "-1"]
            )
        (tmp_path / name).write_bytes("".join(changed).encode())
        try:
            assert read_data(tmp_path / name, NLP).docs
        except wc.WordClassesError as error:
            assert str(tmp_path) in str(error)
