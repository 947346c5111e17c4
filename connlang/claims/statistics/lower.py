"""`lower`: how often one sentence of an item has less of a measure than the other, as in minimal pairs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from connlang.base.errors import Diagnostics, Mistake
from connlang.claims.statistic import Observations, Statistic
from connlang.ir.arrays import Reals
from connlang.model import option_types as t
from connlang.procedures.checking import Test
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Expression
from connlang.tables.bounds import Bounds
from connlang.tables.keys import RowKeys
from connlang.tables.table import coded, distinct


class Lower(
    Statistic,
    name="lower",
    doc="The share of items whose summed measure is lower at a factor's first level. A tie counts half.",
    positional=1,
    repeated=True,
):
    factors = 1
    needs, example = "a measure, and then a factor", "pairs.surprisal, acceptable"

    measure: Expression = option(t.ON_COLUMNS, doc="a measure, then a factor, then any conditions")

    @classmethod
    def check(cls, measures: Sequence[Expression], test: Test, diagnostics: Diagnostics) -> None:
        if "sentence" not in test.measured:
            raise Mistake(
                f"`lower` compares an item's sentences, but `{test.name}` has none", measures[0].span
            )

    @staticmethod
    def bounds(of_measure: Bounds) -> Bounds:
        return 0, 1

    @staticmethod
    def observe(numbers: Reals, keys: Callable[[], RowKeys]) -> Observations:
        """Returns for each item on each occasion 1 if the first level is lower, 0 if higher, and ½ if equal.

        The measure is summed over a trial. Where a level has several trials their mean counts, and where it
        has none the item has no value.
        """
        measure, levels = numbers[:, 0], numbers[:, 1:].T == 1
        own = keys()
        example, pair = distinct([coded(own.item), coded(own.occasion)], len(numbers))
        sums = []
        for level in levels:
            trials = np.unique(own.trial[level], return_index=True)[1]
            count = np.bincount(pair[level][trials], minlength=len(example))
            sums.append(np.bincount(pair[level], measure[level], len(example)) / count)
        is_tie = np.isclose(sums[0], sums[1], rtol=1e-9, atol=0)
        outcomes = np.where(is_tie, 0.5, (np.sign(sums[1] - sums[0]) + 1) / 2)
        compared = np.unique(pair[levels.any(0)])
        return Observations(example[compared], outcomes[compared, None])
