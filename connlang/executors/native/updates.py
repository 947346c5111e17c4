"""Sums the terms of the gradient G, and applies an update rule's graph to each link.

A pass over the weights costs as much as a sentence's arithmetic, so G is stored only where it must be:
plain descent on one trial adds it straight to the weights, and one word's G = xᵀ d is made as it is used.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from itertools import accumulate

from connlang.executors.native import maths, matrices
from connlang.executors.native.code import KernelCode, TickRange
from connlang.executors.native.elementwise import FUNCTIONS, Row
from connlang.executors.native.passes import earliest_reached
from connlang.executors.native.tape import Tape
from connlang.executors.native.values import I1, Index, LlvmValue, MemoryRows, Operand, Pointer, VectorSlice
from connlang.ir import ops
from connlang.ir.graph import Gradient, Graph, Weights
from connlang.ir.optimisers import UpdateRule, counts_steps, update_graph
from connlang.ir.state import StateLayout

_MANY_ROWS = 1000


def row_offsets(layout: StateLayout) -> dict[str, int]:
    """For each matrix with many rows, how many rows those before it have."""
    rows = {name: region.rows for name, region in layout.weights.items() if region.rows >= _MANY_ROWS}
    return dict(zip(rows, accumulate(rows.values(), initial=0), strict=False))


def gradient_count(layout: StateLayout) -> int:
    return layout.weight_count + sum(layout.weights[name].rows for name in row_offsets(layout))


class NativeOptimiser:
    def __init__(self, tape: Tape, rule: UpdateRule) -> None:
        self.tape, self.rule, self.update = tape, rule, update_graph(rule)
        self.frame, self.code, self.call = tape.frame, tape.code, tape.call
        # The gradient of an embedding is a few rows, and the others need not be read.
        dense = {term.weights for term in tape.graph.gradients if not term.by_index}
        self._by_rows = set(row_offsets(self.frame.layout)) - dense

    def after_trial(self, trial: Index) -> None:
        code, call = self.code, self.call
        ends, update = call.array("ends"), call["update"]
        is_last = ends[update].equals(trial + 1)
        # An update has one trial if the trial also begins it.
        alone = is_last & (update > 0).where(ends[(update - 1).at_least(0)], 0).equals(trial)
        direct = alone & self.rule.is_plain
        for term in self.tape.graph.gradients:
            self.add_term(term, direct, 0, call["ticks"])
        with code.when(is_last):
            with code.when(~direct):
                self.apply_stored()
            call["update"] += 1

    def after_word(self, t: Index) -> None:
        rule, tape = self.rule, self.tape
        if rule.is_plain or rule.bound != "none" or rule.through_time:
            for term in tape.graph.gradients:
                bounds = (earliest_reached(tape, t), t + 1) if tape.program.reaches_back(term) else (t,)
                self.add_term(term, self.code.cast(rule.is_plain, I1), *bounds)
            if not rule.is_plain:
                self.apply_stored()
        else:
            for name in rule.learning:
                self.code.call((tape, "update", name), partial(self._apply_word, name), t)
        self.call["update"] += 1

    def _rate(self, name: str) -> LlvmValue:
        place = self.call["update"] * len(self.rule.learning) + self.rule.learning.index(name)
        return self.code.cast(self.call.array("rates")[place], self.code.real)

    # G = Σ xᵀ d

    def add_term(self, term: Gradient, direct: LlvmValue, *bounds: Index) -> None:
        """Add a term of the gradient to the stored sums or, if `direct`, times -rate to the weights."""
        tape, frame, code = self.tape, self.frame, self.code
        among = self.call.at(direct.where(self.call["weights"], self.call["gradients"]), code.real)
        into, scale = frame.weights(term.weights, among), direct.where(-self._rate(term.weights), 1)
        d = tape.rows(term.d)
        add: matrices.Product
        if term.x is None:
            add, rows = matrices.add_sum, [d]
        elif term.by_index:
            add, rows = matrices.add_to_rows, [tape.rows(term.x), d]
        else:
            if term.x in tape.program.steady and len(bounds) == 2:
                # Where x is the same at all ticks, Σ xᵀ d = xᵀ Σ d.
                summed = tape.column(("summed", d.size), d.size, is_steady=True)
                self.sum_over_ticks(summed, d, *bounds)
                d, bounds = summed, (0,)
            add, rows = matrices.add_outer, [tape.rows(term.x), d]
            if isinstance(tape.graph.nodes[term.x].op, ops.Sparse):
                add, rows = matrices.add_sparse_outer, [*rows, tape.listing(term.x)]
        frame.call_product(add, [into, *rows], [scale], bounds)
        if term.weights in self._by_rows and term.x is not None:
            for t in TickRange(code, *bounds):
                is_row, row = matrices.indexed(tape.rows(term.x)[t][0], into.count)
                with code.when(is_row & ~direct):
                    self._touched(term.weights)[row] = 1

    def sum_over_ticks(self, summed: MemoryRows, d: MemoryRows, *bounds: Index) -> None:
        summed[0].fill(d.size, 0)
        self.frame.call_product(matrices.add_sum, [summed, d], [self.code.cast(1, self.code.real)], bounds)

    def _touched(self, name: str) -> Pointer:
        """Return a flag for each row of an embedding: whether its G may not be 0. They lie after all of G."""
        layout = self.frame.layout
        return self.call.array("gradients") + (layout.weight_count + row_offsets(layout)[name])

    def _of_tick(self, term: Gradient, t: Index, row: Index) -> Row:
        """One row of one tick's term."""
        code, d = self.code, self.tape.rows(term.d)[t]
        if term.x is None:
            return d.__getitem__
        x = self.tape.rows(term.x)[t]
        unit = code.cast(x[0].equals(row).where(1, 0) if term.by_index else x[row], code.vector)
        return lambda span: unit * d[span]

    # From G to a step

    def _apply_word(self, name: str, t: LlvmValue) -> None:
        terms = [term for term in self.tape.graph.gradients if term.weights == name]
        zero = self.code.cast(0, self.code.vector)

        def gradient(row: Index) -> Row:
            parts = [self._of_tick(term, t, row) for term in terms]
            return lambda span: maths.in_pairs([part(span) for part in parts] or [zero])

        self._apply(name, gradient, 0)

    def apply_stored(self) -> None:
        for number, group in enumerate(self.rule.groups(self.tape.graph)):
            self.code.call(("update", number), partial(self._apply_group, group))

    def _apply_group(self, group: list[Weights]) -> None:
        squared_length: Operand = 0
        if self.rule.bound != "none":
            squared_length = maths.in_pairs([self._squared_length(weights.name) for weights in group])
        for weights in group:
            gradient = partial(self._take_stored, weights.name, self.call.array("gradients"))
            touched = self._touched(weights.name) if weights.name in self._by_rows else None
            self._apply(weights.name, gradient, squared_length, touched)

    def _squared_length(self, name: str) -> LlvmValue:
        region = self.frame.layout.weights[name]
        flat = self.call.array("gradients") + region.offset
        return maths.dot(flat, flat, region.rows * region.stride)

    def _take_stored(self, name: str, gradients: Pointer, row: Index) -> Row:
        stored = self.frame.weights(name, gradients)[row]

        def take(span: VectorSlice) -> LlvmValue:
            gradient = stored[span]
            stored[span] = 0
            return gradient

        return take

    def _apply(
        self,
        name: str,
        gradient: Callable[[Index], Row],
        squared_length: Operand,
        touched: Pointer | None = None,
    ) -> None:
        """Write the update of some weights. A plain rule skips rows that are not `touched`, whose G is 0."""
        code, region = self.code, self.frame.layout.weights[name]
        given = {"rate": self._rate(name), "squared_length": squared_length}
        if counts_steps(self.update):
            counters, place = self.call.array("counters"), self.frame.layout.steps[name]
            given["steps"] = counters[place] = counters[place] + 1
        shared = _evaluated(code, self.update, given, {})
        arrays = {
            "weight": None,
            "moment1": self.call.array("moment1"),
            "moment2": self.call.array("moment2"),
        }

        def step(row: Index, of_row: Row) -> None:
            rows = {key: self.frame.weights(name, array)[row] for key, array in arrays.items()}
            for span in code.spans(region.size):
                own = {key: each[span] for key, each in rows.items()} | {"gradient": of_row(span)}
                values = _evaluated(code, self.update, own, shared)
                for key, number in self.update.names:
                    rows[key][span] = values[number]

        for row in code.range(0, region.rows):
            if touched is None:
                step(row, gradient(row))
                continue
            is_touched = touched[row].differs(0)
            with code.when(is_touched):
                step(row, gradient(row))
                touched[row] = 0
            if not self.rule.is_plain:
                with code.when(~is_touched):
                    step(row, lambda span: code.cast(0, code.vector))


def _evaluated(
    code: KernelCode, update: Graph, given: Mapping[str, Operand], known: dict[int, LlvmValue]
) -> dict[int, LlvmValue]:
    """The `known` nodes, and all that follow from those and from what is `given`."""
    values = dict(known)
    for number, (op, inputs, _) in enumerate(update.nodes):
        match op:
            case ops.Const(value):
                values[number] = code.cast(value, code.vector)
            case ops.Input(name) | ops.Param(name) if name in given:
                values[number] = code.cast(given[name], code.vector)
            case ops.Map(function) if number not in values and all(each in values for each in inputs):
                values[number] = FUNCTIONS[function](*(values[each] for each in inputs))
    return values
