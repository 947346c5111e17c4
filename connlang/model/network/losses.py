"""Loss functions. y is the output, t the target, and d is dE/dnet.

Each declares its error in one step, so that a saturated unit loses no precision. A target gets no error.
"""

from __future__ import annotations

from dataclasses import dataclass

from connlang.ir import ops
from connlang.ir.builder import Value, exp, log, sign, where
from connlang.model.network.activations import ActivationFunction

SMALLEST = 1e-37  # stands in for 0 under a logarithm; about the least that float32 holds
_LEAST_DIVISOR = 1e-7  # about the least by which float32 can fall short of 1


@dataclass(frozen=True)
class Loss:
    """The settings of a layer's loss: scale × function(the layer's output, its target within the radii)."""

    layer: str
    function: str
    scale: float = 1.0
    zero_error_radius: float = 0.0
    target_radius: float = 0.0


def _within_radii(loss: Loss, y: Value, t: Value) -> Value:
    """Return the target, moved to y inside the zero-error radius, and elsewhere `target_radius` towards y."""
    gap = y - t
    if loss.target_radius:
        t = where(abs(gap) > loss.target_radius, t + sign(gap) * loss.target_radius, y)
    if loss.zero_error_radius:
        t = where(abs(gap) < loss.zero_error_radius, y, t)
    return t


def loss_value(loss: Loss, activation: ActivationFunction, net: Value | None, y: Value, t: Value) -> Value:
    """Return E at one tick. Logarithms come from the net input, so they are right however saturated y is.

    There is no `net` if y is an average over time, and so no function of one.
    """
    t = _within_radii(loss, y, t)
    match loss.function:
        case "divergence" if net is not None:
            # E = Σ t ln(t / y);  d = y Σt - t
            terms = _softmax_divergence(t, net)
            source, error = net, y * t.sum() - t
        case "divergence":
            # dE/dy = -t / y
            terms, source, error = _relative_entropy(t, _log(y)), y, -t / y.at_least(_LEAST_DIVISOR)
        case "cross_entropy":
            # E = Σ t ln(t / y) + (1 - t) ln((1 - t) / (1 - y)), with the layer's range mapped to [0, 1]
            # d = y - t, or dE/dy = (y - t) / slope
            source, error, gain = y if net is None else net, y - t, activation.high - activation.low
            y, t = (y - activation.low) / gain, (t - activation.low) / gain
            if net is None:
                error /= (gain * gain * y * (1 - y)).at_least(_LEAST_DIVISOR)
                terms = _relative_entropy(t, _log(y)) + _relative_entropy(1 - t, _log(1 - y))
            else:
                terms = _logistic_cross_entropy(t, gain * net)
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


def _softmax_divergence(t: Value, net: Value) -> Value:
    # ln y = net - ln Σ exp(net). Where one word is the target, E = -ln y of that word alone.
    shifted = net - net.max()
    log_sum = log(exp(shifted).sum())
    if (word := t.hot_index) is not None:
        return t.sum() * (log_sum - (net.pick(word) - net.max()))
    return _relative_entropy(t, shifted - log_sum)


def _logistic_cross_entropy(t: Value, z: Value) -> Value:
    # With y = 1 / (1 + exp(-z)), -t ln y - (1 - t) ln(1 - y) = max(z, 0) - t z + ln(1 + exp(-|z|))
    terms = z.at_least(0) - t * z + log(1 + exp(-abs(z)))
    return terms if _is_one_hot(t) else terms + (t * _log(t) + (1 - t) * _log(1 - t))


def _relative_entropy(t: Value, log_y: Value) -> Value:
    return t * ((0 if _is_one_hot(t) else _log(t)) - log_y)


def _is_one_hot(t: Value) -> bool:
    """Return whether each t is known to be 0 or 1. Then t ln t is 0, and its logarithms can be saved."""
    return isinstance(t.op, ops.OneHot)


def _times(g: Value, error: Value) -> Value:
    return g * error
