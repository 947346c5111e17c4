"""Lowers checked layers to the IR, and notes beside it what the IR leaves out: ranges, rates and noise."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from connlang.base import limits
from connlang.base.errors import Diagnostics, Mistake
from connlang.ir import ops
from connlang.ir.autodiff import reached_by_error
from connlang.ir.builder import Builder, Value
from connlang.ir.graph import Graph, Weights
from connlang.model.data.fields import BINDINGS, EVENTS, WORD, Fields
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.activations import winner
from connlang.model.network.graph import Layer, LayerGraph, Link, Target
from connlang.model.network.layer_kinds import ColumnsLayer, Computing, Gated
from connlang.model.network.link_options import BindOptions
from connlang.model.network.losses import Columns, Copied, Loss, NextWord, loss_value
from connlang.model.network.target_options import ColumnsTarget, CopyTarget, NextWordTarget
from connlang.model.network.wiring import Wiring, coded, net_name, output_name, state_name
from connlang.model.option_types import Init, Normal, Schedule, Uniform


class Initialiser(NamedTuple):
    """How weights begin: within ±spread, with that deviation, or all at that value.

    `added` is then added to them: one number, or one for each receiving unit.
    """

    distribution: Literal["uniform", "normal", "fixed"]
    spread: float
    added: tuple[float, ...] | float = 0.0


class NoiseSpec(NamedTuple):
    """A stretch of a tick's random draws: noise of this deviation, or dropout of this share."""

    kind: Literal["noise", "dropout"]
    place: int
    size: int
    amount: float


@dataclass(frozen=True, eq=False)
class LoweredNetwork:
    """A network's layers, their IR, and what the IR leaves out.

    `biases` has the name of each learned bias, or else its number. `masks` has the place in a tick's draws of
    each layer that a lesion can silence.
    """

    graph: LayerGraph
    vocabulary: Vocabulary
    ir: Graph
    losses: tuple[Loss, ...]
    starts: Mapping[str, Initialiser]
    rates: Mapping[str, Schedule]
    biases: Mapping[str, str | float]
    noise_specs: tuple[NoiseSpec, ...]
    masks: Mapping[str, slice]

    @property
    def weights(self) -> tuple[Weights, ...]:
        return self.ir.weights

    @property
    def output(self) -> str | None:
        """The layer whose largest unit is the network's own word."""
        return self.ir.output

    @property
    def words(self) -> int:
        return len(self.vocabulary.units.words)

    @property
    def hears_words(self) -> bool:
        return WORD in self.ir.field

    @property
    def takes_bindings(self) -> bool:
        return BINDINGS in self.ir.field

    @property
    def takes_events(self) -> bool:
        return EVENTS in self.ir.field

    @property
    def takes_messages(self) -> bool:
        return self.takes_bindings or self.takes_events

    @property
    def input_columns(self) -> list[str]:
        kinds = (layer.options for layer in self.graph.layers.values())
        names = [name for each in kinds if isinstance(each, ColumnsLayer) for name in each.names]
        places = self.vocabulary.column_numbers(names)
        return [self.vocabulary.columns[place] for place in dict.fromkeys(places)]

    def error_site(self, layer: str) -> str:
        """The value whose error is a layer's: its net input or, if it has none or has gates, its output."""
        if layer not in self.graph.layers:  # an inner value
            return layer
        kind = self.graph.layers[layer].options
        return net_name(layer) if kind.computes and not kind.gates else output_name(layer)

    def learned_weights(self, name: str) -> int:
        weights = self.ir.weights_named[name]
        rows, *columns = weights.shape
        return (rows - len(weights.omitted)) * math.prod(columns) if weights.learned else 0

    def with_masks(self, layers: Collection[str]) -> LoweredNetwork:
        """The same network, with the same state, in which a lesion can silence units of those layers."""
        return _Lowering(self.graph, self.vocabulary, layers).network() if layers else self


def lower(graph: LayerGraph, vocabulary: Vocabulary) -> LoweredNetwork:
    return _Lowering(graph, vocabulary, ()).network()


class _Lowering:
    def __init__(self, graph: LayerGraph, vocabulary: Vocabulary, masked: Collection[str]) -> None:
        self.graph, self.vocabulary, self.masked = graph, vocabulary, masked
        self.builder, self.fields = Builder(), Fields.of(vocabulary)
        self.starts: dict[str, Initialiser] = {}
        self.biases: dict[str, str | float] = {}
        self.noise_specs: list[NoiseSpec] = []
        self.masks: dict[str, slice] = {}

    def network(self) -> LoweredNetwork:
        graph = self.graph
        for layer in graph.layers.values():
            self._layer(layer)
        losses = tuple(map(self._loss, graph.targets.values()))
        if output := next((loss.layer for loss in losses if isinstance(loss.target, NextWord)), None):
            self.builder.feed_back(self.fields.word, output)
        ir = self.builder.graph()
        self._check_weight_count(ir.weights)
        rates = {link.name: link.rate for link in graph.links if link.rate}
        noise_specs = tuple(self.noise_specs)
        return LoweredNetwork(
            graph, self.vocabulary, ir, losses, self.starts, rates, self.biases, noise_specs, self.masks
        )

    def _check_weight_count(self, all_weights: tuple[Weights, ...]) -> None:
        if (count := sum(math.prod(weights.shape) for weights in all_weights)) > limits.WEIGHTS:
            largest = max(all_weights, key=lambda weights: math.prod(weights.shape))
            message = f"this network has {count:,} weights; the limit is {limits.WEIGHTS:,}"
            raise Mistake(message, self.graph.layers[largest.layer].span, f"`{largest.name}` has the most")

    def _layer(self, layer: Layer) -> None:
        # What others read is winner((output + noise) × dropout × mask). Losses and slopes see the output.
        builder, options = self.builder, layer.options
        net, recurrence = partial(self._net, layer), partial(self._recurrence, layer)
        wiring = Wiring(layer.name, layer.size, builder, self.vocabulary, self.fields, net, recurrence)
        output = builder.name(output_name(layer.name), options.lower(wiring).widened(layer.size))
        computing = options if isinstance(options, Computing) else None
        noise = self._drawn("noise", computing.noise if computing else 0, layer.size)
        dropout = self._drawn("dropout", computing.dropout if computing else 0, layer.size)
        mask = self._mask(layer)
        y = (output + noise) * dropout * mask
        if options.gates:
            builder.name(state_name(layer.name), output * mask)
        builder.name(layer.name, winner(y) if computing and computing.winner else y)

    def _drawn(self, kind: Literal["noise", "dropout"], amount: float, size: int) -> Value | float:
        harmless = 0.0 if kind == "noise" else 1.0
        if not amount:
            return harmless
        self.noise_specs.append(NoiseSpec(kind, self.builder.draw_count, size, amount))
        return self.builder.draws(size, harmless)

    def _mask(self, layer: Layer) -> Value | float:
        if layer.name not in self.masked:
            return 1.0
        self.masks[layer.name] = slice(self.builder.draw_count, self.builder.draw_count + layer.size)
        return self.builder.draws(layer.size, 1.0)

    def _net(self, layer: Layer) -> Value:
        # net = bias + Σ terms
        links = [each for each in self._links_into(layer) if not self.graph.is_recurrence(each)]
        terms = [self._term(link, self._read(link.source, link.delay)) for link in links]
        return self.builder.name(net_name(layer.name), sum(terms, self._bias(layer)))

    def _recurrence(self, layer: Layer) -> tuple[Value, Value]:
        (link,) = filter(self.graph.is_recurrence, self._links_into(layer))
        last = self.builder.delay(state_name(layer.name), layer.size)
        return last, self._term(link, last)

    def _links_into(self, layer: Layer) -> list[Link]:
        return [link for link in self.graph.links if link.target == layer.name]

    def _read(self, name: str, delay: int) -> Value:
        layer = self.graph.layers[name]
        if not delay:
            return self.builder.named(name)
        return self.builder.delay(name, layer.size, delay, layer.options.reset_value(layer.size))

    def _term(self, link: Link, x: Value) -> Value:
        source, target, options = (
            self.graph.layers[link.source],
            self.graph.layers[link.target],
            link.options,
        )
        if isinstance(options, BindOptions):
            # weight × x B from roles to concepts, or weight × x Bᵀ the other way, where B is the message
            from_concepts = source.units.inventory != "roles"
            return self.builder.bind(x, self.fields.bindings, options.weight, transposed=from_concepts)
        shape = (target.size,) if options.one_to_one else (source.size, target.net_size)
        learned = options.fixed is None
        weights = Weights(link.name, target.name, shape, learned, link.omitted)
        fixed = None if options.fixed is None else Initialiser("fixed", options.fixed)
        self.starts[link.name] = fixed or self._start(target, options.init)
        # x ∘ w, or x W
        return x * self.builder.param(weights) if options.one_to_one else self.builder.matmul(x, weights)

    def _bias(self, layer: Layer) -> Value:
        assert isinstance(layer.options, Computing)
        bias = self.graph.defaults.bias if layer.options.bias is None else layer.options.bias
        added = _forget_biases(layer)
        if bias != "learned":
            self.biases[layer.name] = value = 0.0 if bias == "none" else float(bias)
            fixed = self.builder.const(value, layer.net_size)
            return fixed + self.builder.add(ops.Table(added), [], len(added)) if added else fixed
        self.biases[layer.name] = name = f"bias->{layer.name}"
        self.starts[name] = self._start(layer, None)._replace(added=added or 0.0)
        return self.builder.param(Weights(name, layer.name, (layer.net_size,)))

    def _start(self, layer: Layer, own: Init | None) -> Initialiser:
        assert isinstance(layer.options, Computing)
        init = own or layer.options.init or self.graph.defaults.init
        if isinstance(init, Uniform):
            return Initialiser("uniform", init.r)
        if isinstance(init, Normal):
            return Initialiser("normal", init.sd)
        sources = [link.source for link in self._links_into(layer) if not link.is_bind]
        return Initialiser("uniform", 1 / max(1, sum(self.graph.layers[name].size for name in sources)))

    def _loss(self, target: Target) -> Loss:
        builder, options, layer = self.builder, target.options, self.graph.layers[target.layer]
        kind: NextWord | Columns | Copied
        if isinstance(options, CopyTarget):
            source = self.graph.layers[options.layer.name]
            kind = Copied(source.name, options.delay, source.options.reset_value(source.size))
            t = self._read(source.name, kind.delay)
        elif isinstance(options, ColumnsTarget):
            kind = Columns(self.vocabulary.column_numbers(options.names))
            t = builder.input(self.fields.pattern).gather(kind.indices)
        else:
            assert isinstance(options, NextWordTarget)
            kind = NextWord(options.on, options.off)
            t = coded(builder.input(self.fields.word).one_hot(layer.size), kind.on, kind.off)
        radii = options.zero_error_radius, options.target_radius
        loss = Loss(layer.name, target.loss, kind, options.scale, *radii)
        t += self._drawn("noise", options.noise, layer.size)
        net, y = builder.named(net_name(layer.name)), builder.named(output_name(layer.name))
        builder.loss(f"{layer.name}.loss", loss_value(loss, layer.kind, net, y, t))
        return loss


def _forget_biases(layer: Layer) -> tuple[float, ...]:
    """What `forget_bias` adds to each unit of the net input, or nothing if it is 0."""
    if not (isinstance(layer.options, Gated) and layer.options.forget_bias):
        return ()
    gates, amount = layer.options.gates, layer.options.forget_bias
    return tuple(
        amount if block == gates.forget else 0.0 for block in gates.blocks for _ in range(layer.size)
    )


def warn_of_idle_layers(
    network: LoweredNetwork, through_time: int, recorded: set[str], found: Diagnostics
) -> None:
    """`recorded` are the layers that tests look at."""
    graph = network.graph
    read = {link.source for link in graph.links if link.source != link.target}
    read |= {source for name, layer in graph.layers.items() for source in layer.sources if source != name}
    read |= {target.source for target in graph.targets.values() if target.source}
    recorded = {name.partition(".")[0] for name in recorded}
    learning = {weights.layer for weights in network.weights if weights.learned}
    nodes = reached_by_error(network.ir, through_time)
    reached = {name for name in graph.layers if network.ir.named[network.error_site(name)] in nodes}
    for name, layer in graph.layers.items():
        if not (name in read or name in graph.targets or name in recorded):
            found.warn(f"nothing reads the layer `{name}`", layer.span, "link it onward, or give it a target")
        elif name in learning and name not in reached and network.losses:
            hint = (
                "error crosses a copy or a delay only with `through_time`, and never enters a copied target"
            )
            found.warn(f"no error reaches the layer `{name}`, so its weights never learn", layer.span, hint)
