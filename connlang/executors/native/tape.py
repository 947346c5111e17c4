"""Where one program's values lie on the tape."""

from __future__ import annotations

from collections.abc import Hashable

from connlang.executors.native.frame import KernelFrame
from connlang.executors.native.values import I64, Index, MemoryRows, Pointer
from connlang.ir import ops
from connlang.ir.program import Program


class Tape:
    """The places of one program's values in a kernel's memory, laid out as they are first asked for.

    The programs of a kernel lie over one another, so whatever writes a row also sets its padding to 0.
    """

    def __init__(self, frame: KernelFrame, program: Program) -> None:
        self.frame, self.program, self.graph = frame, program, program.graph
        self.code, self.call = frame.code, frame.call
        self._columns: dict[Hashable, MemoryRows] = {}
        self._end = frame.shared_end

    def column(self, key: Hashable, size: int, is_steady: bool, room: int = 0) -> MemoryRows:
        """Return the key's column, with `room` for that many more numbers after its padding."""
        if key not in self._columns:
            whole = self.frame.column(self._end, self.frame.padded(size) + room, is_steady)
            self._columns[key] = MemoryRows(whole.first, size, whole.stride)
            self._end += self.frame.padded(whole.size)
        return self._columns[key]

    def rows(self, number: int) -> MemoryRows:
        """A stored node's value at each tick."""
        op, inputs, width = self.graph.nodes[number]
        if isinstance(op, ops.Sparse):
            return self.rows(inputs[0])
        if number in self.program.overwritten:
            return self.rows(self.program.overwritten[number])
        # The last part, copy or head of these may begin anywhere, and is written as whole vectors.
        room = self.code.lanes if isinstance(op, ops.Join | ops.Spread | ops.Attend | ops.AttendError) else 0
        return self.column(number, width, number in self.program.steady, room)

    def named(self, name: str) -> MemoryRows:
        return self.rows(self.graph.named[name])

    def listing(self, number: int) -> MemoryRows:
        """Return the list of a `Sparse` node: at each tick, a count and then the units that are not 0."""
        return self.column(
            ("listing", number), self.graph.nodes[number].width + 1, number in self.program.steady
        )

    def delayed(self, delay: ops.Delay, t: Index) -> Pointer:
        """The row that a delay gives at tick t."""
        earlier, start = self.named(delay.source)[t - delay.ticks], self.frame.starts[delay][t]
        address = (self.code.cast(t, I64) >= delay.ticks).where(earlier.address, start.address)
        return Pointer(self.code, self.code.real, address.name)


class RollingTape(Tape):
    """A tape that holds one tick, and so stays in the cache however long a trial is.

    What the delays will give lies in the frame's `starts`, and `move_on` brings that up to date.
    """

    def column(self, key: Hashable, size: int, is_steady: bool, room: int = 0) -> MemoryRows:
        return super().column(key, size, True, room)

    def delayed(self, delay: ops.Delay, t: Index) -> Pointer:
        return self.frame.starts[delay][0]

    def move_on(self) -> None:
        """Write the end of a tick."""
        for delay, rows in self.frame.starts.items():
            for ahead in self.code.range(0, delay.ticks - 1):
                rows[ahead].copy_from(rows[ahead + 1], rows.size)
            rows[delay.ticks - 1].copy_from(self.named(delay.source)[0], rows.size)
