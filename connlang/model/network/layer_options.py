"""What all kinds of layer have in common."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Protocol

from connlang.base import limits
from connlang.base.errors import Mistake, Span
from connlang.ir.builder import Value
from connlang.model.data.codes import Code
from connlang.model.data.fields import Needs
from connlang.model.data.vocabulary import INVENTORIES, Vocabulary
from connlang.model.network.gated import Gates
from connlang.model.network.wiring import Wiring
from connlang.semantics.options import Options
from connlang.syntax.value_nodes import Name


@dataclass(frozen=True)
class UnitLabels:
    """A layer's labels, and the inventory that they are, if any."""

    labels: tuple[str, ...]
    inventory: str | None = None


class Surroundings(Protocol):
    """What a kind may ask of the network around its layer."""

    vocabulary: Vocabulary

    def units_of(self, layer: Name) -> UnitLabels: ...

    def code(self, name: Name) -> Code: ...

    def units_like(self, name: Name) -> UnitLabels:
        """Those of the code or the layer of that name."""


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

    @property
    def needs(self) -> Needs:
        return Needs()

    @property
    def has_word_units(self) -> bool:
        """Whether it has a unit for each word."""
        return False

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


def inventory_units(name: str, around: Surroundings, span: Span) -> UnitLabels:
    return UnitLabels(around.vocabulary.inventory(name, span), name if name in INVENTORIES else None)


def reset_for_size(reset: str | float, size: int) -> float:
    return 1 / size if reset == "uniform" else float(reset)
