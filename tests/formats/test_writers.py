"""`annotate` keeps all of its input."""

import json
import re
from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

import spacy_wordclasses as wc
from spacy_wordclasses.formats.labelled import read_labelled

CASES = Path(__file__).parent / "cases"
OURS = re.compile(r"\|?Class=\d+(\|(Path|Classes|Probs)=[^|\s]*)*")


@pytest.fixture(scope="module")
def annotate(lda, tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotated")

    def run(source, suffix):
        wc.annotate(lda, source, folder / f"out.{suffix}")
        return folder / f"out.{suffix}"

    return run


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("name", ["annotate-me.conllu", "ner-in-misc.conllu", "plus-morph.conllup"])
def test_conllu_keeps_every_line_and_field(annotate, name):
    written = annotate(CASES / name, "conllu").read_text()
    assert written.count("Class=") >= 6
    without = OURS.sub("", written.replace("\tClass=", "\t_|Class="))
    assert without.replace("# wordclasses = lda\n", "") == (CASES / name).read_text()


VALUES = st.recursive(
    st.none() | st.text() | st.integers() | st.floats(allow_nan=False), st.lists, max_leaves=3
)


@given(
    st.lists(
        st.fixed_dictionaries(
            {"text": st.text("ab \n\u2028.")}, optional={"Id": VALUES, "tokens": VALUES}
        ),
        min_size=1,
    )
)
def test_jsonl_keeps_every_record_and_field(annotate, tmp_path_factory, items):
    source = tmp_path_factory.getbasetemp() / "items.jsonl"
    source.write_text("\n".join(map(json.dumps, items)))
    for item, written in zip(items, records(annotate(source, "jsonl")), strict=True):
        tokens = written["wordclasses" if "tokens" in item else "tokens"]
        assert item.items() <= written.items()
        assert all(item["text"].startswith(token["text"], token["start"]) for token in tokens)
        assert "".join(token["text"] for token in tokens) == "".join(item["text"].split())


def test_from_one_format_to_the_other(annotate):
    (sentence,) = records(annotate(CASES / "annotate-me.conllu", "jsonl"))
    assert sentence["text"] == "Il parle du film."
    assert "# sent_id = a1" in sentence["other_lines"]
    assert [(t["start"], t["deps"]) for t in sentence["tokens"][2:4]] == [
        (9, "5:case"),
        (9, "5:det"),
    ]
    written = annotate(CASES / "annotate-me.jsonl", "conllu").read_text()
    assert re.findall(r"id = (\d)", written) == ["1", "2", "3"]
    nlp, table = spacy.blank("en"), CASES / "kaggle-sparse.csv"
    before, after = (read_labelled(path, nlp) for path in (table, annotate(table, "conllu")))
    assert [doc.to_json() for doc in after] == [doc.to_json() for doc in before]
