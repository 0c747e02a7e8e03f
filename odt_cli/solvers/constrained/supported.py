"""Which problems need the constrained search, and which of them it refuses. Light to import."""

from odt_cli.losses.base import Loss
from odt_cli.losses.f1 import F1
from odt_cli.losses.rules import Rule, check_loss, check_rows
from odt_cli.solvers.options import Options
from odt_cli.support.errors import InputError


def is_constrained(loss: Loss, rule: Rule | None) -> bool:
    return rule is not None or isinstance(loss, F1)


def check_supported(loss: Loss, rule: Rule | None, options: Options, has_class_weights: bool = False) -> None:
    """Raise an InputError unless the search can take what the user asks for, on the user's training rows."""
    if is_constrained(loss, rule) and options.algo != "auto":
        asked = "the loss f1" if rule is None else "a rule"
        raise InputError(f"{asked} needs the algorithm auto, not {options.algo}")
    if isinstance(loss, F1) and has_class_weights:
        raise InputError("class-weight cannot be combined with the loss f1, which weighs the classes itself")
    if rule is not None:
        check_loss(rule.kind, loss)
        check_rows(rule, loss)
