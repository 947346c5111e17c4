"""The mixed-model equations at given variance parameters (Bates, Mächler, Bolker & Walker 2015).

The model is y = Xβ + Uu + e with U = ZΛ, where u and e are independent and N(0, σ²I). So the covariance of y
is σ²V with V = I + UU'. Least squares is the case in which U has no columns.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from connlang.ir.arrays import Flags, Indices, Reals
from connlang.regression.elimination import Elimination, Products
from connlang.regression.problem import Problem, random_columns, spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Parameters(NamedTuple):
    """The coefficients β and the residual variance σ², in a problem's units."""

    coefficients: Reals
    variance: float


class Equations:
    """A problem's equations, solved for the random effects given the `factors` of their covariances.

    An effect is a sentence's own if all rows of its level lie in that sentence, and is crossing otherwise.
    """

    def __init__(self, problem: Problem, products: Products, factors: Sequence[Reals]) -> None:
        self.problem = problem
        both, left = np.column_stack([problem.fixed.columns, problem.outcome]), Elimination(products, factors)
        self._random = random_columns(len(both), problem.blocks, factors)
        self._homes, self._is_own = _homes(problem)
        # The effects that fit [X y] are B = U'V⁻¹ [X y], and V⁻¹ [X y] = [X y] - UB.
        self._effects, self._log_determinant = np.empty_like(left.zw), left.log_determinant
        for (block, own), factor in zip(spans(problem.blocks), factors, strict=True):
            by_level = left.zw[own].reshape(block.level_count, block.width, -1)
            self._effects[own] = (factor.T @ by_level).reshape(block.size, -1)
        self._weighted = both - self._random @ self._effects
        # [X y]' V⁻¹ [X y], as a sum of squares so that nothing cancels
        self._products = self._weighted.T @ self._weighted + self._effects.T @ self._effects
        self.information = self._products[:-1, :-1]

    def best(self) -> Parameters:
        """Returns the parameters of greatest likelihood."""
        # β = (X'V⁻¹X)⁻¹ X'V⁻¹y, and σ² = (|e|² + |u|²) / n
        coefficients = np.linalg.solve(self.information, self._products[:-1, -1])
        return Parameters(coefficients, self._squares(coefficients) / len(self._weighted))

    def loglik(self, at: Parameters) -> float:
        """Returns the log-likelihood of the outcome in its given units."""
        # -2ℓ = n log 2πσ² + log |U'U + I| + (|e|² + |u|²) / σ²
        constant = len(self._weighted) * self._log_scale(at) + self._log_determinant
        return -(constant + self._squares(at.coefficients) / at.variance) / 2

    def logliks(self, at: Parameters) -> Reals:
        """Returns each sentence's log density given the crossing effects, less its share of their penalty."""
        # -2ℓ(s) = n(s) log 2πσ² + log |U'U + I| over its own effects + (|e(s)|² + its share of |u|²) / σ²
        squares = (self._weighted @ np.append(-at.coefficients, 1)) ** 2 + self._penalties(at.coefficients)
        parts = self.problem.by_sentence(self._log_scale(at) + squares / at.variance)
        if self._is_own.any():
            pivots = _log_pivots(self._random[:, self._is_own])
            parts += np.bincount(self._homes[self._is_own], pivots, len(parts))
        return -parts / 2

    def residuals(self, coefficients: Reals) -> Reals:
        """Returns what the predictors and the crossing effects leave of the outcome."""
        signs = np.append(-coefficients, 1)
        left: Reals = self._weighted @ signs + self._random @ (self._is_own * (self._effects @ signs))
        return left

    def own_rows(self) -> tuple[Reals, Indices]:
        """Returns the rows of [X y] that belong to a sentence, and the sentence of each.

        The fit is that of least squares to the rows V⁻¹ [X y], with a row B for each effect's penalty.
        """
        rows = np.vstack([self._weighted, self._effects[self._is_own]])
        return rows, np.append(self.problem.sentences, self._homes[self._is_own])

    def crossing_information(self) -> Reals:
        """Returns the part of X'V⁻¹X that is no sentence's, and comes from the crossing effects' penalty."""
        crossing = self._effects[~self._is_own, :-1]
        return crossing.T @ crossing

    def _log_scale(self, at: Parameters) -> float:
        return math.log(2 * math.pi * at.variance) + 2 * math.log(self.problem.unit)

    def _squares(self, coefficients: Reals) -> float:
        e, u = (each @ np.append(-coefficients, 1) for each in (self._weighted, self._effects))
        return float(e @ e + u @ u)

    def _penalties(self, coefficients: Reals) -> Reals:
        """Returns |u|², with each level's part shared equally among its rows."""
        squares = (self._effects @ np.append(-coefficients, 1)) ** 2
        shares = np.zeros(len(self._weighted))
        for block, own in spans(self.problem.blocks):
            of_levels = squares[own].reshape(-1, block.width).sum(axis=1)
            shares += (of_levels / np.bincount(block.levels))[block.levels]
        return shares


def _homes(problem: Problem) -> tuple[Indices, Flags]:
    """Returns for each effect a sentence in which its level occurs, and whether that is the only one."""
    homes, is_own = [np.zeros(0, np.int64)], [np.zeros(0, bool)]
    for block in problem.blocks:
        home = np.empty(block.level_count, np.int64)
        home[block.levels] = problem.sentences
        away = np.bincount(block.levels, home[block.levels] != problem.sentences)
        homes.append(home.repeat(block.width))
        is_own.append((away == 0).repeat(block.width))
    return np.concatenate(homes), np.concatenate(is_own)


def _log_pivots(random: csr_array) -> Reals:
    """Returns each column's term of log |U'U + I|. It is positive definite, so no rows are swapped."""
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import splu

    matrix = (random.T @ random + eye_array(random.shape[1])).tocsc()
    solver = splu(matrix, permc_spec="NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})
    pivots: Reals = np.log(np.abs(solver.U.diagonal()))[solver.perm_c]
    return pivots
