"""What can be told from a graph that makes it faster to run, and changes no result but by rounding."""

from __future__ import annotations

from connlang.ir import ops
from connlang.ir.graph import Graph

_FEWEST_SPARSE = 12  # with fewer units than this, finding the active ones costs more than it saves


def steady_nodes(graph: Graph, weights_change: bool) -> frozenset[int]:
    """Return the nodes that are the same at every tick of a trial, whose weights may change or not."""
    steady: set[int] = set()
    for number, (op, inputs, _) in enumerate(graph.nodes):
        match op:
            case ops.Input(field):
                varies = graph.field[field].per == "tick"
            case ops.Flag(fact):
                varies = fact != "producing"
            case ops.Param() | ops.MatMul() | ops.Lookup():
                varies = weights_change
            case ops.Position() | ops.Attend() | ops.AttendError():
                varies = True
            case _:
                varies = isinstance(op, ops.Previous | ops.Draws | ops.Delay | ops.Advance)
        if not varies and steady.issuperset(inputs):
            steady.add(number)
    return frozenset(steady)


def sparse_nodes(graph: Graph) -> set[int]:
    """Return the nodes in which most units are usually 0: words, messages, winners, and their sums."""
    sparse = {number for number, node in enumerate(graph.nodes) if node.width >= _FEWEST_SPARSE}
    while dense := {number for number in sparse if not _is_sparse(graph, number, sparse)}:
        sparse -= dense
    return sparse


def _is_sparse(graph: Graph, number: int, sparse: set[int]) -> bool:
    sources = graph.sources(number)
    found = [each in sparse for each in sources]
    match graph.nodes[number].op:
        case ops.OneHot():
            return True
        case ops.Input(field):
            return graph.field[field].kind != "dense"
        case ops.Map("multiply"):
            return any(found)
        case ops.Map("where") if graph.nodes[sources[0]].width == 1:
            return any(found)  # the other choice is taken to be rare, as a reset is
        case ops.Map("where"):
            return found[0] and graph.nodes[sources[2]].op == ops.Const(0)
        case ops.Map("add" | "subtract") | ops.Delay():
            return all(found)
    return False


def work_per_tick(graph: Graph) -> int:
    """Return roughly the most multiplications of a tick: forward, backward and with an update."""
    weights = sum((1, *each.shape)[-2] * (each.shape[-1] + 16) for each in graph.weights)
    spreads = (node.op.connections for node in graph.nodes if isinstance(node.op, ops.Spread))
    weights += sum(len(each) * each.receiving.copies for each in spreads)
    return 4 * weights + 4 * sum(node.width + 16 for node in graph.nodes)
