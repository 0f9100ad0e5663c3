import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import spacy_wordclasses as wc
from spacy_wordclasses.counting import neighbours, stream
from spacy_wordclasses.counting.strings import Strings
from spacy_wordclasses.counting.tally import Tally
from spacy_wordclasses.formats import unlabelled

LINES = st.lists(
    st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=9), min_size=1, max_size=9
)


def cells(table, names, counts):
    return {(table.words[i], names[j]): n for (i, j), n in counts.todok().items()}


@given(LINES)
def test_counts_are_those_of_a_counter(lines):
    table = wc.count(lines)
    words = Counter(word for line in lines for word in line)
    assert list(zip(table.words, table.counts, strict=True)) == sorted(
        words.items(), key=lambda item: (-item[1], item[0])
    )
    assert cells(table, table.words, table.bigrams) == Counter(
        p for line in lines for p in pairwise(line)
    )


@given(LINES, LINES)
def test_merging_is_counting_both(first, second):
    assert (
        wc.count(first).merged(wc.count(second)).to_bytes() == wc.count(first + second).to_bytes()
    )


def test_topical_contexts_are_four_remaining_words_each_side(monkeypatch):
    monkeypatch.setattr(unlabelled, "BLOCK_BYTES", 100)
    rng = random.Random(0)
    lines = [
        [f"w{int(rng.paretovariate(0.4)) % 70}" for _ in range(rng.randint(1, 20))]
        for _ in range(200)
    ]
    table, expected = wc.count(lines, contexts="topical"), Counter()
    skipped = table.words[: len(table.words) // 20]
    for line in ([word for word in line if word not in skipped] for line in lines):
        for i, word in enumerate(line):
            expected.update(
                (word, other) for other in line[max(i - 4, 0) : i] + line[i + 1 : i + 5]
            )
    assert len(skipped) == 3
    assert cells(table, *table.contexts["topical"]) == expected


@pytest.mark.parametrize("size", [1, 7, 500])
def test_segments_and_parts_change_no_count(monkeypatch, size):
    lines = (np.random.default_rng(0).zipf(1.2, (30, 25)) % 5000).astype(str).tolist()
    whole = wc.count(lines, contexts="topical", min_count=2)
    for name in ("_LARGEST_SEGMENT", "_WINDOWS_SEGMENT"):
        monkeypatch.setattr(stream, name, size)
    monkeypatch.setattr(neighbours, "_PART_TOKENS", size // 4 + 1)
    assert wc.count(lines, contexts="topical", min_count=2).to_bytes() == whole.to_bytes()
    assert wc.count(lines, contexts="topical").pruned(2).to_bytes() == whole.to_bytes()


@given(st.lists(st.text("a\x01é", min_size=1, max_size=20), max_size=30))
def test_strings_are_numbered_as_by_a_dictionary(words):
    _, numbers, new = Strings().add(" ".join(words).encode(), b" ")
    assert new.split("\n")[:-1] == (distinct := list(dict.fromkeys(words)))
    assert numbers.tolist() == [distinct.index(word) + 1 for word in words]


def test_a_table_loads_with_only_the_contexts_that_are_asked_for(table, tmp_path):
    table.save(tmp_path / "counts")
    topical, windows = (
        wc.CountTable.load(tmp_path / "counts", [k]) for k in ("topical", "windows")
    )
    assert topical.windows is None and not windows.contexts
    assert not (topical.contexts["topical"].cells != table.contexts["topical"].cells).nnz
    assert (windows.windows == table.windows).all()


def test_windows_of_more_than_65536_words_are_saved_whole(tmp_path):
    table = wc.count(np.arange(70_000).astype(str).reshape(-1, 7).tolist())
    table.save(tmp_path / "counts")
    assert (wc.CountTable.load(tmp_path / "counts").windows == table.windows).all()
    assert table.windows[:, 1:].max() > 2**16


def test_counts_past_32_bits_stay_exact(tmp_path):
    big = 2**31 - 1
    table = wc.CountTable(["a", "b"], np.array([big, big]), csr_array(np.int32([[0, big], [0, 0]])))
    table.merged(table).merged(wc.count([["b", "a"]])).save(tmp_path / "counts")
    loaded = wc.CountTable.load(tmp_path / "counts")
    assert loaded.counts.tolist() == [2 * big + 1] * 2
    assert loaded.bigrams.toarray().tolist() == [[0, 2 * big], [1, 0]]
    wc.induce_brown(loaded, k=2).save(tmp_path / "brown")
    assert wc.load(tmp_path / "brown").bigrams.sum() == 2 * big + 1
    lda = wc.induce_lda(loaded, k=2, weighting="raw")
    assert lda.counts.tolist() == [2 * big + 1] * 2
    assert lda.word_classes.sum() == pytest.approx(4 * big, rel=1e-5)


def test_a_tally_is_exact_past_32_bits_and_through_spills():
    tally, rng, total = Tally(memory=8 * 60), np.random.default_rng(0), np.zeros((10, 10), np.int64)
    for _ in range(30):
        part = rng.integers(2**28, size=(10, 10), dtype=np.int32) * (rng.random((10, 10)) < 0.1)
        tally.add(csr_array(part))
        total += part
    tally.add(csr_array(np.full((1, 1), 2**31 - 1, np.int32)))
    total[0, 0] += 2**31 - 1
    assert list(tally._spilled)
    assert (tally.sum((10, 10)).toarray() == total).all()


def test_counts_that_outgrow_memory_lose_their_rarest_words(caplog):
    lines = (np.random.default_rng(0).zipf(1.1, (2000, 60)) % 20_000).astype(str).tolist()
    table, small = wc.count(lines), wc.count(lines, memory=0.001)
    least = int(caplog.text.rsplit("fewer than ")[-1].split()[0])
    assert small.words == table.pruned(least).words != table.words
    assert not (small.bigrams != table.pruned(least).bigrams).nnz


def test_unlike_tables_do_not_merge():
    with pytest.raises(wc.WordClassesError, match="en and fr"):
        wc.count(["a b"]).merged(wc.count(["a b"], lang="fr"))
    with pytest.raises(wc.WordClassesError, match="Count the text again"):
        wc.induce_lda(wc.count(["a b"]), contexts="topical")
