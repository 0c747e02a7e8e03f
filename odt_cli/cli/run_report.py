"""What `odt run` prints. Each result goes out as soon as it is known, so a long run loses nothing."""

import json
import math
from dataclasses import asdict
from typing import Any, Protocol

from odt_cli.cli.claim import reservations, rule_outcome
from odt_cli.datasets.problem import Problem
from odt_cli.fitting.dataset import Dataset
from odt_cli.solvers.options import ALGORITHMS, APPLIES_TO, CHOICES, Options
from odt_cli.solvers.result import Result
from odt_cli.support.escaping import one_line
from odt_cli.tree.show.text import as_text

_NUMBER_WIDTH = 10


class Report(Protocol):
    def add(self, name: str, dataset: Dataset, result: Result) -> None: ...

    def finish(self) -> None: ...


class JsonReport:
    def __init__(self, options: Options) -> None:
        self._options = options

    def add(self, name: str, dataset: Dataset, result: Result) -> None:
        record = dataset.record(result, self._options)
        record["options"] = _settings(self._options)
        print(json.dumps(record), flush=True)

    def finish(self) -> None:
        pass


class TextReport:
    """Column widths are fixed beforehand, since rows are printed one by one."""

    def __init__(self, datasets: dict[str, Dataset], options: Options, every_tree: bool) -> None:
        self._options, self._every_tree = options, every_tree
        self._footnotes: list[str] = []
        self._started = False
        problems = {name: dataset.problem for name, dataset in datasets.items()}
        short = len({problem.name for problem in problems.values()}) == len(problems)
        self._names = {name: one_line(problem.name if short else name) for name, problem in problems.items()}
        self._losses = sorted({problem.loss.name for problem in problems.values()})
        self._widths = _widths(list(problems.values()), options, max(map(len, self._names.values())))

    def add(self, name: str, dataset: Dataset, result: Result) -> None:
        problem = dataset.problem
        if not self._started:
            self._started = True
            print(_heading(self._options, self._losses), end="\n\n")
            self._print({title: title for title in self._widths})
            self._print({title: "-" * width for title, width in self._widths.items()})
        self._print(
            {
                "dataset": self._names[name],
                "rows": problem.n_rows,
                "features": problem.n_features,
                "classes": problem.n_classes if problem.has_classes else "",
                "loss": problem.loss.name,
                "error": "" if result.error is None else result.error,
                "objective": f"{result.objective:.8g}",
                "bound": f"{result.lower_bound:.8g}",
                "status": result.status,
                "leaves": result.tree.n_leaves,
                "seconds": f"{result.seconds:.3f}",
                "calls": "" if result.calls is None else f"{result.calls:,}",
                **{_at(moment): f"{value:.8g}" for moment, value in result.checkpoints},
            }
        )
        record = result.record(problem, self._options)
        for remark in [*rule_outcome(record), *reservations(record)]:
            self._footnotes.append(f"{self._names[name]}: {remark}")
        if self._every_tree or result.status == "interrupted":
            title = f"{self._names[name]}:\n" if len(self._names) > 1 else ""
            self._footnotes.append(title + as_text(dataset.outline(result.tree)))

    def finish(self) -> None:
        for footnote in self._footnotes:
            print(f"\n{footnote}")

    def _print(self, cells: dict[str, Any]) -> None:
        row = (
            f"{cells[title]:{'<' if title in ('dataset', 'status') else '>'}{width}}"
            for title, width in self._widths.items()
        )
        print("  ".join(row).rstrip(), flush=True)


def _widths(problems: list[Problem], options: Options, name_width: int) -> dict[str, int]:
    """The columns that these runs need."""
    digits = len(str(max(problem.n_rows for problem in problems)))
    widths = {"dataset": name_width, "rows": digits, "features": 0}
    if any(problem.has_classes for problem in problems):
        widths |= {"classes": 0, "error": digits}
    if len({problem.loss.name for problem in problems}) > 1:
        widths["loss"] = len("squared")
    if options.leaf_cost or not all(problem.counts_errors for problem in problems):
        widths |= {"objective": _NUMBER_WIDTH, "bound": _NUMBER_WIDTH}
    else:
        widths["bound"] = digits
    widths |= {"status": len("interrupted"), "leaves": 0, "seconds": 8}
    if options.algo in ("dl85", "lds"):
        widths["calls"] = 13
    checkpoint_width = digits if all(problem.has_classes for problem in problems) else _NUMBER_WIDTH
    widths |= {_at(moment): checkpoint_width for moment in options.checkpoints}
    return {title: max(width, len(title)) for title, width in widths.items()}


def _at(moment: float) -> str:
    return f"at {moment:g} s"


def _settings(options: Options) -> dict[str, Any]:
    """The options that bear on this algorithm. JSON has no infinity, so no time limit is None."""
    left_out = ("algo", "depth", "checkpoints", "min_leaf_share", "work_limit")
    settings = {
        name: value
        for name, value in asdict(options).items()
        if options.algo in APPLIES_TO.get(name, ALGORITHMS) and name not in left_out
    }
    return settings | {"timeout": options.timeout if math.isfinite(options.timeout) else None}


def _heading(options: Options, losses: list[str]) -> str:
    limit = f"time limit {options.timeout:g} s" if math.isfinite(options.timeout) else "no time limit"
    others = [
        f"{name.replace('_', '-')} {value}"
        for name, value in _settings(options).items()
        if name not in ("timeout", "memory") and (name in CHOICES or value != getattr(Options, name))
    ]
    if len(losses) == 1 and losses != ["errors"]:
        others.insert(0, f"loss {losses[0]}")
    return ", ".join([options.algo, f"depth {options.depth}", limit, *others])
