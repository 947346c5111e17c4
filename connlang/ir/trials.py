"""What goes into an executor and what comes out. All that is random was drawn beforehand."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from connlang.ir.arrays import Flags, Indices, Reals
from connlang.ir.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Trials:
    """Presentations of items, each [trials]: int64 numbers and flags.

    A trial runs the ticks from `start` to before `stop`, at least one. It begins with all delays
    at their initial values, and with the item's word before `start`, if there is one, as the last word.
    Where `continuous`, it instead goes on from the stream in the `State`, and leaves its own end there.
    Without `message`, the fields that are `in_message` are 0. While `producing`, the last word is the largest
    unit of the graph's output. `draws` is [ticks of all trials, graph.draws], as float64.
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
        dataset: Dataset,
        items: Indices,
        message: bool,
        producing: bool = False,
        continuous: bool = False,
    ) -> Trials:
        count = len(items)
        flags = np.full(count, message), np.full(count, producing)
        return cls(items, np.zeros(count, np.int64), dataset.lengths(items), *flags, continuous)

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

    def part(self, first: int, last: int) -> TrainingChunk:
        """The updates from `first` to before `last`, if they are not word by word."""
        start, stop = int(self.ends[first - 1]) if first else 0, int(self.ends[last - 1])
        trials, measured = self.trials.part(start, stop), self.measured[start:stop]
        return TrainingChunk(trials, self.ends[first:last] - start, self.rates[first:last], measured)


@dataclass(frozen=True)
class Recording:
    """The names of the values to record, and of those whose errors dE/d(value) to record."""

    activations: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    through_time: int = 0


@dataclass(frozen=True, eq=False)
class Observation:
    """A row for each tick of each trial: [ticks, units] by name, and `losses` [ticks, graph.losses]."""

    activations: dict[str, Reals]
    errors: dict[str, Reals]
    losses: Reals


@dataclass(frozen=True, eq=False)
class Speech:
    """The words said, [trials, longest stop], with -1 after the last; and their units' activations."""

    words: Indices
    strengths: Reals


@dataclass(frozen=True, eq=False)
class Tap:
    """Some units of a named value, to be read at the ticks from `first` to before `last` of each trial.

    `units` is int64 [trials, units read], or None for them all.
    """

    name: str
    first: int
    last: int
    units: Indices | None = None

    def zeros(self, trials: int, width: int, dtype: str) -> Reals:
        """Return an array for what it reads of a value of that width: [trials, ticks, units]."""
        units = width if self.units is None else self.units.shape[1]
        return np.zeros((trials, self.last - self.first, units), dtype)
