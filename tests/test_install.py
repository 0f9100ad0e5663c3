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
