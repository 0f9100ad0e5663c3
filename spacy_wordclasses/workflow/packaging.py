"""A trained pipeline as a wheel, built with no network."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import spacy
from spacy.cli.package import package as write_package

from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.workflow.layout import read_json, replace_folder, scratch


def package(task: str, output: Path, name: str, pipeline_version: str) -> None:
    """The wheel is `<lang>_<name>_<task>`. It has the test scores, and no local paths."""
    nlp, target = spacy.load(output / "pipelines" / task / "model-best"), output / "packages" / task
    nlp.config["paths"] = dict.fromkeys(nlp.config["paths"])
    scores = read_json(output / "metrics" / f"{task}.json") or {}
    nlp.meta["performance"] = {
        key: value for key, value in scores.items() if isinstance(value, float)
    }
    nlp.meta["requirements"] = [f"spacy-wordclasses>={version('spacy-wordclasses')}"]
    with scratch(target) as folder:
        nlp.to_disk(folder / "pipeline")
        (folder / "source").mkdir()
        options = {"name": f"{name}_{task}", "version": pipeline_version, "create_sdist": False}
        write_package(folder / "pipeline", folder / "source", **options)  # type: ignore[arg-type]
        (source,) = (folder / "source").iterdir()
        command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir"]
        built = subprocess.run([*command, folder / "wheel", source], capture_output=True, text=True)
        if built.returncode:
            raise WordClassesError(
                f"Building the wheel failed. It needs the `project` extra.\n{built.stderr}"
            )
        replace_folder(target, folder / "wheel")
    log.info(f"Wrote {next(target.iterdir())}.")
