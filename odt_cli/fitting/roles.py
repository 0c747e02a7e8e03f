"""What the user says about a table's columns. Light to import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Roles:
    """Each column is given by name, or by position from 1."""

    target: str | None = None  # None is the last
    weight: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    rewards: tuple[str, ...] = ()  # in place of a target: one column for each action
    fair: str | None = None  # the two groups of a rule on fairness; not tested
    group: str | None = None  # rows that share its value share a fold; not tested
    time: str | None = None  # folds follow its order

    @property
    def names(self) -> tuple[str, ...]:
        """Those that a header must hold."""
        given = (self.target, self.weight, self.fair, self.group, self.time)
        return tuple(name for name in given if name and not name.isdigit())
