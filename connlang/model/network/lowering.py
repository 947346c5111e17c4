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
from connlang.model.data.codings import Coding, QuestionCoding, SlotCoding
from connlang.model.data.encoding import Encoder
from connlang.model.data.fields import BINDINGS, EVENTS, ITEM_WEIGHT, WORD
from connlang.model.data.settling import SCORED, STEP
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.activations import winner
from connlang.model.network.graph import Layer, LayerGraph, Link, Target
from connlang.model.network.guidance import SAID, Guidance
from connlang.model.network.input_kinds import ColumnsLayer
from connlang.model.network.layer_options import Computing
from connlang.model.network.link_options import BindOptions, LinkOptions
from connlang.model.network.losses import Loss, loss_value
from connlang.model.network.target_options import AnswerTarget, NextWordTarget
from connlang.model.network.wired.pool import Pool
from connlang.model.network.wired.rules import Interactive
from connlang.model.network.wired.weighing import net_input
from connlang.model.network.wiring import (
    Initialiser,
    Inputs,
    Wiring,
    at_question,
    net_name,
    output_name,
    presence_name,
    state_name,
    target_name,
)
from connlang.model.option_types import Init, Normal, Rate, Uniform

NoiseKind = Literal["noise", "dropout", "intrinsic"]
Clamps = tuple[tuple[str, str], ...]  # each a layer, and the one whose value it takes


class NoiseSpec(NamedTuple):
    """A stretch of a tick's random draws: noise of this deviation, or dropout of this share.

    Those act in training. `intrinsic` noise is part of a layer's rule, and so acts in tests.
    """

    kind: NoiseKind
    place: int
    size: int
    amount: float


@dataclass(frozen=True, eq=False)
class LoweredNetwork:
    """A network's layers, their IR, and what the IR leaves out.

    `biases` has the name of each learned bias, or else its number. `masks` has the place in a tick's draws of
    each layer or inner value that a lesion can silence. `word_codes` has the code that fills each of the IR's
    matrices of word vectors, which are no links.
    """

    graph: LayerGraph
    vocabulary: Vocabulary
    ir: Graph
    losses: tuple[Loss, ...]
    starts: Mapping[str, Initialiser]
    rates: Mapping[str, Rate]
    biases: Mapping[str, str | float]
    noise_specs: tuple[NoiseSpec, ...]
    masks: Mapping[str, slice]
    codings: tuple[Coding, ...]
    word_codes: Mapping[str, str]

    @property
    def weights(self) -> tuple[Weights, ...]:
        return tuple(weights for weights in self.ir.weights if weights.name not in self.word_codes)

    @property
    def is_absent(self) -> bool:
        """Whether the file has no layers, and only sets baselines beside its data."""
        return not self.graph.layers

    @property
    def encoder(self) -> Encoder:
        return Encoder(self.vocabulary, self.ir.field, self.codings, self.graph.settle)

    @property
    def has_message_target(self) -> bool:
        return any(isinstance(each, SlotCoding | QuestionCoding) for each in self.codings)

    @property
    def predicts_words(self) -> bool:
        return any(isinstance(target.options, NextWordTarget) for target in self.graph.targets.values())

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
    def tick(self) -> Literal["word", "pattern", "moment", "item"]:
        """What one tick is: a word, a pattern of a sequence, a moment of settling, or the whole item."""
        if self.hears_words:
            return "word"
        if self.graph.settle:
            return "moment"
        return "pattern" if self.vocabulary.has_sequences else "item"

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
        """The value whose error is a layer's: its net input or, with none, gates or blocks, its output."""
        if layer not in self.graph.layers:  # an inner value
            return layer
        kind = self.graph.layers[layer].options
        return net_name(layer) if kind.computes and not (kind.gates or kind.attends) else output_name(layer)

    def learned_weights(self, name: str) -> int:
        weights = self.ir.weights_named[name]
        rows, *columns = weights.shape
        return (rows - len(weights.omitted)) * math.prod(columns) if weights.learned else 0

    def altered(
        self, masked: Collection[str] = (), clamps: Clamps = (), weighted: bool = False, guided: bool = False
    ) -> LoweredNetwork:
        """The same network, with the same state, for a test or a stage.

        A lesion can silence units of the `masked` layers. If it is `weighted`, so is each item's loss.
        If it is `guided`, it takes the numbers of a `Guidance`.
        """
        if not (masked or clamps or weighted or guided):
            return self
        return _Lowering(self.graph, self.vocabulary, masked, dict(clamps), weighted, guided).network()


def lower(graph: LayerGraph, vocabulary: Vocabulary) -> LoweredNetwork:
    return _Lowering(graph, vocabulary, (), {}, False, False).network()


class _Lowering:
    """The builder of a network's IR. `question` is that of the layers in hand, if they depend on a probe."""

    def __init__(
        self,
        graph: LayerGraph,
        vocabulary: Vocabulary,
        masked: Collection[str],
        clamps: Mapping[str, str],
        weighted: bool,
        guided: bool,
    ) -> None:
        self.graph, self.vocabulary, self.masked = graph, vocabulary, masked
        self.clamps, self.weighted = clamps, weighted
        self.builder, self.question = Builder(), 0
        self.inputs = Inputs(self.builder, vocabulary)
        if guided:
            self.inputs.guidance = Guidance(self.builder, len(vocabulary.units.events))
        self.fields = self.inputs.fields
        self.starts: dict[str, Initialiser] = {}
        self.biases: dict[str, str | float] = {}
        self.noise_specs: list[NoiseSpec] = []
        self.masks: dict[str, slice] = {}
        self._mask_values: dict[str, Value] = {}
        self._last_values: dict[str, Value] = {}

    def network(self) -> LoweredNetwork:
        graph, inputs = self.graph, self.inputs
        for layer in graph.layers.values():
            self._layer(layer)
        for question in self._questions()[1:]:
            self.question = question
            for layer in (layer for name, layer in graph.layers.items() if name in graph.asked):
                self._layer(layer)
        losses = tuple(map(self._loss, graph.targets.values()))
        speakers = [name for name, target in graph.targets.items() if target.options.has_word_units]
        if output := next(iter(speakers), None):
            if inputs.guidance:
                self.builder.name(SAID, inputs.guidance.said(self.builder.named(output)))
            self.builder.feed_back(self.fields.word, SAID if inputs.guidance else output)
        ir = self.builder.graph()
        self._check_weight_count(ir.weights)
        rates = {link.name: link.rate for link in graph.links if link.rate}
        notes = self.starts, rates, self.biases, tuple(self.noise_specs), self.masks
        return LoweredNetwork(
            graph, self.vocabulary, ir, losses, *notes, tuple(inputs.codings), inputs.word_codes
        )

    def _questions(self) -> range:
        return range(len(self.graph.probe.questions(self.vocabulary)) if self.graph.probe else 1)

    def _name(self, layer: str) -> str:
        return at_question(layer, self.question) if layer in self.graph.asked else layer

    def _wiring(self, layer: Layer) -> Wiring:
        return Wiring(
            layer.name,
            layer.size,
            self.builder,
            self.vocabulary,
            self.inputs,
            lambda other, delay: self._read(other.name, delay),
            self.question,
            partial(self._net, layer),
            partial(self._recurrence, layer),
            self.starts,
            partial(self._last, layer),
            lambda: self.builder.value(self._drawn("intrinsic", 1, layer.size)),
            self._pool,
            self._mask,
        )

    def _pool(self, name: str) -> Pool:
        pool = self.graph.layers[name].units.pool
        assert pool is not None
        return pool

    def _last(self, layer: Layer) -> Value:
        """Return the activations from which a hand-wired layer starts the cycle."""
        assert isinstance(layer.options, Interactive)
        if layer.name not in self._last_values:
            self._last_values[layer.name] = layer.options.before_cycle(
                self._wiring(layer), self._mask(layer.name)
            )
        return self._last_values[layer.name]

    def _check_weight_count(self, all_weights: tuple[Weights, ...]) -> None:
        if (count := sum(math.prod(weights.shape) for weights in all_weights)) > limits.WEIGHTS:
            largest = max(all_weights, key=lambda weights: math.prod(weights.shape))
            message = f"this network has {count:,} weights; the limit is {limits.WEIGHTS:,}"
            raise Mistake(message, self.graph.layers[largest.layer].span, f"`{largest.name}` has the most")

    def _layer(self, layer: Layer) -> None:
        # What others read is winner((output + noise) × dropout × mask). Losses and slopes see the output.
        builder, options, name = self.builder, layer.options, self._name(layer.name)
        output = builder.name(output_name(name), options.lower(self._wiring(layer)).widened(layer.size))
        computing = options if isinstance(options, Computing) else None
        noise = self._drawn("noise", computing.noise if computing else 0, layer.size)
        dropout = self._drawn("dropout", computing.dropout if computing else 0, layer.size)
        mask = self._mask(layer.name)
        y = (output + noise) * dropout * mask
        if options.gates:
            builder.name(state_name(layer.name), output * mask)
        if layer.name in self.clamps:
            builder.name(name, self._read(self.clamps[layer.name], 0).without_gradient() * mask)
        else:
            builder.name(name, winner(y) if computing and computing.winner else y)

    def _drawn(self, kind: NoiseKind, amount: float, size: int) -> Value | float:
        harmless = 1.0 if kind == "dropout" else 0.0
        if not amount:
            return harmless
        self.noise_specs.append(NoiseSpec(kind, self.builder.draw_count, size, amount))
        return self.builder.draws(size, harmless)

    def _mask(self, name: str) -> Value | float:
        if name not in self.masked:
            return 1.0
        if name not in self.masks:
            size = self.graph.recordable[name].size
            self.masks[name] = slice(self.builder.draw_count, self.builder.draw_count + size)
            self._mask_values[name] = self.builder.draws(size, 1.0)
        return self._mask_values[name]

    def _net(self, layer: Layer) -> Value:
        # net = bias + Σ terms
        links = [each for each in self._links_into(layer) if not self.graph.is_recurrence(each)]
        terms = [self._term(link, self._sent(link)) for link in links]
        bias = self.builder.const(0, layer.size) if layer.is_wired else self._bias(layer)
        net, name = sum(terms, bias), net_name(self._name(layer.name))
        if isinstance(layer.options, Computing) and layer.options.integrate == "input":
            # x(k) = (1 - h) x(k-1) + h net, and x(0) = 0
            h = self.builder.input(STEP)
            net = (1 - h) * self.builder.delay(name, layer.size) + h * net
        return self.builder.name(name, net)

    def _recurrence(self, layer: Layer) -> tuple[Value, Value]:
        (link,) = filter(self.graph.is_recurrence, self._links_into(layer))
        last = self.builder.delay(state_name(layer.name), layer.size)
        return last, self._term(link, last)

    def _links_into(self, layer: Layer) -> list[Link]:
        return [link for link in self.graph.links if link.target == layer.name]

    def _sent(self, link: Link) -> Value:
        """Return what a link's source sends. Among hand-wired layers, that is the last cycle's max(a, 0)."""
        source = self.graph.layers[link.source]
        if source.is_wired and self.graph.layers[link.target].is_wired:
            return self._last(source).at_least(0)
        return self._read(link.source, link.delay)

    def _read(self, name: str, delay: int) -> Value:
        layer = self.graph.layers[name]
        if not delay:
            return self.builder.named(self._name(name))
        return self.builder.delay(name, layer.size, delay, layer.options.reset_value(layer.size))

    def _term(self, link: Link, x: Value) -> Value:
        source, target, options = self.graph.layers[link.source], self.graph.layers[link.target], link.options
        if isinstance(options, BindOptions):
            # weight × x B from roles to concepts, or weight × x Bᵀ the other way, where B is the message
            from_concepts = source.units.inventory != "roles"
            return self.builder.bind(x, self.fields.bindings, options.weight, transposed=from_concepts)
        if options.strengths:
            return self._wired_term(link, options, x * x if options.squared else x)
        shape = (target.size,) if options.one_to_one else (source.size, target.net_size)
        learned = options.fixed is None
        weights = Weights(link.name, target.name, shape, learned, link.omitted)
        fixed = None if options.fixed is None else Initialiser("fixed", options.fixed)
        self.starts[link.name] = fixed or self._start(target, options.init, source)
        # x ∘ w, or x W
        return x * self.builder.param(weights) if options.one_to_one else self.builder.matmul(x, weights)

    def _wired_term(self, link: Link, options: LinkOptions, x: Value) -> Value:
        # The strengths are weights, so that models which differ only in them share their compiled code.
        stated = options.strengths
        self.starts[link.name] = Initialiser("fixed", 0, tuple(stated.values()))
        weights = self.builder.param(Weights(link.name, link.target, (len(stated),), learned=False))
        return net_input(x, link, self.graph, dict(zip(stated, weights.split(len(stated)), strict=True)))

    def _bias(self, layer: Layer) -> Value:
        assert isinstance(layer.options, Computing)
        bias = self.graph.defaults.bias if layer.options.bias is None else layer.options.bias
        added = layer.options.added_biases(layer.size)
        if bias != "learned":
            self.biases[layer.name] = value = 0.0 if bias == "none" else float(bias)
            fixed = self.builder.const(value, layer.net_size)
            return fixed + self.builder.add(ops.Table(added), [], len(added)) if added else fixed
        self.biases[layer.name] = f"bias->{layer.name}"
        start = self._start(layer, None)._replace(added=added or 0.0)
        return self._wiring(layer).weights("bias", start, layer.net_size)

    def _start(self, layer: Layer, own: Init | None, source: Layer | None = None) -> Initialiser:
        assert isinstance(layer.options, Computing)
        init = own or layer.options.init or _suited_start(layer, source) or self.graph.defaults.init
        if isinstance(init, Uniform):
            return Initialiser("uniform", init.r)
        if isinstance(init, Normal):
            return Initialiser("normal", init.sd)
        sources = [link.source for link in self._links_into(layer) if not link.is_bind]
        fan_in = sum(self.graph.layers[name].size for name in sources)
        if init == "xavier":
            # sd = √(2 / (n + size)), after Glorot & Bengio (2010)
            return Initialiser("normal", math.sqrt(2 / (fan_in + layer.size)))
        return Initialiser("uniform", 1 / max(1, fan_in))

    def _loss(self, target: Target) -> Loss:
        # E = item weight × scored time × Σ over questions of scale × loss, where there is a target
        builder, options, layer = self.builder, target.options, self.graph.layers[target.layer]
        radii = options.zero_error_radius, options.target_radius
        loss, total = Loss(layer.name, target.loss, options.scale, *radii), builder.const(0)
        questions = self._questions() if layer.name in self.graph.asked else range(1)
        for question in questions:
            self.question = question
            name, (t, present) = self._name(layer.name), self._target(target)
            builder.name(target_name(name), t)
            builder.name(presence_name(name), present)
            t += self._drawn("noise", options.noise, layer.size)
            is_averaged = isinstance(layer.options, Computing) and layer.options.integrate == "output"
            net, y = None if is_averaged else builder.named(net_name(name)), builder.named(output_name(name))
            total += loss_value(loss, layer.activation, net, y, t) * present
        if self.graph.settle:
            total *= builder.input(SCORED)
        builder.loss(f"{layer.name}.loss", total * builder.input(ITEM_WEIGHT) if self.weighted else total)
        return loss

    def _target(self, target: Target) -> tuple[Value, Value]:
        if isinstance(target.options, AnswerTarget) and (probe := self.graph.probe):
            # Both of a role's questions have the answer [v(R), e(R)].
            role, _ = probe.questions(self.vocabulary)[self.question]
            *halves, filled = self.inputs.given(probe.coding(self.vocabulary))
            return halves[2 * role] + halves[2 * role + 1], filled.gather([role])
        return target.options.lower(self._wiring(self.graph.layers[target.layer]))


def _suited_start(layer: Layer, source: Layer | None) -> Init | None:
    """Return the start of a link from or to a transformer, whose units and positions are of about size 1."""
    if source and source.options.attends:
        return Uniform(r=1 / math.sqrt(source.size))
    return Uniform(r=1.0) if layer.options.attends else None


def warn_of_idle_layers(
    network: LoweredNetwork, through_time: int, recorded: set[str], found: Diagnostics
) -> None:
    """Warn of each layer that nothing reads or that no error reaches. Tests read the `recorded` ones."""
    graph = network.graph
    read = {link.source for link in graph.links if link.source != link.target}
    read |= {source for name, layer in graph.layers.items() for source in layer.sources if source != name}
    read |= {target.source for target in graph.targets.values() if target.source}
    fed = {link.target for link in graph.links if link.source != link.target}
    recorded = {name.partition(".")[0] for name in recorded}
    learning = {weights.layer for weights in network.weights if weights.learned}
    nodes = reached_by_error(network.ir, through_time)
    reached = {name for name in graph.layers if network.ir.named[network.error_site(name)] in nodes}
    for name, layer in graph.layers.items():
        if layer.is_wired:
            if not (isinstance(layer.options, Interactive) and layer.options.pulse) and name not in fed:
                found.warn(
                    f"nothing reaches the layer `{name}`, so it stays at rest",
                    layer.span,
                    "link another to it",
                )
        elif not (name in read or name in graph.targets or name in recorded):
            found.warn(f"nothing reads the layer `{name}`", layer.span, "link it onward, or give it a target")
        elif name in learning and name not in reached and network.losses:
            hint = (
                "error crosses a copy or a delay only with `through_time`, and never enters a copied target"
            )
            found.warn(f"no error reaches the layer `{name}`, so its weights never learn", layer.span, hint)
