"""What is to be fitted: an outcome, its predictors, and the groupings of its rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from connlang.ir.arrays import Flags, Indices, Reals

INTERCEPT = "intercept"


class Grouping(NamedTuple):
    """A random intercept with correlated random slopes, as lme4's `(1 + a + b | name)`.

    `levels` has a code for each row. The codes are any integers that are not negative.
    """

    name: str
    levels: Indices
    slopes: Mapping[str, Reals]


class Design(NamedTuple):
    """The complete rows of one regression. The intercept is implied, and `sentences` has a key for a row."""

    outcome: Reals
    predictors: Mapping[str, Reals]
    groupings: Sequence[Grouping]
    sentences: Indices

    def take(self, rows: Flags | Indices) -> Design:
        """Returns the design of some of the rows."""

        def of(columns: Mapping[str, Reals]) -> dict[str, Reals]:
            return {name: column[rows] for name, column in columns.items()}

        groupings = [Grouping(each.name, each.levels[rows], of(each.slopes)) for each in self.groupings]
        return Design(self.outcome[rows], of(self.predictors), groupings, self.sentences[rows])


class Unfittable(Exception):
    """A design that has no one best fit. The message names the cause."""


def is_nested(finer: Indices, coarser: Indices) -> bool:
    """Says whether each finer level lies within one coarser level. The finer codes have no gaps."""
    partner = np.empty(int(finer.max()) + 1, coarser.dtype)
    partner[finer] = coarser
    return bool((partner[finer] == coarser).all())


def ranked(codes: Indices) -> tuple[Indices, Indices]:
    """Returns the different codes in order, and each row's place among them. Small codes need no sorting."""
    if not (len(codes) and codes.min() >= 0 and codes.max() <= 10 * len(codes)):
        return np.unique(codes, return_inverse=True)
    is_used = np.bincount(codes) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[codes]
