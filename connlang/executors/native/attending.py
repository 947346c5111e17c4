"""Attention and its error at one tick. ir/attention.py has the equations.

The tape holds every earlier tick, so the code is a loop over those, whatever their number. A head's units
may begin anywhere in a vector. The softmax goes down the ticks, with a lane for each head.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from connlang.base import same_bits
from connlang.executors.native import maths
from connlang.executors.native.matrices import add_to_tile, zeros
from connlang.executors.native.tape import Tape
from connlang.executors.native.values import I64, Index, MemoryRows, Pointer, Variable
from connlang.ir import ops

_PANEL = 4  # vectors of a head that are summed side by side


class Attention:
    """The writer of one node's code at tick t. `q`, `k` and `v` are the three parts of its input."""

    def __init__(self, tape: Tape, op: ops.Attend, source: int, t: Index) -> None:
        self.tape, self.code, self.op, self.t = tape, tape.code, op, t
        self.q, self.k, self.v = _thirds(tape.rows(source))
        self.units = self.q.size // op.heads
        self.scale = same_bits.power(self.units, -0.5)
        self.first = 0 if op.window is None else self.code.cast(t + 1 - op.window, I64).at_least(0)

    def forward(self, y: MemoryRows) -> None:
        y[self.t].fill(y.size, 0)  # for its padding
        self._mix(y[self.t], self._shares(), self.v)

    def backward(self, errors: MemoryRows, g: MemoryRows) -> None:
        """Add what this tick sends to the errors of the ticks in view. The last tick must come first."""
        code, t = self.code, self.t
        with code.when(self.tape.call["ticks"].equals(t + 1)):
            for each in code.range(0, t + 1):
                errors[each].fill(errors.size, 0)
        p, d = self._shares(), self._dots("slopes", g[t], self.v)
        for span in code.spans(self.op.heads):
            mean = Variable(code, code.vector)
            for s in self._in_view():
                mean.add_product(p[s][span], d[s][span])
            for s in self._in_view():
                d[s][span] = p[s][span] * (d[s][span] - mean.value) * self.scale
        of_queries, of_keys, of_values = _thirds(errors)
        self._mix(of_queries[t], d, self.k)
        self._spread(of_keys, d, self.q[t])
        self._spread(of_values, p, g[t])

    def _in_view(self) -> Iterator[Index]:
        return self.code.range(self.first, self.t + 1)

    def _heads(self) -> Iterator[tuple[Index, Index]]:
        """Write a loop over the heads, and yield each with its first unit."""
        return ((head, head * self.units) for head in self.code.range(0, self.op.heads))

    def _dots(self, name: str, x: Pointer, rows: MemoryRows) -> MemoryRows:
        """Return a column that has, at each tick s in view, each head's x · rows[s]."""
        dots = self.tape.column((name, self.op.heads), self.op.heads, is_steady=False)
        for s in self._in_view():
            for head, start in self._heads():
                dots[s][head] = maths.first_lane(maths.dot(x + start, rows[s] + start, self.units))
        return dots

    def _shares(self) -> MemoryRows:
        code, p = self.code, self._dots("shares", self.q[self.t], self.k)
        recency = code.table(code.real, [*self.op.recency, *[0] * code.lanes])
        for span in code.spans(self.op.heads):
            top, whole = Variable(code, code.vector, -math.inf), Variable(code, code.vector)
            for s in self._in_view():
                score = span.padded(p[s][span]) * self.scale - recency[span] * (self.t - s)
                p[s][span], top.value = score, maths.larger(score, top.value)
            for s in self._in_view():
                p[s][span] = raised = maths.exp(p[s][span] - top.value)
                whole.value += raised
            scale = 1 / whole.value
            for s in self._in_view():
                p[s][span] = p[s][span] * scale
        return p

    def _mix(self, y: Pointer, factors: MemoryRows, rows: MemoryRows) -> None:
        """y = Σ factors[s] rows[s], head by head."""
        for head, start in self._heads():
            for panel in self.code.panels(self.units, _PANEL):
                tile = zeros(self.code, 1, len(panel))
                for s in self._in_view():
                    add_to_tile(tile, [factors[s] + head], rows[s] + start, panel)
                for span, each in zip(panel, tile[0], strict=True):
                    (y + start).put(span, each.value)

    def _spread(self, into: MemoryRows, factors: MemoryRows, x: Pointer) -> None:
        """into[s] += factors[s] x, head by head."""
        for head, start in self._heads():
            for s in self._in_view():
                row, factor = into[s] + start, factors[s][head]
                for span in self.code.spans(self.units):
                    row.put(span, (x + start)[span].times_plus(factor, row[span]))


def _thirds(rows: MemoryRows) -> list[MemoryRows]:
    size = rows.size // 3
    return [MemoryRows(rows.first + start, size, rows.stride) for start in range(0, rows.size, size)]
