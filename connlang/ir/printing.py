"""Graphs and programs as text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from connlang.ir import ops
from connlang.ir.graph import Graph
from connlang.ir.program import Program

_INFIX = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "less": "<"}
_STAGES = "once a trial", "all ticks at once", "tick by tick", "all ticks at once, after the loop"
_MOST_LISTED = 6


def graph_text(graph: Graph) -> str:
    """The fields and weights, a line for each node, and the gradients."""
    printer = _Printer(graph)
    shown = (n for n, node in enumerate(graph.nodes) if not isinstance(node.op, ops.Const))
    return "\n".join([*printer.declarations(), *printer.lines(shown), *printer.gradients()])


def program_text(program: Program) -> str:
    """The steps in their order. A bar joins the nodes that share a loop over units."""
    printer, lines = _Printer(program.graph), []
    passes = {"forward": program.forward, "backward": program.backward, "measuring": program.measuring}
    for name, stages in passes.items():
        for title, steps in zip(_STAGES, stages, strict=True):
            if steps:
                lines.append(f"{name}, {title}:")
            for step in steps:
                first, *others = printer.lines(step)
                lines += [f"  - {first}", *(f"  | {line}" for line in others)]
    return "\n".join([*lines, *printer.gradients()])


def _listed(numbers: tuple[float, ...]) -> str:
    shown = ", ".join(f"{number:g}" for number in numbers[:_MOST_LISTED])
    return f"[{shown}, ...]" if len(numbers) > _MOST_LISTED else f"[{shown}]"


class _Printer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.names = defaultdict(list)
        for name, number in graph.names:
            self.names[number].append(name)

    def declarations(self) -> Iterator[str]:
        for field in self.graph.fields:
            yield f"field {field.name}: {field.kind} {list(field.shape)} for each {field.per}"
        for weights in self.graph.weights:
            yield f"weights {weights.name}: {list(weights.shape)}"
        if self.graph.feedback and self.graph.output:
            yield f"feedback from {self.graph.output} to {self.graph.feedback.field}"

    def lines(self, numbers: Iterable[int]) -> Iterator[str]:
        for number in numbers:
            node = self.graph.nodes[number]
            if isinstance(node.op, ops.Param):
                continue
            line = f"%{number}[{node.width}] = {self._operation(node)}"
            yield f"{line:<48} # {', '.join(self.names[number])}" if number in self.names else line

    def gradients(self) -> Iterator[str]:
        for name, x, d, by_index in self.graph.gradients:
            factor = (
                "" if x is None else f"one_hot({self._operand(x)})' " if by_index else f"{self._operand(x)}' "
            )
            yield f"gradient of {name} += {factor}{self._operand(d)}"

    def _operand(self, number: int) -> str:
        match self.graph.nodes[number].op:
            case ops.Const(value):
                return f"{value:g}"
            case ops.Param(name):
                return f"`{name}`"
        return f"%{number}"

    def _operation(self, node: ops.GraphNode) -> str:
        xs = [self._operand(number) for number in node.inputs]
        match op := node.op:
            case ops.Map(function) if function in _INFIX:
                return f"{xs[0]} {_INFIX[function]} {xs[1]}"
            case ops.Map(function) | ops.Reduce(function):
                return f"{function}({', '.join(xs)})"
            case ops.MatMul(name, transposed):
                return f"{xs[0]} @ `{name}`'" if transposed else f"{xs[0]} @ `{name}`"
            case ops.Lookup(name):
                return f"`{name}`[{xs[0]}]"
            case ops.Pick():
                return f"{xs[0]}[{xs[1]}]"
            case ops.Bind(field, scale, transposed):
                return f"{scale:g} * {xs[0]} @ {field}'" if transposed else f"{scale:g} * {xs[0]} @ {field}"
            case ops.Attend(recency, window) | ops.AttendError(ops.Attend(recency, window)):
                title = "attend" if isinstance(op, ops.Attend) else "attend_error"
                return f"{title}({', '.join(xs)}, recency={_listed(recency)}, window={window or 'all'})"
            case ops.Named():
                return xs[0]
            case ops.Custom(None):
                return f"{xs[0]}, with no gradient"
            case ops.Custom(rule) if rule:
                return f"{xs[0]}, giving {xs[1]} {rule.__name__.lstrip('_')}({', '.join(['g', *xs[2:]])})"
        settings = [_listed(each) if isinstance(each, tuple) else str(each) for each in vars(op).values()]
        title = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in type(op).__name__)
        return f"{title[1:]}({', '.join([*xs, *settings])})"
