"""What a node of packed bits asks of its loss. `errors.py` and `sums.py` answer."""

from odt_cli.kernels.losses.interface import KernelLoss
from odt_cli.kernels.machine.compiling import Generic
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.node import Node


@Generic
def count(loss: KernelLoss, node: Node) -> None:
    """Fill `ones` for a node whose words are new, and whatever else is cheap to count with it."""


@Generic
def follow_rows(loss: KernelLoss, node: Node, staying: Span) -> None:
    """Give the child what the loss keeps for each row. `staying` has the child's rows among the node's words."""


@Generic
def weigh_sides(loss: KernelLoss, node: Node) -> None:
    """Make sure of `side_sums`, `side_influence` and `side_loss`."""


@Generic
def candidate_impurity(loss: KernelLoss, node: Node, candidate: int) -> float:
    """Lower is better for a greedy tree. The sides have been weighed."""


@Generic
def split_by_subtraction(loss: KernelLoss, node: Node, candidate: int, side: int) -> bool:
    """Make a child of depth 2 from the node's pair sums and those of the smaller side, if that pays."""


@Generic
def solve_depth_two(loss: KernelLoss, node: Node, leaves: int, lower: int, upper: int, branch: Span) -> int:
    """As `solve_shallow`."""


@Generic
def keep_stump_losses(loss: KernelLoss, node: Node) -> None:
    """Fill `stump_loss`, just after `solve_depth_two` has been through all pairs of tests."""
