"""The range in which a statistic must lie, so that the interval of a share stays within 0 and 1."""

from __future__ import annotations

import math
from collections.abc import Callable

from connlang.syntax.value_nodes import COMPARISONS, Binary, Expression, Literal, Name, Unary
from connlang.tables.column import UNBOUNDED as UNBOUNDED
from connlang.tables.column import Bounds as Bounds
from connlang.tables.column import Columns


def is_yes_or_no(measure: Expression, columns: Columns) -> bool:
    """Whether a measure is always 1 or 0."""
    match measure:
        case Name(name=name):
            return name in columns and columns[name].is_yes_or_no
        case Unary(operator=operator) | Binary(operator=operator):
            return operator in ("not", "and", "or", "in", "not in", *COMPARISONS)
    return False


def measure_bounds(measure: Expression, columns: Columns) -> Bounds:
    """Returns the range of a formula of those columns."""
    return bounds(measure, lambda part: columns[str(part)].bounds if str(part) in columns else UNBOUNDED)


def bounds(expression: Expression, of_part: Callable[[Expression], Bounds]) -> Bounds:
    """Returns a formula's range, by interval arithmetic. `of_part` gives those of names and calls."""
    match expression:
        case Literal(value=int(value) | float(value)):
            return value, value
        case Unary(operator="not") | Binary(operator="and" | "or" | "in" | "not in"):
            return 0, 1
        case Binary(operator=operator) if operator in COMPARISONS:
            return 0, 1
        case Unary(operator=sign, operand=operand):
            low, high = bounds(operand, of_part)
            return (-high, -low) if sign == "-" else (low, high)
        case Binary(operator=operator, left=left, right=right):
            return _combined(operator, bounds(left, of_part), bounds(right, of_part))
    return of_part(expression)


def _combined(operator: str, left: Bounds, right: Bounds) -> Bounds:
    if UNBOUNDED in (left, right) or (operator == "/" and right[0] <= 0 <= right[1]):
        return UNBOUNDED
    corners = [
        a + b if operator == "+" else a - b if operator == "-" else a * b if operator == "*" else a / b
        for a in left
        for b in right
    ]
    # 0 × ∞ and ∞ - ∞ have no value, and the other corners then reach as far as the formula can.
    corners = [each for each in corners if not math.isnan(each)]
    return min(corners), max(corners)
