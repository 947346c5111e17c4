"""What goes into an executor and what comes out. All that is random was drawn beforehand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Examples:
    """A corpus as numbers. Item i has words[word_starts[i]:word_starts[i + 1]], and so for the others.

    Starts are int64 [items + 1], unit numbers int32, values float64; `patterns` is [items, columns]. An item
    binds a role to a concept at most once, and names an event feature at most once. A numeric pattern
    has the one word 0. The arrays never change.
    """

    word_starts: Indices
    words: Indices
    binding_starts: Indices
    roles: Indices
    concepts: Indices
    strengths: Reals
    event_starts: Indices
    events: Indices
    values: Reals
    patterns: Reals

    def __post_init__(self) -> None:
        for array in vars(self).values():
            array.setflags(write=False)

    def __len__(self) -> int:
        return len(self.word_starts) - 1

    def lengths(self, items: Indices) -> Indices:
        lengths: Indices = self.word_starts[items + 1] - self.word_starts[items]
        return lengths


@dataclass(frozen=True, eq=False)
class Trials:
    """Presentations of items, each [trials]: int64 numbers and flags.

    A trial runs the ticks from `start` to before `stop`, at least one. It begins with all delayed reads
    at their reset values, and with the item's word before `start`, if there is one, as the last word.
    Where `continuous`, it instead goes on from the stream in the `State`, and leaves its own end there.
    Without `message`, bindings and event values are 0. While `producing`, the last word is the largest
    unit of the plan's output. `draws` is [ticks of all trials, plan.draws], as float64.
    """

    item: Indices
    start: Indices
    stop: Indices
    message: Flags
    producing: Flags
    continuous: bool = False
    draws: Reals | None = None

    @classmethod
    def whole(
        cls,
        examples: Examples,
        items: Indices,
        message: bool,
        producing: bool = False,
        continuous: bool = False,
    ) -> Trials:
        count = len(items)
        flags = np.full(count, message), np.full(count, producing)
        return cls(items, np.zeros(count, np.int64), examples.lengths(items), *flags, continuous)

    def __len__(self) -> int:
        return len(self.item)

    @property
    def ticks(self) -> Indices:
        return self.stop - self.start

    def part(self, first: int, last: int) -> Trials:
        """The trials from `first` to before `last`."""
        draws = self.draws
        if draws is not None:
            draws = draws[self.ticks[:first].sum() : self.ticks[:last].sum()]
        arrays = self.item, self.start, self.stop, self.message, self.producing
        item, start, stop, message, producing = (array[first:last] for array in arrays)
        return Trials(item, start, stop, message, producing, self.continuous, draws)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class TrainingChunk:
    """Trials to learn from.

    Update u follows the trials before `ends[u]` (int64, rising, the last being all trials); under a
    `per_word` rule `ends` is not read, and there is an update for each tick. `rates` is float64
    [updates, weights in rule.learning]. Losses, which cost time, are summed over `measured` trials only;
    measuring changes no weight.
    """

    trials: Trials
    ends: Indices
    rates: Reals
    measured: Flags


@dataclass(frozen=True)
class Recording:
    """The layers whose values and errors to record. Errors are dE/dnet, or dE/dy where there is no net."""

    activations: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    through_time: int = 0


@dataclass(frozen=True, eq=False)
class Observation:
    """A row for each tick of each trial: [ticks, units] by layer, and `losses` [ticks, plan.losses]."""

    activations: dict[str, Reals]
    errors: dict[str, Reals]
    losses: Reals


@dataclass(frozen=True, eq=False)
class Speech:
    """[trials, longest stop]: each word, -1 after the last, and the activation of its unit, 0 after."""

    words: Indices
    strengths: Reals
