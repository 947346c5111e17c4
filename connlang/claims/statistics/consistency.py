"""`consistency`: how far the subjects agree on which pairs of items are alike."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from connlang.base.errors import Diagnostics, Mistake
from connlang.claims.ranks import RankedPairs
from connlang.claims.statistic import AcrossSubjects
from connlang.ir.arrays import Reals
from connlang.procedures.checking import Test
from connlang.syntax.value_nodes import Expression
from connlang.tables.bounds import Bounds
from connlang.tables.keys import RowKeys

_ALONE = "`consistency` needs two subjects whose values vary"
_OTHER_PAIRS = "the subjects have different pairs of items here, so `consistency` cannot compare them"


class Consistency(
    AcrossSubjects,
    name="consistency",
    doc="The mean of each subject's rank correlations with the others, over a `similarity` test's pairs.",
    positional=1,
    repeated=True,
):
    example = "pairs.distance"

    @classmethod
    def check(cls, measures: Sequence[Expression], test: Test, diagnostics: Diagnostics) -> None:
        if not test.options.has_pairs:
            message = f"`consistency` compares pairs of items, but `{test.name}` is no `similarity` test"
            raise Mistake(message, measures[0].span)
        if not test.corpus.shared:
            message = f"each subject draws its own items of `{test.corpus.name}`, so they cannot be compared"
            raise Mistake(message, measures[0].span, "give the corpus `shared=true`")

    @staticmethod
    def bounds(of_measure: Bounds) -> Bounds:
        return -1, 1

    @staticmethod
    def ranked(numbers: Reals, keys: RowKeys) -> RankedPairs | None:
        assert keys.pairs is not None
        return RankedPairs.of(numbers[:, 0], keys.pairs)

    @staticmethod
    def obstacle(subjects: Sequence[RankedPairs]) -> str | None:
        if len(subjects) < 2:
            return _ALONE
        return _OTHER_PAIRS if len({each.digest for each in subjects}) > 1 else None

    @staticmethod
    def side_by_side(subjects: Sequence[RankedPairs]) -> list[float]:
        """Returns each subject's mean rank correlation with the others."""
        total = sum(each.direction() for each in subjects)
        # mean of r(k, j) over j ≠ k = (z(k) · Σ z - 1) / (n - 1)
        means = ((np.dot(each.direction(), total) - 1) / (len(subjects) - 1) for each in subjects)
        return [float(np.clip(each, -1, 1)) for each in means]

    @staticmethod
    def leverage(subjects: int) -> float:
        # Leaving one out takes away its correlations from the others' values too: 2 (n - 1) / (n - 2).
        return 2 * (subjects - 1) / (subjects - 2) if subjects > 2 else np.nan
