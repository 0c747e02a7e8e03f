"""Figure 3 and the paper's Q3: performance profiles of the time to a proof."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from odt_cli.experiments import plots, profiles
from odt_cli.experiments.grid import Choice, Run, spelt, suffixed
from odt_cli.experiments.measures import TIMING_NOISE, alike_in_time
from odt_cli.experiments.report import Report
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Cell, Table, ranked, shown
from odt_cli.solvers.check import PRECISION
from odt_cli.support.escaping import plot_text
from odt_cli.support.wording import counted

_FACTOR = 2.5  # the one that the paper discusses
_PAPERS = {"dl85", "dl85_none", "lds_inc", "lds_exp"}
_PAPERS_SETTINGS = [(("depth", 3),), (("depth", 4),)]


@dataclass(frozen=True)
class _Profile:
    setting: Choice
    is_extra: bool  # the second profile of a setting, which has auto in it
    columns: list[str]
    problems: list[dict[str, float]]  # the seconds to each proof
    noun: str  # for one of the problems

    @cached_property
    def ratios(self) -> dict[str, list[float]]:
        return profiles.ratios(self.problems, self.columns)

    @property
    def title(self) -> str:
        words = [*spelt(self.setting), "with auto"] if self.is_extra else spelt(self.setting)
        return ", ".join(words).capitalize() or "All datasets"

    @property
    def n_problems(self) -> int:
        return len(self.problems)

    def count(self, column: str, factor: float = math.inf) -> int:
        return round(profiles.share_within(self.ratios[column], factor) * self.n_problems)

    def count_fastest(self, column: str) -> int:
        return sum(_ranked_times(times, self.columns)[column].best for times in self.problems)

    def mean_ratios(self) -> dict[str, float]:
        """Geometric means, for the algorithms that proved anything, over the problems that all of those proved."""
        provers = {column: ratios for column, ratios in self.ratios.items() if self.count(column)}
        common = [row for row in zip(*provers.values(), strict=True) if math.isfinite(max(row))]
        return dict(zip(provers, map(geometric_mean, zip(*common, strict=True)), strict=False))

    def ranking(self) -> list[str]:
        """By proofs, then by speed."""
        means = self.mean_ratios()
        return sorted(self.ratios, key=lambda column: (-self.count(column), means.get(column, 0.0)))


def report(study: Study) -> Report:
    found = list(_profiles(study))
    figures = {}
    for profile in found:
        stem = suffixed(study.grid.name, profile.setting)
        figures[f"{stem}_auto" if profile.is_extra else stem] = _figure(study, profile)
    findings = [*_contradictions(study), *(line for profile in found for line in _findings(study, profile))]
    return Report([_time_table(study), _summary(study, found)], figures, findings)


def _times(study: Study, runs: list[Run]) -> dict[str, float]:
    return {
        name: record["seconds"] for name, record in study.found(runs).items() if record["status"] == "optimal"
    }


def _ranked_times(times: dict[str, float], columns: list[str]) -> dict[str, Cell]:
    return ranked({column: times.get(column) for column in columns}, alike=alike_in_time)


def _profiles(study: Study) -> Iterator[_Profile]:
    """auto would be the fastest nearly everywhere and change every ratio, so it gets a profile of its own."""
    everyone = list(study.columns())
    others = list({run.column: None for run in study.runs if run.outside or run.options.algo != "auto"})
    is_of_the_paper = not any(run.outside for run in study.runs)
    twice = is_of_the_paper and 1 < len(others) < len(everyone)
    noun = "dataset" if study.settings() == study.conditions() else "problem"  # each seed and fold is one
    for setting in study.grouped(lambda run: run.conditions):
        problems = [_times(study, runs) for runs in study.cases() if runs[0].conditions == setting]
        yield _Profile(setting, False, others if twice else everyone, problems, noun)
        if twice:
            yield _Profile(setting, True, everyone, problems, noun)


def _optima(study: Study, runs: list[Run]) -> set[float]:
    return {record["objective"] for record in study.found(runs).values() if record["status"] == "optimal"}


def _contradictions(study: Study) -> Iterator[str]:
    for runs in study.grouped(lambda run: (run.setting, study.problem_of(run))).values():
        if any("uncovered" in record for record in study.found(runs).values()):
            continue  # their proofs are over different groupings of categories, as a note says
        if (optima := _optima(study, runs)) and max(optima) > min(optima) * (1 + PRECISION):
            where = ", ".join([runs[0].dataset, *spelt(runs[0].setting)])
            yield f"Warning: on {where} the algorithms prove different optima, {sorted(optima)}."


def _time_table(study: Study) -> Table:
    rows = [
        {
            "dataset": runs[0].dataset,
            **dict(runs[0].setting),
            "optimum": min(_optima(study, runs), default=None),
        }
        | _ranked_times(_times(study, runs), list(study.columns()))
        for runs in study.cases()
    ]
    columns = {"dataset": "Dataset"} | study.settings() | study.columns() | {"optimum": "Optimum"}
    limits = " or ".join(map(shown, sorted({run.options.timeout for run in study.runs})))
    note = f"A dash: no proof within {limits} s"
    if any(record["status"] == "heuristic" for record in study.records.values()):
        note += ", or a search that ended sooner without one"
    marking = f"the fastest of a row and those {TIMING_NOISE}, unless that is all of them"
    return Table(study.grid.name, study.grid.title, columns, rows, [f"{note}."], marking)


def _summary(study: Study, found: list[_Profile]) -> Table:
    labels = study.columns()
    rows: list[dict[str, Any]] = [
        {
            "profile": profile.title,
            "algorithm": labels[column],
            "proved": profile.count(column),
            "fastest": profile.count_fastest(column),
            "within_factor": profile.count(column, _FACTOR),
            "mean_ratio": profile.mean_ratios().get(column),
        }
        for profile in found
        for column in profile.ratios
    ]
    headings = ("Profile", "Algorithm", "Proved", "Fastest", f"Within {_FACTOR} times", "Mean ratio")
    note = (
        f"Fastest includes those {TIMING_NOISE}, unless that is all of them. The mean ratio to the fastest "
        "is geometric, over the problems proved by every algorithm that proved any."
    )
    return Table(
        f"{study.grid.name}_summary",
        "Datasets proved",
        dict(zip(rows[0], headings, strict=True)),
        rows,
        [note],
    )


def _findings(study: Study, profile: _Profile) -> Iterator[str]:
    labels, ranking = study.columns(), profile.ranking()
    places = (
        f"{labels[name]} proves {profile.count(name)} (fastest on {profile.count_fastest(name)})"
        for name in ranking
    )
    yield f"{profile.title}, of {counted(profile.n_problems, profile.noun)}: {'; '.join(places)}."
    if set(ranking) == _PAPERS and profile.setting in _PAPERS_SETTINGS and profile.mean_ratios():
        near, most = profile.count("lds_exp", _FACTOR), profile.count(ranking[0])
        yield (
            f"{profile.title}, ranked by proofs and then by mean ratio: first is {labels[ranking[0]]} "
            f"({_verdict(ranking[0] == 'dl85_none', labels['dl85_none'])}) and last is {labels[ranking[-1]]} "
            f"({_verdict(ranking[-1] == 'lds_inc', labels['lds_inc'])}). Within {_FACTOR} times the fastest, "
            f"{labels['lds_exp']} proves {near}, where the first proves {most} in all "
            f"({_verdict(near >= most, 'as many')})."
        )


def _verdict(agrees: bool, papers: str) -> str:
    return "as in the paper" if agrees else f"paper: {papers}"


def _figure(study: Study, profile: _Profile) -> Figure:
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    ax = figure.subplots()
    curves = {column: profiles.steps(ratios) for column, ratios in profile.ratios.items()}
    end = max(2.0, *(curve[-1][0] for curve in curves.values())) ** 1.08
    for column, position in plots.positions(curves).items():
        plots.draw_steps(ax, curves[column], (1, end), position)
    ax.set(xscale="log", xlim=(end**-0.01, end), ylim=(-0.02, 1.03))
    ax.set(title=plot_text(profile.title), xlabel="Time to a proof, as a multiple of the fastest")
    ax.set_ylabel(f"Share of the {counted(profile.n_problems, profile.noun)}")
    ax.xaxis.set_major_locator(
        LogLocator(subs=(1,) if end > 300 else (1, 2, 5) if end > 12 else (1, 1.5, 2, 3, 5, 7))
    )
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    plots.tidy(ax)
    plots.add_legend(figure, {column: study.columns()[column] for column in curves}, 2 + len(curves) % 2)
    return figure
