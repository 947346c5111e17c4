"""Runs a program's steps on a batch. This is the readable definition of each operation.

A NumPy call costs more than a small layer's arithmetic. So a node becomes an instruction, a function with its
rows at hand that writes in place, and instructions are kept for the next batch that has the same rows.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from connlang.executors.numpy.batch import Batch
from connlang.ir import attention, ops
from connlang.ir.arithmetic import FUNCTIONS
from connlang.ir.arrays import Array, Indices
from connlang.ir.connections import Connections
from connlang.ir.program import Program
from connlang.ir.schedule import Stages, Step
from connlang.ir.state import LAST_WORD, NO_WORD, State

Instruction = Callable[[], object]
_KEPT_STRETCHES = 2000  # of ticks, whose instructions are kept
_REDUCTIONS = {"sum": np.add.reduce, "max": np.maximum.reduce}


class Interpreter:
    """The runner of one program. `values` has [rows, units] for each node, with room for `capacity` rows.

    `horizon` is the tick at which an `Advance` begins to read 0. `chosen` has, for each row, the index that
    the next tick reads as `Previous`.
    """

    def __init__(self, program: Program, state: State, capacity: int) -> None:
        self.program, self.graph, self.state = program, program.graph, state
        self.dtype, self.horizon = state.weights.dtype, 0
        self.values = self._allocated(capacity)
        self.chosen = np.zeros(capacity, np.int64)
        self._instructions: dict[tuple[int, ...], list[Instruction]] = {}

    def _allocated(self, capacity: int) -> list[Array]:
        """Return an array for each node. One that only a `Map` of its own step reads shares the map's."""
        nodes, values = self.graph.nodes, {}
        readers: dict[int, set[int]] = {number: set() for number in range(len(nodes))}
        for number, node in enumerate(nodes):
            for source in node.inputs:
                readers[source].add(number)
        shared = set()
        for number, (op, _, width) in reversed(list(enumerate(nodes))):
            reader, *others = readers[number] or [number]
            is_passing = number not in self.program.stored and not others and reader not in shared
            if isinstance(op, ops.Leaf):
                values[number] = self._leaf(op)
            elif is_passing and isinstance(nodes[reader].op, ops.Map) and nodes[reader].width == width:
                values[number] = values[reader]
                shared.add(reader)
            else:
                values[number] = np.zeros((capacity, width), self.dtype)
        for number, (op, inputs, _) in enumerate(nodes):
            if isinstance(op, ops.Sparse):
                values[number] = values[inputs[0]]
        return [values[number] for number in range(len(nodes))]

    def _leaf(self, op: ops.Leaf) -> Array:
        if isinstance(op, ops.Param):
            return self.state.view(op.weights)
        return np.array(op.value if isinstance(op, ops.Const) else op.values, self.dtype)

    def named(self, name: str) -> Array:
        return self.values[self.graph.named[name]][: len(self.batch)]

    # From one batch to the next

    def load(self, batch: Batch, hears: bool = True) -> None:
        """Take a batch to run. Unless the network `hears` the items, each fed-back index must be chosen."""
        self.batch, trials, graph = batch, batch.trials, self.graph
        self.is_fresh = not trials.continuous or self.state.counters[LAST_WORD] == NO_WORD
        self._first_previous = self.state.counters[LAST_WORD : LAST_WORD + 1]
        if graph.feedback:
            field = graph.field[graph.feedback.field]
            if not trials.continuous:
                self._first_previous = batch.before_start(field)
            if hears:
                self.chosen[: len(batch)] = batch.read(field)[:, 0]
        for number, node in enumerate(graph.nodes):
            if isinstance(node.op, ops.Input | ops.Draws):
                self.values[number][: len(batch)] = self._given(node.op, node.width)

    def _given(self, op: ops.Input | ops.Draws, width: int) -> Array | float:
        if isinstance(op, ops.Input):
            return self.batch.read(self.graph.field[op.field])
        draws = self.batch.trials.draws
        return op.otherwise if draws is None else draws[self.batch.unpacked, op.place : op.place + width]

    def leave_stream(self, ticks: int) -> None:
        """Store in the state what the trial after a continuous one will start from.

        This comes after all passes, since any of them may read what this trial started from.
        """
        if self.batch.trials.continuous:
            for delay in self.state.layout.carried:
                for ahead, row in enumerate(self.state.next_seen(delay)):
                    row[:] = self._delayed(delay, ticks + ahead, 1)
            self.state.counters[LAST_WORD] = self.chosen[ticks - 1]

    # Passes

    def forward(self) -> None:
        batch = self.batch
        if batch.trials.producing.any():
            for t in range(batch.length):
                self.forward_tick(t)
        else:
            self.run_pass(self.program.forward)

    def forward_tick(self, t: int) -> None:
        """Run one tick forward. A trial that produces then takes the output's largest unit as its word."""
        self.run_tick(self.program.forward, t)
        if self.graph.output and self.batch.trials.producing.any():
            rows = self.batch.rows(t, t + 1)
            producing = self.batch.trials.producing[self.batch.trial[rows]]
            np.copyto(self.chosen[rows], self.named(self.graph.output)[rows].argmax(1), where=producing)

    def backward(self) -> None:
        length, reach = self.batch.length, self.program.through_time
        once, before, loop, after = self.program.backward
        self.horizon = length
        for steps in once, before:
            self.run(steps, 0, length)
        if length <= reach + 1 and loop:
            for t in reversed(range(length)):
                self.run(loop, t, t + 1)
        elif loop:
            for self.horizon in [0] + [length] * reach:
                for t in range(length):
                    self.run(loop, t, t + 1)
        self.run(after, 0, length)

    def backward_tick(self, t: int) -> int:
        """Send one tick's error as far back as it goes, and return the earliest tick that it reached."""
        once, before, loop, after = self.program.backward
        earliest, self.horizon = max(0, t - self.program.through_time), t + 1
        self.run(once, t, t + 1)
        self.run(before, max(earliest, t - 1), t + 1)  # the tick before is no longer the newest
        for earlier in reversed(range(earliest, t + 1)):
            self.run(loop, earlier, earlier + 1)
        self.run(after, earliest, t + 1)
        return earliest

    def run_pass(self, stages: Stages) -> None:
        length = self.batch.length
        for steps in stages.once, stages.before:
            self.run(steps, 0, length)
        if stages.loop:
            for t in range(length):
                self.run(stages.loop, t, t + 1)
        self.run(stages.after, 0, length)

    def run_tick(self, stages: Stages, t: int) -> None:
        for steps in stages:
            self.run(steps, t, t + 1)

    def run(self, steps: tuple[Step, ...], first: int, last: int) -> None:
        """Run the steps at the ticks from `first` to before `last`."""
        if not steps:
            return
        rows = self.batch.rows(first, last)
        key = id(steps), first, last, rows.start, rows.stop
        if key not in self._instructions:
            if len(self._instructions) > _KEPT_STRETCHES:
                self._instructions.clear()
            made = (self._instruction(number, range(first, last)) for step in steps for number in step)
            self._instructions[key] = [each for each in made if each]
        for instruction in self._instructions[key]:
            instruction()

    # Operations

    def _instruction(self, number: int, ticks: range) -> Instruction | None:
        """Return the function that computes a node, or None if its value is there already."""
        op, inputs, width = self.graph.nodes[number]
        rows = self.batch.rows(ticks.start, ticks.stop)
        y, *xs = (
            self.values[each] if isinstance(self.graph.nodes[each].op, ops.Leaf) else self.values[each][rows]
            for each in (number, *inputs)
        )
        match op:
            case ops.Map(function):
                return partial(FUNCTIONS[function], *xs, out=y)
            case ops.MatMul(name, transposed):
                weights = self.state.view(name)
                return partial(xs[0].dot, weights.T if transposed else weights, y)
            case ops.Lookup(name):
                return partial(_look_up, self.state.view(name), xs[0][:, 0], y)
            case ops.Spread(connections):
                matrix = _sparse_matrix(connections, self.dtype)
                return lambda: np.copyto(y, (matrix @ xs[0].T).T)
            case ops.Reduce(function):
                return partial(_REDUCTIONS[function], xs[0], 1, None, y, True)
            case ops.ArgMax():
                return lambda: np.copyto(y[:, 0], xs[0].argmax(1))
            case ops.OneHot():
                return partial(np.equal, xs[0], np.arange(width, dtype=self.dtype), y)
            case ops.Pick():
                return partial(_pick, xs[0], np.arange(len(y)), xs[1][:, 0], y[:, 0])
            case ops.Slice(start):
                return partial(np.copyto, y, xs[0][:, start : start + width])
            case ops.Join():
                return partial(np.concatenate, xs, 1, y)
            case ops.Gather(indices):
                return partial(np.take, xs[0], np.array(indices), 1, y)
            case ops.ScatterAdd(indices):
                return partial(_scatter_add, xs[0], np.array(indices), y)
            case ops.Flag(fact):
                return lambda: np.copyto(y[:, 0], self._flag(fact, rows))
            case ops.Position():
                return lambda: np.copyto(y[:, 0], self.batch.tick[rows])
            case ops.Attend():
                return partial(self._each_tick, partial(self._attended, op, inputs[0]), number, ticks)
            case ops.AttendError(of):
                return partial(self._add_attention_errors, of, number, ticks)
            case ops.Previous():
                return partial(self._each_tick, self._previous, number, ticks)
            case ops.Delay():
                return partial(self._each_tick, partial(self._delayed, op), number, ticks)
            case ops.Advance():
                return partial(self._each_tick, partial(self._advanced, op), number, ticks)
            case ops.Bind():
                return partial(self._each_tick, partial(self._bound, op, inputs[0]), number, ticks)
        assert isinstance(op, ops.Input | ops.Draws | ops.Sparse)
        return None

    def _each_tick(self, value: Callable[[int, int], Array | float], number: int, ticks: range) -> None:
        """Return an instruction that fills each tick from `value`(the tick, the trials that reach it)."""
        for t in ticks:
            y = self.values[number][self.batch.rows(t, t + 1)]
            y[...] = value(t, len(y))

    def _at(self, name: str, t: int) -> Array:
        return self.values[self.graph.named[name]][self.batch.rows(t, t + 1)]

    def _flag(self, fact: str, rows: slice) -> Array:
        if fact == "producing":
            return self.batch.trials.producing[self.batch.trial[rows]]
        ticks = self.batch.tick[rows]
        flags: Array = (ticks == 0) & self.is_fresh if fact == "first_tick" else ticks == self.horizon - 1
        return flags

    def _previous(self, t: int, count: int) -> Array:
        return (self.chosen[self.batch.rows(t - 1, t)] if t else self._first_previous)[:count, None]

    def _delayed(self, op: ops.Delay, t: int, count: int) -> Array | float:
        if t >= op.ticks:
            return self._at(op.source, t - op.ticks)[:count]
        return op.initial if self.is_fresh else self.state.next_seen(op)[t]

    def _advanced(self, op: ops.Advance, t: int, count: int) -> Array | float:
        if t + 1 >= self.horizon:
            return 0.0
        later = self._at(op.source, t + 1)
        return later if len(later) == count else np.pad(later, ((0, count - len(later)), (0, 0)))

    def _in_view(self, op: ops.Attend, t: int) -> Indices:
        """Return the rows that tick t attends to, as [ticks in view, the trials that reach t]."""
        return self.batch.rows_up_to(attention.first_in_view(op, t), t)

    def _attended(self, op: ops.Attend, source: int, t: int, count: int) -> Array:
        return attention.attended(op, self.values[source][self._in_view(op, t)])

    def _add_attention_errors(self, op: ops.Attend, number: int, ticks: range) -> None:
        errors, x, g = (self.values[each] for each in (number, *self.graph.nodes[number].inputs))
        if ticks.stop == self.batch.length:
            errors.fill(0)
        for t in reversed(ticks):
            rows = self._in_view(op, t)
            errors[rows] += attention.errors(op, x[rows], g[rows[-1]])

    def _bound(self, op: ops.Bind, source: int, t: int, count: int) -> Array:
        matrices = self.batch.matrices(self.graph.field[op.field])[:count]
        x = self.values[source][self.batch.rows(t, t + 1)]
        product: Array = (
            (matrices @ x[:, :, None])[..., 0] if op.transposed else (x[:, None] @ matrices)[:, 0]
        )
        return op.scale * product


@lru_cache(maxsize=64)
def _sparse_matrix(connections: Connections, dtype: np.dtype[Any]) -> Any:
    """Return Wᵀ, for y = x W."""
    from scipy.sparse import csr_array

    rows, columns, weights = connections.flat()
    shape = connections.receiving.width, connections.sending.width
    return csr_array((weights.astype(dtype), (columns, rows)), shape)


def _look_up(weights: Array, indices: Array, y: Array) -> None:
    weights.take(indices.astype(np.intp), 0, y)
    y[indices < 0] = 0


def _pick(x: Array, rows: Array, indices: Array, y: Array) -> None:
    y[:] = x[rows, indices.astype(np.intp)]
    y[indices < 0] = 0


def _scatter_add(x: Array, indices: Array, y: Array) -> None:
    y.fill(0)
    np.add.at(y.T, indices, x.T)
