"""`partial_effects`: what each predictor of a regression does to the outcome, with the others held still."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from connlang.base.errors import Mistake, counted, suggest
from connlang.claims.fit_records import Coefficient
from connlang.figures.drawing.layout import panels
from connlang.figures.drawing.style import Picture, Point, look, short, wrapped
from connlang.figures.fit_tables import FitTable, fit_tables
from connlang.figures.formulas import listed
from connlang.figures.result_values import groups_at
from connlang.figures.selection import DoesNotApply, Selection
from connlang.runs.store.manifest import Result
from connlang.semantics.expressions import rewrite
from connlang.study.figures import factor_among
from connlang.syntax.value_nodes import Dotted, Name

_MOST_PANELS, _ACROSS = 24, 3


def partial_effects(chosen: Selection) -> Picture:
    tables = fit_tables(results := _fitted(chosen), chosen.run.manifest.has_variants)
    terms = [(table, each) for table in tables for each in table.full.coefficients[1:]]
    if chosen.options.measure is not None:
        terms = _picked(terms, chosen.options.measure)
    note = (
        "Each line is the fit's, with the other predictors at their means, and the band is the 95% interval "
        "of its slope. A dot is the mean of a tenth of the rows, or of one value, less the parts of the "
        "other predictors and of any random effects that cross sentences, such as the readers'."
    )
    if (networks := max(each.full.networks for each in tables)) > 1:
        note += f" Lines, bands and dots are the means of up to {networks:,} fits."
    if lost := max((each.left_out.rows for each in results if each.left_out), default=0):
        note += (
            f" For lack of a value, it leaves out up to {counted(lost, 'row')} of all its subjects together."
        )
    if len(terms) > _MOST_PANELS:
        note += f" Left out: {counted(len(terms) - _MOST_PANELS, 'more panel')}."
    title = f"{chosen.name}: partial effects on {short(tables[0].full.outcome, 50)}"
    picture, all_axes = panels(len(terms[:_MOST_PANELS]), title, note, (2.6, 2.2), _ACROSS)
    for axes, (table, each) in zip(all_axes, terms, strict=False):
        picture.points += _draw(axes, table, each)
        term, outcome = map(chosen.wording.name, (each.term, table.full.outcome))
        axes.set(xlabel=wrapped(term, 2.0), ylabel=wrapped(outcome, 1.7))
        if len(tables) > 1:
            axes.set_title(wrapped(table.title, 2.0, 8.5))
    if len({each.full.outcome for each in tables}) == 1:
        low, high = min(axes.get_ylim()[0] for axes in all_axes), max(axes.get_ylim()[1] for axes in all_axes)
        for axes in all_axes:
            axes.set_ylim(low, high)
    return picture


def _fitted(chosen: Selection) -> list[Result]:
    """Returns the values of the result that was asked for, or else of the first that has fits."""
    results = [
        each for each in chosen.outcome.results if each.fits and groups_at(chosen, each.variant, each.swept)
    ]
    if not results:
        raise DoesNotApply(
            "this run has no fitted regression", hint="write a `result` with `slope` or `delta_loglik`"
        )
    names = list(dict.fromkeys(each.name for each in results))
    if (name := chosen.options.result or names[0]) not in names:
        raise Mistake(f"no result `{name}` has a fit", hint=suggest(name, names))
    return [each for each in results if each.name == name]


def _picked(terms: Sequence[tuple[FitTable, Coefficient]], asked: str) -> list[tuple[FitTable, Coefficient]]:
    """Returns the terms of the predictors that are asked for, in that order."""
    known, picked = dict.fromkeys(each.term for _, each in terms), []
    for written in listed(asked, "measure", known):
        bare = rewrite(
            written, lambda p: Name(p.span, ".".join(p.parts[1:])) if isinstance(p, Dotted) else None
        )
        if not (name := factor_among(written, known) or factor_among(bare, known)):
            raise Mistake(f"this regression has no predictor `{written}`", hint=suggest(str(written), known))
        picked += [pair for pair in terms if pair[1].term == name]
    return picked


def _draw(axes: Axes, table: FitTable, each: Coefficient) -> list[Point]:
    colour, (x, y) = look(0)["color"], np.array(each.bins).T
    at = np.array([x[0], each.middle, x[-1]])
    # y = mean y + β (x - mean x)
    line, *ends = (
        table.full.mean + slope * (at - each.middle)
        for slope in (each.estimate, each.low, each.high)
        if slope is not None
    )
    axes.plot(at, line, color=colour)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.plot(x, y, "o", color=look(1)["color"], markersize=4, markeredgecolor="white", markeredgewidth=0.5)
    band: list[tuple[float | None, float | None]] = [(None, None)] * len(at)
    if ends:
        axes.fill_between(at, *ends, color=colour, alpha=0.16, lw=0)
        band = list(zip(np.minimum(*ends).tolist(), np.maximum(*ends).tolist(), strict=True))
    panel = f"{table.title}: {each.term}"
    fitted = [
        Point(panel, "fit", a, b, *own) for a, b, own in zip(at.tolist(), line.tolist(), band, strict=True)
    ]
    return fitted + [Point(panel, "rows", a, b) for a, b in each.bins]
