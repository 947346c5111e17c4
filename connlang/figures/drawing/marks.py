"""Means with their intervals, above named places on an axis."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from connlang.figures.drawing.layout import name_ticks
from connlang.figures.drawing.style import PALE, Point, look
from connlang.figures.selection import drawable, estimates
from connlang.tables.bounds import UNBOUNDED, Bounds


def draw_means(
    axes: Axes,
    series: Mapping[int, pd.Series[float]],
    places: Sequence[str],
    joined: bool,
    bounds: Bounds = UNBOUNDED,
) -> None:
    """Draws each series' means and intervals.

    A series, under the number of its look, holds subjects' values by place. They show as faint dots.
    """
    step = min(0.05 if joined else 0.2, 0.7 / max(1, len(series)))
    for order, (number, values) in enumerate(series.items()):
        shift = step * (order - (len(series) - 1) / 2)
        found, own = estimates(values, bounds), drawable(values)
        style = look(number) if joined else look(number, linestyle="")
        draw_estimates(axes, found.set_axis(found.index + shift), own.set_axis(own.index + shift), style)
    axes.grid(axis="y", color=PALE, linewidth=0.5)
    name_ticks(axes, places, are_steps=True)


def draw_estimates(
    axes: Axes,
    found: pd.DataFrame,
    own: pd.Series[float] | None,
    style: Mapping[str, Any],
    is_crowded: bool = False,
    has_intervals: bool = True,
) -> None:
    """Draws one series.

    The index of the estimates, and of the subjects' `own` values, is the place on the axis.
    """
    colour, is_joined = style["color"], bool(style["linestyle"])
    if own is not None:
        beside = offset_copy(axes.transData, cast(Figure, axes.figure), x=4, units="points")
        dots: dict[str, Any] = {"color": colour, "markersize": 4, "alpha": 0.4, "mew": 0}
        axes.plot(own.index, own, ".", **dots)[0].set_transform(beside)  # clear of the bar
    if has_intervals and is_crowded and is_joined:
        axes.fill_between(found.index, found["low"], found["high"], color=colour, alpha=0.16, lw=0)
    elif has_intervals:
        axes.vlines(found.index, found["low"], found["high"], colour, linewidth=1)
    axes.plot(found.index, found["mean"], markersize=2.5 if is_crowded else 5, **style)


def points_of(panel: str, series: str, xs: Iterable[Any], found: pd.DataFrame) -> list[Point]:
    """Returns the points to export, from the `estimates` at those places."""
    columns = (found[name].tolist() for name in ("mean", "low", "high", "subjects"))
    cells = ([None if each != each else each for each in row] for row in zip(*columns, strict=True))
    return [
        Point(panel, series, x, mean, low, high, count and int(count))
        for x, (mean, low, high, count) in zip(xs, cells, strict=True)
    ]


def one_scale(all_axes: Sequence[Axes], values: pd.Series[float], is_share: bool = False) -> None:
    """Gives the axes one scale, which holds all the values.

    Intervals may run off it: that of two or three subjects can be many times as wide as their values.
    """
    if (values := drawable(values)).empty:
        return
    least, most = values.min(), values.max()
    low = max(min(axes.dataLim.y0 for axes in all_axes), least - 0.5 * (most - least))
    high = min(max(axes.dataLim.y1 for axes in all_axes), most + 0.5 * (most - least))
    low, high = (0, 1) if is_share else (max(low, 0) if least >= 0 else low, high)
    margin = 0.05 * (high - low) or 0.05 * abs(high) or 0.5
    for axes in all_axes:
        axes.set_ylim(low - margin, high + margin)
