"""`predict` on patterns: how well the network gives each pattern's target."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from connlang.ir.arrays import Flags, Indices, Reals
from connlang.ir.trials import Observation
from connlang.model.network.activations import ActivationFunction
from connlang.procedures.checking import Test, scored_losses
from connlang.procedures.presenting import HAS_DIVERGED, Prediction
from connlang.procedures.procedure import DIVERGED
from connlang.procedures.regions import of_region
from connlang.procedures.saturation import Output
from connlang.procedures.targets import observed_target, target_names
from connlang.procedures.test_network import ticks_of
from connlang.tables.table import Coded, Table, cells, coded, distinct, emptied, joined
from connlang.training.subject import Subject

_FAR_OFF = (
    "these outputs are over a thousand times as large as any target. "
    "The network may be diverging: try a lower rate, or smaller numbers as inputs"
)
_NO_WINNER = "all the targets of a softmax layer are 0, so `correct` is empty and left out of means"


class PatternPrediction(Prediction):
    """The procedure of `predict` on patterns.

    An output is correct on its target's side of the middle of the range, or if both are the largest.
    """

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        self._losses = scored_losses(self.network)
        layers = [loss.layer for loss in self._losses]
        self.watched = (*layers, *target_names(layers))

    def cells(self, items: Indices) -> int:
        units = sum(self.network.graph.layers[loss.layer].size for loss in self._losses)
        return int(self.dataset.lengths(items).sum()) * units * len(self.test.columns)

    def units(self, table: Table) -> Indices:
        layer, unit = (coded(table[self.test.measured[name]]) for name in ("layer", "unit"))
        return distinct([layer, unit], len(unit))[1]

    def _measures(self, seen: Observation, items: Indices, outputs: Callable[[str], Output]) -> Table:
        """Return columns of [patterns, units], to each of whose units `table` later gives a row."""
        targets = [observed_target(seen, loss.layer) for loss in self._losses]
        losses = [
            np.where(np.isnan(t[:, 0]), np.nan, seen.losses[:, self.network.losses.index(loss)])
            for loss, t in zip(self._losses, targets, strict=True)
        ]
        sizes = [self.network.graph.layers[loss.layer].size for loss in self._losses]
        return {
            "output": np.hstack([seen.activations[loss.layer] for loss in self._losses]),
            "target": np.hstack(targets),
            "loss": np.repeat(np.stack(losses, 1), sizes, 1),
        }

    @np.errstate(all="ignore")
    def table(self, parts: Sequence[Table], items: Indices) -> tuple[Table, Indices]:
        wide = {name: np.asarray(column) for name, column in joined(parts).items()}
        units = [
            (loss.layer, label) for loss in self._losses for label in self.network.graph.labels(loss.layer)
        ]
        layers = np.array([layer for layer, _ in units])
        is_open = np.hstack(
            [
                self._has_no_winner(loss.layer, wide["target"][:, layers == loss.layer])
                for loss in self._losses
            ]
        )
        wide["correct"] = np.hstack(
            [
                are_correct(
                    self.network.graph.layers[loss.layer].activation,
                    *(wide[name][:, layers == loss.layer] for name in ("output", "target")),
                )
                for loss in self._losses
            ]
        )
        owner, position = ticks_of(self.dataset, items)
        tick, unit = np.divmod(np.arange(len(owner) * len(units)), len(units))
        table: Table = {
            name: column.ravel() if column.ndim == 2 else column[tick] for name, column in wide.items()
        }
        diverged = np.asarray(table.pop(HAS_DIVERGED))
        table = {name: each if name == "target" else emptied(each, diverged) for name, each in table.items()}
        self.notice(DIVERGED, diverged)
        table["correct"] = emptied(table["correct"], (is_open | np.isnan(wide["target"])).ravel())
        self.notice(_NO_WINNER, is_open.ravel())
        largest = max(1.0, float(np.abs(np.nan_to_num(wide["target"])).max()))
        self.notice(_FAR_OFF, np.abs(np.asarray(table["output"])) > 1000 * largest)
        names = {
            "layer": Coded.of(layer for layer, _ in units),
            "unit": Coded.of(label for _, label in units),
        }
        for name in self.test.of_regions:
            theirs = (each.get(name) for item in items for each in self.sample.items[item].ticks)
            table[of_region(name)] = Coded.of(theirs)[tick]
        table |= {name: column[unit] for name, column in names.items()}
        return table | {"position": position[tick] + 1}, owner[tick]

    def answer(self, table: Table) -> str:
        outputs = zip(cells(table["unit"]), np.asarray(table["output"]).tolist(), strict=True)
        return " ".join(f"{unit}={y:.3f}" for unit, y in outputs)

    def _has_no_winner(self, layer: str, t: Reals) -> Flags:
        is_softmax = self.network.graph.layers[layer].activation.is_distribution
        return np.broadcast_to(is_softmax & ~t.any(1, keepdims=True), t.shape)


def are_correct(activation: ActivationFunction, y: Reals, t: Reals, among: Reals | None = None) -> Flags:
    """Returns whether each output is right, as [patterns, units]. `among` are all the test's targets."""
    if activation.is_distribution:
        of_winner = t[np.arange(len(t)), y.argmax(1)]
        agree: Flags = np.repeat((of_winner == t.max(1))[:, None], y.shape[1], 1)
        return agree
    middle = middle_of(activation, t if among is None else among)
    return np.where(t == middle, np.abs(y - t) < 0.5, (y - middle) * (t - middle) > 0)


def middle_of(activation: ActivationFunction, targets: Reals) -> float:
    """Returns the value on whose two sides an output and its target disagree."""
    return activation.threshold(np.fmin.reduce(targets, None), np.fmax.reduce(targets, None))
