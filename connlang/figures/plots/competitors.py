"""A hand-wired layer's competitors: over the cycles (`timecourse`), and along the slices (`slices`)."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from connlang.base.errors import Mistake, counted
from connlang.figures.drawing.layout import legend, panels
from connlang.figures.drawing.style import BLUE, GREY, Picture, Point, look, short
from connlang.figures.drawing.tiles import number
from connlang.figures.plots.activations import title_of
from connlang.figures.selection import DoesNotApply, Selection, with_gaps
from connlang.ir.arrays import Indices, Reals
from connlang.model.network.wired.matching import symbol_counts
from connlang.model.network.wired.pool import Pool
from connlang.procedures.tracing import trace

_MOST_NAMED, _MOST_LINES, _MOST_PANELS, _MOST_BARS = 6, 100, 6, 8


def _pool_shown(chosen: Selection) -> tuple[str, Pool]:
    simulation = chosen.simulation(chosen.group)
    layer = chosen.layer(simulation)
    if (pool := simulation.network.graph.layers[layer].units.pool) is None:
        raise Mistake(f"`{layer}` is not hand-wired, so it has no competitors", hint="plot its `activations`")
    return layer, pool


def _highest(peaks: Reals, most: int) -> Indices:
    return np.argsort(-np.nan_to_num(peaks, nan=-np.inf), kind="stable")[:most]


def competitors(chosen: Selection) -> Picture:
    """Returns a panel for each item, with a line for each of the layer's units that rise highest."""
    subject, (layer, pool) = chosen.subject(chosen.group), _pool_shown(chosen)
    asked = chosen.items(subject, 1)
    items, labels = asked[:_MOST_PANELS], pool.names if pool.slices else pool.labels
    courses = [with_gaps(trace(subject, item, warns=False).activations[layer]) for item in items]
    if pool.slices:
        courses = [each[:, pool.grid].max(2) for each in courses]
    peaks = [np.fmax.reduce(each, 0) for each in courses]
    each_panel = max(2, _MOST_NAMED // len(items))
    named = list(dict.fromkeys(unit for own in peaks for unit in _highest(own, each_panel).tolist()))

    notes = ["Each line is a unit's most active copy at that cycle."] if pool.slices else []
    if len(labels) > len(named):
        notes.append(f"The {len(named)} units that rise highest are in colour.")
    if len(labels) > _MOST_LINES:
        notes.append(f"Left out: {counted(len(labels) - _MOST_LINES, 'unit')} that stay lowest.")
    if len(asked) > len(items):
        notes.append(f"Left out: {counted(len(asked) - len(items), 'more item')}.")
    if lost := sum(int(np.isnan(each).sum()) for each in courses):
        notes.append(f"Left out: {counted(lost, 'value')} that diverged.")
    note = " ".join([*notes, f"From {chosen.whose(chosen.group, subject.number)}."])
    title = f"{chosen.name}: {layer}, cycle by cycle"
    picture, all_axes = panels(len(items), title, note, (3.2, 2.5), 2, len(named))
    for axes, item, values, own in zip(all_axes, items, courses, peaks, strict=True):
        heading, cycles = title_of(subject.simulation, item), np.arange(1, len(values) + 1)
        others = [unit for unit in _highest(own, _MOST_LINES).tolist() if unit not in named]
        axes.plot(cycles, values[:, others], color=GREY, linewidth=0.5, alpha=0.4)
        for order, unit in enumerate(named):
            axes.plot(cycles, values[:, unit], **look(order, markersize=3, markevery=-(-len(cycles) // 10)))
        axes.set(title=short(heading, 40), xlabel="cycle", ylabel="activation")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        for unit in (*named, *others):
            pairs = zip(cycles.tolist(), values[:, unit].tolist(), strict=True)
            picture.points += [Point(heading, labels[unit], cycle, value) for cycle, value in pairs]
    legend(picture, {short(labels[unit]): Line2D([], [], **look(n)) for n, unit in enumerate(named)})
    return picture


def slices(chosen: Selection) -> Picture:
    """Returns a panel for each of some cycles, with a bar over the slices that each active unit covers."""
    graph = chosen.simulation(chosen.group).network.graph
    if not any(pool.slices for pool in graph.wired.values()):
        raise DoesNotApply("this network has no layer with `slices`")
    subject, (layer, pool) = chosen.subject(chosen.group), _pool_shown(chosen)
    if not pool.slices:
        raise DoesNotApply(f"`{layer}` has no slices", hint="name another with `layer`")
    if len(items := chosen.items(subject, 1)) > 1:
        raise Mistake("this figure shows one item at a time")
    values = with_gaps(trace(subject, items[0], warns=False).activations[layer])[:, pool.grid]
    cycles, lengths = (
        _cycles(chosen.options.cycle, len(values)),
        symbol_counts(graph.layers[layer], graph.links),
    )
    title = f"{chosen.name}: {layer} by slice, for “{short(title_of(subject.simulation, items[0]), 40)}”"
    note = (
        "A bar lies over the slices that a unit covers, and is darker the more active it is. "
        f"Up to {_MOST_BARS} units above 0 are shown, but none that a neighbouring copy beats. "
        f"From {chosen.whose(chosen.group, subject.number)}."
    )
    picture, all_axes = panels(len(cycles), title, note, (3.4, 2.0), 2)
    top = float(np.nan_to_num(values[np.array(cycles) - 1]).max())
    for axes, cycle in zip(all_axes, cycles, strict=True):
        shown = _local_peaks(values[cycle - 1])
        for row, (name, at) in enumerate(shown):
            level, first = float(values[cycle - 1, name, at]), at + pool.covers[0]
            end = min(first + lengths[name] * pool.spacing, pool.slices)
            _draw_bar(axes, row, max(first, 0) - 0.5, end - 0.5, level, level / top)
            picture.points.append(Point(f"cycle {cycle}", pool.names[name], at, level))
        axes.set_yticks(range(len(shown)), [short(pool.names[name], 16) for name, _ in shown])
        axes.set(title=f"cycle {cycle}", xlabel="slice")
        axes.set(xlim=(-0.5, pool.slices - 0.5), ylim=(_MOST_BARS - 0.4, -0.6))
    return picture


def _cycles(written: str | None, total: int) -> list[int]:
    """Returns the cycles that were asked for, or else four that are spread over the trial."""
    if written is None:
        return sorted({max(1, round(total * share)) for share in (0.25, 0.4, 0.6, 1)})
    parts = written.replace(",", " ").split()
    if (
        not all(part.isdecimal() and 1 <= int(part) <= total for part in parts)
        or not 0 < len(parts) <= _MOST_PANELS
    ):
        raise Mistake(f"`cycle` is up to {_MOST_PANELS} numbers from 1 to {total}, and not `{written}`")
    return list(map(int, parts))


def _local_peaks(values: Reals) -> list[tuple[int, int]]:
    """Returns the name and the slice of the most active units above 0 that no neighbouring copy beats."""
    padded = np.pad(values, ((0, 0), (1, 1)), constant_values=-np.inf)
    is_peak = (values > 0) & (values > padded[:, :-2]) & (values >= padded[:, 2:])
    names, places = np.nonzero(is_peak)
    return [(int(names[each]), int(places[each])) for each in _highest(values[is_peak], _MOST_BARS)]


def _draw_bar(axes: Axes, row: int, left: float, right: float, level: float, darkness: float) -> None:
    axes.barh(row, right - left, 0.7, left, color=BLUE, alpha=0.15 + 0.85 * darkness)
    axes.annotate(number(level), (right, row), (3, 0), textcoords="offset points", size=7, va="center")
