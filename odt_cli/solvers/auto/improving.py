"""Better trees without a proof."""

import numpy as np

from odt_cli.kernels.annealing import Chain, anneal
from odt_cli.kernels.branches import new_branch
from odt_cli.solvers.auto.crew import Crew
from odt_cli.solvers.options import Options
from odt_cli.tree.flat import LEAF

HOT = 1.0
COLD = 0.2
EXACT = 2


class Improver:
    def __init__(self, crew: Crew, options: Options) -> None:
        self.crew = crew
        self.random = np.random.default_rng(options.seed)
        self.chains: list[Chain] = []

    def run(self, work: int) -> None:
        crew = self.crew
        if crew.depth <= 3 or crew.best.max_leaves:
            return
        if not self.chains:
            for _ in crew.roots:
                tree, trial = (new_branch(crew.depth, len(crew.space.costs.row)) for _ in range(2))
                tree[:2] = 1, LEAF
                self.chains.append(
                    Chain(
                        tree=tree,
                        trial=trial,
                        costs=np.empty(len(tree), np.int64),
                        trial_costs=np.empty(len(tree), np.int64),
                        exact_depth=EXACT,
                        hot=HOT,
                        cold=COLD,
                        random=int(self.random.integers(1 << 62)),
                    )
                )
        crew.each(work, lambda thread: anneal(crew.roots[thread], self.chains[thread]))
