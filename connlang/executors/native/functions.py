"""Activations and losses of one row. y is the output, t the target, g = dE/dy, d = dE/dnet."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from connlang.executors.native import maths
from connlang.executors.native.code import Code
from connlang.executors.native.values import Pointer, Value, VectorSlice
from connlang.executors.numpy.functions import SMALLEST
from connlang.plan.primitives import Activation, Loss

Row = Callable[[VectorSlice], Value]  # a row that is worked out as it is read


class Function(NamedTuple):
    """net -> y, and (y, g) -> d, unit by unit."""

    forward: Callable[[Value], Value]
    backward: Callable[[Value, Value], Value]


ACTIVATIONS: Mapping[Activation, Function] = {
    # y = net;  d = g
    "linear": Function(lambda net: net, lambda y, g: g),
    # y = 1 / (1 + exp(-net));  d = g y (1 - y)
    "logistic": Function(lambda net: 1 / (1 + maths.exp(-net)), lambda y, g: g * y * (1 - y)),
    # y = tanh(net);  d = g (1 - y²)
    "tanh": Function(maths.tanh, lambda y, g: g * (1 - y * y)),
    # y = max(net, 0);  d = g where y > 0
    "relu": Function(lambda net: net.at_least(0), lambda y, g: g * (y > 0).where(1, 0)),
    # y = exp(net) / Σ exp(net);  d = y (g - Σ g y). The sums are in `activate` and `through_activation`.
    "softmax": Function(maths.exp, lambda y, g: y * g),
    # y = 1 where net ≥ 0, else -1;  d = 0
    "step": Function(lambda net: (net >= 0).where(1, maths.sign(net)), lambda y, g: g * 0),
}


def activate(code: Code, activation: Activation, y: Pointer, net: Pointer, size: int) -> None:
    forward = ACTIVATIONS[activation].forward
    if activation != "softmax":
        for span in code.spans(size):
            y[span] = forward(net[span])
        return
    top = maths.largest(code, size, net.__getitem__)

    def raised(span: VectorSlice) -> Value:
        y[span] = power = forward(net[span] - top)
        return power

    share = 1 / maths.total(code, size, raised)
    for span in code.spans(size):
        y[span] *= share


def through_activation(code: Code, activation: Activation, y: Pointer, g: Row, size: int) -> Row:
    backward = ACTIVATIONS[activation].backward
    if activation != "softmax":
        return lambda span: backward(y[span], g(span))
    mean = maths.total(code, size, lambda span: g(span) * y[span])
    return lambda span: backward(y[span], g(span) - mean)


def within_radii(loss: Loss, y: Value, t: Value) -> Value:
    """t becomes y inside the zero-error radius; elsewhere it moves towards y, stopping there."""
    if not (loss.zero_error_radius or loss.target_radius):
        return t
    gap = y - t
    arrived = (abs(gap) < loss.zero_error_radius) | (abs(gap) <= loss.target_radius)
    return arrived.where(y, t + maths.sign(gap) * loss.target_radius)


def _relative_entropy(t: Value, y: Value) -> Value:
    return t * (maths.log(t.at_least(SMALLEST)) - maths.log(y.at_least(SMALLEST)))


def loss_terms(loss: Loss, activation: Activation, net: Value, y: Value, t: Value) -> Value:
    """What each unit adds to E, before the loss's scale."""
    match loss.function:
        case "divergence":
            # E = Σ t ln(t / y)
            return _relative_entropy(t, y)
        case "cross_entropy":
            # E = Σ t ln(t / y) + (1 - t) ln((1 - t) / (1 - y)), with tanh's [-1, 1] mapped to [0, 1]
            if activation == "tanh":
                y, t = (y + 1) / 2, (t + 1) / 2
            return _relative_entropy(t, y) + _relative_entropy(1 - t, 1 - y)
        case "squared":
            # E = ½ Σ (y - t)²
            return (y - t) * (y - t) / 2
        case "perceptron":
            # E = ½ Σ (y - t) net (Rosenblatt 1958)
            return (y - t) * net / 2


def loss_error(code: Code, loss: Loss, activation: Activation, y: Pointer, t: Row, size: int) -> Row:
    """d, before the loss's scale."""
    match loss.function:
        case "divergence":
            # d = y Σt - t
            mass = maths.total(code, size, t)
            return lambda span: y[span] * mass - t(span)
        case "cross_entropy":
            # d = y - t, for logistic and tanh alike
            return lambda span: y[span] - t(span)
        case "squared":
            # g = y - t
            return through_activation(code, activation, y, lambda span: y[span] - t(span), size)
        case "perceptron":
            # d = ½ (y - t)
            return lambda span: (y[span] - t(span)) / 2
