"""A component's settings: those that can change after training, and those that cannot."""

from collections.abc import Collection, Mapping
from typing import Any

from spacy_wordclasses.support.errors import WordClassesError, check_range


class Adjustable:
    """A number in a component's `cfg` that can be set as an attribute, without training again."""

    def __init__(self, lowest: float, highest: float) -> None:
        self._range = lowest, highest

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, component: Any, owner: type) -> Any:
        return self if component is None else component.cfg[self._name]

    def __set__(self, component: Any, value: Any) -> None:
        value = value.item() if hasattr(value, "item") else value  # a config cannot hold NumPy's
        self.check(value)
        component.change_settings({self._name: value})

    def check(self, value: float | None) -> None:
        if value is not None:
            check_range(self._name, value, *self._range)


def overrides(
    name: str, asked: Mapping[str, Any], saved: Mapping[str, Any], adjustable: Collection[str]
) -> dict[str, Any]:
    """The settings that a trained component is `asked` to have, where it was saved with others."""
    changed = {k: v for k, v in asked.items() if k in saved and v != saved[k]}
    if fixed := [key for key in changed if key not in adjustable]:
        raise WordClassesError(
            f"{name} was trained with {fixed[0]} = {saved[fixed[0]]!r}, so it cannot be"
            f" loaded with {changed[fixed[0]]!r}. To change that, train a new one. A trained one"
            f" takes only: {', '.join(adjustable)}."
        )
    return changed
