"""The paper's Q1 at equal numbers of recursive calls, which compares the algorithms and not their programs."""

from collections.abc import Iterator
from typing import Any

from odt_cli.experiments import balance
from odt_cli.experiments.balance import Case
from odt_cli.experiments.report import Report
from odt_cli.experiments.reports.table2 import beats_dl85, never_beaten
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Table, ranked, tally
from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted

_PAPERS = {"cart", "c45", "dl85", "lds_inc", "lds_exp"}
_LUBY = "lds_luby"
_WHY = (
    "The authors' program makes 0.14 to 5.6 million calls in 30 s at depth 9 (docs/reproducing.md). "
    "A limit of that many calls puts our searches where theirs were stopped, on any machine."
)


def report(study: Study) -> Report:
    budgets = sorted({run.options.recursion_budget for run in study.runs if run.options.recursion_budget})
    if not budgets:
        raise InputError("the report calls needs dl85 or lds with a recursion_budget")
    labels = {algorithm.key: algorithm.label for algorithm in study.grid.algorithms}
    rows: list[dict[str, Any]] = []
    whole: dict[Any, list[Case]] = {}  # by budget, the cases in which every algorithm has a record
    for runs in study.cases():
        for budget in budgets:
            case = {
                run.algorithm: study.records[run]
                for run in runs
                if run in study.records and run.options.recursion_budget in (budget, None)
            }
            errors = ranked({key: record["objective"] for key, record in case.items()})
            rows.append({"dataset": runs[0].dataset, **dict(runs[0].setting), "calls": budget, **errors})
            if len(case) == len(labels):
                whole.setdefault(budget, []).append(case)
    columns = {"dataset": "Dataset"} | study.settings() | {"calls": "Calls"} | labels
    table = Table(study.grid.name, study.grid.title, columns, rows)
    if not whole or not set(labels) >= _PAPERS:
        return Report([table])
    balances = balance.table(f"{study.grid.name}_balance", {"calls": "Calls"}, whole, labels)
    every_case = [case for cases in whole.values() for case in cases]
    findings = [_WHY, *_answers(whole), balance.finding(every_case, "lds_inc", "dl85", labels)]
    if _LUBY in labels:
        findings += _on_luby(every_case, labels)
    return Report([table, balances], findings=findings)


def _errors(case: Case) -> dict[str, float]:
    return {key: record["objective"] for key, record in case.items()}


def _answers(whole: dict[Any, list[Case]]) -> Iterator[str]:
    for budget, cases in whole.items():
        errors = list(map(_errors, cases))
        yield (
            f"At {budget:,} calls both LDS schedules are at or below CART, C4.5 and DL8.5 on "
            f"{sum(map(never_beaten, errors))} of {counted(len(cases), 'dataset')}, and strictly below DL8.5 on "
            f"{sum(map(beats_dl85, errors))} (the paper's Table 2 at 30 s: 23 of 23, and 11)."
        )


def _on_luby(cases: list[Case], labels: dict[str, str]) -> Iterator[str]:
    """The paper leaves this schedule as future work."""
    for other in ("lds_inc", "lds_exp"):
        pairs = [(case[_LUBY]["objective"], case[other]["objective"]) for case in cases]
        yield (
            f"In {counted(len(cases), 'case')}, the error of {labels[_LUBY]} against that of {labels[other]} "
            f"is {tally(pairs)}."
        )
