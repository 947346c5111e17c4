"""Checks one statistic of a test's rows, and makes its query."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from connlang.base.errors import Mistake, listing, suggest
from connlang.claims.claim import Query
from connlang.claims.factors import TIMES
from connlang.claims.missing_marks import refuse_missing_marks
from connlang.claims.spelling import Level, Speller, levels_of
from connlang.claims.statistic import ITEMS, Statistic
from connlang.claims.statistics.fitted import Fitted
from connlang.claims.tally import Tally
from connlang.claims.tested import Tested
from connlang.claims.turns import refuse_mixed_turns
from connlang.procedures.checking import Test
from connlang.semantics.expressions import conjuncts, references
from connlang.syntax.value_nodes import Call, Expression, Name, Settings, walk
from connlang.tables.bounds import measure_bounds
from connlang.tables.column import marked_if_cased


def query_of(call: Call, options: Statistic, variant: str, tested: Tested, speller: Speller) -> Query:
    """Returns the query, but for its checkpoints."""
    swept = _swept(options, tested)
    if tested.is_left_out:  # it will have no rows, so all that matters is which networks are missing
        return Query(Tally("", options.measure), variant, swept=swept)
    written = [each.value for each in call.arguments if each.name is None and not isinstance(each, Level)]
    written = written or [options.measure]
    test = tested.test_of(written[0])
    parameters = tested.scope.parameters.swept_to({name.name: each for name, each in options.swept.items()})
    scope, count = replace(tested.columns(test), parameters=parameters), options.measures
    if isinstance(options, Fitted):
        (outcome, *predictors), regression = options.terms(written[:count], scope)
        measures = [outcome, *(marked_if_cased(each, test.columns) for each in predictors)]
    else:
        measures, regression = (
            [scope.measure(each) for each in (*written[:count], *options.further_measures)],
            None,
        )
    options.check(measures, test, tested.scope.diagnostics)
    factors = written[count : count + options.factors]
    own_levels = [scope.condition(each) for f in factors for each in levels_of(f, parameters)]
    by = {
        speller.factor_name(each): marked_if_cased(scope.value(each), test.columns)
        for each in options.by
        if speller.kind_of(each) is None
    }
    tally = Tally(
        test.name,
        measures[0],
        tuple(map(scope.condition, written[count + options.factors :])),
        call.name,
        (*measures[1:], *own_levels),
        tuple(scope.condition(each.value) for each in call.arguments if isinstance(each, Level)),
        tuple(by.values()),
        regression=regression,
    )
    refuse_mixed_turns(tally, test)
    if regression:
        _refuse_repeated_rows(tally, test)
    if not tested.scope.is_saved:
        refuse_missing_marks(tally, test)
    for formula in tally.expressions:
        tested.warn_of_values(test, formula)
    conditions = (part for each in (*tally.conditions, *tally.levels) for part in conjuncts(each))
    return Query(
        tally,
        variant,
        swept=swept,
        of_subjects=tuple(each for each in conditions if _is_drawn(each, test)),
        by=tuple(by),
        drawn=tuple(name for name, each in by.items() if _is_drawn(each, test)),
        by_time=_unit_of_time(options, speller),
        over=_over(options),
        is_of_items=ITEMS in options.can_run_over and is_of_items(tally.measures, test),
        may_stop=tested.may_stop,
        own_damage=test.draws_lesions,
        bounds=options.bounds(measure_bounds(measures[0], test.columns)),
        swept_as=_swept_as_written(call),
        is_cross_validated=is_cross_validated(tally, test),
    )


def is_cross_validated(tally: Tally, test: Test) -> bool:
    """Returns whether the tally reads a column whose cells come from fits to the other items."""
    names = (part.name for each in tally.expressions for part in walk(each) if isinstance(part, Name))
    return any(test.columns[name].is_cross_validated for name in names)


def _refuse_repeated_rows(tally: Tally, test: Test) -> None:
    """Raises a mistake if a fit would take the same human data as new in each of a test's repeats."""
    picking = {str(part) for each in (*tally.conditions, *tally.levels, *tally.by) for part in walk(each)}
    if (
        test.options.repeats > 1
        and is_of_items([tally.measure], test)
        and test.measured["repeat"] not in picking
    ):
        message = (
            f"each repeat of `{test.name}` has the same `{tally.measure}`, so a fit would count it often"
        )
        raise Mistake(message, tally.measure.span, "add `by=repeat`")


def _swept_as_written(call: Call) -> tuple[tuple[str, str], ...]:
    given = (each.value for each in call.arguments if each.name == "swept")
    entries = (entry for each in given if isinstance(each, Settings) for entry in each.entries)
    return tuple((str(each.name), str(each.value)) for each in entries)


def _is_drawn(formula: Expression, test: Test) -> bool:
    """Returns whether the formula reads drawn parameters alone."""
    return set() < set(map(str, references(formula))) <= test.drawn.keys()


def is_of_items(formulas: Iterable[Expression], test: Test) -> bool:
    """Returns whether the formulas read only columns that no network changes."""
    names = (part.name for each in formulas for part in walk(each) if isinstance(part, Name))
    return all(test.columns[name].is_of_items for name in names)


def _swept(options: Statistic, tested: Tested) -> tuple[tuple[str, str], ...]:
    for name in options.swept:
        if name.name not in (known := tested.scope.parameters.names):
            raise Mistake(f"there is no parameter `{name}`", name.span, suggest(name.name, known))
        if name.name in tested.scope.drawn:
            hint = f"write the condition `{name} == ...`"
            raise Mistake(f"`{name}` is drawn, and not swept", name.span, hint)
    return tuple((name.name, str(value).strip('"')) for name, value in options.swept.items())


def _unit_of_time(options: Statistic, speller: Speller) -> str | None:
    """Returns `update` or `epoch`, if the table is by one of them."""
    units = [kind for kind in map(speller.kind_of, options.by) if kind in TIMES]
    named = [unit for unit in TIMES if unit in options.given]
    if len({*units, *named}) > 1:
        raise Mistake("a checkpoint is named by `update` or by `epoch`, not both", options.span_of("epoch"))
    return units[0] if units else None


def _over(options: Statistic) -> tuple[str, ...] | None:
    asked: Sequence[str] | None = options.over
    if asked is not None and not set() < set(asked) <= set(options.can_run_over):
        allowed = listing(options.can_run_over, "or")
        raise Mistake(f"the interval of `{options.kind}` can run over {allowed}", options.span_of("over"))
    return None if asked is None else tuple(each for each in options.can_run_over if each in asked)
