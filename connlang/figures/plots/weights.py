"""`weights`: labelled matrices or, for a tiny network, its units with a number on each arrow."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import SupportsFloat

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch

from connlang.base.errors import counted
from connlang.figures.diagram.pathways import depths
from connlang.figures.drawing.layout import canvas, legend
from connlang.figures.drawing.style import BLUE, GREY, ORANGE, Picture, inches, short
from connlang.figures.drawing.tiles import Tile, mosaic, number, numbered, reach, strongest
from connlang.figures.selection import DoesNotApply, Selection
from connlang.ir.arrays import Indices, Reals
from connlang.ir.graph import Weights
from connlang.model.network.graph import LayerGraph
from connlang.training.subject import Subject

_MOST_NAMED, _MOST_OF_ONE_LAYER, _MOST_ARROWS = 30, 100, 9
_RADIUS, _ACROSS, _RISE = 0.3, 1.5, 1.75  # inches
_SIGNS = {"positive": (ORANGE, "-"), "negative": (BLUE, "--")}


def weights(chosen: Selection) -> Picture:
    subject = chosen.subject(chosen.group)
    network, whose = subject.simulation.network, chosen.whose(chosen.group, subject.number)
    if only := chosen.options.layer:
        only = chosen.layer(subject.simulation)
    shown = [each for each in network.weights if only in (None, each.layer)]
    if not shown:
        raise DoesNotApply(f"no weights lead into `{only}`" if only else "this network has no weights")
    only_links_and_biases = all(network.graph.layers[each.layer].options.computes for each in shown)
    if not only and only_links_and_biases and _is_tiny(network.graph):
        return _units(subject, f"{chosen.name}: weights", f"From {whose}.")
    most = _MOST_OF_ONE_LAYER if only else _MOST_NAMED
    kept = [each for each in shown if each.learned or only] or shown
    shown, fixed = kept, len(shown) - len(kept)
    with_numbers = sum(int(np.prod(each.shape)) for each in shown) <= 200
    tiles = [_tile(subject, each, most, with_numbers) for each in shown]
    note = f"Rows send and columns receive. Each matrix has its own scale. From {whose}."
    if any(tile.values.size < np.prod(each.shape) for tile, each in zip(tiles, shown, strict=True)):
        note += " Of a large layer, the units with the strongest weights are shown."
    if fixed:
        note += f" Left out: {counted(fixed, 'fixed link')}; `layer` shows those into a layer."
    tiles.sort(key=lambda tile: -tile.height)
    return mosaic(tiles, f"{chosen.name}: weights", note, ("−scale", "weight", "+scale"))


def _tile(subject: Subject, weights: Weights, most: int, with_numbers: bool) -> Tile:
    graph, source = subject.simulation.network.graph, weights.name.partition("->")[0]
    values = np.atleast_2d(subject.state.view(weights.name))
    *sending, receivers = graph.weight_labels(weights)
    senders, sizes = sending[0] if sending else ["each" if graph.sender(weights) else source], np.abs(values)
    rows, columns = _kept(senders, sizes.max(1), most), _kept(receivers, sizes.max(0), most)
    limit = reach(values) or 1
    notes = [f"scale ±{_weight_text(limit)}"]
    if len(rows) < len(senders):
        notes.append(f"{len(rows)} of {len(senders):,} rows")
    if len(columns) < len(receivers):
        notes.append(f"{len(columns)} of {len(receivers):,} columns")
    labels = [senders[row] for row in rows], [receivers[column] for column in columns]
    title = f"{short(source, 40)} → {short(weights.layer)}"
    cell_text = _weight_text if with_numbers else None
    return Tile(title, ", ".join(notes), values[np.ix_(rows, columns)], *labels, limit, False, cell_text)


def _weight_text(weight: SupportsFloat) -> str:
    """Returns a weight as it is printed, with enough digits that a small one does not read as 0."""
    if not 0 < abs(weight := float(weight)) < 0.1:
        return number(weight)
    return format(weight, ".3f" if abs(weight) >= 0.001 else ".0e").replace("-", "−")


def _kept(labels: Sequence[str], strengths: Reals, most: int) -> Indices:
    """Returns the units to show: all numbered ones, also in a gated layer; of named ones, the strongest."""
    is_numbered = numbered(list(dict.fromkeys(re.sub(r"^[a-z]\.", "", label) for label in labels)))
    return strongest(strengths, len(labels) if is_numbered else most)


def _is_tiny(graph: LayerGraph) -> bool:
    """Whether it is a plain stack, with few enough arrows between two layers for each to bear its number."""
    stack = {link.name for link in graph.links} == {f"{a}->{b}" for a, b in pairwise(_linked(graph))}
    return (
        stack
        and bool(graph.links)
        and all(
            not (link.is_bind or link.delay or link.is_one_to_one or link.strengths)
            and graph.layers[link.source].size * graph.layers[link.target].size <= _MOST_ARROWS
            and max(graph.layers[link.source].size, graph.layers[link.target].size) <= 6
            for link in graph.links
        )
    )


def _linked(graph: LayerGraph) -> list[str]:
    ends = {name for link in graph.links for name in (link.source, link.target)}
    return sorted((name for name in graph.layers if name in ends), key=depths(graph).__getitem__)


def _units(subject: Subject, title: str, note: str) -> Picture:
    network, state = subject.simulation.network, subject.state
    graph, stack = network.graph, _linked(network.graph)
    margin = max(inches(short(name), 10) for name in stack) + 0.3
    width = max(4.8, margin + _ACROSS * max(graph.layers[name].size for name in stack) + 0.5)
    picture, axes = canvas(width, _RISE * (len(stack) - 1) + 1.35, title, note)
    places = {}
    for row, name in enumerate(stack):
        labels, y, bias = graph.labels(name), 0.85 + row * _RISE, network.biases.get(name)
        xs = (margin + width - 0.5) / 2 + _ACROSS * (np.arange(len(labels)) - (len(labels) - 1) / 2)
        places[name] = np.array([(x, y) for x in xs])
        axes.text(0.12, y, short(name), size=10, va="center")
        biases = state.view(bias) if isinstance(bias, str) else [bias or None] * len(labels)
        for x, label, own in zip(xs, labels, biases, strict=True):
            axes.add_artist(Circle((x, y), _RADIUS, fc="#F4F4F4", ec=GREY))
            label = short(label, 14)
            size = 9 * min(1, 1.8 * _RADIUS / inches(label, 9))
            axes.text(x, y, label, size=size, ha="center", va="center")
            if own is not None:
                axes.text(x + _RADIUS + 0.05, y, f"bias\n{_weight_text(own)}", va="center")
    largest = max(reach(state.view(link.name)) for link in graph.links) or 1
    for link in graph.links:
        _arrows(axes, places[link.source], places[link.target], state.view(link.name), largest)
    legend(picture, {sign: Line2D([], [], color=colour, ls=dash) for sign, (colour, dash) in _SIGNS.items()})
    return picture


def _arrows(axes: Axes, starts: Reals, ends: Reals, values: Reals, largest: float) -> None:
    spots = _label_spots(starts, ends)
    for (row, column), value in np.ndenumerate(values):
        start, end = starts[row], ends[column]
        rim = (end - start) * _RADIUS / np.hypot(*(end - start))
        colour, dashes = _SIGNS["negative" if value < 0 else "positive"]
        arrow = FancyArrowPatch(tuple(start + rim), tuple(end - rim), arrowstyle="->", mutation_scale=11)
        arrow.set(color=colour, linestyle=dashes, linewidth=0.6 + 1.8 * abs(float(value)) / largest)
        axes.add_artist(arrow)
        x, y = spots[row, column]
        backing = {"fc": "white", "lw": 0, "pad": 1}
        axes.text(x, y, _weight_text(value), ha="center", va="center", bbox=backing)


def _label_spots(starts: Reals, ends: Reals) -> Reals:
    """Returns [sources, targets, 2]: the point on each arrow that is furthest from the other arrows."""
    shares = np.linspace(0.27, 0.7, 30)[:, None]
    points = starts[:, None, None] + shares * (ends[None, :, None] - starts[:, None, None])
    xs = points[..., 0].reshape(-1, len(shares))
    apart = np.abs(xs[:, None] - xs[None]) + 1e9 * np.eye(len(xs))[..., None]
    best = (np.minimum(apart.min(1), 0.5) - 0.01 * np.abs(shares[:, 0] - 0.5)).argmax(1)
    spots: Reals = points.reshape(len(xs), -1, 2)[np.arange(len(xs)), best]
    return spots.reshape(len(starts), len(ends), 2)
