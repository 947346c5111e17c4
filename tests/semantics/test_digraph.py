"""`Digraph` beside networkx."""

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from connlang.base.digraph import Digraph

NODES = st.permutations(range(7))
EDGES = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=10)


def theirs(nodes, edges):
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(nodes)
    return graph


@given(NODES, EDGES)
def test_the_order_is_that_of_the_nodes_wherever_the_edges_leave_it_free(nodes, edges):
    edges = [(source, target) for source, target in edges if source < target]
    wanted = nx.lexicographical_topological_sort(theirs(nodes, edges), key=nodes.index)
    assert Digraph(nodes, edges).in_order() == list(wanted)


@given(NODES, EDGES)
def test_paths_and_cycles(nodes, edges):
    ours, graph = Digraph(nodes, edges), theirs(nodes, edges)
    assert ours.reached_from([0]) == {0, *nx.descendants(graph, 0)}
    assert ours.reversed().reached_from([0]) == {0, *nx.ancestors(graph, 0)}
    assert ours.behind_cycles() == ours.reached_from(
        node for cycle in nx.simple_cycles(graph) for node in cycle
    )
