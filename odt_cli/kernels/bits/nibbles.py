"""Counting a table of balances where the processor has AVX2 but no popcount for vectors.

A *nibble* is four rows of one candidate. For a given nibble a, popcount(a & b) is a table of 16 bytes, and one
instruction looks up a vector of nibbles b in it. The counts add up in bytes, and are widened once for 224 rows.

A *step* is eight rows. For each step, `nibbles` has the low nibbles of `LANES` candidates, then their high ones, then
those of the next candidates. `table_starts` has for each candidate the place of its two tables in `tables`.
"""

import numpy as np

from odt_cli.kernels.bits.bit_node import WORD, BitNode
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.shuffles import byte_planes, look_up
from odt_cli.kernels.machine.spans import Span, copy_of
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import (
    LANES,
    TILE,
    Vector,
    convert,
    full_tile,
    load,
    load_tile,
    load_two,
    part,
    store,
)

WIDTH = 2 * LANES  # candidates that are looked up together
_STEP = 8
_STEPS_A_WORD = WORD // _STEP
WORDS_AT_ONCE = 7  # a step moves a byte by at most 4, and 7 * 4 * 4 is within its range
_STEPS_AT_ONCE = WORDS_AT_ONCE * _STEPS_A_WORD


def _tables() -> np.ndarray:
    """For each byte, a table for its low nibble and one for its high one."""
    popcounts = np.array([nibble.bit_count() for nibble in range(16)], np.int8)
    both_nibbles = np.arange(256)[:, None] >> [0, 4] & 15
    return copy_of(popcounts[both_nibbles[..., None] & np.arange(16)].reshape(-1))


TABLES = _tables()


def n_table_starts(stride: int) -> int:
    """There are twice as many nibbles."""
    return (stride + LANES) * _STEPS_AT_ONCE


@inline
def count_by_nibbles(node: BitNode, table: Span, first: int, end: int, weight: int, adds: bool) -> None:
    """See balance_table.py."""
    stride, n_candidates = node.workspace.stride, node.n_candidates
    n_steps, n_adding = _cut_into_nibbles(node, first, end)
    for band in range(0, n_candidates, WIDTH):
        for few in range(band, n_candidates, TILE):
            tiles = _look_up_steps(node, band, few, n_adding, n_steps)
            strip = table[band * stride + few * LANES :]
            _widen(tiles[0], strip, stride, weight, adds)
            _widen(tiles[1], strip[LANES:], stride, weight, adds)
            _widen(tiles[2], strip[2 * LANES :], stride, weight, adds)
            _widen(tiles[3], strip[3 * LANES :], stride, weight, adds)


@kernel
def _cut_into_nibbles(node: BitNode, first: int, end: int) -> tuple[int, int]:
    """For these words. Returns the number of steps, and how many of them are of class 0; those come first."""
    scratch, stride = node.workspace.depth_two, node.workspace.stride
    n_steps = n_adding = 0
    for word in range(first, end):
        for block in range(0, node.n_candidates, LANES):
            planes, at = byte_planes(load(node.words, word * stride + block)), _place(block, n_steps)
            _keep_step(scratch, at, part(planes, 0))
            _keep_step(scratch, at + WIDTH, part(planes, 1))
            _keep_step(scratch, at + 2 * WIDTH, part(planes, 2))
            _keep_step(scratch, at + 3 * WIDTH, part(planes, 3))
        group = 0 if word < node.group_start[1] else 1
        rows_left = node.group_rows[group] - WORD * (word - node.group_start[group])
        n_steps += min(_STEPS_A_WORD, (rows_left + _STEP - 1) // _STEP)  # the next word overwrites empty ones
        if group == 0:
            n_adding = n_steps
    return n_steps, n_adding


@inline
def _place(candidate: int, step: int) -> int:
    """In `table_starts`. A band's steps lie together."""
    return (candidate & -WIDTH) * _STEPS_AT_ONCE + step * WIDTH + (candidate & WIDTH - 1)


@inline
def _keep_step(scratch: Struct, at: int, rows: Vector) -> None:
    store(scratch.nibbles, 2 * at, rows & 15)
    store(scratch.nibbles, 2 * at + LANES, rows >> 4)
    store(scratch.table_starts, at, (convert(rows, scratch.table_starts) & 255) * (2 * LANES))


@inline
def _look_up_steps(
    node: BitNode, band: int, few: int, n_adding: int, n_steps: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """The balances of a band against each of `TILE` candidates, in bytes that lie like `nibbles`."""
    scratch = node.workspace.depth_two
    nibbles, starts = scratch.nibbles[2 * _place(band, 0) :], scratch.table_starts[_place(few, 0) :]
    first = second = third = fourth = full_tile(nibbles, 0)
    at = 0
    while at < n_adding * WIDTH:
        counts = _look_up_step(scratch.tables, nibbles, starts, at)
        first, second, third, fourth = (
            first + counts[0],
            second + counts[1],
            third + counts[2],
            fourth + counts[3],
        )
        at += WIDTH
    while at < n_steps * WIDTH:
        counts = _look_up_step(scratch.tables, nibbles, starts, at)
        first, second, third, fourth = (
            first - counts[0],
            second - counts[1],
            third - counts[2],
            fourth - counts[3],
        )
        at += WIDTH
    return first, second, third, fourth


@inline
def _look_up_step(
    tables: Span, nibbles: Span, starts: Span, at: int
) -> tuple[Vector, Vector, Vector, Vector]:
    band = load_tile(nibbles, 2 * at)
    return (
        look_up(load_two(tables, starts[at]), band),
        look_up(load_two(tables, starts[at + 1]), band),
        look_up(load_two(tables, starts[at + 2]), band),
        look_up(load_two(tables, starts[at + 3]), band),
    )


@inline
def _widen(tile: Vector, strip: Span, stride: int, weight: int, adds: bool) -> None:
    """Put the band's balances against one candidate into this strip and the next, or add them to what is there."""
    first = (convert(part(tile, 0), strip) + convert(part(tile, 1), strip)) * weight
    second = (convert(part(tile, 2), strip) + convert(part(tile, 3), strip)) * weight
    if adds:
        first, second = first + load(strip, 0), second + load(strip, LANES * stride)
    store(strip, 0, first)
    store(strip, LANES * stride, second)
