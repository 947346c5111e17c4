"""Gated layers. x_k is block k of the net input, U is the layer's own weights, and σ is the logistic.

h' and c' are the last tick's values, 0 at a restart. The blocks are in PyTorch's order.
"""

from __future__ import annotations

from typing import ClassVar

from connlang.ir.builder import Value, tanh
from connlang.model.network.activations import ActivationFunction, logistic
from connlang.model.network.layer_options import Computing
from connlang.model.network.wiring import Wiring
from connlang.semantics.options import NUMBER, option


class Gated(Computing):
    """A layer whose net input is parted among gates. They scale a tanh, which so bounds its output."""

    activation = ActivationFunction(tanh, low=-1, high=1)
    recurs = True
    forget_gate: ClassVar[str]

    forget_bias: float = option(
        NUMBER, default="0", doc="added to the starting biases of the gate that keeps the memory"
    )

    def added_biases(self, size: int) -> tuple[float, ...]:
        amounts = [self.forget_bias if gate == self.forget_gate else 0.0 for gate in self.gates]
        return tuple(amount for amount in amounts for _ in range(size)) if self.forget_bias else ()


class Lstm(
    Gated,
    name="lstm",
    doc="Long short-term memory: each unit has a cell, and gates that write, keep and show it.",
    positional=1,
):
    gates, forget_gate = ("i", "f", "g", "o"), "f"

    def inner_sizes(self, size: int) -> dict[str, int]:
        return {"cell": size}

    def lower(self, wiring: Wiring) -> Value:
        # i = σ(x_i + U_i h')    f = σ(x_f + U_f h')    g = tanh(x_g + U_g h')    o = σ(x_o + U_o h')
        # c = f c' + i g         h = o tanh(c)
        # (Hochreiter & Schmidhuber 1997, with the forget gate of Gers, Schmidhuber & Cummins 2000)
        _, recurrent = wiring.recurrence()
        i, f, g, o = (wiring.net() + recurrent).split(4)
        kept = logistic(f) * wiring.builder.delay(f"{wiring.name}.cell", wiring.size)
        c = wiring.inner("cell", kept + logistic(i) * tanh(g))
        return logistic(o) * tanh(c)


class Gru(
    Gated,
    name="gru",
    doc="Gated recurrent units: each blends its last value with a new one, as its gates say.",
    positional=1,
):
    gates, forget_gate = ("r", "z", "n"), "z"

    def lower(self, wiring: Wiring) -> Value:
        # r = σ(x_r + U_r h')    z = σ(x_z + U_z h')    n = tanh(x_n + r (U_n h'))    h = z h' + (1 - z) n
        # (Cho et al. 2014, with r applied after the product, as PyTorch has it)
        last, recurrent = wiring.recurrence()
        (x_r, x_z, x_n), (u_r, u_z, u_n) = wiring.net().split(3), recurrent.split(3)
        r, z = logistic(x_r + u_r), logistic(x_z + u_z)
        return z * last + (1 - z) * tanh(x_n + r * u_n)
