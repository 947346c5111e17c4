"""Columns made orthogonal and of one size, so that no fit depends on their units or offsets."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from connlang.ir.arrays import Reals


class Standard(NamedTuple):
    """Columns [rows, k] with mean 0 and SD 1, and the means and SDs [k] that they had."""

    columns: Reals
    means: Reals
    spreads: Reals


class Basis(NamedTuple):
    """Orthogonal columns [rows, k] with mean square 1, which span an intercept and k - 1 given columns.

    `to_terms` [k, k] turns their coefficients into those of the intercept and the given columns.
    """

    columns: Reals
    to_terms: Reals


def standardised(given: Iterable[Reals], rows: int) -> Standard:
    """Returns the columns, of which none is constant, as z-scores."""
    columns = np.array(list(given), np.float64).reshape(-1, rows)
    sizes = np.abs(columns).max(axis=1)  # dividing by these first keeps the squares finite
    columns /= sizes[:, None]
    means = columns.mean(axis=1)
    columns -= means[:, None]
    columns -= columns.mean(axis=1)[:, None]  # what rounding left of a large offset
    spreads = columns.std(axis=1)
    columns /= spreads[:, None]
    return Standard(columns.T, means * sizes, spreads * sizes)


def basis_of(given: Iterable[Reals], rows: int) -> Basis:
    """Returns the basis of an intercept and the columns, which are not collinear. The intercept is first."""
    columns, means, spreads = standardised(given, rows)
    # (X - mean) / SD = Q R, so a coefficient b of √n Q is one of √n R⁻¹ b / SD of X
    q, r = np.linalg.qr(columns)
    sizes = np.sign(r.diagonal()) * np.sqrt(rows)
    to_terms = np.eye(1 + len(means))
    to_terms[1:, 1:] = np.linalg.inv(r) * sizes / spreads[:, None]
    to_terms[0, 1:] = -means @ to_terms[1:, 1:]
    return Basis(np.column_stack([np.ones(rows), q * sizes]), to_terms)
