"""What each function of a `Map` means, as NumPy computes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from connlang.ir import ops
from connlang.ir.arrays import Array
from connlang.ir.graph import Graph


def _where(flag: Array, yes: Array, no: Array, out: Array | None = None) -> Array:
    chosen: Array = np.positive(np.where(flag, yes, no), out=out)
    return chosen


# Each takes its inputs, and may take an array `out` for the result. NaN is passed on, and is not `less`.
FUNCTIONS: Mapping[ops.Function, Callable[..., Any]] = {
    "copy": np.positive,
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "negative": np.negative,
    "abs": np.abs,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "tanh": np.tanh,
    "sin": np.sin,
    "at_least": np.maximum,
    "less": np.less,
    "where": _where,
}


class MapFunction:
    """A graph of `Map`s alone, as a function from its inputs and weights to its named values."""

    def __init__(self, graph: Graph, dtype: DTypeLike) -> None:
        self._names = graph.names
        self._start: list[Any] = [None] * len(graph.nodes)
        self._arguments: dict[str, int] = {}
        self._steps: list[tuple[int, Callable[..., Any], tuple[int, ...]]] = []
        for number, (op, inputs, _) in enumerate(graph.nodes):
            match op:
                case ops.Const(value):
                    self._start[number] = np.array(value, dtype)
                case ops.Input(name) | ops.Param(name):
                    self._arguments[name] = number
                case ops.Map(function):
                    self._steps.append((number, FUNCTIONS[function], inputs))
                case _:
                    raise ValueError(f"a formula cannot have {op}")

    def __call__(self, **given: Any) -> dict[str, Array]:
        values = self._start.copy()
        for name, number in self._arguments.items():
            values[number] = given[name]
        for number, function, inputs in self._steps:
            values[number] = function(*[values[each] for each in inputs])
        return {name: values[number] for name, number in self._names}
