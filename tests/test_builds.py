"""The exact tests again, in other builds of the kernels, and the cache of compiled code."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import odt_cli

TESTS = Path(__file__).parent
WITHOUT_AVX512 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+bmi,+bmi2,+fma,+popcnt"}
PACKAGE = Path(odt_cli.__file__).parent
GREEDY_RUN = """
import numpy as np
from odt_cli.datasets.problem import Problem
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
result = solve(Problem.from_arrays(np.eye(4, dtype=np.uint8), np.arange(4)), Options("cart", 3, 0.5))
print(result.error, result.status)
"""


# Each build of a kernel takes several seconds to compile, so by default only these run again.
CHECKED = {
    "errors": [
        "test_exact.py::test_auto",
        "test_sorted_lists.py::test_depth_two",
        "test_sorted_lists.py::test_depth_two_where_only_noise_is_left_to_fit",
        "test_bit_proofs.py::test_the_table_of_balances",
        "test_bit_proofs.py::test_a_tally_is_totalled_before_a_byte_overflows",
        "test_bit_proofs.py::test_depth_3_by_subtraction",
        "test_exact.py::test_threads_look_for_a_shallower_tree_even_if_the_greedy_one_needs_no_proof",
        "test_exact.py::test_the_papers_searches[lds-exp]",
    ],
    "sums": ["test_losses.py::test_the_two_layouts_agree_past_exhaustive_sizes[squared]"],
}
if os.environ.get("ODT_SLOW_TESTS"):
    CHECKED = {
        name: [f"test_{name}.py"]
        for name in ("exact", "bit_proofs", "sorted_lists", "losses", "small_trees", "rules_exact")
    }


@pytest.mark.parametrize("part", CHECKED)
def test_with_bounds_checks_and_without_avx512(part):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    if platform.machine() in ("x86_64", "AMD64"):
        environment |= WITHOUT_AVX512
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", *CHECKED[part]]
    run = subprocess.run(command, env=environment, cwd=TESTS, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-3000:]


@pytest.mark.parametrize("access", ["span[len(span)]", "span[-1]", "largest(load(span, len(span) - 15))"])
def test_bounds_checks_can_fail(access, tmp_path):
    script = tmp_path / "stray.py"
    script.write_text(f"""
import numpy as np
from odt_cli.kernels.machine.compiling import entry
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import largest, load
class Holder(Struct):
    span: object
@entry
def stray(holder):
    span = holder.span
    return {access}
stray(Holder(span=np.zeros(32, np.int32)))
""")
    environment = os.environ | {
        "NUMBA_BOUNDSCHECK": "1",
        "ODT_CACHE": str(tmp_path),
        "PYTHONPATH": str(PACKAGE.parent),
    }
    assert (
        "IndexError: out of bounds"
        in subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True).stderr
    )


def test_code_is_compiled_once_off_the_clock_and_again_after_an_edit(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "odt_cli")

    def start():
        environment = os.environ | {"ODT_CACHE": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", GREEDY_RUN], env=environment, cwd=tmp_path, **pipes)

    together = [run.communicate() for run in (start(), start())]
    assert [output for output, _ in together] == ["0 optimal\n"] * 2
    assert any("Compiling" in notices for _, notices in together)
    assert start().communicate() == ("0 optimal\n", "")

    callee = tmp_path / "odt_cli" / "kernels" / "losses" / "error_count.py"
    callee.write_text(callee.read_text().replace("return total - heaviest", "return 0"))
    output, notices = start().communicate()
    assert "Compiling" in notices
    assert output == "3 heuristic\n"


def test_an_unusable_cache_folder_costs_only_a_compilation(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"ODT_CACHE": str(tmp_path / "file")}
    run = subprocess.run([sys.executable, "-c", GREEDY_RUN], env=environment, capture_output=True, text=True)
    assert run.stdout == "0 optimal\n"
    assert run.stderr.count("set ODT_CACHE") == 1
