"""Writes a program's steps. Each is a function of its own, over one tick or a stretch of them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from connlang.executors.native import maths, matrices, spreading
from connlang.executors.native.attending import Attention
from connlang.executors.native.code import TickRange
from connlang.executors.native.elementwise import run_fused
from connlang.executors.native.tape import Tape
from connlang.executors.native.values import I32, Index, LlvmValue, Pointer, VectorSlice
from connlang.ir import ops
from connlang.ir.dataset import Field
from connlang.ir.schedule import Step, loop_width


def run_steps(tape: Tape, steps: Iterable[Step], *bounds: Index) -> None:
    """Write the steps for some ticks. `bounds` are one tick, or the first and the one after the last."""
    for step in steps:
        op = tape.graph.nodes[step[0]].op
        if isinstance(op, ops.MatMul | ops.Lookup):
            _product(tape, step[0], op, bounds)
        else:
            tape.code.call((tape, step, len(bounds)), partial(_at_each_tick, tape, step), *bounds)


def _product(tape: Tape, number: int, op: ops.MatMul | ops.Lookup, bounds: tuple[Index, ...]) -> None:
    (source,) = tape.graph.nodes[number].inputs
    rows = [tape.rows(number), tape.rows(source), tape.frame.weights(op.weights)]
    product: matrices.Product
    if isinstance(op, ops.Lookup):
        product = matrices.look_up
    elif op.transposed:
        product = matrices.transposed_product
    elif isinstance(tape.graph.nodes[source].op, ops.Sparse):
        product, rows = matrices.sparse_product, [*rows, tape.listing(source)]
    else:
        product = matrices.product

    tape.frame.call_product(product, rows, (), bounds)


def _at_each_tick(tape: Tape, step: Step, *bounds: LlvmValue) -> None:
    goes_back = len(bounds) == 2 and isinstance(tape.graph.nodes[step[0]].op, ops.AttendError)
    for t in tape.code.backwards(*bounds) if goes_back else TickRange(tape.code, *bounds):
        if loop_width(tape.graph, step[0]) is None:
            _operation(tape, step[0], t)
        else:
            run_fused(tape, step, t)


def _operation(tape: Tape, number: int, t: Index) -> None:
    code, graph = tape.code, tape.graph
    op, inputs, width = graph.nodes[number]
    y, xs = tape.rows(number)[t], [tape.rows(each) for each in inputs]
    match op:
        case ops.Input(field):
            _read_field(tape, graph.field[field], y, width, t)
        case ops.Draws(place, otherwise):
            y.fill(width, otherwise)
            with code.when(tape.call.has("draws")):
                draws = tape.call.array("draws") + (tape.call["row"] + t) * graph.draws + place
                for i in code.range(0, width):
                    y[i] = draws[i]
        case ops.Bind(field, scale, transposed):
            y.fill(width, 0)
            for pair, strength in tape.frame.entries(graph.field[field], t):
                source, unit = reversed(pair) if transposed else pair
                y[unit] = xs[0][t][source].times_plus(scale * strength, y[unit])
        case ops.Spread(connections):
            room = tape.column(("room", number), spreading.room_needed(code, connections), is_steady=False)
            spreading.spread(y, xs[0][t], connections, room[t])
        case ops.Attend():
            Attention(tape, op, inputs[0], t).forward(tape.rows(number))
        case ops.AttendError(of):
            Attention(tape, of, inputs[0], t).backward(tape.rows(number), xs[1])
        case ops.ArgMax():
            y[VectorSlice(code, 0, 1)] = maths.winner(code, xs[0][t], xs[0].size)
        case ops.Pick():
            is_unit, unit = matrices.indexed(xs[1][t][0], xs[0].size)
            y[VectorSlice(code, 0, 1)] = is_unit.where(xs[0][t][unit], 0)
        case ops.Sparse():
            matrices.list_active(tape.listing(number)[t], xs[0][t], width)
        case ops.Join():
            (y + (tape.frame.padded(width) - code.lanes)).fill(code.lanes, 0)
            for x in xs:
                y.copy_from(x[t], x.size)
                y += x.size
        case ops.Gather(indices):
            y.fill(width, 0)
            units = code.table(I32, indices)
            for i in code.range(0, width):
                y[i] = xs[0][t][units[i]]
        case ops.ScatterAdd(indices):
            y.fill(width, 0)
            units = code.table(I32, indices)
            for i in code.range(0, len(indices)):
                y[units[i]] += xs[0][t][i]


def _read_field(tape: Tape, field: Field, y: Pointer, width: int, t: Index) -> None:
    y.fill(width, 0)
    if field.kind == "dense":
        values = tape.call.of_field(field.name, "values") + tape.frame.row(field, t) * width
        for i in tape.code.range(0, width):
            y[i] = values[i]
        return
    for place, value in tape.frame.entries(field, t):
        y[place[0] if field.kind == "sparse" else place[0] * field.shape[1] + place[1]] = value
