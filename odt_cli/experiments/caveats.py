"""What a reader must know before comparing a study's algorithms: which tests each had, and what did not count."""

from collections.abc import Callable, Iterator

from odt_cli.experiments.grid import Run
from odt_cli.experiments.record import Record
from odt_cli.experiments.study import Study
from odt_cli.solvers.check import PRECISION
from odt_cli.support.wording import counted, listed


def caveats(study: Study) -> list[str]:
    notes = []
    if most := study.grid.data_settings.get("thresholds"):
        notes.append(
            f"Numeric columns were cut at no more than {counted(most, 'threshold')}, for all algorithms."
        )
    notes += _about_runs(study, _on_tests)
    notes += _about_runs(study, _on_outcome)
    notes += _on_rejections(study)
    if not all(_share_an_objective(study, runs) for runs in study.cases()):
        notes.append("The algorithms differ in their loss or leaf cost, so their objectives are not ranked.")
    return notes


def contenders(study: Study, runs: list[Run]) -> set[str]:
    """The columns of a case whose objectives may be ranked.

    A model that we cannot read may have any size. If it beats a proof, it is no tree within the limits.
    """
    if not _share_an_objective(study, runs):
        return set()
    records = {run: study.records[run] for run in runs if run in study.records}
    bounds: dict[object, float] = {}
    for run, record in records.items():
        problem = study.problem_of(run)
        bounds[problem] = max(bounds.get(problem, 0.0), record.get("lower_bound", 0.0))
    return {
        run.column
        for run, record in records.items()
        if not _is_unread(record) or record["objective"] >= bounds[study.problem_of(run)] * (1 - PRECISION)
    }


def share_a_loss(study: Study, runs: list[Run]) -> bool:
    return len({record.get("loss", "errors") for record in study.found(runs).values()}) <= 1


def _share_an_objective(study: Study, runs: list[Run]) -> bool:
    return share_a_loss(study, runs) and len({run.options.leaf_cost for run in runs}) == 1


def _is_unread(record: Record) -> bool:
    return "tree" in record and record["tree"] is None


def _on_tests(record: Record) -> Iterator[str]:
    if tried := record.get("thresholds"):
        yield f"tried only some thresholds ({tried}), and so could prove nothing,"
    if (columns := record.get("uncovered")) and "code_version" in record:
        yield f"had fewer groupings of the categories of {listed(columns)} than odt's own searches, which add more,"
    elif columns:
        yield f"tried only some groupings of the categories of {listed(columns)}"


def _on_outcome(record: Record) -> Iterator[str]:
    if record["status"] == "refuted":
        yield "claimed a proof or a bound that another run's tree disproves"
    if record.get("answered") is False:
        yield "had no tree by the time limit, and is scored as a single leaf,"
    if _is_unread(record):
        yield "gave predictions but no tree that could be read and checked against the limits"


def _about_runs(study: Study, remarks: Callable[[Record], Iterator[str]]) -> Iterator[str]:
    """A sentence for each remark, with the algorithms and the datasets that it is true of."""
    datasets: dict[tuple[str, str], dict[str, None]] = {}
    for run in study.runs:
        for remark in remarks(study.records[run]) if run in study.records else ():
            datasets.setdefault((remark, run.column), {})[run.dataset] = None
    algorithms: dict[tuple[str, str], list[str]] = {}
    labels = study.columns()
    for (remark, column), names in datasets.items():
        algorithms.setdefault((remark, listed(list(names), most=4)), []).append(labels[column])
    for (remark, where), who in algorithms.items():
        yield f"{', '.join(who)} {remark} on {where}."


def _on_rejections(study: Study) -> Iterator[str]:
    for runs in study.grouped(lambda run: run.column).values():
        if reasons := [study.rejections[run] for run in runs if run in study.rejections]:
            distinct = list(dict.fromkeys(reasons))
            why = "; ".join([*distinct[:2], "and the like"] if len(distinct) > 2 else distinct)
            yield f"{study.grid.label(runs[0])} does not count in {counted(len(reasons), 'run')}: {why}."
