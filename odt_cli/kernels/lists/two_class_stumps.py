"""`score_stumps` for two classes of rows that weigh the same, with no minimum support.

On one side, let lead(t) be the rows of class 1 less those of class 0, up to threshold t. The best stump gets

    max( total(0) + max over t of lead(t),  total(1) - min over t of lead(t) )

rows right. The marks of class 0 are inverted first, so that one count of marks gives the lead on both sides:

    marked = class 1 on side 0 + class 0 on side 1
    lead on side 0 = marked - class 0 on both sides,    lead on side 1 = class 1 on both sides - marked
"""

from odt_cli.kernels.lists.error_sweep import PROBES, Tallies, count_marks, full, load, offer_stumps
from odt_cli.kernels.lists.list_node import ListNode
from odt_cli.kernels.lists.runs import BLOCK, first_block
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import lowest_bit
from odt_cli.kernels.machine.vectors import convert, maximum, minimum, popcount


@inline
def has_two_even_classes(node: ListNode) -> bool:
    return len(node.sums) == 2 and node.workspace.even_influence > 0 and node.rules.min_support == 1


@inline
def invert_negative_marks(node: ListNode) -> None:
    marks, members = node.workspace.marks, node.members
    for place in range(node.sums[0] // node.workspace.even_influence):
        marks[members[place]] = ~marks[members[place]]


@kernel
def score_two_class_stumps(node: ListNode, tallies: Tallies, feature: int) -> None:
    sweep, by_class = node.workspace.depth_two, tallies.class_weight_0
    passed, first, end = sweep.passed, node.start[feature], node.start[feature + 1]
    lead_0 = highest_0 = lowest_0 = highest_1 = lowest_1 = full(by_class, 0)
    lead = n_boundaries = 0  # of both sides together
    for number in range((end - first + BLOCK - 1) // BLOCK):
        block, begin = sweep.blocks[first_block(node, feature) + number], first + number * BLOCK
        size, boundaries, positives = min(BLOCK, end - begin), block.boundaries, block.positives
        if boundaries:
            marked = count_marks(node, node.rows[begin:end], size, True)
            # Counted from the start of the block, the leads fit in bytes.
            high_0 = high_1 = full(passed, -BLOCK)
            low_0 = low_1 = full(passed, BLOCK)
            n_boundaries += popcount(boundaries)
            while boundaries:
                place = lowest_bit(boundaries)
                n_positive = popcount(positives & (boundaries ^ (boundaries - 1)))
                boundaries &= boundaries - 1
                so_far = load(passed, place * PROBES)
                on_side_0, on_side_1 = so_far - (place + 1 - n_positive), n_positive - so_far
                high_0, low_0 = maximum(high_0, on_side_0), minimum(low_0, on_side_0)
                high_1, low_1 = maximum(high_1, on_side_1), minimum(low_1, on_side_1)
            highest_0 = maximum(highest_0, lead_0 + convert(high_0, by_class))
            lowest_0 = minimum(lowest_0, lead_0 + convert(low_0, by_class))
            highest_1 = maximum(highest_1, lead - lead_0 + convert(high_1, by_class))
            lowest_1 = minimum(lowest_1, lead - lead_0 + convert(low_1, by_class))
        else:
            marked = count_marks(node, node.rows[begin:end], size, False)
        n_positive = popcount(positives & ~(-1 << size))
        lead_0 += convert(marked - (size - n_positive), by_class)
        lead += 2 * n_positive - size
    negatives_0, positives_0 = load(by_class, 0), load(by_class, PROBES)
    negatives_1, positives_1 = tallies.class_total[0] - negatives_0, tallies.class_total[1] - positives_0
    offer_stumps(
        tallies,
        maximum(negatives_0 + highest_0, positives_0 - lowest_0),
        maximum(negatives_1 + highest_1, positives_1 - lowest_1),
    )
    node.rules.work += 20 + end - first + n_boundaries
