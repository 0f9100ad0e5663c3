"""What a pipeline made of each thing that it was judged on, for people to read."""

from typing import NamedTuple

NOTHING = "(none)"
Mark = tuple[int, int, str]  # a span of tokens, and what is said of it


class Case(NamedTuple):
    """One entity, token, relation or word.

    Attributes:
        true, guessed: Its row and column in a confusion matrix. A guess with the true label that
            is wrong in another way has a column in brackets, such as "(other span)".
        confidence: The pipeline's, in its guess; None if it made none.
    """

    true: str
    guessed: str
    confidence: float | None
    true_marks: list[Mark]
    guessed_marks: list[Mark]
