"""What the user asks of a tree, by name and by label, checked once for every interface. Light to import."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from odt_cli.support.errors import OptionError

LOSSES = ("errors", "brier", "log", "f1", "squared")
FAIRNESS = ("parity", "opportunity")  # the first is the default
_RULES = ("min_recall", "max_share", "max_gap")


@dataclass(frozen=True)
class Goal:
    loss: str | None = None  # None leaves it to the target: errors for classes, squared for numbers
    class_weight: str | Mapping[Any, float] | None = None
    costs: Mapping[Any, float] | None = (
        None  # by (true, predicted) or "true:predicted"; other mistakes cost 1
    )
    positive: Any = None  # for f1 and fairness; None is the rarer of two classes
    min_recall: Mapping[Any, float] | None = None
    max_share: Mapping[Any, float] | None = None
    max_gap: float | None = None
    fairness: str | None = None
    absent_classes_ok: bool = False  # `class_weight` may name classes that these rows lack, as in a fold

    def __post_init__(self) -> None:
        for name, choices in (("loss", LOSSES), ("fairness", FAIRNESS)):
            if getattr(self, name) not in (None, *choices):
                raise OptionError(name, f"must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        if self.costs is not None and self.loss not in (None, "errors"):
            raise OptionError("costs", f"cannot be combined with the loss {self.loss}")
        if self.class_weight is not None and self.loss == "f1":
            raise OptionError(
                "class_weight", "cannot be combined with the loss f1, which weighs the classes itself"
            )
        if self.fairness is not None and self.max_gap is None:
            raise OptionError("max_gap", f"is needed too, for fairness by {self.fairness}")
        for name in ("min_recall", "max_share"):
            limits = getattr(self, name)
            if limits is not None and not (isinstance(limits, Mapping) and len(limits) == 1):
                raise OptionError(name, f"takes one label and its share, not {limits!r}")
        rules = self.given(*_RULES)
        if len(rules) > 1:
            raise OptionError(rules[1], "cannot be combined with another rule: a tree obeys one at a time")

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    @property
    def names_a_class_loss(self) -> bool:
        return self.loss not in (None, "squared")
