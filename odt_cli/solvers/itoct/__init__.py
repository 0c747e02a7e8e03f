"""ItOCT (Alès, Huré and Lambert): solve a small MILP on clusters of rows, split those it cuts, repeat.

The loop runs in a process of its own. HiGHS looks at its clock and its interrupt flag only between steps that
can take many seconds, and the clustering libraries never do, but a process can be ended at once.
"""

import logging
from dataclasses import replace
from typing import Any

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import Errors
from odt_cli.solvers.floor import floor
from odt_cli.solvers.itoct.job import Job, News, first_target, guide_depth
from odt_cli.solvers.itoct.refitting import labelled, true_loss
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.watch import Watch
from odt_cli.support.errors import OptionError
from odt_cli.support.worker import ONE_THREAD, Worker, WorkerDied, WorkerStopped
from odt_cli.tree.flat import Tree

_SETTINGS = ("loop", "partition", "representatives", "split_rule")  # named in the record


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    if options.min_support > 1:
        raise OptionError("min_support", "above 1 cannot be enforced by itoct; use auto")
    with watch.paused():  # not at the top: the worker imports this package too, and needs no numba
        from odt_cli.solvers.greedy import greedy_tree

    # The user's labels may be of any type, which the worker might not be able to import.
    problem = replace(problem, loss=Errors(tuple(range(problem.n_classes))))
    target = first_target(problem, options)
    start = labelled(problem, greedy_tree(problem, options.depth, watch.stop_flag))
    _offer(watch, true_loss(problem, start), start)
    if not watch.stopped:
        watch.raise_bound(floor(problem))
    iterations: dict[int, dict[str, Any]] = {}
    ending = Ending(proved=watch.objective <= watch.lower_bound or 0 in (options.depth, problem.n_features))
    if not ending.proved and not watch.stopped:
        guide = None
        if options.partition == "tree":
            guide = greedy_tree(problem, guide_depth(options.depth, target), watch.stop_flag)
        ending = _follow(Job(problem, options, start, watch.lower_bound, target, guide), watch, iterations)
    settings = {name: getattr(options, name) for name in _SETTINGS}
    return replace(ending, details={**settings, **ending.details, "iterations": list(iterations.values())})


def _follow(job: Job, watch: Watch, iterations: dict[int, dict[str, Any]]) -> Ending:
    """Run the loop in its process, and pass on what it tells."""

    def listen(news: News) -> None:
        kind, content = news
        if kind == "tree":
            _offer(watch, *content)
        elif kind == "bound":
            watch.raise_bound(content)
        else:
            iterations[content["iteration"]] = {**content, "seconds": round(watch.elapsed(), 6)}

    with Worker(ONE_THREAD, quiet=True) as worker:
        worker.start("odt_cli.solvers.itoct.loop:iterate", job)
        try:
            return worker.wait(lambda: watch.stopped, listen)
        except WorkerStopped:
            return Ending()
        except WorkerDied as death:
            failure = f"its process ended ({death})"
            logging.getLogger("odt_cli").warning("itoct stops early with its best tree: %s", failure)
            return Ending(budget_spent=True, details={"failure": failure})


def _offer(watch: Watch, loss: float, tree: Tree) -> None:
    # So that Ctrl-C waits the moment that it takes to end the process and hand over the iterations.
    watch.offer(loss, lambda: tree, needs_search=True)
