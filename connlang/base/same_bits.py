"""Arithmetic that gives the same bits on every processor, system and release of Python."""

from __future__ import annotations

import decimal
import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Reals = NDArray[np.floating[Any]]
_Indices = NDArray[np.integer[Any]]

_DIGITS = decimal.Context(prec=25, rounding=decimal.ROUND_HALF_EVEN, traps=[decimal.InvalidOperation])
_ROUNDING = 1e-9  # of a score's scale; adding its terms in another order moves it by far less


def sum_in_order(numbers: Iterable[float]) -> float:
    """Adds from left to right. Python's `sum` does so until 3.11, and later ones make up for rounding."""
    return reduce(operator.add, numbers, 0)


def log(number: float) -> float:
    """Returns the natural logarithm. That of `math` is the system's, whose last bit may differ."""
    return float(_DIGITS.ln(decimal.Decimal.from_float(number)))


def power(base: float, exponent: float) -> float:
    """Returns base to that power. Python's `**` is the system's, whose last bit may differ."""
    return float(_DIGITS.power(*map(decimal.Decimal.from_float, (base, exponent))))


def highest(rough: _Reals, scale: _Reals | float, exactly: Callable[[_Indices, int], _Reals]) -> _Indices:
    """Returns for each row the first column with the highest score.

    The `rough` scores may come from BLAS, whose rounding differs by processor, and even by column. So where
    some are nearly tied, `exactly(rows, column)` decides, which must add in a fixed order. `scale` is, for
    each row, about the most that the terms of a score can add up to.
    """
    best: _Indices = rough.argmax(1)
    is_near = rough >= (rough.max(1) - _ROUNDING * scale)[:, None]
    tied = np.flatnonzero(is_near.sum(1) > 1)
    is_near, scores = is_near[tied], np.full((len(tied), rough.shape[1]), -np.inf)
    for column in np.flatnonzero(is_near.any(0)).tolist():
        rows = is_near[:, column]
        scores[rows, column] = exactly(tied[rows], column)
    best[tied] = scores.argmax(1)
    return best
