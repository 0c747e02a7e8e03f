"""How a table is to be fitted, and the three meanings of a tree's size."""

from dataclasses import dataclass, replace
from typing import Any, Self

from odt_cli.fitting.request import Request
from odt_cli.solvers.options import MAX_DEPTH, Options


@dataclass(frozen=True)
class Settings:
    options: Options
    request: Request | None = None  # None: the size is given

    def scoring_sizes(self) -> Self:
        return replace(self, request=self.request and replace(self.request, scores_sizes=True))


def settings_from(
    tune: bool = False, may_smooth: bool = False, leaves: int | None = None, **given: Any
) -> Settings:
    """`given` holds fields of `Options`; None stands for one that the user left out.

    A depth asks for the optimum of that depth. A cost or a limit on leaves, alone, asks `auto` for the optimum
    at any depth. With none of them, odt chooses.
    """
    given = {name: value for name, value in given.items() if value is not None}
    limits_leaves = "leaf_cost" in given or "max_leaves" in given
    is_auto = given.get("algo", Options.algo) == "auto"
    is_free = "depth" not in given and not limits_leaves and is_auto
    if is_free or tune or leaves is not None:
        return Settings(Options(**given), Request(tune, given.get("depth"), may_smooth, leaves))
    if "depth" not in given and is_auto:
        given["depth"] = MAX_DEPTH
    return Settings(Options(**given))
