"""ItOCT (Alès, Huré and Lambert): solve a small MILP on clusters of rows, split those it cuts, repeat."""

import logging
from dataclasses import replace
from typing import Any

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import Errors
from odt_cli.solvers.itoct.job import Job, first_target, guide_depth
from odt_cli.solvers.itoct.process import WorkerDied, messages
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.watch import Watch
from odt_cli.support.errors import InputError
from odt_cli.tree.flat import Tree


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    if options.min_support > 1:
        raise InputError("itoct cannot enforce a min-support above 1; use auto")
    target = first_target(problem, options)
    start = _greedy(problem, options.depth, watch)
    iterations: dict[int, dict[str, Any]] = {}
    ending = Ending(proved=watch.objective <= watch.lower_bound or 0 in (options.depth, problem.n_features))
    if not ending.proved and not watch.stopped:
        guide = None
        if options.partition == "tree":
            aside = Watch(watch.timeout)  # this tree is too deep to be offered
            aside.stop_flag = watch.stop_flag
            guide = _greedy(problem, guide_depth(options.depth, target), aside)
        plain = replace(problem, loss=Errors(tuple(range(problem.n_classes))))
        ending = _follow(Job(plain, options, start, target, guide), watch, iterations)
    settings = {name: getattr(options, name) for name in ("partition", "representatives", "split_rule")}
    return replace(ending, details={**settings, "iterations": list(iterations.values())})


def _greedy(problem: Problem, depth: int, watch: Watch) -> Tree:
    """CART's tree, pruned and offered. Like CART itself, it stops when the watch does."""
    with watch.paused():  # not at the top: the worker imports this package too, and needs no numba
        from odt_cli.solvers import greedy

    # A limit on the leaves, though never reached, drops the splits that gain nothing.
    greedy.search(problem, Options("cart", depth, max_leaves=2**depth), watch)
    assert watch.best
    return watch.best.build()


def _follow(job: Job, watch: Watch, iterations: dict[int, dict[str, Any]]) -> Ending:
    _offer(watch, watch.objective, job.start)
    inbox = messages(job, lambda: watch.stopped)
    try:
        for kind, content in inbox:
            if kind == "tree":
                loss, tree = content
                _offer(watch, loss, tree)
            elif kind == "bound":
                watch.raise_bound(content)
            elif kind == "iteration":
                iterations[content["iteration"]] = {**content, "seconds": round(watch.elapsed(), 6)}
            else:
                return content
    except WorkerDied as death:
        logging.getLogger("odt_cli").warning("itoct stops early with its best tree: %s", death)
        return Ending(budget_spent=True)
    finally:
        inbox.close()
    return Ending()


def _offer(watch: Watch, loss: float, tree: Tree) -> None:
    # So that Ctrl-C waits the moment that it takes to end the process and hand over the iterations.
    watch.offer(loss, lambda: tree, needs_search=True)
