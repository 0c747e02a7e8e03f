"""Every threshold of real-valued columns, beside the two ConTree packages."""

from statistics import geometric_mean

from benchmarks.harness import ours, show, target, theirs
from benchmarks.inputs import files

_PATIENCE = 60  # a peer that is stopped counts as taking this long, which understates the ratio


def proofs() -> None:
    for depth, wanted in ((2, 4), (3, 2)) if (problems := files("numeric")) else ():
        rows = []
        for problem in problems:
            result = ours(problem, depth=depth, timeout=_PATIENCE)
            peer = theirs("pycontree", problem, depth=depth, timeout=_PATIENCE)
            if result.status != "optimal" or (result.error != peer.error and peer.seconds < _PATIENCE - 1):
                target(f"{problem.name}: {result.error} errors proved, as pycontree's {peer.error}", False)
            seconds = {
                "odt s": result.seconds,
                "pycontree s": peer.seconds,
                "ratio": peer.seconds / result.seconds,
            }
            rows.append({"dataset": problem.name, "errors": result.error, **seconds})
        show(f"Numeric proofs at depth {depth}", rows)
        mean = geometric_mean(row["ratio"] for row in rows)
        target(f"geometric mean ratio {mean:.1f}, at least {wanted}", mean >= wanted)


def anytime() -> None:
    rivals, rows = ("CART", "pycontree", "pytrees-contree"), []
    for problem in files("numeric"):
        for depth in (4, 5, 6):
            result = ours(problem, depth=depth, timeout=10)
            row = {"dataset": problem.name, "depth": depth, "odt": result.error, "status": result.status}
            row["CART"] = ours(problem, algo="cart", depth=depth).error
            rows.append(
                row | {peer: theirs(peer, problem, depth=depth, timeout=10).error for peer in rivals[1:]}
            )
    show("Numeric errors in 10 s", rows)
    target(
        "never more errors than a rival", all(row["odt"] <= row[rival] for row in rows for rival in rivals)
    )
