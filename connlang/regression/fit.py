"""Fits by maximum likelihood, and the likelihood of sentences that a fit has not seen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from connlang.base.errors import listing
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.regression.checks import check
from connlang.regression.design import INTERCEPT, Design, Unfittable
from connlang.regression.elimination import Products, products_of
from connlang.regression.equations import Equations
from connlang.regression.influence import shifts_of
from connlang.regression.problem import Problem, problem_of
from connlang.regression.variances import Variances, variances_of

_Loadings = list[tuple[str, list[tuple[str, Reals]]]]


@dataclass(frozen=True)
class Fit:
    """A fitted regression, with each sentence's part in it.

    `errors` are the model's own standard errors, as those of lme4 and `lm`. `crossing_errors` are the part of
    them that comes from drawing the levels that cross sentences, such as readers, which `shifts` hold fixed.
    `spreads` has (grouping, term, SD) for each random effect and then ("residual", "", SD), and
    `correlations` has (grouping, term, term, r), with NaN where an SD is zero.
    `sentences` are the sorted keys, by which `shifts` [sentences, terms] and `logliks` [sentences] go.
    `residuals` [rows] are what the predictors and the effects that cross sentences leave of the outcome.
    """

    terms: tuple[str, ...]
    estimates: Reals
    errors: Reals
    loglik: float
    spreads: tuple[tuple[str, str, float], ...]
    correlations: tuple[tuple[str, str, str, float], ...]
    is_singular: bool
    has_converged: bool
    sentences: Indices
    shifts: Reals
    logliks: Reals
    crossing_errors: Reals
    residuals: Reals


@dataclass(frozen=True)
class HeldOut:
    """The log-likelihood of each of the sorted `sentences` under a fit to the other folds.

    It is singular if any fold's fit is, and has converged if all have.
    """

    sentences: Indices
    logliks: Reals
    is_singular: bool
    has_converged: bool


def fit(design: Design) -> Fit:
    """Returns the fit of greatest likelihood, which is by least squares if the design has no groupings."""
    with _fitting(design):
        return _fit_of(design, problem_of(design))


def held_out_logliks(design: Design, folds: int) -> HeldOut:
    """Scores each fold under a fit to the others. A sentence's fold is its key's rank modulo `folds`."""
    if folds < 2:
        raise Unfittable(f"cross-validation needs at least 2 folds, and has {folds}")
    with _fitting(design):
        problem = problem_of(design)
        if (count := len(problem.keys)) < folds:
            raise Unfittable(f"{folds:,} folds need as many sentences, and the rows have {count:,}")
        logliks, found, products = np.zeros(count), [], products_of(problem)
        for fold in range(folds):
            is_held = np.arange(count) % folds == fold
            try:
                check(design.take(~is_held[problem.sentences]))
                logliks[is_held], variances = _scored(problem, products, is_held)
            except Unfittable as cause:
                raise Unfittable(f"without the sentences of fold {fold + 1} of {folds}, {cause}") from None
            found.append(variances)
    is_singular, has_converged = any(v.is_singular for v in found), all(v.has_converged for v in found)
    return HeldOut(problem.keys, logliks, is_singular, has_converged)


@contextmanager
def _fitting(design: Design) -> Iterator[None]:
    """Checks the design, and holds the block to one thread."""
    try:
        with _thread_pools().limit(limits=1):
            check(design)
            yield
    except MemoryError:
        names = listing(each.name for each in design.groupings)
        cause = f"for the levels of {names}" if names else "for so many rows and predictors"
        raise Unfittable(f"there is not enough memory {cause}") from None
    except np.linalg.LinAlgError:
        raise Unfittable("the predictors are too nearly collinear, or the fit too nearly perfect") from None


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS can be limited only once it is loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _fit_of(design: Design, problem: Problem) -> Fit:
    products = products_of(problem)
    variances = variances_of(problem, products)
    equations = Equations(problem, products, variances.factors)
    best, to_terms = equations.best(), problem.fixed.to_terms
    rows, terms = problem.fixed.columns.shape
    # lme4 divides the squares by n, and `lm` by n - p.
    sigma = problem.unit * math.sqrt(best.variance * (1 if problem.blocks else rows / (rows - terms)))
    # cov β = σ² (X'V⁻¹X)⁻¹
    inverse = np.linalg.inv(equations.information)
    crossing = inverse @ equations.crossing_information() @ inverse
    loadings = _loadings(design, problem, variances)
    loglik = equations.loglik(best)
    return Fit(
        terms=(INTERCEPT, *design.predictors),
        estimates=to_terms @ (problem.removed + problem.unit * best.coefficients),
        errors=sigma * _roots(to_terms, inverse),
        loglik=loglik,
        spreads=(*_spreads(loadings, sigma), ("residual", "", float(sigma))),
        correlations=tuple(_correlations(loadings)),
        is_singular=variances.is_singular,
        has_converged=variances.has_converged,
        sentences=problem.keys,
        shifts=problem.unit * shifts_of(equations, best.coefficients),
        logliks=_summing_to(loglik, equations.logliks(best), np.bincount(problem.sentences)),
        crossing_errors=sigma * _roots(to_terms, crossing),
        residuals=problem.unit * equations.residuals(best.coefficients),
    )


def _scored(problem: Problem, products: Products, is_held: Flags) -> tuple[Reals, Variances]:
    """Returns the log-likelihoods of the held sentences given the others, and the others' variances."""
    training = problem.take(~is_held[problem.sentences])
    own = products_of(training)
    variances = variances_of(training, own)
    seen, whole = Equations(training, own, variances.factors), Equations(problem, products, variances.factors)
    best = seen.best()
    # log p(fold | training) = ℓ(training and fold) - ℓ(training)
    total = whole.loglik(best) - seen.loglik(best)
    sizes = np.bincount(problem.sentences)[is_held]
    return _summing_to(total, whole.logliks(best)[is_held], sizes), variances


def _summing_to(total: float, parts: Reals, sizes: Indices) -> Reals:
    """Returns the parts, with what they lack of the total shared out in proportion to the sizes."""
    shared: Reals = parts + (total - parts.sum()) * sizes / sizes.sum()
    return shared


def _roots(to_terms: Reals, covariance: Reals) -> Reals:
    """Returns the terms' SDs, given the covariance of a basis's coefficients."""
    sizes = np.abs(to_terms).max(axis=1)
    scaled = to_terms / sizes[:, None]
    roots: Reals = sizes * np.sqrt(np.maximum(((scaled @ covariance) * scaled).sum(axis=1), 0))
    return roots


def _loadings(design: Design, problem: Problem, variances: Variances) -> _Loadings:
    """Returns for each grouping, in the design's order, each term's row of Λ in the given units."""
    found = {b.place: b.basis.to_terms @ f for b, f in zip(problem.blocks, variances.factors, strict=True)}
    return [
        (each.name, list(zip((INTERCEPT, *each.slopes), found[place], strict=True)))
        for place, each in enumerate(design.groupings)
    ]


def _spreads(loadings: _Loadings, sigma: float) -> Iterator[tuple[str, str, float]]:
    for name, rows in loadings:
        for term, row in rows:
            yield name, term, float(sigma * math.hypot(*row))


def _correlations(loadings: _Loadings) -> Iterator[tuple[str, str, str, float]]:
    for name, rows in loadings:
        for (first, one), (second, other) in combinations(rows, 2):
            if one.any() and other.any():
                cosine = (one / math.hypot(*one)) @ (other / math.hypot(*other))
                yield name, first, second, float(np.clip(cosine, -1, 1))
            else:
                yield name, first, second, math.nan
