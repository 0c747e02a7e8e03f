"""Timings beside a peer's, and the verdict on them."""

import re
from dataclasses import dataclass

from benchmarks.harness import note, show, target
from benchmarks.pages import figure

_START_UP_NOISE = 0.2  # seconds


@dataclass(frozen=True)
class Timing:
    seconds: float
    peer_seconds: float | None = None
    remark: str = ""
    is_process: bool = False

    def __str__(self) -> str:
        ratio = "" if self.peer_seconds is None else f" ({figure(self.peer_seconds / self.seconds)}x)"
        return f"{self.seconds:.2g}{ratio} {self.remark}".rstrip()

    def is_slower(self, noise: float, factor: float = 1.1) -> bool:
        peer, noise = self.peer_seconds, _START_UP_NOISE if self.is_process else noise
        return peer is not None and self.seconds > max(factor * peer, peer + noise)


Timings = dict[str, dict[str, Timing | str]]  # by row, then column


def judge(title: str, timings: Timings, noise: float = 0.0, known: dict[str, float] | None = None) -> None:
    """A gap under a tenth, or under `noise` seconds, cannot be told from other load on the machine.

    `known` has the gaps that docs/performance.md explains: a pattern for `JOB on CASE`, and how many times as
    long as the peer it may take.
    """
    rows = [{"case": case} | {job: str(cell) for job, cell in row.items()} for case, row in timings.items()]
    show(f"{title}: seconds, and how many times as fast as the peer", rows)
    cells = {f"{job} on {case}": cell for case, row in timings.items() for job, cell in row.items()}
    slower = {
        name: cell for name, cell in cells.items() if isinstance(cell, Timing) and cell.is_slower(noise)
    }
    unexplained = [
        name
        for name, cell in slower.items()
        if all(
            cell.is_slower(noise, most) for pattern, most in (known or {}).items() if re.search(pattern, name)
        )
    ]
    note(f"- {len(slower) - len(unexplained)} are slower than the peer, by no more than the docs say")
    target("no other is slower" + f", but {'; '.join(unexplained)}" * bool(unexplained), not unexplained)
