"""What `odt fit` prints for people. All of it comes from the record and the model."""

from typing import Any

from odt_cli.cli.claim import claim
from odt_cli.solvers.result import Record
from odt_cli.support.escaping import one_line
from odt_cli.support.wording import counted
from odt_cli.tree.model import Model

_MOST_CLASSES = 20  # in a printed confusion matrix


def tree_and_training(model: Model, record: Record) -> str:
    errors = f"{counted(record['misclassified_rows'], 'error')} in {counted(record['rows'], 'row')}"
    if record["error"] != record["misclassified_rows"]:
        errors += f", {record['error']:.8g} by weight"
    lines = [
        f"Tree for {one_line(model.target)}, with {counted(model.n_leaves, 'leaf', 'leaves')}:",
        "",
        str(model),
        "",
        *_tuning(record),
        f"Training accuracy: {_percent(record['training_accuracy'])} ({errors})",
        claim(record),
    ]
    return "\n".join(lines)


def held_out(record: Record) -> str:
    """Empty if nothing was held out."""
    parts = []
    if test := record.get("test"):
        parts.append(_scores(f"Held out, {counted(test['rows'], 'test row')}", test, record["classes"]))
    if cv := record.get("cv"):
        parts.append(_scores(f"Held out, {cv['folds']}-fold cross-validation", cv, record["classes"]))
    return "\n".join(parts)


def _tuning(record: Record) -> list[str]:
    if not record.get("tuning"):
        return []
    chosen = f"depth {record['depth']} and leaf cost {record['leaf_cost']:g}"
    return [f"Tuned: {chosen}, the best of {counted(len(record['tuning']), 'setting')} in cross-validation"]


def _scores(title: str, ours: dict[str, Any], classes: list[Any]) -> str:
    both = {"this tree": ours, "CART": ours["cart"]}
    rows = [
        [title, *both],
        ["accuracy", *(_percent(score["accuracy"]) for score in both.values())],
        ["balanced accuracy", *(_percent(score["balanced_accuracy"]) for score in both.values())],
        ["leaves", *(f"{round(score['leaves'], 1):g}" for score in both.values())],
    ]
    if len(classes) > _MOST_CLASSES:
        return f"\n{_aligned(rows)}\n\nThe confusion matrices are too large to print; --json has them."
    names = [one_line(label) for label in classes]
    blocks = [_aligned(rows)]
    for name, score in both.items():
        counts = zip([*names, "(other)"], score["confusion"], strict=False)
        heading = [f"{name}: true \\ predicted", *names]
        blocks.append(
            _aligned([heading, *([true, *(f"{count:.8g}" for count in row)] for true, row in counts)])
        )
    return "\n" + "\n\n".join(blocks)


def _aligned(rows: list[list[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join(
            [row[0].ljust(first), *(cell.rjust(width) for cell, width in zip(row[1:], others, strict=True))]
        )
        for row in rows
    )


def _percent(share: float) -> str:
    """Only a perfect score shows as 100%."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"
