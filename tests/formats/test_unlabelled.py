import bz2
import glob
import gzip
import json
import lzma
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

import spacy_wordclasses as wc
from spacy_wordclasses.counting import word_ids
from spacy_wordclasses.pipeline.readers import Corpus
from spacy_wordclasses.storage import inputs
from spacy_wordclasses.support import limits

TEXT = "The café isn't open (e.g. today).\nShe said: “It’s 5km away.”\n"


def same(first, second):
    return (
        first.words == second.words
        and first.counts.tolist() == second.counts.tolist()
        and not (first.bigrams != second.bigrams).nnz
    )


def spacy_counts(lang, lines):
    return wc.count(
        [token.text for token in doc] for doc in spacy.blank(lang).tokenizer.pipe(lines)
    )


@pytest.mark.parametrize("lang", ["en", "es", "fr", "de", "ru"])
def test_tokens_are_the_tokenizers_even_around_special_cases(lang):
    rng, rules = random.Random(0), sorted(spacy.blank(lang).tokenizer.rules)
    odd = [rule for rule in rules if not rule.isalpha()]
    pieces = rng.sample(odd, 150) + [r for r in odd if " " in r] * 3 + list(":)(.-'8;/D\xa0\t") * 15
    pieces += ["word", "EE.", "UU.", "a"] * 10 + [" "] * 300
    lines = ["".join(rng.choices(pieces, k=12)) for _ in range(3000)]
    assert same(wc.count(lines, lang=lang), spacy_counts(lang, lines))


def test_a_special_case_may_hold_a_space():
    assert "EE. UU." in wc.count(["Vive en EE. UU. ahora"], lang="es").words


def test_a_language_without_spaces():
    lines = ["我们喜欢猫。他们 喜欢狗。", "猫" * 25_000]
    assert same(wc.count(lines, lang="zh"), spacy_counts("zh", lines))


def test_worker_processes_give_the_same_table(assets, table, monkeypatch):
    monkeypatch.setattr(word_ids, "_WORKER_CHARS", 0)
    monkeypatch.setattr(inputs, "BLOCK_BYTES", 50_000)
    assert wc.count(assets / "text", contexts="topical", threads=2).to_bytes() == table.to_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.txt", TEXT.encode("utf-8-sig")),
        ("crlf.txt", TEXT.replace("\n", "\r\n").encode()),
        ("cr.txt", TEXT.replace("\n", "\r").encode()),
        ("blank rows.txt", TEXT.replace("\n", "\n \t\n\n").encode()),
        ("unfinished", TEXT.strip().encode()),
        ("decomposed.txt", unicodedata.normalize("NFD", TEXT).encode()),
        ("a.txt.GZ", gzip.compress(TEXT.encode())),
        ("a.bz2", bz2.compress(TEXT.encode())),
        ("a.txt.xz", lzma.compress(TEXT.encode())),
        (
            "a.JSONL",
            "\r\n\r\n".join(json.dumps({"Text": t}) for t in TEXT.splitlines()).encode("utf-8-sig"),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert same(wc.count(tmp_path / name), spacy_counts("en", TEXT.splitlines()))


def test_texts_docs_and_docbins_agree(tmp_path):
    docs = list(spacy.blank("en").pipe([TEXT, "two  spaces"]))
    DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
    for corpus in (iter(docs), tmp_path / "a.spacy"):
        assert same(wc.count(corpus), wc.count([TEXT, "two  spaces"]))


def test_given_tokens_may_hold_spaces(tmp_path):
    (tmp_path / "a.conllu").write_text("1\tNew York" + "\t_" * 8 + "\n")
    assert wc.count(tmp_path).words == wc.count([["New York", " "]]).words == ["New York"]
    assert wc.count(["10\xa0000 isn't"], pretokenized=True).words == ["10\xa0000", "isn't"]


def test_hidden_files_are_passed_over_and_no_file_counts_twice(tmp_path):
    for name in (".DS_Store", "Thumbs.db", "a.txt~", ".git/config", "__MACOSX/a.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"\xff\x00")
    (tmp_path / "a.txt").write_text("one two")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert wc.count([tmp_path, tmp_path / "a.txt"]).tokens == 2


def test_one_huge_line_loses_no_bigram_at_the_cuts(tmp_path, monkeypatch):
    line = " ".join(random.Random(0).choices(["été", "b", "cc", "d"], k=5000))
    (tmp_path / "line").write_text(line, encoding="utf-8")
    monkeypatch.setattr(inputs, "BLOCK_BYTES", 101)
    assert same(wc.count(tmp_path / "line"), wc.count([line.split()]))


@given(st.text("aé語 \n\r", max_size=40), st.integers(1, 9), st.integers(1, 30))
def test_blocks_and_shards_give_every_line_once(tmp_path_factory, text, block, step):
    path = tmp_path_factory.getbasetemp() / "lines"
    path.write_bytes(text.encode())
    lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inputs, "BLOCK_BYTES", block)
        assert [entry for entry in inputs.read_lines(path) if entry[1]] == lines
        shards = [inputs.Shard(path, at, at + step) for at in range(0, path.stat().st_size, step)]
        found = [line for shard in shards for _, line in inputs.read_lines(shard) if line]
        assert found == [line for _, line in lines]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("latin.txt", b"fine\ncaf\xe9\n", "line 2: byte 0xe9 is not UTF-8"),
        ("wide.txt", "a b".encode("utf-16-le"), "line 1: byte 0x00 is not UTF-8"),
        ("cut.gz", gzip.compress(TEXT.encode())[:-12], "truncated"),
        ("cut.xz", lzma.compress(TEXT.encode())[:-30], "truncated"),
        ("empty.txt", b"\n \n", "holds no"),
        ("one.txt", b"word word word", "1 usable word"),
        ("list.txt", b"a\nb\nc\nd\n", "no words in context"),
        ("a.jsonl", b'{"text": "a"}\n{"text": ', "line 2: this is not valid JSON"),
        ("b.jsonl", b'{"text": 3}', 'line 1: expected an object with a string "text"'),
        ("blob.txt", b"a\n" + b"x" * (limits.MAX_TOKEN_BYTES + 1), "line 2: over 100,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("kind", ["lda", "brown"])
def test_bad_corpora_are_refused_by_name(tmp_path, command, kind, name, content, cause):
    (tmp_path / name).write_bytes(content)
    error = command(kind, tmp_path / name, "-o", tmp_path / "model", ok=False)
    assert name in error
    assert cause in error
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_mixed_apostrophes_keep_their_spelling_and_stand_in_for_each_other():
    model = wc.induce_brown(["l'eau est là", "l’air est là", "aujourd’hui est là"], lang="fr", k=3)
    assert {"l'", "l’", "aujourd’hui"} <= set(model.words)
    assert model.path("aujourd'hui") == model.path("aujourd’hui") != ""


def test_decomposed_french_gives_the_same_words():
    lines = ["Il l'a accepté. L'été, à côté d'un café-théâtre."]
    decomposed = [unicodedata.normalize("NFD", line) for line in lines]
    assert same(wc.count(decomposed, lang="fr"), wc.count(lines, lang="fr"))


def test_counting_from_several_threads():
    corpora = [[f"w{n}x{i}, (y{i}) isn't." for i in range(3000)] for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda corpus: wc.count(corpus, threads=1), corpora))
    assert all(same(table, wc.count(own)) for table, own in zip(tables, corpora, strict=True))


def test_strings_that_name_files_are_files(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("one two")
    names = glob.glob(f"{tmp_path}/*")
    for corpus in (names, iter(names), tmp_path.glob("*")):
        assert wc.count(corpus).words == ["one", "two"]
    with pytest.raises(wc.WordClassesError, match="typo does not exist"):
        wc.count(["typo", *names])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("zh.txt", "我们喜欢猫。他们喜欢狗。\n" * 3, "no spaces between its words.*`lang`"),
        ("page.txt", "<!DOCTYPE html>\n<p>a b", "is HTML or XML"),
        ("page.txt", "<p>a b</p>\n<p>c d</p>", "is HTML or XML"),
        ("a.csv", "1,a b\n2,c d", "is a table"),
        ("a.txt", 'id,text\n1,"a, b"\n2,c d', "is a table"),
        ("a.docx", "PK\x03\x04\x14\x00", "is a word processor's document"),
        ("a.pdf", "%PDF-1.7\n", "is a PDF"),
    ],
)
def test_what_is_not_plain_text_is_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(wc.WordClassesError, match=f"{name}.*{cause}"):
        wc.count(tmp_path)


def test_text_that_only_resembles_those_is_counted(tmp_path):
    texts = [
        "我们 喜欢 猫 。\n",
        "O gato come\nO cão come\n",
        "<s> a <unk> </s>\n",
        "[1] Yes,no\n",
        "PAR1 is a receptor\n",
        "1 cup of flour and about 2 large brown eggs",
    ]
    for text in texts:
        (tmp_path / "a.txt").write_text(text, encoding="utf-8")
        assert wc.count(tmp_path, pretokenized=True).tokens == len(text.split())


def test_a_labelled_file_counts_as_its_text(root, tmp_path):
    for text in ("I O\nlove O\nRome B-loc\n", "1\tI\tO\tO\n2\tsee\tB-X\tO\n3\tit\tO\tB-Y\n"):
        (tmp_path / "a.txt").write_text(text)
        assert wc.count(tmp_path).tokens == 3
    for name in ("kaggle-sparse.csv", "hf-tokens.jsonl", "underscore-outside.txt", "brat.txt"):
        assert wc.count(root / "tests/formats/cases" / name).tokens == 12


def test_our_outputs_in_a_folder_are_skipped_and_read_if_named(tmp_path, command, caplog):
    (tmp_path / "a.txt").write_text("a b c a c b")
    command("count", tmp_path, "-o", tmp_path / "counts")
    command("brown", tmp_path, "-o", tmp_path / "model")
    command("explore", tmp_path / "model", "-o", tmp_path / "page.html")
    command("export", tmp_path / "model", "--format", "tsv", "-o", tmp_path / "classes.tsv")
    for name in ("out.jsonl", "out.conllu"):
        said = command("annotate", tmp_path / "model", tmp_path, "-o", tmp_path / name)
    assert f"Skipping {tmp_path / 'out.jsonl'}" in said
    assert wc.count(tmp_path).tokens == wc.count(tmp_path / "out.jsonl").tokens == 6
    assert len(list(Corpus(str(tmp_path), labelled=False)(spacy.blank("en")))) == 1


def test_classes_made_from_tokens_are_extended_as_tokens():
    model = wc.induce_brown([["we", "can't", "go", "."], ["we", "won't", "stay", "."]], k=2)
    extended = wc.extend(model, ["we shan't go ."])
    assert (extended.lang, extended.words[len(model.words) :]) == (None, ["shan't"])
    with pytest.raises(wc.WordClassesError, match=r"is raw text.*`lang`"):
        wc.extend(model, ["we go."])
