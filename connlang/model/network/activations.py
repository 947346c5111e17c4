"""Activation functions. y is the output, g is dE/dy, and d is dE/dnet.

Where one declares its d, that is shorter or more exact than what differentiation would find.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from connlang.ir.builder import Value, exp, sign, tanh, where


def logistic(net: Value) -> Value:
    # y = 1 / (1 + exp(-net))
    y = 1 / (1 + exp(-net))
    return y.with_gradient(net, _logistic_error, y)


def _logistic_error(g: Value, y: Value) -> Value:
    # d = g y (1 - y)
    return g * y * (1 - y)


def softmax(net: Value) -> Value:
    # y = exp(net) / Σ exp(net), with the largest net taken off so that nothing overflows
    raised = exp(net - net.max())
    y = raised / raised.sum()
    return y.with_gradient(net, _softmax_error, y)


def _softmax_error(g: Value, y: Value) -> Value:
    # d = y (g - Σ g y)
    return y * (g - (g * y).sum())


def relu(net: Value) -> Value:
    # y = max(net, 0)
    return net.at_least(0)


def step(net: Value) -> Value:
    # y = 1 where net ≥ 0, else -1;  d = 0
    return sign(sign(net) + 0.5).with_gradient(net, _no_error)


def _no_error(g: Value) -> Value:
    return 0 * g


ACTIVATIONS: Mapping[str, Callable[[Value], Value]] = {
    "linear": lambda net: net,
    "logistic": logistic,
    "tanh": tanh,
    "relu": relu,
    "softmax": softmax,
    "step": step,
}


def winner(y: Value) -> Value:
    """The largest unit keeps its value, and the rest are 0. As in LENS, all of them get their error."""
    return where(y.argmax().one_hot(y.width), y, 0).with_gradient(y, _whole_error)


def _whole_error(g: Value) -> Value:
    return g
