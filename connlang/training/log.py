"""The training log: each layer's loss and change of weights, along training."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from connlang.ir.arrays import Reals
from connlang.training.subject import Subject


class LogRow(NamedTuple):
    """The mean loss a tick, and the mean squared change of the weights into a layer, since the last row."""

    update: int
    layer: str
    loss: float | None
    weight_change: float | None
    epoch: int | float | None = None


class Log:
    """The losses gathered since the last row."""

    def __init__(self, subject: Subject) -> None:
        network, self.state = subject.simulation.network, subject.state
        self.losses, self.ticks = np.zeros(len(network.losses)), 0
        self.loss_index = {loss.layer: index for index, loss in enumerate(network.losses)}
        self.earlier = self.state.weights.copy()
        self.learned: dict[str, list[slice]] = {name: [] for name in network.graph.layers}
        self.counts = dict.fromkeys(network.graph.layers, 0)
        for weights in network.weights:
            region = self.state.layout.weights[weights.name]
            self.learned[weights.layer].append(
                slice(region.offset, region.offset + region.rows * region.stride)
            )
            self.counts[weights.layer] += network.learned_weights(weights.name)

    def add(self, losses: Reals, ticks: int) -> None:
        self.losses += losses
        self.ticks += ticks

    @np.errstate(over="ignore")
    def rows(self, update: int) -> list[LogRow]:
        change = np.subtract(self.state.weights, self.earlier, out=self.earlier)
        # Not a dot product, whose order of sums depends on the processor.
        squares, rows = np.square(change, out=change), []
        for layer, places in self.learned.items():
            index, count = self.loss_index.get(layer), self.counts[layer]
            loss = float(self.losses[index] / self.ticks) if index is not None and self.ticks else None
            squared = math.fsum(squares[place].sum() for place in places) / count if count else None
            if index is not None or count:
                rows.append(LogRow(update, layer, loss, squared))
        self.earlier[:] = self.state.weights
        self.losses[:] = self.ticks = 0
        return rows
