"""Annealing runs on a prover's threads, each thread with a chain of its own."""

import numpy as np

from odt_cli.kernels.annealing import Chain, anneal
from odt_cli.kernels.branches import new_branch
from odt_cli.solvers.auto.prover import Prover
from odt_cli.solvers.spaces.bit_space import BitSpace
from odt_cli.tree.flat import Tree

# Temperatures, in rows. No one value suits all data, so each run draws its own.
_HOT = (0.5, 2.0)
_COLD = 0.2
_THOROUGH_SHARE = 0.25  # of runs, which solve the last three levels exactly instead of two


def anneal_from(prover: Prover, start: Tree, work: int, random: np.random.Generator) -> None:
    """One run of that much work a thread. Better trees go to `prover.best`."""
    space = prover.space
    assert isinstance(space, BitSpace)
    typical_row, chains = space.costs.typical_row, []
    for _ in prover.roots:
        tree, trial = (new_branch(prover.depth, 2 * max(start.n_nodes, space.costs.n_rows)) for _ in range(2))
        tokens = space.tokens_of(start)
        tree[0], tree[1 : 1 + len(tokens)] = len(tokens), tokens
        chain = Chain(
            tree=tree,
            trial=trial,
            costs=np.zeros(len(tree), np.int64),
            trial_costs=np.zeros(len(tree), np.int64),
            exact_depth=min(prover.depth - 1, 3 if random.random() < _THOROUGH_SHARE else 2),
            hot=typical_row * float(np.exp(random.uniform(*np.log(_HOT)))),
            cold=typical_row * _COLD,
            random=int(random.integers(1 << 62)),
        )
        chains.append(chain)
    prover.each(work, lambda thread: anneal(prover.roots[thread], chains[thread]))
