import os
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from hypothesis import settings

import spacy_wordclasses as wc
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.pipeline.readers import make_example

ROOT = Path(__file__).parent.parent
ASSETS = ROOT / "assets"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def assets():
    return ASSETS


@pytest.fixture(scope="session")
def real_data():
    """Real corpora, which are not part of the project."""
    folder = Path(os.environ.get("WORDCLASSES_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set WORDCLASSES_DATA to a folder of real corpora")
    return folder


@pytest.fixture(scope="session")
def table():
    return wc.count(ASSETS / "text", contexts="topical")


@pytest.fixture(scope="session")
def lda(table):
    return wc.induce_lda(table, k=30)


@pytest.fixture(scope="session")
def type_lda(table):
    """The paper's model."""
    return wc.induce_lda(table, k=30, contexts="neighbours")


@pytest.fixture(scope="session")
def brown(table):
    return wc.induce_brown(table, k=60)


@pytest.fixture(scope="session")
def models(tmp_path_factory, table, lda, brown):
    """The sample's classes as files, by prefix."""
    folder = tmp_path_factory.mktemp("models")
    found = {"lda": lda, "brown": brown, "topical": wc.induce_lda(table, k=12, contexts="topical")}
    for name, model in found.items():
        model.save(folder / name)
    return {name: str(folder / name) for name in found}


@pytest.fixture(scope="session")
def annotated(models):
    """Makes a pipeline with the sample's LDA and Brown classes."""

    def make():
        nlp = spacy.blank("en")
        for kind in ("lda", "brown"):
            nlp.add_pipe(f"{kind}_wordclasses", config={"classes": models[kind]})
        return nlp

    return make


@pytest.fixture(scope="session")
def examples():
    """Reads part of one of the sample's tasks for a pipeline."""

    def read(nlp, task, part="train"):
        (path,) = (ASSETS / task).glob(f"{part}.*")
        return [make_example(doc) for doc in read_labelled(path, nlp)]

    return read


@pytest.fixture(scope="session")
def fit():
    """Adds a component to a pipeline and trains it."""

    def train(nlp, factory, data, epochs=8, **config):
        spacy.util.fix_random_seed(0)
        component = nlp.add_pipe(factory, config=config)
        nlp.initialize(lambda: data)
        for _ in range(epochs):
            nlp.update(data)
        return component

    return train


@pytest.fixture(scope="session")
def python():
    """Runs the interpreter, and expects it to succeed unless told otherwise."""

    def run(*arguments, ok=True, **options):
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=400, **options)
        assert (result.returncode == 0) == ok, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture
def command(capsys, monkeypatch):
    """Runs `wordclasses` in this process. Gives its output, or its error if it is to fail."""
    from spacy_wordclasses.cli import main
    from spacy_wordclasses.support.progress import log

    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", True)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments, ok=True):
        monkeypatch.setattr(sys, "argv", ["wordclasses", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        output = "".join(capsys.readouterr())
        assert (not exit_.value.code) == ok, (exit_.value.code, output)
        return output if ok else str(exit_.value.code)

    return run
