"""The product with a list of connections.

Most units of a hand-wired layer are below 0 and send nothing. So the product goes sender by sender, and skips
those. Each sum is then in the order of the senders on every processor.
"""

from __future__ import annotations

import numpy as np

from connlang.executors.native import matrices
from connlang.executors.native.code import KernelCode, TickRange
from connlang.executors.native.values import (
    I32,
    I64,
    Index,
    LlvmType,
    MemoryRows,
    Pointer,
    Variable,
    VectorSlice,
)
from connlang.ir.connections import Connections

_MOST_DENSE = 16_384  # a matrix of up to so many weights is quicker to read whole


def room_needed(code: KernelCode, connections: Connections) -> int:
    """Return how many numbers of spare memory `spread` needs."""
    if _has_copies(connections):
        return connections.sending.copies + 2 * _margin(code, connections)
    return connections.sending.units + 1


def spread(y: Pointer, x: Pointer, connections: Connections, room: Pointer) -> None:
    """Write y = x W. It may write a whole vector past y's padding."""
    if _has_copies(connections):
        _along_copies(y, x, connections, room)
    elif connections.sending.units * connections.receiving.units <= _MOST_DENSE:
        _as_matrix(y, x, connections)
    else:
        _unit_by_unit(y, x, connections, room)


def _has_copies(connections: Connections) -> bool:
    return max(connections.sending.copies, connections.receiving.copies) > 1


def _margin(code: KernelCode, connections: Connections) -> int:
    """Return how many zeros on each side of a sender's copies cover every shifted read."""
    return (connections.receiving.copies // code.lanes + 2) * code.lanes


def _starts(code: KernelCode, connections: Connections) -> Pointer:
    """Return a table of each sender's first connection, which ends with their count."""
    return code.table(I32, np.searchsorted(connections.sender, np.arange(connections.sending.units + 1)))


def _as_matrix(y: Pointer, x: Pointer, connections: Connections) -> None:
    code, senders, receivers = y.code, connections.sending.units, connections.receiving.units
    matrix = np.zeros((senders, -(-receivers // code.lanes) * code.lanes))
    np.add.at(matrix, (connections.sender, connections.receiver), connections.weight)
    weights = MemoryRows(code.table(code.real, matrix.ravel()), receivers, matrix.shape[1], senders)
    matrices.product(MemoryRows(y, receivers, 0), MemoryRows(x, senders, 0), weights, TickRange(code, 0))


def _unit_by_unit(y: Pointer, x: Pointer, connections: Connections, room: Pointer) -> None:
    code, starts = y.code, _starts(y.code, connections)
    receivers, weights = code.table(I32, connections.receiver), code.table(code.real, connections.weight)
    y.fill(connections.receiving.units, 0)
    matrices.list_active(room, x, connections.sending.units)
    for sender in matrices.active(room):
        sent = x[sender]
        for entry in code.range(starts[sender], starts[sender + 1]):
            receiver = receivers[entry]
            y[receiver] = sent.times_plus(weights[entry], y[receiver])


def _along_copies(y: Pointer, x: Pointer, connections: Connections, room: Pointer) -> None:
    code, sending, receiving = y.code, connections.sending, connections.receiving
    starts, weights = _starts(code, connections), code.table(code.real, connections.weight)
    rows, shifts = (
        code.table(I32, connections.receiver * receiving.copies),
        code.table(I32, connections.shift),
    )
    y.fill(receiving.width, 0)
    room.fill(room_needed(code, connections), 0)
    own = room + _margin(code, connections)
    for sender in code.range(0, sending.units):
        with code.when(_copied_any(own, x + sender * sending.copies, sending.copies).value.differs(0)):
            for entry in code.range(starts[sender], starts[sender + 1]):
                _add_scaled(y + rows[entry], own + shifts[entry], weights + entry, receiving.copies)


def _copied_any(into: Pointer, row: Pointer, size: int) -> Variable:
    """Copy a row, and return a number that is 0 only if all of the row is."""
    code, found = into.code, Variable(into.code, I64)
    for span in code.spans(size):
        into[span] = vector = span.padded(row[span])
        flags = vector.differs(0).bits_as(LlvmType(f"i{code.lanes}"))
        found.value |= code.value(I64, f"zext {flags} to i64")
    return found


def _add_scaled(y: Pointer, x: Pointer, weight: Pointer, size: int) -> None:
    """Write y += weight × x, and leave what follows y as it is."""
    code, scale = y.code, weight[0]
    whole = size - size % code.lanes
    # A last vector would overlap the next unit's first, and a load must wait for a store that overlaps it.
    few = range(whole, size) if size - whole <= 4 else range(0)
    for span in code.spans(size - len(few)):
        at: Index | VectorSlice = VectorSlice(code, span.start, code.lanes)
        y[at] = span.padded(x[span]).times_plus(scale, y[at])
    for at in few:
        y[at] = x[at].times_plus(scale, y[at])
