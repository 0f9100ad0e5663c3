import json
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest
import spacy
import srsly

from spacy_wordclasses.api.data import FOLDER_TASKS
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.workflow import __main__ as steps
from spacy_wordclasses.workflow import building, results
from spacy_wordclasses.workflow.conversion import convert


@pytest.fixture(scope="module")
def project(tmp_path_factory, python):
    """A copy of the project, after `all` has run on the sample."""
    folder = tmp_path_factory.mktemp("project") / "Ada's project"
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
    for task in FOLDER_TASKS:
        scores = json.loads((project / "output" / "metrics" / f"{task}.json").read_text())
        if task == "prediction":  # the frames' prepositions give nearly every verb away
            assert scores["word_acc"] > 0.9
        else:
            assert scores["without_classes"]["difference"]["low"] > 0
        assert (
            "lda_wordclasses"
            in spacy.load(project / "output/pipelines" / task / "model-best").pipe_names
        )


def test_the_core_pipeline_has_each_tasks_own_model(project):
    pipelines = project / "output/pipelines"
    nlp = spacy.load(pipelines / "core/model-best")
    doc = nlp("Torand lives in Selena. The storm caused a delay.")
    assert [sentence[0].text for sentence in doc.sents] == ["Torand", "The"]
    assert (doc[1].lemma_, doc.ents[0].label_) == ("live", "PERSON")
    assert doc._.relations[0]["label"] == "lives_in"
    core, own = (pipelines / name / "model-best/wordclass_ner/model" for name in ("core", "ner"))
    assert core.read_bytes() == own.read_bytes()
    assert len(list((project / "output/packages/core").glob("en_wordclasses_core-0.1.0*"))) == 1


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
    assert changed == {"ner", "core"}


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


def test_the_report_leaves_out_a_score_whose_data_has_changed(project, tmp_path, caplog):
    output = project / "output"
    shutil.copytree(project / "assets", tmp_path / "data")
    with (tmp_path / "data/text/sample.txt").open("a") as file:
        file.write("One more line.\n")
    shutil.rmtree(tmp_path / "data/relations")
    convert(tmp_path / "data", output, "en")
    results.report(output)
    assert f"leaves out {output / 'metrics/ner.json'}" in caplog.text
    page = (output / "report/index.html").read_text(encoding="utf-8")
    assert "Named entities" not in page
    assert "Relations" not in page
    caplog.clear()
    building.build("relations", output, project / "configs", False, "name", "1.0.0")
    assert caplog.messages == ["The data folder has no relations/."]


def test_every_file_of_a_task_is_read_and_a_misspelt_folder_is_refused(tmp_path):
    (tmp_path / "data/NER").mkdir(parents=True)
    for name in ("train", "train2", "valid", "TEST"):
        (tmp_path / f"data/NER/{name}.txt").write_text(f"{name}\tB-PER\nleft\tO\n")
    convert(tmp_path / "data", tmp_path / "output", "en")
    found = {
        path.stem: len(spacy.tokens.DocBin().from_disk(path))
        for path in (tmp_path / "output/corpus/ner").glob("*.spacy")
    }
    assert found == {"train": 2, "dev": 1, "test": 1}
    (tmp_path / "data/relation").mkdir()
    with pytest.raises(WordClassesError, match="Rename it to relations"):
        convert(tmp_path / "data", tmp_path / "output", "en")
    (tmp_path / "data/NER/more.txt").write_text("Ada\tB-PER\n")
    with pytest.raises(WordClassesError, match=r"more\.txt is not named as train, dev or test"):
        convert(tmp_path / "data", tmp_path / "output", "en")


def test_bad_folders_and_versions(assets, tmp_path):
    (tmp_path / "mine/report").mkdir(parents=True)
    (tmp_path / "mine/report/index.html").write_text("mine")
    with pytest.raises(WordClassesError, match="already holds report"):
        convert(assets, tmp_path / "mine", "en")
    with pytest.raises(WordClassesError, match="A relative path starts from"):
        convert(Path("no-such-data"), tmp_path / "output", "en")
    with pytest.raises(WordClassesError, match=r"1\.1\.0 or 1\.10\.0"):
        steps.convert(assets, tmp_path / "output", "en", "1.1")
    shutil.copytree(assets / "ner", tmp_path / "data/ner")
    with pytest.raises(WordClassesError, match="No classes are bundled for 'fr'"):
        convert(tmp_path / "data", tmp_path / "output", "fr")
    (tmp_path / "data/ner/test.txt").unlink()
    with pytest.raises(WordClassesError, match=r"no file named test\.\*"):
        convert(tmp_path / "data", tmp_path / "output", "en")


@pytest.mark.parametrize("path", ["Ada's data", r"C:\My data\new", ""])
def test_the_scripts_split_alike_on_windows(root, path):
    for command in srsly.read_yaml(root / "project.yml")["commands"]:
        (script,) = command["script"]
        script = re.sub(r"\$\{vars\.\w+\}", lambda _: path, script)
        assert list(map(steps.unquoted, shlex.split(script, posix=False))) == shlex.split(script)
