"""Gated layers. x_k is block k of the net input, U is the layer's own weights, and σ is the logistic.

h' and c' are the last tick's values, 0 at a restart. The blocks are in PyTorch's order.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from connlang.ir.builder import Value, tanh
from connlang.model.network.activations import logistic
from connlang.model.network.wiring import Wiring


@dataclass(frozen=True)
class Gates:
    """How a gated layer is laid out.

    `blocks` names the parts of its net input, and `forget` is the one that keeps the memory when it is
    open. `inner` names the values, besides its output, that a test can record.
    """

    blocks: tuple[str, ...]
    forget: str
    inner: tuple[str, ...]
    lower: Callable[[Wiring], Value]


def lstm(wiring: Wiring) -> Value:
    # i = σ(x_i + U_i h')    f = σ(x_f + U_f h')    g = tanh(x_g + U_g h')    o = σ(x_o + U_o h')
    # c = f c' + i g         h = o tanh(c)
    # (Hochreiter & Schmidhuber 1997, with the forget gate of Gers, Schmidhuber & Cummins 2000)
    builder, cell = wiring.builder, f"{wiring.name}.cell"
    _, recurrent = wiring.recurrence()
    i, f, g, o = (wiring.net() + recurrent).split(4)
    c = builder.name(cell, logistic(f) * builder.delay(cell, wiring.size) + logistic(i) * tanh(g))
    return logistic(o) * tanh(c)


def gru(wiring: Wiring) -> Value:
    # r = σ(x_r + U_r h')    z = σ(x_z + U_z h')    n = tanh(x_n + r (U_n h'))    h = z h' + (1 - z) n
    # (Cho et al. 2014, with r applied after the product, as PyTorch has it)
    last, recurrent = wiring.recurrence()
    (x_r, x_z, x_n), (u_r, u_z, u_n) = wiring.net().split(3), recurrent.split(3)
    r, z = logistic(x_r + u_r), logistic(x_z + u_z)
    return z * last + (1 - z) * tanh(x_n + r * u_n)


GATES: Mapping[str, Gates] = {
    "lstm": Gates(("i", "f", "g", "o"), "f", ("cell",), lstm),
    "gru": Gates(("r", "z", "n"), "z", (), gru),
}
