"""A network's layers, links and targets, once they are checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_

import networkx as nx

from connlang.base.errors import Span
from connlang.ir.graph import Weights
from connlang.model.data.fields import Needs
from connlang.model.data.settling import Settle
from connlang.model.network.activations import ActivationFunction
from connlang.model.network.input_kinds import HeardWord, PreviousWord, Probe, ThisWord
from connlang.model.network.layer_options import Computing, LayerOptions, UnitLabels, numbered_units
from connlang.model.network.link_options import BindOptions, Defaults, LinkOptions
from connlang.model.network.target_options import ColumnsTarget, CopyTarget, TargetOptions
from connlang.model.network.transformer import Transformer
from connlang.model.network.wired.pool import Matches, Pool
from connlang.model.network.wired.rules import Interactive
from connlang.model.option_types import Rate

_WORD = "the word"  # no layer can be called so


@dataclass(frozen=True)
class Layer:
    """A layer, checked."""

    name: str
    options: LayerOptions
    units: UnitLabels
    span: Span

    @property
    def kind(self) -> str:
        return self.options.kind

    @property
    def size(self) -> int:
        return len(self.units.labels)

    @property
    def activation(self) -> ActivationFunction:
        """The activation function of a layer with weighted input, as every layer with a target is."""
        assert isinstance(self.options, Computing)
        return self.options.activation

    @property
    def is_input(self) -> bool:
        return not self.options.computes and not self.sources

    @property
    def is_wired(self) -> bool:
        """Whether it is a hand-wired layer, and not the input to one."""
        return isinstance(self.options, Interactive)

    @property
    def integrates(self) -> bool:
        return isinstance(self.options, Computing) and self.options.integrate != "none"

    @property
    def sources(self) -> tuple[str, ...]:
        """The layers that this one is made from, such as a context's hidden layer."""
        return tuple(source.name for source in self.options.sources)

    @property
    def source(self) -> str | None:
        """The layer that this one is made from, if there is just one."""
        return self.sources[0] if len(self.sources) == 1 else None

    @property
    def net_size(self) -> int:
        return self.size * max(1, len(self.options.gates))


@dataclass(frozen=True)
class Link:
    """A link or a bind. `omitted` are numbers of source units. One that is hand-wired has `matches`."""

    source: str
    target: str
    options: LinkOptions | BindOptions
    omitted: tuple[int, ...] = ()
    matches: Matches | None = None

    @property
    def name(self) -> str:
        return f"{self.source}->{self.target}"

    @property
    def is_bind(self) -> bool:
        return isinstance(self.options, BindOptions)

    @property
    def delay(self) -> int:
        return self.options.delay if isinstance(self.options, LinkOptions) else 0

    @property
    def is_one_to_one(self) -> bool:
        return isinstance(self.options, LinkOptions) and self.options.one_to_one

    @property
    def is_fixed(self) -> bool:
        return isinstance(self.options, LinkOptions) and self.options.fixed is not None

    @property
    def strengths(self) -> dict[str, float]:
        """Its `match` and `mismatch`, if it is wired by those."""
        return self.options.strengths if isinstance(self.options, LinkOptions) else {}

    @property
    def whole(self) -> str:
        """The layer whose units have the other's as their parts."""
        return self.source if self.matches and self.matches.is_downward else self.target

    @property
    def rate(self) -> Rate | None:
        """The link's own learning rate, if it has one."""
        return self.options.rate if isinstance(self.options, LinkOptions) else None


@dataclass(frozen=True)
class Target:
    """A layer's target, checked, with the name of its loss function and any `labels` that it gives."""

    layer: str
    options: TargetOptions
    loss: str
    labels: tuple[str, ...] | None = None

    @property
    def source(self) -> str | None:
        return self.options.layer.name if isinstance(self.options, CopyTarget) else None

    @property
    def is_delayed(self) -> bool:
        """Whether the target is another layer's value at the last tick."""
        return isinstance(self.options, CopyTarget) and self.options.delay > 0


@dataclass(frozen=True)
class LayerGraph:
    """A network's layers, links and targets. `layers` are in their order of computation."""

    layers: Mapping[str, Layer]
    links: tuple[Link, ...]
    targets: Mapping[str, Target]
    defaults: Defaults
    settle: Settle | None = None

    @cached_property
    def flow(self) -> nx.DiGraph[str]:
        """The graph of which layer feeds which within one tick."""
        flow: nx.DiGraph[str] = nx.DiGraph()
        flow.add_nodes_from(self.layers)
        flow.add_edges_from((link.source, link.target) for link in self.links if not link.delay)
        for name, layer in self.layers.items():
            flow.add_edges_from((source, name) for source in layer.sources if layer.options.same_tick)
        return flow

    @cached_property
    def wired(self) -> dict[str, Pool]:
        """The pool of each hand-wired layer."""
        pools = {name: layer.units.pool for name, layer in self.layers.items() if layer.is_wired}
        return {name: pool for name, pool in pools.items() if pool}

    @property
    def needs(self) -> Needs:
        parts: tuple[Layer | Target, ...] = (*self.layers.values(), *self.targets.values())
        return reduce(or_, (part.options.needs for part in parts), Needs())

    @cached_property
    def probe(self) -> Probe | None:
        kinds = (layer.options for layer in self.layers.values())
        return next((each for each in kinds if isinstance(each, Probe)), None)

    @cached_property
    def asked(self) -> frozenset[str]:
        """The layers that run once for each question: the probe, and all that it feeds."""
        probes = [name for name, layer in self.layers.items() if isinstance(layer.options, Probe)]
        return frozenset(probes).union(*(nx.descendants(self.flow, name) for name in probes))

    @cached_property
    def recordable(self) -> Mapping[str, Layer]:
        """The values that a test can record: each layer, after its inner values such as `hidden.cell`."""
        found = {}
        for name, layer in self.layers.items():
            for inner, size in layer.options.inner_sizes(layer.size).items():
                units = layer.units if size == layer.size else numbered_units(size)
                found[f"{name}.{inner}"] = replace(layer, name=f"{name}.{inner}", units=units)
            found[name] = layer
        return found

    @cached_property
    def transformers(self) -> dict[str, Transformer]:
        kinds = {name: layer.options for name, layer in self.layers.items()}
        return {name: kind for name, kind in kinds.items() if isinstance(kind, Transformer)}

    @cached_property
    def heads(self) -> tuple[str, ...]:
        """The names of all heads of attention, such as `hidden.block1.head2`."""
        return tuple(
            f"{name}.{head}"
            for name, kind in self.transformers.items()
            for block in kind.block_names
            for head in kind.head_names(block)
        )

    def words_behind(self, name: str) -> int:
        """Return how many ticks after its own a word first reaches a layer or an inner value.

        That is 0 in a listener, 1 in a network that predicts, and one more behind a `copy`.
        """
        routes: nx.DiGraph[str] = nx.DiGraph()
        routes.add_weighted_edges_from((link.source, link.target, link.delay) for link in self.links)
        for each, layer in self.layers.items():
            routes.add_weighted_edges_from((s, each, int(not layer.options.same_tick)) for s in layer.sources)
            if isinstance(layer.options, ThisWord | PreviousWord | HeardWord):
                routes.add_edge(_WORD, each, weight=int(not isinstance(layer.options, ThisWord)))
        if _WORD not in routes:
            return 0
        delays = nx.single_source_dijkstra_path_length(routes, _WORD)
        return int(delays.get(name.partition(".")[0], min(delays[each] for each in routes[_WORD])))

    def is_recurrence(self, link: Link) -> bool:
        """Return whether the link is a gated layer's link to itself."""
        return link.source == link.target and bool(self.layers[link.target].options.gates)

    def net_labels(self, name: str) -> tuple[str, ...]:
        """Return the labels of the units that links end at. A gated layer has `i.1`, `f.1` and so on."""
        labels, blocks = self.labels(name), self.layers[name].options.gates
        return tuple(f"{block}.{label}" for block in blocks for label in labels) or labels

    def sender(self, weights: Weights) -> str | None:
        """Return the layer at which the weights' link begins, or None if their own layer owns them."""
        return next((link.source for link in self.links if link.name == weights.name), None)

    def weight_labels(self, weights: Weights) -> list[tuple[str, ...]]:
        """Return the labels along each axis of the weights. An axis that is no layer's has numbers."""
        if wired := [link for link in self.links if link.name == weights.name and link.strengths]:
            return [tuple(wired[0].strengths)]
        own, sender = self.net_labels(weights.layer), self.sender(weights)
        if sender and len(weights.shape) == 2:
            return [self.labels(sender), own]
        return [own if size == len(own) else numbered_units(size).labels for size in weights.shape]

    def labels(self, name: str) -> tuple[str, ...]:
        """Return the labels of a layer's units. Plain numbered units take those of their target."""
        layer, target = self.recordable[name], self.targets.get(name)
        if target and isinstance(target.options, ColumnsTarget) and layer.units.inventory is None:
            return target.options.names
        return target.labels if target and target.labels else layer.units.labels
