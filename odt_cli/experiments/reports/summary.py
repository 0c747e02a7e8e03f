"""Seeds and folds summed up: means and spreads, mean ranks, wins and losses, and tests of significance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from odt_cli.experiments import plots, significance
from odt_cli.experiments.caveats import contenders, share_a_loss
from odt_cli.experiments.grid import Choice, Run, spelt
from odt_cli.experiments.held_out import score_name
from odt_cli.experiments.measures import MEASURES, TIMING_NOISE
from odt_cli.experiments.report import Report
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Cell, Table, shown
from odt_cli.support.escaping import plot_text
from odt_cli.support.wording import counted

_UNSCORED_LOSSES = {"cost", "brier", "log"}  # accuracy is not what they minimise


@dataclass(frozen=True)
class _Sample:
    """One measure on one dataset under one set of conditions."""

    dataset: str
    conditions: Choice
    figures: dict[str, list[float]]  # one for each seed and fold; an algorithm that lacks any has none
    contenders: list[str]  # those of them that may be ranked

    def mean(self, column: str) -> float:
        return fmean(self.figures[column])

    def spread(self, column: str) -> float | None:
        return significance.spread(self.figures[column])


def report(study: Study, stem: str | None = None) -> Report:
    """`stem` names the files, if the grid does not."""
    stem = stem or study.grid.name
    first, *others = study.grid.measures or _usual_measures(study)
    samples = _samples(study, first)
    tables = [_means(study, stem, first, samples)]
    tables += [_means(study, f"{stem}_{name}", name, _samples(study, name)) for name in others]
    comparison, findings = _compared(study, stem, first, samples)
    by_dataset: dict[str, list[_Sample]] = {}
    for sample in samples:
        if sample.figures:
            by_dataset.setdefault(sample.dataset, []).append(sample)
    pages = plots.pages(stem, list(by_dataset.values()))
    figures = {name: _figure(study, _title(study, first), page) for name, page in pages.items()}
    return Report(tables + comparison, figures, findings)


def _usual_measures(study: Study) -> tuple[str, ...]:
    if not study.grid.folds:
        return "objective", "seconds"
    losses = {record.get("loss") for record in study.records.values()}
    if losses & _UNSCORED_LOSSES and all(share_a_loss(study, runs) for runs in study.cases()):
        return "test_loss", "test_score", "objective", "seconds"
    return "test_score", "objective", "seconds"


def _may_be_ranked(study: Study, runs: list[Run], column: str, name: str) -> bool:
    if name in ("objective", "lower_bound"):
        return column in contenders(study, runs)
    return name != "test_loss" or share_a_loss(study, runs)


def _samples(study: Study, name: str) -> list[_Sample]:
    samples = []
    for cases in study.repeated_cases():
        found = [study.found(runs) for runs in cases]
        listed: dict[str, list[Any]] = {
            column: [each.get(column, {}).get(name) for each in found] for column in study.columns()
        }
        figures = {column: values for column, values in listed.items() if None not in values}
        ranked = [
            column for column in figures if all(_may_be_ranked(study, runs, column, name) for runs in cases)
        ]
        first = cases[0][0]
        samples.append(_Sample(first.dataset, first.conditions, figures, ranked))
    return samples


def _title(study: Study, name: str) -> str:
    if name != "test_score":
        return MEASURES[name].title
    scores = dict.fromkeys(score_name(record.get("loss", "errors")) for record in study.records.values())
    return f"held-out {' or '.join(scores) or 'score'}"


def _means(study: Study, stem: str, name: str, samples: list[_Sample]) -> Table:
    measure = MEASURES[name]
    rows: list[dict[str, Any]] = []
    for sample in samples:
        competing = {column: sample.figures[column] for column in sample.contenders}
        marked = significance.not_worse_than_best(competing, study.grid.folds, measure.alike, measure.highest)
        cells = {
            column: Cell(sample.mean(column), column in marked, spread=sample.spread(column))
            for column in sample.figures
        }
        rows.append({"dataset": sample.dataset, **dict(sample.conditions), **cells})
    repeats = [
        counted(len({dict(run.setting)[kind] for run in study.runs}), kind)
        for kind in ("fold", "seed")
        if kind in study.settings()
    ]
    notes, alike = [], [TIMING_NOISE] if name == "seconds" else []
    if repeats:
        notes.append(f"Mean ± standard deviation over {' and '.join(repeats)}.")
        alike.append(significance.NOT_TOLD_APART)
    if name == "seconds" and any(record["status"] == "timeout" for record in study.records.values()):
        notes.append("A run that was stopped counts with the time that it had.")
    marking = f"the best of a row and those {' or '.join(alike)}" if alike else "the best of a row"
    columns = {"dataset": "Dataset"} | study.conditions() | study.columns()
    title = f"{study.grid.title}: {_title(study, name)}"
    return Table(stem, title, columns, rows, notes, f"{marking}, unless that is all of them")


def _compared(study: Study, stem: str, name: str, samples: list[_Sample]) -> tuple[list[Table], list[str]]:
    """Each set of conditions is compared by itself: two depths on one dataset are not two datasets."""
    measure, labels, title = MEASURES[name], study.columns(), _title(study, name)
    sign = -1 if measure.highest else 1
    rank_rows: list[dict[str, Any]] = []
    duel_rows: list[dict[str, Any]] = []
    findings = []
    for conditions in dict.fromkeys(sample.conditions for sample in samples):
        scores = [
            {column: sign * sample.mean(column) for column in sample.contenders}
            for sample in samples
            if sample.conditions == conditions
        ]
        ranking = significance.ranking(scores, list(labels), measure.alike)
        duels = significance.duels(scores, list(labels), measure.alike)
        corrected = significance.holm([duel.p for duel in duels])
        figures = {"n_datasets": ranking.n_datasets, **ranking.mean_ranks, "friedman_p": ranking.friedman_p}
        rank_rows.append(dict(conditions) | figures)
        duel_rows += [
            dict(conditions)
            | vars(duel)
            | {"first": labels[duel.first], "second": labels[duel.second], "holm_p": p}
            for duel, p in zip(duels, corrected, strict=True)
        ]
        if duels:
            findings.append(" ".join(_sentences(title, conditions, labels, ranking, duels, corrected)))
    if not duel_rows:
        return [], []
    rank_columns = study.conditions() | {"n_datasets": "Datasets"} | labels | {"friedman_p": "Friedman p"}
    duel_columns = {
        "first": "Algorithm",
        "second": "Against",
        "wins": "Wins",
        "ties": "Ties",
        "losses": "Losses",
    }
    duel_columns = study.conditions() | duel_columns | {"p": "Wilcoxon p", "holm_p": "Holm's p"}
    rank_note = "1 is best. The ranks are over the datasets on which every ranked algorithm has a figure."
    duel_note = "Each dataset counts once, by its mean. Holm's p is corrected for the number of pairs."
    return [
        Table(f"{stem}_ranks", f"Mean ranks by {title}", rank_columns, rank_rows, [rank_note]),
        Table(f"{stem}_pairs", f"Wins and losses by {title}", duel_columns, duel_rows, [duel_note]),
    ], findings


def _sentences(
    title: str,
    conditions: Choice,
    labels: dict[str, str],
    ranking: significance.Ranking,
    duels: list[significance.Duel],
    corrected: list[float],
) -> Iterator[str]:
    if ranks := ranking.mean_ranks:
        order = ", ".join(
            f"{labels[column]} {shown(ranks[column])}" for column in sorted(ranks, key=ranks.__getitem__)
        )
        where = ", ".join([counted(ranking.n_datasets, "dataset"), *spelt(conditions)])
        yield f"Mean rank by {title} on {where}: {order}."
    differing = [
        f"{labels[duel.first]} and {labels[duel.second]}"
        for duel, p in zip(duels, corrected, strict=True)
        if p < significance.LEVEL
    ]
    test = f"by Wilcoxon's test at {significance.LEVEL:.0%}, with Holm's correction"
    yield f"These pairs differ {test}: {'; '.join(differing)}." if differing else f"No pair differs {test}."


def _figure(study: Study, title: str, datasets: Sequence[list[_Sample]]) -> Figure:
    figure, axes, across = plots.panels(len(datasets))
    for ax, samples in zip(axes, datasets, strict=True):
        (_draw_curves if study.conditions() else _draw_points)(ax, study, samples)
        ax.set_title(plot_text(samples[0].dataset))
        plots.tidy(ax)
    figure.supylabel(title[0].upper() + title[1:], size="medium")
    plots.add_legend(figure, study.columns(), 6 if across == 4 else 3)
    return figure


def _draw_points(ax: Axes, study: Study, samples: list[_Sample]) -> None:
    [sample], positions = samples, plots.positions(study.columns())
    for place, (column, position) in enumerate(positions.items()):
        if column in sample.figures:
            style: dict[str, Any] = plots.style(position) | {"linestyle": "none"}
            ax.errorbar(place, sample.mean(column), sample.spread(column), capsize=3, **style)
    ax.set(xticks=[], xlim=(-0.7, len(positions) - 0.3))


def _draw_curves(ax: Axes, study: Study, samples: list[_Sample]) -> None:
    for column, position in plots.positions(study.columns()).items():
        places = [place for place, sample in enumerate(samples) if column in sample.figures]
        means = [samples[place].mean(column) for place in places]
        ax.plot(places, means, **plots.style(position))
        plots.draw_band(ax, places, means, [samples[place].spread(column) or 0 for place in places], position)
    ticks = ["\n".join(plot_text(shown(value)) for _, value in sample.conditions) for sample in samples]
    ax.set_xticks(range(len(samples)), ticks)
    ax.set_xlabel(", ".join(study.conditions().values()))
