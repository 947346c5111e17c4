"""The profiled deviance of a mixed model and its gradient (Bates, Mächler, Bolker & Walker 2015).

The search runs over a symmetric matrix M for each grouping, with Λ = sinh(M) / √(rows per level). That needs
no bounds, reaches every singular covariance, and gives large and small variances much the same curvature.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from connlang.ir.arrays import Reals
from connlang.regression.elimination import Elimination, Products, level_squares
from connlang.regression.problem import Problem, spans

_LARGEST = 15.0  # of M's eigenvalues: beyond it, rounding leaves nothing of the residuals


class Point(NamedTuple):
    """The deviance at a `place` of the search, up to a constant, and its `gradient` there.

    `pulls` are the gradients by each block's covariance ΛΛ', and `variance` is σ².
    """

    place: Reals
    value: float
    gradient: Reals
    pulls: Sequence[Reals]
    variance: float


class Deviance:
    """A problem's deviance, as a function of one vector that holds every block's M."""

    def __init__(self, problem: Problem, products: Products) -> None:
        self.blocks, self._products, self._rows = problem.blocks, products, len(problem.outcome)
        self.sizes = [self._rows / block.level_count for block in self.blocks]
        # The curvature by an entry of M is at most about 4 for each level.
        self._scales = [2 * math.sqrt(block.level_count) for block in self.blocks]

    def at(self, place: Reals) -> Point:
        """Returns the point, whose value is infinite if it is too far out to be worked out."""
        roots = list(self._roots(place))
        if all(np.abs(values).max() < _LARGEST for values, _ in roots):
            try:
                value, pulls, variance = self._profile(Elimination(self._products, self.factors(place)))
                return Point(place, value, self._gradient(roots, pulls), pulls, variance)
            except np.linalg.LinAlgError:
                pass
        return Point(place, math.inf, np.zeros(len(place)), [], math.nan)

    def factors(self, place: Reals) -> list[Reals]:
        """Returns each block's Λ, with orthogonal columns."""
        parts = zip(self._roots(place), self.sizes, strict=True)
        return [axes * np.sinh(values) / math.sqrt(size) for (values, axes), size in parts]

    def place_of(self, covariances: Sequence[Reals]) -> Reals:
        """Returns the place at which the blocks have these covariances ΛΛ'."""
        parts = []
        for covariance, size, scale in zip(covariances, self.sizes, self._scales, strict=True):
            values, axes = np.linalg.eigh(size * covariance)
            parts.append(scale * _packed((axes * np.arcsinh(np.sqrt(np.maximum(values, 0)))) @ axes.T))
        return np.concatenate(parts)

    def _roots(self, place: Reals) -> Iterator[tuple[Reals, Reals]]:
        """Yields the eigenvalues and vectors of each block's M."""
        edges = np.cumsum([math.comb(block.width + 1, 2) for block in self.blocks])[:-1]
        for block, own, scale in zip(self.blocks, np.split(place, edges), self._scales, strict=True):
            yield np.linalg.eigh(_unpacked(own / scale, block.width))

    def _profile(self, left: Elimination) -> tuple[float, list[Reals], float]:
        # d = log |V| + n log σ², where nσ² = r'V⁻¹r and r = y - Xβ at the best β
        root = np.linalg.cholesky(left.ww)
        variance = float(root[-1, -1]) ** 2 / self._rows
        scores = left.zw @ np.append(-np.linalg.solve(root[:-1, :-1].T, root[-1, :-1]), 1)
        # ∂d/∂(ΛΛ') = Σ over levels of Z'V⁻¹Z - (Z'V⁻¹r)(Z'V⁻¹r)' / σ²
        pulls = [
            trace - level_squares(scores[own], block.width) / variance
            for (block, own), trace in zip(spans(self.blocks), left.traces(), strict=True)
        ]
        return left.log_determinant + self._rows * math.log(variance), pulls, variance

    def _gradient(self, roots: Sequence[tuple[Reals, Reals]], pulls: Sequence[Reals]) -> Reals:
        parts = []
        for (values, axes), pull, size, scale in zip(roots, pulls, self.sizes, self._scales, strict=True):
            # Along M's axes, d sinh²(M) = dM (sinh² a - sinh² b) / (a - b) for eigenvalues a and b,
            # and sinh² a - sinh² b = sinh(a + b) sinh(a - b).
            gaps = np.maximum(np.abs(values[:, None] - values), 1e-100)
            rates = np.sinh(values[:, None] + values) * np.sinh(gaps) / gaps
            parts.append(_packed(axes @ (rates * (axes.T @ pull @ axes)) @ axes.T) / (size * scale))
        return np.concatenate(parts)


def _packed(matrix: Reals) -> Reals:
    """Returns a symmetric matrix as a vector with the same sum of squares."""
    rows, columns = np.tril_indices(len(matrix))
    packed: Reals = matrix[rows, columns] * np.where(rows == columns, 1, math.sqrt(2))
    return packed


def _unpacked(vector: Reals, width: int) -> Reals:
    rows, columns = np.tril_indices(width)
    matrix = np.empty((width, width))
    matrix[rows, columns] = matrix[columns, rows] = vector / np.where(rows == columns, 1, math.sqrt(2))
    return matrix
