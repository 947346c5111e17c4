"""The kinds of layer: their options, their units, and the operations that they lower to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import ClassVar, Protocol

from connlang.base import limits
from connlang.base.errors import Mistake, Span, counted, suggest
from connlang.ir.builder import Value, join, where
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.activations import ACTIVATIONS
from connlang.model.network.gated import GATES, Gates
from connlang.model.network.wiring import Wiring, coded
from connlang.model.option_types import BELOW_ONE, BIAS, COLUMN_NAMES, INIT, LAYER, RESET, Init
from connlang.semantics import options as o
from connlang.semantics.options import Options, by_kind, option
from connlang.syntax.value_nodes import Name, SetName


@dataclass(frozen=True)
class UnitLabels:
    """A layer's labels, and the inventory that they are, if any."""

    labels: tuple[str, ...]
    inventory: str | None = None


class Surroundings(Protocol):
    """What a kind may ask of the network around its layer."""

    vocabulary: Vocabulary

    def units_of(self, layer: Name) -> UnitLabels: ...


class LayerOptions(Options):
    """A layer's options. A subclass is a kind of layer: it also gives the units and what they lower to.

    Links may end only at a kind that `computes`. `same_tick` says that the `sources` must run first. A kind
    with `gates` has a link from itself.
    """

    computes: ClassVar[bool] = False
    same_tick: ClassVar[bool] = False
    gates: ClassVar[Gates | None] = None

    @property
    def sources(self) -> tuple[Name, ...]:
        """The layers that this one is made from."""
        return ()

    def reset_value(self, size: int) -> float:
        """What is read of each unit before the first tick."""
        return 0.0

    def units(self, around: Surroundings) -> UnitLabels:
        raise NotImplementedError

    def lower(self, wiring: Wiring) -> Value:
        raise NotImplementedError


def check_size(size: int, options: LayerOptions) -> None:
    if size > limits.LAYER_UNITS:
        raise Mistake(f"this layer has {size:,} units; the limit is {limits.LAYER_UNITS:,}", options.span)


@lru_cache(maxsize=32)
def numbered_units(size: int) -> UnitLabels:
    """Units labelled from 1. Variants share them, or each would hold a large layer's labels."""
    return UnitLabels(tuple(str(number) for number in range(1, size + 1)))


def _inventory(name: str, around: Surroundings, span: Span) -> UnitLabels:
    return UnitLabels(around.vocabulary.inventory(name, span), name)


def _reset_value(reset: str | float, size: int) -> float:
    return 1 / size if reset == "uniform" else float(reset)


_SIZE = o.node(SetName, "an inventory, such as `@words`") | o.whole_number(1, limits.LAYER_UNITS)
_ON, _OFF = "the value of a unit that is on", "the value of a unit that is off"

# Layers with weighted input


class Computing(LayerOptions):
    """A layer that applies the activation function of its kind's name to its net input."""

    computes = True

    size: SetName | int = option(_SIZE, doc="how many units")
    bias: str | float | None = option(
        BIAS, default=None, doc="learned, absent or fixed; by default as `defaults` says"
    )
    init: Init | None = option(
        INIT, default=None, doc="how its biases and incoming links start; by default as `defaults` says"
    )
    reset: str | float = option(
        RESET, default="0", doc="what a delayed link or target reads at the first tick; `uniform` is 1/size"
    )
    winner: bool = option(
        o.BOOLEAN, default="false", doc="the largest unit keeps its value, and the rest are 0"
    )
    dropout: float = option(
        BELOW_ONE, default="0", doc="in training, the share of units silenced a tick; the rest scale up"
    )
    noise: float = option(
        o.NOT_NEGATIVE, default="0", doc="in training, the deviation of normal noise added to each unit"
    )

    def reset_value(self, size: int) -> float:
        return _reset_value(self.reset, size)

    def units(self, around: Surroundings) -> UnitLabels:
        if isinstance(self.size, SetName):
            return _inventory(self.size.name, around, self.size.span)
        return numbered_units(self.size)

    def lower(self, wiring: Wiring) -> Value:
        return ACTIVATIONS[self.kind](wiring.net())


class Logistic(Computing, name="logistic", doc="1 / (1 + exp(-net)), from 0 to 1.", positional=1):
    pass


class Tanh(Computing, name="tanh", doc="tanh(net), from -1 to 1.", positional=1):
    pass


class Linear(Computing, name="linear", doc="The net input itself.", positional=1):
    pass


class Relu(Computing, name="relu", doc="max(net, 0).", positional=1):
    pass


class Softmax(
    Computing, name="softmax", doc="exp(net) / Σ exp(net): probabilities that sum to 1.", positional=1
):
    pass


class Step(Computing, name="step", doc="1 where net ≥ 0, and -1 elsewhere: a perceptron.", positional=1):
    pass


class Gated(Computing):
    """A layer whose net input is parted among gates."""

    gates: ClassVar[Gates]

    forget_bias: float = option(
        o.NUMBER, default="0", doc="added to the starting biases of the gate that keeps the memory"
    )

    def lower(self, wiring: Wiring) -> Value:
        return self.gates.lower(wiring)


class Lstm(
    Gated,
    name="lstm",
    doc="Long short-term memory: each unit has a cell, and gates that write, keep and show it.",
    positional=1,
):
    gates = GATES["lstm"]


class Gru(
    Gated,
    name="gru",
    doc="Gated recurrent units: each blends its last value with a new one, as its gates say.",
    positional=1,
):
    gates = GATES["gru"]


# Inputs


class PreviousWord(
    LayerOptions,
    name="previous_word",
    doc="The last word heard or, while producing, the network's own last word.",
):
    start: str = option(o.keyword("none") | o.TEXT, default='"."', doc="the word before the first")
    on: float = option(o.NUMBER, default="1", doc=_ON)
    off: float = option(o.NUMBER, default="0", doc=_OFF)

    def units(self, around: Surroundings) -> UnitLabels:
        return _inventory("words", around, self.place)

    def lower(self, wiring: Wiring) -> Value:
        start = self._start_word(wiring.vocabulary)
        word = wiring.builder.previous(wiring.fields.word)
        if start is not None:
            word = where(word < 0, wiring.vocabulary.units.words.index(start), word)
        return coded(word.one_hot(wiring.size), self.on, self.off)

    def _start_word(self, vocabulary: Vocabulary) -> str | None:
        words = vocabulary.units.words
        if "start" not in self.given and self.start not in words:
            return next(iter(vocabulary.ends), None)
        if self.start == "none":
            return None
        if (word := vocabulary.word(self.start)) is None:
            message = f"the start word `{self.start}` is not in @words"
            raise Mistake(message, self.span_of("start"), suggest(self.start, words))
        return word


class HeardWord(LayerOptions, name="heard_word", doc="The last word heard, or zeros while producing."):
    reset: str | float = option(RESET, default="0", doc="the value of every unit at the first tick")

    def reset_value(self, size: int) -> float:
        return _reset_value(self.reset, size)

    def units(self, around: Surroundings) -> UnitLabels:
        return _inventory("words", around, self.place)

    def lower(self, wiring: Wiring) -> Value:
        word, reset = wiring.builder.previous(wiring.fields.word), self.reset_value(wiring.size)
        return where(word < 0, reset, word.one_hot(wiring.size) * (1 - wiring.builder.flag("producing")))


class Event(
    LayerOptions, name="event", doc="Event semantics: a feature of value v gives off + v (on - off)."
):
    on: float = option(o.NUMBER, default="1", doc=_ON)
    off: float = option(o.NUMBER, default="0", doc=_OFF)

    def units(self, around: Surroundings) -> UnitLabels:
        return _inventory("events", around, self.place)

    def lower(self, wiring: Wiring) -> Value:
        return coded(wiring.builder.input(wiring.fields.events), self.on, self.off)


class Slots(LayerOptions, name="slots", doc="The message by space: a bank of all concepts for each role."):
    on: float = option(o.NUMBER, default="1", doc=_ON)
    off: float = option(o.NUMBER, default="-1", doc=_OFF)

    def units(self, around: Surroundings) -> UnitLabels:
        roles, concepts = (around.vocabulary.inventory(name, self.place) for name in ("roles", "concepts"))
        check_size(len(roles) * len(concepts), self)
        return UnitLabels(tuple(f"{role}={concept}" for role in roles for concept in concepts))

    def lower(self, wiring: Wiring) -> Value:
        return coded(wiring.builder.input(wiring.fields.bindings), self.on, self.off)


class ColumnsLayer(
    LayerOptions, name="columns", doc="Those columns of a numeric table.", positional=1, repeated=True
):
    names: tuple[str, ...] = option(COLUMN_NAMES, doc="the columns")

    def units(self, around: Surroundings) -> UnitLabels:
        return UnitLabels(self.names)

    def lower(self, wiring: Wiring) -> Value:
        pattern = wiring.builder.input(wiring.fields.pattern)
        return pattern.gather(wiring.vocabulary.column_numbers(self.names))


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

    @property
    def sources(self) -> tuple[Name, ...]:
        return (self.layer,)

    def reset_value(self, size: int) -> float:
        return _reset_value(self.reset, size)

    def units(self, around: Surroundings) -> UnitLabels:
        return around.units_of(self.layer)

    def lower(self, wiring: Wiring) -> Value:
        # y(t) = (1 - h) L(t-1) + h L(t-2)  (Elman 1990, with h = 0)
        source, h, reset = self.layer.name, self.hysteresis, self.reset_value(wiring.size)
        shares = {ticks: share for ticks, share in ((1, 1 - h), (2, h)) if share}
        parts = (
            share * wiring.builder.delay(source, wiring.size, ticks, reset) for ticks, share in shares.items()
        )
        return sum(parts, wiring.builder.const(0))


class History(
    LayerOptions,
    name="history",
    doc="A running sum or a leaky average: keep self(t-1) + take L(t-1).",
    positional=1,
):
    layer: Name = option(LAYER, doc="the layer L to gather")
    keep: float = option(o.NUMBER, default="1", doc="the factor on its own last value")
    take: float = option(o.NUMBER, default="1", doc="the factor on L's last value")
    reset: str | float = option(RESET, default="0", doc="its value at the first tick")

    @property
    def sources(self) -> tuple[Name, ...]:
        return (self.layer,)

    def reset_value(self, size: int) -> float:
        return _reset_value(self.reset, size)

    def units(self, around: Surroundings) -> UnitLabels:
        return around.units_of(self.layer)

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

    @property
    def sources(self) -> tuple[Name, ...]:
        return (self.layer,)

    def units(self, around: Surroundings) -> UnitLabels:
        labels = around.units_of(self.layer).labels
        check_size(len(labels) * (len(labels) + 1) // 2, self)
        return UnitLabels(labels + tuple(f"{first}×{second}" for first, second in combinations(labels, 2)))

    def lower(self, wiring: Wiring) -> Value:
        # y = x, and then x_i x_j for each i < j
        x = wiring.builder.named(self.layer.name)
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

    @property
    def sources(self) -> tuple[Name, ...]:
        return self.first, self.second

    def units(self, around: Surroundings) -> UnitLabels:
        """Named units keep their names, unless they meet units of other names."""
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
        return wiring.builder.named(self.first.name) * wiring.builder.named(self.second.name)


LAYER_KINDS: Mapping[str, type[LayerOptions]] = by_kind(
    *(Logistic, Tanh, Linear, Relu, Softmax, Step, Lstm, Gru),
    *(PreviousWord, HeardWord, Event, Slots, ColumnsLayer),
    *(Copy, History, Interactions, Product),
)
