"""Finding a class or an action by the name that a user gives it."""

from collections.abc import Sequence
from typing import Any

from odt_cli.support.errors import OptionError
from odt_cli.support.wording import listed


def find_label(choices: Sequence[Any], label: Any) -> int | None:
    """The choice that `label` is or, failing that, spells: "1" and "+1.0" for 1, "YES" for "yes"."""
    for key in (lambda value: value, _spelling):
        found = [position for position, known in enumerate(choices) if key(known) == key(label)]
        if len(found) == 1:
            return found[0]
    return None


def label_position(choices: Sequence[Any], label: Any, option: str, are_actions: bool = False) -> int:
    """The same, but an unknown label is a fault of `option`."""
    position = find_label(choices, label)
    if position is None:
        one, many = ("an action", "actions") if are_actions else ("a class", "classes")
        raise OptionError(
            option, f"names {label!r}, which is not {one}; the {many} are {listed(choices, 10)}"
        )
    return position


def _spelling(label: Any) -> float | str:
    try:
        return float(label)
    except (TypeError, ValueError):
        return str(label).strip().casefold()
