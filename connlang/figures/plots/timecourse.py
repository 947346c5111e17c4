"""`timecourse`: a line for each unit of one layer, along a sentence or as the network settles."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from connlang.base.errors import counted
from connlang.figures.drawing.layout import legend, name_ticks, panels
from connlang.figures.drawing.style import GREY, Picture, Point, look, short, wrapped
from connlang.figures.drawing.tiles import strongest
from connlang.figures.plots.activations import (
    cut_short,
    message_text,
    steps_of,
    tick_note,
    title_of,
)
from connlang.figures.plots.competitors import competitors
from connlang.figures.selection import DoesNotApply, Selection, with_gaps
from connlang.ir.arrays import Indices, Reals
from connlang.procedures.tracing import trace

_MOST_NAMED, _MOST_LINES, _MOST_PANELS = 3, 200, 6
_MOST_ON = 6
_WIDEST = 9.0  # inches


def timecourse(chosen: Selection) -> Picture:
    simulation = chosen.simulation(chosen.group)
    if simulation.network.tick == "item":
        raise DoesNotApply("this network hears no words", hint="for its patterns, plot `activations`")
    if simulation.network.graph.wired:
        return competitors(chosen)
    subject, graph = chosen.subject(chosen.group), simulation.network.graph
    layer = (
        next(iter(graph.targets)) if graph.settle and not chosen.options.layer else chosen.layer(simulation)
    )
    asked = chosen.items(subject, 1, "predict")
    items, labels = asked[:_MOST_PANELS], subject.simulation.network.graph.labels(layer)
    courses = [with_gaps(trace(subject, item, warns=False).activations[layer]) for item in items]
    ranges = np.ptp(np.nan_to_num(np.vstack(courses)), axis=0)
    shown, named = strongest(ranges, _MOST_LINES), np.argsort(-ranges, kind="stable")[:_MOST_NAMED]
    if graph.settle:
        named = np.argsort(-np.nan_to_num(np.vstack(courses)).max(0), kind="stable")[:_MOST_ON]

    notes = [f"Each point is {tick_note(simulation)}."]
    if len(labels) > len(named):
        chosen_by = "rise highest" if graph.settle else "move furthest"
        notes.append(f"The {len(named)} units that {chosen_by} are in colour.")
    if len(labels) > len(shown):
        notes.append(f"Left out: {counted(len(labels) - len(shown), 'unit')} that move least.")
    if len(asked) > len(items):
        notes.append(f"Left out: {counted(len(asked) - len(items), 'more sentence')}.")
    if lost := sum(int(np.isnan(each).sum()) for each in courses):
        notes.append(f"Left out: {counted(lost, 'value')} that diverged.")
    notes.append(f"From {chosen.whose(chosen.group, subject.number)}.")
    note = " ".join(notes) + cut_short(chosen, subject.simulation, items)

    width = min(_WIDEST, max(4.8, 0.8 + 0.24 * max(map(len, courses))))
    title = f"{chosen.name}: {layer}, {'word by word' if simulation.network.hears_words else 'over time'}"
    picture, all_axes = panels(len(items), title, note, (width, 2.6), 1, len(named))
    for axes, item, values in zip(all_axes, items, courses, strict=True):
        _draw_lines(axes, values, shown, named)
        name_ticks(axes, steps_of(simulation, [item]), are_steps=True)
        heading = message_text(item) if simulation.network.hears_words else title_of(simulation, item)
        axes.set(title=wrapped(heading, width - 0.7, 8.5, 2), ylabel="activation")
        steps, title = steps_of(simulation, [item]), title_of(simulation, item)
        for unit in shown:
            pairs = zip(steps, values[:, unit].tolist(), strict=False)
            picture.points += [Point(title, labels[unit], step, value) for step, value in pairs]
    key = {f"unit {short(labels[unit])}": Line2D([], [], **look(n)) for n, unit in enumerate(named)}
    legend(picture, key)
    return picture


def _draw_lines(axes: Axes, values: Reals, shown: Indices, named: Indices) -> None:
    """Draws a line for each unit, from `values` [ticks, units]."""
    for unit in np.setdiff1d(shown, named):
        axes.plot(values[:, unit], color=GREY, linewidth=0.6, alpha=0.6)
    for order, unit in enumerate(named):
        axes.plot(values[:, unit], **look(order, markersize=2.5))
