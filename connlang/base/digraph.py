"""The little that checking and scheduling need of a directed graph.

networkx has all of it, but importing that would take a seventh of the time in which a command starts.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    import networkx as nx

T = TypeVar("T", bound=Hashable)


class Digraph(Generic[T]):
    """Nodes in some order, and edges between them, each a pair of a source and a target."""

    def __init__(self, nodes: Iterable[T], edges: Iterable[tuple[T, T]]) -> None:
        self.successors: dict[T, list[T]] = {node: [] for node in nodes}
        for source, target in edges:
            self.add_edge(source, target)

    @property
    def nodes(self) -> list[T]:
        return list(self.successors)

    @property
    def edges(self) -> list[tuple[T, T]]:
        return [(source, target) for source, targets in self.successors.items() for target in targets]

    def add_edge(self, source: T, target: T) -> None:
        if target not in self.successors[source]:
            self.successors[source].append(target)

    def reversed(self) -> Digraph[T]:
        return Digraph(self.nodes, ((target, source) for source, target in self.edges))

    def reached_from(self, start: Iterable[T]) -> set[T]:
        """Returns the nodes of `start`, and all that a path leads to from them."""
        found = set(start)
        waiting = list(found)
        while waiting:
            new = set(self.successors[waiting.pop()]) - found
            found |= new
            waiting += new
        return found

    def in_order(self) -> list[T]:
        """Returns the nodes, each after its sources and otherwise in their own order (Kahn 1962).

        Those on a cycle, or after one, are left out.
        """
        nodes, sources_left = self.nodes, Counter(target for _, target in self.edges)
        place = {node: index for index, node in enumerate(nodes)}
        order, ready = [], [place[node] for node in nodes if not sources_left[node]]
        while ready:
            order.append(node := nodes[heapq.heappop(ready)])
            for target in self.successors[node]:
                sources_left[target] -= 1
                if not sources_left[target]:
                    heapq.heappush(ready, place[target])
        return order

    def behind_cycles(self) -> set[T]:
        """Returns the nodes that are on a cycle, or after one."""
        return set(self.nodes) - set(self.in_order())

    def cycle(self) -> list[tuple[T, T]]:
        """Returns the edges of one cycle. There must be one."""
        import networkx as nx

        return [(edge[0], edge[1]) for edge in nx.find_cycle(self.as_networkx())]

    def as_networkx(self) -> nx.DiGraph[T]:
        import networkx as nx

        graph: nx.DiGraph[T] = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from(self.edges)
        return graph
