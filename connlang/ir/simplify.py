"""Passes from graph to graph that leave less to compute."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from connlang.ir import ops
from connlang.ir.analyse import sparse_nodes
from connlang.ir.builder import Builder, Value
from connlang.ir.graph import Gradient, Graph, closure

Rule = Callable[[ops.GraphNode, list[Value]], Value | None]


def _copy(graph: Graph, builder: Builder, numbers: Iterable[int], rule: Rule) -> dict[int, Value]:
    """Adds those nodes to the builder, each as it is or as the rule makes it from its new inputs."""
    values: dict[int, Value] = {}
    for number in numbers:
        node = graph.nodes[number]
        inputs = [values[each] for each in node.inputs]
        new = rule(node, inputs)
        values[number] = builder.add(node.op, inputs, node.width) if new is None else new
    builder.names = {name: values[number].number for name, number in graph.names if number in values}
    builder.gradients = [
        term._replace(x=None if term.x is None else values[term.x].number, d=values[term.d].number)
        for term in graph.gradients
    ]
    return values


def without_message(graph: Graph) -> Graph:
    """The graph for trials that have no message, in which much is constant and much gets no error."""
    builder = Builder(graph)

    def rule(node: ops.GraphNode, inputs: list[Value]) -> Value | None:
        is_absent = isinstance(node.op, ops.Input | ops.Bind) and graph.field[node.op.field].in_message
        return builder.const(0, node.width) if is_absent else None

    _copy(graph, builder, range(len(graph.nodes)), rule)
    return builder.graph()


def pruned(graph: Graph, names: Collection[str]) -> Graph:
    """Return the graph with only what the named values and the gradients need, and no `Named` or `Custom`."""

    def needs(number: int) -> tuple[int, ...]:
        op, inputs, _ = graph.nodes[number]
        return inputs[:1] if isinstance(op, ops.Custom) else graph.sources(number)

    roots = [graph.named[name] for name in names]
    roots += [number for term in graph.gradients for number in (term.x, term.d) if number is not None]
    needed = sorted(closure(roots, needs))
    nodes = tuple(
        node._replace(inputs=node.inputs[:1]) if isinstance(node.op, ops.Custom) else node
        for node in graph.nodes
    )
    kept = {*names}
    kept |= {op.source for number in needed if isinstance(op := nodes[number].op, ops.Delay | ops.Advance)}
    builder = Builder(graph)
    _copy(
        replace(graph, nodes=nodes, names=tuple(each for each in graph.names if each[0] in kept)),
        builder,
        needed,
        lambda node, inputs: inputs[0] if isinstance(node.op, ops.Named | ops.Custom) else None,
    )
    return builder.graph()


def simplify(graph: Graph, names: Collection[str]) -> Graph:
    """The graph as an executor runs it. Pruning folds constants, and so leaves more to prune."""
    return pruned(_with_operands_chosen(pruned(pruned(graph, names), names)), names)


def _with_operands_chosen(graph: Graph) -> Graph:
    """Return the graph with the cheapest form of each product: a look-up for a one-hot vector, or `Sparse`.

    Only a `Map` reads a leaf, so every other operand, and every named value, has a place of its own.
    """
    builder, sparse = Builder(graph), sparse_nodes(graph)

    def placed(x: Value) -> Value:
        return x.apply(ops.Map("copy")) if isinstance(x.op, ops.Leaf) else x

    def factor(x: Value, was: int) -> tuple[Value, bool]:
        """Return the operand that stands for x in x W, and whether it is an index."""
        if (index := x.hot_index) is not None:
            return index, True
        return (x.apply(ops.Sparse()) if was in sparse else placed(x)), False

    def rule(node: ops.GraphNode, inputs: list[Value]) -> Value | None:
        if isinstance(node.op, ops.MatMul) and not node.op.transposed:
            x, is_index = factor(inputs[0], node.inputs[0])
            return x.apply(ops.Lookup(node.op.weights) if is_index else node.op, node.width)
        if isinstance(node.op, ops.Map):
            return None
        return builder.add(node.op, [placed(x) for x in inputs], node.width)

    values = _copy(graph, builder, range(len(graph.nodes)), rule)
    builder.names = {name: placed(values[number]).number for name, number in graph.names}
    builder.gradients = []
    for name, x, d, _ in graph.gradients:
        if values[d].constant == 0 or (x is not None and values[x].constant == 0):
            continue
        operand, is_index = (None, False) if x is None else factor(values[x], x)
        number = None if operand is None else operand.number
        builder.gradients.append(Gradient(name, number, placed(values[d]).number, is_index))
    return builder.graph()
