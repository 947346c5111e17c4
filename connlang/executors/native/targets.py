"""What each loss aims at, and how large it is."""

from __future__ import annotations

from connlang.executors.native import maths
from connlang.executors.native.functions import Row, loss_terms, within_radii
from connlang.executors.native.tape import Tape
from connlang.executors.native.values import Index, Rows, Value, VectorSlice
from connlang.plan import primitives as p


def target(tape: Tape, loss: p.Loss, t: Index) -> Row:
    layer = tape.plan.layer[loss.layer]
    y, plain = tape.output(layer)[t], _plain_target(tape, loss, t)
    noise = None if loss.noise is None else tape.drawn(loss.noise, layer.size, t, otherwise=0)
    return lambda span: within_radii(
        loss, y[span], plain(span) if noise is None else plain(span) + noise[span]
    )


def _plain_target(tape: Tape, loss: p.Loss, t: Index) -> Row:
    match loss.target:
        case p.NextWord(on=on, off=off):
            word = tape.code.cast(tape.word(t), tape.code.vector)
            return lambda span: span.units.equals(word).where(on, off)
        case p.Columns() as columns:
            row = tape.field(("target", loss.layer), len(columns.indices))[t]
            tape.gather(row, columns)
            return row.__getitem__
        case read:
            return tape.seen(read)[t].__getitem__


def measure(tape: Tape) -> Rows:
    """Work out every loss at every tick of the trial; gives the field that holds them."""
    losses = tape.field("losses", len(tape.plan.losses))

    def body() -> None:
        for t in tape.code.range(0, tape.call["ticks"]):
            for index, loss in enumerate(tape.plan.losses):
                losses[t][index] = _value(tape, loss, t)

    tape.code.call("measure", body)
    return losses


def _value(tape: Tape, loss: p.Loss, t: Index) -> Value:
    layer = tape.plan.layer[loss.layer]
    assert isinstance(layer.value, p.Units)
    activation, aim = layer.value.activation, target(tape, loss, t)
    net, y = tape.net(layer)[t], tape.output(layer)[t]

    def terms(span: VectorSlice) -> Value:
        return loss_terms(loss, activation, net[span], y[span], aim(span))

    return loss.scale * maths.first_lane(maths.total(tape.code, layer.size, terms))
