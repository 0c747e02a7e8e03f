import os
import signal
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from odt_cli.cli import main

SHARED = Path(__file__).parents[2] / "shared"

# No test may reach the real download address: nothing listens on this loopback port.
os.environ["ODT_DATA_URL"] = "http://127.0.0.1:9/"
os.environ["no_proxy"] = "127.0.0.1,localhost"

# A shell's background job starts with Ctrl-C ignored, and the tests of Ctrl-C would wait out their searches.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the data in ../shared")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def _empty_data_folder(tmp_path_factory):
    """Tests neither depend on nor change the user's own copies of the datasets."""
    os.environ["ODT_DATA"] = str(tmp_path_factory.mktemp("cp4im"))


@pytest.fixture
def odt():
    """`odt("run", path)` runs the command in this process."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="session")
def hard_file(tmp_path_factory):
    """Random 0/1 data, on which no deep search ends by itself."""
    path = tmp_path_factory.mktemp("hard") / "hard.txt"
    np.savetxt(path, np.random.default_rng(0).integers(0, 2, (3000, 61)), fmt="%d")
    return path
