"""What a network's wiring says of its layers: their depth, their pathways, and which is the hidden one."""

from __future__ import annotations

from dataclasses import dataclass

import networkx as nx

from connlang.model.network.graph import LayerGraph
from connlang.model.network.lowering import LoweredNetwork

MEANING, SEQUENCING = "meaning pathway", "sequencing pathway"


@dataclass(frozen=True)
class Pathways:
    """The pathway of each layer and of each pair of layers that belongs to just one."""

    layers: dict[str, str]
    arrows: dict[tuple[str, str], str]


def depths(graph: LayerGraph) -> dict[str, int]:
    """Returns each layer's row in the diagram.

    Each layer lies above all that feed it, and one that nothing feeds lies just below its first reader.
    Layers that settle read one another's last tick. Of those, the one further from the input lies above.
    """
    flow, depth = graph.flow.copy(), dict[str, int]()
    if graph.settle:
        wiring = nx.DiGraph([*flow.edges, *((link.source, link.target) for link in graph.links)])
        inputs = [
            name for name in wiring if graph.layers[name].is_input or graph.layers[name].options.needs.stimuli
        ]
        distance = {name: far for far, names in enumerate(nx.bfs_layers(wiring, inputs)) for name in names}
        for source, target in wiring.edges:
            if distance.get(source, 0) < distance.get(target, 0) and not nx.has_path(flow, target, source):
                flow.add_edge(source, target)
    for name in nx.topological_sort(flow):
        depth[name] = max((depth[source] + 1 for source in flow.predecessors(name)), default=0)
    for name in graph.layers:
        if not flow.in_degree(name):
            depth[name] = min((depth[reader] - 1 for reader in flow.successors(name)), default=0)
    return {name: depth[name] for name in graph.layers}


def pathways(network: LoweredNetwork) -> Pathways:
    """Returns the layers of each pathway.

    Meaning passes through the binds; sequencing goes from word to word around them.
    """
    graph, output, flow = network.graph, network.output, network.graph.flow
    bound = {name for link in graph.links if link.is_bind for name in (link.source, link.target)}
    if not bound or output is None or output in bound:
        return Pathways({}, {})
    ears = {
        name for name, layer in graph.layers.items() if layer.units.inventory == "words" and layer.is_input
    }
    meaning = bound | {name for name, layer in graph.layers.items() if layer.source in bound}
    around = flow.subgraph(set(flow) - meaning)
    heard = ears.union(*(nx.descendants(around, ear) for ear in ears))
    route = heard & (nx.ancestors(around, output) | {output})
    if not route:
        return Pathways({}, {})
    route |= {name for name, layer in graph.layers.items() if layer.source in route}
    shared = ears | {output} | {other for name in meaning for other in nx.all_neighbors(flow, name)}
    trunk = set(flow).intersection(*(nx.ancestors(flow, name) for name in bound))
    arrows = {pair: SEQUENCING for pair in flow.edges if set(pair) <= route and pair[1] not in trunk}
    arrows |= {pair: MEANING for pair in flow.edges if set(pair) & meaning}
    return Pathways(dict.fromkeys(route - shared, SEQUENCING) | dict.fromkeys(meaning, MEANING), arrows)


def hidden_layer(graph: LayerGraph) -> str | None:
    """Returns the inner layer with a memory of itself, or else the largest one of plain numbered units."""
    remembered = {
        graph.layers[link.source].source or (link.source if link.delay else None)
        for link in graph.links
        if link.target in (link.source, graph.layers[link.source].source)
    }
    inner = [
        layer
        for layer in graph.layers.values()
        if (layer.options.computes or layer.options.same_tick) and layer.name not in graph.targets
    ]
    best = max(inner, key=lambda k: (k.name in remembered, not k.units.inventory, k.size), default=None)
    return best.name if best else None
