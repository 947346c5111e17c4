"""Checks that a statistic of a test with `each` says which lesions it is about."""

from __future__ import annotations

from connlang.base.errors import Mistake
from connlang.claims.statistics.largest_rise import LargestRise
from connlang.claims.statistics.registry import OF_ROWS
from connlang.claims.tally import Tally
from connlang.procedures.checking import Test
from connlang.procedures.lesions import INTACT
from connlang.semantics.expressions import conjuncts
from connlang.syntax.value_nodes import Binary, Expression, Literal, Name, Unary, walk


def refuse_mixed_turns(tally: Tally, test: Test) -> None:
    """Raises a mistake if the rows of several lesions would be pooled unasked."""
    if (column := test.silenced) is None:
        return
    mentions = [part for each in tally.expressions for part in _names(each) if part.name == column]
    is_of_items = all(test.columns[each.name].is_of_items for each in _names(tally.measure))
    ways = f'add `{column} == "{INTACT}"` for the intact network, or `by={column}` for each lesion'
    if issubclass(OF_ROWS[tally.statistic], LargestRise):
        if mentions:
            message = f"`{tally.statistic}` compares all the lesions of `{test.name}` with the intact network"
            raise Mistake(message, mentions[0].span, "to compare fewer, list them in the lesion's `units`")
    elif not mentions:
        message = (
            f"`{test.name}` has rows for the intact network and for each lesion, and this would mix them"
        )
        raise Mistake(message, tally.measure.span, ways)
    elif tally.regression and is_of_items and not _is_of_one_turn(tally, column):
        message = f"every lesion has the same `{tally.measure}`, so a fit would count it often"
        raise Mistake(message, tally.measure.span, ways)


def _names(formula: Expression) -> list[Name]:
    return [part for part in walk(formula) if isinstance(part, Name)]


def _is_of_one_turn(tally: Tally, column: str) -> bool:
    """Returns whether the tally is by the column, or asks that it equal one value."""
    fixed = list(tally.by)
    for part in (part for each in (*tally.conditions, *tally.levels) for part in conjuncts(each)):
        if isinstance(part, Binary) and part.operator == "==" and isinstance(part.right, Literal):
            fixed.append(part.left)
    return any(str(each.operand if isinstance(each, Unary) else each) == column for each in fixed)
