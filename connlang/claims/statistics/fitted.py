"""`slope` and `delta_loglik`: a regression's coefficient, and what some predictors add to its likelihood."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from connlang.base import limits
from connlang.base.errors import Diagnostics, Mistake, suggest
from connlang.claims.statistic import ITEMS, SUBJECTS, Statistic, repeated_columns
from connlang.model import option_types as t
from connlang.model.column_scope import ColumnScope
from connlang.procedures.checking import Test
from connlang.semantics import options as o
from connlang.semantics.expressions import Parameters, references
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Binary, Expression, List, Name
from connlang.tables.bounds import Bounds
from connlang.tables.lag import as_typed


@dataclass(frozen=True)
class RandomEffects:
    """An intercept for each value of `grouping`, and a slope by each of the `slopes`."""

    grouping: Expression
    slopes: tuple[Expression, ...] = ()

    def __str__(self) -> str:
        return f"({' + '.join(['1', *map(as_typed, self.slopes)])} | {as_typed(self.grouping)})"


@dataclass(frozen=True)
class Regression:
    """What a tally fits: the first so many of its predictors are `added`, and the others are given.

    Its value is the first predictor's slope or, if `is_gain`, the likelihood that the added ones gain.
    """

    added: int
    is_gain: bool
    random: tuple[RandomEffects, ...] = ()
    folds: int | None = None

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return tuple(part for each in self.random for part in (each.grouping, *each.slopes))

    def __str__(self) -> str:
        return " ".join([f"{self.added} added", *map(str, self.random), f"{self.folds or 'no'} folds"])


class Fitted(Statistic):
    """A statistic of a regression that is fitted to each subject's rows. `is_gain` says that it takes two."""

    measures = 2
    is_average = False
    runs_over = (SUBJECTS, ITEMS)
    is_gain: ClassVar[bool] = False

    given_: Expression = option(t.ON_COLUMNS, default="[]", doc="the other predictors")
    random: Expression = option(t.ON_COLUMNS, default="[]", doc="columns whose values each get an intercept")
    slopes: Mapping[Name, Expression] = option(
        o.settings(t.ON_COLUMNS, "`[reader=PREDICTOR, ...]`"),
        default="[]",
        doc="random slopes, for some of the `random` columns",
    )

    @property
    def fold_count(self) -> int | None:
        return None

    @staticmethod
    def bounds(of_measure: Bounds) -> Bounds:
        return -math.inf, math.inf

    def terms(self, written: Sequence[Expression], scope: ColumnScope) -> tuple[list[Expression], Regression]:
        """Returns the outcome and then the predictors, checked, and how they are to be fitted."""
        outcome = scope.measure(written[0])
        added, given, random = (
            [scope.value(each) for each in _listed(part, scope.parameters)]
            for part in (written[1], self.given_, self.random)
        )
        if not added or (len(added) > 1 and not self.is_gain):
            hint = "put the others in `given`" if added else None
            raise Mistake(f"`{self.kind}` needs {self.needs}", written[1].span, hint)
        if len(added) + len(given) > limits.PREDICTORS:
            raise Mistake(f"a regression has at most {limits.PREDICTORS:,} predictors", self.span)
        _refuse_repeats([outcome, *added, *given])
        _refuse_repeats(random)
        slopes = dict.fromkeys(map(str, random), tuple[Expression, ...]())
        for name, listed in self.slopes.items():
            if (grouping := str(scope.value(name))) not in slopes:
                hint = suggest(name.name, slopes) if slopes else f"add `random=[{name}]`"
                raise Mistake(f"`{name}` has a random slope, but is not in `random`", name.span, hint)
            slopes[grouping] = tuple(map(scope.measure, _listed(listed, scope.parameters)))
            _refuse_repeats([outcome, *slopes[grouping]])
        effects = tuple(RandomEffects(each, slopes[str(each)]) for each in random)
        return [outcome, *added, *given], Regression(len(added), self.is_gain, effects, self.fold_count)

    @classmethod
    def check(cls, measures: Sequence[Expression], test: Test, diagnostics: Diagnostics) -> None:
        if test.options.has_pairs:
            message = (
                f"the rows of `{test.name}` are pairs that share items, which a regression cannot allow for"
            )
            raise Mistake(message, measures[0].span, "use `cor` or `spearman`, which take `given=[...]` too")
        if columns := repeated_columns(measures[:1], test):
            message = f"`{test.name}` repeats a region's `{columns[0]}` for each of its tokens"
            raise Mistake(
                f"{message}, so a fit would count it too often", columns[0].span, "give the test `per=region`"
            )
        plain = (each for each in measures[1:] if len(_multiplied(each)) == 1)
        known = {str(column) for each in plain for column in references(each)}
        for each in measures[1:]:
            if lacking := [
                part for part in _multiplied(each) if not known >= set(map(str, references(part)))
            ]:
                message = f"`{as_typed(each)}` is the product alone, without `{as_typed(lacking[0])}`"
                diagnostics.warn(message, each.span, "list both of its parts too, as R's `*` would")


class Slope(
    Fitted,
    name="slope",
    doc="The mean over subjects of a predictor's coefficient in a linear regression.",
    positional=1,
    repeated=True,
):
    needs, example = "an outcome, and then one predictor", "test.rt, test.surprisal"

    measure: Expression = option(t.ON_COLUMNS, doc="the outcome, the predictor, then any conditions")


class DeltaLoglik(
    Fitted,
    name="delta_loglik",
    doc="The mean over subjects of what some predictors add to a regression's log-likelihood, in nats.",
    positional=1,
    repeated=True,
):
    needs, example = (
        "an outcome, and then a predictor or a list",
        "test.rt, [test.surprisal, lag(test.surprisal)]",
    )
    is_gain = True

    measure: Expression = option(t.ON_COLUMNS, doc="the outcome, the added predictors, then any conditions")
    folds: int | None = option(
        o.whole_number(2, 100), default=None, doc="cross-validates, in so many folds of whole sentences"
    )

    @property
    def fold_count(self) -> int | None:
        return self.folds


def _listed(written: Expression, parameters: Parameters) -> Iterator[Expression]:
    """Yields the entries of a list, and of any lists in it. Anything else is its own one entry."""
    held = parameters.resolve(written)
    if isinstance(held, List):
        for each in held.items:
            yield from _listed(each, parameters)
    else:
        yield written


def _refuse_repeats(terms: Sequence[Expression]) -> None:
    for number, each in enumerate(terms):
        if not references(each):
            hint = "a column's name has no quotes; an intercept is always there"
            raise Mistake(f"`{each}` is the same in every row", each.span, hint)
        if str(each) in map(str, terms[:number]):
            raise Mistake(f"`{as_typed(each)}` comes twice in this regression", each.span, "leave one out")


def _multiplied(formula: Expression) -> list[Expression]:
    """Returns the formulas of columns whose product it is."""
    if (
        isinstance(formula, Binary)
        and formula.operator == "*"
        and references(formula.left)
        and references(formula.right)
    ):
        return _multiplied(formula.left) + _multiplied(formula.right)
    return [formula]
