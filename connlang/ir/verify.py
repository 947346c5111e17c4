"""Checks that a graph is sound. Native code trusts every width and index of one that passes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from connlang.ir import ops
from connlang.ir.dataset import Field
from connlang.ir.graph import Graph, Weights

MOST_UNITS = 2**24  # float32 counts exactly up to here
_MOST_DELAY = 1000
_INPUT_COUNTS = {"where": 3} | dict.fromkeys(("add", "subtract", "multiply", "divide", "at_least", "less"), 2)


def require(holds: Any, what: str) -> None:
    """Raise a plain ValueError unless the condition holds: the fault is in our code, not in a user's file."""
    if not holds:
        raise ValueError(f"an executor needs {what}")


def is_whole(number: Any, least: float, most: float) -> bool:
    return isinstance(number, int | np.integer) and bool(least <= number <= most)


def verify(graph: Graph) -> None:
    """Raise ValueError if a graph, as a network lowers to it and before any pass, is malformed."""
    require(len(graph.weights_named) == len(graph.weights), "weights with different names")
    require(len(graph.field) == len(graph.fields), "fields with different names")
    require(is_whole(graph.draws, 0, 2**31), "a possible number of draws")
    for weights in graph.weights:
        require(_are_sound(weights), f"a possible shape, and omitted rows within it, for `{weights.name}`")
    for field in graph.fields:
        require(_is_sound(field), f"a possible kind and shape for the field `{field.name}`")
    require(all(is_whole(n, 0, len(graph.nodes) - 1) for _, n in graph.names), "names of its own nodes")
    require(all(_width(graph, name) == 1 for name in graph.losses), "losses of width 1")
    if graph.feedback:
        fed, source = graph.field.get(graph.feedback.field), graph.feedback.source
        require(fed and (fed.kind, fed.per) == ("index", "tick"), "feedback to an index of each tick")
        require(source is None or (fed and fed.shape == (_width(graph, source),)), "a unit for each word")
    for number, (op, inputs, width) in enumerate(graph.nodes):
        require(all(is_whole(each, 0, number - 1) for each in inputs), f"the inputs of {op} before it")
        fits = is_whole(width, 1, MOST_UNITS) and _fits(graph, op, [graph.nodes[n] for n in inputs], width)
        require(fits, f"node {number}, {type(op).__name__}, to fit what it reads")


def _is_shape(shape: tuple[int, ...], *lengths: int) -> bool:
    return len(shape) in lengths and all(is_whole(size, 1, MOST_UNITS) for size in shape)


def _are_sound(weights: Weights) -> bool:
    return _is_shape(weights.shape, 1, 2) and _are_below(weights.omitted, weights.shape[0])


def _is_sound(field: Field) -> bool:
    if field.kind == "pairs":
        return _is_shape(field.shape, 2) and field.per == "item"
    kinds = ("sparse",) if field.in_message else ("index", "dense", "sparse")
    return field.kind in kinds and _is_shape(field.shape, 1) and field.per in ("item", "tick")


def _are_below(indices: Sequence[int], count: int) -> bool:
    return not indices or (min(indices) >= 0 and max(indices) < count)


def _width(graph: Graph, name: str) -> int | None:
    return graph.width(name) if name in graph.named else None


def _shape(graph: Graph, name: str) -> tuple[int, ...] | None:
    return graph.weights_named[name].shape if name in graph.weights_named else None


def _fits(graph: Graph, op: ops.Op, inputs: list[ops.GraphNode], width: int) -> bool:
    widths = [node.width for node in inputs]
    match op, widths:
        case ops.Input(name), [] if field := graph.field.get(name):
            return width == (1 if field.kind == "index" else math.prod(field.shape))
        case ops.Previous(), []:
            return width == 1 and graph.feedback is not None
        case ops.Flag(fact), []:
            return width == 1 and fact in ("producing", "first_tick")
        case ops.Position(), []:
            return width == 1
        case ops.Attend(recency, window), [x]:
            is_window = window is None or is_whole(window, 1, MOST_UNITS)
            return x == 3 * width and bool(recency) and not width % len(recency) and is_window
        case ops.Draws(place), []:
            return is_whole(place, 0, graph.draws - width)
        case ops.Param(name), []:
            return _shape(graph, name) == (width,)
        case ops.Const(), []:
            return True
        case ops.Table(values), []:
            return len(values) == width
        case ops.Delay(source, ticks), []:
            return _width(graph, source) == width and is_whole(ticks, 1, _MOST_DELAY)
        case ops.MatMul(name, transposed), [x]:
            return _shape(graph, name) == ((width, x) if transposed else (x, width))
        case ops.Bind(name, _, transposed), [x] if field := graph.field.get(name):
            return field.kind == "pairs" and field.shape == ((width, x) if transposed else (x, width))
        case ops.Spread(connections), [x]:
            return (x, width) == (connections.sending.width, connections.receiving.width) and all(
                _are_below(units.tolist(), side.units)
                for units, side in (
                    (connections.sender, connections.sending),
                    (connections.receiver, connections.receiving),
                )
            )
        case ops.Map(function), [_, *_] if function in get_args(ops.Function):
            is_broadcast = max(widths) == width or function == "copy"
            return (
                len(widths) == _INPUT_COUNTS.get(function, 1) and set(widths) <= {1, width} and is_broadcast
            )
        case ops.Reduce("sum" | "max") | ops.ArgMax(), [_]:
            return width == 1
        case ops.OneHot(), [x]:
            return x == 1
        case ops.Pick(), [_, index]:
            return width == index == 1
        case ops.Slice(start), [x]:
            return is_whole(start, 0, x - width)
        case ops.Join(), _:
            return sum(widths) == width
        case ops.Gather(indices), [x]:
            return len(indices) == width and _are_below(indices, x)
        case ops.ScatterAdd(indices), [x]:
            return len(indices) == x and _are_below(indices, width)
        case (ops.Named() | ops.Custom(None), [x]) | (ops.Custom(), [x, _, *_]):
            return x == width
    return False
