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
    problem, (rows, sentences) = equations.problem, equations.own_rows()
    # Δβ = (X'V⁻¹X - X(s)'X(s))⁻¹ X(s)'e(s), over a sentence's own rows
    # The columns are turned so that X'V⁻¹X = I, and each eigenvalue is a share of the information.
    turn = np.linalg.inv(np.linalg.cholesky(equations.information)).T
    columns, residuals = rows[:, :-1] @ turn, rows @ np.append(-coefficients, 1)
    found = []
    for own, starts in _chunks(sentences, len(turn)):
        scores = np.add.reduceat(columns[own] * residuals[own, None], starts)
        left, axes = _left(columns[own], starts)
        steps = np.einsum("sij,si->sj", axes, scores) / np.where(left > _LOST, left, np.inf)
        found.append(np.einsum("sij,sj->si", axes, steps))
    shifts: Reals = np.concatenate(found) @ (problem.fixed.to_terms @ turn).T * (1 - 1 / len(problem.keys))
    shifts[_undetermined(problem)] = np.nan
    return shifts


def _undetermined(problem: Problem) -> Flags:
    """Says for each sentence and term whether the other sentences leave the term undetermined."""
    columns, to_terms = problem.fixed.columns / np.sqrt(len(problem.outcome)), problem.fixed.to_terms
    found = np.zeros((len(problem.keys), len(to_terms)), bool)
    # A sentence can hold all the information on a direction only if its leverages sum to 1 or more.
    may_hold = problem.by_sentence(np.einsum("ij,ij->i", columns, columns)) > 0.99
    rows, terms = (
        np.flatnonzero(may_hold[problem.sentences]),
        to_terms / np.abs(to_terms).max(axis=1)[:, None],
    )
    for own, starts in _chunks(problem.sentences[rows], len(to_terms)):
        left, axes = _left(columns[rows[own]], starts)
        lost = axes * (left <= _LOST)[:, None, :]
        found[problem.sentences[rows[own[starts]]]] = (np.abs(terms @ lost) > 1e-7).any(axis=2)
    return found


def _chunks(sentences: Indices, terms: int) -> Iterator[tuple[Indices, Indices]]:
    """Yields the rows of some sentences at a time, in order, and the place among them where each starts."""
    order, sizes = np.argsort(sentences, kind="stable"), np.bincount(sentences)
    edges, step = np.append(0, np.cumsum(sizes[sizes > 0])), max(1, _NUMBERS // terms**2)
    for first in range(0, len(edges) - 1, step):
        own = edges[first : first + step + 1]
        yield order[own[0] : own[-1]], own[:-1] - own[0]


def _left(columns: Reals, starts: Indices) -> tuple[Reals, Reals]:
    """Returns the eigenvalues [sentences, k] and vectors [sentences, k, k] of I - X(s)'X(s)."""
    products = np.stack([np.add.reduceat(columns * each[:, None], starts) for each in columns.T], axis=1)
    values, vectors = np.linalg.eigh(np.eye(columns.shape[1]) - products)
    return values, vectors
