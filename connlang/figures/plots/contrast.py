"""`contrast`: a measure by one or two conditions, with intervals over subjects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from connlang.base.errors import Mistake
from connlang.evaluation.results.table import Rows
from connlang.figures.drawing.marks import draw_means, one_scale
from connlang.figures.drawing.style import Picture, legend, look, panels, short, wrapped
from connlang.figures.plots.curves import main_measures, measure_label
from connlang.figures.rows import NOWHERE, SavedRows, parsed, places_of, scope_of, tests_of
from connlang.figures.selection import GROUP, DoesNotApply, Selection
from connlang.ir.arrays import Flags
from connlang.model.protocol.bounds import SHARES, measure_bounds
from connlang.model.protocol.tests import Test
from connlang.runs.store.manifest import Group
from connlang.syntax.value_nodes import COMPARISONS, Binary, Expression, List, Literal, Name, Unary

_MOST_LEVELS, _MOST_SERIES, _MOST_PANELS, _FEW_LEVELS = 60, 12, 24, 12


@dataclass(frozen=True)
class Question:
    """What to average, what to part rows by, and which rows count. `cases` are those that claims name."""

    measure: Expression
    by: tuple[Expression, ...] = ()
    where: tuple[Expression, ...] = ()
    cases: tuple[Expression, ...] = ()


def claimed(chosen: Selection, group: Group, test: str) -> Question | None:
    """The first contrast that the file's `expect` and `result` lines draw among a test's rows.

    Of a measure's conditions, those that all its means share pick the rows, and the rest part them.
    """
    tallies = [each for each in chosen.run.contents.model(group).tallies if each.test == test]
    tallies = [each for each in tallies if not each.others]
    for tally in tallies:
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
    """The one asked for; or the first that has the columns asked for, or a contrast in the file's claims."""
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
    plain = Question(Name(NOWHERE, main_measures(test.columns)[0]))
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
    if len(factors) not in (1, 2):
        raise Mistake("a contrast is by one condition or two", hint="fix the others with `where`")
    return Question(measure, tuple(map(scope.value, factors)), where)


def _candidates(test: Test) -> list[str]:
    """Conditions to try if none is named: a prime's, then the item's structure, then the rest."""
    first = [name for name in ("prime.structure", "structure", "class") if name in test.columns]
    own = list(test.carried.values())[:6]
    last = [name for name in ("position", "item") if name in test.columns]
    return list(dict.fromkeys(first + (last + own if "output" in test.columns else own + last)))


def _claimed_rows(rows: Rows, factor: Expression, cases: Sequence[Expression]) -> Flags:
    """Those in which the factor has a value or, if it has many, one of those that the claims name."""
    found = rows.values(factor)
    named = [rows.mask(case) for case in cases if str(_factor(case)) == str(factor)]
    filled = np.array([level is not None for level in found.levels])[found.codes]
    kept: Flags = np.logical_or.reduce(named) if len(found.levels) > _FEW_LEVELS else filled
    return kept


def contrast(chosen: Selection) -> Picture:
    group, test = _test(chosen)
    question = _question(chosen, group, test)
    candidates = [] if question.by else _candidates(test)
    rows = SavedRows(chosen, test, (question.measure, *question.by, *question.where), candidates)
    kept = rows.with_values([question.measure], question.where)
    for factor in question.by if question.cases else ():
        kept &= _claimed_rows(rows, factor, question.cases)
    rows.require(kept, [question.measure], question.where)
    if not (by := question.by or first_varied(rows, candidates, kept)):
        raise DoesNotApply(f"`{test.name}` has no plain condition to contrast", hint="name one with `by`")
    question = replace(question, by=by)
    return draw_contrast(chosen, question, *subject_means(rows, question, kept), rows.note(question.where))


def first_varied(rows: SavedRows, columns: Sequence[str], kept: Flags) -> tuple[Expression, ...]:
    """The first of the columns that has a few different values, if one has."""
    varied = (name for name in columns if 1 < rows.frame[name][kept].nunique() <= _FEW_LEVELS)
    return tuple(Name(NOWHERE, name) for name in islice(varied, 1))


def subject_means(
    rows: SavedRows, question: Question, kept: Flags
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Each subject's mean in each cell, and the names of the places and of the series."""
    by, series = question.by, list[str]()
    means = rows.frame.loc[kept, [GROUP, "subject"]].assign(
        value=rows.numbers(question.measure)[kept], series=0
    )
    places, means["place"] = places_of(rows.values(by[0])[kept], by[0], _MOST_LEVELS)
    if len(by) > 1:
        series, means["series"] = places_of(rows.values(by[1])[kept], by[1], _MOST_SERIES)
    return means.groupby([GROUP, "series", "place", "subject"], as_index=False).mean(), places, series


def _is_share(measure: Expression) -> bool:
    return str(measure) in SHARES or (isinstance(measure, Binary) and measure.operator in COMPARISONS)


def draw_contrast(
    chosen: Selection,
    question: Question,
    means: pd.DataFrame,
    places: Sequence[str],
    series: list[str],
    note: str,
    in_order: bool = False,
) -> Picture:
    """With two conditions each group has a panel; with one, the groups are the series.

    Places that are numbers, or are said to be `in_order`, are joined by lines.
    """
    present = sorted(means[GROUP].unique())
    names = {place: chosen.label(chosen.groups[place]) for place in present}
    if series:
        key, parts = dict(enumerate(series)), [(names[n], means[means[GROUP] == n]) for n in present]
    else:
        key, parts = names if len(chosen.groups) > 1 else {}, [("", means.assign(series=means[GROUP]))]
    note += " " + chosen.averaging("bars", [chosen.groups[place] for place in present])
    cells = means.groupby([GROUP, "series", "place"]).size().reset_index(name="subjects")
    if any(
        size < len(chosen.subjects(chosen.groups[n])) for n, size in cells[[GROUP, "subjects"]].to_numpy()
    ):
        note += (
            f" A subject with no row in a cell is left out of it; the fewest are {cells['subjects'].min()}."
        )
    if len(parts) > _MOST_PANELS:
        note += f" Only the first {_MOST_PANELS} panels are shown."
    parts, measure = parts[:_MOST_PANELS], str(question.measure)
    width = max(3.2, 0.8 + len(places) * max(0.8 if in_order else 0.2, 0.1 * len(key)))
    title = f"{chosen.name}: {short(measure, 70)} by {' and '.join(short(each, 50) for each in question.by)}"
    across = max(1, int(10 // width))
    picture, all_axes = panels(len(parts), title, note, (width, 2.7), across, len(key) + (2 if series else 0))
    joined = all(place.replace(".", "").isdecimal() for place in places) and str(question.by[0]) != "item"
    joined |= in_order
    for axes, (name, own) in zip(all_axes, parts, strict=True):
        lines = {int(str(n)): rows.set_index("place")["value"] for n, rows in own.groupby("series")}
        draw_means(
            axes, lines, places, max(width, 5 / len(parts)) - 0.8, joined, measure_bounds(question.measure)
        )
        axes.set_title(wrapped(name, width - 0.8, 8.5) if len(chosen.groups) > 1 else "")
        axes.set(xlabel=wrapped(str(question.by[0]), width - 0.8), ylabel=wrapped(measure_label(measure), 2))
    one_scale(all_axes, means["value"], _is_share(question.measure))
    if key:
        plain = {} if joined else {"linestyle": ""}
        entries = {name: Line2D([], [], **look(n, **plain)) for n, name in key.items()}
        legend(picture, entries, short(question.by[1], 60) if series else None)
    return picture
