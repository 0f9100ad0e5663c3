"""The error that users are meant to read.

Messages name a setting as Python and the configs do, between backticks: `min_count`, or `k=50`
with a value. A command respells those that are its options.
"""

from collections.abc import Collection


class WordClassesError(ValueError):
    """Bad input or settings. The message gives the cause and, where it can, the way out."""


def line_error(path: object, line: int, cause: str) -> WordClassesError:
    return WordClassesError(f"{path}, line {line}: {cause}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise WordClassesError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


def check_range(name: str, value: float, lowest: float, highest: float = float("inf")) -> None:
    if not lowest <= value <= highest:
        valid = f"{lowest} or more" if highest == float("inf") else f"from {lowest} to {highest:,}"
        raise WordClassesError(f"`{name}` is {value}, but must be {valid}.")
