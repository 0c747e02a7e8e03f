"""Draw an outline with matplotlib: on given Axes, or as a PNG or SVG file of the right size."""

import io
import math
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, Rectangle
from matplotlib.textpath import text_to_path

from odt_cli.support.errors import InputError
from odt_cli.tree.show.colours import bar_colour, leaf_colour
from odt_cli.tree.show.outline import Outline
from odt_cli.tree.show.wrapping import wrapped

MAX_LEAVES = 1024
_NOTEBOOK_LEAVES = 64  # more could not be read at the width of a page

# Lengths are in points, at the natural size.
_FONT = 10.0
_LINE = 1.25 * _FONT
_PAD = 5.0
_GAP = 10.0
_BAR = 6.0  # the height of the bar that shows an inner node's mix
_WRAP = 24  # characters
_MOST_LINES = 8  # of one text
_PIXELS = 40_000_000


@dataclass
class _Box:
    """A node, and above it the label of the branch that leads to it."""

    node: Outline
    branch: list[str]
    heading: list[str]
    details: list[str]
    children: list["_Box"]
    x: float = 0.0  # of the centre, from the parent's centre until the layout is finished
    y: float = 0.0  # of the top, downwards

    @property
    def width(self) -> float:
        return max(_width(self.heading, "bold"), _width(self.details, "normal")) + 2 * _PAD

    @property
    def has_bar(self) -> bool:
        return bool(self.children and self.node.description.mix)

    @property
    def height(self) -> float:
        bar = _BAR + _PAD if self.has_bar else 0.0
        return (len(self.heading) + len(self.details)) * _LINE + 2 * _PAD + bar


def draw(outline: Outline, ax: Axes) -> None:
    """Fill `ax` with the tree. Text shrinks if the Axes are smaller than `natural_size`."""
    boxes, width, height = _layout(outline)
    frame = ax.get_window_extent()
    scale = min(1.0, 72 / ax.figure.dpi * min(frame.width / width, frame.height / height))
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    # Boxes and letters keep their proportions when the Axes stretch the layout.
    across, down = (
        scale * ax.figure.dpi / 72 * ratio for ratio in (width / frame.width, height / frame.height)
    )
    edges = []
    for box in boxes:
        _draw_box(ax, box, scale, across, down)
        for child in box.children:
            fork = child.y - (max(len(other.branch) for other in box.children) * _LINE + 2 * _PAD) * down
            edges.append([(box.x, box.y), (box.x, fork), (child.x, fork), (child.x, child.y)])
    ax.add_collection(LineCollection(edges, colors="#666666", linewidths=scale, zorder=1), autolim=False)


def natural_size(outline: Outline) -> tuple[float, float]:
    """Width and height in inches at which the text is full size."""
    _, width, height = _layout(outline)
    return width / 72, height / 72


def as_picture(outline: Outline, kind: str) -> bytes:
    """The content of a `png` or `svg` file."""
    width, height = natural_size(outline)
    figure = Figure(figsize=(width, height))
    file = io.BytesIO()
    # In SVG, text stays text, so the viewer's fonts supply any letters that matplotlib's lack.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "odt"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(outline, figure.add_axes((0, 0, 1, 1)))
        dpi = min(150.0, math.sqrt(_PIXELS / (width * height)))
        figure.savefig(file, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else None)
    return file.getvalue()


def for_notebook(outline: Outline) -> str | None:
    """An SVG picture, unless the tree is better read as text."""
    return as_picture(outline, "svg").decode() if outline.n_leaves <= _NOTEBOOK_LEAVES else None


def _draw_box(ax: Axes, box: _Box, scale: float, across: float, down: float) -> None:
    width = box.width * across
    ax.add_artist(  # add_patch would also work out the Axes' limits, which takes longer than the rest
        FancyBboxPatch(
            (box.x - width / 2, box.y),
            width,
            box.height * down,
            boxstyle=f"round,pad=0,rounding_size={3 * across}",
            mutation_aspect=down / across,
            facecolor="white" if box.children else leaf_colour(box.node.description),
            edgecolor="#444444",
            linewidth=0.8 * scale,
            zorder=2,
        )
    )

    def write(lines: list[str], below_top: float, **style: Any) -> None:
        middle = box.y + (below_top + len(lines) * _LINE / 2) * down
        centred: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False, "usetex": False}
        ax.text(box.x, middle, "\n".join(lines), size=_FONT * scale, **centred, **style)

    write(box.heading, _PAD, weight="bold")
    write(box.details, _PAD + len(box.heading) * _LINE)
    if box.has_bar:
        _draw_mix(ax, box, across, down)
    if box.branch:
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5 * scale}
        write(box.branch, -_PAD - len(box.branch) * _LINE, bbox=backing)


def _draw_mix(ax: Axes, box: _Box, across: float, down: float) -> None:
    width, top = (box.width - 2 * _PAD) * across, box.y + (box.height - _PAD - _BAR) * down
    left = box.x - width / 2
    for hue, share in box.node.largest_shares():
        ax.add_artist(
            Rectangle((left, top), share * width, _BAR * down, color=bar_colour(hue), linewidth=0, zorder=3)
        )
        left += share * width


def _layout(outline: Outline) -> tuple[list[_Box], float, float]:
    """The placed boxes, and the width and height that they take."""
    if (leaves := outline.n_leaves) > MAX_LEAVES:
        raise InputError(
            f"a picture holds at most {MAX_LEAVES} leaves, not {leaves}; use the text or dot format"
        )
    root = _boxed(outline, outline.title)  # the title stands where other nodes have their branch
    spans = _pack(root)
    left, right = min(span[0] for span in spans), max(span[1] for span in spans)
    root.x = _GAP - left
    boxes: list[_Box] = []
    row, y = [root], _GAP
    while row:
        y += max(len(box.branch) for box in row) * _LINE + (2 * _PAD if row[0].branch else 0.0)
        for box in row:
            box.y = y
            for child in box.children:
                child.x += box.x
        y += max(box.height for box in row) + _GAP
        boxes += row
        row = [child for box in row for child in box.children]
    return boxes, right - left + 2 * _GAP, y


def _boxed(node: Outline, branch: str) -> _Box:
    children = [_boxed(below.child, below.brief) for below in node.branches]
    return _Box(node, _wrapped(branch), _wrapped(node.text), _wrapped(*node.details()), children)


def _pack(box: _Box) -> list[tuple[float, float]]:
    """Push the two subtrees as close as they go. Returns the extent of each level around the box's centre."""
    half = max(box.width, _width(box.branch, "normal")) / 2
    if not box.children:
        return [(-half, half)]
    sides = [_pack(child) for child in box.children]
    apart = max(left[1] - right[0] for left, right in zip(*sides, strict=False)) + _GAP
    box.children[0].x, box.children[1].x = -apart / 2, apart / 2
    spans = [(-half, half)]
    for level in range(max(map(len, sides))):
        edges = [
            child.x + edge
            for child, side in zip(box.children, sides, strict=True)
            if level < len(side)
            for edge in side[level]
        ]
        spans.append((min(edges), max(edges)))
    return spans


def _wrapped(*texts: str) -> list[str]:
    lines = []
    for text in texts:
        whole = wrapped(text, _WRAP)
        lines += whole if len(whole) <= _MOST_LINES else [*whole[: _MOST_LINES - 1], "..."]
    return lines


def _width(lines: list[str], weight: str) -> float:
    return max((_line_width(line, weight) for line in lines), default=0)


@lru_cache(maxsize=8 * MAX_LEAVES)
def _line_width(line: str, weight: str) -> float:
    """Measuring is slow, and a line is asked about several times."""
    font = FontProperties(size=_FONT, weight=weight)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return text_to_path.get_text_width_height_descent(line, font, False)[0]
