"""A target of many whole numbers is an amount, unless they look like the numbers of classes."""

import numpy as np
import pandas as pd
import pytest
from tables import written

from odt_cli.fitting.goal import Goal
from odt_cli.fitting.reading import read_table
from odt_cli.fitting.roles import Roles
from odt_cli.tables.sheet import Reading

EVEN = np.arange(400) % 40


@pytest.mark.parametrize(
    ("target", "loss"),
    [
        (2700 + 25 * EVEN, "squared"),
        (18 + EVEN, "squared"),
        (np.append(np.arange(40), np.arange(960) % 3), "squared"),
        ([f"${1000 + 25 * value:,}" for value in EVEN], "squared"),
        (EVEN, "errors"),
        (1 + EVEN, "errors"),
        (100 * (EVEN % 30), "errors"),
        ([f"{7 * value:04}" for value in EVEN], "errors"),
        ([f"A{7 * value}" for value in EVEN], "errors"),
    ],
    ids=["mass", "age", "count", "price", "from 0", "from 1", "few", "zeros", "letter"],
)
def test_what_the_target_is_taken_for(tmp_path, target, loss):
    path = written(tmp_path, pd.DataFrame({"x": np.arange(len(target)) % 7, "y": target}))
    assert read_table(path, Roles("y"), Goal(), Reading()).loss.name == loss
    assert read_table(path, Roles("y", categorical=("y",)), Goal(), Reading()).loss.name == "errors"
