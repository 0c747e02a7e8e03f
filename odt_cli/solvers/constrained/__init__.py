"""The search under a rule, and for F1. docs/constraints.md explains the method."""

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.watch import Watch


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    with watch.paused():  # imported late, so that `supported` can be read without loading the compiler
        from odt_cli.solvers.constrained.best_f1 import BestF1
        from odt_cli.solvers.constrained.under_rule import UnderRule
    return (BestF1 if problem.rule is None else UnderRule)(problem, options, watch).search()
