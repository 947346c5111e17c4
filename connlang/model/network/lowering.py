"""Lowers a checked graph to a plan, and notes beside it what a plan leaves out: ranges, rates and noise."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

from connlang.base import limits
from connlang.base.errors import Diagnostics, Mistake
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.graph import Layer, LayerGraph, Link, Target
from connlang.model.network.layer_kinds import Wiring, reset_value
from connlang.model.option_types import Schedule
from connlang.plan import primitives as p
from connlang.plan.plan import Plan
from connlang.semantics.options import Arguments


class Initialiser(NamedTuple):
    """How weights begin: within ±spread, with that deviation, or all at that value."""

    distribution: Literal["uniform", "normal", "fixed"]
    spread: float


class NoiseSpec(NamedTuple):
    """A stretch of a tick's random draws: noise of this deviation, or dropout of this share."""

    kind: Literal["noise", "dropout"]
    place: int
    size: int
    amount: float


@dataclass(frozen=True, eq=False)
class LoweredNetwork:
    graph: LayerGraph
    plan: Plan
    starts: Mapping[str, Initialiser]
    rates: Mapping[str, Schedule]
    noise_specs: tuple[NoiseSpec, ...]

    @property
    def hears_words(self) -> bool:
        hears = any(isinstance(layer.value, p.PreviousWord | p.HeardWord) for layer in self.plan.layers)
        return hears or self.plan.output is not None

    @property
    def takes_messages(self) -> bool:
        return bool(self.plan.roles or self.plan.events)

    def learned_weights(self, name: str) -> int:
        weights = next(weights for weights in self.plan.weights if weights.name == name)
        rows, *columns = weights.shape
        return weights.learned * (rows - len(weights.omitted)) * math.prod(columns)


def lower(graph: LayerGraph, vocabulary: Vocabulary) -> LoweredNetwork:
    return _Lowering(graph, vocabulary).network()


class _Lowering:
    def __init__(self, graph: LayerGraph, vocabulary: Vocabulary) -> None:
        self.graph, self.vocabulary = graph, vocabulary
        self.weights: list[p.Weights] = []
        self.starts: dict[str, Initialiser] = {}
        self.noise_specs: list[NoiseSpec] = []
        self.draws = 0

    def network(self) -> LoweredNetwork:
        graph, units = self.graph, self.vocabulary.units
        layers = tuple(map(self._layer, graph.layers.values()))
        losses = tuple(map(self._loss, graph.targets.values()))
        self._check_weight_count()
        values = [layer.value for layer in layers]
        binds = any(link.is_bind for link in graph.links) or any(isinstance(v, p.Slots) for v in values)
        plan = Plan(
            layers,
            tuple(self.weights),
            losses,
            output=next((loss.layer for loss in losses if isinstance(loss.target, p.NextWord)), None),
            words=max(1, len(units.words)),
            roles=len(units.roles) if binds else 0,
            concepts=len(units.concepts) if binds else 0,
            events=len(units.events) if any(isinstance(value, p.Events) for value in values) else 0,
            columns=len(self.vocabulary.columns),
            draws=self.draws,
        )
        rates = {link.name: link.arguments["rate"] for link in graph.links if link.arguments.get("rate")}
        return LoweredNetwork(graph, plan, self.starts, rates, tuple(self.noise_specs))

    def _check_weight_count(self) -> None:
        if (count := sum(math.prod(weights.shape) for weights in self.weights)) > limits.WEIGHTS:
            largest = max(self.weights, key=lambda weights: math.prod(weights.shape))
            message = f"this network has {count:,} weights; the limit is {limits.WEIGHTS:,}"
            raise Mistake(message, self.graph.layers[largest.layer].span, f"`{largest.name}` has the most")

    def _layer(self, layer: Layer) -> p.Layer:
        links = [link for link in self.graph.links if link.target == layer.name]
        terms = tuple(self._term(link, layer) for link in links)
        bias = self._bias(layer) if layer.kind.computes else 0.0
        value = layer.kind.lower(
            layer.arguments, Wiring(layer.name, layer.size, self.vocabulary, terms, bias)
        )
        noise, mask = (self._disturb(kind, layer.arguments, layer.size) for kind in ("noise", "dropout"))
        return p.Layer(layer.name, layer.size, value, noise, mask)

    def _read(self, name: str, delay: int) -> p.Read:
        layer = self.graph.layers[name]
        return p.Read(name, delay, reset_value(layer.arguments, layer.size) if delay else 0.0)

    def _term(self, link: Link, target: Layer) -> p.Term:
        source, arguments = self.graph.layers[link.source], link.arguments
        read = self._read(link.source, link.delay)
        if link.is_bind:
            return p.Binding(read, arguments["weight"], from_roles=source.units.inventory == "roles")
        shape = (target.size,) if arguments["one_to_one"] else (source.size, target.size)
        learned = arguments["fixed"] is None
        self.weights.append(p.Weights(link.name, target.name, shape, learned, link.omitted))
        fixed = None if learned else Initialiser("fixed", arguments["fixed"])
        self.starts[link.name] = fixed or self._start(target, arguments["init"])
        return p.OneToOne(read, link.name) if arguments["one_to_one"] else p.WeightedInput(read, link.name)

    def _bias(self, layer: Layer) -> str | float:
        bias = layer.arguments["bias"] if "bias" in layer.arguments.given else self.graph.defaults["bias"]
        if bias != "learned":
            return 0.0 if bias == "none" else float(bias)
        name = f"bias->{layer.name}"
        self.weights.append(p.Weights(name, layer.name, (layer.size,)))
        self.starts[name] = self._start(layer, None)
        return name

    def _start(self, layer: Layer, own: Arguments | str | None) -> Initialiser:
        init = own or layer.arguments["init"] or self.graph.defaults["init"]
        if isinstance(init, Arguments):
            return (
                Initialiser("uniform", init["r"])
                if init.kind == "uniform"
                else Initialiser("normal", init["sd"])
            )
        sources = [link.source for link in self.graph.links if link.target == layer.name and not link.is_bind]
        return Initialiser("uniform", 1 / max(1, sum(self.graph.layers[name].size for name in sources)))

    def _disturb(self, kind: str, arguments: Arguments, size: int) -> int | None:
        if not arguments.get(kind):
            return None
        literal = cast(Literal["noise", "dropout"], kind)
        self.noise_specs.append(NoiseSpec(literal, self.draws, size, arguments[kind]))
        self.draws += size
        return self.draws - size

    def _loss(self, target: Target) -> p.Loss:
        arguments = target.arguments
        signal: p.NextWord | p.Columns | p.Read
        if target.source:
            signal = self._read(target.source, arguments["delay"])
        elif arguments.kind == "columns":
            signal = p.Columns(self.vocabulary.column_numbers(arguments["names"]))
        else:
            signal = p.NextWord(arguments["on"], arguments["off"])
        radii = arguments["zero_error_radius"], arguments["target_radius"]
        noise = self._disturb("noise", arguments, self.graph.layers[target.layer].size)
        return p.Loss(
            target.layer, cast(p.LossFunction, target.loss), signal, arguments["scale"], *radii, noise
        )


def warn_of_idle_layers(
    network: LoweredNetwork, through_time: int, recorded: set[str], found: Diagnostics
) -> None:
    """`recorded` are the layers that tests look at."""
    plan, graph = network.plan, network.graph
    read = {each.layer for layer in plan.layers for each in layer.reads if each.layer != layer.name}
    read |= {target.source for target in graph.targets.values() if target.source}
    learning = {weights.layer for weights in plan.weights if weights.learned}
    reached = plan.reached_by_error(through_time)
    for name, layer in graph.layers.items():
        if not (name in read or name in graph.targets or name in recorded):
            found.warn(f"nothing reads the layer `{name}`", layer.span, "link it onward, or give it a target")
        elif name in learning and name not in reached and plan.losses:
            hint = (
                "error crosses a copy or a delay only with `through_time`, and never enters a copied target"
            )
            found.warn(f"no error reaches the layer `{name}`, so its weights never learn", layer.span, hint)
