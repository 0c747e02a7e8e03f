"""Performance profiles, the primal integral and the time left."""

import math
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from odt_cli.experiments import profiles, traces
from odt_cli.experiments.grid import Run
from odt_cli.experiments.progress import Progress, makespan
from odt_cli.solvers.options import Options

INF = math.inf
TIMES = [
    {"a": 1.0, "b": 2.0, "c": 8.0},
    {"a": 3.0, "b": 3.0, "c": None},  # a tie, and a run without a proof
    {"a": 0.0, "b": 0.0, "c": 4e-6},  # times below the clock's resolution
    {"a": None, "b": None, "c": None},  # proved by none
    {"b": 5.0, "c": 2.0},  # a run that crashed
]


def test_worked_profile():
    ratios = profiles.ratios(TIMES, "abc")
    assert ratios == {"a": [1, 1, 1, INF, INF], "b": [2, 1, 1, INF, 2.5], "c": [8, INF, 4, INF, 1]}
    assert profiles.steps(ratios["a"]) == [(1, 0.6)]
    assert profiles.steps(ratios["b"]) == [(1, 0.4), (2, 0.6), (2.5, 0.8)]
    assert profiles.steps(ratios["c"]) == [(1, 0.2), (4, 0.4), (8, 0.6)]
    assert profiles.share_within(ratios["b"], 2.49) == 0.6
    assert profiles.share_within(ratios["b"], INF) == 0.8


def test_a_solver_left_out_of_a_profile_does_not_set_the_pace():
    assert profiles.ratios(TIMES[:1], "bc") == {"b": [1], "c": [4]}


def test_a_solver_without_proofs_stays_at_zero():
    assert profiles.steps([INF, INF]) == [(1, 0)]


@pytest.mark.parametrize(
    ("trace", "best", "integral"),
    [
        # Of 15 rows, 1, 3 and 7 errors are a quarter, a half and three quarters of the way from 0.
        ([(1, 3), (3, 0)], 0, 1 + 2 / 2),
        ([(1, 7), (3, 1)], 0, 1 + 2 * 3 / 4 + 7 / 4),
        ([(1, 7), (3, 3)], 3, 1 + 2 / 2),
        ([(1, 15)], 0, 10),
        ([(2, 7), (10.01, 3)], 3, 2 + 8 / 2),  # handed over just after the limit
    ],
)
def test_worked_primal_integrals(trace, best, integral):
    trace = traces.clipped(trace, 10)
    assert traces.Gap(best, 15).integral(trace, traces.log_area(trace), 10) == pytest.approx(integral)


def test_the_gap_tells_one_error_from_many_when_the_best_is_none():
    gap = traces.Gap(0, 1000)
    assert (gap(0), gap(1000), gap(None)) == (0, 1, 1) and gap(171) > 7 * gap(1) > 0


@given(st.randoms(use_true_random=True), st.integers(1, 600), st.integers(0, 30), st.integers(0, 30))
def test_thinning_changes_neither_the_integral_nor_a_checkpoint(random, length, best, above):
    seconds = list(accumulate(random.choice([0, 1e-5, 1e-3, 0.1]) * random.random() for _ in range(length)))
    errors = list(accumulate((random.randint(1, 4) for _ in range(length - 1)), initial=best + above))[::-1]
    trace, limit = list(zip(seconds, errors, strict=True)), seconds[-1] + 1
    moments = [random.uniform(0, limit) for _ in range(3)]
    short = traces.thinned(trace, moments)

    slow = seconds[0] + sum(
        (end - start) * math.log((error + 1) / (best + 1)) / math.log(5001 / (best + 1))
        for (start, error), (end, _) in pairwise([*trace, (limit, None)])
    )
    assert traces.Gap(best, 5000).integral(short, traces.log_area(trace), limit) == pytest.approx(slow)
    assert len(short) <= traces.MAX_POINTS + len(moments)
    assert (short[0], short[-1]) == (trace[0], trace[-1])
    for moment in moments:
        assert [e for t, e in short if t <= moment][-1:] == [e for t, e in trace if t <= moment][-1:]


def test_worst_case_time_left(monkeypatch):
    assert makespan([5, 1, 1, 4], 2) == 6
    assert makespan([], 2) == 0
    monkeypatch.setattr("time.monotonic", lambda: 100.0)
    runs = [Run(name, "lds", (), (), Options("lds", timeout=10)) for name in "abc"]
    progress = Progress(total=5, slots=2, left=dict(zip(runs, [96.0, 99.0, None], strict=True)))
    assert (progress.done, progress.seconds_left()) == (2, 16)
