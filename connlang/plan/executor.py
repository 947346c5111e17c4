"""What every executor does."""

from __future__ import annotations

from typing import Protocol

from connlang.plan.data import Examples, Observation, Reals, Recording, Speech, TrainingChunk, Trials
from connlang.plan.plan import Plan, UpdateRule
from connlang.plan.state import State


class Executor(Protocol):
    """Runs one plan in one precision. Only `learn` changes weights; continuous trials move the stream on.

    Numbers that are not finite are passed on, never raised: the caller looks for them.
    """

    plan: Plan

    def new_state(self) -> State:
        """Zero weights, laid out for this executor; it also suits the plan's `with_mask` forms."""
        ...

    def learn(self, state: State, examples: Examples, chunk: TrainingChunk, rule: UpdateRule) -> Reals:
        """Make the lesson's updates, and return each loss summed over the measured trials (float64)."""
        ...

    def observe(
        self, state: State, examples: Examples, trials: Trials, recording: Recording
    ) -> Observation: ...

    def produce(
        self,
        state: State,
        examples: Examples,
        trials: Trials,
        ends: tuple[int, ...],
        choices: Reals | None = None,
    ) -> Speech:
        """Speak from tick 0 until one of the words `ends` or the trial's `stop`, whatever the item's words.

        The word is the output's largest unit or, given `choices` (float64 [trials, longest stop], from 0 to
        1), the first at which the running sum of max(output, 0) exceeds that share of the whole.
        """
        ...
