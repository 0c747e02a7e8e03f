"""The colours that pictures and DOT share."""

from odt_cli.losses.statistics.base import Description

# Light enough for black text at full strength.
_HUES = (
    *("#6baed6", "#fda440", "#8cc95e", "#f5817f", "#b696cf"),
    *("#f2e35a", "#5fc4b2", "#f5a3d0", "#b5b5b5", "#cfa568"),
)
_OTHERS = "#e8e8e8"
_PALEST = 0.12  # of the full strength, so that the least sure leaf still shows its hue


def bar_colour(hue: int | None) -> str:
    """None stands for all the hues that are too rare to draw."""
    return _OTHERS if hue is None else _HUES[hue % len(_HUES)]


def leaf_colour(leaf: Description) -> str:
    """The less sure the leaf, the nearer to white."""
    strength = _PALEST + (1 - _PALEST) * min(1.0, leaf.sureness)
    channels = bytes.fromhex(bar_colour(leaf.hue).removeprefix("#"))
    return "#" + bytes(round(255 - strength * (255 - channel)) for channel in channels).hex()
