"""Reports on made-up records, so that every figure can be checked by hand."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import pytest

from odt_cli.datasets import registry
from odt_cli.experiments.config import shipped_grid
from odt_cli.experiments.latex import as_latex
from odt_cli.experiments.report import report_on, write_report
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Table, ranked
from odt_cli.experiments.table_formats import as_csv, as_markdown, as_terminal
from odt_cli.support.resources import DATA


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def study_of(grid, datasets, figures):
    """`figures(run)` gives what matters of each record, or None for a failed run."""
    study = Study(grid, grid.runs(datasets), Path("records"))
    for run in study.runs:
        entry = registry.entries().get(run.dataset, registry.Entry("", 10, 2, 2, ""))
        usual = {"rows": entry.rows, "features": entry.features, "seconds": 0.1, "status": "heuristic"}
        if (own := figures(run)) is not None:
            study.records[run] = {"dataset": run.dataset} | usual | own
    return study


PAPER2 = rows_of((DATA / "paper_table2.csv").read_text())


def as_published(run):
    errors = [int(row.get(run.column, 0)) for row in PAPER2 if row["dataset"] == run.dataset]
    return {"checkpoints": [[30, errors[0]], [60, errors[1]]], "error": errors[2]}


def test_table2_of_the_papers_own_figures_is_the_papers_table_and_discussion():
    report = report_on(study_of(shipped_grid("table2"), list(registry.entries()), as_published))
    rows = rows_of(as_csv(report.tables[0]))
    assert list(rows[0])[:10] == [*PAPER2[0], "auto"]
    assert [{name: row[name] for name in PAPER2[0]} for row in rows] == PAPER2
    assert {value for row in rows for name, value in row.items() if name.startswith("diff_")} == {"0"}
    assert (
        "on 23 of 23 datasets (paper: 23), and strictly below DL8.5 on 11 (paper: 11)" in report.findings[0]
    )
    counts = {row["claim"]: row["at_30"] for row in rows_of(as_csv(report.tables[1]))}
    assert (counts["DL8.5 reaches error 0"], counts["C4.5 is below DL8.5"]) == ("12", "11")


def test_a_figure_above_the_published_one_is_named():
    def figures(run):
        return as_published(run) | ({"error": 70} if run.column == "lds_inc" else {})

    report = report_on(study_of(shipped_grid("table2"), ["anneal"], figures))
    assert (
        "LDS inc, against 3 published figures: 2 equal, 1 higher (anneal at 90 s: 70 for 67)."
        in report.findings
    )
    assert "70 (67, +3)" in as_terminal(report.tables[0])


@pytest.mark.parametrize(
    ("options", "record", "compared"),
    [
        ({"depth": 8}, {}, []),
        ({"min_support": 2}, {}, []),
        ({}, {"features": 18}, []),  # another file of the same name
        ({"timeout": 5, "checkpoints": ()}, {}, ["paper_cart", "paper_c45"]),
    ],
)
def test_only_like_is_compared_with_like(options, record, compared):
    study = study_of(
        shipped_grid("table2").with_options(**options), ["segment"], lambda _: {"error": 1} | record
    )
    assert [name for name in rows_of(as_csv(report_on(study).tables[0]))[0] if "paper" in name] == compared


def test_a_failed_run_leaves_a_gap_that_is_not_the_best():
    study = study_of(
        shipped_grid("table2"), ["mine"], lambda run: None if run.column == "cart" else {"error": 3}
    )
    row = rows_of(as_csv(report_on(study).tables[0]))[0]
    assert (row["cart"], row["best"]) == ("", "c45 dl85 lds_inc lds_exp auto")


def test_a_profile_counts_proofs_only_and_keeps_auto_apart(tmp_path):
    seconds = {"dl85": 2.0, "dl85_none": 1.0, "lds_inc": 8.0, "lds_exp": 2.5, "auto": 0.1}

    def figures(run):
        if (run.dataset, run.column) == ("b", "lds_inc"):
            return {"seconds": 0.01, "status": "timeout", "objective": 7}  # the optimum, but unproved
        return {"seconds": seconds[run.column], "status": "optimal", "objective": 7}

    study = study_of(shipped_grid("profile").with_options(depth=[3]), ["a", "b"], figures)
    report = report_on(study)
    assert rows_of(as_csv(report.tables[0]))[1]["lds_inc"] == ""
    assert [list(row.values())[2:] for row in rows_of(as_csv(report.tables[1]))][:5] == [
        ["2", "0", "2", "2"],
        ["2", "2", "2", "1"],
        ["1", "0", "0", "8"],
        ["2", "0", "2", "2.5"],
        ["2", "0", "0", "20"],
    ]
    assert report.findings[1].count("as in the paper") == 3
    curves = {name: len(figure.legends[0].texts) for name, figure in report.figures.items()}
    assert curves == {"profile_depth3": 4, "profile_depth3_auto": 5}
    write_report(study, report, tmp_path)
    assert (tmp_path / "profile_depth3.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "profile_depth3.pdf").read_bytes().startswith(b"%PDF")
    assert b"/Type3" not in (tmp_path / "profile_depth3.pdf").read_bytes()


def test_a_profile_says_where_it_differs_from_the_paper_and_where_proofs_disagree():
    def figures(run):
        first = run.column == "lds_inc"
        return {"seconds": 1.0 if first else 9.0, "status": "optimal", "objective": 7 + first}

    findings = report_on(study_of(shipped_grid("profile").with_options(depth=[3]), ["a"], figures)).findings
    assert "different optima, [7, 8]" in findings[0]
    assert "first is LDS inc (paper: DL8.5 without heuristic)" in findings[2]
    assert "as in the paper" not in findings[2]


def test_anytime_integrals_and_a_name_that_looks_like_mathematics(tmp_path):
    def figures(run):
        return {"trace": [[1, 3], [3, 0]] if run.column == "auto" else [[2, 7]], "rows": 15}

    grid = replace(shipped_grid("anytime"), title="=1+1").with_options(timeout=10)
    study = study_of(grid, [r"$\nonsense$"], figures)
    report = report_on(study)
    row = rows_of(as_csv(report.tables[0]))[0]
    assert (row["auto"], row["cart"], row["best"]) == ("2", "8", "auto")
    assert tmp_path / "anytime.png" in write_report(study, report, tmp_path)


def test_formats_mark_the_best_show_differences_and_keep_text_as_text():
    row = {"name": "=a|b_&$", **ranked({"x": 1, "y": 1, "z": 12345}, {"y": 3, "z": 12345})}
    table = Table("t", "50%", {name: name for name in row}, [row])
    assert as_csv(table).splitlines() == [
        "name,x,y,z,paper_y,paper_z,diff_y,diff_z,best",
        "'=a|b_&$,1,1,12345,3,12345,-2,0,x y",
    ]
    assert "=a|b_&$ 1* 1* (3, -2) 12345 (=)" in " ".join(as_terminal(table).split())
    assert r"| =a\|b\_\&\$ | **1** | **1** (3, -2) | 12345 (=) |" in " ".join(as_markdown(table).split())
    assert r"=a\textbar{}b\_\&\$ & \textbf{1} & \textbf{1} (3, -2) & 12345 (=) \\" in as_latex(table)
    assert r"\caption{50\%." in as_latex(table)


@pytest.mark.parametrize("name", ["table2", "table3", "figure4", "profile", "anytime", "calls", "peers"])
def test_a_report_can_be_written_when_every_run_failed(name, tmp_path):
    study = study_of(shipped_grid(name), ["a"], lambda _: None)
    report = report_on(study)
    assert study.grid.title in as_terminal(report.tables[0])
    write_report(study, replace(report, figures={}), tmp_path)
    assert {row["status"] for row in rows_of((tmp_path / f"{name}_runs.csv").read_text())} == {"failed"}
