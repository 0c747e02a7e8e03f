"""The pages that the benchmarks write, and the headlines that are gathered from them."""

import importlib
import pkgutil
from pathlib import Path

import pytest

from odt_cli.solvers.version import solver_version

ROOT = Path(__file__).parents[1]


@pytest.fixture
def pages(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return importlib.import_module("benchmarks.pages")


def test_a_section_writes_its_page_and_its_headlines(pages, tmp_path):
    def section(ratio):
        pages.show("Cases", [{"table": "iris", "times as fast": ratio}])
        pages.target("ten times as fast", ratio >= 10)
        pages.headline("Depth 2", "", f"{ratio} times as fast")

    doc = tmp_path / "doc.md"
    doc.write_text("Before\n<!-- headlines -->\n<!-- end of headlines -->\nAfter\n")
    for ratio, missed in ((12, []), (7, ["ten times as fast"])):
        assert pages.run_section("some", lambda ratio=ratio: section(ratio), tmp_path).missed == missed
        pages.gather_headlines(["never-run", "some"], tmp_path, doc)
    page = (tmp_path / "some.md").read_text()
    assert all(part in page for part in (solver_version(), "| iris", "- MISSED: ten times as fast"))
    first, *_, row, _, _, last = doc.read_text().splitlines()
    assert (first, last) == ("Before", "After")
    assert row == "| Depth 2 |  | 7 times as fast | [some](../results/benchmarks/some.md) |"
    assert "12 times" not in doc.read_text()


def test_a_section_without_data_leaves_the_last_page(pages, tmp_path):
    (page := tmp_path / "some.md").write_text("measured")
    pages.run_section("some", lambda: None, tmp_path)
    assert page.read_text() == "measured"


@pytest.mark.usefixtures("pages")
def test_every_section_exists_and_every_page_has_one():
    main = importlib.import_module("benchmarks.__main__")
    assert all(callable(pkgutil.resolve_name(f"benchmarks.{place}")) for place in main.SECTIONS.values())
    assert {page.stem for page in main.RESULTS.glob("*.md")} <= set(main.SECTIONS)
