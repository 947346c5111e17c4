"""Checks `expect` and `result` statements."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from connlang.base.errors import Mistake, Span, already_reported, suggest
from connlang.claims.claim import Claim, Query
from connlang.claims.controls import check_sides_differ, level_name, written_control
from connlang.claims.published import PUBLISHED, PublishedValues, check_depth
from connlang.claims.queries import is_cross_validated, is_of_items, query_of
from connlang.claims.spelling import Speller
from connlang.claims.statistic import ITEMS, Statistic
from connlang.claims.statistics.of_claims import inner_claim, is_by_epoch
from connlang.claims.statistics.registry import OF_ROWS, STATISTICS
from connlang.claims.tested import Tested
from connlang.claims.turns import refuse_mixed_turns
from connlang.model.includes import BASE
from connlang.semantics import options as o
from connlang.semantics.expressions import Parameters, Value, evaluate, holds, references, rehearse, rewrite
from connlang.semantics.options import Options, option
from connlang.syntax.conn import Expect
from connlang.syntax.value_nodes import (
    COMPARISONS,
    Binary,
    Call,
    Expression,
    List,
    Literal,
    Name,
    Unary,
    walk,
)


class ResultOptions(Options, name="result", doc="A figure to report."):
    label: str | None = option(o.TEXT, default=None, doc="what it is, in words")
    published: PublishedValues | None = option(
        PUBLISHED, default=None, doc="the paper's value, to show beside it; for a table, `[LEVEL=value, ...]`"
    )
    best: str | None = option(
        o.keyword("highest", "lowest"), default=None, doc="a sweep then names the setting that is best for it"
    )


class ExpectOptions(Options, name="expect", doc="A claim to judge."):
    label: str | None = option(o.TEXT, default=None, doc="the claim, as a sentence")
    control: Mapping[Name, Expression] | None = option(
        o.settings(o.ANY, "settings, such as `[update=0]`"),
        default=None,
        doc="where the claim must fail: `[variant=V]`, `[update=0]`, or `[A=B]` for B in place of A",
    )


def check_claim(expect: Expect, variant: str, variants: Mapping[str, Tested | None]) -> list[Claim]:
    """Returns the statement's claim or, if it is by variant or by a named list, one for each of those cells.

    The plain model is the first of the `variants`. One that could not be checked is None.
    """
    speller = _Checker(variant, variants).speller
    table = speller.filled(expect.claim)
    factors = speller.factors(table)
    # Where no variant has the test, the plain check says so.
    cells = list(speller.cells(table)) or [{}]
    return [_Checker(variant, variants, cell).claim(expect, factors) for cell in cells]


def _example(part: Expression) -> Value:
    if not isinstance(part, Call):
        return False
    return True if part.name == "reliable" else 0.37


class _Checker:
    """The checker of a claim that stands in one variant, in one `cell` of its table."""

    def __init__(
        self, variant: str, variants: Mapping[str, Tested | None], cell: Mapping[str, str] | None = None
    ) -> None:
        self.variant, self.variants, self.cell = variant, variants, cell or {}
        self.queries: dict[Expression, Query] = {}
        tested = self._tested(variant)
        self.scope, columns = tested.scope, {name: test.columns for name, test in tested.tests.items()}
        self.speller = Speller(
            self.scope.parameters, columns, tested.column_names, self._variants_with, self._parameters_of
        )

    def _tested(self, variant: str) -> Tested:
        if (tested := self.variants[variant]) is None:
            raise already_reported()
        return tested

    def _parameters_of(self, variant: Name) -> Parameters:
        return self._tested(self._variant(variant)).scope.parameters

    def _variants_with(self, measure: Expression) -> list[str]:
        """Returns the variants that have the measure's test."""
        tested = {name: self._tested(name) for name in self.variants}
        return [
            name
            for name, each in tested.items()
            if str(each.name_in(measure)) in each.scope.statements.definitions["test"]
        ]

    def _spelt_out(self, written: Expression) -> Expression:
        levels = {name: Literal(written.span, each) for name, each in self.cell.items() if name == "variant"}
        return self.speller.as_means(
            self.speller.in_cell(self.speller.filled_for(written, levels), self.cell)
        )

    def claim(self, expect: Expect, factors: Mapping[str, Expression]) -> Claim:
        """Returns the claim in this cell. `factors` are those of its whole table."""
        formula, parameters = self._spelt_out(expect.claim), self.scope.parameters
        self._visit(formula, per_subject=False)
        if not self.queries:
            raise Mistake("this is about no test", expect.span, "use `mean(TEST.MEASURE)` in it")
        (_is_number if expect.is_result else holds)(formula, _example)
        # A claim that reads a variant which will not run gets no value, and so needs nothing of the others.
        left_out = {
            call: each for call, each in self.queries.items() if self._tested(each.variant).is_left_out
        }
        found = Claim(
            str(expect.claim),
            self.cell.get("variant", self.variant),
            formula,
            left_out or _keeping_items(self.queries),
            expect.is_result,
            names=self._names(expect.claim),
            by=tuple(factors),
            cell={**self._settings(factors), **self.cell},
        )
        if expect.is_result:
            result = o.bind_options(ResultOptions, expect.options, parameters, expect.span)
            check_depth(result.published, list(factors), result.span_of("published"))
            return replace(found, label=result.label, published=result.published, best=result.best)
        options = o.bind_options(ExpectOptions, expect.options, parameters, expect.span)
        found = replace(found, label=options.label)
        if not options.control or left_out:
            return found
        return replace(found, control=self._control(expect, found, options.control, options.given["control"]))

    def _settings(self, factors: Mapping[str, Expression]) -> dict[str, str]:
        """Returns the value here of each parameter that the table is by."""
        held = self._tested(self.cell.get("variant", self.variant)).scope.parameters.held
        swept = (name for name, each in factors.items() if self.speller.kind_of(each) == "swept")
        return {name: str(held(name)).strip('"') for name in swept}

    def _names(self, written: Expression) -> dict[Expression, str]:
        """Returns for each side of a comparison, spelt out, the text that stands for it in the file."""
        found: dict[Expression, str] = {}
        waiting, definitions = [written], dict(self.scope.statements.definitions["param"])
        for part in waiting:  # the list grows
            if isinstance(part, Binary) and part.operator in ("and", "or", *COMPARISONS):
                waiting += [part.left, part.right]
            elif isinstance(part, Unary) and part.operator == "not":
                waiting.append(part.operand)
            elif isinstance(part, Call) and part.name == "reliable":
                waiting.append(inner_claim(part))
            else:
                spelt_out = self._spelt_out(part)
                found.setdefault(spelt_out, str(part))
                is_claim = isinstance(evaluate(spelt_out, _example), bool)
                if isinstance(part, Name) and is_claim and part.name in definitions:
                    waiting.append(definitions.pop(part.name).value)
        return found

    def _control(
        self, expect: Expect, claim: Claim, settings: Mapping[Name, Expression], span: Span
    ) -> Claim:
        """Returns the claim as it stands under its control."""
        tests = dict.fromkeys(each.tally.test for each in claim.queries.values())
        named = dict.fromkeys(filter(None, map(level_name, walk(expect.claim))))
        levels = {
            name: value
            for name, value in written_control(expect, self.scope.parameters).items()
            if name in named and name not in ("update", "variant", *tests)
        }
        control = self._with_levels(expect, claim, levels, span) if levels else claim
        queries, known = dict(control.queries), {*self.queries, *control.queries}
        for name, value in settings.items():
            if name.name in levels:
                continue
            changed = {
                call: self._controlled(each, claim, name.name, value) for call, each in queries.items()
            }
            if changed == queries:
                hint = suggest(name.name, ["update", "variant", *tests, *named])
                raise Mistake(f"`{name}={value}` changes nothing in this claim", name.span, hint)
            queries = changed
        queries = {call: self._on_its_test(each, span) for call, each in queries.items()}
        text = ", ".join(f"{name}={levels.get(name.name, value)}" for name, value in settings.items())
        control = replace(control, text=text, queries=queries)
        _refuse_dependent_items(queries)
        check_sides_differ(claim, control, span, self.scope.diagnostics)
        # A checkpoint that the control seeks with `first` has brought queries of its own.
        sought = {call: each for call, each in self.queries.items() if call not in known}
        return replace(control, queries=queries | _keeping_items(sought))

    def _with_levels(
        self, expect: Expect, claim: Claim, levels: Mapping[str, Expression], span: Span
    ) -> Claim:
        """Returns the claim with other levels, variants or results in place of some that its line names."""
        written = rewrite(expect.claim, lambda part: levels.get(level_name(part)))
        checker = _Checker(self.variant, self.variants, self.cell)
        factors = checker.speller.factors(checker.speller.filled(written))
        if set(factors) != set(claim.by):
            raise Mistake("this control has other cells than its claim", span, "pick alike in both")
        other = checker.claim(replace(expect, claim=written, options=()), factors)
        places = {str(each.span) for each in levels.values()}
        if doubt := next(
            (each for each in self.scope.diagnostics.warnings if str(each.span) in places), None
        ):
            raise Mistake(f"{doubt.message}, so this control shows nothing", doubt.span, doubt.hint)
        if other.as_read == claim.as_read:
            raise Mistake("this control changes nothing in the claim", span)
        return other

    def _controlled(self, query: Query, claim: Claim, name: str, value: Expression) -> Query:
        if name == "update":
            return replace(query, update=self._checkpoints(value, name), epoch=None, by_time=None)
        kind = o.name_of("a variant" if name == "variant" else "a test")
        other = o.read_value(name, kind, value, self.scope.parameters)
        if name == "variant":
            return replace(query, variant=self._variant(other)) if query.variant == claim.variant else query
        return (
            replace(query, tally=replace(query.tally, test=other.name)) if query.tally.test == name else query
        )

    def _on_its_test(self, query: Query, span: Span) -> Query:
        """Returns a control's query, once its test is known to have what it reads."""
        tested, tally = self._tested(query.variant), query.tally
        if tested.is_left_out:
            return query
        test = tested.scope.find(Name(span, tally.test), "test", tested.tests)
        for column in (part for each in tally.expressions for part in walk(each) if isinstance(part, Name)):
            if column.name not in test.columns:
                raise Mistake(f"the control's test `{test.name}` has no column `{column}`", span)
        OF_ROWS[tally.statistic].check((tally.measure, *tally.others), test, tested.scope.diagnostics)
        refuse_mixed_turns(tally, test)
        is_same = query.is_of_items and is_of_items(tally.measures, test)
        query = replace(query, is_cross_validated=is_cross_validated(tally, test))
        return replace(query, is_of_items=is_same, may_stop=tested.may_stop, own_damage=test.draws_lesions)

    def _variant(self, named: Name) -> str:
        if named.name == BASE:
            return next(iter(self.variants))
        if named.name not in self.variants:
            if self.scope.may_be_lost(named.name):
                raise already_reported()
            raise Mistake(f"there is no variant `{named}`", named.span, suggest(named.name, self.variants))
        return named.name

    def _visit(self, formula: Expression, per_subject: bool) -> None:
        """Checks each statistic in the formula, and notes its query."""
        failures = self.scope.diagnostics.failures
        for part in references(formula):
            with self.scope.diagnostics.gather():
                self._statistic(part, per_subject)
        if self.scope.diagnostics.failures > failures:
            raise already_reported()
        rehearse(formula, _example)

    def _statistic(self, part: Expression, per_subject: bool) -> None:
        if isinstance(part, Name):
            self.scope.parameters.value(part)
        if not isinstance(part, Call):
            raise Mistake(f"`{part}` has many values", part.span, f"compare their mean: `mean({part})`")
        if part.name not in STATISTICS:
            raise Mistake(f"there is no statistic `{part.name}`", part.span, suggest(part.name, STATISTICS))
        options = o.bind_options(STATISTICS[part.name], part.arguments, self.scope.parameters, part.span)
        if isinstance(options, Statistic):
            self.queries[part] = self._query(part, options)
            return
        inner = inner_claim(part)
        if per_subject and part.name != "first":
            raise Mistake(f"`{part.name}` is about all subjects, so it cannot stand here", part.span)
        self._visit(inner, per_subject=part.name != "first")
        queries = [self.queries[each] for each in references(inner) if each in self.queries]
        if is_by_epoch(part):
            for query in queries:
                self._require_epochs(query.variant, options.span_of("by"))
        check: Callable[..., object] = _is_number if part.name == "reliable" else holds
        check(inner, _example)
        if part.name != "first" and not queries:
            message = f"`{part.name}` looks at each subject, so it needs a `mean` or a `count`"
            raise Mistake(message, part.span, "`first(...)` is one update for all subjects")

    def _query(self, call: Call, options: Statistic) -> Query:
        variant = self._variant(options.variant or Name(call.span, self.variant))
        query = query_of(call, options, variant, self._tested(variant), self.speller)
        if options.epoch or query.by_time == "epoch":
            self._require_epochs(variant, options.span_of("epoch"))
        update, epoch = self._checkpoints(options.update, "update"), self._checkpoints(options.epoch, "epoch")
        return replace(query, update=update, epoch=epoch)

    def _checkpoints(self, written: Expression | None, unit: str) -> Expression | None:
        if written is None:
            return None
        named = self._spelt_out(written)
        self._visit(named, per_subject=False)
        for each in named.items if isinstance(named, List) else (named,):
            _is_number(each, _example)
            if isinstance(each, Call) and each.name == "first" and is_by_epoch(each) != (unit == "epoch"):
                hint = "`epoch=first(..., by=epoch)` and `update=first(...)` go together"
                raise Mistake(f"this `first` does not give an {unit}", each.span, hint)
        return named

    def _require_epochs(self, variant: str, span: Span | None) -> None:
        if not self._tested(variant).counts_epochs:
            raise Mistake("no stage counts epochs", span, "train with `epochs=`, or `test_every=epochs(1)`")


def _keeping_items(queries: Mapping[Expression, Query]) -> dict[Expression, Query]:
    """Returns the queries, with tallies that keep their items wherever an interval may run over those."""
    _refuse_dependent_items(queries)
    is_needed = any(ITEMS in (each.over or each.usually_over) for each in queries.values())

    def keeping(query: Query) -> Query:
        if query.is_cross_validated:
            return query
        if ITEMS in (query.over or ()):
            return replace(query, tally=replace(query.tally, items="equally"))
        if query.is_of_items or (is_needed and ITEMS in OF_ROWS[query.tally.statistic].can_run_over):
            return replace(query, tally=replace(query.tally, items="weighed"))
        return query

    return {call: keeping(each) for call, each in queries.items()}


def _refuse_dependent_items(queries: Mapping[Expression, Query]) -> None:
    """Raises a mistake if an interval is to run over items that are not independent."""
    stating = next((call for call, each in queries.items() if ITEMS in (each.over or ())), None)
    dependent = next((each.tally.test for each in queries.values() if each.is_cross_validated), None)
    if stating and dependent:
        message = (
            f"each item of `{dependent}` is scored by a fit to the others, so an interval over items "
            "would be too narrow"
        )
        raise Mistake(message, stating.span, "leave out `over`, and let each subject draw its own items")


def _is_number(expression: Expression, lookup: Callable[[Expression], Value]) -> None:
    value = evaluate(expression, lookup)
    if isinstance(value, bool | str | tuple):
        hint = "write the difference, `a - b`, in place of a comparison" if isinstance(value, bool) else None
        raise Mistake(f"a number is needed here, not `{expression}`", expression.span, hint)
