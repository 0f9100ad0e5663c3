import json
import random
import shutil
import zipfile

import pytest
import spacy

from spacy_wordclasses.formats.docbin import read_docbin
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.tasks.catalogue import TASKS
from spacy_wordclasses.workflow.conversion import convert
from spacy_wordclasses.workflow.training import train


@pytest.fixture(scope="module")
def project(tmp_path_factory, python):
    """A copy of the project, after `all` has run on the sample."""
    folder = tmp_path_factory.mktemp("my project")
    python("-m", "spacy_wordclasses", "project", folder)
    python("-m", "spacy", "project", "run", "all", cwd=folder)
    return folder


def test_classes_help_on_the_sample(project):
    assert {p.name for p in project.iterdir()} == {
        "assets",
        "configs",
        "output",
        "project.yml",
        "project.lock",
    }
    for task in TASKS:
        scores = json.loads((project / "output" / "metrics" / f"{task}.json").read_text())
        if task == "prediction":  # the frames' prepositions give nearly every verb away
            assert scores["word_acc"] > 0.9
        else:
            assert scores["without_classes"]["difference"]["low"] > 0
        assert (
            "lda_wordclasses"
            in spacy.load(project / "output/pipelines" / task / "model-best").pipe_names
        )


def test_a_wheel_needs_this_package_and_loads(project, python, tmp_path):
    (wheel,) = (project / "output/packages/ner").iterdir()
    with zipfile.ZipFile(wheel) as files:
        content = {name.split("/")[-1]: files.read(name) for name in files.namelist()}
        files.extractall(tmp_path)
    assert b"Requires-Dist: spacy-wordclasses>=" in content["METADATA"]
    assert b"output/" not in content["config.cfg"]
    script = "import spacy; print(spacy.load('en_wordclasses_ner')('Torand taught law.').ents)"
    assert python("-c", script, cwd=tmp_path).stdout == "(Torand,)\n"


def test_only_edited_data_is_worked_on_again(project, python):
    def times():
        return {
            path: path.stat().st_mtime_ns
            for path in (project / "output").glob("[cp][li]*/**/*")
            if path.is_file()
        }

    before = times()
    with (project / "assets/ner/train.txt").open("a") as file:
        file.write("Ada\tB-PERSON\n")
    python("-m", "spacy", "project", "run", "all", cwd=project)
    changed = {
        path.parts[len(project.parts) + 2]
        for path, time in times().items()
        if time != before.get(path)
    }
    assert changed == {"ner"}


def test_the_papers_experiments(project, python):
    python("-m", "spacy", "project", "run", "paper", ".", "--vars.paper_k", "10,30", cwd=project)
    results = json.loads((project / "output/paper/results.json").read_text())
    ner = results["tasks"]["ner"]
    assert ner["k"]["lda"] == max(ner["dev"]["lda"], key=lambda point: point[1])[0]
    assert ner["test"]["lda"] - ner["test"]["baseline"] == pytest.approx(
        ner["differences"]["lda over baseline"]["gain"]
    )
    page = (project / "output/report/index.html").read_text(encoding="utf-8")
    assert all(
        f"({name})" in page for name in ("table 1", "table 3", "table 4", "table 5", "figure 7")
    )
    assert page.count('src="data:image/svg') == page.count("src=") == 5


def test_without_dev_data_the_model_is_refitted_on_all(root, assets, models, tmp_path):
    shutil.copytree(assets / "ner", tmp_path / "data/NER", ignore=shutil.ignore_patterns("dev.*"))
    path, output = tmp_path / "data/NER/train.txt", tmp_path / "output"
    sentences = path.read_text().strip().split("\n\n")[:50]
    sentences[random.Random(0).sample(range(50), 50)[0]] = "Ada\tB-RARE"
    path.write_text("\n\n".join(sentences))
    convert(tmp_path / "data", output, "en")
    train_docs, dev_docs = (
        list(read_docbin(output / f"corpus/ner/{p}.spacy")) for p in ("train", "dev")
    )
    assert (len(train_docs), len(dev_docs), dev_docs[0].ents[0].label_) == (45, 5, "RARE")
    (output / "classes").mkdir()
    for name, model in models.items():
        shutil.copy(model, output / "classes" / name)
    train("ner", output, root / "configs", baseline=False)
    assert (
        "RARE" in spacy.load(output / "pipelines/ner/model-best").get_pipe("wordclass_ner").labels
    )


def test_bad_folders(assets, tmp_path):
    (tmp_path / "mine/report").mkdir(parents=True)
    (tmp_path / "mine/report/index.html").write_text("mine")
    with pytest.raises(WordClassesError, match="already holds report"):
        convert(assets, tmp_path / "mine", "en")
    shutil.copytree(assets / "ner", tmp_path / "data/ner")
    with pytest.raises(WordClassesError, match="No classes are bundled for 'fr'"):
        convert(tmp_path / "data", tmp_path / "output", "fr")
    (tmp_path / "data/ner/test.txt").unlink()
    with pytest.raises(WordClassesError, match=r"no file named test\.\*"):
        convert(tmp_path / "data", tmp_path / "output", "en")
