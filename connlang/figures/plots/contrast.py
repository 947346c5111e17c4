"""`contrast`: measures by some factors, with intervals over subjects or items."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from connlang.base.errors import Mistake
from connlang.figures.arrangement import arranged, check_places
from connlang.figures.drawing.design import draw_design
from connlang.figures.drawing.style import Picture, short
from connlang.figures.formulas import NOWHERE, Formula, FormulaReader
from connlang.figures.item_means import item_columns
from connlang.figures.row_means import Place, Question, RowMeans, all_surprisals, places_of
from connlang.figures.rows import SavedRows, main_measure, tests_of
from connlang.figures.selection import DoesNotApply, Selection
from connlang.ir.arrays import Flags
from connlang.procedures.checking import Test
from connlang.runs.store.folder import table_path
from connlang.runs.store.manifest import Group
from connlang.study.figure_kinds import MODEL
from connlang.syntax.value_nodes import Binary, Expression, Literal, Name, Unary
from connlang.tables.lag import has_lag

_FEW_LEVELS = 12


class Claimed(NamedTuple):
    """A contrast that a claim draws. `cases` are the conditions by which it names levels of the factors."""

    question: Question
    cases: Sequence[Expression] = ()


def claimed(chosen: Selection, group: Group, test: str) -> Claimed | None:
    """Returns the first contrast that the file's `expect` and `result` lines draw among a test's rows.

    Of a measure's conditions, those that all its means share pick the rows, and the rest part them.
    """
    tallies = [each for each in chosen.run.contents.model(group).tallies if each.test == test]
    tallies = [
        replace(each, conditions=(*reversed(each.levels), *each.conditions))
        for each in tallies
        if not (each.others or any(map(has_lag, each.expressions)))
    ]
    for tally in tallies:
        if tally.by:
            return Claimed(_plain_question(tally.measure, tally.by[:2], tally.conditions))
        alike = [
            set(map(str, each.conditions)) for each in tallies if str(each.measure) == str(tally.measure)
        ]
        shared = set.intersection(*alike)
        factors = {str(f := _factor(each)): f for each in tally.conditions if str(each) not in shared}
        if factors:
            rest = [each for each in tally.conditions if str(_factor(each)) not in list(factors)[:2]]
            cases = [case for each in tallies for case in each.conditions if str(_factor(case)) in factors]
            return Claimed(_plain_question(tally.measure, list(factors.values())[:2], rest), cases)
    return None


def _plain_question(measure: Expression, by: Sequence[Expression], where: Sequence[Expression]) -> Question:
    return Question([Formula.of(measure)], [(Formula.of(each),) for each in by], list(map(Formula.of, where)))


def _factor(condition: Expression) -> Expression:
    match condition:
        case Binary(operator="==" | "!=", left=Name() as column, right=Literal()):
            return column
        case Unary(operator="not", operand=operand):
            return _factor(operand)
    return condition


def _asked(chosen: Selection, is_over_time: bool) -> tuple[Test, Claimed]:
    """Returns the first test that has the columns asked for, and the question. Tests with claims lead."""
    if not (pairs := tests_of(chosen)):
        raise DoesNotApply("this model has no tests, so no conditions to contrast")
    mistakes = []
    for group, test in sorted(pairs, key=lambda pair: claimed(chosen, pair[0], pair[1].name) is None):
        try:
            return test, _question(chosen, group, test, is_over_time)
        except Mistake as mistake:
            mistakes.append(mistake)
    raise mistakes[0]


def _question(chosen: Selection, group: Group, test: Test, is_over_time: bool) -> Claimed:
    reader, options = FormulaReader(chosen, group, test), chosen.options
    in_claims = claimed(chosen, group, test.name) if options.by is None and not is_over_time else None
    usual, cases = in_claims or Claimed(Question(()))
    if in_claims:
        others = (claimed(chosen, each, test.name) for each in chosen.groups)
        usual = usual.across([each.question if each else None for each in others])
    measures = usual.measures if options.measure is None else reader.measures(options.measure)
    where = usual.where if options.where is None else reader.conditions(options.where)
    by = usual.by if options.by is None else places_of(options.by, reader, len(measures) > 1)
    if is_over_time:
        by = _along_training(chosen, reader, by)
    check_places(by)
    question = Question(measures, by, where)
    measures = measures or (question.is_by(MODEL) and all_surprisals(test)) or [main_measure(test)]
    return Claimed(replace(question, measures=measures), cases)


def _along_training(chosen: Selection, reader: FormulaReader, by: Sequence[Place]) -> Sequence[Place]:
    """Returns the places with time on the axis: epochs if subjects reach them at different updates."""
    epoch = chosen.epoch_column(table_path(reader.test.name), reader.test)
    if by and list(map(str, by[0])) in (["update"], [epoch and epoch.name]):
        return by
    check_places(by, 1)
    stages = (stage for group in chosen.groups for stage in chosen.simulation(group).stages)
    time = "computed.epoch" if epoch and any(each.rule.per_word for each in stages) else "computed.update"
    return [(reader.factor(Name(NOWHERE, time)),), *by]


def _candidates(test: Test) -> list[str]:
    """Returns conditions to try if none is named: a prime's, then the item's structure, then the rest."""
    names = test.measured | test.carried
    first = [names[name] for name in ("prime.structure", "structure", "class") if name in names]
    own = list(test.carried.values())[:6]
    last = [test.measured[name] for name in ("position", "item") if name in test.measured]
    return list(dict.fromkeys(first + (last + own if "output" in test.measured else own + last)))


def _claimed_rows(rows: SavedRows, factor: Formula, cases: Sequence[Expression]) -> tuple[Flags, str]:
    """Returns all rows or, if the factor has many values, those with one that the claims name; and a note."""
    named = [[Formula.of(each)] for each in cases if str(_factor(each)) == factor.name]
    if not named or len(rows.values(factor).levels) <= _FEW_LEVELS + 1:
        return np.ones(rows.count, bool), ""
    note = f" Left out: the values of {short(factor, 50)} that no claim names."
    return np.asarray(np.logical_or.reduce(list(map(rows.meeting, named)))), note


def contrast(chosen: Selection, is_over_time: bool = False) -> Picture:
    asked, tests = chosen.options.measure, (test for _, test in tests_of(chosen))
    if any(each.name == asked for each in chosen.outcome.results) and not any(
        asked in each.columns for each in tests
    ):
        raise Mistake(
            f"`{asked}` is a `result`, and not a column",
            hint=f"plot the kind `result`, with `--result {asked}`",
        )
    test, (question, cases) = _asked(chosen, is_over_time)
    candidates = [] if question.by else _candidates(test)
    rows = SavedRows(chosen, test, question.formulas, [*candidates, *item_columns(test)])
    picked = rows.meeting(question.where)
    note = rows.note(question.where, picked)
    for factor in question.factors:
        named, others = _claimed_rows(rows, factor, cases)
        picked, note = picked & named, note + others
    if not question.by:
        kept, _ = rows.filled(picked, question.measures, (), question.where)
        if not (by := first_varied(rows, candidates, kept)):
            hint = "name one with `by`"
            raise DoesNotApply(f"`{test.name}` has no plain condition to contrast", hint=hint)
        question = replace(question, by=by)
    kept, left_out = rows.filled(picked, question.measures, question.factors, question.where)
    found = RowMeans(chosen, test, rows, question, kept)
    design = arranged(found.means, question.names, chosen.wording)
    return draw_design(design, title_of(chosen, question), f"{note}{left_out} {found.note}")


def first_varied(rows: SavedRows, columns: Sequence[str], kept: Flags) -> list[Place]:
    """Returns the first of the columns that has a few different values, if one has."""
    varied = (name for name in columns if 1 < rows.frame[name][kept].nunique() <= _FEW_LEVELS)
    return [(Formula.column(name),) for name in islice(varied, 1)]


def title_of(chosen: Selection, question: Question) -> str:
    factors = " and ".join(short(each, 50) for place in question.by for each in place)
    return f"{chosen.name}: {short(', '.join(map(str, question.measures)), 70)} by {factors}"
