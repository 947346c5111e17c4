"""What a kind of layer works with as it lowers, and the names that a layer's values have in the IR.

`L` is what others read of the layer L. `L.output` is that before any noise, dropout, lesion or winner, and
`L.net` is its net input. A gated layer remembers `L.state`, which is its output after any lesion.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from connlang.ir.builder import Builder, Value
from connlang.model.data.fields import Fields
from connlang.model.data.vocabulary import Vocabulary


def net_name(layer: str) -> str:
    return f"{layer}.net"


def output_name(layer: str) -> str:
    return f"{layer}.output"


def state_name(layer: str) -> str:
    return f"{layer}.state"


@dataclass(frozen=True)
class Wiring:
    """The layer that is being lowered. `net()` sums its bias and what its links and binds bring.

    For a gated layer, that leaves out its link to itself: `recurrence()` gives its last state h', and h' U.
    """

    name: str
    size: int
    builder: Builder
    vocabulary: Vocabulary
    fields: Fields
    net: Callable[[], Value]
    recurrence: Callable[[], tuple[Value, Value]]


def coded(x: Value, on: float, off: float) -> Value:
    """`on` where x is 1, and `off` where it is 0."""
    return off + x * (on - off)
