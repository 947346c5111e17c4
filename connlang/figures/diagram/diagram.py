"""The architecture: a box for each layer, and an arrow for each link, bind, copy and target."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.patheffects import Normal, Stroke

from connlang.base.errors import Mistake, counted
from connlang.figures.diagram.layout import BOX_HEIGHT, Point, arrange
from connlang.figures.diagram.pathways import MEANING, SEQUENCING, depths, pathways
from connlang.figures.drawing.layout import canvas, legend
from connlang.figures.drawing.style import BLUE, GREY, INK, ORANGE, Picture, inches, short, styled
from connlang.model.network.graph import Layer, LayerGraph, Link
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.network.target_options import ColumnsTarget, FormTarget, TargetOptions
from connlang.model.network.transformer import Transformer


class Pen(NamedTuple):
    width: float
    dashes: tuple[float, ...] = ()
    colour: str = INK
    double: bool = False


_PENS = {
    "learned link": Pen(1.3),
    "learned link from the last tick": Pen(1.3, (7, 1.5)),
    "fixed link": Pen(0.6, colour=GREY),
    "fixed link from the last tick": Pen(0.6, (14, 4), GREY),
    "excites": Pen(1.3),
    "inhibits": Pen(1.3, (2, 1.5), BLUE),
    "excites what matches, inhibits the rest": Pen(1.3, (6, 1.5, 2, 1.5)),
    "bind (the message)": Pen(4, double=True),
    "copy of the last tick": Pen(1.2, (3, 2)),
    "units and their products": Pen(1, (6, 2, 1, 2)),
    "factor of a product": Pen(1.6, (2, 1), GREY),
    "computed from": Pen(1, (1, 1, 4, 1), GREY),
    "copy-target link": Pen(1.9, (1, 1.4)),
    "target": Pen(0.9, (1, 1.6), GREY),
}
# The pathways differ in their boxes' corners and in lightness too, for print in grey.
_TINTS = {
    MEANING: ("#FDE3C8", ORANGE, 0.2),
    SEQUENCING: ("#A9D0EC", BLUE, 0.01),
    None: ("#F4F4F4", GREY, 0.07),
}
_HEAD = 0.1  # inches


class Arrow(NamedTuple):
    source: str
    target: str
    kind: str


def arrows_of(graph: LayerGraph) -> list[Arrow]:
    """Returns the arrows of a network's diagram.

    A target that comes from the data has a box of its own, whose name no layer can have.
    """
    arrows = [Arrow(link.source, link.target, _kind(link)) for link in graph.links]
    for name, layer in graph.layers.items():
        arrows += [Arrow(source, name, _made_by(layer)) for source in dict.fromkeys(layer.sources)]
    for name, target in graph.targets.items():
        source = target.source
        arrows.append(Arrow(source or f"target {name}", name, "copy-target link" if source else "target"))
    return arrows


def _made_by(layer: Layer) -> str:
    if not layer.options.same_tick:
        return "copy of the last tick"
    known = {"interactions": "units and their products", "product": "factor of a product"}
    return known.get(layer.kind, "computed from")


def _kind(link: Link) -> str:
    if link.is_bind:
        return "bind (the message)"
    if strengths := link.strengths:
        if min(strengths.values()) >= 0:
            return "excites" if any(strengths.values()) else "fixed link"
        if max(strengths.values()) <= 0:
            return "inhibits"
        return "excites what matches, inhibits the rest" if strengths["match"] > 0 else "fixed link"
    kind = "fixed link" if link.is_fixed else "learned link"
    return f"{kind} from the last tick" if link.delay else kind


def _detail(layer: Layer) -> str:
    units = layer.units.inventory
    size = f"{layer.size:,} @{units}" if units else counted(layer.size, "unit")
    if (pool := layer.units.pool) and pool.has_copies:
        size = f"{len(pool.names):,} × {counted(pool.copies, pool.copy_noun)}"
    if isinstance(kind := layer.options, Transformer):
        return (
            f"{layer.kind}, {short(size)}, {counted(kind.blocks, 'block')} of {counted(kind.heads, 'head')}"
        )
    return f"{layer.kind}, {short(size)}"


def _signal(options: TargetOptions) -> str:
    if isinstance(options, ColumnsTarget):
        return ", ".join(options.names)
    if isinstance(options, FormTarget):
        return options.column
    return {"slots": "the message", "answer": "the answer"}.get(options.kind, options.kind.replace("_", " "))


def _labels(graph: LayerGraph) -> dict[str, tuple[str, str]]:
    labels = {name: (short(name, 30), _detail(layer)) for name, layer in graph.layers.items()}
    for name, target in graph.targets.items():
        if not target.source:
            signal = _signal(target.options)
            labels[f"target {name}"] = short(signal, 30), f"{target.loss.replace('_', '-')} loss"
    return labels


def diagram(network: LoweredNetwork, title: str) -> Picture:
    if network.is_absent:
        raise Mistake("this model has no network to draw")
    with styled():
        return _diagram(network, title)


def _diagram(network: LoweredNetwork, title: str) -> Picture:
    graph, ways = network.graph, pathways(network)
    arrows, labels, rows = arrows_of(graph), _labels(graph), depths(graph)
    rows |= {arrow.source: rows[arrow.target] + 1 for arrow in arrows if arrow.kind == "target"}
    widths = {n: max(inches(name, 10), inches(detail, 7), 0.7) + 0.3 for n, (name, detail) in labels.items()}
    sides = {name: -1 if way == MEANING else 1 for name, way in ways.layers.items()}
    layout = arrange(rows, widths, [arrow[:2] for arrow in arrows], sides)

    key = _key({arrow.kind for arrow in arrows}, set(ways.arrows.values()))
    points = [point for route in layout.routes for point in route]
    for name, (x, y) in layout.centres.items():
        points += [(x + side * widths[name] / 2, y + side * BOX_HEIGHT / 2) for side in (-1, 1)]
    (left, bottom), (right, top) = np.min(points, 0), np.max(points, 0)
    width, foot = max(right - left + 0.6, 4.8), 0.35 + 0.17 * math.ceil(len(key) / 2)
    weights = sum(network.learned_weights(each.name) for each in network.weights)
    note = f"{counted(len(graph.layers), 'layer')} and {counted(weights, 'learned weight')}"
    if graph.wired:
        note = f"{counted(len(graph.layers), 'layer')}, wired by hand"
    picture, axes = canvas(width, top - bottom + foot + 0.1, title, note)
    axes.set(xlim=((left + right - width) / 2, (left + right + width) / 2), ylim=(bottom - foot, top + 0.1))

    for arrow, route in zip(arrows, layout.routes, strict=True):
        way = None if "target" in arrow.kind else ways.arrows.get(arrow[:2])
        _draw_arrow(axes, route, _PENS[arrow.kind], way)
    for name, (x, y) in layout.centres.items():
        fill, edge, corner = _TINTS[ways.layers.get(name)]
        box = FancyBboxPatch(
            (x - widths[name] / 2, y - BOX_HEIGHT / 2),
            widths[name],
            BOX_HEIGHT,
            boxstyle=f"round,pad=0,rounding_size={corner}",
            zorder=3,
        )
        box.set(**({"fc": fill, "ec": edge} if name in graph.layers else {"fc": "w", "ec": GREY, "ls": ":"}))
        axes.add_artist(box)
        axes.text(x, y + 0.02, labels[name][0], size=10, ha="center", va="baseline", zorder=4)
        axes.text(x, y - 0.135, labels[name][1], size=7, ha="center", va="baseline", zorder=4)
    if key:
        legend(picture, key)
    return picture


def _line(pen: Pen) -> dict[str, object]:
    hollow = [Normal(), Stroke(linewidth=pen.width - 2.2, foreground="white")] if pen.double else []
    return {
        "linewidth": pen.width,
        "linestyle": (0, pen.dashes) if pen.dashes else "-",
        "path_effects": hollow,
    }


def _draw_arrow(axes: Axes, route: Sequence[Point], pen: Pen, way: str | None) -> None:
    points, codes = np.array(route), [Path.MOVETO] + [Path.CURVE4] * (len(route) - 1)
    colour = _TINTS[way][1] if way else pen.colour
    if way:
        axes.add_artist(PathPatch(Path(points.copy(), codes), fill=False, ec=_TINTS[way][0], lw=7, zorder=1))
    tip, along = points[-1].copy(), points[-1] - points[-2]
    along *= _HEAD / np.hypot(*along)
    across = along[::-1] * (-1, 1) * (0.75 if pen.double else 0.42)
    points[-1] -= along
    points[-2] -= along / 2
    line = PathPatch(Path(points, codes), fill=False, ec=colour, zorder=2)
    line.set(**_line(pen))
    axes.add_artist(line)
    axes.add_artist(Polygon([tip, tip - along + across, tip - along - across], fc=colour, lw=0, zorder=2))


def _key(kinds: set[str], ways: set[str]) -> dict[str, Artist]:
    key: dict[str, Artist] = {}
    for kind, pen in _PENS.items():
        if kind in kinds:
            key[kind] = Line2D([], [], color=pen.colour, solid_capstyle="butt")
            key[kind].set(**_line(pen))
    return key | {way: Patch(fc=_TINTS[way][0], ec=_TINTS[way][1]) for way in sorted(ways)}
