"""Update rules, each written once, as a graph for one weight.

G is the gradient summed over a batch. m and v are the weight's `moment1` and `moment2`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from connlang.base import same_bits
from connlang.ir import ops
from connlang.ir.builder import Builder, Operand, Value, expm1, sign, sqrt, where
from connlang.ir.graph import Graph, Weights
from connlang.ir.simplify import pruned

Method = Literal["descent", "adagrad", "adadelta", "rmsprop", "adam", "delta_bar_delta"]


@dataclass(frozen=True)
class UpdateRule:
    """The settings by which the gradient is taken and turned into a step.

    Only the weights in `learning` change, or count towards a bound. Each tick's error goes back
    `through_time` ticks, but never past the start of its trial. With `per_word`, every tick is an update,
    and error goes back through the activations as they were and the weights as they now are.
    """

    learning: tuple[str, ...]
    method: Method = "descent"
    momentum: float = 0.0
    momentum_of: Literal["step", "gradient"] = "step"
    decay: float = 0.0
    l1: float = 0.0
    bound: Literal["none", "layer", "network"] = "none"
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    increase: float = 0.1
    decrease: float = 0.9
    through_time: int = 0
    per_word: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether the step is -rate G, so that each term of G can go straight to the weights."""
        extras = self.momentum, self.decay, self.l1
        return self.method == "descent" and self.bound == "none" and not any(extras)

    def groups(self, graph: Graph) -> list[list[Weights]]:
        """The learning weights, in the groups over which the gradient's length is taken."""
        groups: dict[str, list[Weights]] = {}
        for weights in map(graph.weights_named.__getitem__, self.learning):
            groups.setdefault(weights.layer if self.bound == "layer" else "", []).append(weights)
        return list(groups.values())


class _Weight:
    """The values of one weight that a method works from. It sets `m` and `v`, and returns the step."""

    def __init__(self, builder: Builder) -> None:
        self.value, self.gradient, self.m, self.v = (
            builder.add(ops.Param(name), [], 1) for name in ("weight", "gradient", "moment1", "moment2")
        )
        self.rate, self.steps, self.squared_length = (
            builder.add(ops.Input(name), [], 1) for name in ("rate", "steps", "squared_length")
        )


def _descent(rule: UpdateRule, w: _Weight) -> Value:
    if rule.momentum and rule.momentum_of == "gradient":
        # step = -rate (G + momentum × m), where m is the last G
        last, w.m = w.m, w.gradient
        return -w.rate * (w.gradient + rule.momentum * last)
    # step = -rate G + momentum × m, where m is the last step
    return -w.rate * w.gradient + rule.momentum * w.m


def _delta_bar_delta(rule: UpdateRule, w: _Weight) -> Value:
    # g = g + increase if G m < 0, and else g × decrease;  step = -rate g G + momentum × m
    # (after Jacobs 1988, in LENS's form). m is the last step. v holds g - 1, since g starts at 1.
    gain = where(w.gradient * w.m < 0, w.v + (1 + rule.increase), (w.v + 1) * rule.decrease)
    w.v = gain - 1
    return -w.rate * gain * w.gradient + rule.momentum * w.m


def _adagrad(rule: UpdateRule, w: _Weight) -> Value:
    # v = v + G²;  step = -rate G / (√v + ε)  (Duchi et al. 2011)
    w.v += w.gradient * w.gradient
    return -w.rate * w.gradient / (sqrt(w.v) + rule.epsilon)


def _running_mean(beta: float, mean: Value, new: Value) -> Value:
    return beta * mean + (1 - beta) * new


def _rmsprop(rule: UpdateRule, w: _Weight) -> Value:
    # v = β2 v + (1 - β2) G²;  step = -rate G / (√v + ε)  (Tieleman & Hinton 2012)
    w.v = _running_mean(rule.beta2, w.v, w.gradient * w.gradient)
    return -w.rate * w.gradient / (sqrt(w.v) + rule.epsilon)


def _adadelta(rule: UpdateRule, w: _Weight) -> Value:
    # v = β2 v + (1 - β2) G²;  Δ = G √((m + ε) / (v + ε));  m = β2 m + (1 - β2) Δ²;  step = -rate Δ
    # (Zeiler 2012)
    w.v = _running_mean(rule.beta2, w.v, w.gradient * w.gradient)
    change = w.gradient * sqrt((w.m + rule.epsilon) / (w.v + rule.epsilon))
    w.m = _running_mean(rule.beta2, w.m, change * change)
    return -w.rate * change


def _adam(rule: UpdateRule, w: _Weight) -> Value:
    # m = β1 m + (1 - β1) G;  v = β2 v + (1 - β2) G²;  step = -rate (m / (1 - β1ⁿ)) / (√(v / (1 - β2ⁿ)) + ε)
    # (Kingma & Ba 2015). n counts this link's own steps, since m and v rest while it is frozen.
    w.m = _running_mean(rule.beta1, w.m, w.gradient)
    w.v = _running_mean(rule.beta2, w.v, w.gradient * w.gradient)
    first, second = (_bias_correction(beta, w.steps) for beta in (rule.beta1, rule.beta2))
    return -w.rate * first * w.m / (sqrt(w.v * second) + rule.epsilon)


def _bias_correction(beta: float, n: Value) -> Operand:
    # 1 / (1 - βⁿ), in a form that loses no digits for β near 1
    return -1 / expm1(n * same_bits.log(beta)) if beta else 1


_METHODS: Mapping[Method, Callable[[UpdateRule, _Weight], Value]] = {
    "descent": _descent,
    "adagrad": _adagrad,
    "rmsprop": _rmsprop,
    "adadelta": _adadelta,
    "adam": _adam,
    "delta_bar_delta": _delta_bar_delta,
}


@lru_cache(maxsize=64)
def update_graph(rule: UpdateRule) -> Graph:
    """Return a graph of `Map`s that names the new `weight` and, if they change, `moment1` and `moment2`.

    Those three and `gradient` come as a `Param`. What a link's weights share comes as an `Input`: the
    `rate`, the count of `steps` with this one, and the `squared_length` of its group's gradient.
    """
    builder = Builder()
    w = _Weight(builder)
    old = {"moment1": w.m, "moment2": w.v}
    if rule.bound != "none":
        # G = G / max(1, |G|), over each receiving layer or over the network (Doug's momentum)
        w.gradient *= where(w.squared_length > 1, 1 / sqrt(w.squared_length), 1)
    # step -= decay × w + l1 × sign(w)
    step = _METHODS[rule.method](rule, w) - rule.decay * w.value - rule.l1 * sign(w.value)
    has_momentum = rule.method == "descent" and rule.momentum and rule.momentum_of == "step"
    if has_momentum or rule.method == "delta_bar_delta":
        w.m = step
    for name, value in {"weight": w.value + step, "moment1": w.m, "moment2": w.v}.items():
        if value is not old.get(name):
            builder.name(name, value)
    return pruned(builder.graph(), builder.names)


def counts_steps(update: Graph) -> bool:
    return any(node.op == ops.Input("steps") for node in update.nodes)


def changed_moments(rule: UpdateRule) -> list[str]:
    return [name for name in update_graph(rule).named if name != "weight"]
