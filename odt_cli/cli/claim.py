"""What a record proves, in words. It never says more than the search covered."""

from odt_cli.losses.names import LOSS_NAMES
from odt_cli.solvers.options import MAX_DEPTH
from odt_cli.solvers.result import Record
from odt_cli.support.escaping import one_line
from odt_cli.support.wording import counted, listed

_ENDINGS = {
    "timeout": "the time limit ended the search",
    "interrupted": "the search was interrupted",
    "budget": "the search used up its budget",
    "heuristic": "the search ended without a proof",
}


def claim(record: Record) -> str:
    """The status line of a fit. Any limit on what it covers is on the same line, so it cannot be quoted without."""
    sentences = [_proved(record), *reservations(record)]
    return one_line(f"Status: {record['status']} ({record['seconds']:.2f} s): {'. '.join(sentences)}")


def reservations(record: Record) -> list[str]:
    """Which tests the search did not have."""
    lines = []
    if tried := record.get("thresholds"):
        lines.append(f"{record['algo']} tries {tried}; auto tries every threshold")
    # A bound that only counts one leaf holds whatever the tests.
    if record.get("uncovered") and record["lower_bound"] > record.get("leaf_cost", 0):
        columns = listed(record["uncovered"], most=len(record["uncovered"]))
        lines.append(f"This covers only some groupings of the categories of {columns}; others may do better")
    return list(map(one_line, lines))


def rule_outcome(record: Record) -> list[str]:
    """The rule's measure on the training rows, and what the rule cost."""
    rule = record.get("rule")
    if rule is None or rule["measure"] is None:
        return []
    line = f"Rule: {rule['words']}. This tree has {rule['measure'] * 100:.6g}%"
    if "free_objective" in record:
        free = "the best tree" if record.get("free_status") == "optimal" else "the best tree found"
        line += f"; it costs {record['objective']:.8g}, and {free} without the rule {record['free_objective']:.8g}"
    return [one_line(line)]


def _proved(record: Record) -> str:
    trees, objective, bound = _trees(record), record["objective"], record["lower_bound"]
    counts_errors = (
        record["loss"] == "errors" and not record.get("leaf_cost") and objective == record["error"]
    )
    # Where odt chose the objective, the user has no figure to compare it with, nor use for a far bound.
    was_chosen = "chosen" in record
    cost = f"{objective:.{5 if was_chosen else 8}g}{_unit(record)}"
    if record["status"] == "optimal":
        if counts_errors:
            return f"{trees} makes fewer errors"
        return f"{trees} costs less than {cost}"
    ending = _ENDINGS[record["status"]]
    if record["status"] == "heuristic" and "taught" in record.get("chosen", {}):
        ending = "the search followed the forests, and not the training rows alone"
    if was_chosen and bound < objective / 2:
        return f"{ending}; this tree is not proved optimal, and costs {cost}"
    if not counts_errors:
        ending += f"; this tree costs {cost}"
        return f"{ending}, and {trees} costs less than {bound:.8g}" if bound else ending
    return f"{ending}; {trees} makes fewer than {bound:.8g} errors" if bound else ending


def _trees(record: Record) -> str:
    depth, most_leaves = record["depth"], record.get("max_leaves")
    trees = "no tree of " + (f"any depth up to {depth}" if depth == MAX_DEPTH else f"depth {depth} or less")
    limits = []
    if most_leaves:
        limits.append(f"at most {counted(most_leaves, 'leaf', 'leaves')}")
    if record.get("min_support", 1) > 1:
        limits.append(f"at least {record['min_support']} rows a leaf")
    if "min_leaf_share" in record:
        limits.append(f"at least {record['min_leaf_share'] * 100:.10g}% of the weight a leaf")
    if limits:
        trees += f" with {' and '.join(limits)}"
    if "rule" in record:
        trees += f" that keeps the {record['rule']['words']}"
    return trees


def _unit(record: Record) -> str:
    loss = LOSS_NAMES[record["loss"]]
    if record.get("leaf_cost"):
        return f" ({loss}, plus {record['leaf_cost']:.8g} a leaf)"
    return "" if record["loss"] in ("errors", "cost") else f" ({loss})"
