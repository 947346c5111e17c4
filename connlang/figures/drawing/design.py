"""Draws the means of a design: one factor along the axis, one as series and one as panels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from connlang.base.errors import counted
from connlang.corpus.items import Cell
from connlang.figures.drawing import layout, style
from connlang.figures.drawing.marks import draw_estimates, one_scale, points_of
from connlang.figures.drawing.style import Picture, wrapped
from connlang.figures.selection import DoesNotApply, drawable

CELL = ["panel", "series", "place"]
_MOST_NAMED_PLACES, _MOST_PANELS, _FEW_PLACES = 100, 24, 12
_MOST_DOTTED_LINES = 2  # beside more, the subjects' dots could belong to any
_WIDEST = 12  # inches


@dataclass(frozen=True)
class Panel:
    """One panel of a figure of means.

    Panels of one `measure` share a scale, which is from 0 to 1 if it `is_share`.
    """

    title: str
    measure: str
    is_share: bool = False


@dataclass(frozen=True)
class Design:
    """A figure's means, by cell. A cell is three numbers: its panel, its series and its place on the axis.

    `means` have the columns of `CELL` and of `estimates`. `values` has each subject's own `value`, if known.
    `ticks` are the texts of the `places`. These are joined by lines if the axis `is_ordered`. Numbers stand
    to scale if they are many or the axis `is_measured`, but never if it `is_named`.
    """

    means: pd.DataFrame
    values: pd.DataFrame | None
    places: Sequence[Cell]
    ticks: Sequence[str]
    series: Sequence[str]
    panels: Sequence[Panel]
    axis_name: str
    series_name: str | None = None
    is_ordered: bool = False
    is_measured: bool = False
    is_named: bool = False


def are_numbers(levels: Sequence[Cell]) -> bool:
    return all(isinstance(level, int | float) and not isinstance(level, bool) for level in levels)


def draw_design(design: Design, title: str, note: str) -> Picture:
    places, shown, count = design.places, design.panels[:_MOST_PANELS], len(design.series)
    to_scale = are_numbers(places) and len(places) > (2 if design.is_measured else _FEW_PLACES)
    to_scale &= not design.is_named
    if len(places) > _MOST_NAMED_PLACES and not to_scale:
        message = (
            f"`{design.axis_name}` has {len(places):,} values, but there is room for {_MOST_NAMED_PLACES}"
        )
        raise DoesNotApply(message, hint="pick some, or plot by something else")
    if len(design.panels) > len(shown):
        note += f" Left out: {counted(len(design.panels) - len(shown), 'more panel')}."
    if count > style.MOST_LOOKS:
        note += f" {style.MANY_SERIES}"
    width = 3.6 if to_scale else _width_of(design)
    keyed = [n for n in style.named_in_key(count) if design.series[n]] if count > 1 else []
    keys = len(keyed) + (2 if keyed and design.series_name else 0)
    picture, all_axes = layout.panels(
        len(shown), title, note, (width, 2.7), max(1, int(_WIDEST // width)), keys
    )
    looks = [
        each if design.is_ordered or count > style.MOST_LOOKS else each | {"linestyle": ""}
        for each in style.looks(count)
    ]
    for number, (axes, panel) in enumerate(zip(all_axes, shown, strict=True)):
        _draw_panel(axes, design, number, looks, to_scale)
        if not to_scale:
            layout.name_ticks(axes, design.ticks)
        axes.set_title(wrapped(panel.title, width - 0.8, 8.5))
        axes.set(xlabel=wrapped(design.axis_name, width - 0.8), ylabel=wrapped(panel.measure, 2))
        for series, means in design.means[design.means["panel"] == number].groupby("series"):
            xs = [places[place] for place in means["place"]]
            picture.points += points_of(
                panel.title or panel.measure, design.series[int(str(series))], xs, means
            )
    _share_scales(design, all_axes)
    picture.fitters.append(partial(layout.spare_labels, all_axes))
    if slanted := [each.get_text() for each in all_axes[-1].get_xticklabels() if each.get_rotation()]:
        picture.natural_room += 0.7 * max(map(style.inches, slanted))
    picture.arrange(picture.get_figwidth())
    if keyed:
        entries = {design.series[n]: Line2D([], [], **looks[n]) for n in keyed}
        layout.legend(picture, entries, design.series_name and style.short(design.series_name, 60))
    return picture


def _width_of(design: Design) -> float:
    """Returns the inches that a panel needs for its places, with their series or their words."""
    count = len(design.places)
    each = max(0.19, min(0.3, 4 / count))  # slanted labels would touch if they stood closer
    overhang = 0.0
    if not design.is_ordered:
        each = max(each, 0.1 * min(len(design.series), style.MOST_LOOKS))
        overhang = max(0, 0.7 * style.inches(design.ticks[0]) - 0.8)
    elif design.is_named or not are_numbers(design.places):
        each = min(1.3, max(0.6, 0.08 + max(map(style.inches, design.ticks))))
    return min(_WIDEST, max(3.2, 0.8 + overhang + count * each))


def _draw_panel(
    axes: Axes, design: Design, panel: int, looks: Sequence[dict[str, Any]], to_scale: bool
) -> None:
    count = len(design.series)
    step = 0 if to_scale or count > style.MOST_LOOKS else min(0.05 if design.is_ordered else 0.2, 0.7 / count)
    xs = np.array(design.places, float) if to_scale else np.arange(len(design.places))
    is_crowded = len(xs) > 2 * _FEW_PLACES and to_scale
    for key, means in design.means[design.means["panel"] == panel].groupby("series"):
        series = int(str(key))
        at, own = xs + step * (series - (count - 1) / 2), None
        has_room = count <= (_MOST_DOTTED_LINES if design.is_ordered else style.MOST_LOOKS) and not is_crowded
        if design.values is not None and has_room and (means["subjects"] > 1).any():
            rows = design.values[(design.values["panel"] == panel) & (design.values["series"] == series)]
            own = drawable(rows["value"].set_axis(at[rows["place"]]))
        found = means.set_axis(at[means["place"]])
        draw_estimates(axes, found, own, looks[series], is_crowded, has_intervals=count <= style.MOST_LOOKS)
    axes.grid(axis="y", color=style.PALE, linewidth=0.5)
    if to_scale:
        steps = np.diff(xs)
        if xs[0] > 0 and xs[-1] >= 30 * xs[0] and steps[-1] > 10 * steps[0] and design.is_ordered:
            axes.set_xscale("log")
        elif (xs % 1 == 0).all():
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))


def _share_scales(design: Design, all_axes: Sequence[Axes]) -> None:
    shown = design.panels[: len(all_axes)]
    for measure, is_share in dict.fromkeys((panel.measure, panel.is_share) for panel in shown):
        alike = [number for number, panel in enumerate(shown) if panel.measure == measure]
        means = design.means[design.means["panel"].isin(alike)]
        ends = means if design.values is None else means[means["subjects"].isna()]
        parts = [means["mean"], ends["low"], ends["high"]]
        if design.values is not None:
            parts.append(design.values["value"][design.values["panel"].isin(alike)])
        values = pd.concat([each for each in parts if len(each)]).dropna()
        one_scale([all_axes[number] for number in alike], values, is_share)
        if values.min() < 0 < values.max():
            for axes in (all_axes[number] for number in alike):
                zero = LineCollection([[(0, 0), (1, 0)]], colors=style.GREY, linewidths=0.6, zorder=1)
                axes.add_collection(zero, autolim=False).set_transform(axes.get_yaxis_transform())
