"""What the user asks for when odt chooses the size of the tree. Light to import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    tune: bool = False  # go on for as long as the time limit allows, while that helps
    max_depth: int | None = None
    may_smooth: bool = False  # no loss was named, so the Brier loss may take the place of errors
    leaves: int | None = None  # this size, in place of the one that does best on held-out rows
    scores_sizes: bool = False  # on held-out rows, even where the choice does not need that
