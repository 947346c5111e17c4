"""Labelled tables of coloured cells, laid side by side."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import SupportsFloat

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from connlang.figures.drawing.layout import canvas
from connlang.figures.drawing.style import GREY, INK, SIGNED, Picture, inches, short
from connlang.ir.arrays import Indices, Reals

_CELL, _WIDE_CELL = 0.135, 0.4  # inches, without and with a number in it
_PAGE, _GAP, _FOOT, _SIZE = 7.5, 0.22, 0.55, 7
_LONGEST_UNNAMED = 20  # plain numbered units are squeezed into this many cells' room


def strongest(strengths: Reals, most: int) -> Indices:
    """Returns the places of the greatest few, in their own order."""
    return np.sort(np.argsort(-strengths, kind="stable")[:most])


def reach(values: Reals) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def numbered(labels: Sequence[str]) -> bool:
    return all(label == str(number) for number, label in enumerate(labels, 1))


@dataclass(frozen=True, eq=False)
class Tile:
    """One matrix of a mosaic.

    Its colours run from -limit to limit. One that is `beside` the tile before it shares its rows.
    With `cell_text`, each cell also bears its number. One that `starts_row` has no tile to its left.
    """

    title: str
    note: str
    values: Reals
    rows: Sequence[str]
    columns: Sequence[str]
    limit: float
    beside: bool = False
    cell_text: Callable[[float], str] | None = None
    starts_row: bool = False

    @cached_property
    def cell(self) -> tuple[float, float]:
        if self.cell_text:
            return _WIDE_CELL, _WIDE_CELL / 2
        return _pitch(self.columns), _pitch(self.rows)

    @cached_property
    def upright(self) -> bool:
        return all(inches(label, _SIZE) < room - 0.02 for _, label, room in self.marks(0))

    def marks(self, axis: int) -> list[tuple[float, str, float]]:
        """Returns the place, text and room of each label of the columns (0) or the rows (1)."""
        labels, pitch = (self.columns, self.rows)[axis], self.cell[axis]
        steps = (step * 10**power for power in range(7) for step in (1, 2, 5))
        step = next(step for step in steps if step * pitch >= _CELL)
        return [
            ((n + 0.5) * pitch, short(labels[n]), step * pitch) for n in range(step - 1, len(labels), step)
        ]

    @cached_property
    def left(self) -> float:
        return 0 if self.beside else max(inches(label, _SIZE) for _, label, _ in self.marks(1)) + 0.06

    @cached_property
    def top(self) -> float:
        labels = 0.11 if self.upright else max(inches(label, _SIZE) for _, label, _ in self.marks(0))
        return labels + 0.38

    @cached_property
    def width(self) -> float:
        heading = max(inches(self.title, 9), inches(self.note, _SIZE))
        return max(self.left + self.cell[0] * len(self.columns), heading)

    @property
    def height(self) -> float:
        return self.cell[1] * len(self.rows)


def _pitch(labels: Sequence[str]) -> float:
    return _CELL * min(1, _LONGEST_UNNAMED / len(labels)) if numbered(labels) else _CELL


def mosaic(tiles: Sequence[Tile], title: str, note: str, scale: tuple[str, str, str]) -> Picture:
    """Draws tiles of coloured cells, with a colour bar.

    `scale` has the words for the colour bar's low end, for what it measures and for its high end.
    If the low end is "0", the bar has no negative half.
    """
    if not all(np.isfinite(tile.values).all() for tile in tiles if not tile.beside):  # a target may have gaps
        note += " The network diverged: a cell with no colour may hold no finite number."
    tile_rows = _tile_rows(tiles)
    tops = [max(tile.top for tile in row) for row in tile_rows]
    heights = [
        top + max(tile.height for tile in row) + _GAP for top, row in zip(tops, tile_rows, strict=True)
    ]
    width = max(4.8, *(sum(tile.width + _GAP for tile in row) + 0.05 for row in tile_rows))
    picture, axes = canvas(width, y := sum(heights) + _FOOT, title, note)
    for row, top, height in zip(tile_rows, tops, heights, strict=True):
        x = 0.12
        for tile in row:
            _draw(axes, tile, x, y - 0.05, y - 0.05 - top)
            x += tile.width + _GAP
        y -= height
    left, (low, middle) = width / 2 - 1, (0, "") if scale[0] == "0" else (-1, "0")
    _cells(axes, np.linspace(low, 1, 101)[None], 1, (left, left + 2, 0.3, 0.42), "")
    for x, label in zip((left, left + 1, left + 2), (scale[0], middle, scale[2]), strict=True):
        axes.text(x, 0.26, label, size=_SIZE, ha="center", va="top")
    axes.text(left - 0.1, 0.36, scale[1], ha="right", va="center")
    return picture


def _tile_rows(tiles: Sequence[Tile]) -> list[list[Tile]]:
    tile_rows: list[list[Tile]] = [[]]
    page = max(_PAGE, *(tile.width for tile in tiles), (1.6 * sum(t.width * t.height for t in tiles)) ** 0.5)
    for tile, after in zip(tiles, [*tiles[1:], None], strict=True):
        needed = tile.width + (after.width + _GAP if after and after.beside else 0)
        is_full = sum(each.width + _GAP for each in tile_rows[-1]) + needed > page
        if tile_rows[-1] and not tile.beside and (is_full or tile.starts_row):
            tile_rows.append([])
        tile_rows[-1].append(tile)
    return tile_rows


def _cells(
    axes: Axes, values: Reals, limit: float, box: tuple[float, float, float, float], name: str
) -> None:
    axes.imshow(
        values,
        SIGNED,
        vmin=-limit,
        vmax=limit,
        extent=box,
        aspect="auto",
        interpolation="nearest",
        label=name,
    )
    axes.add_artist(
        Rectangle((box[0], box[2]), box[1] - box[0], box[3] - box[2], fill=False, ec=GREY, lw=0.4)
    )


def _draw(axes: Axes, tile: Tile, x: float, heading: float, top: float) -> None:
    left, (across, down) = x + tile.left, tile.cell
    axes.text(x, heading - 0.11, tile.title, size=9)
    axes.text(x, heading - 0.245, tile.note, size=_SIZE, color=GREY)
    box = left, left + across * len(tile.columns), top - tile.height, top
    _cells(axes, tile.values, tile.limit, box, tile.title)
    for place, label, _ in tile.marks(0):
        turn = 0 if tile.upright else 90
        axes.text(left + place, top + 0.03, label, size=_SIZE, ha="center", va="bottom", rotation=turn)
    if not tile.beside:
        for place, label, _ in tile.marks(1):
            axes.text(left - 0.04, top - place, label, size=_SIZE, ha="right", va="center_baseline")
    if not tile.cell_text:
        return
    for (row, column), value in np.ndenumerate(tile.values):
        ink = "white" if abs(value) > 0.6 * tile.limit else INK
        middle = left + (column + 0.5) * across, top - (row + 0.5) * down
        axes.text(
            *middle, tile.cell_text(float(value)), size=_SIZE, color=ink, ha="center", va="center_baseline"
        )


def number(value: SupportsFloat) -> str:
    value = float(value)
    digits = ".2f" if abs(value) < 10 else ".1f" if abs(value) < 100 else ".0f" if abs(value) < 1e4 else ".0e"
    return format(value, f"z{digits}").replace("-", "−")
