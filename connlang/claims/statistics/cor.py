"""`cor`: Pearson's correlation of two measures, which may be partial."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from connlang.base.errors import Diagnostics, Mistake
from connlang.claims.statistic import ITEMS, SUBJECTS, Observations, Statistic, warn_of_repeated_regions
from connlang.ir.arrays import Reals
from connlang.model import option_types as t
from connlang.procedures.checking import Test
from connlang.semantics import options as o
from connlang.semantics.expressions import references
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Expression
from connlang.tables.bounds import Bounds
from connlang.tables.keys import RowKeys

_NO_VARIANCE = 1e-12  # of a measure whose own variance is 1


class Cor(
    Statistic,
    name="cor",
    doc="The mean over subjects of each one's correlation of two measures, over the rows that have both.",
    positional=1,
    repeated=True,
):
    measures = 2
    needs, example = "two measures", "test.surprisal, test.rt"
    is_average = False
    runs_over = (SUBJECTS, ITEMS)

    measure: Expression = option(t.ON_COLUMNS, doc="two measures, then any conditions")
    given_: tuple[Expression, ...] = option(
        o.list_of(t.ON_COLUMNS, "a list of measures"), default="[]", doc="measures to partial out"
    )

    @property
    def further_measures(self) -> tuple[Expression, ...]:
        return self.given_

    @classmethod
    def check(cls, measures: Sequence[Expression], test: Test, diagnostics: Diagnostics) -> None:
        for each in measures[:2]:
            if set() < set(map(str, references(each))) <= test.drawn.keys():
                hint = f"compare subjects with `effect(..., {each} > ...)`, or plot a `result` by it"
                raise Mistake(
                    f"`{cls.signature.name}` works within each subject, where `{each}` does not vary",
                    each.span,
                    hint,
                )
        warn_of_repeated_regions(measures, test, diagnostics)

    @staticmethod
    def bounds(of_measure: Bounds) -> Bounds:
        return -1, 1

    @staticmethod
    def observe(numbers: Reals, keys: Callable[[], RowKeys]) -> Observations:
        """Returns the products of each row's standard scores with one another and with 1."""
        whole = numbers[np.isfinite(numbers).all(1)]
        if len(whole):
            spread = whole.std(0)
            is_constant = spread <= 1e-12 * np.abs(whole).max(0)
            numbers = (numbers - whole.mean(0)) / np.where(is_constant, np.inf, spread)
        z = np.column_stack([numbers, np.ones(len(numbers))])
        return Observations(
            np.arange(len(z)), (z[:, :, None] * z[:, None, :]).reshape(len(z), z.shape[1] ** 2)
        )

    @staticmethod
    def value(count: Reals, sums: Reals) -> Reals:
        """Returns r, or no value where a measure is constant or the rows are too few."""
        size = math.isqrt(sums.shape[1])
        m = sums.reshape(-1, size, size) / np.maximum(count, 1)[:, None, None]
        # C = M(pair, pair) - M(pair, given) M(given, given)⁺ M(given, pair), where 1 is among the given
        c = m[:, :2, :2] - m[:, :2, 2:] @ np.linalg.pinv(m[:, 2:, 2:], 1e-12, hermitian=True) @ m[:, 2:, :2]
        # r = C₁₂ / √(C₁₁ C₂₂)
        r = np.clip(c[:, 0, 1] / np.sqrt(c[:, 0, 0] * c[:, 1, 1]), -1, 1)
        varies = np.minimum(c[:, 0, 0], c[:, 1, 1]) > _NO_VARIANCE
        return np.where(varies & (count >= size), r, np.nan)
