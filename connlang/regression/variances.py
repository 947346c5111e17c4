"""The search for the variance parameters of greatest likelihood, which mixedlm does."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np

from connlang.ir.arrays import Reals
from connlang.regression.problem import Problem, random_columns

_SINGULAR = 1e-4  # lme4's tolerance


class Variances(NamedTuple):
    """For each block, the lower triangular factor Λ of its effects' covariance σ²ΛΛ'."""

    factors: list[Reals]
    has_converged: bool

    @property
    def is_singular(self) -> bool:
        return any(np.abs(factor.diagonal()).min() < _SINGULAR for factor in self.factors)


def variances_of(problem: Problem) -> Variances:
    """Returns the variance parameters of greatest likelihood."""
    if not problem.blocks:
        return Variances([], True)
    from mixedlm.estimation.reml import LMMOptimizer
    from mixedlm.matrices.design import ModelMatrices, RandomEffectStructure
    from scipy.sparse import csc_matrix

    z = csc_matrix(random_columns(problem.blocks, [np.eye(each.width) for each in problem.blocks]))
    structures = [
        RandomEffectStructure(
            f"g{b.place}",
            [f"z{i}" for i in range(b.width)],
            b.level_count,
            b.width,
            True,
            {},
            "us",
            b.levels.astype(np.int32),
        )
        for b in problem.blocks
    ]
    n, p = problem.fixed.columns.shape
    names = [f"x{i}" for i in range(p)]
    matrices = ModelMatrices(
        problem.outcome,
        problem.fixed.columns,
        z,
        names,
        structures,
        n,
        p,
        z.shape[1],
        np.ones(n),
        np.zeros(n),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = LMMOptimizer(matrices, REML=False).optimize(method="auto")
    factors, start = [], 0
    for block in problem.blocks:
        factor, places = np.zeros((block.width, block.width)), np.tril_indices(block.width)
        factor[places] = found.theta[start : start + len(places[0])]
        factors.append(factor)
        start += len(places[0])
    return Variances(factors, bool(found.converged))
