"""Update rules. G is the gradient summed over a batch; m and v are the state's `first` and `second`."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from connlang.executors.numpy.functions import Array
from connlang.plan.plan import UpdateRule
from connlang.plan.state import State


class Optimiser:
    def __init__(self, state: State, rule: UpdateRule) -> None:
        self.state, self.rule = state, rule
        by_name = {weights.name: weights for weights in state.layout.plan.weights}
        self.learning = [by_name[name] for name in rule.learning]
        self.views = [
            (state.view(name), state.view(name, state.first), state.view(name, state.second))
            for name in rule.learning
        ]

    def update(self, gradients: dict[str, Array], rates: list[float]) -> None:
        """Weights that are missing from `gradients` have G = 0."""
        rule = self.rule
        for weights in self.learning:
            if weights.omitted and weights.name in gradients:
                gradients[weights.name][list(weights.omitted)] = 0
        if rule.bound != "none":
            self._bound(gradients)
        for name, (w, m, v), rate in zip(rule.learning, self.views, rates, strict=True):
            step = self._step(name, gradients[name] if name in gradients else np.zeros_like(w), m, v, rate)
            # step -= decay × w + l1 × sign(w)
            if rule.decay:
                step -= rule.decay * w
            if rule.l1:
                step -= rule.l1 * np.sign(w)
            if rule.method == "descent" and rule.momentum and rule.momentum_of == "step":
                m[:] = step
            w += step

    def _bound(self, gradients: dict[str, Array]) -> None:
        # G = G / max(1, |G|), over each receiving layer or over the network (Doug's momentum)
        groups = defaultdict(list)
        for weights in self.learning:
            if weights.name in gradients:
                groups[weights.layer if self.rule.bound == "layer" else ""].append(gradients[weights.name])
        for group in groups.values():
            length = float(np.sqrt(sum(np.vdot(gradient, gradient) for gradient in group)))
            for gradient in group if length > 1 else ():
                gradient /= length

    def _step(self, name: str, gradient: Array, m: Array, v: Array, rate: float) -> Array:
        rule = self.rule
        step: Array
        if rule.method == "descent":
            # step = -rate G + momentum × m, where m is the last step, or else the last G times -rate
            step = -rate * gradient
            if rule.momentum and rule.momentum_of == "step":
                step += rule.momentum * m
            elif rule.momentum:
                step -= rule.momentum * rate * m
                m[:] = gradient
            return step
        # v = v + G² for Adagrad (Duchi et al. 2011), and v = β2 v + (1 - β2) G² for the others
        v[:] = (
            v + gradient**2 if rule.method == "adagrad" else rule.beta2 * v + (1 - rule.beta2) * gradient**2
        )
        if rule.method == "adadelta":
            # Δ = G √(m + ε) / √(v + ε);  m = β2 m + (1 - β2) Δ²;  step = -rate Δ  (Zeiler 2012)
            change = gradient * np.sqrt(m + rule.epsilon) / np.sqrt(v + rule.epsilon)
            m[:] = rule.beta2 * m + (1 - rule.beta2) * change**2
            step = -rate * change
        elif rule.method == "adam":
            # m = β1 m + (1 - β1) G;  step = -rate (m / (1 - β1ⁿ)) / (√(v / (1 - β2ⁿ)) + ε)
            # (Kingma & Ba 2015). n counts this link's own steps, since m and v rest while it is frozen.
            m[:] = rule.beta1 * m + (1 - rule.beta1) * gradient
            steps = self.state.steps(name)
            steps += 1
            n = steps.item()
            step = -rate * (m / (1 - rule.beta1**n)) / (np.sqrt(v / (1 - rule.beta2**n)) + rule.epsilon)
        else:
            # step = -rate G / (√v + ε)  (Adagrad; RMSprop, Tieleman & Hinton 2012)
            step = -rate * gradient / (np.sqrt(v) + rule.epsilon)
        return step
