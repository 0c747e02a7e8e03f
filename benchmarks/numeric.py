"""Every threshold of real-valued columns, beside the two ConTree packages."""

from statistics import geometric_mean

from benchmarks.harness import headline, ours, show, target, theirs
from benchmarks.inputs import files

_PATIENCE = 60  # a peer that is stopped counts as taking this long, which understates the ratio
_DEPTH_4_LIMIT = 30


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
                "times as fast": peer.seconds / result.seconds,
            }
            rows.append({"dataset": problem.name, "errors": result.error, **seconds})
        show(f"Numeric proofs at depth {depth}", rows)
        mean = geometric_mean(row["times as fast"] for row in rows)
        target(f"{mean:.1f} times as fast, and at least {wanted}", mean >= wanted)
        if depth == 3:
            headline("Proof at depth 3, every threshold", "pycontree", f"{mean:.0f} times as fast")


def depth_4() -> None:
    rows = []
    for problem in files("numeric"):
        result = ours(problem, depth=4, timeout=_DEPTH_4_LIMIT)
        rows.append(
            {"dataset": problem.name, "errors": result.error, "status": result.status, "s": result.seconds}
        )
    show(f"Depth 4, with {_DEPTH_4_LIMIT} s", rows)
    proved = [row for row in rows if row["status"] == "optimal"]
    target("all but fault are proved", all(row in proved or row["dataset"] == "fault" for row in rows))
    if proved:
        longest = max(row["s"] for row in proved)
        headline(
            "Proof at depth 4, every threshold",
            "",
            f"{len(proved)} of {len(rows)} tables, in up to {longest:.0f} s",
        )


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
