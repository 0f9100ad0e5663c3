"""The workflow's report."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from spacy_wordclasses.report.pages import write_page
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.tasks.catalogue import TASKS

Results = dict[str, Any]

_INTERVALS = "Brackets hold 95% intervals from a paired bootstrap over test sentences."
_COLUMNS = {"p": "Precision", "r": "Recall", "f": "F1", "acc": "Accuracy", "count": "Count"}
_SYSTEMS = {"baseline": "No classes", "brown": "Brown", "lda": "LDA"}


@dataclass
class Part:
    title: str
    note: str = ""
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    plots: dict[str, str] = field(default_factory=dict)
    folded: bool = False


def _percent(value: float | None) -> str:
    return "–" if value is None else f"{100 * value:.2f}"


def _gain(gain: Results | None) -> str:
    if not gain:
        return "–"
    return "{:+.2f} [{:+.2f}, {:+.2f}]".format(
        *(100 * gain[key] for key in ("gain", "low", "high"))
    )


def _pipelines(metrics: dict[str, Results]) -> Iterator[Part]:
    rows = []
    for task, scores in metrics.items():
        title, measure, key = TASKS[task].title, TASKS[task].measure, TASKS[task].score
        baseline = scores.get("without_classes", {})
        quality = [
            _percent(scores[key]),
            _percent(baseline.get(key)),
            _gain(baseline.get("difference")),
        ]
        rows.append([f"{title}: {measure}", *quality, f"{scores['speed']:,.0f}"])
        if raw := scores.get("from_raw_text"):
            rows.append([f"{title}, from raw text", _percent(raw[key]), "–", "–", "–"])
    if rows:
        header = ["Task", "Score", "Without classes", "Gain from classes", "Tokens a second"]
        yield Part("Scores on test data", f"In percent. {_INTERVALS}", header, rows)
    for task, scores in metrics.items():
        if labels := scores.get(TASKS[task].per_label):
            keys = list(next(iter(labels.values())))
            rows = [
                [label, *(str(own[k]) if k == "count" else _percent(own[k]) for k in keys)]
                for label, own in sorted(labels.items())
            ]
            header = ["Label", *map(_COLUMNS.__getitem__, keys)]
            yield Part(f"{TASKS[task].title}, by label", "", header, rows, folded=True)


def _plot(
    title: str, lines: Results, x_label: str, y_label: str, **options: bool
) -> dict[str, str]:
    from spacy_wordclasses.report.plots import data_address, line_plot

    named = {_SYSTEMS[system]: points for system, points in lines.items()}
    picture = line_plot(named, title, x_label, y_label, **options)
    return {f"{title}: {y_label} against {x_label}": data_address(picture)}


def _errors(lines: Results) -> Results:
    return {
        system: [(x, 100 * (1 - score)) for x, score in points] for system, points in lines.items()
    }


def _word_classes(paper: Results) -> Iterator[Part]:
    rows, gains, plots = [], [], dict[str, str]()
    for task, found in paper["tasks"].items():
        title, measure = TASKS[task].title, TASKS[task].measure
        errors = [
            _percent(1 - score) + (f" (K={found['k'][system]})" if system != "baseline" else "")
            for system, score in found["test"].items()
        ]
        rows.append([f"{title}: {measure}", *errors])
        gains.append([title, *map(_gain, found["differences"].values())])
        plots |= _plot(title, _errors(found["dev"]), "classes", "dev error, %")
    if rows:
        note = "Error is 100 less the score. K is chosen on dev data."
        yield Part("Test error (table 5)", note, ["Task", *_SYSTEMS.values()], rows)
        header = ["Task", "Brown over none", "LDA over none", "LDA over Brown"]
        yield Part("Points gained", _INTERVALS, header, gains)
        yield Part("Dev error against the number of classes (figure 5)", plots=plots)
    if curve := paper.get("learning_curve"):
        plot = _plot("Relations", _errors(curve), "training sentences", "test error, %")
        yield Part("Learning curve (figure 7)", plots=plot)
    if seconds := paper.get("induction_seconds"):
        plot = _plot("Induction", seconds, "classes", "seconds", log_y=True)
        yield Part(
            "Time against the number of classes (figure 4)", "From counts to model.", plots=plot
        )


def _word_prediction(runs: list[Results]) -> Iterator[Part]:
    """Each run has a learner, classes, features, train and test, and its error."""
    errors = {
        tuple(r[k] for k in ("learner", "classes", "features", "train", "test")): r for r in runs
    }
    systems = list(dict.fromkeys(key[:2] for key in errors))

    def table(
        title: str, note: str, columns: dict[str, tuple[str, str, str]], show: Any = None
    ) -> Part:
        rows = []
        for learner, classes in systems:
            cells = []
            for features, train, test in columns.values():
                # A learner that has no negative examples, or no features, has one run for all.
                keys = [
                    (learner, classes, f, t, test)
                    for f in (features, "linear")
                    for t in (train, "pairs")
                ]
                run = next((errors[key] for key in keys if key in errors), None)
                cells.append("–" if run is None else show(run) if show else _percent(run["error"]))
            rows.append(
                [learner.replace("_", " ").title() + ", with word classes" * classes, *cells]
            )
        return Part(title, note, ["Learner", *columns], rows)

    features = {
        "Linear": ("linear", "pairs", "pairs"),
        "With dependencies": ("parsed", "pairs", "pairs"),
    }
    note = "Word error rate, in percent. The tags and parse were made with the true word in place."
    yield table("Pairs of equal frequency (table 1)", note, features)
    note = f"Points of accuracy gained over the majority baseline. {_INTERVALS}"
    yield table(
        "Gain over the baseline (table 2)", note, features, lambda run: _gain(run["difference"])
    )
    sets = [("all", "all"), ("all", "pairs"), ("pairs", "pairs")]
    columns = {f"Train {train}, test {test}": ("linear", train, test) for train, test in sets}
    yield table("The size of the sets (table 3)", "Word error rate, with linear features.", columns)
    for test, title, note in (
        ("phonetic", "Phonetic sets (table 4)", "Sets of one word, which cannot go wrong, count."),
        ("contested", "Phonetic sets that are contested (table 5)", "The majority has under 98%."),
    ):
        if any(key[4] == test for key in errors):
            columns = {f"Train {train}": ("linear", train, test) for train in ("all", "phonetic")}
            yield table(title, f"Word error rate, with linear features. {note}", columns)


def write_report(
    path: PathLike, lang: str, metrics: dict[str, Results], paper: Results | None
) -> None:
    sections = {"The pipelines": list(_pipelines(metrics))}
    if paper:
        sections["Chrupała (2011), rerun"] = list(_word_classes(paper))
        if paper.get("prediction"):
            sections["Even-Zohar and Roth (2000), rerun"] = list(
                _word_prediction(paper["prediction"])
            )
    write_page(
        path, "report.html", title="Word classes", subtitle=f"Language: {lang}", sections=sections
    )
