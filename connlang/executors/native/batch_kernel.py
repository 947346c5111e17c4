"""The kernel with which a network learns from many trials of a batch at once.

The trials of a round lie end to end on the tape. A product outside the loop over ticks covers all their
ticks. Within the loop the trials go in step, so that a product covers one tick of them all. A call runs any
of three phases. The first can be shared out by trials and the second by columns, and neither changes the
order of any sum.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntFlag
from functools import partial
from itertools import accumulate, groupby

from connlang.executors.native import batch_matrices, passes
from connlang.executors.native.batch_matrices import Axis, Matrix
from connlang.executors.native.frame import KernelFrame
from connlang.executors.native.steps import run_steps
from connlang.executors.native.tape import Tape
from connlang.executors.native.updates import NativeOptimiser
from connlang.executors.native.values import I1, I64, Index, LlvmValue, MemoryRows, Variable
from connlang.ir import ops
from connlang.ir.graph import Gradient, Graph
from connlang.ir.optimisers import UpdateRule
from connlang.ir.program import Program, learning_program
from connlang.ir.schedule import Stages, Step, loop_width

_LARGE_MATRIX = 2500  # weights
_WIDE_ROW = 1000  # units


class Phase(IntFlag):
    ERRORS = 1  # the passes over the trials from `first_trial` to before `last_trial`
    GRADIENTS = 2  # their terms of the gradient, in `part` of so many `parts`
    UPDATE = 4


def batch_program(graph: Graph, rule: UpdateRule) -> Program:
    return learning_program(graph, rule, producing=False)


def is_large_product(graph: Graph, number: int) -> bool:
    op, inputs, _ = graph.nodes[number]
    return isinstance(op, ops.MatMul) and _is_large(graph, inputs[0], number)


def _is_large(graph: Graph, x: int, y: int) -> bool:
    """Return whether x is dense, and the weights from it to y are enough to repay taking trials together."""
    is_dense = not isinstance(graph.nodes[x].op, ops.Sparse)
    return is_dense and graph.nodes[x].width * graph.nodes[y].width >= _LARGE_MATRIX


class BatchKernel:
    """The writer of the kernel. After `text`, `room` is how many numbers each thread needs for packing."""

    def __init__(self, frame: KernelFrame, rule: UpdateRule) -> None:
        self.frame, self.code, self.call = frame, frame.code, frame.call
        self.program = batch_program(frame.graph, rule)
        self.tape, self.graph = Tape(frame, self.program), self.program.graph
        self.optimiser = NativeOptimiser(self.tape, rule)
        # Weights with any other kind of term are left to one thread.
        others = {term.weights for term in self.graph.gradients if not self._is_product(term)}
        self._products = [term for term in self.graph.gradients if term.weights not in others]
        self.room = batch_matrices.slab_size(self.code)

    def text(self) -> str:
        bodies = self._errors, self._gradients, self.optimiser.apply_stored

        def body() -> None:
            for phase, own in zip(Phase, bodies, strict=True):
                with self.code.when((self.call["phases"] & phase.value).differs(0)):
                    self.code.call(phase, own)

        return self.frame.with_record(self.code.finish(body))

    # The trials of the round

    def _trials(self) -> Iterator[tuple[Index, LlvmValue, LlvmValue]]:
        """Write a loop over the trials, and yield each with the ticks before it and its own ticks."""
        call, before = self.call, Variable(self.code, I64)
        for trial in self.code.range(call["first_trial"], call["last_trial"]):
            ticks = call.array("stop")[trial] - call.array("start")[trial]
            yield trial, before.value, ticks
            before.value += ticks

    def _for_each_trial(self, work: Callable[..., None], t: Index = 0, *more: Index) -> None:
        """Write work(trial, t, *more) for each trial that reaches tick t, with the tape from its start on."""

        def one(trial: LlvmValue, *rest: LlvmValue) -> None:
            self.frame.locate(trial)
            self.call["horizon"] = self.call["ticks"]
            work(trial, *rest)

        for trial, before, ticks in self._trials():
            with self.code.when(ticks > t):
                self.call["row"] = self.call["first_row"] + before
                self.code.call(("trial", work), one, trial, t, *more, skip=before * self.frame.stride)

    def _records(self, t: Index | None = None) -> Axis:
        """List the records of all ticks or, given t, that of each trial which reaches it."""
        code, places, count = self.code, self.call.array("records"), Variable(self.code, I64)
        for _, before, ticks in self._trials():
            for own in code.range(0, ticks) if t is None else code.range(t, ticks.at_most(t + 1)):
                places[count.value] = (before + own) * self.frame.stride
                count.value += 1
        return Axis(places, 0, count.value)

    def _longest(self) -> LlvmValue:
        longest = Variable(self.code, I64)
        for _, _, ticks in self._trials():
            longest.value = ticks.at_least(longest.value)
        return longest.value

    # Activations and errors

    def _errors(self) -> None:
        code, call, frame = self.code, self.call, self.frame

        def begin(trial: LlvmValue, _: LlvmValue) -> None:
            frame.begin(trial, is_followed=True)
            for t in code.range(1, call["ticks"]):
                frame.last_word(t)[0] = frame.heard(t - 1)

        def finish(trial: LlvmValue, _: LlvmValue) -> None:
            for term in self._products:
                if term.x in self.program.steady:
                    self.optimiser.sum_over_ticks(
                        self._summed(term), self.tape.rows(term.d), 0, call["ticks"]
                    )
            with code.when(call.array("measured")[trial].differs(0)):
                passes.run_pass(self.tape, self.program.measuring)

        self._for_each_trial(begin)
        longest = self._longest()
        self._pass(self.program.forward, ((t, 1) for t in code.range(0, longest)))
        self._pass(self.program.backward, passes.backward_order(self.tape, longest))
        self._for_each_trial(finish)

    def _pass(self, stages: Stages, order: Iterable[tuple[Index, Index]]) -> None:
        """Write one pass. `order` writes its loop, as `passes.backward_order` does."""
        self._outside_loop(stages.once, is_steady=True)
        self._outside_loop(stages.before)
        if stages.loop:
            self._in_step(stages.loop, order)
        self._outside_loop(stages.after)

    def _runs(self, steps: Iterable[Step]) -> Iterator[tuple[bool, list[Step]]]:
        """Yield the steps as runs of large products and runs of others, with a flag for the former."""
        for are_products, run in groupby(steps, lambda step: is_large_product(self.graph, step[0])):
            yield are_products, list(run)

    def _factors(self, number: int, records: Axis) -> tuple[Matrix, Matrix, Matrix]:
        """Return a product's result and its two factors."""
        (source,) = self.graph.nodes[number].inputs
        y, x = (Matrix.of(self.tape.rows(each), records) for each in (number, source))
        return y, x, self._weights(number)

    def _weights(self, number: int) -> Matrix:
        op = self.graph.nodes[number].op
        assert isinstance(op, ops.MatMul)
        weights = Matrix.of(self.frame.weights(op.weights))
        return weights.transposed if op.transposed else weights

    def _outside_loop(self, steps: Iterable[Step], is_steady: bool = False) -> None:
        for are_products, run in self._runs(steps):
            if are_products:
                records = self._records(0 if is_steady else None)
                for (number,) in run:
                    batch_matrices.multiply(*self._factors(number, records), self.call.array("room"))
            else:
                self._for_each_trial(partial(self._at_tick if is_steady else self._at_all_ticks, run))

    def _at_tick(self, steps: Sequence[Step], trial: LlvmValue, t: LlvmValue, *advances: LlvmValue) -> None:
        for flag in advances:
            self.call["horizon"] = flag * self.call["ticks"]
        run_steps(self.tape, steps, t)

    def _at_all_ticks(self, steps: Sequence[Step], trial: LlvmValue, _: LlvmValue) -> None:
        """Write the steps for a whole trial. Wide rows go through all steps one by one, while in the cache.

        So an output's bias, softmax and error take one visit to memory, and overwrite one another there.
        """
        is_wide = any((loop_width(self.graph, step[0]) or 0) >= _WIDE_ROW for step in steps)
        used = (self.graph.nodes[n].op for step in steps for n in step)
        looks_ahead = any(isinstance(op, ops.Advance | ops.AttendError) for op in used)
        if is_wide and not looks_ahead:
            for t in self.code.range(0, self.call["ticks"]):
                run_steps(self.tape, steps, t)
        else:
            run_steps(self.tape, steps, 0, self.call["ticks"])

    def _in_step(self, steps: Sequence[Step], order: Iterable[tuple[Index, Index]]) -> None:
        """Write the loop over ticks for all trials together. Its weights are packed once, beforehand."""
        weights = {n: self._weights(n) for n, *_ in steps if is_large_product(self.graph, n)}
        offsets = list(accumulate(map(batch_matrices.packed_size, weights.values()), initial=0))
        rooms = {n: self.call.array("room") + offset for n, offset in zip(weights, offsets, strict=False)}
        self.room = max(self.room, offsets[-1])
        for number, matrix in weights.items():
            batch_matrices.pack(rooms[number], matrix)
        runs = [(are, run, partial(self._at_tick, run)) for are, run in self._runs(steps)]
        for t, advances in order:
            records = self._records(t)
            for are_products, run, work in runs:
                if are_products:
                    for (number,) in run:
                        batch_matrices.multiply_packed(*self._factors(number, records), rooms[number])
                else:
                    self._for_each_trial(work, t, advances)

    # The gradient

    def _is_product(self, term: Gradient) -> bool:
        """Return whether a term is a large product of two columns of the tape."""
        if term.x is None or term.by_index or not _is_large(self.graph, term.x, term.d):
            return False
        return term.x in self.program.steady or term.d not in self.program.steady

    def _summed(self, term: Gradient) -> MemoryRows:
        """Return the column for each trial's Σ d. Where x is the same at all ticks, Σ xᵀ d = xᵀ Σ d."""
        return self.tape.column(("sum of", term.d), self.graph.nodes[term.d].width, is_steady=True)

    def _gradients(self) -> None:
        """Write the code that sums one part of the gradient. The first also takes all that is no product."""
        code, call, tape = self.code, self.call, self.tape

        def by_trial(trial: LlvmValue, _: LlvmValue) -> None:
            for term in self.graph.gradients:
                if term not in self._products:
                    self.optimiser.add_term(term, code.cast(0, I1), 0, call["ticks"])
            with code.when(call.array("measured")[trial].differs(0)):
                passes.add_losses(tape)

        with code.when(call["part"].equals(0)):
            self._for_each_trial(by_trial)
        for term in self._products:
            assert term.x is not None
            is_steady = term.x in self.program.steady
            records = self._records(0 if is_steady else None)
            x = Matrix.of(tape.rows(term.x), records)
            d = Matrix.of(self._summed(term) if is_steady else tape.rows(term.d), records)
            into = Matrix.of(self.frame.weights(term.weights, call.array("gradients")))
            batch_matrices.add_product(into, x.transposed, d, call.array("room"), call["part"], call["parts"])
