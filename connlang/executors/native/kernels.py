"""The kernels: learning, observing, tapping and producing, each a loop over trials."""

from __future__ import annotations

from collections.abc import Callable

from connlang.executors.native import maths, passes
from connlang.executors.native.frame import KernelFrame
from connlang.executors.native.steps import run_steps
from connlang.executors.native.tape import RollingTape, Tape
from connlang.executors.native.updates import NativeOptimiser
from connlang.executors.native.values import I64, Index, LlvmValue, MemoryRows, Pointer, Variable
from connlang.ir.optimisers import UpdateRule
from connlang.ir.program import learning_program, observing_program, producing_program


def module(
    frame: KernelFrame, body: Callable[..., Tape], *settings: object
) -> tuple[str, dict[str, MemoryRows]]:
    """The LLVM text of a kernel, whose `body` is a function below; and where its named values lie."""
    named: dict[str, MemoryRows] = {}

    def for_trial(trial: Index) -> None:
        tape = body(frame, trial, *settings)
        named.update({name: tape.named(name) for name in tape.graph.named})

    text = frame.code.finish(lambda: frame.for_each_trial(for_trial))
    return frame.with_record(text), named


def learn(frame: KernelFrame, trial: Index, rule: UpdateRule, some_lack_message: bool) -> Tape:
    """Write the code that learns from one trial. Those without a message have a shorter program."""
    tape = Tape(frame, learning_program(frame.graph, rule))
    if not some_lack_message:
        _learn(tape, trial, rule)
        return tape
    with frame.code.when(frame.call.has("has_message")):
        _learn(tape, trial, rule)
    with frame.code.when(frame.call.lacks("has_message")):
        _learn(Tape(frame, learning_program(frame.graph, rule, message=False)), trial, rule)
    return tape


def _learn(tape: Tape, trial: Index, rule: UpdateRule) -> None:
    code, call, program = tape.code, tape.call, tape.program
    optimiser, measured = NativeOptimiser(tape, rule), call.array("measured")[trial].differs(0)
    if rule.per_word:
        run_steps(tape, [*program.forward.once, *program.backward.once], 0)
        with code.when(measured):
            run_steps(tape, program.measuring.once, 0)
        for t in code.range(0, call["ticks"]):
            passes.run_tick(tape, program.forward, t)
            passes.pass_word_on(tape, t)
            passes.backward_tick(tape, t)
            with code.when(measured):
                passes.run_tick(tape, program.measuring, t)
            optimiser.after_word(t)
    else:
        passes.forward(tape)
        passes.backward(tape)
        with code.when(measured):
            passes.run_pass(tape, program.measuring)
        optimiser.after_trial(trial)
    with code.when(measured):
        passes.add_losses(tape)
    passes.leave_stream(tape)


def observe(frame: KernelFrame, trial: Index, errors: tuple[str, ...], through_time: int) -> Tape:
    """Write the code that runs one trial and copies out its values.

    Which values to copy is data, so that one kernel serves whatever activations are recorded.
    """
    code, call = frame.code, frame.call
    tape = Tape(frame, observing_program(frame.graph, tuple(frame.graph.named), errors, through_time))
    passes.forward(tape)
    passes.backward(tape)
    for index in code.range(0, call["column_count"]):
        offset, stride, size, address = (call.array("columns")[4 * index + i] for i in range(4))
        for t in code.range(0, call["ticks"]):
            kept = call.at(address, code.real) + (call["row"] + t) * size
            row = call.array("tape") + offset + t * stride
            for unit in code.range(0, size):
                kept[unit] = row[unit]
    passes.leave_stream(tape)
    return tape


def tap(frame: KernelFrame, trial: Index, names: tuple[str, ...]) -> Tape:
    """Write the code that runs one trial tick by tick, and copies out the units that the taps ask for."""
    code, call, tape = frame.code, frame.call, RollingTape(frame, observing_program(frame.graph, names))
    run_steps(tape, tape.program.forward.once, 0)
    for t in code.range(0, call["ticks"]):
        passes.run_tick(tape, tape.program.forward, t)
        for index in code.range(0, call["column_count"]):
            offset, first, last, size, units, address = (
                call.array("columns")[6 * index + i] for i in range(6)
            )
            with code.when((first <= t) & (last > t)):
                kept = call.at(address, code.real) + (trial * (last - first) + t - first) * size
                row = call.array("tape") + offset
                with code.when(units.equals(0)):
                    for unit in code.range(0, size):
                        kept[unit] = row[unit]
                with code.when(units.differs(0)):
                    for place in code.range(0, size):
                        kept[place] = row[call.at(units, I64)[trial * size + place]]
        code.call((tape, "move on"), tape.move_on)
    return tape


def produce(frame: KernelFrame, trial: Index) -> Tape:
    code, call, tape = frame.code, frame.call, Tape(frame, producing_program(frame.graph))
    output = tape.named(frame.graph.output or "")
    run_steps(tape, tape.program.forward.once, 0)
    for t in code.range(0, call["ticks"]):
        # The end of the sentence shortens the trial.
        with code.when(call["ticks"] > t):
            passes.run_tick(tape, tape.program.forward, t)
            place, word = trial * call["longest"] + t, Variable(code, I64)
            with code.when(call.lacks("choices")):
                word.value = maths.winning_unit(code, output[t], output.size)
            with code.when(call.has("choices")):
                word.value = _sample(output[t], output.size, call.array("choices")[place])
            frame.last_word(t + 1)[0] = call.array("said")[place] = word.value
            call.array("said_strengths")[place] = output[t][word.value]
            with code.when(call.array("final")[word.value].differs(0)):
                call["ticks"] = t + 1
    passes.leave_stream(tape)
    return tape


def _sample(activations: Pointer, size: int, choice: LlvmValue) -> LlvmValue:
    """The first unit at which the running sum exceeds that share of the whole, or else unit 0."""
    code = activations.code
    whole, running, passed = Variable(code, code.real), Variable(code, code.real), Variable(code, I64)
    for unit in code.range(0, size):
        whole.value += activations[unit].at_least(0)
    threshold = choice * whole.value
    for unit in code.range(0, size):
        running.value += activations[unit].at_least(0)
        passed.value = (threshold < running.value).where(passed.value, unit + 1)
    return (passed.value < size).where(passed.value, 0)
