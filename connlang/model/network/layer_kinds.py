"""The kinds of layer, besides inputs: their options, their units, and the operations that they lower to."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations

from connlang.base.errors import Mistake, counted
from connlang.ir.builder import Value, join, tanh, where
from connlang.model.network.activations import ActivationFunction, logistic, relu, softmax, step
from connlang.model.network.gated import Gru, Lstm
from connlang.model.network.input_kinds import INPUT_KINDS
from connlang.model.network.layer_options import (
    Computing,
    LayerOptions,
    Surroundings,
    UnitLabels,
    check_size,
    numbered_units,
)
from connlang.model.network.normalising import layer_norm
from connlang.model.network.transformer import Transformer
from connlang.model.network.wired.rules import Bounded, Spreading
from connlang.model.network.wired.stimuli import DisplayLayer, SpeechLayer
from connlang.model.network.wiring import Wiring
from connlang.model.option_types import LAYER, RESET
from connlang.semantics import options as o
from connlang.semantics.options import by_kind, option
from connlang.syntax.value_nodes import Name

# Layers with weighted input


class Logistic(Computing, name="logistic", doc="1 / (1 + exp(-net)), from 0 to 1.", positional=1):
    activation = ActivationFunction(
        logistic, low=0, high=1, at_rest=0.5, middle=0.5, losses=("cross_entropy", "squared")
    )


class Tanh(Computing, name="tanh", doc="tanh(net), from -1 to 1.", positional=1):
    activation = ActivationFunction(tanh, low=-1, high=1, middle=0, losses=("squared", "cross_entropy"))


class Srn(
    Computing,
    name="srn",
    doc="A simple recurrent layer: `tanh`, with a link from its own last tick.",
    positional=1,
):
    activation, recurs = Tanh.activation, True


class Linear(Computing, name="linear", doc="The net input itself.", positional=1):
    activation = ActivationFunction(lambda net: net)


class Relu(Computing, name="relu", doc="max(net, 0).", positional=1):
    activation = ActivationFunction(relu, low=0)


class Softmax(
    Computing, name="softmax", doc="exp(net) / Σ exp(net): probabilities that sum to 1.", positional=1
):
    activation = ActivationFunction(
        softmax, low=0, high=1, at_rest="uniform", losses=("divergence", "cross_entropy", "squared")
    )


class Step(Computing, name="step", doc="1 where net ≥ 0, and -1 elsewhere: a perceptron.", positional=1):
    activation = ActivationFunction(step, low=-1, high=1, at_rest=1, middle=0, losses=("perceptron",))


# Layers that are made from other layers


class Copy(
    LayerOptions,
    name="copy",
    doc="A context layer: (1 - hysteresis) L(t-1) + hysteresis L(t-2).",
    positional=1,
):
    layer: Name = option(LAYER, doc="the layer L to copy")
    reset: str | float = option(RESET, default="0.5", doc="stands for L before the sentence")
    hysteresis: float = option(o.SHARE, default="0", doc="the share taken from two ticks ago")

    def lower(self, wiring: Wiring) -> Value:
        # y(t) = (1 - h) L(t-1) + h L(t-2)  (Elman 1990, with h = 0)
        source, h, reset = self.layer.name, self.hysteresis, self.reset_value(wiring.size)
        shares = {ticks: share for ticks, share in ((1, 1 - h), (2, h)) if share}
        parts = (
            share * wiring.builder.delay(source, wiring.size, ticks, reset) for ticks, share in shares.items()
        )
        return sum(parts, wiring.builder.const(0))


class HistoryLayer(
    LayerOptions,
    name="history",
    doc="A running sum or a leaky average: keep self(t-1) + take L(t-1).",
    positional=1,
):
    layer: Name = option(LAYER, doc="the layer L to gather")
    keep: float = option(o.NUMBER, default="1", doc="the factor on its own last value")
    take: float = option(o.NUMBER, default="1", doc="the factor on L's last value")
    reset: str | float = option(RESET, default="0", doc="its value at the first tick")

    def lower(self, wiring: Wiring) -> Value:
        # y(t) = keep y(t-1) + take L(t-1), and y(0) = reset
        own, source = (wiring.builder.delay(name, wiring.size) for name in (wiring.name, self.layer.name))
        y = self.keep * own + self.take * source
        reset = self.reset_value(wiring.size)
        return where(wiring.builder.flag("first_tick"), reset, y) if reset else y


class Interactions(
    LayerOptions, name="interactions", doc="L's units, then their pairwise products.", positional=1
):
    same_tick = True

    layer: Name = option(LAYER, doc="the layer L")

    def units(self, around: Surroundings) -> UnitLabels:
        labels = around.units_of(self.layer).labels
        check_size(len(labels) * (len(labels) + 1) // 2, self)
        return UnitLabels(labels + tuple(f"{first}×{second}" for first, second in combinations(labels, 2)))

    def lower(self, wiring: Wiring) -> Value:
        # y = x, and then x_i x_j for each i < j
        x = wiring.read(self.layer, 0)
        if x.width == 1:
            return x
        firsts, seconds = zip(*combinations(range(x.width), 2), strict=True)
        return join(x, x.gather(firsts) * x.gather(seconds))


class Product(
    LayerOptions,
    name="product",
    doc="Two layers multiplied unit by unit, so that one gates the other. One unit can gate many.",
    positional=2,
):
    same_tick = True

    first: Name = option(LAYER, doc="a layer")
    second: Name = option(LAYER, doc="another")

    def units(self, around: Surroundings) -> UnitLabels:
        """Return the product's units, which keep any names unless they meet units of other names."""
        factors = [around.units_of(name) for name in self.sources]
        sizes = [len(each.labels) for each in factors]
        if around.vocabulary.complete and sizes[0] != sizes[1] and 1 not in sizes:
            message = f"`{self.first}` has {counted(sizes[0], 'unit')}, but `{self.second}` has {sizes[1]:,}"
            raise Mistake(message, self.span, "a product needs layers of one size, or one with a single unit")
        named = [each for each in factors if each != numbered_units(len(each.labels))]
        if len(named) == 2 and sizes[0] == sizes[1] and named[0].labels != named[1].labels:
            return numbered_units(sizes[0])
        return max([*named, *factors], key=lambda each: len(each.labels))

    def lower(self, wiring: Wiring) -> Value:
        # y_i = a_i b_i
        return wiring.read(self.first, 0) * wiring.read(self.second, 0)


class LayerNorm(
    LayerOptions,
    name="layer_norm",
    doc="L's units, brought to a mean of 0 and a deviation of 1, then times a learned gain, plus a bias.",
    positional=1,
):
    same_tick = True

    layer: Name = option(LAYER, doc="the layer L")

    def units(self, around: Surroundings) -> UnitLabels:
        units = around.units_of(self.layer)
        if around.vocabulary.complete and len(units.labels) == 1:
            message = f"`{self.layer}` has 1 unit, which is its own mean, so nothing of it would be left"
            raise Mistake(message, self.layer.span, "normalise a layer of several units")
        return units

    def lower(self, wiring: Wiring) -> Value:
        return layer_norm(wiring.read(self.layer, 0), wiring)


LAYER_KINDS: Mapping[str, type[LayerOptions]] = by_kind(
    *(Logistic, Tanh, Linear, Relu, Softmax, Step, Srn, Lstm, Gru, Transformer),
    *INPUT_KINDS,
    *(Copy, HistoryLayer, Interactions, Product, LayerNorm),
    *(Bounded, Spreading, DisplayLayer, SpeechLayer),
)
