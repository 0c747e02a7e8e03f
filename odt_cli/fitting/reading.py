"""From a file to a training set: which column does what."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from odt_cli.fitting.folds import Folding, folding_from
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.posing import rule_on
from odt_cli.fitting.roles import Roles
from odt_cli.fitting.summary import summary
from odt_cli.fitting.training_set import TrainingSet, training_set
from odt_cli.losses.rules import Rule
from odt_cli.support.errors import InputError, OptionError
from odt_cli.support.wording import listed
from odt_cli.tables.columns import Column, Schema
from odt_cli.tables.features import read_features
from odt_cli.tables.files import read_sheet, source_name
from odt_cli.tables.kinds import read_column
from odt_cli.tables.matching import read_rows
from odt_cli.tables.sheet import Reading, Sheet, naming
from odt_cli.tables.target import (
    Target,
    holds_measurements,
    read_classes,
    read_held_out,
    read_numbers,
    read_rewards,
    read_weights,
)


def read_table(path: str | Path, roles: Roles, goal: Goal, reading: Reading) -> TrainingSet:
    """`-` is standard input. How the table was understood is logged as a notice."""
    sheet = read_sheet(path, replace(reading, known_names=roles.names))
    with naming(source_name(path)):
        table = table_in(sheet, roles, goal)
    logging.getLogger("odt_cli").warning(summary(source_name(path), sheet, table, roles.target is not None))
    return table


def table_in(sheet: Sheet, roles: Roles, goal: Goal) -> TrainingSet:
    if not sheet.n_rows:
        raise InputError("the table has a header but no rows")
    ignored, categorical, numeric = (
        sheet.positions(getattr(roles, role), f"--{role}") for role in ("ignore", "categorical", "numeric")
    )
    if both := sorted(categorical & numeric):
        raise InputError(f"column {sheet.names[both[0]]!r} cannot be both --categorical and --numeric")
    weight, fair, group, time = (
        _position(sheet, roles, role) for role in ("weight", "fair", "group", "time")
    )
    free = [at for at in range(len(sheet.names)) if at not in ignored and at not in (weight, fair, group)]
    outputs = _outputs(sheet, roles, [at for at in free if at != time])
    if roles.rewards:
        target = read_rewards(sheet, outputs)
    elif _is_numeric_target(sheet, outputs[0], goal, categorical, numeric):
        target = read_numbers(sheet, outputs[0])
    else:
        target = read_classes(sheet, outputs[0], outputs[0] in categorical)
    columns, notes = read_features(sheet, [at for at in free if at not in outputs], categorical, numeric)
    if ignored:
        notes.append(f"Left out, as asked: {listed([sheet.names[at] for at in sorted(ignored)])}")
    for at, use in ((fair, "the groups to treat alike"), (group, "the groups to keep in one fold")):
        if at is not None:
            notes.append(f"Not tested, as it holds {use}: {sheet.names[at]}")
    table = training_set(
        columns,
        target,
        sheet.names,
        goal,
        row_weights=None if weight is None else read_weights(sheet, weight, target.known),
        sensitive=None if fair is None else _categories(sheet, fair),
        folding=_folding(sheet, group, time, numeric),
        notes=notes,
    )
    assert table.origin is not None
    return replace(
        table, origin=replace(table.origin, weight=None if weight is None else sheet.names[weight])
    )


def held_out_targets(table: TrainingSet, sheet: Sheet) -> tuple[Target, np.ndarray, Rule | None]:
    """Another sheet's target, row weights and rule, read as the table's were. Unknown rows weigh 0."""
    origin = table.origin
    assert origin is not None
    target = read_held_out(origin.target, sheet)
    weight = None if origin.weight is None else sheet.find(origin.weight)
    weights = target.known.astype(np.float64) if weight is None else read_weights(sheet, weight, target.known)
    if table.rule is None:
        return target, weights, None
    sensitive = None
    if origin.groups is not None:
        feature = origin.groups.feature
        if sheet.find(feature.name) is None:
            raise InputError(f"it has no column {feature.name!r} to measure the gap by")
        sensitive = read_rows(sheet, Schema(tuple(sheet.names), (), (feature,))).columns[feature.name]
    return target, weights, rule_on(table.rule, table.loss, target.values, weights, origin.groups, sensitive)


def _position(sheet: Sheet, roles: Roles, role: str) -> int | None:
    given = getattr(roles, role)
    return None if given is None else sheet.position(given, f"--{role}")


def _outputs(sheet: Sheet, roles: Roles, free: list[int]) -> list[int]:
    """The position of the target, or those of the rewards."""
    if len(sheet.names) < 2 or not free:
        raise InputError(
            f"a target and at least one other column are needed, but the columns are: {listed(sheet.names)}; "
            "if the separator was misread, give --separator"
        )
    if not roles.rewards:
        outputs = [free[-1] if roles.target is None else sheet.position(roles.target, "--target")]
    elif roles.target is not None:
        raise OptionError("rewards", "take the place of a target, so --target cannot be given too")
    else:
        outputs = sorted(sheet.positions(roles.rewards, "--rewards"))
        if len(outputs) < 2:
            raise OptionError("rewards", "must name at least two columns, one for each action")
    for at in outputs:
        if at not in free:
            what = "reward" if roles.rewards else "target"
            raise InputError(f"the {what} {sheet.names[at]!r} cannot also be ignored, or have another role")
    return outputs


def _is_numeric_target(sheet: Sheet, at: int, goal: Goal, categorical: set[int], numeric: set[int]) -> bool:
    """An option beats the look of the column."""
    if at in categorical or goal.names_a_class_loss:
        return at in numeric
    return at in numeric or goal.loss == "squared" or holds_measurements(sheet, at)


def _folding(sheet: Sheet, group: int | None, time: int | None, numeric: set[int]) -> Folding | None:
    if group is not None and time is not None:
        raise OptionError("time", "cannot be combined with --group: folds follow one or the other")
    if time is not None:
        column = read_column(sheet, time, "number" if time in numeric else None)
        return folding_from("time", column or _categories(sheet, time))
    return None if group is None else folding_from("group", _categories(sheet, group))


def _categories(sheet: Sheet, position: int) -> Column:
    column = read_column(sheet, position, "category")
    assert column is not None
    return column
