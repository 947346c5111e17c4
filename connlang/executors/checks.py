"""What an executor requires of its arguments. Native code trusts every index and shape that passes here.

A failure is a fault in the calling code, not in a user's file, so it is a plain ValueError.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, get_args
from weakref import WeakSet

import numpy as np

from connlang.ir import ops
from connlang.ir.arrays import Flags, Reals
from connlang.ir.dataset import Dataset, Field, FieldData
from connlang.ir.graph import ALL_TICKS, Graph
from connlang.ir.optimisers import Method, UpdateRule
from connlang.ir.program import producing_program
from connlang.ir.state import LAST_WORD, NO_WORD, State, StateLayout
from connlang.ir.trials import Recording, Tap, TrainingChunk, Trials
from connlang.ir.verify import is_whole, require, verify

_MOST_TICKS = 2**24
_WHOLE, _REAL, _FLAG = "i", "fi", "b"  # NumPy's kinds


def _array(array: Any, name: str, kinds: str, *shape: int | None) -> None:
    """Require an array of this type and shape, in which None stands for any length."""
    if not (isinstance(array, np.ndarray) and array.dtype.kind in kinds):
        raise ValueError(f"an executor needs `{name}` as an array of the right type")
    if array.shape != shape and not (shape == (None,) and array.ndim == 1):
        raise ValueError(f"an executor needs `{name}` in the shape {shape}, not {array.shape}")


def _below(array: Any, name: str, count: int) -> None:
    require(
        not len(array) or (array.min() >= 0 and array.max() < count), f"each of `{name}` within its range"
    )


def _starts(starts: Any, name: str) -> None:
    require(len(starts) and starts[0] == 0 and (starts[1:] >= starts[:-1]).all(), f"`{name}` rising from 0")


def _field(field: Field, data: FieldData, rows: int) -> None:
    if field.kind == "dense":
        _array(data.values, field.name, _REAL, rows, *field.shape)
        return
    if field.kind != "index":
        _array(data.starts, field.name, _WHOLE, rows + 1)
        _starts(data.starts, field.name)
        rows = int(data.starts[-1])
        _array(data.values, field.name, _REAL, rows)
    _array(data.indices, field.name, _WHOLE, *((rows, 2) if field.kind == "pairs" else (rows,)))
    for indices, count in zip(data.indices.reshape(rows, len(field.shape)).T, field.shape, strict=True):
        _below(indices, field.name, count)


def _all(flags: Flags) -> bool:
    """Return whether all flags are set; for a few, much quicker than `flags.all()`."""
    return bool(np.count_nonzero(flags) == len(flags))


class Checks:
    """The checks of an executor's arguments. Graphs, datasets, layouts and rules are each checked once."""

    def __init__(self, graph: Graph, dtype: str, lanes: int = 1) -> None:
        require(dtype in ("float32", "float64"), "float32 or float64")
        verify(graph)
        self._words = graph.field[graph.feedback.field].shape[0] if graph.feedback else 1
        self.graph, self.dtype, self.layout = graph, np.dtype(dtype), StateLayout(graph, lanes)
        self._passed: WeakSet[Dataset | StateLayout | UpdateRule] = WeakSet()

    def learning(self, state: State, dataset: Dataset, chunk: TrainingChunk, rule: UpdateRule) -> None:
        trials = chunk.trials
        self._presenting(state, dataset, trials)
        if rule not in self._passed:
            self._rule(rule)
        if rule.per_word:
            updates = int(trials.ticks.sum())
        else:
            _array(chunk.ends, "ends", _WHOLE, None)
            ends, updates = chunk.ends, len(chunk.ends)
            rising = updates and ends[0] > 0 and _all(ends[1:] > ends[:-1]) and ends[-1] == len(trials)
            require(rising or updates == len(trials) == 0, "`ends` rising to the number of trials")
        _array(chunk.rates, "rates", _REAL, updates, len(rule.learning))
        _array(chunk.measured, "measured", _FLAG, len(trials))

    def observing(self, state: State, dataset: Dataset, trials: Trials, recording: Recording) -> None:
        self._presenting(state, dataset, trials)
        require(
            {*recording.activations, *recording.errors} <= self.graph.named.keys(),
            "a recording of the graph's names",
        )
        self._through_time(recording.through_time)

    def tapping(self, state: State, dataset: Dataset, trials: Trials, taps: Sequence[Tap]) -> None:
        self._presenting(state, dataset, trials)
        require(not (trials.continuous or self.graph.feedback), "no stream and no feedback to tap")
        require(not self.graph.attends, "no attention to tap")
        shortest = trials.ticks.min(initial=_MOST_TICKS)
        for tap in taps:
            require(tap.name in self.graph.named, "taps of the graph's names")
            is_within = is_whole(tap.last, 1, shortest) and is_whole(tap.first, 0, tap.last - 1)
            require(is_within, "a tap's ticks within every trial")
            if tap.units is not None:
                _array(tap.units, "units", _WHOLE, len(trials), tap.units.shape[-1])
                _below(tap.units.ravel(), "units", self.graph.width(tap.name))

    def producing(
        self, state: State, dataset: Dataset, trials: Trials, ends: tuple[int, ...], choices: Reals | None
    ) -> None:
        self._trials(state, dataset, trials)
        require(self.graph.output is not None, "an output to produce with")
        require(self._produces_from_items_alone, "no input for each tick to produce")
        require(not trials.start.any(), "trials that start at 0 to produce")
        longest = int(trials.stop.max(initial=0))
        require(longest <= _MOST_TICKS, "a lower `stop`")
        require(all(is_whole(end, 0, self._words - 1) for end in ends), "`ends` among the words")
        if choices is not None:
            _array(choices, "choices", _REAL, len(trials), longest)

    @cached_property
    def _produces_from_items_alone(self) -> bool:
        given = (node.op for node in producing_program(self.graph).graph.nodes)
        return all(self.graph.field[op.field].per == "item" for op in given if isinstance(op, ops.Input))

    def _presenting(self, state: State, dataset: Dataset, trials: Trials) -> None:
        self._trials(state, dataset, trials)
        require(_all(trials.stop <= dataset.lengths(trials.item)), "each `stop` within its item")
        require(self.graph.output is not None or not trials.producing.any(), "an output to produce with")

    def _trials(self, state: State, dataset: Dataset, trials: Trials) -> None:
        self._state(state)
        if dataset not in self._passed:
            self._dataset(dataset)
        _array(trials.item, "item", _WHOLE, None)
        count = len(trials)
        for name, kinds in ("start", _WHOLE), ("stop", _WHOLE), ("message", _FLAG), ("producing", _FLAG):
            _array(getattr(trials, name), name, kinds, count)
        require(trials.item.dtype == trials.start.dtype == trials.stop.dtype == np.int64, "trials in int64")
        # Seen as unsigned, a negative number is too large.
        require(_all(trials.item.view(np.uint64) < len(dataset)), "each `item` within the corpus")
        require(_all((trials.start >= 0) & (trials.start < trials.stop)), "trials of one tick or more")
        require(not (trials.continuous and self.graph.attends), "no stream, for attention")
        if trials.draws is not None:
            _array(trials.draws, "draws", _REAL, int(trials.ticks.sum()), self.graph.draws)

    def _state(self, state: State) -> None:
        ours, theirs = self.layout, state.layout
        if theirs not in self._passed:
            same = (theirs.weights, theirs.carried, theirs.steps) == (ours.weights, ours.carried, ours.steps)
            require(same, "a state that is laid out for it")
            self._passed.add(theirs)
        for array, dtype, count in (
            (state.weights, self.dtype, ours.weight_count),
            (state.moment1, self.dtype, ours.weight_count),
            (state.moment2, self.dtype, ours.weight_count),
            (state.carried, self.dtype, ours.carried_count),
            (state.counters, np.int64, ours.counter_count),
        ):
            sound = array.dtype == dtype and array.shape == (count,) and array.flags.carray
            require(sound, "a state of its own precision and size, which can be written to")
        require(NO_WORD <= state.counters[LAST_WORD] < self._words, "a last word among the words")

    def _dataset(self, dataset: Dataset) -> None:
        _array(dataset.tick_starts, "tick_starts", _WHOLE, None)
        _starts(dataset.tick_starts, "tick_starts")
        for field in self.graph.fields:
            require(field.name in dataset.fields, f"the field `{field.name}`")
            _field(field, dataset.fields[field.name], len(dataset) if field.per == "item" else dataset.ticks)
        self._passed.add(dataset)

    def _rule(self, rule: UpdateRule) -> None:
        names = set(rule.learning)
        require(len(names) == len(rule.learning), "each of a rule's weights named once")
        require(names <= self.layout.weights.keys(), "a rule for the graph's weights")
        require(rule.method in get_args(Method), "a known method")
        require(rule.bound in ("none", "layer", "network"), "a known bound")
        require(rule.momentum_of in ("step", "gradient"), "a known kind of momentum")
        require(not (rule.per_word and self.graph.attends), "updates by whole trials, for attention")
        self._through_time(rule.through_time)
        self._passed.add(rule)

    def _through_time(self, ticks: int) -> None:
        require(is_whole(ticks, 0, np.inf), "`through_time` of 0 or more")
        require(not (self.graph.attends and 0 < ticks < ALL_TICKS), "no truncated error, for attention")
