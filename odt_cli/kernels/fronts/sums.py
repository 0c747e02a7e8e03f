"""The sums of some rows' numbers on the left of every test.

A column with few values is a set of *flags*, one bit for each threshold, which vectors add up 64 tests at a time.
Any other column is *ranked*: each row is added to the bin of its value, and running sums give every threshold.
Tests are numbered flags first. A node renumbers the ranked tests, to leave out the values that it does not have.
"""

from odt_cli.kernels.fronts.meter import Meter
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import LANES, full_tile, masker, store, where

FLAGS_A_WORD = 64
_as_mask = masker(FLAGS_A_WORD)

# The channels: the numbers that a row has.
INFLUENCE = 0  # its largest tilted cost; its least is 0
AMOUNT = 1  # what it adds to the second sum if it is given the rule's choice
GIVEN_LOSS = 2  # its loss in that case
GIVEN_TILTED = 3
WEIGHT = 4
ROWS = 5
OTHERS = 6  # for each other choice the tilted cost less GIVEN_TILTED; then for each the loss less GIVEN_LOSS


class Columns(Struct):
    meter: Meter
    numbers: Span  # channels x all rows
    n_all_rows: int
    flags: Span  # all rows x words; a bit is set if the row goes left
    n_flags: int
    n_words: int
    ranks: Span  # all rows x ranked columns: the first test that sends the row left
    n_ranked: int
    first_rank: Span  # of each ranked column, and one past the last
    stride: int  # between channels in a table of sums
    # The same for the node in hand:
    own_ranks: Span
    own_first_rank: Span
    own_test: Span  # by the test's number among all
    general_test: Span  # the inverse
    n_tests: int


@kernel
def renumber(columns: Columns, rows: Span, n_rows: int) -> None:
    """Make these rows the node in hand."""
    n_ranked, own_test, n_tests = columns.n_ranked, columns.own_test, columns.first_rank[0]
    clear(own_test, len(own_test))
    for at in range(n_rows):
        for cell in range(rows[at] * n_ranked, (rows[at] + 1) * n_ranked):
            own_test[columns.ranks[cell]] = 1
    for column in range(n_ranked):
        columns.own_first_rank[column] = n_tests
        for test in range(columns.first_rank[column], columns.first_rank[column + 1]):
            is_present = own_test[test]
            own_test[test], columns.general_test[n_tests] = n_tests, test
            n_tests += is_present
    columns.own_first_rank[n_ranked] = columns.n_tests = n_tests
    for at in range(n_rows):
        for cell in range(rows[at] * n_ranked, (rows[at] + 1) * n_ranked):
            columns.own_ranks[cell] = own_test[columns.ranks[cell]]
    columns.meter.work += len(own_test) + 2 * n_rows * n_ranked


@kernel
def add_up(columns: Columns, channel: int, rows: Span, n_rows: int, table: Span) -> None:
    """Fill one channel of a table of sums. Up to the next whole vector, further tests have nothing on their left."""
    numbers, sums = columns.numbers[channel * columns.n_all_rows :], table[channel * columns.stride :]
    flags, n_words, ranks, n_ranked = columns.flags, columns.n_words, columns.own_ranks, columns.n_ranked
    for word in range(n_words):
        total = full_tile(sums, 0)
        for at in range(n_rows):
            row = rows[at]
            total = where(_as_mask(flags[row * n_words + word]), total + numbers[row], total)
        store(sums, word * FLAGS_A_WORD, total)
    if n_ranked:
        first = n_words * FLAGS_A_WORD
        clear(sums[first:], padded_tests(columns) - first)
        for at in range(n_rows):
            row = rows[at]
            number = numbers[row]
            for cell in range(row * n_ranked, (row + 1) * n_ranked):
                sums[ranks[cell]] += number
        for column in range(n_ranked):
            running = 0
            for test in range(columns.own_first_rank[column], columns.own_first_rank[column + 1]):
                running += sums[test]
                sums[test] = running
    columns.meter.work += n_rows * (2 * n_words + n_ranked) + columns.n_tests


@kernel
def select(columns: Columns, test: int, column: int, left: bool, rows: Span, n_rows: int, into: Span) -> int:
    """Write the rows on one side of a test, and count them. `column` counts only for a ranked test."""
    count = 0
    if test < columns.n_flags:
        flags, n_words, bit = columns.flags[test // FLAGS_A_WORD :], columns.n_words, test % FLAGS_A_WORD
        for at in range(n_rows):
            into[count] = row = rows[at]
            count += (flags[row * n_words] >> bit & 1) == left  # a branch here could not be predicted
    else:
        ranks, n_ranked = columns.own_ranks[column:], columns.n_ranked
        for at in range(n_rows):
            into[count] = row = rows[at]
            count += (ranks[row * n_ranked] <= test) == left
    columns.meter.work += n_rows
    return count


@inline
def padded_tests(columns: Columns) -> int:
    return -(-columns.n_tests // LANES) * LANES
