"""`boundary` and `recoding`: how a network parts its patterns, in the input's space and in a hidden one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from connlang.base.errors import counted
from connlang.figures.diagram.pathways import hidden_layer
from connlang.figures.drawing.labels import label_points
from connlang.figures.drawing.layout import legend, panels
from connlang.figures.drawing.style import GREY, INK, SIGNED, Picture, look, short, wrapped
from connlang.figures.plots.activations import first_patterns, steps_of
from connlang.figures.selection import LARGEST, DoesNotApply, Selection
from connlang.ir.arrays import Reals
from connlang.ir.dataset import Dataset, FieldData
from connlang.model.data.fields import PATTERN
from connlang.model.network.target_options import ColumnsTarget
from connlang.model.trainable import Trainable
from connlang.procedures.cluster import principal_components
from connlang.procedures.test_network import TestNetwork
from connlang.training.subject import Subject

_GRID, _MOST_PATTERNS, _MOST_PANELS, _MOST_LINES = 120, 500, 12, 8
Key = dict[str, Artist]


class _Task:
    """One network and its patterns. A single output parts them at the middle of its range."""

    def __init__(self, chosen: Selection, subject: Subject) -> None:
        self.chosen, self.subject, self.test_network = chosen, subject, TestNetwork(subject)
        self.simulation, self.graph = subject.simulation, subject.simulation.network.graph
        self.items, self.note = first_patterns(chosen, subject, _MOST_PATTERNS)
        self.has_diverged = False
        self.dataset = subject.encoder.encode(self.items)
        self.output, indices = _answers(self.simulation)[-1]
        targets = self.dataset.fields[PATTERN].values[:, indices]
        self.middle = self.graph.layers[self.output].activation.threshold(targets.min(), targets.max())
        self.spread = float(np.abs(targets - self.middle).max()) or 1
        self.names, self.single = list(self.graph.labels(self.output)), len(indices) == 1
        self.classes = (targets[:, 0] > self.middle).astype(int) if self.single else targets.argmax(1)

    def seen(self, dataset: Dataset, layer: str) -> Reals:
        with self.test_network.aside():
            values = self.test_network.observe(dataset, np.arange(len(dataset)), (layer,)).activations[layer]
        sound = np.abs(values.astype(np.float64)) < LARGEST
        self.has_diverged |= not sound.all()
        return np.where(sound, values.astype(np.float64), 0)

    def readout(self, layer: str) -> tuple[Reals | None, float]:
        """Returns the weights w of an output that reads this layer alone, and the h·w at its middle."""
        bias, state = self.simulation.network.biases[self.output], self.subject.state
        sources = [(link.source, link.delay) for link in self.graph.links if link.target == self.output]
        if not self.single or sources != [(layer, 0)]:
            return None, 0
        bias = float(state.view(bias)[0]) if isinstance(bias, str) else bias
        net = self.middle if self.graph.layers[self.output].activation.middle is None else 0
        return state.view(f"{layer}->{self.output}").ravel().astype(np.float64), net - bias

    def scatter(self, axes: Axes, points: Reals) -> Key:
        names = [f"target ≤ {self.middle:g}", f"target > {self.middle:g}"] if self.single else self.names
        key: Key = {}
        for number in np.unique(self.classes).tolist():
            own, style = points[self.classes == number], look(number, linestyle="", mec="white")
            # The first class is larger, so that it shows behind a pattern in the same place.
            size = (7 if number else 13) if len(points) <= 30 else 5
            (key[names[number]],) = axes.plot(own[:, 0], own[:, 1], markersize=size, zorder=3, **style)
        return key


def _answers(simulation: Trainable) -> list[tuple[str, list[int]]]:
    network, vocabulary = simulation.network, simulation.vocabulary
    if network.tick != "item":
        return []
    return [
        (name, list(vocabulary.column_numbers(target.options.names)))
        for name, target in network.graph.targets.items()
        if isinstance(target.options, ColumnsTarget)
    ]


def _side_by_side(
    chosen: Selection,
    suits: Callable[[Trainable], bool],
    draw: Callable[[Axes, _Task], Key],
    what: str,
    needs: str,
    note: str,
) -> Picture:
    groups = [each for each in chosen.groups if _answers(own := chosen.simulation(each)) and suits(own)]
    if not groups:
        raise DoesNotApply(f"this figure is for a network that learns numeric patterns, with {needs}")
    shown, key = groups[:_MOST_PANELS], Key()
    if len(groups) > len(shown):
        note += f" Left out: {counted(len(groups) - len(shown), 'more panel')}."
    tasks = [_Task(chosen, chosen.subject(group)) for group in shown]
    note += max(task.note for task in tasks)
    picture, all_axes = panels(len(shown), f"{chosen.name}: {what}", note, (3.3, 3.2), keys=4)
    for axes, group, task in zip(all_axes, shown, tasks, strict=True):
        drawn = draw(axes, task)
        if task.has_diverged:  # any picture of it would be of numbers that it never gave
            axes.clear()
            axes.set(xticks=[], yticks=[])
            axes.text(0.5, 0.5, "diverged: nothing to draw", ha="center", va="center")
        else:
            key |= drawn
        axes.set_title(wrapped(chosen.whose(group, task.subject.number), 2.6, 8.5))
    if key:
        legend(picture, key)
    return picture


def _around(points: Reals) -> Sequence[Reals]:
    """Returns a grid's two axes."""
    margins = np.where(np.ptp(points, axis=0) > 0, 0.3 * np.ptp(points, axis=0), 1)
    return list(np.linspace(points.min(0) - margins, points.max(0) + margins, _GRID).T)


def _level(axes: Axes, grid: Sequence[Reals], values: Reals, level: float, name: str) -> Key:
    if not values.min() < level < values.max():
        return {}
    colour, dashes, width = (INK, "-", 1.4) if name == "decision boundary" else (GREY, "--", 0.8)
    axes.contour(
        *grid, values.reshape(_GRID, _GRID), [level], colors=colour, linestyles=dashes, linewidths=width
    )
    return {name: Line2D([], [], **look(0, color=colour, linestyle=dashes, linewidth=width, marker=""))}


def boundary(chosen: Selection) -> Picture:
    note = "Shading is the network's answer to each pair of inputs, in the colour of that target."
    return _side_by_side(
        chosen,
        lambda each: len(each.network.input_columns) == 2,
        _boundary,
        "decision boundary",
        "two inputs",
        note,
    )


def _boundary(axes: Axes, task: _Task) -> Key:
    names, simulation = task.simulation.network.input_columns, task.simulation
    columns = [simulation.vocabulary.columns.index(name) for name in names]
    points = task.dataset.fields[PATTERN].values[:, columns]
    xs, ys = grid = _around(points)
    plane = simulation.encoder.encode(task.items[:1] * _GRID**2)
    patterns = plane.fields[PATTERN].values.copy()
    patterns[:, columns] = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)
    plane = replace(plane, fields={**plane.fields, PATTERN: FieldData(values=patterns)})
    outputs = task.seen(plane, task.output)
    if task.single:
        margins = [outputs[:, 0] - task.middle]
        shades = colormaps[SIGNED](0.5 + 0.23 * np.clip(margins[0] / task.spread, -1, 1))
    else:
        margins = [outputs[:, n] - np.delete(outputs, n, 1).max(1) for n in range(outputs.shape[1])]
        shades = to_rgba_array([look(n)["color"] for n in range(len(margins))], 0.25)[outputs.argmax(1)]
    box = xs[0], xs[-1], ys[0], ys[-1]
    axes.imshow(np.reshape(shades, (_GRID, _GRID, 4)), extent=box, origin="lower", aspect="auto")
    key = task.scatter(axes, points)
    for margin in margins:
        key |= _level(axes, grid, margin, 0, "decision boundary")
    for name, layer in task.graph.layers.items():
        middle = layer.activation.middle if layer.options.computes else None
        if name != task.output and middle is not None and layer.size <= _MOST_LINES:
            for unit in task.seen(plane, name).T:
                key |= _level(axes, grid, unit, middle, "a hidden unit at half range")
    axes.set(xlabel=short(names[0]), ylabel=short(names[1]))
    return key


def recoding(chosen: Selection) -> Picture:
    def suits(simulation: Trainable) -> bool:
        layers = simulation.network.graph.layers
        if chosen.options.layer is None:
            return hidden_layer(simulation.network.graph) is not None
        if all(chosen.options.layer not in chosen.simulation(g).network.graph.layers for g in chosen.groups):
            chosen.layer(simulation)
        return chosen.options.layer in layers

    note = "Each pattern lies where it puts the layer's units, and is labelled with its inputs."
    return _side_by_side(chosen, suits, _recoding, "recoding of the patterns", "a hidden layer", note)


def _plane(
    states: Reals, labels: Sequence[str], weights: Reals | None
) -> tuple[Reals, list[str], Reals | None]:
    """Returns the points in two dimensions, the axes' names, and the output's weights in those dimensions."""
    if len(labels) <= 2:
        padding = (0, 2 - len(labels))
        flat = None if weights is None else np.pad(weights, padding)
        return np.pad(states, ((0, 0), padding)), [f"unit {short(label)}" for label in labels], flat
    if weights is None or not 0 < (length := np.linalg.norm(weights)) < np.inf:
        return principal_components(states, 2), ["component 1", "component 2"], None
    # Principal components alone could miss the one direction in which the output parts the patterns.
    along = states @ weights / length
    rest = principal_components(states - np.outer(along, weights / length), 1)[:, 0]
    names = ["along the output's weights", "main component of the rest"]
    return np.stack([along, rest], 1), names, np.array([length, 0])


def _recoding(axes: Axes, task: _Task) -> Key:
    layer = task.chosen.layer(task.simulation)
    weights, threshold = task.readout(layer)
    points, names, weights = _plane(task.seen(task.dataset, layer), task.graph.labels(layer), weights)
    xs, ys = grid = _around(points)
    key = task.scatter(axes, points)
    if weights is not None:
        key |= _level(axes, grid, np.stack(np.meshgrid(xs, ys), -1) @ weights, threshold, "decision boundary")
    axes.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]), xlabel=f"{short(layer)}, {names[0]}")
    if len(names) > 1:
        axes.set_ylabel(f"{short(layer)}, {names[1]}")
    else:
        axes.set_yticks([])
    if len(points) <= 30:
        label_points(axes, points, steps_of(task.simulation, task.items), 2.4, clearance=0.11)
    return key
