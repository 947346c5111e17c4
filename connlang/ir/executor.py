"""What every executor does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from connlang.ir.arrays import Reals
from connlang.ir.dataset import Dataset
from connlang.ir.graph import Graph
from connlang.ir.optimisers import UpdateRule
from connlang.ir.state import State
from connlang.ir.trials import Observation, Recording, Speech, Tap, TrainingChunk, Trials


class Executor(Protocol):
    """Runs one graph in one precision. Only `learn` changes weights; continuous trials move the stream on.

    Numbers that are not finite are passed on, never raised: the caller looks for them.
    """

    graph: Graph

    def new_state(self) -> State:
        """Return zero weights in this executor's layout, for any graph with these weights and delays."""
        ...

    def learn(self, state: State, dataset: Dataset, chunk: TrainingChunk, rule: UpdateRule) -> Reals:
        """Make the chunk's updates, and return each loss summed over the measured trials (float64)."""
        ...

    def observe(
        self, state: State, dataset: Dataset, trials: Trials, recording: Recording
    ) -> Observation: ...

    def tap(self, state: State, dataset: Dataset, trials: Trials, taps: Sequence[Tap]) -> list[Reals]:
        """Run trials that are not continuous and hear no words. Return [trials, ticks, units] for each tap.

        Unlike `observe`, it need not keep every value of every tick.
        """
        ...

    def produce(
        self,
        state: State,
        dataset: Dataset,
        trials: Trials,
        ends: tuple[int, ...],
        choices: Reals | None = None,
    ) -> Speech:
        """Speak from tick 0 until one of the words `ends` or the trial's `stop`, whatever the item's words.

        The word is the output's largest unit or, given `choices` (float64 [trials, longest stop], from 0 to
        1), the first at which the running sum of max(output, 0) exceeds that share of the whole.
        """
        ...
