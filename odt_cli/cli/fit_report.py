"""What `odt fit` prints for people. All of it comes from the record and the model."""

from collections.abc import Mapping
from typing import Any

from odt_cli.cli.claim import claim, rule_outcome
from odt_cli.losses.names import LOSS_NAMES
from odt_cli.solvers.result import Record
from odt_cli.support.escaping import one_line
from odt_cli.support.wording import counted
from odt_cli.tree.model import Model

Scores = dict[str, Any]

_MOST_CLASSES = 20  # in a printed confusion matrix
_SHARES = ("accuracy", "balanced_accuracy", "recall", "precision", "rule")
_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "recall": "recall of {}",
    "precision": "precision of {}",
    "f1": "F1 of {}",
    "auc": "AUC",
    "brier": "Brier",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R2",
    "reward": "mean reward",
}


def tree_and_training(model: Model, record: Record) -> str:
    lines = [
        f"Tree for {one_line(model.target)}, with {counted(model.n_leaves, 'leaf', 'leaves')}:",
        "",
        str(model),
        "",
        *_choice(record),
        _trivial(record),
        _training(record),
        *rule_outcome(record),
        claim(record),
        *_giveaway(record),
    ]
    return "\n".join(lines)


def compared_sizes(record: Mapping[str, Any]) -> tuple[list[Scores], int]:
    """The held-out scores of trees that were fitted as this one was, and its position among them."""
    chosen = record.get("chosen", {})
    if taught := chosen.get("taught"):
        return taught.get("sizes", []), taught.get("rung", 0)
    return record.get("tuning", []), chosen.get("rung", 0)


def sizes(record: Record) -> str:
    """The held-out score of each size that was tried."""
    trials, chosen_rung = compared_sizes(record)
    if not trials:
        return "\nNo sizes were compared on held-out rows."
    chosen, has_classes = record["chosen"], trials[0]["error_rate"] is not None
    headers = ["leaves", "depth limit", "leaf cost", f"{LOSS_NAMES[chosen['by']]} a row"]
    rows = []
    for rung, trial in enumerate(trials):
        row = [str(trial["leaves"]), str(trial["depth"]), f"{trial['leaf_cost']:g}"]
        row.append(_with_spread("loss", trial["loss"], trial["spread"]))
        if has_classes:
            row.append(_percent(1 - trial["error_rate"]))
        rows.append([*row, "<- chosen" if rung == chosen_rung else ""])
    table = _table([*headers, "accuracy", ""] if has_classes else [*headers, ""], rows, first="right")
    return (
        f"\nHeld-out score by size, in {counted(chosen['folds'], 'fold')}; --leaves N takes another\n{table}"
    )


def held_out(record: Record) -> str:
    """Empty if nothing was held out."""
    parts = []
    if test := record.get("test"):
        parts.append(
            _scores(f"Held out, {counted(test['rows'], 'test row')}", "standard error", test, record)
        )
    if cv := record.get("cv"):
        by = "".join(f" by {one_line(cv[kind])}" for kind in ("group", "time") if kind in cv)
        title = f"Held out, {cv['folds']}-fold cross-validation{by}"
        parts.append(_scores(title, "standard deviation over the folds", cv, record))
    return "\n".join(parts)


def _choice(record: Record) -> list[str]:
    chosen = record.get("chosen")
    if not chosen:
        return []
    taught = chosen.get("taught")
    if chosen["asked_leaves"]:
        how = f"for at most {counted(chosen['asked_leaves'], 'leaf', 'leaves')}"
    elif taught:
        how = "for new rows"
    elif chosen["folds"]:
        how = f"from {counted(len(record['tuning']), 'size')} by cross-validation"
    else:
        how = "without cross-validation, for lack of rows"
    what = [LOSS_NAMES[record["loss"]], f"depth up to {record['depth']}"]
    if record["leaf_cost"]:
        what.append(f"leaf cost {record['leaf_cost']:g}")
    if record["max_leaves"]:
        what.append(f"at most {counted(record['max_leaves'], 'leaf', 'leaves')}")
    if chosen["prior_rows"] and record["leaves"] > 1:
        what.append(f"leaves then drawn towards their parents by {chosen['prior_rows']:g} rows' worth")
    if taught:
        what.append(f"taught by forests on these rows and {taught['made_up_rows']:,} made-up ones")
    return [f"Chosen {how}: {', '.join(what)}", *(f"  Not tried: {one}" for one in chosen["untried"])]


def _training(record: Record) -> str:
    rows, scores = counted(record["rows"], "row"), record["training"]
    wrong, accuracy = record["misclassified_rows"], record["training_accuracy"]
    if wrong is None or accuracy is None:
        return f"Training {_headline(record, scores)} ({rows})"
    errors = f"{counted(wrong, 'error')} in {rows}"
    if record["error"] != wrong:
        errors += f", {record['error']:.8g} by weight"
    return f"Training accuracy: {_percent(accuracy)} ({errors}){_aim(record, scores)}"


def _trivial(record: Record) -> str:
    scores = record["trivial"]
    guess = one_line(scores["prediction"]) if record["classes"] else _shown("", scores["prediction"])
    verb = "choosing" if "reward" in scores else "guessing"
    if "accuracy" in scores:
        return f"Always {verb} {guess} has accuracy {_percent(scores['accuracy'])}{_aim(record, scores)}"
    name = "reward" if "reward" in scores else "rmse"
    return f"Always {verb} {guess} has {_NAMES[name]} {_shown(name, scores[name])}"


def _headline(record: Record, scores: Scores) -> str:
    if "reward" in scores:
        return f"mean reward: {_shown('reward', scores['reward'])}"
    return f"RMSE: {_shown('rmse', scores['rmse'])}, R2: {_shown('r2', scores['r2'])}"


def _aim(record: Record, scores: Scores) -> str:
    """The measure that the user asked for, where accuracy is not it."""
    if record["loss"] == "f1":
        return f", F1 of {one_line(record['positive'])} {_shown('f1', scores['f1'])}"
    if record["has_class_weights"]:
        return f", balanced accuracy {_percent(scores['balanced_accuracy'])}"
    if record["loss"] == "cost":
        return f", cost {_shown('loss', scores['loss'])} a row"
    return ""


def _giveaway(record: Record) -> list[str]:
    found = record.get("giveaway")
    if not found:
        return []
    column, loss = one_line(found["column"]), "errors" if record["classes"] else "squared error"
    return [
        f"Remark: {column} alone saves {_percent(found['saved'])} of the trivial guess's {loss}. If it is only "
        f"known once {one_line(record['target'])} is, leave it out with --ignore"
    ]


def _scores(title: str, spread: str, ours: Scores, record: Record) -> str:
    trees = {"this tree": ours, "CART": ours["cart"], "trivial guess": ours["trivial"]}
    rows = [
        [label, *(_with_spread(name, one[name], one["spread"].get(name)) for one in trees.values())]
        for name, label in _labels(record).items()
        if name in ours
    ]
    rows.append(["leaves", *(f"{round(one['leaves'], 1):g}" for one in trees.values())])
    remarks = [f"+/- is the {spread}."]
    if "rule" in ours:
        remarks.append("The rule is kept on the training rows only, and CART does not know of it.")
    blocks = ["\n".join([_table([title, *trees], rows), *remarks])]
    if len(record["classes"]) > _MOST_CLASSES and "confusion" in ours:
        blocks.append("The confusion matrices are too large to print; --json has them.")
    elif "confusion" in ours:
        blocks += [_confusion(name, trees[name]["confusion"], record["classes"]) for name in list(trees)[:2]]
    return "\n" + "\n\n".join(blocks)


def _labels(record: Record) -> dict[str, str]:
    loss = LOSS_NAMES[record["loss"]] + ("" if record["loss"] == "f1" else " a row")
    labels = {"loss": f"minimised: {'weighted ' if record['has_class_weights'] else ''}{loss}"}
    if "rule" in record:
        labels["rule"] = f"rule: {one_line(record['rule']['words'])}"
    if record["positive"] is None:
        # The mean recall of the classes is the balanced accuracy.
        names = {name: label for name, label in _NAMES.items() if name != "recall"}
        return labels | names | {"precision": "mean precision"}
    return labels | {name: label.format(one_line(record["positive"])) for name, label in _NAMES.items()}


def _confusion(tree: str, matrix: list[list[float]], classes: list[Any]) -> str:
    names = [one_line(label) for label in classes]
    counts = zip([*names, "(other)"], matrix, strict=False)
    rows = [[true, *(f"{count:.8g}" for count in row)] for true, row in counts]
    return _table([f"{tree}: true \\ predicted", *names], rows)


def _table(headers: list[str], rows: list[list[str]], first: str = "left") -> str:
    from tabulate import tabulate

    alignment = (first, *["right"] * (len(headers) - 1))
    return tabulate(rows, headers, tablefmt="plain", colalign=alignment, disable_numparse=True)


def _with_spread(name: str, value: float | None, spread: float | None) -> str:
    if value is None or spread is None:
        return _shown(name, value)
    if name in _SHARES:
        return f"{_shown(name, value)} +/- {100 * spread:.1f}"
    shown = f"{spread:.3f}" if name in ("f1", "auc", "brier", "r2") else f"{float(f'{spread:.2g}'):g}"
    return f"{_shown(name, value)} +/- {shown}"


def _shown(name: str, value: float | None) -> str:
    if value is None:
        return "infinite" if name == "loss" else "undefined"
    if name in _SHARES:
        return _percent(value)
    if name in ("f1", "auc", "brier", "r2"):
        return f"{min(value, 0.999) if value < 1 else value:.3f}"
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


def _percent(share: float) -> str:
    """Only a perfect score shows as 100%."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"
