"""What every statistic of a test's rows has: its options, and the way from rows to one subject's value."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from connlang.base.errors import Diagnostics
from connlang.claims.ranks import RankedPairs
from connlang.ir.arrays import Indices, Reals
from connlang.model import option_types as t
from connlang.procedures.checking import Test
from connlang.semantics import options as o
from connlang.semantics.options import Options, option
from connlang.syntax.value_nodes import Expression, Name, walk
from connlang.tables.bounds import Bounds
from connlang.tables.keys import RowKeys

SUBJECTS, ITEMS = "subjects", "items"
OVER = o.list_of(o.keyword(SUBJECTS, ITEMS), "`subjects`, `items`, or `[subjects, items]`")
FACTORS = o.list_of(t.ON_COLUMNS, "a column, or a list of them")


class Observations(NamedTuple):
    """What a statistic counts, such as words or sentences.

    `rows` has one of the rows behind each. `terms` is [observations, terms], with NaN where one has no value.
    """

    rows: Indices
    terms: Reals


class Statistic(Options):
    """A statistic of the rows of a test's table. As it stands it is their mean.

    Its unnamed arguments are so many `measures`, then so many `factors`, then any conditions. A subclass says
    what it observes and how their sums give its value. Cells, checkpoints and intervals follow from that.
    `is_average` says that the value is a mean of the observations, so that each item has its own.
    """

    measures: ClassVar[int] = 1
    factors: ClassVar[int] = 0
    needs: ClassVar[str] = "a measure"
    example: ClassVar[str] = "test.surprisal"
    is_average: ClassVar[bool] = True
    of_no_rows: ClassVar[float | None] = None
    can_run_over: ClassVar[tuple[str, ...]] = (SUBJECTS, ITEMS)
    runs_over: ClassVar[tuple[str, ...]] = (SUBJECTS,)

    measure: Expression = option(t.ON_COLUMNS, doc="a test's column, or a comparison, then any conditions")
    by: tuple[Expression, ...] = option(
        FACTORS, default="[]", doc="makes a table, with a cell for each value of these", last=True
    )
    over: tuple[str, ...] | None = option(
        OVER,
        default=None,
        doc="what the interval runs over",
        last=True,
    )
    update: Expression | None = option(
        t.ON_COLUMNS, default=None, doc="a checkpoint, a list of them or `first(...)`; by default the last"
    )
    epoch: Expression | None = option(
        t.ON_COLUMNS, default=None, doc="in place of `update`: the checkpoint that ends this epoch"
    )
    variant: Name | None = option(
        o.name_of("a variant"), default=None, doc="by default the variant in which the claim stands"
    )
    swept: Mapping[Name, Expression] = option(
        o.settings(o.ANY, "`[NAME=value, ...]`"),
        default="[]",
        doc="in a sweep, the subjects with these values",
    )

    @property
    def further_measures(self) -> tuple[Expression, ...]:
        """The measures that its named options hold."""
        return ()

    @classmethod
    def check(cls, measures: Sequence[Expression], test: Test, diagnostics: Diagnostics) -> None:
        """Raises a mistake if the statistic cannot be had of these measures in that test."""

    @staticmethod
    def bounds(of_measure: Bounds) -> Bounds:
        """Returns the range in which the value lies, given that of the first measure."""
        return of_measure

    @staticmethod
    def observe(numbers: Reals, keys: Callable[[], RowKeys]) -> Observations:
        """Returns the observations in some rows.

        `numbers` is [rows, measures], and then has a column of 1 and 0 for each level of each factor.
        `keys` works out those rows' keys, which takes time.
        """
        return Observations(np.arange(len(numbers)), numbers)

    @staticmethod
    def value(count: Reals, sums: Reals) -> Reals:
        """Returns the value for each of several samples, from its count [samples] and its sums of terms."""
        return sums[:, 0] / count

    @staticmethod
    def leverage(subjects: int) -> float:
        """Returns how much further one of so many subjects moves the value than it would move a mean."""
        return 1


class AcrossSubjects(Statistic):
    """A statistic in which a subject has no value until its ranks are set beside the others'."""

    is_average = False
    can_run_over = (SUBJECTS,)

    @staticmethod
    def ranked(numbers: Reals, keys: RowKeys) -> RankedPairs | None:
        """Returns what one subject keeps of its rows, or None if it has nothing to compare."""
        raise NotImplementedError

    @staticmethod
    def obstacle(subjects: Sequence[RankedPairs]) -> str | None:
        """Returns why these subjects cannot be compared, if they cannot."""
        raise NotImplementedError

    @staticmethod
    def side_by_side(subjects: Sequence[RankedPairs]) -> list[float]:
        """Returns each subject's value."""
        raise NotImplementedError


def repeated_columns(measures: Sequence[Expression], test: Test) -> list[Expression]:
    """Returns the columns of regions that the measures read, if the test repeats them for each token."""
    if "tokens" in test.measured or "word" not in test.measured:
        return []
    return [part for each in measures for part in walk(each) if str(part) in test.of_regions.values()]


def warn_of_repeated_regions(measures: Sequence[Expression], test: Test, diagnostics: Diagnostics) -> None:
    for column in repeated_columns(measures, test):
        message = f"`{column}` belongs to a region, but `{test.name}` repeats it for each of its tokens"
        diagnostics.warn(message, column.span, "give the test `per=region`")
