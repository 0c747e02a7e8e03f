"""The memory of one thread's nodes of packed bits."""

import numpy as np

from odt_cli.kernels.bits import errors, nibbles, recalling, sums  # noqa: F401  (they register kernels)
from odt_cli.kernels.bits.balance_table import table_size
from odt_cli.kernels.bits.bit_node import WORD, BitNode, BitWorkspace, stride_for
from odt_cli.kernels.bits.error_pairs import ErrorScratch
from odt_cli.kernels.bits.splitting import STAGES
from odt_cli.kernels.bits.sum_pairs import SumScratch
from odt_cli.kernels.branches import new_branch
from odt_cli.kernels.machine.spans import allocate
from odt_cli.kernels.machine.vectors import LANES, TILE
from odt_cli.kernels.node import NO_CANDIDATE, Rules
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.costs.summed import SummedCosts

_LARGEST_PAIRS = 1 << 21  # beyond this a table of pairs is slower to read than to count again


def new_bit_nodes(
    rules: Rules, costs: Costs, group_rows: np.ndarray, n_candidates: int, depth: int
) -> list[BitNode]:
    """An empty root, then a node for each level below it."""
    assert costs.group_influence is not None
    spare = LANES if isinstance(costs, SummedCosts) else 0  # rows are added to two vectors at a time
    stride, cost_type = stride_for(n_candidates + spare), costs.group_influence.dtype
    group_start = np.concatenate([[0], np.cumsum(-(-group_rows // WORD))])
    n_words = int(group_start[-1]) + 2  # a compression writes one word ahead
    if isinstance(costs, SummedCosts):
        n_sums, n_screened, pair_type = (
            costs.loss.exact_width,
            costs.loss.coarse_width,
            costs.loss.coarse.dtype,
        )
        n_followed = 0 if costs.are_groups_kinds else WORD * n_words
        scratch: SumScratch | ErrorScratch = _sum_scratch(costs, stride, n_words)
    else:
        n_sums, n_screened, pair_type, n_followed = len(group_rows), 0, cost_type, 0
        scratch = _error_scratch(stride, cost_type)
    n_pairs, n_short_pairs = _table_sizes(costs, group_rows, stride) if rules.subtraction else (0, 0)
    # One allocation serves many spans: on a small problem, allocating is much of the time.
    # Twins are never dropped during a sort, so the two share their scratch.
    by_candidate, unsorted, slots = _cut(np.int32, stride, stride, 8 * stride)
    floor_by_test, inherited = _cut(cost_type, stride, 3 * stride)
    workspace = BitWorkspace(
        stride=stride,
        influence=costs.group_influence,
        root_columns=np.empty(0, np.int64),
        root_words=np.empty(0, np.int32),
        shared_bound=np.empty(0, cost_type),
        moves=allocate((n_words + LANES) * (STAGES + 1), np.int32),
        hashes=by_candidate,
        slots=slots,
        ranks=by_candidate,
        unsorted=unsorted,
        by_rank=slots,
        floor_by_test=floor_by_test,
        inherited=inherited,
        keys=allocate(4 * stride, np.int64),
        spare_branch=new_branch(2, 4),
        depth_two=scratch,
    )
    nodes: list[BitNode] = []
    for levels_left in range(depth, -1, -1):
        has_use_for_siblings = levels_left >= 4 and 4 * stride**2 <= _LARGEST_PAIRS
        test, ones, order, in_parent, kept_slot, words, kinds = _cut(
            np.int32, *[stride] * 4, 2 * stride, n_words * stride, n_followed
        )
        score, own_start, own_rows = _cut(np.int64, stride, len(group_start), len(group_rows))
        own_start[:], own_rows[:] = group_start, group_rows
        by_side = [2 * stride] * 5
        *sides, impurity, overlap, side_sums, own_sums = _cut(
            cost_type, *by_side, stride, stride, n_sums * stride, n_sums
        )
        pairs, singles, screen_sums = _cut(pair_type, n_pairs, n_screened * stride, n_screened)
        node = BitNode(
            rules=rules,
            workspace=workspace,
            words=words,
            group_start=own_start,
            group_rows=own_rows,
            kinds=kinds,
            sums=own_sums,
            test=test,
            ones=ones,
            side_sums=side_sums,
            side_influence=sides[0],
            side_loss=sides[1],
            own_bound=sides[2],
            side_floor=sides[3],
            stump_loss=sides[4],
            impurity=impurity,
            overlap=overlap,
            score=score.view(np.float64),
            order=order,
            pairs=pairs,
            short_pairs=allocate(n_short_pairs, np.int16),
            singles=singles,
            screen_sums=screen_sums,
            counted_candidate=NO_CANDIDATE,
            overlap_candidate=NO_CANDIDATE,
            slot_in_parent=NO_CANDIDATE,
            in_parent=in_parent,
            child_bounds=allocate(4 * stride**2, cost_type) if has_use_for_siblings else overlap[:0],
            kept_slot=kept_slot,
        )
        if nodes:
            nodes[-1].child, node.parent = node, nodes[-1]
        nodes.append(node)
    nodes[0].n_rows, nodes[0].n_candidates = int(group_rows.sum()), n_candidates
    nodes[0].test[:] = np.arange(stride)
    nodes[0].words[:] = 0
    workspace.root_words = nodes[0].words
    return nodes


def _table_sizes(costs: Costs, group_rows: np.ndarray, stride: int) -> tuple[int, int]:
    """Of a node's `pairs` and `short_pairs`."""
    has_balance = not isinstance(costs, SummedCosts) and len(group_rows) == 2 and costs.min_support == 1
    n_sums = costs.loss.coarse_width if isinstance(costs, SummedCosts) else len(group_rows)
    n_pairs = stride * stride * (1 if has_balance else n_sums)
    if n_pairs > _LARGEST_PAIRS:
        return 0, 0
    if not has_balance:
        return n_pairs, 0
    assert costs.group_influence is not None
    is_short = costs.group_influence[0] == costs.group_influence[1] and max(group_rows) < 1 << 15
    return (0, table_size(stride)) if is_short else (table_size(stride), 0)


def _cut(dtype: np.dtype | type, *sizes: int) -> list[np.ndarray]:
    """Spans of these sizes, one after the other."""
    block, spans = allocate(sum(sizes), dtype), []
    for size in sizes:
        spans.append(block[:size])
        block = block[size:]
    return spans


def _error_scratch(stride: int, cost_type: np.dtype) -> ErrorScratch:
    stump_correct, balance, merits = _cut(cost_type, 2 * stride, stride, stride)
    table_starts = allocate(nibbles.n_table_starts(stride), np.int16)
    return ErrorScratch(
        stump_correct=stump_correct,
        balance=balance,
        merits=merits,
        nibbles=allocate(2 * len(table_starts), np.int8),
        table_starts=table_starts,
        tables=nibbles.TABLES,
    )


def _sum_scratch(costs: SummedCosts, stride: int, n_words: int) -> SumScratch:
    loss = costs.loss
    lanes, width = loss.coarse.dtype, loss.coarse_width
    by_kind = loss.coarse.reshape(-1, width)[: len(costs.numbers) if costs.are_groups_kinds else 0]
    term_sum, term_kind = np.nonzero(by_kind.T)
    n_bits = 0 if costs.are_groups_kinds else WORD * n_words
    leaf_gain, stump_gain, later_gain, tree_gain = _cut(
        loss.real.dtype, 2 * stride, 2 * stride, 2 * stride, stride
    )
    later_gain[:] = 0
    return SumScratch(
        row_masks=allocate(stride // LANES * n_bits, np.uint16),
        all_rows=allocate(n_words, np.int64),
        selected=allocate(n_words, np.int64),
        in_previous=allocate(stride + LANES, np.int32),
        term_start=np.searchsorted(term_sum, np.arange(width + 1)),
        term_kind=np.ascontiguousarray(term_kind),
        term_number=by_kind[term_kind, term_sum],
        kind_counts=allocate(len(by_kind) * TILE * LANES, lanes),
        strip=allocate(TILE * width * stride, lanes),
        own_singles=allocate(width * stride, lanes),
        own_sums=allocate(width, lanes),
        leaf_gain=leaf_gain,
        stump_gain=stump_gain,
        later_gain=later_gain,
        tree_gain=tree_gain,
    )
