"""What `odt run` prints. Each result goes out as soon as it is known, so a long run loses nothing."""

import json
import math
from dataclasses import asdict
from typing import Any, Protocol

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.options import ALGORITHMS, APPLIES_TO, CHOICES, Options
from odt_cli.solvers.result import Result
from odt_cli.support.escaping import one_line
from odt_cli.tree.show.outline import outline_of
from odt_cli.tree.show.text import as_text


class Report(Protocol):
    def add(self, name: str, problem: Problem, result: Result) -> None: ...

    def finish(self) -> None: ...


class Records:
    def __init__(self, options: Options) -> None:
        self._options = options

    def add(self, name: str, problem: Problem, result: Result) -> None:
        record = result.record(problem, self._options) | {"options": _settings(self._options)}
        if in_own_words := getattr(problem, "record_of", None):  # a table knows its columns' names
            record |= in_own_words(result.tree)
        print(json.dumps(record), flush=True)

    def finish(self) -> None:
        pass


class Table:
    """Column widths are fixed beforehand, since rows are printed one by one."""

    def __init__(self, problems: dict[str, Problem], options: Options, every_tree: bool) -> None:
        self._options, self._every_tree = options, every_tree
        self._footnotes: list[str] = []
        self._started = False
        short = len({problem.name for problem in problems.values()}) == len(problems)
        self._names = {name: one_line(problem.name if short else name) for name, problem in problems.items()}
        digits = len(str(max(problem.n_rows for problem in problems.values())))
        costed = options.leaf_cost or any(problem.weights is not None for problem in problems.values())
        widths = {
            "dataset": max(map(len, self._names.values())),
            "rows": digits,
            "features": 0,
            "classes": 0,
            "error": digits,
            **({"objective": 10, "bound": 10} if costed else {"bound": digits}),
            "status": len("interrupted"),
            "leaves": 0,
            "seconds": 8,
            **({"calls": 13} if options.algo in ("dl85", "lds") else {}),
            **{_at(moment): digits for moment in options.checkpoints},
        }
        self._widths = {title: max(width, len(title)) for title, width in widths.items()}

    def add(self, name: str, problem: Problem, result: Result) -> None:
        if not self._started:
            self._started = True
            print(_heading(self._options), end="\n\n")
            self._print({title: title for title in self._widths})
            self._print({title: "-" * width for title, width in self._widths.items()})
        self._print(
            {
                "dataset": self._names[name],
                "rows": problem.n_rows,
                "features": problem.n_features,
                "classes": problem.n_classes,
                "error": result.error,
                "objective": f"{result.objective:.8g}",
                "bound": f"{result.lower_bound:.8g}",
                "status": result.status,
                "leaves": result.tree.n_leaves,
                "seconds": f"{result.seconds:.3f}",
                "calls": "" if result.calls is None else f"{result.calls:,}",
                **{_at(moment): error for moment, error in result.checkpoints},
            }
        )
        if tried := result.details.get("thresholds"):
            algo = self._options.algo
            self._footnotes.append(f"{self._names[name]}: {algo} tries {tried}; auto tries every threshold")
        if self._every_tree or result.status == "interrupted":
            title = f"{self._names[name]}:\n" if len(self._names) > 1 else ""
            self._footnotes.append(title + as_text(outline_of(result.tree, problem)))

    def finish(self) -> None:
        for footnote in self._footnotes:
            print(f"\n{footnote}")

    def _print(self, cells: dict[str, Any]) -> None:
        row = (
            f"{cells[title]:{'<' if title in ('dataset', 'status') else '>'}{width}}"
            for title, width in self._widths.items()
        )
        print("  ".join(row).rstrip(), flush=True)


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


def _heading(options: Options) -> str:
    limit = f"time limit {options.timeout:g} s" if math.isfinite(options.timeout) else "no time limit"
    others = [
        f"{name.replace('_', '-')} {value}"
        for name, value in _settings(options).items()
        if name not in ("timeout", "memory") and (name in CHOICES or value != getattr(Options, name))
    ]
    return ", ".join([options.algo, f"depth {options.depth}", limit, *others])
