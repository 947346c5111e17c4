"""`lag(x)`: a column's cell in an earlier row of the same trial or story."""

from __future__ import annotations

from dataclasses import replace

from connlang.base import limits
from connlang.semantics import options as o
from connlang.semantics.expressions import Parameters, rewrite
from connlang.semantics.options import Options, Type, bind_options, option
from connlang.syntax.value_nodes import Call, Expression, walk

_FORMULA = Type(
    "a column or a formula", lambda expression, parameters: expression, refers_to=("test", "column")
)


class Lag(
    Options,
    name="lag",
    doc="The value in an earlier row of the same trial or story; empty at its start.",
    positional=2,
):
    of: Expression = option(_FORMULA, doc="what to look back at")
    rows: int = option(o.whole_number(1, limits.SENTENCE_WORDS), default="1", doc="how far back")


def parts_of_lag(call: Call, parameters: Parameters) -> tuple[Expression, int]:
    """Returns the formula that a call of `lag` looks back at, and by how many rows."""
    options = bind_options(Lag, call.arguments, parameters, call.span)
    return options.of, options.rows


def has_lag(formula: Expression) -> bool:
    return any(isinstance(part, Call) and part.name == "lag" for part in walk(formula))


def as_typed(formula: Expression) -> str:
    """Returns a checked formula as text, with `lag(x)` for `lag(x, 1)`."""

    def shortened(part: Expression) -> Expression | None:
        if not (isinstance(part, Call) and part.name == "lag" and str(part.arguments[1].value) == "1"):
            return None
        lagged = part.arguments[0]
        return replace(part, arguments=(lagged.with_value(rewrite(lagged.value, shortened)),))

    return str(rewrite(formula, shortened))
