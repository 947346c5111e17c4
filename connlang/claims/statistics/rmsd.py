"""`rmsd`: how far the shares of some answers lie from a given profile, such as a patient's."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

from connlang.base.errors import Mistake
from connlang.base.same_bits import sum_in_order
from connlang.claims.statistic import Statistic
from connlang.model import option_types as t
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Argument, Binary, Call, Expression, List, Literal, Name


class Rmsd(
    Statistic,
    name="rmsd",
    doc="The root mean squared difference between the shares of a column's values and a profile.",
    positional=1,
    repeated=True,
):
    example = "test.class, against=[correct=0.9, semantic=0.1]"

    measure: Expression = option(t.ON_COLUMNS, doc="a column of text, then any conditions")
    against: Mapping[Name, float] = option(
        o.settings(o.NOT_NEGATIVE, "a profile, such as `[correct=0.9, semantic=0.1]`"),
        doc="the share or count of each value; they are divided by their sum",
    )

    def as_means(self, call: Call) -> Expression:
        """Return the formula of means that the call stands for. So it is of the shares of all subjects."""
        span, total = call.span, sum_in_order(self.against.values())
        if not 0 < total < math.inf:
            raise Mistake("this profile has no shares", self.span_of("against"))
        column, *rest = (each for each in call.arguments if each.name != "against")
        values = [Literal(name.span, name.name) for name in self.against]

        def squared_miss(operator: str, value: Expression, wanted: float) -> Expression:
            measure = Argument(column.span, None, Binary(span, operator, column.value, value))
            miss = Binary(
                span, "-", replace(call, name="mean", arguments=(measure, *rest)), Literal(span, wanted)
            )
            return Binary(span, "*", miss, miss)

        # RMSD = √(Σ (share - wanted)² / values). All other values are one more miss, from a share of 0.
        misses = [
            squared_miss("==", value, own / total)
            for value, own in zip(values, self.against.values(), strict=True)
        ]
        others = List(span, tuple(replace(value, span=span) for value in values))
        summed = reduce(lambda a, b: Binary(span, "+", a, b), [*misses, squared_miss("not in", others, 0)])
        return Call(
            span, "sqrt", (Argument(span, None, Binary(span, "/", summed, Literal(span, len(values)))),)
        )
