"""`contrast`: a measure by up to three factors, with intervals over subjects or items."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice

import numpy as np
import pandas as pd

from connlang.base.errors import Mistake, counted
from connlang.corpus.notation import format_cell
from connlang.figures.drawing.design import CELL, Design, Panel, are_numbers, draw_design
from connlang.figures.drawing.style import Picture, short
from connlang.figures.plots.curves import measure_label
from connlang.figures.result_tables import level_text
from connlang.figures.rows import NOWHERE, SavedRows, main_measure, parsed, places_of, scope_of, tests_of
from connlang.figures.selection import GROUP, DoesNotApply, Selection, estimates
from connlang.ir.arrays import Flags
from connlang.procedures.checking import Test
from connlang.runs.store.folder import table_path
from connlang.runs.store.manifest import Group
from connlang.semantics.expressions import references
from connlang.syntax.value_nodes import COMPARISONS, KEEP_CASE, Binary, Expression, List, Literal, Name, Unary
from connlang.tables.bounds import measure_bounds
from connlang.tables.column import keeps_case, marked_if_cased
from connlang.tables.lag import has_lag
from connlang.tables.table import Rows, as_compared

_MOST_LEVELS, _FEW_LEVELS, _LISTED_CELLS = 5000, 12, 8


@dataclass(frozen=True)
class Question:
    """What to average, what to part rows by, and which rows count. `cases` are those that claims name."""

    measure: Expression
    by: tuple[Expression, ...] = ()
    where: tuple[Expression, ...] = ()
    cases: tuple[Expression, ...] = ()


def claimed(chosen: Selection, group: Group, test: str) -> Question | None:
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
            return Question(tally.measure, tally.by[:2], tally.conditions)
        alike = [
            set(map(str, each.conditions)) for each in tallies if str(each.measure) == str(tally.measure)
        ]
        shared = set.intersection(*alike)
        factors = {str(f := _factor(each)): f for each in tally.conditions if str(each) not in shared}
        if factors:
            rest = [each for each in tally.conditions if str(_factor(each)) not in list(factors)[:2]]
            cases = [case for each in tallies for case in each.conditions if str(_factor(case)) in factors]
            return Question(tally.measure, tuple(factors.values())[:2], tuple(rest), tuple(cases))
    return None


def _factor(condition: Expression) -> Expression:
    match condition:
        case Binary(operator="==" | "!=", left=Name() as column, right=Literal()):
            return column
        case Unary(operator="not", operand=operand):
            return _factor(operand)
    return condition


def _test(chosen: Selection) -> tuple[Group, Test]:
    """Returns the test asked for, or the first with the columns asked for or a contrast in the claims."""
    if not (pairs := tests_of(chosen)):
        raise DoesNotApply("this model has no tests, so no conditions to contrast")

    def rank(pair: tuple[Group, Test]) -> int:
        try:
            _question(chosen, *pair)
        except Mistake:
            return 2
        return claimed(chosen, pair[0], pair[1].name) is None

    return min(pairs, key=rank)


def _question(chosen: Selection, group: Group, test: Test) -> Question:
    scope, options = scope_of(chosen, group, test), chosen.options
    plain = Question(main_measure(test))
    in_claims = claimed(chosen, group, test.name) if options.by is None else None
    usual = in_claims or plain
    measure = (
        usual.measure if options.measure is None else scope.measure(parsed(options.measure, "measure", test))
    )
    where = usual.where if options.where is None else (scope.condition(parsed(options.where, "where", test)),)
    if options.by is None:
        return Question(measure, usual.by, where, usual.cases)
    listed = parsed(options.by if options.by in test.columns else f"[{options.by}]", "by", test)
    factors = listed.items if isinstance(listed, List) else (listed,)
    if len(factors) not in (1, 2, 3):
        raise Mistake(
            "a contrast is by up to three factors: the axis, the series and the panels",
            hint="fix the others with `where`",
        )
    return Question(measure, tuple(map(scope.value, factors)), where)


def _candidates(test: Test) -> list[str]:
    """Returns conditions to try if none is named: a prime's, then the item's structure, then the rest."""
    names = test.measured | test.carried
    first = [names[name] for name in ("prime.structure", "structure", "class") if name in names]
    own = list(test.carried.values())[:6]
    last = [test.measured[name] for name in ("position", "item") if name in test.measured]
    return list(dict.fromkeys(first + (last + own if "output" in test.measured else own + last)))


def _claimed_rows(rows: Rows, factor: Expression, cases: Sequence[Expression]) -> Flags:
    """Returns all rows or, if the factor has many values, those with one that the claims name."""
    if len(rows.values(factor).levels) <= _FEW_LEVELS:
        return np.ones(rows.count, bool)
    return np.asarray(
        np.logical_or.reduce([rows.mask(each) for each in cases if str(_factor(each)) == str(factor)])
    )


def contrast(chosen: Selection) -> Picture:
    asked, tests = chosen.options.measure, (test for _, test in tests_of(chosen))
    if any(each.name == asked for each in chosen.outcome.results) and not any(
        asked in each.columns for each in tests
    ):
        raise Mistake(
            f"`{asked}` is a `result`, and not a column",
            hint=f"plot the kind `result`, with `--result {asked}`",
        )
    group, test = _test(chosen)
    question = _question(chosen, group, test)
    candidates = [] if question.by else _candidates(test)
    rows = SavedRows(
        chosen, test, (question.measure, *question.by, *question.where), [*candidates, *items_column(test)]
    )
    picked = rows.meeting(question.where)
    for factor in question.by:
        if question.cases:
            picked &= _claimed_rows(rows, factor, question.cases)
    kept = picked & rows.with_values([question.measure], ())
    rows.require(kept, [question.measure], question.where)
    if not (by := question.by or first_varied(rows, candidates, kept)):
        raise DoesNotApply(f"`{test.name}` has no plain condition to contrast", hint="name one with `by`")
    question = replace(question, by=by)
    kept, left_out = in_cells(rows, question, picked)
    design = design_of(chosen, test, rows, question, kept)
    note = f"{rows.note(question.where)}{left_out} {averaging_note(chosen, design)}"
    return draw_design(design, title_of(chosen, [question.measure], by), note)


def in_cells(rows: SavedRows, question: Question, picked: Flags) -> tuple[Flags, str]:
    """Returns the picked rows that have a value and a level of each factor, and a note of the rest."""
    placed, notes, names = picked.copy(), [], []
    for factor in question.by:
        found = rows.values(factor)
        is_empty = np.array([level is None for level in found.levels])[found.codes]
        if count := int((placed & is_empty).sum()):
            notes.append(f"{counted(count, 'row')} whose {short(factor, 50)} is empty")
        placed &= ~is_empty
        names.append(np.array(list(map(format_cell, found.levels)), object)[found.codes])
    kept = placed & rows.with_values([question.measure], ())
    rows.require(kept, [question.measure, *question.by], question.where)
    if count := int((placed & ~kept).sum()):
        frame = rows.frame[[GROUP, "subject"]].assign(
            cell=reduce(lambda a, b: a + ", " + b, names), kept=kept
        )
        cells = _losses(frame[placed])
        notes.append(f"{counted(count, 'row')} with no {short(question.measure, 50)} ({cells})")
    return kept, f" Left out: {'; '.join(notes)}." if notes else ""


def _losses(rows: pd.DataFrame) -> str:
    """Returns how many rows each `cell` has that are not `kept`, and the subjects that it loses."""
    texts = []
    for cell, own in rows.groupby("cell", sort=False):
        if count := int((~own["kept"]).sum()):
            subjects = int((~own.groupby([GROUP, "subject"])["kept"].any()).sum())
            whole = f", all those of {counted(subjects, 'subject')}" if subjects else ""
            texts.append(f"{short(cell, 40)}: {count:,} of {len(own):,}{whole}")
    if len(texts) > _LISTED_CELLS:
        texts[_LISTED_CELLS:] = [f"and in {counted(len(texts) - _LISTED_CELLS, 'more cell')}"]
    return "; ".join(texts)


def first_varied(rows: SavedRows, columns: Sequence[str], kept: Flags) -> tuple[Expression, ...]:
    """Returns the first of the columns that has a few different values, if one has."""
    varied = (name for name in columns if 1 < rows.frame[name][kept].nunique() <= _FEW_LEVELS)
    return tuple(Name(NOWHERE, name) for name in islice(varied, 1))


def design_of(chosen: Selection, test: Test, rows: SavedRows, question: Question, kept: Flags) -> Design:
    """Returns the means of the cells.

    Groups that no factor tells apart are the series or, if a factor is, the panels. A measure that no network
    changes has its intervals over items.
    """
    by, keys = question.by, chosen.keys_of(table_path(test.name))
    frame = rows.frame.loc[kept, [GROUP, "subject"]].assign(value=rows.numbers(question.measure)[kept])
    if is_by_items := is_over_items(question.measure, test):
        item = marked_if_cased(Name(NOWHERE, test.measured["item"]), test.columns)
        frame["subject"] = as_compared(rows.values(item), keeps_case(item)).codes[kept]
    # Two variants or settings are two, even if they differ only in letter case.
    factors = (
        Unary(f.span, KEEP_CASE, f) if str(f) in keys else marked_if_cased(f, test.columns) for f in by
    )
    levels, codes = zip(*(places_of(rows.values(f)[kept], f, _MOST_LEVELS) for f in factors), strict=True)
    shown = {keys.get(str(name), "") for each in by for name in references(each)}
    rest = np.array([chosen.rest_of(group, shown) for group in chosen.groups], object)[frame[GROUP]]
    named = [
        np.array(list(map(level_text, own)), object)[places]
        for own, places in zip(levels, codes, strict=True)
    ]
    if len(by) == 1:
        frame["series"], rests = pd.factorize(rest)
        frame["panel"], series, titles = 0, list(map(str, rests)), [""]
    else:
        frame["series"], series = codes[1], list(map(level_text, levels[1]))
        third = f"{by[2]}=" + named[2] if len(by) > 2 else np.full(len(frame), "", object)
        frame["panel"] = pd.factorize(rest)[0] * len(levels[-1]) + (codes[2] if len(by) > 2 else 0)
        first, frame["panel"] = np.unique(frame["panel"], return_index=True, return_inverse=True)[1:]
        titles = [", ".join(filter(None, [rest[row], third[row]])) for row in first]
    frame["place"] = codes[0]
    values = frame.groupby([*CELL, GROUP, "subject"], as_index=False).mean()
    cell = values.groupby(CELL).ngroup()
    found = estimates(values["value"].set_axis(cell), measure_bounds(question.measure, test.columns))
    means = values.groupby(cell)[CELL].first().join(found, how="inner")
    is_drawn, label = str(by[0]) in test.drawn, measure_label(question.measure, test.columns)
    return Design(
        means.assign(subjects=None) if is_by_items else means,
        None if is_by_items else values,
        levels[0],
        series,
        [Panel(title, label, _is_share(question.measure, test)) for title in titles],
        str(by[0]),
        str(by[1]) if len(by) > 1 else None,
        is_ordered=are_numbers(levels[0]) and str(by[0]) != "item" and not is_drawn,
        is_measured=is_drawn or str(by[0]) not in test.columns,
    )


def items_column(test: Test) -> list[str]:
    return [test.measured["item"]] if "item" in test.measured else []


def is_over_items(measure: Expression, test: Test) -> bool:
    """Returns whether no network changes the measure, and the rows have items to average over."""
    columns = [test.columns.get(str(each)) for each in references(measure)]
    return "item" in test.measured and all(each and each.is_of_items for each in columns)


def _is_share(measure: Expression, test: Test) -> bool:
    if column := test.columns.get(str(measure)):
        return column.unit == "share"
    return isinstance(measure, Binary) and measure.operator in COMPARISONS


def averaging_note(chosen: Selection, design: Design) -> str:
    """Returns what the means and the intervals of a design run over."""
    if design.values is None:
        return "Means over items; bars or bands are 95% intervals."
    groups = [chosen.groups[place] for place in design.values[GROUP].unique()]
    note = chosen.averaging("bars or bands", groups)
    if (fewest := int(design.means["subjects"].fillna(0).min() if len(design.means) else 0)) < min(
        len(chosen.subjects(each)) for each in groups
    ):
        note += f" A subject with no row in a cell is left out of it; the fewest are {fewest}."
    return note


def title_of(chosen: Selection, measures: Sequence[Expression], by: Sequence[Expression]) -> str:
    factors = " and ".join(short(each, 50) for each in by)
    return f"{chosen.name}: {short(', '.join(map(str, measures)), 70)} by {factors}"
