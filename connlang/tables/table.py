"""A test's rows, held by column, and the conditions and sums over them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from connlang.base.errors import Mistake
from connlang.corpus.items import Cell
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.semantics.expressions import Lookup, as_number, evaluate, holds, references
from connlang.syntax.value_nodes import Binary, Call, Expression, List, Name, Unary, walk
from connlang.tables.keys import RowKeys


@dataclass(frozen=True, eq=False)
class Coded:
    """A column with few different cells: row i holds `levels[codes[i]]`."""

    levels: Sequence[Cell]
    codes: Indices

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> Coded:
        seen: dict[Cell, int] = {}
        codes = np.fromiter((seen.setdefault(cell, len(seen)) for cell in cells), np.int64)
        return cls(list(seen), codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Coded:
        return Coded(self.levels, self.codes[rows])

    @property
    def is_empty(self) -> Flags:
        return np.array([level is None for level in self.levels], bool)[self.codes]


Cells = Coded | NDArray[Any]  # in an array of numbers, NaN is an empty cell
Table = dict[str, Cells]


def cells(column: Cells) -> list[Cell]:
    if isinstance(column, Coded):
        return [column.levels[code] for code in column.codes.tolist()]
    return [None if cell != cell else cell for cell in column.tolist()]


def coded(column: Cells) -> Coded:
    if isinstance(column, Coded):
        return column
    levels, codes = np.unique(column, return_inverse=True)
    return Coded(cells(levels), codes)


def emptied(column: Cells, rows: Flags) -> Cells:
    """The column with an empty cell in each of those rows."""
    if not rows.any():
        return column
    if not isinstance(column, Coded) and column.dtype.kind == "f":
        numbers = column.copy()
        numbers[rows] = np.nan
        return numbers
    kept = coded(column)
    levels = Coded.of([*kept.levels, None])
    return levels[np.where(rows, len(kept.levels), kept.codes)]


def joined(tables: Sequence[Table]) -> Table:
    """The rows of several tables with the same columns."""
    if len(tables) == 1:
        return tables[0]
    return {name: _concatenated([table[name] for table in tables]) for name in tables[0]}


def _concatenated(columns: Sequence[Cells]) -> Cells:
    if not any(isinstance(column, Coded) for column in columns):
        return np.concatenate(columns)  # type: ignore[arg-type]
    parts = [coded(column) for column in columns]
    merged = Coded.of(level for part in parts for level in part.levels)
    starts = np.cumsum([0, *(len(part.levels) for part in parts)])
    return merged[np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])]


class Rows:
    """An evaluator of expressions on `count` rows.

    It works each out once for each different combination of the cells that it reads. `keys` works out
    the rows' keys, which a table that is read from a file does not have.
    """

    def __init__(
        self, column: Callable[[str], Cells], count: int, keys: Callable[[], RowKeys] | None = None
    ) -> None:
        self.column, self.count, self._keys = column, count, keys
        self._values: dict[Expression, Coded] = {}
        self._masks: dict[Expression, Flags] = {}

    @classmethod
    def of(cls, table: Mapping[str, Cells], keys: Callable[[], RowKeys] | None = None) -> Rows:
        return cls(table.__getitem__, len(next(iter(table.values()))), keys)

    @cached_property
    def keys(self) -> RowKeys:
        assert self._keys is not None
        return self._keys()

    @cached_property
    def every(self) -> Flags:
        """The mask of all rows."""
        return np.ones(self.count, bool)

    def _cells(self, reference: Expression) -> Cells:
        """Returns the cells of a column, or of `lag(FORMULA, ROWS)`."""
        if not isinstance(reference, Call):
            return self.column(str(reference))
        if self._keys is None:
            raise Mistake("`lag` can be used only in a `result` or an `expect`", reference.span)
        formula, steps = (each.value for each in reference.arguments)
        rows: Indices = np.arange(self.count)
        for _ in range(int(str(steps))):
            rows = np.where(rows < 0, -1, self.keys.earlier[rows])
        readers = self.keys.readers
        if readers and not readers.columns.isdisjoint(map(str, walk(formula))):
            rows = readers.own(rows)
        found = self._cells(formula) if _is_reference(formula) else self.values(formula)
        return emptied(found[rows], rows < 0)

    def mask(self, condition: Expression) -> Flags:
        if condition not in self._masks:
            if isinstance(condition, Binary) and condition.operator in ("and", "or"):
                left, right = self.mask(condition.left), self.mask(condition.right)
                self._masks[condition] = left & right if condition.operator == "and" else left | right
            elif isinstance(condition, Binary) and (equalities := _equalities(condition)):
                is_among = np.logical_or.reduce(list(map(self.mask, equalities)))
                self._masks[condition] = is_among if condition.operator == "in" else ~is_among
            else:
                truth = self._each(condition, lambda lookup: holds(condition, lookup))
                self._masks[condition] = np.array(truth.levels, bool)[truth.codes]
        return self._masks[condition]

    def values(self, expression: Expression) -> Coded:
        if expression not in self._values:
            found = self._each(expression, lambda lookup: _known_value(expression, lookup))
            self._values[expression] = Coded.of(found.levels)[found.codes]
        return self._values[expression]

    def numbers(self, measure: Expression) -> Reals:
        if _is_reference(measure) and not isinstance(column := self._cells(measure), Coded):
            return column.astype(np.float64)
        found = self.values(measure)
        numbers = [math.nan if cell is None else as_number(cell) for cell in found.levels]
        if None in numbers:
            text = found.levels[numbers.index(None)]
            raise Mistake(f'`{measure}` has no mean, since it holds the text "{text}"', measure.span)
        return np.array(numbers, np.float64)[found.codes]

    def _each(self, expression: Expression, result: Callable[[Lookup], Cell]) -> Coded:
        columns = {str(name): coded(self._cells(name)) for name in references(expression)}
        first, codes = distinct(list(columns.values()), self.count)
        read = {name: cells(column[first]) for name, column in columns.items()}
        results = []
        for index in range(len(first)):
            row = {name: values[index] for name, values in read.items()}
            results.append(result(lambda name, row=row: row[str(name)]))  # type: ignore[misc]
        return Coded(results, codes)


def _is_reference(expression: Expression) -> bool:
    return isinstance(expression, Name) or references(expression) == [expression]


def _equalities(comparison: Binary) -> list[Binary]:
    """Returns `a == b` and `a == c` for `a in [b, c]` or `not in`, if the list has only columns.

    Pairs of columns have far fewer combinations of cells than all of them together.
    """
    members = comparison.right.items if isinstance(comparison.right, List) else ()
    if comparison.operator not in ("in", "not in") or not all(isinstance(each, Name) for each in members):
        return []
    return [Binary(comparison.span, "==", comparison.left, each) for each in members]


def _known_value(expression: Expression, lookup: Lookup) -> Cell:
    """Empty if it depends on an empty cell. A side that settles an `and` or an `or` is enough, as in R."""
    match expression:
        case Binary(operator="and" | "or" as operator, left=left, right=right):
            sides = [_known_truth(left, lookup), _known_truth(right, lookup)]
            settling = operator == "or"
            return settling if settling in sides else None if None in sides else not settling
        case Unary(operator="not", operand=operand):
            return None if (truth := _known_truth(operand, lookup)) is None else not truth
    if None in map(lookup, references(expression)):
        return None
    result = evaluate(expression, lookup)
    return str(result) if isinstance(result, tuple) else result


def _known_truth(condition: Expression, lookup: Lookup) -> bool | None:
    return None if _known_value(condition, lookup) is None else holds(condition, lookup)


def as_compared(column: Coded, keeps_case: bool = False) -> Coded:
    """The column with one level for all the cells that a condition takes as equal: `u` and `U`, 1 and `1`."""
    numbers = {cell for cell in column.levels if cell is not None and not isinstance(cell, str)}

    def key(cell: Cell) -> Cell:
        if not isinstance(cell, str):
            return cell
        return number if (number := as_number(cell)) in numbers else cell if keeps_case else cell.casefold()

    return Coded.of(map(key, column.levels))[column.codes]


def distinct(columns: Sequence[Coded], count: int) -> tuple[Indices, Indices]:
    """A row for each different combination of cells, and each row's number among those."""
    codes, size = np.zeros(count, np.int64), 1
    for column in columns:
        codes, size = codes * len(column.levels) + column.codes, size * len(column.levels)
        if size > max(count, 10**6):
            kept, codes = np.unique(codes, return_inverse=True)
            size = len(kept)
    example = np.full(size, -1)
    example[codes] = np.arange(count)
    return example[example >= 0], (np.cumsum(example >= 0) - 1)[codes]


class Sum(NamedTuple):
    """The total of the cells that have a value, how many those are, and how many are empty."""

    total: float
    filled: int
    empty: int

    @property
    def mean(self) -> float | None:
        return self.total / self.filled if self.filled else None


def sum_of(numbers: Reals) -> Sum:
    filled = numbers[np.isfinite(numbers)]
    return Sum(float(filled.sum()), len(filled), len(numbers) - len(filled))


def summed(rows: Rows, measure: Expression) -> Sum:
    return sum_of(rows.numbers(measure))
