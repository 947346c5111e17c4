"""Loss functions. y is the output, t the target, and d is dE/dnet.

Each declares its error in one step, so that a saturated unit loses no precision. A target gets no error.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from connlang.ir.builder import Value, log, sign, where

SMALLEST = 1e-37  # stands in for 0 under a logarithm; about the least that float32 holds


class NextWord(NamedTuple):
    """A target of `on` for this tick's word, and `off` for the rest."""

    on: float
    off: float


class Columns(NamedTuple):
    """A target of these columns of the item's pattern."""

    indices: tuple[int, ...]


class Copied(NamedTuple):
    """A target that is a layer's value `delay` ticks ago, or `reset` in every unit before the start."""

    layer: str
    delay: int
    reset: float


@dataclass(frozen=True)
class Loss:
    """scale × function(the layer's output, its target within the radii)."""

    layer: str
    function: str
    target: NextWord | Columns | Copied
    scale: float = 1.0
    zero_error_radius: float = 0.0
    target_radius: float = 0.0


def within_radii(loss: Loss, y: Value, t: Value) -> Value:
    """t becomes y inside the zero-error radius; elsewhere it moves `target_radius` towards y, or to it."""
    gap = y - t
    if loss.target_radius:
        t = where(abs(gap) > loss.target_radius, t + sign(gap) * loss.target_radius, y)
    if loss.zero_error_radius:
        t = where(abs(gap) < loss.zero_error_radius, y, t)
    return t


def loss_value(loss: Loss, activation: str, net: Value, y: Value, t: Value) -> Value:
    """E at one tick."""
    t = within_radii(loss, y, t)
    match loss.function:
        case "divergence":
            # E = Σ t ln(t / y);  d = y Σt - t
            terms, source, error = _relative_entropy(t, y), net, y * t.sum() - t
        case "cross_entropy":
            # E = Σ t ln(t / y) + (1 - t) ln((1 - t) / (1 - y)), with tanh's [-1, 1] mapped to [0, 1]
            # d = y - t
            source, error = net, y - t
            if activation == "tanh":
                y, t = (y + 1) / 2, (t + 1) / 2
            terms = _relative_entropy(t, y) + _relative_entropy(1 - t, 1 - y)
        case "squared":
            # E = ½ Σ (y - t)²;  dE/dy = y - t
            terms, source, error = (y - t) * (y - t) / 2, y, y - t
        case "perceptron":
            # E = ½ Σ (y - t) net, which is |net| for a wrong unit and 0 for a right one;  d = ½ (y - t)
            # (Rosenblatt 1958)
            terms, source, error = (y - t) * net / 2, net, (y - t) / 2
        case _:
            raise ValueError(f"there is no loss `{loss.function}`")
    return loss.scale * terms.sum().with_gradient(source, _times, error)


def _relative_entropy(t: Value, y: Value) -> Value:
    return t * (log(t.at_least(SMALLEST)) - log(y.at_least(SMALLEST)))


def _times(g: Value, error: Value) -> Value:
    return g * error
