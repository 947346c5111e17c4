"""The three kernels: learning, observing and producing, each a loop over trials."""

from __future__ import annotations

from collections.abc import Callable

from connlang.executors.native import maths
from connlang.executors.native.backward import Backward
from connlang.executors.native.forward import Forward
from connlang.executors.native.tape import Tape
from connlang.executors.native.targets import measure
from connlang.executors.native.updates import Optimiser
from connlang.executors.native.values import I64, Index, Pointer, Value, Variable
from connlang.plan.plan import UpdateRule
from connlang.plan.primitives import Read


def module(tape: Tape, body: Callable[..., None], *settings: object) -> str:
    """The IR of a kernel, whose `body` is one of the functions below."""
    text = tape.code.finish(lambda: tape.for_each_trial(lambda trial: body(tape, trial, *settings)))
    return tape.with_record(text)


def learn(tape: Tape, trial: Index, rule: UpdateRule) -> None:
    code, call, plan = tape.code, tape.call, tape.plan
    wanted = {weights.layer for weights in plan.weights if weights.name in rule.learning}
    forward = Forward(tape, per_word=rule.per_word)
    backward = Backward(tape, wanted, rule.through_time, rule.per_word)
    optimiser = Optimiser(backward, rule)
    if rule.per_word:
        for t in code.range(0, call["ticks"]):
            forward.tick(t)
            forward.pass_word_on(t)
            backward.from_tick(t)
            optimiser.after_word(t)
    else:
        forward.whole_trial()
        backward.from_all_ticks()
        optimiser.after_trial(trial)
    with code.when(call.array("measured")[trial].differs(0)):
        losses, total = measure(tape), call.array("total")
        for t in code.range(0, call["ticks"]):
            for index in code.range(0, losses.size):
                total[index] += losses[t][index]


def observe(tape: Tape, trial: Index, errors: tuple[str, ...], through_time: int) -> None:
    """Which fields to copy out is data, so that one kernel serves whatever activations are recorded."""
    code, call, plan = tape.code, tape.call, tape.plan
    Forward(tape).whole_trial()
    backward = Backward(tape, errors, through_time)
    backward.from_all_ticks()
    tape.published["losses", ""] = measure(tape)
    tape.published |= {("activation", layer.name): tape.seen(Read(layer.name)) for layer in plan.layers}
    tape.published |= {("error", layer.name): backward.errors(layer) for layer in backward.layers}
    for index in code.range(0, call["record_count"]):
        offset, size, address = (call.array("records")[3 * index + i] for i in range(3))
        for t in code.range(0, call["ticks"]):
            kept, field = (
                call.at(address, code.real) + (call["row"] + t) * size,
                tape.whole_record(t) + offset,
            )
            for unit in code.range(0, size):
                kept[unit] = field[unit]


def produce(tape: Tape, trial: Index) -> None:
    code, call = tape.code, tape.call
    spoken = tape.seen(Read(tape.plan.output or ""))
    for t in code.range(0, call["ticks"]):
        # The end of the sentence shortens the trial.
        with code.when(call["ticks"] > t):
            Forward(tape, by_tick=True).tick(t)
            place, word = trial * call["longest"] + t, Variable(code, I64)
            with code.when(call.lacks("choices")):
                word.value = maths.winning_unit(code, spoken[t], spoken.size)
            with code.when(call.has("choices")):
                word.value = _sample(spoken[t], spoken.size, call.array("choices")[place])
            tape.last_word(t + 1)[0] = call.array("said")[place] = word.value
            call.array("said_strengths")[place] = spoken[t][word.value]
            with code.when(call.array("final")[word.value].differs(0)):
                call["ticks"] = t + 1


def _sample(activations: Pointer, size: int, choice: Value) -> Value:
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
