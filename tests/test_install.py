import shutil
import zipfile


def test_a_wheel_made_from_the_sdist_is_whole(root, tmp_path, python):
    source, site = tmp_path / "source", tmp_path / "site"
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "output", "data")
    shutil.copytree(root, source, ignore=ignored)
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    script = """
import spacy, spacy_wordclasses
from spacy_wordclasses.support.project_files import project_folder
nlp = spacy.blank("en")
nlp.add_pipe("brown_wordclasses")
print(project_folder(), bool(nlp("Monday")[0]._.brown_path))
"""
    assert python("-c", script, cwd=site).stdout == f"{site}/spacy_wordclasses/project True\n"
    python("-m", "spacy_wordclasses", "project", tmp_path / "mine", cwd=site)
    python("-m", "spacy_wordclasses", "explore", "en-brown", "-o", tmp_path / "page.html", cwd=site)
    for name in ("project.yml", "configs/paper/ner.cfg", "assets/ner/train.txt"):
        assert (tmp_path / "mine" / name).read_bytes() == (root / name).read_bytes()


def test_a_cached_kernel_runs_the_present_code_of_its_helpers(root, tmp_path, python):
    package = tmp_path / "spacy_wordclasses"
    shutil.copytree(root / "spacy_wordclasses/support", package / "support")
    (package / "__init__.py").touch()
    jit = "from spacy_wordclasses.support.jit import inline, kernel\n"
    caller = "from spacy_wordclasses.helper import value\n@kernel\ndef run(): return value()\n"
    (package / "caller.py").write_text(jit + caller)
    for value, compiles in ((1, True), (1, False), (20, True)):
        (package / "helper.py").write_text(f"{jit}@inline\ndef value(): return {value}\n")
        script = "from spacy_wordclasses.caller import run; print(run())"
        result = python("-c", script, cwd=tmp_path)
        assert (result.stdout, "Compiling" in result.stderr) == (f"{value}\n", compiles)
