"""Raw documents: line breaks, blank lines and letter case."""

import textwrap

import pytest
from spacy.tokens import Doc, Span

from spacy_wordclasses.pipeline.readers import make_example


@pytest.fixture(scope="module")
def nlp(annotated, examples, fit):
    nlp = annotated()
    fit(nlp, "wordclass_ner", examples(nlp, "ner"))
    return nlp


@pytest.fixture(scope="module")
def dev(nlp, examples):
    return [example.reference for example in examples(nlp, "ner", "dev")]


def found(nlp, texts):
    ents = (ent for doc in nlp.pipe(texts) for ent in doc.ents)
    return [(" ".join(ent.text.lower().split()), ent.label_) for ent in ents]


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n \t\n", "\f"])
def test_nothing_crosses_a_blank_line(nlp, dev, gap):
    texts = [doc[:-1].text for doc in dev[:40]] + [ent.text for doc in dev[:40] for ent in doc.ents]
    assert found(nlp, [gap.join(texts)]) == found(nlp, texts)


@pytest.mark.parametrize("marker", ["", "- ", "• ", "7. "])
def test_each_line_of_a_list_stands_alone(nlp, dev, marker):
    names = [ent.text for doc in dev for ent in doc.ents][:60]
    assert found(nlp, ["\n".join(marker + name for name in names)]) == found(nlp, names)


def test_a_heading_needs_no_full_stop(nlp, dev):
    stopped, bare = (found(nlp, [doc[:end].text for doc in dev]) for end in (None, -1))
    assert len(set(stopped) & set(bare)) > 0.97 * len(set(stopped))


def test_hard_wrapping_changes_nothing(nlp, dev):
    text = " ".join(doc.text for doc in dev[:40])
    assert found(nlp, [textwrap.fill(text, 72, break_on_hyphens=False)]) == found(nlp, [text])


@pytest.mark.parametrize("change", [str.lower, str.upper, str.title])
def test_recased_text_keeps_most_of_the_score(nlp, dev, change):
    def score(change):
        docs = [Doc(nlp.vocab, [change(t.text) for t in doc]) for doc in dev]
        for doc, true in zip(docs, dev, strict=True):
            doc.ents = [Span(doc, ent.start, ent.end, ent.label) for ent in true.ents]
        return nlp.evaluate(list(map(make_example, docs)))["ents_f"]

    assert score(change) > 0.9 * score(str)
