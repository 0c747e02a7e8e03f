"""What the parts of a saved model must hold. docs/model-file.md describes them."""

import sys
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from odt_cli.tables.columns import Feature, Kind

_LARGEST = sys.float_info.max

# NaN fails every bound.
Finite = Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST)]
NotNegative = Annotated[float, Meta(ge=0, le=_LARGEST)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, lt=1 << 40)]
Choice = str | int | Finite | bool


class Document(Struct):
    target: str
    loss: dict[str, Any]  # its name, and the fields of its class but for the choices
    columns: tuple[str, ...]
    features: list[Feature]
    training: dict[str, Any]
    tree: dict[str, Any]
    classes: tuple[Choice, ...] = ()
    actions: tuple[Choice, ...] = ()
    inputs: dict[str, Kind] = {}


class Test(Struct):
    column: str
    missing: Literal["left", "right"]
    left: dict[str, Any]
    right: dict[str, Any]


class NumberTest(Test):
    threshold: int | Finite
    above: int | Finite | None = None


class MomentTest(Test):
    threshold: str
    above: str | None = None


class CategoryTest(Test):
    categories: Annotated[tuple[str, ...], Meta(min_length=1)]


class ClassLeaf(Struct):
    label: Choice
    counts: list[Count]
    weights: list[NotNegative] | UnsetType = UNSET
    estimate: list[Share] | UnsetType = UNSET


class NumberLeaf(Struct):
    value: Finite
    rows: Count
    mean: Finite
    spread: NotNegative
    weight: NotNegative | UnsetType = UNSET


class RewardLeaf(Struct):
    label: Choice
    rows: Count
    rewards: list[Finite]
    weight: NotNegative | UnsetType = UNSET
    estimate: list[Finite] | UnsetType = UNSET


# By `Statistics.kind`.
LEAVES: dict[str, type[Struct]] = {"classes": ClassLeaf, "numbers": NumberLeaf, "rewards": RewardLeaf}
CHOICES_KEY = {"classes": "classes", "rewards": "actions"}
