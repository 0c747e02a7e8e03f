"""A grid with its records: all that a report may draw on."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from odt_cli.experiments.grid import Grid, Run
from odt_cli.experiments.record import Record, digest, stored_options
from odt_cli.experiments.store import Store
from odt_cli.solvers.options import Options
from odt_cli.support.errors import InputError

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Study:
    grid: Grid
    runs: list[Run]
    folder: Path  # of the records
    records: dict[Run, Record] = field(default_factory=dict)
    failures: dict[Run, str] = field(default_factory=dict)  # why each of the other runs has no record

    def columns(self) -> dict[str, str]:
        """The label of each `Run.column`, in the config's order."""
        return {run.column: self.grid.label(run) for run in self.runs}

    def settings(self) -> dict[str, str]:
        """A heading for each shared option that has several values."""
        return {name: name.replace("_", " ").capitalize() for name, _ in self.runs[0].setting}

    def cases(self) -> list[list[Run]]:
        """The runs that compete: one list for each dataset and setting."""
        return list(self.grouped(lambda run: (run.dataset, run.setting)).values())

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

    def waves(self) -> list[list[Run]]:
        """A run that takes its budget from another comes in the second."""
        return [[run for run in self.runs if bool(run.leader) is late] for late in (False, True)]


def widest(features: dict[str, int], count: int | None) -> list[str]:
    """The `count` datasets with the most features, in their given order."""
    kept = sorted(features, key=lambda name: -features[name])[:count]
    return [name for name in features if name in kept]


def stored_study(grid: Grid, folder: Path) -> Study:
    """Whatever `folder` holds for the grid, from any data and solver version; of several, the latest."""
    store = Store.named(folder)
    records = sorted(store, key=lambda record: record["finished"])
    latest = {digest([record["dataset"], record["options"]]): record for record in records}
    features = {record["dataset"]: record["features"] for record in records}
    names = widest({source.name: features.get(source.name, 0) for source in grid.sources()}, grid.widest)
    study = Study(grid, grid.runs(names), store.folder)
    for wave in study.waves():
        for run in wave:
            options = study.options(run)
            if record := options and latest.get(digest([run.dataset, stored_options(options)])):
                study.records[run] = record
            else:
                study.failures[run] = "no record is stored"
    if not study.records:
        raise InputError(f"{folder} holds no record of {grid.name} with these datasets and options")
    return study
