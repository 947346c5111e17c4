"""`error_surface`: the loss over two weights, with the path that learning took."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from connlang.base.errors import Mistake, counted, listing, suggest
from connlang.figures.drawing.layout import legend, panels
from connlang.figures.drawing.style import INK, ORANGE, Picture, short
from connlang.figures.selection import DoesNotApply, Selection
from connlang.ir.arrays import Reals
from connlang.ir.state import State
from connlang.model.network.lowering import LoweredNetwork
from connlang.procedures.runner import TestRunner
from connlang.procedures.test_network import TestNetwork
from connlang.study.simulation import simulation_of
from connlang.training.divergence import Diverged
from connlang.training.log import LogRow
from connlang.training.subject import Subject
from connlang.training.trainer import Callbacks, Trainer

_GRID = 35
# Work is counted in weights times ticks: that of one point of the grid, and that of training again.
_POINT_WORK, _REPLAY_WORK = 2e6, 2e9
_LEAST_ITEMS, _MOST_ITEMS = 10, 200
_WEIGHT = re.compile(r"\s*([^\[\],]+?)\s*\[(.*?)\]\s*(?:,(?=[^\[\],]*->)|$)")


class Weight(NamedTuple):
    matrix: str
    place: tuple[int, ...]

    def of(self, state: State) -> float:
        return float(state.view(self.matrix)[self.place])

    def text(self, network: LoweredNetwork) -> str:
        units = (short(labels[n]) for labels, n in zip(_axes(network, self.matrix), self.place, strict=True))
        return f"{self.matrix}[{','.join(units)}]"


def _axes(network: LoweredNetwork, matrix: str) -> list[Sequence[str]]:
    """Returns the labels along each of a matrix's axes."""
    return list(network.graph.weight_labels(network.ir.weights_named[matrix]))


def _named(text: str, network: LoweredNetwork, example: str) -> list[Weight]:
    if len(found := _WEIGHT.findall(text)) != 2 or _WEIGHT.sub("", text):
        raise Mistake(f"cannot read `{text}` as two weights", hint=f'write them in quotes, as in "{example}"')
    known, pair = [each.name for each in network.weights], []
    for written, inside in found:
        if (matrix := written.replace(" ", "")) not in known:
            raise Mistake(f"there are no weights `{matrix}`", hint=suggest(matrix, known))
        axes = _axes(network, matrix)
        if len(units := [inside] if len(axes) == 1 else inside.rsplit(",", 1)) != len(axes):
            raise Mistake(f"a weight of `{matrix}` needs the sending unit and the receiving one: [a,1]")
        pair.append(Weight(matrix, tuple(map(_unit, units, axes))))
    if pair[0] == pair[1]:
        raise Mistake("a surface needs two different weights")
    return pair


def _unit(written: str, labels: Sequence[str]) -> int:
    """Returns the place of a unit that is given by its label, or by its number from 1."""
    written = written.strip()
    for spelling in (written, written.lower(), written.upper()):
        if spelling in labels:
            return labels.index(spelling)
    if written.isdecimal() and len(written) < 10 and 1 <= int(written) <= len(labels):
        return int(written) - 1
    raise Mistake(f"there is no unit `{written}` here", hint=f"choose from {listing(labels, 'or')}")


def _most_moved(first: Subject, last: Subject) -> list[Weight]:
    moves = []
    for weights in last.simulation.network.weights:
        change = np.abs(last.state.view(weights.name).astype(float) - first.state.view(weights.name))
        for flat in np.argsort(-change, axis=None, kind="stable")[:2]:
            place = tuple(map(int, np.unravel_index(flat, change.shape)))
            moves.append((not weights.learned, -change[place], Weight(weights.name, place)))
    return [weight for *_, weight in sorted(moves, key=lambda move: move[:2])[:2]]


def _path(chosen: Selection, first: Subject, pair: Sequence[Weight]) -> tuple[Reals, str]:
    """Returns the course of two weights through training, and a note.

    Training is deterministic, so a short one is made again to see the weights between its checkpoints.
    """
    simulation, state, end = first.simulation, first.state, chosen.update(chosen.group, first.number)
    checkpoints, points = chosen.run.checkpoints(chosen.group, first.number), {}
    ticks = 0.0
    for stage in simulation.stages:
        dataset = first.dataset(simulation.corpora[stage.corpus])
        each = dataset.ticks / len(dataset)
        batch = {"all": dataset.ticks, "word": 1}.get(str(stage.batch)) or int(stage.batch) * each
        ticks += dataset.ticks * (stage.epochs or 0) + batch * (stage.updates or 0)
    slowness = 1 if first.backend == "native" else 100
    replay = ticks * max(state.weights.size, 1000) * slowness <= _REPLAY_WORK

    def logged(rows: list[LogRow]) -> None:
        points.update({row.update: [weight.of(state) for weight in pair] for row in rows[:1]})

    if replay:
        runner = TestRunner(first, simulation_of(first).watched_tests)
        with suppress(Diverged):
            Trainer(first, Callbacks(runner.score, logged=logged)).start()
    for update in checkpoints.updates():
        checkpoints.load(update, state)
        points[update] = [weight.of(state) for weight in pair]
    path = np.array([points[update] for update in sorted(points) if update <= end])
    return path, "path of learning" if replay else "path, by checkpoints"


def _losses(subject: Subject, pair: Sequence[Weight], xs: Reals, ys: Reals) -> tuple[Reals, str]:
    """Returns the summed losses [ys, xs], averaged over ticks; and which items those are of."""
    simulation, test_network = subject.simulation, TestNetwork(subject)
    dataset = subject.dataset(simulation.corpora[simulation.stages[-1].corpus])
    affordable = _POINT_WORK / (test_network.state.weights.size * dataset.ticks / len(dataset))
    count = min(len(dataset), int(np.clip(affordable, _LEAST_ITEMS, _MOST_ITEMS)))
    items, losses = np.arange(count) * len(dataset) // count, np.zeros((len(ys), len(xs)))
    for row, column in np.ndindex(losses.shape):
        for weight, value in zip(pair, (xs[column], ys[row]), strict=True):
            test_network.state.view(weight.matrix)[weight.place] = value
        with test_network.aside():
            losses[row, column] = test_network.observe(dataset, items, ()).losses.sum(1, np.float64).mean()
    return losses, (
        f"{count} of " if count < len(dataset) else ""
    ) + f"the {counted(len(dataset), 'training item')}"


@np.errstate(all="ignore")
def error_surface(chosen: Selection) -> Picture:
    last = chosen.subject(chosen.group)
    network, first = last.simulation.network, chosen.run.subject(chosen.group, last.number, 0)
    if len(pair := _most_moved(first, last)) < 2 or not (network.losses and last.simulation.stages):
        raise DoesNotApply("an error surface needs two weights, a `target` and a `train` statement")
    if chosen.options.weights is not None:
        pair = _named(chosen.options.weights, network, ",".join(weight.text(network) for weight in pair))
    path, route = _path(chosen, first, pair)
    margins = np.maximum(0.6 * np.ptp(path, axis=0), 2)
    xs, ys = np.linspace(path.min(0) - margins, path.max(0) + margins, _GRID).T
    losses, items = _losses(last, pair, xs, ys)
    note = (
        f"The loss over {items}, with all other weights as in {chosen.whose(chosen.group, last.number)}."
        " They moved too, so the path need not run downhill here."
    )
    known = losses[np.abs(losses) < 1e100]
    if known.size < losses.size:
        note += " Where it is blank, the loss has overflowed."
    picture, (axes,) = panels(1, f"{chosen.name}: error surface", note, (5.4, 4.2), keys=3)
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    levels = np.array(MaxNLocator(24).tick_values(low, max(high, low + max(1e-6, abs(low) * 1e-4))))
    filled = axes.contourf(xs, ys, np.ma.masked_invalid(losses), levels, cmap="cividis")
    picture.colorbar(filled, ax=axes, label="loss a tick", format="{x:.6g}", ticks=levels[::4])
    halo = [withStroke(linewidth=3, foreground=INK)]
    lines = {
        route: Line2D(path[:, 0], path[:, 1], color="white", path_effects=halo),
        "start": Line2D(path[:1, 0], path[:1, 1], ls="", marker="o", ms=8, mfc="white", mec=INK),
        "end": Line2D(path[-1:, 0], path[-1:, 1], ls="", marker="*", ms=13, mfc=ORANGE, mec="white"),
    }
    for line in lines.values():
        axes.add_line(line)
    axes.set(xlabel=pair[0].text(network), ylabel=pair[1].text(network))
    legend(picture, lines)
    return picture
