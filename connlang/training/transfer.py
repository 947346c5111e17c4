"""Carries weights from one network to another, by the names of links and the labels of units."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations

import numpy as np

from connlang.base.errors import Mistake, counted
from connlang.ir.arrays import Indices, Reals
from connlang.ir.graph import Weights
from connlang.ir.state import State
from connlang.model.network.graph import LayerGraph
from connlang.model.network.lowering import LoweredNetwork

Labels = tuple[Hashable, ...]


def unit_labels(graph: LayerGraph, name: str) -> Labels:
    """Returns what each unit of a layer stands for. A copy's units stand for what its source's do."""
    layer = graph.layers[name]
    if layer.source is None:
        return _numbered_repeats(graph.labels(name))
    labels = unit_labels(graph, layer.source)
    if layer.size == len(labels):
        return labels
    return labels + tuple(map(frozenset, combinations(labels, 2)))  # a product has no first and second


def _numbered_repeats(labels: Sequence[str]) -> Labels:
    """Returns the labels, with the second unit of a column that is read twice as (label, 2)."""
    if len(set(labels)) == len(labels):
        return tuple(labels)
    counts, found = Counter[str](), list[Hashable]()
    for label in labels:
        counts[label] += 1
        found.append(label if counts[label] == 1 else (label, counts[label]))
    return tuple(found)


def axis_labels(graph: LayerGraph, weights: Weights) -> tuple[Labels, ...]:
    """The labels along each axis of a link's array. A one-to-one weight goes by the unit that it feeds."""
    is_gated = bool(graph.layers[weights.layer].options.gates)
    columns = (
        _numbered_repeats(graph.net_labels(weights.layer)) if is_gated else unit_labels(graph, weights.layer)
    )
    if (sender := graph.sender(weights)) and len(weights.shape) == 2:
        return unit_labels(graph, sender), columns
    return tuple(columns if size == len(columns) else tuple(range(size)) for size in weights.shape)


def shared_units(old: Labels, new: Labels) -> tuple[Indices, Indices]:
    """The places in each of the labels that both have, in the order of `new`."""
    place = {label: index for index, label in enumerate(old)}
    pairs = [(place[label], index) for index, label in enumerate(new) if label in place]
    in_old, in_new = np.array(pairs, np.int64).reshape(-1, 2).T
    return in_old, in_new


class Transfer:
    """Which weights of an old network a new one takes. Fixed links and omitted units take none."""

    def __init__(self, old: LoweredNetwork, new: LoweredNetwork) -> None:
        self._places: dict[str, tuple[tuple[Indices, ...], tuple[Indices, ...]]] = {}
        self._shapes = {weights.name: weights.shape for weights in new.weights}
        held = {weights.name: weights for weights in old.weights}
        self.taken = {weights.name: 0 for weights in new.weights if weights.learned}
        for weights in new.weights:
            if weights.learned and weights.name in held:
                self._match(old.graph, held[weights.name], new.graph, weights)
        left = {name: old.learned_weights(name) - self.taken.get(name, 0) for name in held}
        self.unused = {name: count for name, count in left.items() if count > 0}

    def _match(self, old_graph: LayerGraph, old: Weights, new_graph: LayerGraph, new: Weights) -> None:
        if len(old.shape) != len(new.shape):
            raise Mistake(f"`{new.name}` is one-to-one in only one of the two networks")
        _require_same_blocks(old_graph, new_graph, new)
        axes = list(map(shared_units, axis_labels(old_graph, old), axis_labels(new_graph, new)))
        in_old, in_new = axes[0]
        present = ~np.isin(in_old, old.omitted) & ~np.isin(in_new, new.omitted)
        axes[0] = in_old[present], in_new[present]
        sources, targets = zip(*axes, strict=True)
        self._places[new.name] = np.ix_(*sources), np.ix_(*targets)
        self.taken[new.name] = int(np.prod([len(each) for each in targets]))

    def weights(self, old: State) -> dict[str, Reals]:
        """Arrays in the new network's shapes, with NaN for each weight that is not taken."""
        arrays = {}
        for name, (source, target) in self._places.items():
            arrays[name] = np.full(self._shapes[name], np.nan, old.weights.dtype)
            arrays[name][target] = old.view(name)[source]
        return arrays


def _require_same_blocks(old: LayerGraph, new: LayerGraph, weights: Weights) -> None:
    """Refuses a transformer whose size or heads differ, since its weights would then mean something else."""
    name = weights.layer
    if name in old.transformers and name in new.transformers:
        shapes = [(each.layers[name].size, each.transformers[name].heads) for each in (old, new)]
        if shapes[0] != shapes[1]:
            had, has = (f"{counted(size, 'unit')} and {counted(heads, 'head')}" for size, heads in shapes)
            raise Mistake(
                f"the transformer `{name}` had {had}, so it cannot give its weights to one with {has}"
            )


def give(arrays: dict[str, Reals], state: State) -> None:
    """Puts the weights of `Transfer.weights` into the new network."""
    for name, array in arrays.items():
        np.copyto(state.view(name), array, where=~np.isnan(array))
