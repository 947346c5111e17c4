"""The loops over ticks that run a program's passes."""

from __future__ import annotations

from collections.abc import Iterator

from connlang.executors.native import maths
from connlang.executors.native.steps import run_steps
from connlang.executors.native.tape import Tape
from connlang.executors.native.values import I64, Index, LlvmValue
from connlang.ir.graph import ALL_TICKS
from connlang.ir.schedule import Stages
from connlang.ir.state import LAST_WORD


def run_pass(tape: Tape, stages: Stages) -> None:
    """Write one pass over the whole trial, forward in time."""
    run_steps(tape, stages.once, 0)
    _after_once(tape, stages)


def _after_once(tape: Tape, stages: Stages) -> None:
    ticks = tape.call["ticks"]
    run_steps(tape, stages.before, 0, ticks)
    if stages.loop:
        for t in tape.code.range(0, ticks):
            run_steps(tape, stages.loop, t)
    run_steps(tape, stages.after, 0, ticks)


def run_tick(tape: Tape, stages: Stages, t: Index) -> None:
    """Write one tick of a pass. The steps that are computed once must have run already."""
    run_steps(tape, [*stages.before, *stages.loop, *stages.after], t)


def forward(tape: Tape) -> None:
    code, call, stages = tape.code, tape.call, tape.program.forward
    run_steps(tape, stages.once, 0)
    with code.when(call.lacks("is_producing")):
        for t in code.range(0, call["ticks"]):
            tape.frame.last_word(t + 1)[0] = tape.frame.heard(t)
        _after_once(tape, stages)
    if tape.graph.output is None:
        return
    with code.when(call.has("is_producing")):
        for t in code.range(0, call["ticks"]):
            # As stretches of one tick, the steps need no second function.
            run_steps(tape, stages.before, t, t + 1)
            run_steps(tape, stages.loop, t)
            run_steps(tape, stages.after, t, t + 1)
            pass_word_on(tape, t)


def pass_word_on(tape: Tape, t: Index) -> None:
    """Write the code by which a trial that produces takes the output's largest unit as its word."""
    frame = tape.frame
    frame.last_word(t + 1)[0] = frame.heard(t)
    if tape.graph.output is not None:
        with tape.code.when(tape.call.has("is_producing")):
            output = tape.named(tape.graph.output)
            frame.last_word(t + 1)[0] = maths.winning_unit(tape.code, output[t], output.size)


def backward(tape: Tape) -> None:
    once, before, loop, after = tape.program.backward
    tape.call["horizon"] = ticks = tape.call["ticks"]
    run_steps(tape, once, 0)
    run_steps(tape, before, 0, ticks)
    if loop:
        for t, advances in backward_order(tape, ticks):
            tape.call["horizon"] = advances * ticks
            run_steps(tape, loop, t)
    run_steps(tape, after, 0, ticks)


def backward_order(tape: Tape, ticks: LlvmValue) -> Iterator[tuple[Index, Index]]:
    """Write the backward loop. Yield each tick, with 1 if an `Advance` reads the next one and else 0."""
    code, reach = tape.code, tape.program.through_time
    with code.when(ticks <= reach + 1):
        yield from ((t, 1) for t in code.backwards(0, ticks))
    if reach < ALL_TICKS:
        with code.when(ticks > reach + 1):
            for done in code.range(0, reach + 1):
                yield from ((t, code.cast(done, I64).at_most(1)) for t in code.range(0, ticks))


def earliest_reached(tape: Tape, t: Index) -> LlvmValue:
    return tape.code.cast(t - tape.program.through_time, I64).at_least(0)


def backward_tick(tape: Tape, t: Index) -> None:
    """Send one tick's error as far back as it goes."""
    stages = tape.program.backward
    tape.call["horizon"] = t + 1
    if not tape.program.through_time:
        run_tick(tape, stages, t)
        return
    earliest = earliest_reached(tape, t)
    run_steps(tape, stages.before, earliest.at_least(t - 1), t + 1)  # the tick before is no longer the newest
    for earlier in tape.code.backwards(earliest, t + 1):
        run_steps(tape, stages.loop, earlier)
    run_steps(tape, stages.after, earliest, t + 1)


def add_losses(tape: Tape) -> None:
    for t in tape.code.range(0, tape.call["ticks"]):
        for index, name in enumerate(tape.graph.losses):
            tape.call.array("total")[index] += tape.named(name)[t][0]


def leave_stream(tape: Tape) -> None:
    """Write the code by which a continuous trial hands on what the next will start from."""
    frame, call = tape.frame, tape.call

    def leave() -> None:
        call.array("counters")[LAST_WORD] = frame.last_word(call["ticks"])[0]
        for delay, (_, carried) in zip(frame.starts, frame.carried(), strict=True):
            for ahead in tape.code.range(0, delay.ticks):
                carried[ahead].copy_from(tape.delayed(delay, call["ticks"] + ahead), carried.size)

    with tape.code.when(call.has("continuous")):
        tape.code.call((tape, "leave"), leave)
