"""Line plots."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence

from matplotlib import rc_context
from matplotlib.figure import Figure

Points = Sequence[Sequence[float]]


def line_plot(
    lines: Mapping[str, Points], title: str, x_label: str, y_label: str, *, log_y: bool = False
) -> bytes:
    """An SVG picture of (x, y) points, on a logarithmic x axis."""
    with rc_context({"font.size": 9, "svg.hashsalt": "fixed"}):
        figure = Figure(figsize=(3.8, 3), layout="constrained")
        axes = figure.subplots()
        for (name, points), marker in zip(lines.items(), "os^Dv<>p", strict=False):
            axes.plot(*zip(*points, strict=True), marker=marker, markersize=4, label=name)
        axes.set(
            title=title,
            xlabel=x_label,
            ylabel=y_label,
            xscale="log",
            yscale="log" if log_y else "linear",
        )
        ticks = sorted({x for points in lines.values() for x, _ in points})
        if all(isinstance(x, int) for x in ticks):
            axes.set_xticks(ticks, map(str, ticks))
            axes.set_xticks([], minor=True)
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
        picture = io.BytesIO()
        figure.savefig(
            picture, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return picture.getvalue()


def data_address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + b64encode(svg).decode()
