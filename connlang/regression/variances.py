"""The search for the variance parameters of greatest likelihood."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from connlang.ir.arrays import Reals
from connlang.regression.design import Unfittable
from connlang.regression.deviance import Deviance, Point
from connlang.regression.elimination import Products, level_squares
from connlang.regression.problem import Problem, spans

_SINGULAR = 1e-4  # an SD, as a share of the residuals', that counts as none: lme4's tolerance
_NEAR, _EXACT, _CONVERGED = 1e-3, 1e-7, 1e-2  # gradients, of which the last leaves about 1e-4 to gain
_PERFECT = 1e-8  # the share of the variance below which the residuals count as none
_FEW = 10  # levels for each variance parameter, below which the deviance may well have several minima
_RESTARTS = 5


class Variances(NamedTuple):
    """For each block, a factor Λ of its effects' covariance σ²ΛΛ', with orthogonal columns."""

    factors: list[Reals]
    has_converged: bool

    @property
    def is_singular(self) -> bool:
        return any(np.linalg.norm(factor, axis=0).min() < _SINGULAR for factor in self.factors)


def variances_of(problem: Problem, products: Products) -> Variances:
    """Returns the variance parameters of greatest likelihood."""
    if not problem.blocks:
        return Variances([], True)
    deviance = Deviance(problem, products)
    best, *others = (_minimum(deviance, deviance.place_of(each)) for each in _starts(problem, products))
    for other in others:
        if other.value < best.value - 1e-6:
            best = other
    if not best.variance > _PERFECT:
        raise Unfittable("the fit is perfect: the predictors and the random effects leave no residuals")
    # What the search leaves of a variance of zero is rounding, and would have a correlation by chance.
    factors = [
        each * (np.linalg.norm(each, axis=0) > _SINGULAR / 10) for each in deviance.factors(best.place)
    ]
    return Variances(factors, _steepness(best) < _CONVERGED)


def _starts(problem: Problem, products: Products) -> Iterator[list[Reals]]:
    """Yields the covariances from which to search: a guess by moments, and more if levels are few."""
    rows, sums = len(problem.outcome), np.append(products.z1w[:, -1], products.z2w[:, -1])
    guesses = []
    for block, own in spans(problem.blocks):
        # With m rows to a level, E (Σ zy)² = m + m² var.
        excess = level_squares(sums[own], block.width).diagonal() / rows - 1
        guesses.append(np.diag(np.maximum(excess, 0.5)) * block.level_count / rows)
    yield guesses
    if any(b.level_count < _FEW * b.width * (b.width + 1) / 2 for b in problem.blocks):
        yield [np.eye(b.width) * 0.05 * b.level_count / rows for b in problem.blocks]
        yield [np.eye(b.width) * 10 for b in problem.blocks]


def _minimum(deviance: Deviance, start: Reals) -> Point:
    """Returns the minimum that a descent reaches, going on from wherever it only stalls."""
    point = _descent(deviance, start)
    for _ in range(_RESTARTS):
        if (again := _restart(deviance, point)) is None:
            break
        further = _descent(deviance, again)
        if not further.value < point.value - 1e-9:
            break
        point = further
    return point


def _descent(deviance: Deviance, start: Reals) -> Point:
    """Returns the lowest point that BFGS reaches from the start."""
    from scipy.optimize import minimize

    seen: list[Point] = []

    def objective(place: Reals) -> tuple[float, Reals]:
        seen.append(deviance.at(place.copy()))
        return seen[-1].value, seen[-1].gradient

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)  # of line searches that fail
        found = minimize(objective, start, jac=True, method="BFGS", options={"gtol": _NEAR, "maxiter": 500})
    return _polished(deviance, min(seen, key=lambda each: each.value), found.hess_inv)


def _polished(deviance: Deviance, point: Point, inverse: Reals) -> Point:
    """Returns where more steps of BFGS end. They go by the gradient, which rounding blurs far less."""
    for _ in range(30):
        if _steepness(point) < _EXACT:
            break
        step = -inverse @ point.gradient
        after = deviance.at(point.place + step)
        change = after.gradient - point.gradient
        if not (after.value < point.value + 1e-7 and step @ change > 0):
            break
        # H ← (I - sy'/s'y) H (I - ys'/s'y) + ss'/s'y
        turn = np.eye(len(step)) - np.outer(step, change) / (step @ change)
        point, inverse = after, turn @ inverse @ turn.T + np.outer(step, step) / (step @ change)
    return point


def _restart(deviance: Deviance, point: Point) -> Reals | None:
    """Returns a place from which to descend again, unless the point is a minimum.

    At a variance of zero the gradient by M vanishes, even if more variance would fit better. The gradient by
    the covariance then has a negative eigenvalue, and its vector says where to add some.
    """
    if not point.pulls:
        return None
    covariances, has_stalled = [each @ each.T for each in deviance.factors(point.place)], False
    for covariance, pull, size, block in zip(
        covariances, point.pulls, deviance.sizes, deviance.blocks, strict=True
    ):
        values, axes = np.linalg.eigh(pull / (size * block.level_count))
        if values[0] < -1e-5:
            covariance += np.outer(axes[:, 0], axes[:, 0]) * min(-values[0], 1) / size
            has_stalled = True
    return deviance.place_of(covariances) if has_stalled or _steepness(point) > _NEAR else None


def _steepness(point: Point) -> float:
    return float(np.abs(point.gradient).max())
