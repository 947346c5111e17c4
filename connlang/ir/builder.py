"""Builds a graph from Python expressions that read like their equations.

Equal nodes are made once, and arithmetic on constants is done at once: x + 0 and 1 × x are x, and 0 × x is 0.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from connlang.ir import ops
from connlang.ir.arithmetic import FUNCTIONS
from connlang.ir.connections import Connections
from connlang.ir.dataset import Field
from connlang.ir.graph import Feedback, Gradient, Graph, Weights

Operand: TypeAlias = "Value | float"
# NumPy rounds these differently on different processors, so they are left to the executor, except at 0.
_INEXACT = ("exp", "expm1", "log", "tanh", "sin")


def _operator(function: ops.Function, swapped: bool = False) -> Callable[[Value, Operand], Value]:
    def apply(self: Value, other: Operand) -> Value:
        return self.builder.map(function, other, self) if swapped else self.builder.map(function, self, other)

    return apply


class Value:
    """A node of the graph that is being built. Each operator on it adds a node."""

    def __init__(self, builder: Builder, number: int) -> None:
        self.builder, self.number = builder, number
        self.op, _, self.width = builder.nodes[number]

    def __bool__(self) -> bool:
        raise TypeError("a value is not known until the network runs: use `where`")

    __add__, __radd__ = _operator("add"), _operator("add", swapped=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", swapped=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", swapped=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", swapped=True)
    __lt__, __gt__ = _operator("less"), _operator("less", swapped=True)

    def __neg__(self) -> Value:
        return self.builder.map("negative", self)

    def __abs__(self) -> Value:
        return self.builder.map("abs", self)

    @property
    def constant(self) -> float | None:
        return self.op.value if isinstance(self.op, ops.Const) else None

    def apply(self, op: ops.Op, width: int | None = None) -> Value:
        """Add an operation on this value alone, by default with a result of the same width."""
        return self.builder.add(op, [self], self.width if width is None else width)

    def at_least(self, bound: float) -> Value:
        return self.builder.map("at_least", self, bound)

    def at_most(self, bound: float) -> Value:
        return -(-self).at_least(-bound)

    def spread(self, connections: Connections) -> Value:
        return self.apply(ops.Spread(connections), connections.receiving.width)

    def sum(self) -> Value:
        return self.apply(ops.Reduce("sum"), 1)

    def max(self) -> Value:
        return self.apply(ops.Reduce("max"), 1)

    def argmax(self) -> Value:
        return self.apply(ops.ArgMax(), 1)

    def one_hot(self, width: int) -> Value:
        return self.apply(ops.OneHot(), width)

    def pick(self, index: Value) -> Value:
        return self.builder.add(ops.Pick(), [self, index], 1)

    @property
    def hot_index(self) -> Value | None:
        """The index of which this value is the one-hot vector, if it is one."""
        is_one_hot = isinstance(self.op, ops.OneHot)
        return Value(self.builder, self.builder.nodes[self.number].inputs[0]) if is_one_hot else None

    def widened(self, width: int) -> Value:
        """Return a value of width 1 spread over `width` units; one that has them stays as it is."""
        if self.width == width:
            return self
        if self.constant is not None:
            return self.builder.const(self.constant, width)
        return self.apply(ops.Map("copy"), width)

    def gather(self, indices: Sequence[int]) -> Value:
        if list(indices) == list(range(indices[0], indices[0] + len(indices))):
            return self.apply(ops.Slice(indices[0]), len(indices))
        return self.apply(ops.Gather(tuple(indices)), len(indices))

    def split(self, parts: int) -> list[Value]:
        """Return the value cut into blocks of equal width."""
        width = self.width // parts
        return [self.apply(ops.Slice(start), width) for start in range(0, self.width, width)]

    def with_gradient(self, source: Value, rule: Callable[..., Value], *saved: Value) -> Value:
        """This value, whose error g goes to `source` alone, as rule(g, *saved)."""
        return self.builder.add(ops.Custom(rule), [self, source, *saved], self.width)

    def without_gradient(self) -> Value:
        return self.apply(ops.Custom(None))


def _of_one(function: ops.Function) -> Callable[[Value], Value]:
    return lambda x: x.builder.map(function, x)


sign, sqrt, exp = _of_one("sign"), _of_one("sqrt"), _of_one("exp")
expm1, log, tanh, sin = _of_one("expm1"), _of_one("log"), _of_one("tanh"), _of_one("sin")


def where(flag: Value, yes: Operand, no: Operand) -> Value:
    return flag.builder.map("where", flag, yes, no)


def join(*parts: Value) -> Value:
    return parts[0].builder.add(ops.Join(), parts, sum(part.width for part in parts))


class Builder:
    """A graph under construction. One that is `like` another starts with its weights, fields and losses."""

    def __init__(self, like: Graph | None = None) -> None:
        like = like or Graph((), ())
        self.nodes: list[ops.GraphNode] = []
        self.names: dict[str, int] = {}
        self.gradients: list[Gradient] = []
        self.weights, self.fields = dict(like.weights_named), dict(like.field)
        self.losses, self.feedback, self.draw_count = list(like.losses), like.feedback, like.draws
        self._numbers: dict[ops.GraphNode, int] = {}

    def graph(self) -> Graph:
        return Graph(
            tuple(self.nodes),
            tuple(self.names.items()),
            tuple(self.weights.values()),
            tuple(self.fields.values()),
            tuple(self.losses),
            self.feedback,
            self.draw_count,
            tuple(self.gradients),
        )

    def add(self, op: ops.Op, inputs: Sequence[Value], width: int) -> Value:
        if (simpler := self._simplified(op, inputs)) is not None:
            return simpler.widened(width)
        node = ops.GraphNode(op, tuple(each.number for each in inputs), width)
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return Value(self, self._numbers[node])

    def value(self, operand: Operand) -> Value:
        return operand if isinstance(operand, Value) else self.const(operand)

    def const(self, value: float, width: int = 1) -> Value:
        return self.add(ops.Const(float(value)), [], width)

    def table(self, values: Sequence[float]) -> Value:
        """Return a number for each unit. If they are all alike, it is a constant."""
        if len(set(values)) == 1:
            return self.const(values[0], len(values))
        return self.add(ops.Table(tuple(map(float, values))), [], len(values))

    def map(self, function: ops.Function, *operands: Operand) -> Value:
        inputs = [self.value(each) for each in operands]
        return self.add(ops.Map(function), inputs, max(each.width for each in inputs))

    # What a tick is given

    def input(self, field: Field) -> Value:
        self.fields[field.name] = field
        return self.add(ops.Input(field.name), [], 1 if field.kind == "index" else math.prod(field.shape))

    def previous(self, field: Field) -> Value:
        self.feed_back(field, self.feedback.source if self.feedback else None)
        return self.add(ops.Previous(), [], 1)

    def feed_back(self, field: Field, source: str | None) -> None:
        self.fields[field.name], self.feedback = field, Feedback(field.name, source)

    def flag(self, fact: Any) -> Value:
        return self.add(ops.Flag(fact), [], 1)

    def position(self) -> Value:
        return self.add(ops.Position(), [], 1)

    def draws(self, width: int, otherwise: float) -> Value:
        """A new stretch of the tick's random numbers."""
        self.draw_count += width
        return self.add(ops.Draws(self.draw_count - width, otherwise), [], width)

    def delay(self, name: str, width: int, ticks: int = 1, initial: float = 0.0) -> Value:
        """Return the named value as it was `ticks` ago. The value may get its name later."""
        return self.add(ops.Delay(name, ticks, float(initial)), [], width)

    # Weights

    def param(self, weights: Weights) -> Value:
        self.weights[weights.name] = weights
        return self.add(ops.Param(weights.name), [], weights.shape[0])

    def matmul(self, x: Value, weights: Weights, transposed: bool = False) -> Value:
        self.weights[weights.name] = weights
        return x.apply(ops.MatMul(weights.name, transposed), weights.shape[0 if transposed else 1])

    def bind(self, x: Value, field: Field, scale: float, transposed: bool = False) -> Value:
        self.fields[field.name] = field
        return x.apply(ops.Bind(field.name, scale, transposed), field.shape[0 if transposed else 1])

    # Names

    def name(self, name: str, value: Value) -> Value:
        named = value.apply(ops.Named(name))
        self.names[name] = named.number
        return named

    def named(self, name: str) -> Value:
        return Value(self, self.names[name])

    def loss(self, name: str, value: Value) -> None:
        self.name(name, value)
        self.losses.append(name)

    # Simplification. A result may be narrower than the operation's, and is then widened.

    def _simplified(self, op: ops.Op, inputs: Sequence[Value]) -> Value | None:
        constants = [each.constant for each in inputs]
        match op, constants:
            case ops.Map(function), _ if function != "copy":
                return self._simplified_map(function, inputs)
            case ops.MatMul() | ops.Bind() | ops.Spread() | ops.ScatterAdd(), [0]:
                return self.const(0)
            case ops.Slice() | ops.Gather() | ops.Reduce("max"), [float(value)]:
                return self.const(value)
            case ops.Reduce("sum"), [float(value)]:
                return self.const(value * inputs[0].width)
            case ops.Reduce() | ops.Join(), [_] if isinstance(op, ops.Join) or inputs[0].width == 1:
                return inputs[0]
            case ops.Reduce("sum"), _ if (index := inputs[0].hot_index) is not None:
                return index > -1
            case ops.Join(), _:
                return self._whole_of(inputs)
        return None

    def _whole_of(self, parts: Sequence[Value]) -> Value | None:
        """Return the value that these are the slices of, if they are all of it and in their order."""
        sources, start = self.nodes[parts[0].number].inputs, 0
        for part in parts:
            if self.nodes[part.number] != (ops.Slice(start), sources, part.width):
                return None
            start += part.width
        return Value(self, sources[0]) if self.nodes[sources[0]].width == start else None

    def _simplified_map(self, function: ops.Function, inputs: Sequence[Value]) -> Value | None:
        constants = [each.constant for each in inputs]
        if None not in constants and (function not in _INEXACT or constants == [0]):
            with np.errstate(all="ignore"):
                return self.const(FUNCTIONS[function](*np.array(constants)))
        match function, constants:
            case ("add" | "subtract", [_, 0]) | ("multiply" | "divide", [_, 1]):
                return inputs[0]
            case ("add", [0, _]) | ("multiply", [1, _]):
                return inputs[1]
            case "multiply", [0, _] | [_, 0]:
                return self.const(0)
            case "where", [float(flag), _, _]:
                return inputs[1 if flag else 2]
        return None
