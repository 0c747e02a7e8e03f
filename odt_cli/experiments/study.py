"""A grid with its records: all that a report may draw on."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from odt_cli.experiments.grid import REPEATS, Grid, Run
from odt_cli.experiments.record import Record, digest, stored_options
from odt_cli.experiments.sources import Source
from odt_cli.experiments.store import Store
from odt_cli.solvers.check import PRECISION
from odt_cli.solvers.options import Options
from odt_cli.support.errors import InputError

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Study:
    grid: Grid
    runs: list[Run]
    folder: Path  # of the records
    records: dict[Run, Record] = field(default_factory=dict)
    failures: dict[Run, str] = field(default_factory=dict)  # why a run did not finish
    rejections: dict[Run, str] = field(default_factory=dict)  # why an outside algorithm's run does not count

    def columns(self) -> dict[str, str]:
        """The label of each `Run.column`, in the config's order."""
        return {run.column: self.grid.label(run) for run in self.runs}

    def settings(self) -> dict[str, str]:
        """A heading for each shared option that has several values, and for the fold."""
        return {name: name.replace("_", " ").capitalize() for name, _ in self.runs[0].setting}

    def conditions(self) -> dict[str, str]:
        """The same, less the seed and the fold."""
        return {name: heading for name, heading in self.settings().items() if name not in REPEATS}

    def cases(self) -> list[list[Run]]:
        """The runs that compete: one list for each dataset and setting."""
        return list(self.grouped(lambda run: (run.dataset, run.setting)).values())

    def repeated_cases(self) -> list[list[list[Run]]]:
        """The cases, in lists of those that differ only in their seed and fold."""
        groups: dict[Hashable, list[list[Run]]] = {}
        for runs in self.cases():
            groups.setdefault((runs[0].dataset, runs[0].conditions), []).append(runs)
        return list(groups.values())

    def grouped(self, key: Callable[[Run], Key]) -> dict[Key, list[Run]]:
        groups: dict[Key, list[Run]] = {}
        for run in self.runs:
            groups.setdefault(key(run), []).append(run)
        return groups

    def found(self, runs: Iterable[Run]) -> dict[str, Record]:
        """The records of those `runs` that have one, by column."""
        return {run.column: self.records[run] for run in runs if run in self.records}

    def options(self, run: Run) -> Options | None:
        """The run's options with its leader's calls as the budget. None while the leader has no record."""
        if run.leader is None:
            return run.options
        leader = self.records.get(run.leader)
        return replace(run.options, recursion_budget=leader["calls"]) if leader else None

    def stored_options(self, run: Run) -> dict[str, Any] | None:
        """All that the grid says about a run, as its record has it."""
        options = self.options(run)
        if options is None:
            return None
        stored = stored_options(options) | (run.outside.stored() if run.outside else {})
        if data := self._data_settings.get(run.dataset, {}) | ({"loss": run.loss} if run.loss else {}):
            stored["data"] = data
        if run.fold:
            stored |= {"fold": run.fold, "folds": self.grid.folds, "fold_seed": self.grid.fold_seed(run)}
        return stored

    @cached_property
    def _data_settings(self) -> dict[str, dict[str, Any]]:
        sources, names = self.grid.sources(), {run.dataset for run in self.runs}
        by_pattern = {name: each.settings for each in sources for name in names if _matches(each, name)}
        return by_pattern | {source.name: source.settings for source in sources}

    def waves(self) -> list[list[Run]]:
        """A run that takes its budget from another comes in the second."""
        return [[run for run in self.runs if bool(run.leader) is late] for late in (False, True)]

    def add(self, run: Run, record: Record) -> None:
        if record["status"] == "rejected":
            self.rejections[run] = record["reason"]
        else:
            self.records[run] = record

    def has_finished(self, run: Run) -> bool:
        return run in self.records or run in self.rejections

    def refute_false_proofs(self) -> None:
        """We cannot check an outside algorithm's proof or bound, but a better tree of any run disproves it."""
        for runs in self.grouped(self.problem_of).values():
            trees = [self.records[run] for run in runs if self.records.get(run, {}).get("tree")]
            for run in runs:
                if run.outside and (record := self.records.get(run)):
                    # A search of ours may have added features, in the form of further groupings of categories.
                    rivals = [tree["objective"] for tree in trees if tree["features"] <= record["features"]]
                    if record["lower_bound"] > min(rivals, default=math.inf) * (1 + PRECISION):
                        self.records[run] = record | {"status": "refuted", "lower_bound": 0}

    def problem_of(self, run: Run) -> Hashable:
        """Equal for runs that have the same rows, objective and limits, and so the same optimum."""
        names = ("depth", "min_support", "leaf_cost", "max_leaves", "min_leaf_share")
        rows = (run.fold, self.grid.fold_seed(run)) if run.fold else None
        return run.dataset, rows, run.loss, *(getattr(run.options, name) for name in names)


def widest(features: dict[str, int], count: int | None) -> list[str]:
    """The `count` datasets with the most features, in their given order."""
    kept = sorted(features, key=lambda name: -features[name])[:count]
    return [name for name in features if name in kept]


def _matches(source: Source, name: str) -> bool:
    return source.is_pattern and fnmatch(name, source.name)


def stored_study(grid: Grid, folder: Path) -> Study:
    """Whatever `folder` holds for the grid, from any data and solver version; of several, the latest."""
    store = Store.named(folder)
    records = sorted(store, key=lambda record: record["finished"])
    latest = {digest([record["dataset"], record["options"]]): record for record in records}
    features = {record["dataset"]: record["features"] for record in records}
    names: list[str] = []
    for source in grid.sources():
        if (
            source.is_pattern
        ):  # without its files, it stands for the names that fit it and have runs of this grid
            fitting = _filled(
                grid, [name for name in sorted(features) if _matches(source, name)], latest, store
            )
            names += [run.dataset for run in fitting.records]
        else:
            names.append(source.name)
    names = widest({name: features.get(name, 0) for name in names}, grid.widest)
    study = _filled(grid, names, latest, store)
    ran = {run.algorithm for run in study.runs if study.has_finished(run)}
    if absent := [each.key for each in grid.algorithms if each.optional and each.key not in ran]:
        study = _filled(grid.without(absent), names, latest, store)
    if not study.records:
        raise InputError(f"{folder} holds no record of {grid.name} with these datasets and options")
    return study


def _filled(grid: Grid, datasets: list[str], latest: dict[str, Record], store: Store) -> Study:
    study = Study(grid, grid.runs(datasets), store.folder)
    for wave in study.waves():
        for run in wave:
            if record := latest.get(digest([run.dataset, study.stored_options(run)])):
                study.add(run, record)
            else:
                study.failures[run] = "no record is stored"
    study.refute_false_proofs()
    return study
