"""Every command of docs/guide.md runs as it is written."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

GUIDE = Path(__file__).parents[1] / "docs" / "guide.md"


def test_the_guide_runs_and_prints_the_trees_that_it_shows(shared, odt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for source in ("suite/telco.csv", "tables/titanic.csv"):
        shutil.copy(shared / source, tmp_path)
    variables, printed = {}, ""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", GUIDE.read_text(), re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(block, variables)
        elif language == "sh":
            results = [odt(*shlex.split(line.removeprefix("odt "))) for line in block.splitlines()]
            assert [result.exit_code for result in results] == [0] * len(results), block
            printed = "".join(result.stdout for result in results)
        else:
            assert [line for line in block.splitlines() if line not in printed] == []
    from_odt, from_sql = pd.read_csv("risks.csv"), variables["risks"]
    assert from_sql.customerID.tolist() == from_odt.customerID.tolist()
    assert from_sql.risk.tolist() == pytest.approx(from_odt.proba_Yes.tolist(), abs=1e-4)
