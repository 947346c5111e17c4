"""Automatic differentiation, in reverse mode: the backward pass, as more nodes of the same graph.

g is dE/dy, for a node with the result y.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import accumulate

from connlang.ir import ops
from connlang.ir.builder import Builder, Value, join, sign, sin, where
from connlang.ir.graph import Gradient, Graph, closure

Slope = Callable[..., Value]

# For each input of a function, (g, y, *inputs) -> its error; None if it gets none.
_SLOPES: Mapping[ops.Function, tuple[Slope | None, ...]] = {
    "copy": (lambda g, y, x: g,),
    "add": (lambda g, y, a, b: g, lambda g, y, a, b: g),
    "subtract": (lambda g, y, a, b: g, lambda g, y, a, b: -g),
    "multiply": (lambda g, y, a, b: g * b, lambda g, y, a, b: g * a),
    "divide": (lambda g, y, a, b: g / b, lambda g, y, a, b: -g * y / b),
    "negative": (lambda g, y, x: -g,),
    "abs": (lambda g, y, x: g * sign(x),),
    "sign": (None,),
    "sqrt": (lambda g, y, x: g / (2 * y),),
    "exp": (lambda g, y, x: g * y,),
    "expm1": (lambda g, y, x: g * (y + 1),),
    "log": (lambda g, y, x: g / x,),
    "tanh": (lambda g, y, x: g * (1 - y * y),),
    "sin": (lambda g, y, x: g * sin(x + math.pi / 2),),
    "at_least": (lambda g, y, x, bound: g * (y > bound), None),
    "less": (None, None),
    "where": (None, lambda g, y, flag, a, b: where(flag, g, 0), lambda g, y, flag, a, b: where(flag, 0, g)),
}


def error_name(name: str) -> str:
    """The name of dE/d(the named value) in a differentiated graph."""
    return f"error({name})"


def _error_routes(graph: Graph, number: int, through_time: int) -> tuple[int, ...]:
    """Return the nodes to which a node sends error."""
    op, inputs, _ = graph.nodes[number]
    match op:
        case ops.Map(function):
            return tuple(each for each, slope in zip(inputs, _SLOPES[function], strict=True) if slope)
        case ops.Custom():
            return inputs[1:2]
        case ops.Pick():
            return inputs[:1]
        case ops.ArgMax() | ops.OneHot():
            return ()
        case ops.Delay(ticks=ticks) if ticks > through_time:
            return ()
    return graph.sources(number)


def reached_by_error(graph: Graph, through_time: int) -> set[int]:
    losses = (graph.named[name] for name in graph.losses)
    return closure(losses, lambda number: _error_routes(graph, number, through_time))


def differentiate(
    graph: Graph,
    learning: Collection[str] = (),
    errors: Collection[str] = (),
    through_time: int = 0,
    newest_only: bool = False,
) -> Graph:
    """The graph with the gradients of the `learning` weights, and the errors of the values named `errors`.

    Error crosses each `Delay` of up to `through_time` ticks; how far it goes in all is up to the schedule.
    It crosses an `Attend` whatever `through_time` is.
    With `newest_only`, it starts from the newest tick alone.
    """
    wanted = {graph.named[name] for name in errors}
    for number, (op, _, _) in enumerate(graph.nodes):
        if isinstance(op, ops.Param | ops.MatMul) and op.weights in learning:
            wanted.add(number)
    senders = defaultdict(list)
    for number in (reached := reached_by_error(graph, through_time)):
        for source in _error_routes(graph, number, through_time):
            senders[source].append(number)
    backward = _Backward(graph, closure(wanted & reached, senders.__getitem__), learning)
    found = backward.run(backward.builder.flag("newest_tick") if newest_only else backward.builder.const(1))
    for name in errors:
        zeros = backward.builder.const(0, graph.width(name))
        backward.builder.names[error_name(name)] = found.get(graph.named[name], zeros).number
    return backward.builder.graph()


class _Backward:
    """Visits the nodes that error must pass, the `active` ones, last first.

    `received` has what each node's readers sent to it, and `slices` what they sent to stretches of it.
    """

    def __init__(self, graph: Graph, active: set[int], learning: Collection[str]) -> None:
        self.graph, self.active, self.learning = graph, active, learning
        self.builder = Builder(graph)
        self.values: list[Value] = []
        for op, inputs, width in graph.nodes:
            self.values.append(self.builder.add(op, [self.values[each] for each in inputs], width))
        self.builder.names = {name: self.values[number].number for name, number in graph.names}
        self.received: dict[int, list[Value]] = defaultdict(list)
        self.slices: dict[int, list[tuple[int, Value]]] = defaultdict(list)

    def run(self, seed: Value) -> dict[int, Value]:
        """Return the error g of each active node."""
        for name in self.graph.losses:
            self._send(self.graph.named[name], seed)
        for number in sorted(self.active):
            op, _, width = self.graph.nodes[number]
            if isinstance(op, ops.Delay):
                # g_source(t) += g(t + ticks), by steps of one tick
                later = [self._advance(number, step, width) for step in range(op.ticks)]
                for step, value in enumerate(later[:-1], 1):
                    self.builder.names[_later_name(number, step)] = value.number
                self._send(self.graph.named[op.source], later[-1])
        found = {}
        for number in sorted(self.active, reverse=True):
            found[number] = self._total(number)
            self._pass_on(number, found[number])
        return found

    def _advance(self, number: int, step: int, width: int) -> Value:
        return self.builder.add(ops.Advance(_later_name(number, step)), [], width)

    def _send(self, number: int, error: Value) -> None:
        if number in self.active:
            self.received[number].append(error)

    def _total(self, number: int) -> Value:
        width = self.graph.nodes[number].width
        joined = _joined(self.builder, self.slices[number], width)
        return sum([*self.received[number], *joined], self.builder.const(0, width))

    def _pass_on(self, number: int, g: Value) -> None:
        op, inputs, width = self.graph.nodes[number]
        y, xs = self.values[number], [self.values[each] for each in inputs]
        match op:
            case ops.Map(function):
                for source, x, slope in zip(inputs, xs, _SLOPES[function], strict=True):
                    if slope and source in self.active:
                        error = slope(g, y, *xs)
                        self._send(source, error if x.width == width else error.sum())
            case ops.Custom(rule) if rule:
                self._send(inputs[1], rule(g, *xs[2:]))
            case ops.Delay():
                self.builder.names[_later_name(number, 0)] = g.number
            case ops.Param(name):
                self._add_gradient(name, None, g)
            case ops.MatMul(name, transposed):
                # dE/dW = xᵀ g and dE/dx = g Wᵀ, for y = x W
                self._add_gradient(name, *((g, xs[0]) if transposed else (xs[0], g)))
                if inputs[0] in self.active:
                    self._send(inputs[0], g.apply(ops.MatMul(name, not transposed), xs[0].width))
            case ops.Bind(field, scale, transposed):
                self._send(inputs[0], g.apply(ops.Bind(field, scale, not transposed), xs[0].width))
            case ops.Spread(connections):
                self._send(inputs[0], g.spread(connections.transposed()))
            case ops.Attend():
                error = self.builder.add(ops.AttendError(op), [xs[0], g], xs[0].width)
                self._send(inputs[0], error)
            case ops.Reduce("sum") | ops.Named() | ops.Sparse():
                self._send(inputs[0], g)
            case ops.Reduce("max"):
                self._send(inputs[0], g * xs[0].argmax().one_hot(xs[0].width))
            case ops.Pick():
                self._send(inputs[0], g * xs[1].one_hot(xs[0].width))
            case ops.Slice(start):
                self.slices[inputs[0]].append((start, g))
            case ops.Join():
                starts = accumulate((x.width for x in xs[:-1]), initial=0)
                for source, x, start in zip(inputs, xs, starts, strict=True):
                    self._send(source, g.apply(ops.Slice(start), x.width))
            case ops.Gather(indices):
                self._send(inputs[0], g.apply(ops.ScatterAdd(indices), xs[0].width))
            case ops.ScatterAdd(indices):
                self._send(inputs[0], g.apply(ops.Gather(indices), xs[0].width))

    def _add_gradient(self, name: str, x: Value | None, d: Value) -> None:
        if name not in self.learning:
            return
        weights = self.graph.weights_named[name]
        if omitted := set(weights.omitted):
            flags = tuple(float(row not in omitted) for row in range(weights.shape[0]))
            kept = self.builder.add(ops.Table(flags), [], len(flags))
            x, d = (None, d * kept) if x is None else (x * kept, d)
        self.builder.gradients.append(Gradient(name, None if x is None else x.number, d.number))


def _later_name(number: int, step: int) -> str:
    return f"error({number})+{step}"


def _joined(builder: Builder, slices: Iterable[tuple[int, Value]], width: int) -> list[Value]:
    """Values of the whole width whose sum has each error at its start, and 0 elsewhere."""
    rows: list[list[Value]] = []
    for start, error in sorted(slices, key=lambda each: each[0]):
        if not rows or sum(part.width for part in rows[-1]) > start:
            rows.append([])
        rows[-1] = [*_filled(builder, rows[-1], start), error]
    return [join(*_filled(builder, row, width)) for row in rows]


def _filled(builder: Builder, parts: list[Value], width: int) -> list[Value]:
    missing = width - sum(part.width for part in parts)
    return [*parts, builder.const(0, missing)] if missing else parts
