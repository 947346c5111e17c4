"""A statistic of one subject's rows at one checkpoint: all that a claim needs to know of the table."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal

import numpy as np

from connlang.claims.fit_records import FitRecord
from connlang.claims.fitting import fitted
from connlang.claims.intervals import Shifts
from connlang.claims.ranks import RankedPairs
from connlang.claims.statistic import AcrossSubjects, Statistic
from connlang.claims.statistics.fitted import Regression
from connlang.claims.statistics.registry import OF_ROWS
from connlang.corpus.items import Cell
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.semantics.expressions import Value, as_number
from connlang.syntax.value_nodes import Expression
from connlang.tables.column import keeps_case
from connlang.tables.table import Coded, Rows, distinct

_FEWEST_PAIRED = 4  # items whose pairs can have an interval


@dataclass(frozen=True)
class Tally:
    """A statistic of a measure, over the rows of a test that meet the `conditions` and `levels`.

    `others` are its further measures and the levels of its own factors. It has a cell for each combination of
    the values of `by`. A row in which a level or one of those values is empty is in no cell.
    With `items`, it also keeps what each item adds: `weighed` by its rows, or with all counting `equally`.
    With a `regression`, the measure is the outcome and the `others` are the predictors.
    """

    test: str
    measure: Expression
    conditions: tuple[Expression, ...] = ()
    statistic: str = "mean"
    others: tuple[Expression, ...] = ()
    levels: tuple[Expression, ...] = ()
    by: tuple[Expression, ...] = ()
    items: Literal["weighed", "equally"] | None = None
    regression: Regression | None = None

    @cached_property
    def key(self) -> str:
        """The text under which a subject's record holds it."""
        parts = (self.measure, *self.others), self.conditions, self.levels, self.by
        written = "; ".join(", ".join(map(str, part)) for part in parts)
        written += f"; {self.regression}" if self.regression else ""
        return f"{self.statistic} of {self.test}: {written}; {self.items or ''}".rstrip("; ")

    @property
    def measures(self) -> tuple[Expression, ...]:
        return self.measure, *self.others[: len(self.others) - len(self.own_levels)], *self._random

    @property
    def _random(self) -> tuple[Expression, ...]:
        return self.regression.expressions if self.regression else ()

    @property
    def own_levels(self) -> tuple[Expression, ...]:
        """The two conditions of each of the statistic's own factors."""
        return self.others[len(self.others) - 2 * OF_ROWS[self.statistic].factors :]

    @property
    def placing(self) -> tuple[Expression, ...]:
        """The formulas that a row needs a value of, to be in any cell."""
        return *self.own_levels, *self.levels, *self.by

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return self.measure, *self.others, *self._random, *self.conditions, *self.levels, *self.by


@dataclass(frozen=True)
class TalliedCell:
    """A statistic's value in one cell, and the numbers of observations with a value and with none.

    `items` holds the keys of the items as int64. `shifts` holds as float64 how far each moves the value,
    by the jackknife. A regression has its `fits`, and `notes` of what is wrong with them. A statistic across
    subjects has no value until it is read beside the others', and keeps the pairs that it has `ranked`.
    """

    value: float | None
    filled: int
    empty: int
    levels: tuple[Cell, ...] = ()
    items: bytes = b""
    shifts: bytes = b""
    fits: tuple[FitRecord, ...] = ()
    notes: tuple[str, ...] = ()
    ranked: RankedPairs | None = None


@dataclass(frozen=True)
class Tallied:
    """A tally's cells, by `cell_key`, and the number of rows that an empty factor left out of them all."""

    cells: dict[str, TalliedCell]
    unplaced: int = 0


def level_key(level: Value, factor: Expression) -> str:
    """Returns the same text for the values that a condition takes as equal: `u` and `U`, or 1 and 1.0."""
    if (number := as_number(level)) is not None and not isinstance(level, str):
        return repr(float(number) + 0.0)
    return str(level) if keeps_case(factor) else str(level).casefold()


def cell_key(level_keys: Iterator[str]) -> str:
    return "\n".join(level_keys)


@np.errstate(all="ignore")
def tallied(rows: Rows, tally: Tally) -> Tallied:
    """Returns the tally of a table's rows."""
    statistic = OF_ROWS[tally.statistic]
    factors = [rows.values(each) for each in tally.by]
    is_placed = _all(rows, [~rows.values(each).is_empty for each in tally.placing])
    is_chosen = _all(rows, list(map(rows.mask, tally.conditions)))
    (kept,) = _all(rows, [is_chosen, is_placed, *map(rows.mask, tally.levels)]).nonzero()
    if tally.regression is None:
        numbers = np.column_stack([*map(rows.numbers, tally.measures), *map(rows.mask, tally.own_levels)])
        numbers[np.isinf(numbers)] = np.nan
    cells = {}
    for own in _rows_by_cell(kept, factors, tally):
        levels = tuple(each.levels[each.codes[own[0]]] for each in factors)
        key = cell_key(map(level_key, levels, tally.by))
        if tally.regression is None:
            cells[key] = _cell(statistic, tally, numbers[own], rows, own, levels)
        else:
            cells[key] = _fitted_cell(tally, tally.regression, rows, own, levels)
    return Tallied(cells, int(np.count_nonzero(is_chosen & ~is_placed)))


def _all(rows: Rows, masks: list[Flags]) -> Flags:
    return reduce(operator.and_, masks) if masks else rows.every


def _rows_by_cell(kept: Indices, factors: list[Coded], tally: Tally) -> list[Indices]:
    """Returns the rows of each cell, with the cells in the order of their first rows."""
    if not factors:
        return [kept]
    keyed = [
        Coded.of(level_key(level, formula) for level in each.levels)[each.codes[kept]]
        for each, formula in zip(factors, tally.by, strict=True)
    ]
    cell = distinct(keyed, len(kept))[1]
    parts = np.split(kept[np.argsort(cell, kind="stable")], np.cumsum(np.bincount(cell)))
    return sorted(parts[:-1], key=lambda part: part[0])


def _cell(
    statistic: type[Statistic],
    tally: Tally,
    numbers: Reals,
    rows: Rows,
    own: Indices,
    levels: tuple[Cell, ...],
) -> TalliedCell:
    observed, terms = statistic.observe(numbers, lambda: rows.keys.of(own))
    is_filled = ~np.isnan(terms).any(1)
    terms = terms[is_filled]
    filled, empty = len(terms), is_filled.size - len(terms)
    if issubclass(statistic, AcrossSubjects):
        return TalliedCell(None, filled, empty, levels, ranked=statistic.ranked(numbers, rows.keys.of(own)))
    if not (tally.items and filled):
        (value,) = statistic.value(np.array([float(filled)]), terms.sum(0, keepdims=True))
        return TalliedCell(_known(value), filled, empty, levels)
    of_rows = (rows.keys.item if tally.items == "equally" else rows.keys.sentence)[own]
    if rows.keys.pairs:
        ends = np.stack([of_rows, rows.keys.pairs.partner[own]])[:, observed[is_filled]]
        value, shifts = _of_pairs(statistic, terms, ends)
        return TalliedCell(_known(value), filled, empty, levels, *_packed(*shifts))
    items, item = np.unique(of_rows[observed[is_filled]], return_inverse=True)
    counts = np.bincount(item).astype(np.float64)
    sums: Reals = np.column_stack([np.bincount(item, column) for column in terms.T])
    if tally.items == "equally" and statistic.is_average:
        counts, sums = np.ones(len(items)), sums / counts[:, None]
    (value,) = statistic.value(counts.sum(keepdims=True), sums.sum(0, keepdims=True))
    # u = (θ - θ without the item) (n - 1) / n, which for a plain mean is (x - mean) / n
    without = statistic.value(counts.sum() - counts, sums.sum(0) - sums)
    sizes = (value - without) * (1 - 1 / len(items)) if len(items) > 1 else np.zeros(1)
    return TalliedCell(_known(value), filled, empty, levels, *_packed(items, sizes))


def _of_pairs(statistic: type[Statistic], terms: Reals, ends: Indices) -> tuple[float, Shifts]:
    """Returns the value of some pairs, and how far each item moves it. `ends` [2, pairs] has their items.

    The jackknife leaves out an item with all the pairs that it is in.
    """
    items, item = np.unique(ends.ravel(), return_inverse=True)
    first, second = item.reshape(2, -1)
    counted = np.column_stack([np.ones(len(terms)), terms])
    total, size = counted.sum(0, keepdims=True), len(items)
    own = [np.bincount(first, c, size) + np.bincount(second, c * (first != second), size) for c in counted.T]
    rest = total - np.column_stack(own)
    (value,), without = (statistic.value(each[:, 0], each[:, 1:]) for each in (total, rest))
    if size < _FEWEST_PAIRED or not np.isfinite(without).all() or not rest[:, 0].all():
        return value, Shifts(items[:1], np.zeros(1))  # as for a single item, there is no interval
    # u = (mean θ without an item - θ without this item) (n - 1) / n
    return value, Shifts(items, (without.mean() - without) * (1 - 1 / size))


def _fitted_cell(
    tally: Tally, regression: Regression, rows: Rows, own: Indices, levels: tuple[Cell, ...]
) -> TalliedCell:
    sentences = rows.keys.item if tally.items == "equally" else rows.keys.sentence
    value, filled, shifts, fits, notes = fitted(
        rows, own, (tally.measure, *tally.others), regression, sentences
    )
    packed = _packed(shifts.units, shifts.sizes) if shifts else (b"", b"")
    return TalliedCell(value, filled, len(own) - filled if fits else 0, levels, *packed, fits, notes)


def _packed(items: Indices, shifts: Reals) -> tuple[bytes, bytes]:
    return items.astype("<i8").tobytes(), shifts.astype("<f8").tobytes()


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
