import io
import json
import pickle
import random
import zipfile

import numpy as np
import pytest

import spacy_wordclasses as wc
from spacy_wordclasses.classes.loading import BUNDLED, from_bytes
from spacy_wordclasses.classes.passages import Passage
from spacy_wordclasses.storage import archive


@pytest.fixture(params=["lda", "type_lda", "brown"])
def model(request):
    return request.getfixturevalue(request.param)


def test_a_model_is_the_same_after_saving_and_pickling(model, tmp_path):
    model.save(tmp_path / "new" / "model")
    words = ["Qqq", *model.words]
    passage = Passage.of(words, model.rows(words))
    for copy in (wc.load(tmp_path / "new" / "model"), pickle.loads(pickle.dumps(model))):
        assert (copy.words, copy.fingerprint) == (model.words, model.fingerprint)
        assert (copy.context_probs(passage) == model.context_probs(passage)).all()


def test_any_cut_or_changed_byte_is_refused_by_name(model, tmp_path):
    data, rng = model.to_bytes(), random.Random(0)
    places = [*range(120), *rng.sample(range(len(data)), 60), *range(len(data) - 400, len(data))]
    for at in places:
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]):
            with pytest.raises(wc.WordClassesError, match=r"^my-model"):
                from_bytes(damaged, "my-model")


def test_a_newer_format_and_another_kind_are_refused(table):
    newer = archive.Archive("lda", version=99).to_bytes()
    with pytest.raises(wc.WordClassesError, match=r"version 99.*Upgrade"):
        from_bytes(newer)
    with pytest.raises(wc.WordClassesError, match="holds counts, not lda or brown"):
        from_bytes(table.to_bytes())


def test_a_programming_error_is_not_called_damage(lda):
    with pytest.raises(AttributeError), archive.opened(lda.to_bytes(), "mine", ["lda"]) as saved:
        saved.no_such_attribute  # noqa: B018
    with (
        pytest.raises(wc.WordClassesError, match=r"mine is truncated.*no lost"),
        archive.opened(lda.to_bytes(), "mine", ["lda"]) as saved,
    ):
        saved.arrays["lost"]


def resealed(data, name, content):
    """An archive with one member replaced, and a checksum to match."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w", 8) as new:
        for member in old.namelist():
            new.writestr(member, content if member == name else old.read(member))
        new.comment = b" " * 64
    return buffer.getvalue()[:-64] + archive._digest(buffer.getvalue())


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_content_is_checked_even_under_a_right_checksum(lda, brown):
    meta = json.loads(zipfile.ZipFile(io.BytesIO(lda.to_bytes())).read("meta.json"))
    cases = [
        (lda, "meta.json", json.dumps(meta | {"n_classes": 10**9})),
        (lda, "meta.json", json.dumps(meta | {"n_classes": 3})),
        (lda, "meta.json", json.dumps(meta | {"words": [1] * len(lda.words)})),
        (lda, "counts.npy", npy(np.array([print], object))),
        (lda, "counts.npy", npy(np.zeros(1)).replace(b"(1,), }         ", b"(9999999999,), }")),
        (lda, "counts.npy", bytes(10**8)),
        (brown, "classes.npy", npy(np.full(len(brown.words), 60))),
    ]
    assert from_bytes(resealed(lda.to_bytes(), "meta.json", json.dumps(meta))).words == lda.words
    for model, name, content in cases:
        with pytest.raises(wc.WordClassesError, match="altered"):
            from_bytes(resealed(model.to_bytes(), name, content))


def test_bundled_classes_are_small_and_know_english(root):
    assert (
        sum(f.stat().st_size for f in (root / "spacy_wordclasses/classes/bundled").iterdir()) < 30e6
    )
    for name in BUNDLED:
        model = wc.load(name)
        red, green, walked = np.sqrt(model.word_probs(model.rows(["red", "green", "Congress"])))
        if name == "en-brown":
            assert model.path("red")[:6] == model.path("green")[:6] != model.path("walked")[:6]
        else:
            assert red @ green > red @ walked + 0.2
