"""`largest_rise`: what the loss of each subject's costliest unit or head does."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from connlang.base.errors import Diagnostics, Mistake
from connlang.claims.statistic import SUBJECTS, Observations, Statistic, warn_of_repeated_regions
from connlang.ir.arrays import Reals
from connlang.procedures.checking import Test
from connlang.syntax.value_nodes import Expression
from connlang.tables.bounds import Bounds
from connlang.tables.keys import RowKeys


class LargestRise(
    Statistic,
    name="largest_rise",
    doc="The mean over subjects of the most that silencing one unit or head raises a measure's mean.",
    positional=1,
    repeated=True,
):
    """The largest rise from the intact network's mean, among the turns of a test with `each`.

    Each subject has its own costliest unit. A largest value is no sum over items, so it has no interval
    over them.
    """

    is_average = False
    can_run_over = (SUBJECTS,)

    @classmethod
    def check(cls, measures: Sequence[Expression], test: Test, diagnostics: Diagnostics) -> None:
        if not test.turns:
            message = f"`{cls.signature.name}` compares lesions, but `{test.name}` silences nothing in turn"
            raise Mistake(message, measures[0].span, "give the test `lesion=silence(LAYER, each=unit)`")
        warn_of_repeated_regions(measures, test, diagnostics)

    @staticmethod
    def bounds(of_measure: Bounds) -> Bounds:
        least, most = of_measure
        return least - most, most - least

    @staticmethod
    def observe(numbers: Reals, keys: Callable[[], RowKeys]) -> Observations:
        """Returns the largest rise as the term of every row with a value, so that empty rows are counted."""
        measure, turns = numbers[:, 0], keys().turn
        assert turns is not None
        is_filled = ~np.isnan(measure)
        turn = turns[is_filled]
        means = np.bincount(turn, measure[is_filled], minlength=1) / np.bincount(turn, minlength=1)
        rise = np.fmax.reduce(means[1:] - means[0], initial=math.nan)
        return Observations(np.arange(len(measure)), np.where(is_filled, rise, math.nan)[:, None])
