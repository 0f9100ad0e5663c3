import errno
import os
import random
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest

import spacy_wordclasses as wc


def test_counts_feed_both_inducers_and_merge(assets, tmp_path, command):
    text, counts = assets / "text", tmp_path / "counts"
    command("count", text, "-o", counts)
    for kind in ("lda", "brown"):
        for name, source in (("direct", text), ("saved", counts)):
            command(kind, source, "-o", tmp_path / f"{kind}-{name}", "-k", 12, "--min-count", 5)
        assert (tmp_path / f"{kind}-direct").read_bytes() == (
            tmp_path / f"{kind}-saved"
        ).read_bytes()
    command("count", counts, text, "-o", tmp_path / "twice")
    assert wc.CountTable.load(tmp_path / "twice").tokens == 2 * wc.CountTable.load(counts).tokens


def test_an_output_among_the_text_is_not_read_back(tmp_path, command):
    (tmp_path / "text").write_text("a b c a")
    for kind in ("count", "lda") * 2:
        command(kind, tmp_path, "-o", tmp_path / kind)
    assert wc.CountTable.load(tmp_path / "count").tokens == 4


def test_inspect(models, brown, command):
    assert "Friday" in command("inspect", models["lda"], "Monday").split("nearest:")[1]
    assert command("inspect", models["brown"], "qq\x1b[2J") == "qq\\x1b[2J: unknown\n"
    day = command("inspect", models["brown"], "--class", brown.classes[brown.row("Monday")])
    assert "Monday" in day.split("\n")[1]
    assert "on" in day.split("\n")[2].split()
    assert len(command("inspect", models["lda"]).splitlines()) == 31
    assert len(command("inspect", models["brown"], "--path", brown.paths[0]).splitlines()) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-k", 9000], "-k 9000 is above the vocabulary size"),
        (["-k", 10_001], "from 2 to 10,000"),
        (["--weighting", "sqrt"], "log, raw"),
        (["--lang", "klingon"], "'klingon'"),
        (["--threads", 0], "--threads is 0"),
        (["nowhere.txt"], "nowhere.txt does not exist"),
    ],
)
def test_bad_options(assets, tmp_path, command, options, cause):
    assert cause in command("lda", assets / "text", "-o", tmp_path / "model", *options, ok=False)
    assert not list(tmp_path.iterdir())


@pytest.fixture(
    params=["count", "lda", "brown", "extend", "import", "export", "explore", "annotate", "convert"]
)
def writer(request, models, assets, tmp_path_factory):
    """A command that writes a file, without its -o."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "text").write_text("The baker ate the apple.\nA goat ate a pear.")
    (folder / "paths").write_text("0\ta\t1\n1\tb\t1\n")
    arguments = {
        "extend": [models["lda"], folder / "text"],
        "annotate": [models["lda"], folder / "text"],
        "import": [folder / "paths"],
        "export": [models["brown"], "--format", "tsv"],
        "explore": [models["brown"]],
        "convert": [assets / "ner" / "dev.txt"],
    }
    return [request.param, *arguments.get(request.param, [folder / "text"])]


def test_an_output_that_holds_something_else_is_left_alone(writer, tmp_path, command):
    (tmp_path / "notes").write_text("my thesis")
    for target in (tmp_path / "notes", tmp_path, tmp_path / "notes" / "below"):
        assert str(target) in command(*writer, "-o", target, ok=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my thesis"]


def test_a_full_disk_leaves_the_old_output_whole(writer, tmp_path, command, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    command(*writer, "-o", tmp_path / "out")
    before = (tmp_path / "out").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "out: No space left" in command(*writer, "-o", tmp_path / "out", ok=False)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
    command(*writer, "-o", tmp_path / "out")


@pytest.mark.parametrize("victim", ["worker", "command"])
def test_a_kill_leaves_the_old_output_and_no_process(tmp_path, table, victim):
    rng = random.Random(0)
    (tmp_path / "text").write_text(" ".join(f"({rng.getrandbits(40):x})," for _ in range(900_000)))
    table.save(tmp_path / "out")
    arguments = ["count", tmp_path / "text", "-o", tmp_path / "out", "--threads", "2"]
    process = psutil.Popen(
        [sys.executable, "-m", "spacy_wordclasses", *arguments], stderr=subprocess.PIPE, text=True
    )
    while not (
        workers := [p for p in process.children() if "LokyProcess" in " ".join(p.cmdline())]
    ):
        assert process.poll() is None
        time.sleep(0.02)
    (workers[0] if victim == "worker" else process).send_signal(signal.SIGKILL)
    _, errors = process.communicate(
        timeout=60
    )  # this waits for the workers too, which share the pipe
    assert process.returncode
    assert victim == "command" or ("tokenizer process died" in errors and "Traceback" not in errors)
    assert (tmp_path / "out").read_bytes() == table.to_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "text"]


def test_a_job_past_a_cap_on_memory_is_refused(tmp_path, python):
    wc.count([[f"w{i}" for i in range(60_000)]]).save(tmp_path / "counts")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))

    arguments = ["lda", tmp_path / "counts", "-o", tmp_path / "out", "-k", 10_000, "--min-count", 1]
    result = python("-m", "spacy_wordclasses", *arguments, ok=False, preexec_fn=cap)
    assert "2 GB is available. It would fit with -k" in result.stderr


def test_kernels_compile_with_a_notice_where_nothing_can_be_cached(python):
    script = """
import numba.core.caching as caching
caching.CacheImpl._locator_classes.clear()
import spacy_wordclasses as wc
print(wc.count([["a", "b", "a"]]).words)
"""
    result = python("-c", script)
    assert (result.stdout, result.stderr.count("Compiling")) == ("['a', 'b']\n", 1)


def test_inspect_where_the_output_is_not_utf8(tmp_path, python):
    wc.induce_brown(["猫 été 猫 été"], k=2, pretokenized=True).save(tmp_path / "model")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = python("-m", "spacy_wordclasses", "inspect", tmp_path / "model", env=environment)
    assert "\\xe9t\\xe9" in result.stdout
