"""The weight that the best stump on each side of each probe classifies correctly, for any classes and weights."""

from odt_cli.kernels.lists.error_sweep import (
    PROBES,
    Tallies,
    count_marks,
    full,
    load,
    offer_stumps,
    weigh_marks,
)
from odt_cli.kernels.lists.list_node import ListNode
from odt_cli.kernels.lists.runs import BLOCK, first_block
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import lowest_bit
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.vectors import Vector, convert, maximum, store, where


@kernel
def score_stumps(node: ListNode, tallies: Tallies, feature: int) -> None:
    """One sweep up the feature, a run of one class at a time.

    Let seen(c, t) be the weight of class c up to threshold t, and below(t) = max over c of seen(c, t). A stump that
    predicts c above t gets below(t) + total(c) - seen(c, t) right. So each class needs only its best *advantage*:

        advantage(c) = max over t of below(t) - seen(c, t)

    As below(t) never falls, a class's advantage need only be brought up to date just before its seen(c, t) grows.
    """
    sweep, kinds, least = node.workspace.depth_two, node.workspace.kinds, node.rules.min_support
    seen, advantage, is_even = tallies.seen, tallies.advantage, node.workspace.even_influence > 0
    clear(seen, len(seen))
    clear(advantage, len(advantage))
    # `heaviest` follows every run, and `below` takes it over wherever a threshold is legal.
    heaviest_0 = heaviest_1 = below_0 = below_1 = rows_before = zero = full(seen, 0)
    first, end, n_runs = node.start[feature], node.start[feature + 1], 0
    for number in range((end - first + BLOCK - 1) // BLOCK):
        block, begin = sweep.blocks[first_block(node, feature) + number], first + number * BLOCK
        rows, size = node.rows[begin:end], min(BLOCK, end - begin)
        n_marked = convert(count_marks(node, rows, size, True), seen)
        if not is_even:
            weigh_marks(node, tallies, rows, size)
        boundaries, run_ends = block.boundaries, block.changes | block.boundaries | 1 << (size - 1)
        weight_before, weight_before_0 = 0, zero
        while run_ends:
            place = lowest_bit(run_ends)
            run_ends &= run_ends - 1
            if is_even:
                weight, weight_0 = place + 1, convert(load(sweep.passed, place * PROBES), seen)
            else:
                weight, weight_0 = sweep.passed_total[place], load(tallies.passed_weight, place * PROBES)
            at, run_0 = 2 * PROBES * kinds[rows[place]], weight_0 - weight_before_0
            heaviest_0 = maximum(heaviest_0, _advance(seen, advantage, at, below_0, run_0))
            run_1 = (weight - weight_before) - run_0
            heaviest_1 = maximum(heaviest_1, _advance(seen, advantage, at + PROBES, below_1, run_1))
            weight_before, weight_before_0 = weight, weight_0
            n_runs += 1
            if not boundaries >> place & 1:
                continue
            if least == 1:
                below_0, below_1 = heaviest_0, heaviest_1
                continue
            rows_0 = load(tallies.rows_0, 0)
            passed_0 = rows_before + convert(load(sweep.passed, place * PROBES), seen)
            passed_1 = (begin + place + 1 - first) - passed_0
            below_0 = where((passed_0 >= least) & (rows_0 - passed_0 >= least), heaviest_0, below_0)
            below_1 = where(
                (passed_1 >= least) & (node.n_rows - rows_0 - passed_1 >= least), heaviest_1, below_1
            )
        rows_before += n_marked
    for label in range(len(node.sums)):
        at, total_0 = 2 * PROBES * label, load(tallies.class_weight_0, label * PROBES)
        total_1 = tallies.class_total[label] - total_0
        offer_stumps(
            tallies,
            _advantage(seen, advantage, at, below_0) + total_0,
            _advantage(seen, advantage, at + PROBES, below_1) + total_1,
        )
    node.rules.work += 10 * len(node.sums) + end - first + 5 * n_runs


@inline
def _advantage(seen: Span, advantage: Span, at: int, below: Vector) -> Vector:
    return maximum(load(advantage, at), below - load(seen, at))


@inline
def _advance(seen: Span, advantage: Span, at: int, below: Vector, weight: Vector) -> Vector:
    """Add a run to its class, and return how much of the class has been seen."""
    now_seen = load(seen, at) + weight
    store(advantage, at, _advantage(seen, advantage, at, below))
    store(seen, at, now_seen)
    return now_seen
