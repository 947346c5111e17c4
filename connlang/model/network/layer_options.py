"""The bases of all kinds of layer and target, and of the layers that have weighted input."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Protocol

from connlang.base import limits
from connlang.base.errors import Mistake, Span
from connlang.ir.builder import Value
from connlang.model.data.codes import Code
from connlang.model.data.fields import Needs
from connlang.model.data.lexicons import LexiconTable
from connlang.model.data.settling import STEP
from connlang.model.data.vocabulary import INVENTORIES, Vocabulary
from connlang.model.network.activations import ActivationFunction
from connlang.model.network.wired.pool import Pool
from connlang.model.network.wiring import Wiring, output_name
from connlang.model.option_types import BELOW_ONE, BIAS, INIT, LAYER, RESET, Init
from connlang.semantics import options as o
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import Options, option
from connlang.syntax.value_nodes import Expression, Name, SetName


@dataclass(frozen=True)
class UnitLabels:
    """A layer's labels, and the inventory that they are or the hand-wired `pool` that they name, if any."""

    labels: tuple[str, ...]
    inventory: str | None = None
    pool: Pool | None = None


class Surroundings(Protocol):
    """What a kind may ask of the network around its layer."""

    vocabulary: Vocabulary
    parameters: Parameters

    def defines(self, keyword: str, name: Name) -> bool:
        """Return whether the model has a `code`, `corpus` or `layer` of that name."""

    def lexicon(self, corpus: Name) -> LexiconTable: ...

    def units_of(self, layer: Name) -> UnitLabels: ...

    def code(self, name: Name) -> Code: ...

    def units_like(self, name: Name) -> UnitLabels:
        """Return the units of the code or the layer of that name."""

    def target_units(self, options: LayerOptions) -> UnitLabels:
        """Return the units of the target of the layer that is being sized, which has these options."""


class UnitOptions(Options):
    """The options of something that has units: a layer or a target."""

    @property
    def needs(self) -> Needs:
        """What the corpora must supply."""
        return Needs()

    @property
    def has_word_units(self) -> bool:
        """Whether there is a unit for each word."""
        return False

    def units(self, around: Surroundings) -> UnitLabels:
        raise NotImplementedError


class LayerOptions(UnitOptions):
    """A layer's options. A subclass is a kind of layer: it also gives the units and what they lower to.

    Links may end only at a kind that `computes`. `same_tick` says that the `sources` must run first. A kind
    that `recurs` has a link from its own last tick, and one with `gates` a block of its net input for each.
    One that `attends` reads the whole of an item so far.
    """

    computes: ClassVar[bool] = False
    same_tick: ClassVar[bool] = False
    recurs: ClassVar[bool] = False
    gates: ClassVar[tuple[str, ...]] = ()
    attends: ClassVar[bool] = False

    @property
    def sources(self) -> tuple[Name, ...]:
        """The layers that this one is made from: those that its options name."""
        return tuple(getattr(self, each.name) for each in self.signature.options if each.type is LAYER)

    def inner_sizes(self, size: int) -> dict[str, int]:
        """Return the size of each value, besides its output, that tests can record and lesion."""
        return {}

    def reset_value(self, size: int) -> float:
        """Return what is read of each unit before the first tick: the kind's `reset`, if it has one, or 0."""
        return _reset_for_size(getattr(self, "reset", 0), size)

    def units(self, around: Surroundings) -> UnitLabels:
        """Return the layer's units, which by default are those of its one source."""
        (source,) = self.sources
        return around.units_of(source)

    def lower(self, wiring: Wiring) -> Value:
        raise NotImplementedError


_COUNT = o.node(SetName, "an inventory, such as `@words`") | o.whole_number(1, limits.LAYER_UNITS)


def _read_size(expression: Expression, parameters: Parameters) -> SetName | Name | int:
    held = parameters.resolve(expression)
    return held if isinstance(held, Name) else _COUNT.read(expression, parameters)


_SIZE = o.Type(
    f"{_COUNT.description}, or the name of a code or layer", _read_size, refers_to=("code", "layer")
)


class Computing(LayerOptions):
    """A layer that applies its kind's `activation` to its net input."""

    computes = True
    activation: ClassVar[ActivationFunction]

    size: SetName | Name | int | None = option(
        _SIZE, default=None, doc="how many units; by default as many as its target has"
    )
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
    integrate: str = option(
        o.keyword("none", "input", "output"), default="none", doc="with `settle`, what it averages over time"
    )

    @property
    def has_word_units(self) -> bool:
        return isinstance(self.size, SetName) and self.size.name == "words"

    @property
    def needs(self) -> Needs:
        return Needs(labels=isinstance(self.size, SetName) and self.size.name == "labels")

    def reset_value(self, size: int) -> float:
        if self.integrate != "none" and "reset" not in self.given:
            return _reset_for_size(self.activation.at_rest, size)
        return super().reset_value(size)

    def added_biases(self, size: int) -> tuple[float, ...]:
        """Return what is added to the starting bias of each unit of the net input, or nothing."""
        return ()

    def units(self, around: Surroundings) -> UnitLabels:
        if self.size is None:
            return around.target_units(self)
        if isinstance(self.size, SetName):
            return inventory_units(self.size.name, around, self.size.span)
        return around.units_like(self.size) if isinstance(self.size, Name) else numbered_units(self.size)

    def lower(self, wiring: Wiring) -> Value:
        y = self.activation.apply(wiring.net())
        if self.integrate != "output":
            return y
        # a(k) = (1 - h) a(k-1) + h f(net), and a(0) = f(0)
        h = wiring.builder.input(STEP)
        last = wiring.builder.delay(output_name(wiring.name), wiring.size, 1, self.reset_value(wiring.size))
        return (1 - h) * last + h * y


def check_size(size: int, options: LayerOptions) -> None:
    if size > limits.LAYER_UNITS:
        raise Mistake(f"this layer has {size:,} units; the limit is {limits.LAYER_UNITS:,}", options.span)


@lru_cache(maxsize=32)
def numbered_units(size: int) -> UnitLabels:
    """Units labelled from 1. Variants share them, or each would hold a large layer's labels."""
    return UnitLabels(tuple(str(number) for number in range(1, size + 1)))


def inventory_units(name: str, around: Surroundings, span: Span) -> UnitLabels:
    return UnitLabels(around.vocabulary.inventory(name, span), name if name in INVENTORIES else None)


def _reset_for_size(reset: str | float, size: int) -> float:
    return 1 / size if reset == "uniform" else float(reset)
