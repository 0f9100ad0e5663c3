"""Files that a release wrote must open, with the same content, in every later one."""

import json
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin

import spacy_wordclasses as wc
from spacy_wordclasses.pipeline.readers import Corpus

VERSIONS = pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name
)
WORDS = ["The", "wounds", "result", "from", "floods", "in", "Alton", "."]
TEXT = "TORAND TAUGHT LAW IN SELENA. the baker lives in alton; Dr. Ada left\n\nSelena"
ENTS = ["O", "B-NOMINAL", "O", "O", "B-NOMINAL", "O", "O", "O"]


def tables(folder):
    counts, lda, brown = (
        wc.CountTable.load(folder / "counts"),
        wc.load(folder / "lda"),
        wc.load(folder / "brown"),
    )
    return {
        "counts": [
            counts.words[:3],
            counts.tokens,
            int(counts.bigrams[0].sum()),
            counts.contexts["topical"].cells.nnz,
        ],
        "lda": [f"{value:.3g}" for value in (*lda.theta[5], *lda.phi[5])],
        "brown": [*map(brown.path, WORDS), int(brown.bigrams.sum())],
    }


def predictions(folder):
    """The pipeline has every component with each kind of model that it can save."""
    nlp, found = spacy.load(folder / "pipeline"), {}
    for name, component in nlp.pipeline[2:]:
        doc = component(Doc(nlp.vocab, WORDS, ents=ENTS if "relations" in name else None))
        found[name] = [
            [(ent.text, ent.label_, round(ent._.ner_confidence or 0, 2)) for ent in doc.ents],
            [
                (t.lemma_, t.tag_, str(t.morph), round(t._.morph_confidence, 2))
                for t in doc
                if t.lemma
            ],
            [relation | {"score": round(relation["score"], 2)} for relation in doc._.relations],
            [(word, round(score, 2)) for t in doc for word, score in t._.predicted_words],
        ]
    return found


def documents(folder):
    """On raw text, through the whole pipeline."""
    doc = spacy.load(folder / "pipeline")(TEXT)
    return [[sentence.start for sentence in doc.sents], [ent.text for ent in doc.ents]]


def contexts(folder):
    """Classes in context, and what rests on them."""
    doc = spacy.load(folder / "pipeline")("The baker met Qqq in Alton. It's a lot.")
    return [
        [[token._.lda_class, token._.brown_class] for token in doc],
        [(ent.text, ent.label_, round(ent._.ner_confidence, 2)) for ent in doc.ents],
        [(word, round(score, 2)) for t in doc for word, score in t._.predicted_words],
        len(wc.CountTable.load(folder / "counts").windows),
    ]


READERS = {reader.__name__: reader for reader in (tables, predictions, documents, contexts)}


@VERSIONS
def test_saved_files_open_whole(folder):
    """A version's folder has the kinds of file that changed in it."""
    for read, expected in json.loads((folder / "expected.json").read_text()).items():
        assert json.loads(json.dumps(READERS[read](folder))) == expected


def test_relations_in_a_spacy_file_of_version_1():
    nlp = spacy.blank("en")
    nlp.add_pipe("wordclass_relations")
    expected = [{"head": [0, 2], "tail": [3, 4], "label": "works_for", "score": 1.0}]
    path = Path(__file__).parent / "relations-v1.spacy"
    (plain,), (example,) = DocBin().from_disk(path).get_docs(nlp.vocab), Corpus(str(path))(nlp)
    assert plain._.relations == example.reference._.relations == expected
    assert spacy.pipeline.merge_entities(example.reference)._.relations[0]["tail"] == [2, 3]


def test_a_doc_of_version_1_keeps_its_classes_once_their_file_is_given():
    here, nlp = Path(__file__).parent, spacy.blank("en")
    (doc,) = DocBin().from_disk(here / "annotated-v1.spacy").get_docs(nlp.vocab)
    nlp.add_pipe("lda_wordclasses", name="bundled")
    with pytest.raises(wc.WordClassesError, match=r"0\.1\.0.*as `classes`"):
        doc[0]._.lda_class  # noqa: B018
    for kind in ("lda", "brown"):
        nlp.add_pipe(f"{kind}_wordclasses", config={"classes": str(here / "v1" / kind)})
    assert [token._.lda_class for token in doc] == [1, 0, 3, 0, 1, 2, 1, 1, 2, 1]
    assert [token._.brown_class for token in doc] == [5, 1, 4, 3, 6, 4, 6, 6, 4, 5]
