"""The commands that project.yml runs. Each imports its step late, so an idle one is quick."""

from pathlib import Path

import typer

from spacy_wordclasses.support.progress import run_reporting
from spacy_wordclasses.workflow.layout import read_json, settings_file

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _has_data(task: str, output: Path) -> bool:
    return settings_file(output, task).exists()


@app.command()
def convert(data: Path, output: Path, lang: str) -> None:
    from spacy_wordclasses.workflow import conversion

    conversion.convert(data, output, lang)


@app.command()
def count(output: Path) -> None:
    from spacy_wordclasses.workflow import induction

    induction.count(output)


@app.command()
def induce(kind: str, output: Path, k: int) -> None:
    from spacy_wordclasses.workflow import induction

    induction.induce(kind, output, k)


@app.command()
def train(task: str, output: Path, configs: Path, baseline: bool) -> None:
    if _has_data(task, output):
        from spacy_wordclasses.workflow import training

        training.train(task, output, configs, baseline)


@app.command()
def evaluate(task: str, output: Path) -> None:
    if _has_data(task, output):
        from spacy_wordclasses.workflow import evaluation

        evaluation.evaluate(task, output)


@app.command()
def package(task: str, output: Path, name: str, version: str) -> None:
    if _has_data(task, output):
        from spacy_wordclasses.workflow import packaging

        packaging.package(task, output, name, version)


@app.command()
def paper(output: Path, configs: Path, sizes: str) -> None:
    from spacy_wordclasses.workflow import paper

    paper.paper(output, configs, [int(size) for size in sizes.replace(",", " ").split()])


@app.command()
def report(output: Path) -> None:
    from spacy_wordclasses.report.scores import write_report
    from spacy_wordclasses.tasks.catalogue import TASKS

    tasks = [task for task in TASKS if _has_data(task, output)]
    metrics = {task: m for task in tasks if (m := read_json(output / "metrics" / f"{task}.json"))}
    lang, results = (
        read_json(settings_file(output, "text"))["lang"],
        output / "paper" / "results.json",
    )
    write_report(output / "report" / "index.html", lang, metrics, read_json(results))
    print(f"Wrote {output / 'report' / 'index.html'}.")


@app.command()
def download(folder: Path, mirror: str) -> None:
    from spacy_wordclasses.workflow import download

    download.download(folder, mirror)


if __name__ == "__main__":
    run_reporting(app, {"lang": "--vars.lang", "k": "--vars.lda_k, brown_k or topical_k"})
