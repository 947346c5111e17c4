"""`result`: a model's `result` lines, by their own factors and by whatever tells its networks apart."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from connlang.base.errors import Mistake, counted, suggest
from connlang.claims.factors import TIMES
from connlang.claims.intervals import Estimate
from connlang.corpus.items import Cell
from connlang.figures.arrangement import ESTIMATE, Factor, Means, Quantity, arranged, check_places
from connlang.figures.drawing.design import are_numbers, draw_design
from connlang.figures.drawing.style import Picture, short
from connlang.figures.formulas import places_in
from connlang.figures.result_values import (
    ResultValue,
    as_models,
    intervals_note,
    meeting,
    names_in_where,
    saved_values,
    worked_out,
)
from connlang.figures.selection import DoesNotApply, Selection
from connlang.study.figure_kinds import MODEL, RESULT, SOURCE
from connlang.study.figures import factor_among

_BY_DRAWN = "Means over the subjects that drew each value; bars are 95% intervals."
_MOST_UNASKED = 6
_NOT_OURS = -1  # in place of the number of subjects


def results(chosen: Selection, with_published: bool = False) -> Picture:
    names, note = result_names(chosen)
    own = {each.name: list(each.cell) for each in chosen.outcome.results if each.name in names}
    if chosen.options.result is None:  # a figure has one set of factors
        others = [name for name in names if own[name] != own[names[0]]]
        names = [name for name in names if name not in others]
        note += f" Left out, as they have other factors: {', '.join(others)}." if others else ""
    shared = [factor for factor in own[names[0]] if all(factor in own[name] for name in names)]
    places, drawn = _places(chosen, shared, with_published)
    by = [name for place in places for name in place]
    read = list(dict.fromkeys([*by, *names_in_where(chosen)]))
    is_saved = chosen.options.update is None and {*TIMES, *drawn}.isdisjoint({*read} - {*shared})
    if with_published and not is_saved:
        hint = "plot a `result`"
        raise Mistake("published values are not given by checkpoint or by drawn value", hint=hint)
    values = list(saved_values(chosen, names) if is_saved else worked_out(chosen, names, read, drawn))
    for factor in by:
        if lacking := next((each.result for each in values if each.levels.get(factor) == ""), None):
            raise Mistake(f"`{lacking}` compares the values of `{factor}`, so it has no value for each")
    if all(each.estimate.mean is None for each in values):
        raise DoesNotApply(f"`{names[0]}` has no value here, by {' and '.join(by)}")
    values = meeting(chosen, _with_published(values) if with_published else values)
    if lacking_names := [name for name in names if all(each.result != name for each in values)]:
        names = [name for name in names if name not in lacking_names]
        note += f" Left out, as they have no value here: {', '.join(lacking_names)}."
    note += _note(chosen, values, with_published)
    if MODEL in by and all(MODEL not in each.levels for each in values):
        values = as_models(values, by)
    means = _means(chosen, values, names, by, drawn)
    if with_published and [_source(shared)] in places[2:]:
        means = _on_own_scale(means, _source(shared))
    title = f"{chosen.name}: {short(' and '.join(names), 70)} by {' and '.join(by)}"
    is_split = not {*read}.isdisjoint(drawn)
    note = (_BY_DRAWN if is_split else chosen.averaging("bars or bands", chosen.groups)) + note
    return draw_design(arranged(means, places, chosen.wording), title, note)


def _note(chosen: Selection, values: Sequence[ResultValue], with_published: bool) -> str:
    ours = [each for each in values if each.estimate.subjects != _NOT_OURS]
    note = f" Only where {chosen.options.where}." if chosen.options.where else ""
    if empty := sum(each.estimate.mean is None for each in ours):
        note += f" No value, as where `first` is never reached: {counted(empty, 'point')}."
    if any(each.estimate.mean is not None and each.estimate.low is None for each in ours):
        note += " A point with no interval has one subject, or no interval can be had for it."
    note += intervals_note(ours) if ours else ""
    if with_published and (lacking := sum(each.published is None for each in ours)):
        note += f" No published number stands beside {lacking:,} of ours."
    return note + " Published values, bounds too, are points." * with_published


def _source(factors: Iterable[str]) -> str:
    """Returns the name of the factor that tells our values from the paper's, beside those factors."""
    return f"computed.{SOURCE}" if SOURCE in factors else SOURCE


def _with_published(values: Sequence[ResultValue]) -> list[ResultValue]:
    """Returns our values and then the paper's, each with its source."""
    source = _source({name for each in values for name in each.levels})
    theirs = [
        each._replace(
            levels={**each.levels, source: "published"},
            estimate=Estimate(each.published, None, None, _NOT_OURS),
        )
        for each in values
        if each.published is not None
    ]
    if not theirs:
        raise DoesNotApply("none of these values has a published number", hint="plot a `result`")
    return [each._replace(levels={**each.levels, source: "ours"}) for each in values] + theirs


def _on_own_scale(means: Means, source: str) -> Means:
    """Returns the means with the published ones on a scale of their own, if all lie to one side of ours."""
    is_theirs, found = means.codes[source] == 1, means.estimates
    theirs, ours = found["mean"][is_theirs], found["mean"][~is_theirs]
    if not (theirs.min() > ours.max() or ours.min() > theirs.max()):
        return means
    added = [Quantity(f"{each.name}, published", f"{each.label} (own scale)") for each in means.quantities]
    found = found.assign(quantity=found["quantity"] + len(added) * is_theirs)
    return replace(means, estimates=found, quantities=[*means.quantities, *added])


def result_names(chosen: Selection) -> tuple[list[str], str]:
    """Returns the results that were asked for, or else the first few; and a note of the rest."""
    known = list(dict.fromkeys(each.name for each in chosen.outcome.results))
    if not known:
        raise DoesNotApply(
            "this model has no `result`", hint="write one, as in `result right = mean(TEST.correct)`"
        )
    if chosen.options.result is None:
        known = (
            list(dict.fromkeys(each.name for each in chosen.outcome.results if all(each.swept.values())))
            or known
        )
        more = len(known) - _MOST_UNASKED
        return known[:_MOST_UNASKED], f" Left out: {counted(more, 'more result')}." if more > 0 else ""
    names = list(dict.fromkeys(name.strip() for name in chosen.options.result.split(",")))
    if unknown := [name for name in names if name not in known]:
        raise Mistake(f"there is no result `{unknown[0]}`", hint=suggest(unknown[0], known))
    return names, ""


def _places(chosen: Selection, own: Sequence[str], with_published: bool) -> tuple[list[list[str]], list[str]]:
    """Returns the factors to plot by, and the others that are drawn. `own` are the results' own `by`."""
    swept = list(chosen.run.manifest.sweep)
    drawn = list(dict.fromkeys(name for group in chosen.groups for each in group.drawn[:1] for name in each))
    drawn = [name for name in drawn if name not in own]
    if chosen.options.by is None:
        usual = list(dict.fromkeys([*own, *sorted(chosen.varied, key="variant".__eq__)]))[:3] or ["update"]
        return [[name] for name in usual], drawn
    known = [*own, *swept, *drawn, "variant", *TIMES, RESULT, *[_source(own)] * with_published]
    places: list[list[str]] = []
    for place in places_in(chosen.options.by, dict.fromkeys(own)):
        places.append([])
        for each in place:
            if not (name := factor_among(each, known) or (str(each) == MODEL and MODEL)):
                raise Mistake(f"these results do not differ in `{each}`", hint=suggest(str(each), known))
            places[-1].append(name)
    check_places(places)
    if {*TIMES} <= {name for place in places for name in place} - {*swept}:
        raise Mistake("a figure is by `update` or by `epoch`, and not by both")
    return places, drawn


def _means(
    chosen: Selection,
    values: Sequence[ResultValue],
    names: Sequence[str],
    by: Sequence[str],
    drawn: Sequence[str],
) -> Means:
    """Returns the values by the factors that are named, and by any others that vary within one result."""
    values = sorted(values, key=lambda each: names.index(each.result))
    own = RESULT if all(RESULT not in each.levels for each in values) else f"computed.{RESULT}"
    rows = [{own: each.result, **each.levels} for each in values]
    factors, codes, count = {}, {}, len({each.result for each in values})
    for name in dict.fromkeys(name for row in rows for name in row):
        if name in (own, *by) or len({(row[own], row.get(name)) for row in rows}) > count:
            found = (row[name] for row in rows if row.get(name, "") != "")
            levels: list[Cell] = list(dict.fromkeys(found))
            if are_numbers(levels):
                levels.sort(key=lambda level: float(level or 0))
            is_bare = name in (own, "variant", MODEL, SOURCE, f"computed.{SOURCE}") or "/" in name
            factors[name] = Factor(name, levels, is_bare, name == own, is_joined=name not in drawn)
            places = {level: place for place, level in enumerate(levels)}
            codes[name] = [places.get(row.get(name, ""), -1) for row in rows]
    labels = {each.name: each.label or each.name for each in chosen.outcome.results}
    estimates = pd.DataFrame([each.estimate for each in values], columns=ESTIMATE).astype(float)
    return Means(
        factors,
        pd.DataFrame(codes),
        estimates.assign(
            subjects=estimates["subjects"].where(estimates["subjects"] > 0),
            quantity=[names.index(each.result) for each in values],
        ),
        [Quantity(name, labels[name]) for name in names],
    )
