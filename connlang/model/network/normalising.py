"""Layer normalisation."""

from __future__ import annotations

from connlang.ir.builder import Value, sqrt
from connlang.model.network.wiring import Initialiser, Wiring


def layer_norm(x: Value, wiring: Wiring, prefix: str = "") -> Value:
    """Return x normalised, with weights that the layer owns: `gain` and `bias`, after the prefix."""
    # y = gain n + bias, where n = (x - mean) / √(variance + 0.00001), over the units
    # (Ba, Kiros & Hinton 2016)
    centred = x - _mean(x)
    scale = 1 / sqrt(_mean(centred * centred) + 1e-5)
    n = centred * scale
    gain, bias = (
        wiring.weights(prefix + part, Initialiser("fixed", start))
        for part, start in (("gain", 1), ("bias", 0))
    )
    return gain * n.with_gradient(x, _normalising_error, n, scale) + bias


def _mean(x: Value) -> Value:
    return x.sum() / x.width


def _normalising_error(g: Value, n: Value, scale: Value) -> Value:
    # dE/dx = (g - mean(g) - n mean(g n)) / √(variance + 0.00001)
    return (g - _mean(g) - n * _mean(g * n)) * scale
