"""Wording that messages share."""


def counted(number: int, noun: str) -> str:
    """Such as "1 word" and "2,000 words"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
