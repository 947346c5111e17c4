"""Loss functions. y is the output, t the target, and d is dE/dnet.

Each declares its error in one step, so that a saturated unit loses no precision. A target gets no error.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from connlang.ir.builder import Value, exp, log, sign, where

SMALLEST = 1e-37  # stands in for 0 under a logarithm; about the least that float32 holds
_LEAST_DIVISOR = 1e-7  # about the least by which float32 can fall short of 1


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


class Given(NamedTuple):
    """Any other target. Its value has this name in the IR, and the executors' loss for it is exact."""

    name: str


@dataclass(frozen=True)
class Loss:
    """scale × function(the layer's output, its target within the radii)."""

    layer: str
    function: str
    target: NextWord | Columns | Copied | Given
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


def loss_value(loss: Loss, activation: str, net: Value | None, y: Value, t: Value) -> Value:
    """E at one tick. There is no `net` if y is an average over time, and so no function of one."""
    t, is_exact = within_radii(loss, y, t), isinstance(loss.target, Given)
    match loss.function:
        case "divergence" if net is not None:
            # E = Σ t ln(t / y);  d = y Σt - t
            terms = _relative_entropy(t, _log_softmax(net) if is_exact else _log(y))
            source, error = net, y * t.sum() - t
        case "divergence":
            # dE/dy = -t / y
            terms, source, error = _relative_entropy(t, _log(y)), y, -t / y.at_least(_LEAST_DIVISOR)
        case "cross_entropy":
            # E = Σ t ln(t / y) + (1 - t) ln((1 - t) / (1 - y)), with tanh's [-1, 1] mapped to [0, 1]
            # d = y - t, or dE/dy = (y - t) / slope
            source, error, gain = y if net is None else net, y - t, 2 if activation == "tanh" else 1
            if activation == "tanh":
                y, t = (y + 1) / 2, (t + 1) / 2
            if net is None:
                error /= (gain * gain * y * (1 - y)).at_least(_LEAST_DIVISOR)
            logs = _log_logistic(gain * net) if is_exact and net is not None else (_log(y), _log(1 - y))
            terms = _relative_entropy(t, logs[0]) + _relative_entropy(1 - t, logs[1])
        case "squared":
            # E = ½ Σ (y - t)²;  dE/dy = y - t
            terms, source, error = (y - t) * (y - t) / 2, y, y - t
        case "perceptron" if net is not None:
            # E = ½ Σ (y - t) net, which is |net| for a wrong unit and 0 for a right one;  d = ½ (y - t)
            # (Rosenblatt 1958)
            terms, source, error = (y - t) * net / 2, net, (y - t) / 2
        case _:
            raise ValueError(f"there is no loss `{loss.function}`")
    return loss.scale * terms.sum().with_gradient(source, _times, error)


def _log(y: Value) -> Value:
    return log(y.at_least(SMALLEST))


def _log_softmax(net: Value) -> Value:
    # ln y = net - ln Σ exp(net)
    shifted = net - net.max()
    return shifted - log(exp(shifted).sum())


def _log_logistic(net: Value) -> tuple[Value, Value]:
    # ln y = min(net, 0) - s and ln(1 - y) = min(-net, 0) - s, where s = ln(1 + exp(-|net|))
    s = log(1 + exp(-abs(net)))
    return -(-net).at_least(0) - s, -net.at_least(0) - s


def _relative_entropy(t: Value, log_y: Value) -> Value:
    return t * (_log(t) - log_y)


def _times(g: Value, error: Value) -> Value:
    return g * error
