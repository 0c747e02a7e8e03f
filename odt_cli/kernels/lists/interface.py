"""What a node of sorted lists asks of its loss. `errors.py`, `outliers.py` and `sums.py` answer."""

from typing import Any

from odt_cli.kernels.losses.interface import KernelLoss
from odt_cli.kernels.machine.compiling import Generic
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.node import Node


@Generic
def purest_threshold(loss: KernelLoss, node: Node, feature: int) -> tuple[float, int]:
    """The lowest impurity among a feature's legal candidates and the first that has it, or `NO_CANDIDATE`."""


@Generic
def keep_heavy_enough(loss: KernelLoss, node: Node, interval: Any) -> None:
    """Narrow a new interval to the candidates that leave the minimum weight on both sides."""


@Generic
def is_heavy_enough(loss: KernelLoss, sums: Span) -> bool:
    """Whether a leaf has the minimum weight."""


@Generic
def start_probing(loss: KernelLoss, node: Node) -> None:
    """Prepare a node for `score_probes` with stumps."""


@Generic
def score_probes(loss: KernelLoss, node: Node, n_probes: int, stump_0: bool, stump_1: bool, cut: int) -> None:
    """Fill in each probe, given the rows' `marks` and which sides may have a stump.

    Bounds need be close only for the probes whose sides might cost less than `cut`. It may end early if stopped.
    """


@Generic
def confirm_probe(loss: KernelLoss, node: Node, lane: int, stump_0: bool, stump_1: bool) -> None:
    """Make exact a probe of the last round whose costs are only bounds."""


@Generic
def start_sifting(loss: KernelLoss, node: Node, cost: int) -> bool:
    """Prepare `sift`, if it would help to show that no tree of depth 2 costs less than that."""


@Generic
def sift(loss: KernelLoss, node: Node, stump_0: bool, stump_1: bool, cut: int) -> int:
    """Rule out intervals without dividing them, until some resist. Returns how many; they are on top of the stack."""
