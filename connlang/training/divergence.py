"""Finds the update and the layer at which a network's numbers stopped being finite."""

from __future__ import annotations

import numpy as np

from connlang.base.errors import RunFailure
from connlang.ir.state import State
from connlang.ir.trials import Recording
from connlang.training.batches import BatchSchedule, Block
from connlang.training.subject import Subject


class Diverged(RunFailure):
    """The network holds the weights that it had after `last_good` updates."""

    def __init__(self, message: str, last_good: int = 0) -> None:
        super().__init__(message)
        self.last_good = last_good


def is_finite(state: State) -> bool:
    return bool(np.isfinite(state.weights).all())


def find_divergence(
    subject: Subject, batches: BatchSchedule, block: Block, steps: range, before: int
) -> Diverged:
    """Replays the steps by halves, and leaves the state as it was before the first bad one."""
    state, executor, rule = subject.state, batches.executor, batches.stage.rule
    while True:
        tried, trial = steps[: max(1, len(steps) // 2)], state.copy()
        chunk = block.chunk(tried.start, tried.stop, before)
        executor.learn(trial, batches.dataset, chunk, rule)
        if len(steps) == 1:
            break
        if is_finite(trial):
            state.restore(trial)
        steps = steps[len(tried) :] if is_finite(trial) else tried
    network = subject.simulation.network
    names = tuple(network.graph.layers)
    values = executor.observe(state.copy(), batches.dataset, chunk.trials, Recording(names)).activations
    ticks = {name: np.flatnonzero(~np.isfinite(values[name]).all(1)) for name in names}
    suspects = sorted((name for name in names if len(ticks[name])), key=lambda name: ticks[name][0])
    suspects += [each.layer for each in network.weights if not np.isfinite(trial.view(each.name)).all()]
    made = int(block.made[steps.start])
    rate = float(chunk.rates[0].max(initial=0))
    return Diverged(
        f"the layer `{[*suspects, names[-1]][0]}` diverged at update {before + made + 1:,} "
        f"(epoch {int(batches.epochs_after(made)) + 1:,}): its numbers grew without bound. "
        f"Try a lower rate than {rate:g}, or `bound=network`. The last good weights are kept.",
        before + made,
    )
