"""What an executor requires of its arguments. Native code trusts every index and shape that passes here.

A failure is a fault in the calling code, not in a user's file, so it is a plain ValueError.
"""

from __future__ import annotations

from typing import Any, get_args
from weakref import WeakSet

import numpy as np

from connlang.plan import primitives as p
from connlang.plan.data import Examples, Flags, Reals, Recording, TrainingChunk, Trials
from connlang.plan.plan import Method, Plan, UpdateRule
from connlang.plan.state import LAST_WORD, NO_WORD, Layout, State

_MOST_UNITS = 2**24  # float32 counts exactly up to here
_MOST_TICKS = 2**24
_WHOLE, _REAL, _FLAG = "i", "fi", "b"  # NumPy's kinds


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"an executor needs {what}")


def _array(array: Any, name: str, kinds: str, *shape: int | None) -> None:
    """None stands for any length."""
    if not (isinstance(array, np.ndarray) and array.dtype.kind in kinds):
        raise ValueError(f"an executor needs `{name}` as an array of the right type")
    if array.shape != shape and not (shape == (None,) and array.ndim == 1):
        raise ValueError(f"an executor needs `{name}` in the shape {shape}, not {array.shape}")


def _below(array: Any, name: str, count: int) -> None:
    _require(
        not len(array) or (array.min() >= 0 and array.max() < count), f"each of `{name}` within its range"
    )


def _all(flags: Flags) -> bool:
    """For a few flags, much quicker than `flags.all()`."""
    return bool(np.count_nonzero(flags) == len(flags))


def _is_whole(number: Any, least: int, most: float) -> bool:
    return isinstance(number, int | np.integer) and bool(least <= number <= most)


class Checks:
    """Plans, examples, layouts and rules never change, so each is checked once."""

    def __init__(self, plan: Plan, dtype: str, lanes: int = 1) -> None:
        _require(dtype in ("float32", "float64"), "float32 or float64")
        _PlanCheck(plan).run()
        self.plan, self.dtype, self.layout = plan, np.dtype(dtype), Layout(plan, lanes)
        self._passed: WeakSet[Examples | Layout | UpdateRule] = WeakSet()

    def learning(self, state: State, examples: Examples, chunk: TrainingChunk, rule: UpdateRule) -> None:
        trials = chunk.trials
        self._presenting(state, examples, trials)
        if rule not in self._passed:
            self._rule(rule)
        if rule.per_word:
            updates = int(trials.ticks.sum())
        else:
            _array(chunk.ends, "ends", _WHOLE, None)
            ends, updates = chunk.ends, len(chunk.ends)
            rising = updates and ends[0] > 0 and _all(ends[1:] > ends[:-1]) and ends[-1] == len(trials)
            _require(rising or updates == len(trials) == 0, "`ends` rising to the number of trials")
        _array(chunk.rates, "rates", _REAL, updates, len(rule.learning))
        _array(chunk.measured, "measured", _FLAG, len(trials))

    def observing(self, state: State, examples: Examples, trials: Trials, recording: Recording) -> None:
        self._presenting(state, examples, trials)
        _require(
            {*recording.activations, *recording.errors} <= self.plan.layer.keys(),
            "a probe of the plan's layers",
        )
        _require(_is_whole(recording.through_time, 0, np.inf), "`through_time` of 0 or more")

    def producing(
        self, state: State, examples: Examples, trials: Trials, ends: tuple[int, ...], choices: Reals | None
    ) -> None:
        self._trials(state, examples, trials)
        _require(self.plan.output is not None, "an output layer to produce with")
        _require(not trials.start.any(), "trials that start at 0 to produce")
        longest = int(trials.stop.max(initial=0))
        _require(longest <= _MOST_TICKS, "a lower `stop`")
        _require(all(_is_whole(end, 0, self.plan.words - 1) for end in ends), "`ends` among the words")
        if choices is not None:
            _array(choices, "choices", _REAL, len(trials), longest)

    def _presenting(self, state: State, examples: Examples, trials: Trials) -> None:
        self._trials(state, examples, trials)
        _require(_all(trials.stop <= examples.lengths(trials.item)), "each `stop` within its item")
        _require(
            self.plan.output is not None or not trials.producing.any(), "an output layer to produce with"
        )

    def _trials(self, state: State, examples: Examples, trials: Trials) -> None:
        self._state(state)
        if examples not in self._passed:
            self._examples(examples)
        _array(trials.item, "item", _WHOLE, None)
        count = len(trials)
        for name, kinds in ("start", _WHOLE), ("stop", _WHOLE), ("message", _FLAG), ("producing", _FLAG):
            _array(getattr(trials, name), name, kinds, count)
        _require(trials.item.dtype == trials.start.dtype == trials.stop.dtype == np.int64, "trials in int64")
        # Seen as unsigned, a negative number is too large.
        _require(_all(trials.item.view(np.uint64) < len(examples)), "each `item` within the corpus")
        _require(_all((trials.start >= 0) & (trials.start < trials.stop)), "trials of one tick or more")
        if trials.draws is not None:
            _array(trials.draws, "draws", _REAL, int(trials.ticks.sum()), self.plan.draws)

    def _state(self, state: State) -> None:
        ours, theirs = self.layout, state.layout
        if theirs not in self._passed:
            same = (theirs.weights, theirs.carried, theirs.steps) == (ours.weights, ours.carried, ours.steps)
            _require(same, "a state that is laid out for it")
            self._passed.add(theirs)
        for array, dtype, count in (
            (state.weights, self.dtype, ours.weight_count),
            (state.first, self.dtype, ours.weight_count),
            (state.second, self.dtype, ours.weight_count),
            (state.carried, self.dtype, ours.carried_count),
            (state.counters, np.int64, ours.counter_count),
        ):
            sound = array.dtype == dtype and array.shape == (count,) and array.flags.carray
            _require(sound, "a state of its own precision and size, which can be written to")
        _require(
            NO_WORD <= state.counters[LAST_WORD] < max(1, self.plan.words), "a last word among the words"
        )

    def _examples(self, examples: Examples) -> None:
        plan = self.plan
        _array(examples.word_starts, "word_starts", _WHOLE, None)
        _require(len(examples.word_starts), "`word_starts` that begin with 0")
        for starts_name, columns in {
            "word_starts": {"words": max(1, plan.words)},
            "binding_starts": {"roles": plan.roles, "concepts": plan.concepts, "strengths": None},
            "event_starts": {"events": plan.events, "values": None},
        }.items():
            starts = getattr(examples, starts_name)
            _array(starts, starts_name, _WHOLE, len(examples) + 1)
            _require(starts[0] == 0 and (starts[1:] >= starts[:-1]).all(), f"`{starts_name}` rising from 0")
            for name, count in columns.items():  # type: ignore[attr-defined]
                _array(getattr(examples, name), name, _REAL if count is None else _WHOLE, int(starts[-1]))
                if count is not None:
                    _below(getattr(examples, name), name, count)
        _array(examples.patterns, "patterns", _REAL, len(examples), plan.columns)
        self._passed.add(examples)

    def _rule(self, rule: UpdateRule) -> None:
        names = set(rule.learning)
        _require(len(names) == len(rule.learning), "each of a rule's weights named once")
        _require(names <= self.layout.weights.keys(), "a rule for the plan's weights")
        _require(rule.method in get_args(Method), "a known method")
        _require(rule.bound in ("none", "layer", "network"), "a known bound")
        _require(rule.momentum_of in ("step", "gradient"), "a known kind of momentum")
        _require(_is_whole(rule.through_time, 0, np.inf), "`through_time` of 0 or more")
        self._passed.add(rule)


class _PlanCheck:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.shapes = plan, {weights.name: weights.shape for weights in plan.weights}
        self.computed: set[str] = set()

    def run(self) -> None:
        plan = self.plan
        sizes = plan.words, plan.roles, plan.concepts, plan.events, plan.columns
        _require(all(_is_whole(size, 0, _MOST_UNITS) for size in sizes), "inventories of a possible size")
        _require(_is_whole(plan.draws, 0, 2**31), "a possible number of draws")
        _require(0 < len(plan.layer) == len(plan.layers), "layers with different names")
        _require(len(self.shapes) == len(plan.weights), "weights with different names")
        for weights in plan.weights:
            shaped = len(weights.shape) in (1, 2) and all(_is_whole(n, 1, _MOST_UNITS) for n in weights.shape)
            _require(shaped and weights.layer in plan.layer, f"a shape and a layer for `{weights.name}`")
            omitted = all(_is_whole(row, 0, weights.shape[0] - 1) for row in weights.omitted)
            _require(omitted, f"the omitted rows of `{weights.name}` among its rows")
        for layer in plan.layers:
            sound = _is_whole(layer.size, 1, _MOST_UNITS) and self._fits(layer.value, layer.size)
            drawn = self._is_drawn(layer.noise, layer.size) and self._is_drawn(layer.mask, layer.size)
            _require(sound and drawn, f"layer `{layer.name}` to fit what it reads")
            self.computed.add(layer.name)
        _require(len({loss.layer for loss in plan.losses}) == len(plan.losses), "at most one loss on a layer")
        for loss in plan.losses:
            _require(self._is_sound(loss), f"the loss on `{loss.layer}` to fit that layer")
        _require(
            plan.output is None or self._size(p.Read(plan.output)) == plan.words, "an output unit a word"
        )

    def _size(self, read: p.Read) -> int:
        known = self.plan.layer if read.delay else self.computed
        _require(read.layer in known and _is_whole(read.delay, 0, 2), f"`{read.layer}` before it is read")
        return self.plan.layer[read.layer].size

    def _is_drawn(self, place: int | None, size: int) -> bool:
        return place is None or _is_whole(place, 0, self.plan.draws - size)

    def _is_sound(self, loss: p.Loss) -> bool:
        layer = self.plan.layer.get(loss.layer)
        if (
            layer is None
            or not isinstance(layer.value, p.Units)
            or loss.function not in get_args(p.LossFunction)
        ):
            return False
        return self._fits(loss.target, layer.size) and self._is_drawn(loss.noise, layer.size)

    def _fits(self, value: p.Value | p.Term | p.NextWord | p.Read, size: int) -> bool:
        plan = self.plan
        match value:
            case p.Read():
                return size == self._size(value)
            case p.PreviousWord(start=start):
                return size == plan.words and (start is None or _is_whole(start, 0, size - 1))
            case p.HeardWord() | p.NextWord():
                return size == plan.words
            case p.Events():
                return size == plan.events
            case p.Slots():
                return size == plan.roles * plan.concepts
            case p.Columns(indices=indices):
                return size == len(indices) and all(_is_whole(i, 0, plan.columns - 1) for i in indices)
            case p.Blend(parts=parts):
                return bool(parts) and all(self._fits(read, size) for _, read in parts)
            case p.Products(source=source):
                return size == self._size(source) * (self._size(source) + 1) // 2
            case p.Units(activation=activation, terms=terms, bias=bias):
                biased = not isinstance(bias, str) or self.shapes.get(bias) == (size,)
                return (
                    biased
                    and activation in get_args(p.Activation)
                    and all(self._fits(t, size) for t in terms)
                )
            case p.WeightedInput(source=source, weights=name):
                return self.shapes.get(name) == (self._size(source), size)
            case p.OneToOne(source=source, weights=name):
                return self.shapes.get(name) == (size,) and self._fits(source, size)
            case p.Binding(source=source, from_roles=from_roles):
                sizes = self._size(source), size
                return (plan.roles, plan.concepts) == (sizes if from_roles else sizes[::-1])
        return False
