"""What the pages of scores are made of."""

from dataclasses import dataclass, field
from typing import Any

Results = dict[str, Any]


@dataclass
class Part:
    """A heading with a note, and any of a table, pictures and mistakes.

    Attributes:
        shades: For a matrix: each row's cells' share of the row, negative for an error.
        plots: The address of each picture, by its description.
    """

    title: str
    note: str = ""
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    shades: list[list[float]] = field(default_factory=list)
    plots: dict[str, str] = field(default_factory=dict)
    mistakes: list[Results] = field(default_factory=list)
    folded: bool = False


def percent(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{100 * value:.{digits}f}"
