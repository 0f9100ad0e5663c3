"""The workflow's report."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from spacy_wordclasses.report.pages import write_page
from spacy_wordclasses.report.parts import Part, Results, percent
from spacy_wordclasses.report.reviews import review_parts
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.tasks.catalogue import TASKS
lazy from spacy_wordclasses.report.plots import data_address, line_plot

_INTERVALS = "Brackets hold 95% intervals from a paired bootstrap over test sentences."
_COLUMNS = (
    "Score is in percent, on the data's own tokens; from raw text, the pipeline finds its own"
    " tokens or entities. Without classes is the score of the same recipe, trained with no classes"
    " and no starting model. Gain is the difference. Speed is on one core."
)
_SYSTEMS = {"baseline": "No classes", "brown": "Brown", "lda": "LDA"}


def _gain(gain: Results | None) -> str:
    if not gain:
        return "–"
    return "{:+.2f} [{:+.2f},\N{NO-BREAK SPACE}{:+.2f}]".format(
        *(100 * gain[key] for key in ("gain", "low", "high"))
    )


def _verdict(title: str, gain: Results) -> str:
    points = f"{abs(100 * gain['gain']):.1f} points"
    if gain["low"] > 0:
        return f"{title}: classes helped, by {points}."
    if gain["high"] < 0:
        return f"{title}: classes did harm, by {points}."
    return f"{title}: classes made no difference that this test data can show."


def _pipelines(metrics: dict[str, Results]) -> Iterator[Part]:
    rows, verdicts = [], []
    for name, scores in metrics.items():
        task, baseline = TASKS[name], scores.get("without_classes", {})
        both = (percent(own.get(task.score)) for own in (scores, baseline))
        rows.append(
            [task.title, _gain(baseline.get("difference")), *both, f"{scores['speed']:,.0f}"]
        )
        if raw := scores.get("from_raw_text"):
            rows.append([f"{task.title}, from raw text", "–", percent(raw[task.score]), "–", "–"])
        verdicts += [_verdict(task.title, baseline["difference"])] if baseline else []
    if verdicts:
        yield Part("Did the classes help?", " ".join(verdicts))
    if rows:
        header = ["Task", "Gain from classes", "Score", "Without classes", "Tokens a second"]
        yield Part("Scores on test data", f"{_COLUMNS} {_INTERVALS}", header, rows)


def _task(name: str, scores: Results) -> list[Part]:
    task = TASKS[name]
    parts = review_parts(name, scores["review"]) if scores.get("review") else ()
    return [
        Part(f"The score: {task.measure}", task.meaning),
        *(replace(p, folded=True) for p in parts),
    ]


def _plot(
    title: str, lines: Results, x_label: str, y_label: str, **options: bool
) -> dict[str, str]:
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
            percent(1 - score) + (f" (K={found['k'][system]})" if system != "baseline" else "")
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
                cells.append("–" if run is None else show(run) if show else percent(run["error"]))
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
    sections |= {TASKS[name].title: _task(name, scores) for name, scores in metrics.items()}
    if paper:
        sections["Chrupała (2011), rerun"] = list(_word_classes(paper))
        if paper.get("prediction"):
            sections["Even-Zohar and Roth (2000), rerun"] = list(
                _word_prediction(paper["prediction"])
            )
    write_page(
        path, "report.html", title="Word classes", subtitle=f"Language: {lang}", sections=sections
    )
