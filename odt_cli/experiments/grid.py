"""A grid of datasets, options and algorithms, and the runs that it stands for."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

from odt_cli.experiments.outside.code import Outside
from odt_cli.experiments.sources import Source
from odt_cli.fitting import named
from odt_cli.solvers.options import Options
from odt_cli.support.errors import InputError

Choice = tuple[tuple[str, Any], ...]  # one value for each option that was given as a list

REPEATS = ("seed", "fold")  # runs that differ only in these repeat one measurement


@dataclass(frozen=True)
class Algorithm:
    key: str  # names the CSV column
    label: str  # for people
    options: dict[str, Any]
    budget_from: str | None = None  # the key of the algorithm whose calls are this one's recursion budget
    outside: Outside | None = None
    optional: bool = False  # an outside algorithm that is left out where it is not installed


@dataclass(frozen=True)
class Run:
    dataset: str
    algorithm: str  # `Algorithm.key`
    setting: Choice  # from the lists among the shared options, and the fold
    variant: Choice  # from the lists among the algorithm's own
    options: Options  # an outside algorithm has those of auto, which takes every limit
    leader: "Run | None" = None  # the run that sets this one's recursion budget
    outside: Outside | None = None
    loss: str | None = None  # in place of the dataset's own

    @property
    def fold(self) -> int | None:
        """From 1."""
        return dict(self.setting).get("fold")

    @property
    def conditions(self) -> Choice:
        """The setting, less the seed and the fold."""
        return tuple((name, value) for name, value in self.setting if name not in REPEATS)

    @property
    def column(self) -> str:
        return suffixed(self.algorithm, self.variant)

    @property
    def limits(self) -> list[float]:
        """The moments at which this run's error is known."""
        early = {moment for moment in self.options.checkpoints if moment < self.options.timeout}
        return [*sorted(early), self.options.timeout]

    def __str__(self) -> str:
        return ", ".join([self.dataset, self.algorithm, *spelt(self.setting + self.variant)])


@dataclass(frozen=True)
class Grid:
    name: str  # names the files that are written
    title: str
    report: str
    algorithms: tuple[Algorithm, ...]
    options: dict[str, Any] = field(default_factory=dict)
    suite: str | None = None
    datasets: tuple[Source, ...] = ()  # after the suite's
    widest: int | None = None  # keep only so many datasets, those with the most features
    data_settings: dict[str, Any] = field(default_factory=dict)  # for each source that lacks its own
    folds: int | None = None
    measures: tuple[str, ...] = ()  # what is summed up; the first is also ranked and tested
    folder: Path = Path()  # of the grid's file

    def sources(self) -> list[Source]:
        """A pattern that matches no file stays as it is."""
        in_suite = [Source(name) for name in named.suite(self.suite)] if self.suite else []
        named_singly = {Path(source.origin) for source in self.datasets if not source.is_pattern}
        given = [
            each
            for source in self.datasets
            for each in source.expanded() or [source]
            if not (source.is_pattern and Path(each.origin) in named_singly)
        ]
        sources = dict.fromkeys([*in_suite, *given])
        return [replace(source, settings=self.data_settings | source.settings) for source in sources]

    def without(self, keys: Collection[str]) -> Self:
        return replace(self, algorithms=tuple(each for each in self.algorithms if each.key not in keys))

    def fold_seed(self, run: Run) -> int:
        """An algorithm's own seed does not count: all have the same folds."""
        return (self.options | dict(run.setting)).get("seed", Options.seed)

    def on(self, datasets: Sequence[str] = (), suite: str | None = None) -> Self:
        """The grid on other data. Datasets that are asked for by name are all kept."""
        if not datasets and suite is None:
            return self
        widest = None if datasets else self.widest
        return replace(self, suite=suite, datasets=tuple(map(Source, datasets)), widest=widest)

    def with_options(self, **options: Any) -> Self:
        """The grid with these options for every algorithm. None leaves an option as it is."""
        given = {name: value for name, value in options.items() if value is not None}
        algorithms = tuple(
            replace(each, options={name: value for name, value in each.options.items() if name not in given})
            for each in self.algorithms
        )
        return replace(self, options=self.options | given, algorithms=algorithms)

    def with_own(self, key: str, **options: Any) -> Self:
        """The grid with these options for one algorithm. None leaves an option as it is."""
        given = {name: value for name, value in options.items() if value is not None}
        algorithms = tuple(
            replace(each, options=each.options | given) if each.key == key else each
            for each in self.algorithms
        )
        return replace(self, algorithms=algorithms)

    def runs(self, datasets: Sequence[str]) -> list[Run]:
        """In the order of the tables: by dataset, then setting, then algorithm."""
        folds = {"fold": list(range(1, self.folds + 1))} if self.folds else {}
        runs = (
            run
            for dataset, setting, algorithm in product(
                datasets, _choices(self.options | folds), self.algorithms
            )
            for run in self._runs_of(dataset, setting, algorithm)
        )
        return list(dict.fromkeys(runs))

    def label(self, run: Run) -> str:
        label = next(each.label for each in self.algorithms if each.key == run.algorithm)
        return ", ".join([label, *spelt(run.variant)])

    def _runs_of(self, dataset: str, setting: Choice, algorithm: Algorithm) -> Iterator[Run]:
        leaders: list[Run | None] = [None]
        for other in self.algorithms:
            if other.key == algorithm.budget_from:
                leaders = list(self._runs_of(dataset, setting, other))
        for leader, variant in product(leaders, _choices(algorithm.options)):
            chosen = self.options | dict(setting) | algorithm.options | dict(variant)
            options = Options(**{name: chosen[name] for name in chosen if name not in ("fold", "loss")})
            if leader and not {options.algo, leader.options.algo} <= {"dl85", "lds"}:
                raise InputError("budget_from needs dl85 or lds on both sides: only they count calls")
            inherited = leader.variant if leader else ()
            yield Run(
                dataset,
                algorithm.key,
                setting,
                inherited + variant,
                options,
                leader,
                algorithm.outside,
                chosen.get("loss"),
            )


def spelt(choice: Choice) -> list[str]:
    return [f"{name.replace('_', ' ')} {value}" for name, value in choice]


def suffixed(stem: str, choice: Choice) -> str:
    """A name for a file or a CSV column, such as `profile_depth3`."""
    parts = (f"{name}_{value}" if isinstance(value, str) else f"{name}{value}" for name, value in choice)
    return "_".join([stem, *parts])


def _choices(options: dict[str, Any]) -> list[Choice]:
    axes = {name: values for name, values in options.items() if isinstance(values, list)}
    return [tuple(zip(axes, values, strict=True)) for values in product(*axes.values())]
