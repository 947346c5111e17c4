"""`consistency`: how far the subjects agree on which pairs of items are alike."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from connlang.base.errors import Diagnostics, Mistake
from connlang.claims.statistic import SUBJECTS, Statistic
from connlang.claims.statistics.spearman import ranks_of
from connlang.ir.arrays import Reals
from connlang.procedures.checking import Test
from connlang.procedures.similarity import Similarity
from connlang.syntax.value_nodes import Expression
from connlang.tables.bounds import Bounds
from connlang.tables.keys import PairKeys

_ALONE = "`consistency` needs two subjects whose values vary"
_OTHER_PAIRS = "the subjects have different pairs of items here, so `consistency` cannot compare them"


class Consistency(
    Statistic,
    name="consistency",
    doc="The mean of each subject's rank correlations with the others, over a `similarity` test's pairs.",
    positional=1,
    repeated=True,
):
    example = "pairs.distance"
    is_average = False
    can_run_over = (SUBJECTS,)

    @classmethod
    def check(cls, measures: Sequence[Expression], test: Test, diagnostics: Diagnostics) -> None:
        if not isinstance(test.options, Similarity):
            message = f"`consistency` compares pairs of items, but `{test.name}` is no `similarity` test"
            raise Mistake(message, measures[0].span)
        if not test.corpus.shared:
            message = f"each subject draws its own items of `{test.corpus.name}`, so they cannot be compared"
            raise Mistake(message, measures[0].span, "give the corpus `shared=true`")

    @staticmethod
    def bounds(of_measure: Bounds) -> Bounds:
        return -1, 1


@dataclass(frozen=True)
class RankedPairs:
    """One subject's ranks of some pairs, doubled and as uint32, and a digest of which pairs those are."""

    ranks: bytes
    digest: str

    @classmethod
    def of(cls, numbers: Reals, keys: PairKeys) -> RankedPairs | None:
        """Returns the ranks of the pairs that have a number, or None if those do not vary."""
        is_filled = ~np.isnan(numbers)
        ranks = ranks_of(numbers[is_filled])
        if len(ranks) < 3 or ranks.min() == ranks.max():
            return None
        digest = hashlib.blake2b(keys.contents[is_filled].astype("<i8").tobytes(), digest_size=16)
        return cls((2 * ranks).astype("<u4").tobytes(), digest.hexdigest())

    def direction(self) -> Reals:
        """Returns the ranks less their mean, scaled to a length of 1."""
        ranks = np.frombuffer(self.ranks, "<u4")
        centred: Reals = ranks - ranks.mean()
        return centred / np.linalg.norm(centred)


def obstacle(subjects: Sequence[RankedPairs]) -> str | None:
    """Returns why these subjects cannot be compared, if they cannot."""
    if len(subjects) < 2:
        return _ALONE
    return _OTHER_PAIRS if len({each.digest for each in subjects}) > 1 else None


def consistencies(subjects: Sequence[RankedPairs]) -> list[float]:
    """Returns each subject's mean rank correlation with the others."""
    total = sum(each.direction() for each in subjects)
    # mean of r(k, j) over j ≠ k = (z(k) · Σ z - 1) / (n - 1)
    means = ((np.dot(each.direction(), total) - 1) / (len(subjects) - 1) for each in subjects)
    return [float(np.clip(each, -1, 1)) for each in means]


def leverage(subjects: int) -> float:
    """Returns how much further a subject moves the mean than if the subjects' values were independent."""
    # Leaving one out takes away its correlations from the others' values too: 2 (n - 1) / (n - 2).
    return 2 * (subjects - 1) / (subjects - 2) if subjects > 2 else np.nan
