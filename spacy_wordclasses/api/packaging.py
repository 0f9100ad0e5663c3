"""A trained pipeline as a folder, and as a wheel that is built with no network."""

import importlib.util
import re
import subprocess
import sys
from contextlib import redirect_stdout
from importlib.metadata import version as version_of
from io import StringIO
from pathlib import Path

from spacy.language import Language
lazy from spacy.cli.package import package as write_package

from spacy_wordclasses.formats.files import is_hidden, is_pipeline
from spacy_wordclasses.report.pages import check_page_output
from spacy_wordclasses.storage.folders import read_json, replace_folder, scratch
from spacy_wordclasses.storage.outputs import check_writable
from spacy_wordclasses.support.errors import WordClassesError


def check_pipeline_output(path: Path) -> None:
    """Refuse `path` unless it is new, an empty folder, or holds a pipeline and nothing else."""
    check_writable(path)
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    cause = "exists and is not a pipeline"
    if is_pipeline(path):
        components = read_json(path / "meta.json").get("components", ())
        own = {"config.cfg", "meta.json", "tokenizer", "vocab", *components}
        others = [p.name for p in path.iterdir() if not (p.name in own or is_hidden(p.name))]
        if not others:
            return
        cause = f"holds {min(others)} beside a pipeline"
    raise WordClassesError(f"{path} {cause}, so it is left as it is. Choose another output path.")


def save_pipeline(nlp: Language, path: Path) -> None:
    """It has no local paths, since it carries its classes."""
    nlp.config["paths"] = dict.fromkeys(nlp.config["paths"])
    nlp.meta["requirements"] = [f"spacy-wordclasses>={version_of('spacy-wordclasses')}"]
    with scratch(path) as folder:
        nlp.to_disk(folder / "pipeline")
        replace_folder(path, folder / "pipeline")


def check_can_package(pipeline: Path, folder: Path) -> None:
    check_writable(folder / "wheel")
    if folder.resolve().is_relative_to(pipeline.resolve()):
        raise WordClassesError(f"`wheel` must be a folder outside the pipeline, {pipeline}.")
    if not importlib.util.find_spec("build"):
        raise WordClassesError("Building a wheel needs the `project` extra of spacy-wordclasses.")


def check_can_report(pipeline: Path, page: Path) -> None:
    check_page_output(page)
    if page.resolve().is_relative_to(pipeline.resolve()):
        raise WordClassesError(f"`report` must be a file outside the pipeline, {pipeline}.")
    if not importlib.util.find_spec("matplotlib"):
        raise WordClassesError("Drawing a curve needs the `project` extra of spacy-wordclasses.")


def build_wheel(pipeline: Path, folder: Path, name: str, version: str) -> Path:
    """The wheel is `<lang>_<name>`. It is added to `folder`."""
    name = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_").lower() or "pipeline"
    with scratch(folder / name) as drafts:
        (drafts / "source").mkdir()
        with redirect_stdout(StringIO()):
            write_package(
                pipeline, drafts / "source", name=name, version=version, create_sdist=False
            )
        (source,) = (drafts / "source").iterdir()
        command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir"]
        built = subprocess.run([*command, drafts / "wheel", source], capture_output=True, text=True)
        if built.returncode:
            raise WordClassesError(f"Building the wheel failed.\n{built.stderr}")
        (wheel,) = (drafts / "wheel").iterdir()
        return wheel.replace(folder / wheel.name)
