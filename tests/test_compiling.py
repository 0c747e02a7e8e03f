"""How kernels are compiled, stored and announced. The kernels here are tiny, and each test has a cache of its own."""

import importlib.util
import itertools
import os
import threading
import time

import numpy as np
import pytest

from odt_cli.cli.progress import SearchState
from odt_cli.datasets.problem import Problem
from odt_cli.kernels.bits.bit_node import BitNode
from odt_cli.kernels.lists.list_node import ListNode
from odt_cli.kernels.machine import code_cache, compiling, linking, purposes
from odt_cli.kernels.machine.compiling import entry, inline, kernel, separate
from odt_cli.kernels.machine.structs import Struct
from odt_cli.losses.squared import SquaredError
from odt_cli.solvers import solve as solving
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.support import compilations

FIRST = " Each part is compiled once on a machine, which is not counted as run time."


class Numbers(Struct):
    items: object


class Level(Struct):
    node: Numbers


@pytest.fixture(autouse=True)
def restart(tmp_path, monkeypatch):
    """Calling it forgets what this process has loaded and said, and keeps the files."""

    def forget():
        monkeypatch.setattr(compiling, "_loaded", {})
        monkeypatch.setattr(compilations, "announced", [])
        for remembered in (code_cache._folder, code_cache._remove_unused_folders, code_cache._warn_of_folder):
            remembered.cache_clear()

    monkeypatch.setenv("ODT_CACHE", str(tmp_path))
    forget()
    yield forget
    forget()


def test_a_range_gives_pythons_numbers():
    @entry
    def listed(out, start, stop, step) -> int:
        count = 0
        for number in range(start, stop, step):
            out.items[count] = number
            count += 1
        return count

    out = Numbers(items=np.zeros(20, np.int64))
    for limits in itertools.product(range(-6, 7), range(-6, 7), (-7, -3, -1, 1, 2, 5)):
        assert out.items[: listed(out, *limits)].tolist() == list(range(*limits))
    with pytest.raises(ValueError, match="must not be zero"):
        listed(out, 0, 5, 0)


def tangle(rounds: int, limit: int) -> int:
    """Variables that are swapped, set on some paths only, and read after their loop."""
    low, high, last = 0, 1, -1
    steps = range(rounds)
    for _ in range(2):
        for last in steps:
            if last % 3 == 1:
                continue
            low, high = high, low + high
            while low > limit:
                low -= 7
                if low % 5 == 0:
                    break
            else:
                high += 1
            if rounds > 4:
                bonus = last**2
            if rounds > 4 and bonus > limit:
                break
    return low * 1000 + high * 10 + last


def test_control_flow_is_pythons():
    compiled = entry(tangle)
    for rounds, limit in itertools.product(range(9), range(0, 40, 3)):
        assert compiled(rounds, limit) == tangle(rounds, limit)


@kernel
def _is_even(number: int) -> bool:
    return True if number == 0 else _is_odd(number - 1)


@inline
def _is_odd(number: int) -> bool:
    return _is_even(number - 1) if number else not _is_even(0)


def test_kernels_may_call_each_other():
    @entry
    def is_even(number) -> bool:
        return _is_even(number)

    assert [is_even(number) for number in range(5)] == [True, False, True, False, True]


def test_numbers_go_in_and_out_whole_or_are_refused():
    @entry
    def chosen(first, one, other):
        return one if first else other

    assert chosen(True, 2**63 - 1, 0) == 2**63 - 1
    assert chosen(np.False_, np.int32(3), -0.1) == -0.1
    with pytest.raises(OverflowError):
        chosen(True, 2**64 + 1, 0)


@separate
def _half(number: int) -> int:
    return number / 2


def test_a_result_against_the_annotation_that_callers_rely_on_is_refused():
    with pytest.raises(TypeError, match="half returns float64"):
        entry(lambda number: _half(number))(3)


def test_a_closure_is_not_stored_as_it_would_be_taken_for_its_twins():
    factor = 2
    with pytest.raises(TypeError, match="closure"):
        entry(lambda number: factor * number)


@separate
def _tripled(number: int) -> int:
    return 3 * number


def plus_one(number):
    return _tripled(number) + 1


def plus_two(number):
    return _tripled(number) + 2


def test_a_separate_kernel_is_compiled_once_for_all_callers_and_runs(restart):
    assert (entry(plus_one)(5), len(compilations.announced)) == (16, 2)
    restart()
    assert (entry(plus_one)(5), len(compilations.announced)) == (16, 0)
    assert (entry(plus_two)(5), len(compilations.announced)) == (17, 1)


@pytest.mark.parametrize("name", ["plus_one", "_tripled"])
@pytest.mark.parametrize(
    "damage", [None, lambda _: b"", lambda data: data[:-40], lambda data: data[:99] + b"?!" + data[101:]]
)
def test_a_lost_or_damaged_file_is_made_again(restart, tmp_path, name, damage):
    entry(plus_one)(5)
    [path] = (path for path in tmp_path.glob(f"compiled/*/{name}.*") if path.suffix != ".lock")
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    for compiles in (True, False):
        restart()
        assert (entry(plus_one)(5), bool(compilations.announced)) == (16, compiles)


def test_only_folders_of_code_that_has_long_been_unused_are_removed(restart, tmp_path):
    entry(plus_one)(5)
    [own] = (tmp_path / "compiled").iterdir()
    ages = {own.name: 90, "a" * 16: 31, "b" * 16: 29, "notes": 90}
    for name, days in ages.items():
        (own.parent / name).mkdir(exist_ok=True)
        (own.parent / name / "file").touch()
        os.utime(own.parent / name, (time.time() - days * 24 * 3600,) * 2)
    restart()
    entry(plus_one)(5)
    assert own.stat().st_mtime > time.time() - 3600  # so that another version leaves it alone
    entry(plus_two)(5)
    assert {path.name for path in own.parent.iterdir()} == {own.name, "b" * 16, "notes"}


def search_by(monkeypatch, module, dtype=np.int64):
    """Make `solve` call a tiny entry as if it were of that module, on a level of sorted lists."""

    def size(level):
        return len(level.node.items)

    def search(*_):
        entry(size)(Level(node=Numbers(items=np.zeros(3, dtype))))
        return Ending()

    size.__module__, size.__name__ = f"odt_cli.kernels.{module}", module
    monkeypatch.setitem(purposes.COLUMNS, "Numbers", purposes.COLUMNS["ListNode"])
    monkeypatch.setattr(solving, "_search_for", lambda *_: search)


CLASSES = Problem.from_arrays(np.eye(2), np.arange(2))
NUMBERS = Problem(np.eye(2), np.arange(2.0), SquaredError())


def test_each_compilation_says_what_it_is_for(monkeypatch, caplog, capsys):
    for module, dtype, problem in [
        ("proof", np.int64, CLASSES),
        ("proof", np.int64, CLASSES),  # compiled already
        ("proof", np.int16, CLASSES),  # it would be the same line again
        ("proof", np.int32, NUMBERS),
        ("fronts.shallow", np.int64, CLASSES),
    ]:
        search_by(monkeypatch, module, dtype)
        solving.solve(problem, Options(depth=1))
    assert caplog.messages == [
        "Compiling the exact search, to minimise errors on numeric columns." + FIRST,
        "Compiling the exact search, to minimise squared error on numeric columns.",
        "Compiling the search under a rule, to minimise errors on numeric columns.",
    ]
    assert capsys.readouterr().out == ""


def test_progress_is_shown_while_compiling(monkeypatch):
    lines, machine_code, was_seen = [], linking.machine_code, threading.Event()

    def progress(watch):
        lines.append(str(SearchState.at(watch)))
        if len({line for line in lines if line.startswith("compiling greedy trees, ")}) > 1:  # its clock runs
            was_seen.set()

    search_by(monkeypatch, "greedy")
    monkeypatch.setattr(linking, "machine_code", lambda root: (was_seen.wait(60), machine_code(root))[1])
    solving.solve(CLASSES, Options(depth=1), progress)
    assert was_seen.is_set(), lines
    assert compilations.progress() == ""


def test_the_words_are_for_parts_and_layouts_that_exist():
    assert all(importlib.util.find_spec(f"odt_cli.kernels.{name}") for name in purposes.PARTS)
    assert set(purposes.COLUMNS) == {BitNode.__name__, ListNode.__name__}
