"""Spells `effect(...)` and `interaction(...)` out as differences of means."""

from __future__ import annotations

from dataclasses import replace

from connlang.base.errors import Mistake
from connlang.semantics.expressions import Parameters
from connlang.syntax.value_nodes import Argument, Binary, Call, Expression, List, Literal, Unary

FACTORS = {"effect": 1, "interaction": 2}  # how many follow the measure


def as_means(call: Call, parameters: Parameters) -> Expression:
    # effect = mean at the first level - mean at the second
    # interaction = effect of the first factor at the second's first level - the same at its second
    unnamed, count = [each for each in call.arguments if each.name is None], FACTORS[call.name]
    if len(unnamed) <= count:
        example = '[cloze == "low", cloze == "high"]'
        if count > 1:
            example += ", critical"
        message = f"`{call.name}` needs a measure, and then {'a factor' if count == 1 else 'two factors'}"
        raise Mistake(message, call.span, f"as in `{call.name}(test.measure, {example})`")
    measure, factors, rest = unnamed[0], unnamed[1 : count + 1], unnamed[count + 1 :]
    rest += [each for each in call.arguments if each.name is not None]

    def difference(left: list[Argument], chosen: list[Argument]) -> Expression:
        if not left:
            return Call(call.span, "mean", (measure, *chosen, *rest))
        first, second = (
            difference(left[:-1], [replace(left[-1], value=level), *chosen])
            for level in levels_of(left[-1].value, parameters)
        )
        return Binary(call.span, "-", first, second)

    return difference(factors, [])


def levels_of(factor: Expression, parameters: Parameters) -> tuple[Expression, ...]:
    """A factor is two conditions in brackets, or one that stands against its opposite."""
    held = parameters.resolve(factor)
    if not isinstance(held, List):
        return factor, Unary(factor.span, "not", factor)
    if len(held.items) != 2 or any(isinstance(each, Literal) for each in held.items):
        hint = 'as in `[cloze == "low", cloze == "high"]`; the effect is the first less the second'
        raise Mistake("a factor is two conditions in brackets, or one condition", factor.span, hint)
    return held.items
