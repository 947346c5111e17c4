"""Refuses a statistic in which R's `NA`, in a column of text, would pass for a value."""

from __future__ import annotations

from collections.abc import Iterator

from connlang.base.errors import Mistake
from connlang.claims.tally import Tally
from connlang.corpus.items import Cell
from connlang.procedures.checking import Test
from connlang.syntax.value_nodes import Binary, Expression, Literal, Name, walk

_MARK = "NA"


def refuse_missing_marks(tally: Tally, test: Test) -> None:
    """Raises a mistake if rows with `NA` would count in a fit, or in a level such as `not kind == "noun"`.

    It may mean that the value is missing, or be a value, such as the order noun-adjective. A statistic that
    names it anywhere has settled that.
    """
    parts = (part for each in tally.expressions for part in walk(each))
    if any(isinstance(part, Literal) and str(part.value).upper() == _MARK for part in parts):
        return
    open_levels = [each for each in (*tally.levels, *tally.own_levels) if not _names_its_values(each)]
    for formula in (*(tally.measures[1:] if tally.regression else ()), *open_levels):
        for name in (part for part in walk(formula) if isinstance(part, Name)):
            column = test.columns[name.name]
            if column.source in ("item", "region") and _MARK in _cells(test, column.own_name):
                message = f"`{name}` holds the text `{_MARK}`, which could be a value, or R's mark for none"
                hint = f'leave those rows out with the condition `{name} != "{_MARK}"`, or rename the value'
                raise Mistake(message, name.span, hint)


def _names_its_values(level: Expression) -> bool:
    return isinstance(level, Binary) and level.operator in ("==", "in")


def _cells(test: Test, column: str) -> Iterator[Cell]:
    for item in test.corpus.written:
        yield item.columns.get(column)
        yield from (each.columns.get(column) for each in item.regions)
        yield from item.readings.columns.get(column, ()) if item.readings else ()
