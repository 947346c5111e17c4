"""How far each sentence moves the coefficients of a fit."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from connlang.ir.arrays import Flags, Indices, Reals
from connlang.regression.equations import Equations
from connlang.regression.problem import Problem

_NUMBERS = 1 << 20  # in the matrices of the sentences that are worked on at once
_LOST = 1e-10  # the share of the information on some direction, below which none counts as left


def shifts_of(equations: Equations, coefficients: Reals) -> Reals:
    """Returns (β - β without a sentence)(n - 1) / n [sentences, terms], at fixed variance parameters.

    This is the exact jackknife unless effects cross sentences. Those then follow β as they do in the whole
    data. A term that cannot be estimated without a sentence has NaN there.
    """
    problem, adjusted = equations.problem, equations.adjusted()
    fixed, to_terms = problem.fixed
    residuals = equations.residuals(coefficients)
    # With X̃ for the adjusted X:  Δβ = (X'V⁻¹X - X̃(s)' (V⁻¹X)(s))⁻¹ X̃(s)' e(s)
    # The columns are turned so that X'V⁻¹X = I, and each eigenvalue is a share of the information.
    turn = np.linalg.inv(np.linalg.cholesky(equations.information)).T
    found = []
    for rows, starts in _chunks(problem):
        own = adjusted[rows] @ turn
        scores = np.add.reduceat(own * residuals[rows, None], starts)
        left, axes = _left(own, equations.weighted[rows, :-1] @ turn, starts)
        steps = np.einsum("sij,si->sj", axes, scores) / np.where(left > _LOST, left, np.inf)
        shifts = np.einsum("sij,sj->si", axes, steps) @ (to_terms @ turn).T
        found.append(np.where(_needs(fixed[rows] / np.sqrt(len(fixed)), starts, to_terms), np.nan, shifts))
    return np.concatenate(found) * (1 - 1 / len(problem.keys))


def _chunks(problem: Problem) -> Iterator[tuple[Indices, Indices]]:
    """Yields the rows of some sentences at a time, in order, and the place among them where each starts."""
    order = np.argsort(problem.sentences, kind="stable")
    edges = np.append(0, np.cumsum(np.bincount(problem.sentences)))
    step = max(1, _NUMBERS // problem.fixed.columns.shape[1] ** 2)
    for first in range(0, len(problem.keys), step):
        own = edges[first : first + step + 1]
        yield order[own[0] : own[-1]], own[:-1] - own[0]


def _left(one: Reals, other: Reals, starts: Indices) -> tuple[Reals, Reals]:
    """Returns the eigenvalues [sentences, k] and vectors [sentences, k, k] of I - one(s)' other(s)."""
    products = np.stack([np.add.reduceat(one * column[:, None], starts) for column in other.T], axis=1)
    values, vectors = np.linalg.eigh(np.eye(one.shape[1]) - products)
    return values, vectors


def _needs(fixed: Reals, starts: Indices, to_terms: Reals) -> Flags:
    """Says for each sentence and term whether the other sentences leave the term undetermined."""
    needs = np.zeros((len(starts), len(to_terms)), bool)
    # A sentence can hold all the information on a direction only if its leverages sum to 1 or more.
    if (np.add.reduceat((fixed**2).sum(axis=1), starts) > 0.99).any():
        left, axes = _left(fixed, fixed, starts)
        sizes = to_terms / np.abs(to_terms).max(axis=1, keepdims=True)
        needs = (np.abs(sizes @ (axes * (left <= _LOST)[:, None, :])) > 1e-7).any(axis=2)
    return needs
