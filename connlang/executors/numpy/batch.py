"""Trials that run side by side, and what the dataset has for each of their ticks."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from connlang.ir.arrays import Array, Indices
from connlang.ir.dataset import Dataset, Field
from connlang.ir.trials import Trials


class Batch:
    """The axes of ticks and trials, packed into rows with no gaps: tick 0 of every trial, then tick 1, ...

    The trials are in `order`, longest first, so those that reach a tick are the first few. Row r is tick
    `tick[r]` of the trial at `place[r]` in that order.
    """

    def __init__(self, dataset: Dataset, trials: Trials) -> None:
        self.dataset, self.trials = dataset, trials
        ticks = trials.ticks
        self.order = np.argsort(-ticks, kind="stable")
        self.length = int(ticks[self.order[0]])
        self.tick, self.place = np.nonzero(np.arange(self.length)[:, None] < ticks[self.order])
        self.trial = self.order[self.place]
        self._starts: list[int] = np.searchsorted(self.tick, np.arange(self.length + 1)).tolist()
        self._matrices: dict[str, Array] = {}

    def __len__(self) -> int:
        return len(self.tick)

    def rows(self, first: int, last: int) -> slice:
        """Return the rows of the ticks from `first` to before `last`."""
        return slice(self._starts[first], self._starts[last])

    def rows_up_to(self, first: int, t: int) -> Indices:
        """Return the rows from tick `first` to tick t, as [ticks, the trials that reach t]."""
        return np.add.outer(self._starts[first : t + 1], np.arange(self._starts[t + 1] - self._starts[t]))

    @cached_property
    def unpacked(self) -> Indices:
        """For each row, its place among ticks that are listed trial by trial."""
        ticks = self.trials.ticks
        places: Indices = (np.cumsum(ticks) - ticks)[self.trial] + self.tick
        return places

    def read(self, field: Field) -> Array:
        """Return a field's values as [rows, units], or [rows, 1] for an index."""
        data = self.dataset.fields[field.name]
        rows = self.trials.item[self.trial]
        if field.per == "tick":
            rows = self.dataset.tick_starts[rows] + self.trials.start[self.trial] + self.tick
        if field.kind == "index":
            return data.indices[rows, None]
        if field.kind == "dense":
            return data.values[rows]
        if field.per == "item":
            return self.matrices(field).reshape(len(self.order), -1)[self.place]
        return self._expanded(field, rows, self.trial)

    def matrices(self, field: Field) -> Array:
        """A sparse field of each item, or one of pairs, as [trials in order, *shape]."""
        if field.name not in self._matrices:
            vectors = self._expanded(field, self.trials.item[self.order], self.order)
            self._matrices[field.name] = vectors.reshape(-1, *field.shape)
        return self._matrices[field.name]

    def _expanded(self, field: Field, rows: Indices, trials: Indices) -> Array:
        data = self.dataset.fields[field.name]
        counts = data.starts[rows + 1] - data.starts[rows]
        if field.in_message:
            counts *= self.trials.message[trials]
        owner = np.repeat(np.arange(len(rows)), counts)
        entries = np.arange(len(owner)) + (data.starts[rows] - np.cumsum(counts) + counts)[owner]
        units = data.indices[entries]
        if field.kind == "pairs":
            units = units[:, 0] * field.shape[1] + units[:, 1]
        vectors = np.zeros((len(rows), math.prod(field.shape)))
        vectors[owner, units] = data.values[entries]
        return vectors

    def before_start(self, field: Field) -> Array:
        """For each trial in order, the index at the tick before its first, or -1."""
        start = self.trials.start[self.order]
        rows = self.dataset.tick_starts[self.trials.item[self.order]] + start - 1
        before = np.full(len(start), -1)
        before[start > 0] = self.dataset.fields[field.name].indices[rows[start > 0]]
        return before
