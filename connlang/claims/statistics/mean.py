"""`mean` and `count`."""

from __future__ import annotations

import math
from collections.abc import Sequence

from connlang.base.errors import Diagnostics
from connlang.claims.statistic import SUBJECTS, Statistic, warn_of_repeated_regions
from connlang.ir.arrays import Reals
from connlang.procedures.checking import Test
from connlang.syntax.value_nodes import Expression
from connlang.tables.bounds import Bounds


class Mean(
    Statistic,
    name="mean",
    doc="The mean over subjects of each one's mean over the rows.",
    positional=1,
    repeated=True,
):
    @classmethod
    def check(cls, measures: Sequence[Expression], test: Test, diagnostics: Diagnostics) -> None:
        warn_of_repeated_regions(measures[:1], test, diagnostics)


class Count(
    Statistic,
    name="count",
    doc="The mean over subjects of the number of rows with a value.",
    positional=1,
    repeated=True,
):
    is_average = False
    of_no_rows = 0.0
    can_run_over = (SUBJECTS,)

    @staticmethod
    def bounds(of_measure: Bounds) -> Bounds:
        return -math.inf, math.inf

    @staticmethod
    def value(count: Reals, sums: Reals) -> Reals:
        return count
