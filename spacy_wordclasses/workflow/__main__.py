"""The commands that project.yml runs. Each imports its step late, so that it starts quickly."""

import re
import sys
from pathlib import Path

import typer

from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import run_reporting
lazy from spacy_wordclasses.workflow import building, conversion, download, induction, results

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_VARIABLES = {"lang": "--vars.lang", "k": "--vars.lda_k, brown_k or topical_k"}


def _check_version(version: str) -> None:
    """weasel reads a value as JSON if it can, so 1.10 arrives as 1.1."""
    if re.fullmatch(r"\d+\.\d*[1-9]", version):
        raise WordClassesError(
            f"The version came as the number {version}, which is also how {version}0 would come."
            f" Give all three parts, as in --vars.version {version}.0 or {version}0.0."
        )
    if not re.fullmatch(r"\d+(\.\d+)*([.+-]?[a-z]+\d*)*", version):
        raise WordClassesError(f"{version!r} is not a version such as 1.2.0.")


@app.command()
def convert(data: Path, output: Path, lang: str, version: str) -> None:
    _check_version(version)
    conversion.convert(data, output, lang)


@app.command()
def count(output: Path) -> None:
    induction.count(output)


@app.command()
def induce(kind: str, output: Path, k: int) -> None:
    induction.induce(kind, output, k)


@app.command()
def build(task: str, output: Path, configs: Path, baseline: bool, name: str, version: str) -> None:
    building.build(task, output, configs, baseline, name, version)


@app.command()
def paper(output: Path, configs: Path, sizes: str) -> None:
    results.experiments(output, configs, [int(size) for size in re.findall(r"\d+", sizes)])


@app.command()
def report(output: Path) -> None:
    results.report(output)


@app.command("download")
def fetch(folder: Path, mirror: str, sources: str) -> None:
    download.download(folder, mirror, download.read_sources(sources))


@app.command()
def public(output: Path, configs: Path, variables: list[str]) -> None:
    download.run_all(output, configs, dict(item.split("=", 1) for item in variables))


def unquoted(argument: str) -> str:
    """On Windows, weasel leaves a script's quotes in its arguments."""
    return argument[1:-1] if len(argument) > 1 and argument[0] == argument[-1] == '"' else argument


if __name__ == "__main__":
    run_reporting(lambda: app(list(map(unquoted, sys.argv[1:]))), _VARIABLES)
