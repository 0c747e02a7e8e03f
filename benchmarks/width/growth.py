"""Reading, encoding and predicting must grow in proportion to the table, in time and in memory."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import fastest, odt, show, target
from benchmarks.width.families import SCALES, numbers, shapes
from odt_cli import OptimalTreeClassifier
from odt_cli.fitting.encoding import encode
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.reading import table_in
from odt_cli.fitting.roles import Roles
from odt_cli.tables.files import read_sheet
from odt_cli.tables.sheet import Reading

_MOST = 20  # for ten times the size: sorting, and outgrowing the processor's caches, cost up to twice as much
_LARGER = 5  # than the tables of the section `reading`


def linear() -> None:
    rows, steep = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        idle = _costs(numbers(100, 8), folder)
        for shape in shapes(1):
            costs = []
            for scale in SCALES:
                table = shapes(_LARGER * scale)[shape]
                costs.append(
                    {
                        job: cost - idle[job] * job.endswith("MB")
                        for job, cost in _costs(table, folder).items()
                    }
                )
                rows.append({"table": "{}, {:,} x {:,}".format(shape, *table.shape), **costs[-1]})
            growth = {job: costs[1][job] / costs[0][job] for job in idle}
            rows.append({"table": f"{shape}: growth", **growth})
            steep += [f"{job} on the {shape} table" for job in idle if growth[job] > _MOST]
    show("Seconds, and peak memory beyond start-up", rows)
    target(f"at most {_MOST} times as much" + f", but {'; '.join(steep)}" * bool(steep), not steep)


def _costs(frame: pd.DataFrame, folder: Path) -> dict[str, float]:
    path, model = folder / "table.csv", folder / "model.json"
    frame.to_csv(path, index=False)
    table = table_in(read_sheet(path, Reading()), Roles(), Goal())
    X = frame.drop(columns="label")
    tree = OptimalTreeClassifier(5, algorithm="cart").fit(X[:10_000], frame["label"][:10_000])
    return {
        "read s": fastest(lambda: table_in(read_sheet(path, Reading()), Roles(), Goal())),
        "encode s": fastest(lambda: encode(table)),
        "predict s": fastest(lambda: tree.predict(X)),
        # A stump takes next to no search.
        "odt fit MB": odt("fit", path, "--algo", "cart", "--depth", "1", "-o", model).peak / 1e6,
        "odt predict MB": odt("predict", model, path, "--proba").peak / 1e6,
    }
