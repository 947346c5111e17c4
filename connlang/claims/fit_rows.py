"""Turns some rows of a test into the design of a regression, or says why they make none."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from connlang.base import limits
from connlang.base.errors import Mistake, counted, listing
from connlang.claims.statistics.fitted import Regression
from connlang.corpus.items import Cell
from connlang.corpus.notation import format_cell
from connlang.ir.arrays import Array, Flags, Indices, Reals
from connlang.procedures.common_columns import ITEM
from connlang.regression.design import Design, Grouping, Unfittable
from connlang.semantics.expressions import as_number, references
from connlang.syntax.value_nodes import Expression, Name
from connlang.tables.column import keeps_case
from connlang.tables.lag import as_typed
from connlang.tables.table import Coded, Rows


class RowDesign(NamedTuple):
    """A design, and the `rows` of the table that it has. Its first so many predictors are `added`.

    Its sentences are numbered in the order in which they come, and `keys` has the key of each.
    """

    design: Design
    rows: Indices
    added: int
    keys: Indices
    notes: list[str]


def row_design(
    rows: Rows, own: Indices, terms: Sequence[Expression], regression: Regression, sentences: Indices
) -> RowDesign:
    """Returns the design of the `own` rows that have no empty cell. The first term is the outcome."""
    try:
        kept, notes = _complete(rows, own, [*terms, *regression.expressions])
    except Mistake as mistake:  # arithmetic on text
        raise Unfittable(mistake.diagnostics[0].message) from None
    columns = [_predictors(rows, kept, each) for each in terms[1:]]
    groupings = [
        Grouping(
            as_typed(each.grouping),
            _levels(rows, kept, each.grouping),
            {as_typed(slope): _numbers(rows, kept, slope) for slope in each.slopes},
        )
        for each in regression.random
    ]
    keys, first, sentence = np.unique(sentences[kept], return_index=True, return_inverse=True)
    order = np.argsort(first)
    predictors = {name: column for each in columns for name, column in each.items()}
    design = Design(_numbers(rows, kept, terms[0]), predictors, groupings, np.argsort(order)[sentence])
    notes += _of_readers(rows, kept, groupings, [each.grouping for each in regression.random])
    return RowDesign(design, kept, sum(map(len, columns[: regression.added])), keys[order], notes)


def _levels(rows: Rows, kept: Indices, grouping: Expression) -> Indices:
    """Returns a number for each row's level. `The` and `the` differ, and so do the items of two files."""
    if isinstance(grouping, Name) and grouping.name == ITEM.name:
        return np.unique(rows.keys.item[kept], return_inverse=True)[1]
    codes: Indices = rows.values(grouping).codes[kept]
    return codes


def _plain_numbers(rows: Rows, formula: Expression) -> Array | None:
    """Returns the column that the formula names, if it is kept as numbers and so needs no converting."""
    if isinstance(formula, Name) and not isinstance(column := rows.column(formula.name), Coded):
        return column
    return None


def _is_empty(rows: Rows, formula: Expression) -> Flags:
    if (column := _plain_numbers(rows, formula)) is not None:
        return ~np.isfinite(column)
    return rows.values(formula).is_empty


def _complete(rows: Rows, own: Indices, formulas: Sequence[Expression]) -> tuple[Indices, list[str]]:
    """Returns the rows that have all the values, and a note of the others."""
    if not len(own):
        raise Unfittable("no row meets the conditions")
    empty = {as_typed(each): _is_empty(rows, each)[own] for each in formulas}
    for formula in formulas:
        if empty[as_typed(formula)].all():
            columns = [part for part in references(formula) if _is_empty(rows, part)[own].all()]
            state = f"`{as_typed(columns[0])}` is empty" if columns else f"`{as_typed(formula)}` has no value"
            raise Unfittable(f"{state} in every row")
    is_lost, counts = (
        np.logical_or.reduce(list(empty.values())),
        {name: int(each.sum()) for name, each in empty.items()},
    )
    causes = ", ".join(f"`{name}` in {count:,}" for name, count in counts.items() if count)
    if is_lost.all():
        raise Unfittable(f"each of the {counted(len(own), 'row')} has an empty cell: {causes}")
    note = f"{int(is_lost.sum()):,} of {counted(len(own), 'row')} are left out for an empty cell: {causes}"
    return own[~is_lost], [note] if causes else []


def _present(rows: Rows, kept: Indices, formula: Expression) -> list[Cell]:
    found = rows.values(formula)
    return [found.levels[code] for code in np.unique(found.codes[kept]).tolist()]


def _numbers(rows: Rows, kept: Indices, formula: Expression) -> Reals:
    if (column := _plain_numbers(rows, formula)) is not None:
        return column[kept].astype(np.float64)
    if texts := [each for each in _present(rows, kept, formula) if as_number(each) is None]:
        raise Unfittable(f'`{as_typed(formula)}` must hold numbers, but has the text "{texts[0]}"')
    found = rows.values(formula)
    return np.array([as_number(each) or 0 for each in found.levels], np.float64)[found.codes[kept]]


def _predictors(rows: Rows, kept: Indices, formula: Expression) -> dict[str, Reals]:
    """Returns a predictor's numbers or, if it is text, a column of 1 and 0 for each level but the first."""
    name = as_typed(formula)
    is_numeric = _plain_numbers(rows, formula) is not None
    if is_numeric or any(as_number(each) is not None for each in _present(rows, kept, formula)):
        return {name: _numbers(rows, kept, formula)}
    found = rows.values(formula)[kept]
    fold = str if keeps_case(formula) else str.casefold
    levels = sorted({fold(str(each)) for each in _present(rows, kept, formula)})
    if len(levels) == 1:
        raise Unfittable(f'`{name}` is "{levels[0]}" in every row')
    if len(levels) > limits.PREDICTORS:
        raise Unfittable(
            f"`{name}` is text with {len(levels):,} values, which are too many; put it in `random`"
        )
    folded = np.array([fold(str(each)) for each in found.levels], object)
    return {f'{name} == "{level}"': (folded == level)[found.codes].astype(np.float64) for level in levels[1:]}


def _of_readers(
    rows: Rows, kept: Indices, groupings: Sequence[Grouping], formulas: Sequence[Expression]
) -> list[str]:
    """Returns a note if the readers have no random effect, or if some have only one row."""
    if rows.keys.readers is None or (count := len(np.unique(readers := rows.keys.readers.reader[kept]))) < 2:
        return []
    for grouping, formula in zip(groupings, formulas, strict=True):
        pairs = np.unique(grouping.levels * (int(readers.max()) + 1) + readers)
        if len(pairs) == len(np.unique(grouping.levels)) == count:
            lone = kept[np.bincount(readers)[readers] == 1]
            names = sorted(map(format_cell, _present(rows, lone, formula)))
            note = f"the fit has only one row of {counted(len(names), 'reader')}: {listing(names, most=5)}"
            return [note] if 0 < len(names) < count else []
    return [f"the {count:,} readers are not in `random`, so the fit ignores that a reader's rows are alike"]
