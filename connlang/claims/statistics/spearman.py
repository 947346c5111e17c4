"""`spearman`: the correlation of two measures' ranks, which may be partial."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from connlang.claims.ranks import ranks_of
from connlang.claims.statistic import Observations
from connlang.claims.statistics.cor import Cor
from connlang.ir.arrays import Reals
from connlang.tables.keys import RowKeys


class Spearman(
    Cor,
    name="spearman",
    doc="The mean over subjects of each one's correlation of two measures' ranks, over the rows with both.",
    positional=1,
    repeated=True,
):
    @staticmethod
    def observe(numbers: Reals, keys: Callable[[], RowKeys]) -> Observations:
        """Returns the products of each row's standardised ranks, with what it does to other rows' ranks.

        That second part sums to 0. It lets the jackknife leave out an item without ranking again.
        """
        is_whole, size = np.isfinite(numbers).all(1), numbers.shape[1] + 1
        terms = np.full((len(numbers), size, size), np.nan)
        if count := int(is_whole.sum()):
            ranks = np.column_stack([ranks_of(column) for column in numbers[is_whole].T])
            spread = np.where(ranks.std(0) > 0, ranks.std(0), np.inf)
            z = np.column_stack([(ranks - ranks.mean(0)) / spread, np.ones(count)])
            # G(a, b) = Σ z(b) over the rows that are higher in a, and half of it over ties, / sd(rank a)
            moved = np.zeros((count, size, size))
            for a, own in enumerate(ranks.T):
                level = np.unique(own, return_inverse=True)[1]
                sums = np.column_stack([np.bincount(level, column) for column in z.T])
                moved[:, a] = (sums.sum(0) - sums.cumsum(0) + sums / 2)[level] / spread[a]
            moved -= moved.mean(0)
            terms[is_whole] = z[:, :, None] * z[:, None, :] + moved + moved.transpose(0, 2, 1)
        return Observations(np.arange(len(numbers)), terms.reshape(len(numbers), size**2))
