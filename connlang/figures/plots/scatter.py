"""`scatter`: a measure of the network against a human one, with a dot for each row of a test."""

from __future__ import annotations

import statistics
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from connlang.base.errors import Mistake, counted
from connlang.claims.tally import Tally, tallied
from connlang.figures.arrangement import check_places, crossed, unnamed
from connlang.figures.drawing.layout import legend, panels
from connlang.figures.drawing.style import INK, MOST_LOOKS, Picture, Point, look, short, wrapped
from connlang.figures.formulas import NOWHERE, Formula, FormulaReader
from connlang.figures.row_means import Question, measure_label, places_of, row_factors
from connlang.figures.rows import SavedRows, main_measure, tests_of
from connlang.figures.selection import GROUP, DoesNotApply, Selection
from connlang.ir.arrays import Flags
from connlang.procedures.checking import Test
from connlang.runs.store.manifest import Group
from connlang.study.figure_kinds import MODEL
from connlang.syntax.value_nodes import Name
from connlang.tables.lag import has_lag
from connlang.tables.table import Rows

_MOST_PANELS, _BINS, _FEWEST_IN_A_BIN = 12, 10, 5


def scatter(chosen: Selection) -> Picture:
    test, question = _question(chosen)
    pair, where = question.measures, question.where
    rows = SavedRows(chosen, test, question.formulas)
    kept, left_out = rows.filled(picked := rows.meeting(where), pair, question.factors, where)
    frame = rows.frame[[GROUP, "subject"]].assign(x=rows.numbers(pair[0]), y=rows.numbers(pair[1]))
    frame["row"] = frame.groupby([GROUP, "subject"]).cumcount()
    keys, titles, frame = _placed(chosen, test, rows, question, kept, frame[kept])
    versions = [chosen.simulation(chosen.groups[place]).tests[test.name] for place in frame[GROUP].unique()]
    is_averaged = all(each.corpus.shared and each.priming is None for each in versions)
    note = f"{rows.note(where, picked)}{left_out}{chosen.losses(chosen.groups)}"
    note += " A dot is a row" + (", averaged over subjects." if is_averaged else ".")
    note += " The line is a least-squares fit"
    note += "." if len(keys) > 1 else ", and the large dots are the means of tenths."
    note += " r is the mean of the subjects' own, with nothing partialled out."
    note += " A `result` with `cor` gives its interval."
    if len(titles) > _MOST_PANELS:
        note += f" Left out: {counted(len(titles) - _MOST_PANELS, 'more panel')}."
    title = f"{chosen.name}: {short(pair[1], 50)} against {short(pair[0], 50)}"
    count = min(len(titles), _MOST_PANELS)
    picture, all_axes = panels(count, title, note, (3.3, 3.0), keys=len(keys) * (len(keys) > 1))
    xlabel, ylabel = (chosen.wording.name(each.name, measure_label(each, test.columns)) for each in pair)
    for axes, heading, (_, panel) in zip(all_axes, titles, frame.groupby("panel"), strict=False):
        figures = []
        for number, own in panel.groupby("series"):
            series = int(str(number))
            points = own.groupby([GROUP, "row"])[["x", "y"]].mean() if is_averaged else own[["x", "y"]]
            _draw(axes, points, look(series) if len(keys) > 1 else None)
            picture.points += [Point(heading, keys[series], x, y) for x, y in points.to_numpy().tolist()]
            after = f" for {short(keys[series])}" if len(keys) > 1 else f", {counted(len(points), 'row')}"
            figures.append(f"r = {_correlation(own)}{after}")
        axes.set_title(wrapped(f"{heading}{': ' * bool(heading)}{'; '.join(figures)}", 2.8, 8.5, None))
        axes.set(xlabel=wrapped(xlabel, 2.8), ylabel=wrapped(ylabel, 2.4))
    if len(keys) > 1:
        legend(picture, {key: Line2D([], [], **look(n)) for n, key in enumerate(keys)})
    return picture


def _placed(
    chosen: Selection, test: Test, rows: SavedRows, question: Question, kept: Flags, frame: pd.DataFrame
) -> tuple[list[str], list[str], pd.DataFrame]:
    """Returns the names of the series and of the panels, and the kept rows with their `series` and `panel`.

    Networks that no factor tells apart have a panel each, since their clouds would hide one another.
    """
    factors, codes = row_factors(chosen, test, rows, question.factors, kept)
    first, second = ([factors[name] for name in place] for place in (*question.names, [], [])[:2])
    rest = unnamed(factors, codes, [each.name for each in (*first, *second)])
    keys, series = crossed(first, codes, chosen.wording, are_bare=True)
    if len(keys) > MOST_LOOKS:
        raise DoesNotApply(
            f"`{first[0].name}` gives {len(keys):,} series, but there is room for {MOST_LOOKS}"
        )
    titles, panel = crossed([*rest, *second], codes, chosen.wording)
    return keys, titles, frame.assign(series=series, panel=panel)


def _correlation(frame: pd.DataFrame) -> str:
    """Returns the mean of the networks' correlations of `x` and `y`."""
    tally = Tally("", Name(NOWHERE, "x"), statistic="cor", others=(Name(NOWHERE, "y"),))
    networks = frame.groupby([GROUP, "subject"])
    tables = (Rows.of({name: own[name].to_numpy() for name in "xy"}) for _, own in networks)
    values = [each.value for rows in tables for each in tallied(rows, tally).cells.values()]
    known = [each for each in values if each is not None]
    return f"{statistics.fmean(known):.3f}" if known else "no value"


def _draw(axes: Axes, points: pd.DataFrame, style: dict[str, Any] | None) -> None:
    """Draws one series, in its `style` if there are several."""
    ordered = points.sort_values("x").to_numpy()
    x, y = ordered.T
    dots = style | {"markersize": 2.5} if style else look(0, marker=".", markersize=4, mew=0)
    axes.plot(x, y, **dots | {"linestyle": ""}, alpha=0.25 if len(x) > 200 else 0.7, rasterized=True)
    if x[0] < x[-1]:
        line = style or {"color": INK, "linewidth": 1}
        axes.plot(x[[0, -1]], np.polynomial.Polynomial.fit(x, y, 1)(x[[0, -1]]), **line)
    if len(x) >= _BINS * _FEWEST_IN_A_BIN and not style:
        means = np.array([part.mean(0) for part in np.array_split(ordered, _BINS)])
        axes.plot(*means.T, "o", color=look(1)["color"], markersize=5, markeredgecolor="white")


def _question(chosen: Selection) -> tuple[Test, Question]:
    """What the options ask of the first test that has their columns; for the rest, the file's first `cor`."""
    mistakes: list[Mistake] = []
    for group, test in sorted(tests_of(chosen), key=lambda pair: _claimed(chosen, *pair) is None):
        try:
            return test, _asked(chosen, group, test)
        except Mistake as mistake:
            mistakes.append(mistake)
    raise mistakes[0] if mistakes else DoesNotApply("this model has no tests, so no rows to show")


def _claimed(chosen: Selection, group: Group, test: Test) -> Question | None:
    """Returns the two measures and the conditions of the file's first `cor` among a test's rows."""
    for each in chosen.run.contents.model(group).tallies:
        if (each.test, each.statistic) == (test.name, "cor") and not any(map(has_lag, each.expressions)):
            pair, where = (each.measure, each.others[0]), (*each.levels, *each.conditions)
            return Question(list(map(Formula.of, pair)), (), list(map(Formula.of, where)))
    return None


def _asked(chosen: Selection, group: Group, test: Test) -> Question:
    reader, options = FormulaReader(chosen, group, test), chosen.options
    if usual := _claimed(chosen, group, test):
        usual = usual.across([_claimed(chosen, each, test) for each in chosen.groups])
    if options.measure:
        measure = reader.measure(options.measure)
    else:
        measure = usual.measures[0] if usual else main_measure(test)
    if options.against:
        against = reader.measure(options.against, "against")
    elif usual:
        against = usual.measures[1]
    else:
        raise DoesNotApply("this figure needs a second measure", hint="name its column with `against`")
    where = usual.where if usual and not options.where else reader.conditions(options.where)
    variant = Formula.column("variant")  # with one measure, the models are the variants
    by = [
        tuple(variant if str(each).endswith(MODEL) and isinstance(each, str) else each for each in place)
        for place in (places_of(options.by, reader, False) if options.by else ())
    ]
    if any(isinstance(each, str) for place in by for each in place):
        raise Mistake("this figure has one measure on each axis, so it cannot be by `measure`")
    check_places(by, 1)
    return Question([measure, against], by, where)
