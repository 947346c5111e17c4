"""Puts nodes in their order of computation: which must go tick by tick, and which share a loop over units."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import networkx as nx

from connlang.ir import ops
from connlang.ir.graph import Graph, closure

Step = tuple[int, ...]  # one node or, fused, several that go unit by unit


class Stages(NamedTuple):
    """A pass over a trial, in four parts. Only the `loop` must go tick by tick.

    What is computed `once` is the same at every tick. What comes `before` the loop waits for no other tick,
    and no other tick waits for what comes `after`, so each step of those can do all ticks in one go.
    """

    once: tuple[Step, ...]
    before: tuple[Step, ...]
    loop: tuple[Step, ...]
    after: tuple[Step, ...]


def schedule(graph: Graph, numbers: Collection[int], steady: Collection[int], truncated: bool) -> Stages:
    """Return these nodes as the steps of one pass, in their order of computation.

    If error is `truncated`, the loop holds every `Advance`, since each one counts towards the limit.
    """
    flow: nx.DiGraph[int] = nx.DiGraph()
    flow.add_nodes_from(sorted(n for n in numbers if not isinstance(graph.nodes[n].op, ops.Leaf)))
    flow.add_edges_from([(source, n) for n in flow for source in graph.sources(n) if source in flow])
    cyclic = {n for part in nx.strongly_connected_components(flow) if len(part) > 1 for n in part}
    cyclic |= set(nx.nodes_with_selfloops(flow))
    if truncated:
        cyclic |= {n for n in flow if isinstance(graph.nodes[n].op, ops.Advance)}
    waiting = closure(cyclic, flow.successors)
    loop = waiting & closure(cyclic, flow.predecessors)
    # Within the loop, the other tick has been computed already.
    across_time = [n for n in loop if isinstance(graph.nodes[n].op, ops.Delay | ops.Advance)]
    flow.remove_edges_from(list(flow.in_edges(across_time)))
    parts = set(steady), set(flow) - waiting - set(steady), loop, waiting - loop
    for part in parts:
        _put_picks_first(graph, flow, part)
    order = list(nx.lexicographical_topological_sort(flow))
    return Stages(*(_fused(graph, flow, [n for n in order if n in part]) for part in parts))


def _put_picks_first(graph: Graph, flow: nx.DiGraph[int], part: set[int]) -> None:
    """Put each `Pick` before the maps that read the same row, so that they can overwrite it.

    It comes after the row's sums, so that those can share the loop that makes the row.
    """
    for pick in sorted(n for n in part if n in flow and isinstance(graph.nodes[n].op, ops.Pick)):
        row = graph.nodes[pick].inputs[0]
        for reader in sorted(n for n in part if row in graph.nodes[n].inputs):
            earlier, later = (pick, reader) if isinstance(graph.nodes[reader].op, ops.Map) else (reader, pick)
            if not nx.has_path(flow, later, earlier):
                flow.add_edge(earlier, later)


def loop_width(graph: Graph, number: int) -> int | None:
    """The units of the loop that computes a node, if it goes unit by unit and so can share that loop."""
    op, inputs, width = graph.nodes[number]
    match op:
        case ops.Map() | ops.OneHot() | ops.Slice() | ops.Delay() | ops.Advance():
            return width
        case ops.Previous() | ops.Flag() | ops.Position():
            return 1
        case ops.Input(field) if graph.field[field].kind == "index":
            return 1
        case ops.Reduce():
            return graph.nodes[inputs[0]].width
    return None


def _can_fuse(graph: Graph, source: int, reader: int) -> bool:
    """Whether the reader can take each unit as soon as the source has made it."""
    return (
        isinstance(graph.nodes[reader].op, ops.Map | ops.Reduce)
        and not isinstance(graph.nodes[source].op, ops.Reduce)
        and loop_width(graph, source) == loop_width(graph, reader)
    )


def _fused(graph: Graph, flow: nx.DiGraph[int], order: list[int]) -> tuple[Step, ...]:
    """Group the nodes into steps. Each comes as late as it can, and so in the loop of its first reader."""
    steps_left: dict[int, int] = {}
    for number in reversed(order):
        readers = [reader for reader in flow.successors(number) if reader in steps_left]
        steps_left[number] = max(
            (steps_left[reader] + (0 if _can_fuse(graph, number, reader) else 1) for reader in readers),
            default=0,
        )
    steps = defaultdict(list)
    for number in sorted(order, key=lambda number: -steps_left[number]):
        width = loop_width(graph, number)
        steps[steps_left[number], width, number if width is None else None].append(number)
    return tuple(map(tuple, steps.values()))
