"""A pipeline's weakest labels, confusions and mistakes, as parts of a page."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from html import escape

from markupsafe import Markup
from spacy.displacy import EntityRenderer

from spacy_wordclasses.report.pages import write_page
from spacy_wordclasses.report.parts import Part, Results, percent
from spacy_wordclasses.storage.outputs import PathLike
from spacy_wordclasses.tasks.catalogue import TASKS
lazy from spacy_wordclasses.report.plots import data_address, line_plot

_MATRIX_LABELS = 30
_MARK = "<mark>{text} <small>{label}</small></mark>"
_F1_COLUMNS = {"F1": "f", "Precision": "p", "Recall": "r"}
_F1_NOTE = (
    "Precision is the share of the guesses that are right, recall the share of the labelled cases"
    " that are found, and F1 their harmonic mean."
)


def _labels(task: str, labels: list[Results]) -> Part:
    is_f1 = "F1" in TASKS[task].measure
    columns = _F1_COLUMNS if is_f1 else {"Accuracy": "f"}
    rows = [
        [own["label"], f"{own['count']:,}", *(percent(own[key], 1) for key in columns.values())]
        for own in labels
    ]
    note = f"Count is how often the data has the label. {_F1_NOTE * is_f1}"
    return Part("Labels, weakest first", note, ["Label", "Count", *columns], rows)


def _sets(sets: dict[str, Results]) -> Part:
    rows = [
        [members, f"{own['count']:,}", percent(own["acc"], 1), percent(own["baseline"], 1)]
        for members, own in sets.items()
    ]
    note = "Majority is the accuracy of always choosing the set's commonest member in this data."
    return Part("Sets, weakest first", note, ["Set", "Count", "Accuracy", "Majority"], rows)


def _matrix(confusions: list[tuple[str, str, int]]) -> Part:
    """Rows are the labels with the most errors. Columns are those, and what they were taken for."""
    cells, errors, totals = Counter[tuple[str, str]](), Counter[str](), Counter[str]()
    for true, guessed, count in confusions:
        cells[true, guessed] = count
        totals[true] += count
        errors[true] += count * (true != guessed)
    trues = [label for label, _ in errors.most_common(_MATRIX_LABELS)]
    trues.sort(key=lambda label: (label.startswith("("), label))
    shown = [label for label in trues if not label.startswith("(")]
    others = sorted({guessed for true, guessed in cells if true in trues}.difference(shown))
    note = "Rows are the data's labels, and columns the pipeline's."
    if len(errors) > len(trues):
        note += f" Of {len(errors):,} rows, these are the {len(trues)} with the most errors."
    columns = [*shown, *others]
    rows = [[true, *(str(cells[true, guess] or "") for guess in columns)] for true in trues]
    shades = [
        [cells[true, guess] / totals[true] * (1 if true == guess else -1) for guess in columns]
        for true in trues
    ]
    return Part("Confusion matrix", note, ["", *columns], rows, shades)


def _marked(text: str, marks: list[Results]) -> Markup:
    """displaCy escapes the text, but not labels."""
    ents = [mark | {"label": escape(mark["label"])} for mark in marks]
    return Markup(EntityRenderer({"template": _MARK}).render_ents(text, ents, None))


def _mistakes(review: Results) -> Part:
    listed = [
        own | {side: _marked(own["text"], own[side]) for side in ("true", "guessed")}
        for own in review["mistakes"]
    ]
    note = "The pipeline's most confident come first. Those are often errors in the data."
    if len(listed) < review["n_mistakes"]:
        note += f" Of {review['n_mistakes']:,}, each label's first are listed."
    return Part("Mistakes", note, mistakes=listed)


def _curve(task: str, curve: list[Results]) -> Part:
    title, measure = "Learning curve", TASKS[task].measure
    points = {"mean of the folds": [(own["records"], 100 * own["mean"]) for own in curve]}
    picture = data_address(line_plot(points, TASKS[task].title, "training records", measure))
    rows = [[f"{o['records']:,}", percent(o["mean"], 1), percent(o["spread"], 1)] for o in curve]
    note = "By cross-validation. While it still rises, more labels will pay."
    header = ["Training records", "Mean", "Standard deviation"]
    return Part(title, note, header, rows, plots={f"{title} of {measure}": picture})


def review_parts(task: str, review: Results) -> Iterator[Part]:
    if review["confusions"]:
        yield _labels(task, review["labels"])
        yield _matrix(review["confusions"])
    if review["mistakes"]:
        yield _mistakes(review)


def write_reviews(path: PathLike, title: str, subtitle: str, results: dict[str, Results]) -> None:
    """`results` has each task's scores and "review", and perhaps its "curve"."""
    sections = {}
    for name, own in results.items():
        task, raw = TASKS[name], own.get("from_raw_text")
        note = task.meaning + (f" From raw text: {percent(raw[task.score], 1)}%." if raw else "")
        parts = [Part(f"Score: {percent(own[task.score], 1)}% ({task.measure})", note)]
        parts += [_curve(name, own["curve"])] if "curve" in own else []
        parts += [_sets(own["word_per_set"])] if own.get("word_per_set") else []
        is_folded = sum(bool(other["review"]["mistakes"]) for other in results.values()) > 1
        parts += (replace(part, folded=is_folded) for part in review_parts(name, own["review"]))
        sections[task.title] = parts
    write_page(path, "report.html", title=title, subtitle=subtitle, sections=sections)
