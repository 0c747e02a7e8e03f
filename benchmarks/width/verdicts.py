"""Timings beside a peer's, and the verdict on them."""

from dataclasses import dataclass

from benchmarks.harness import show, target


@dataclass(frozen=True)
class Timing:
    seconds: float
    peer_seconds: float | None = None
    remark: str = ""

    def __str__(self) -> str:
        ratio = "" if self.peer_seconds is None else f" ({self.peer_seconds / self.seconds:.3g}x)"
        return f"{self.seconds:.2g}{ratio} {self.remark}".rstrip()

    def is_slower(self, noise: float) -> bool:
        return self.peer_seconds is not None and self.seconds > max(
            1.1 * self.peer_seconds, self.peer_seconds + noise
        )


Timings = dict[str, dict[str, Timing | str]]  # by row, then column


def judge(title: str, timings: Timings, noise: float) -> None:
    """A gap under a tenth, or under `noise` seconds, cannot be told from other load on the machine."""
    rows = [{"case": case} | {job: str(cell) for job, cell in row.items()} for case, row in timings.items()]
    show(f"{title}: seconds, and how many times as fast as the peer", rows)
    slower = [
        f"{job} on {case}"
        for case, row in timings.items()
        for job, cell in row.items()
        if isinstance(cell, Timing) and cell.is_slower(noise)
    ]
    target(f"{title}: none slower than its peer" + f", but {'; '.join(slower)}" * bool(slower), not slower)
