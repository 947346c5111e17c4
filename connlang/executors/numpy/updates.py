"""Sums the terms of the gradient, and applies an update rule's graph to each link."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from connlang.executors.numpy.interpreter import Interpreter
from connlang.ir.arithmetic import MapFunction
from connlang.ir.arrays import Array
from connlang.ir.graph import Gradient
from connlang.ir.optimisers import UpdateRule, counts_steps, update_graph
from connlang.ir.state import State

_CACHED_NUMBERS = 32_768  # a large matrix is taken in parts of this size, whose results stay in the cache


class NumpyOptimiser:
    """The gatherer of gradients, which applies the update rule with a rate for each link."""

    def __init__(self, state: State, rule: UpdateRule) -> None:
        self.state, self.rule = state, rule
        self._formula = MapFunction(update_graph(rule), state.weights.dtype)
        self._counts_steps = counts_steps(update_graph(rule))
        self._groups = [[weights.name for weights in group] for group in rule.groups(state.layout.graph)]
        self._weights = {name: state.view(name) for name in rule.learning}

    @cached_property
    def _gradients(self) -> dict[str, Array]:
        return {name: np.zeros_like(weights) for name, weights in self._weights.items()}

    @cached_property
    def _parts(self) -> dict[str, list[dict[str, Array]]]:
        """For each link, stretches of all that its update reads."""
        state, parts = self.state, {}
        for name, weights in self._weights.items():
            arrays = {"weight": weights, "gradient": self._gradients[name]}
            arrays |= {"moment1": state.view(name, state.moment1), "moment2": state.view(name, state.moment2)}
            parts[name] = [{key: array[rows] for key, array in arrays.items()} for rows in _in_parts(weights)]
        return parts

    def add_gradient(self, values: Interpreter, term: Gradient, rows: slice) -> None:
        _add_term(self._gradients[term.weights], values, term, rows, 1.0)

    def descend(self, values: Interpreter, term: Gradient, rows: slice, rates: Mapping[str, float]) -> None:
        """Add -rate × the gradient to the weights: a plain rule's `add_gradient` and `update` in one."""
        _add_term(self._weights[term.weights], values, term, rows, -rates[term.weights])

    def update(self, rates: Mapping[str, float]) -> None:
        """Applies the rule to the summed gradient, which goes back to 0."""
        real = self.state.weights.dtype.type
        for group in self._groups:
            gradients = [self._gradients[name] for name in group if self.rule.bound != "none"]
            shared: dict[str, object] = {"squared_length": sum(np.vdot(each, each) for each in gradients)}
            for name in group:
                if self._counts_steps:
                    self.state.steps(name)[0] += 1
                    shared["steps"] = real(self.state.steps(name)[0])
                for part in self._parts[name]:
                    for key, new in self._formula(rate=real(rates[name]), **shared, **part).items():
                        part[key][...] = new
                    part["gradient"].fill(0)


def _in_parts(weights: Array) -> list[slice]:
    height = max(1, _CACHED_NUMBERS * len(weights) // weights.size)
    return [slice(start, start + height) for start in range(0, len(weights), height)]


def _add_term(into: Array, values: Interpreter, term: Gradient, rows: slice, scale: float) -> None:
    # into += scale × Σ xᵀ d
    d = values.values[term.d][rows]
    if term.x is None:
        into += scale * np.add.reduce(d, 0)
        return
    x = values.values[term.x][rows]
    if term.by_index:
        units = np.array(sorted(set(x[:, 0].tolist()) - {-1}), np.intp)
        into[units] += scale * (units[:, None] == x.T).astype(d.dtype).dot(d)
        return
    from scipy.linalg import blas  # slow to import, and a network that is only observed has no need of it

    # BLAS adds the product in place. It takes matrices by columns, so it is given intoᵀ += scale × dᵀ x.
    assert into.flags.c_contiguous
    gemm = blas.sgemm if into.dtype == np.float32 else blas.dgemm
    gemm(scale, d.T, x.T, beta=1.0, c=into.T, trans_b=True, overwrite_c=True)
