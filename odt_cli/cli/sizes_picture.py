"""The picture of held-out loss against leaves."""

import io
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from odt_cli.cli.fit_report import compared_sizes
from odt_cli.losses.names import LOSS_NAMES


def sizes_picture(record: Mapping[str, Any], kind: str) -> bytes:
    """The content of a `png`, `svg` or `pdf` file."""
    (trials, rung), chosen = compared_sizes(record), record["chosen"]
    leaves, losses = ([trial[key] for trial in trials] for key in ("leaves", "loss"))
    figure = Figure(figsize=(6, 4), layout="constrained")
    ax = figure.subplots()
    spreads = [trial["spread"] or 0 for trial in trials]
    ax.errorbar(
        leaves, losses, spreads, marker="o", capsize=3, label="mean and standard deviation of the folds"
    )
    ax.plot(leaves[rung], losses[rung], "o", markersize=14, fillstyle="none", label="chosen")
    ax.set(xscale="log", xlabel="leaves", ylabel=f"held-out {LOSS_NAMES[chosen['by']]} a row")
    ax.set_xticks(sorted(set(leaves)), [str(count) for count in sorted(set(leaves))])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.legend()
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=150)
    return file.getvalue()
