"""`result`: a model's `result` lines, against whatever tells its networks apart."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

import pandas as pd

from connlang.base.errors import Mistake, counted, listing, suggest
from connlang.claims.claim import Claim
from connlang.claims.factors import TIMES
from connlang.claims.intervals import Estimate
from connlang.claims.networks import History, checkpoints_in
from connlang.claims.number_text import over_text
from connlang.claims.sampler import Moment
from connlang.claims.verdicts import LeftOut, measure
from connlang.corpus.items import Cell
from connlang.figures.drawing.design import CELL, Design, Panel, are_numbers, draw_design
from connlang.figures.drawing.style import Picture, short
from connlang.figures.result_tables import level_text
from connlang.figures.selection import DoesNotApply, Selection
from connlang.runs.claims import add_record, new_history, placed_claims
from connlang.runs.store.manifest import Group, Result
from connlang.semantics.expressions import as_number
from connlang.study.claims import tallies_of
from connlang.syntax.value_nodes import Call, walk
from connlang.tables.naming import parameter_of

_BY_DRAWN = "Means over the subjects that drew each value; bars are 95% intervals."
_MOST_UNASKED = 6


class _Value(NamedTuple):
    """A result in one cell. `levels` has the value there of each factor."""

    result: str
    levels: Mapping[str, Cell]
    estimate: Estimate
    over: tuple[str, ...]
    left_out: LeftOut | None
    notes: Sequence[str]


def results(chosen: Selection) -> Picture:
    names, note = _names(chosen)
    own = {each.name: list(each.cell) for each in chosen.outcome.results if each.name in names}
    if chosen.options.result is None:  # a figure has one set of factors
        names = [name for name in names if own[name] == own[names[0]]]
    shared = [factor for factor in own[names[0]] if all(factor in own[name] for name in names)]
    by, drawn = _factors(chosen, shared)
    is_saved = chosen.options.update is None and {*TIMES, *drawn}.isdisjoint({*by} - {*shared})
    values = list(_saved(chosen, names) if is_saved else _worked_out(chosen, names, by, drawn))
    for factor in by:
        if lacking := next((each.result for each in values if each.levels.get(factor) == ""), None):
            raise Mistake(f"`{lacking}` compares the values of `{factor}`, so it has no value for each")
    if all(each.estimate.mean is None for each in values):
        raise DoesNotApply(f"`{names[0]}` has no value here, by {' and '.join(by)}")
    if empty := sum(each.estimate.mean is None for each in values):
        note += f" No value, as where `first` is never reached: {counted(empty, 'point')}."
    if any(each.estimate.mean is not None and each.estimate.low is None for each in values):
        note += " A point with no interval has one subject, or no interval can be had for it."
    note += intervals_note(values)
    if not chosen.options.result and (
        lacking_names := [name for name in names if all(each.result != name for each in values)]
    ):
        names = [name for name in names if name not in lacking_names]
        note += f" Left out, as they do not vary with the checkpoint: {', '.join(lacking_names)}."
    design = _design(chosen, values, names, by, by[0] in drawn)
    title = f"{chosen.name}: {short(' and '.join(names), 70)} by {' and '.join(by)}"
    is_split = not {*by}.isdisjoint(drawn)
    return draw_design(
        design, title, (_BY_DRAWN if is_split else chosen.averaging("bars or bands", chosen.groups)) + note
    )


def intervals_note(values: Sequence[_Value | Result]) -> str:
    """Returns what a reader of these values must be told: what they run over, and what they leave out."""
    others = {each.result if isinstance(each, _Value) else each.name: over_text(each.over) for each in values}
    notes = [f"That of {name} runs {over}." for name, over in others.items() if over]
    rows, subjects, carried = (max((each.left_out or (0, 0, 0))[n] for each in values) for n in range(3))
    if rows or subjects:
        notes.append(
            f"For lack of a value, a point leaves out up to {counted(rows, 'row')} and "
            f"{counted(subjects, 'subject')}."
        )
    if carried:
        notes.append("A subject that lacks a checkpoint, or has ended, counts with its latest values.")
    if any(each.notes and each.left_out is None for each in values):
        notes.append("Some values have notes in results.csv.")
    return "".join(f" {each}" for each in notes)


def _names(chosen: Selection) -> tuple[list[str], str]:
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


def _factors(chosen: Selection, own: Sequence[str]) -> tuple[list[str], list[str]]:
    """Returns the factors to plot by, and the others that are drawn. `own` are the results' own `by`."""
    swept = list(chosen.run.manifest.sweep)
    drawn = list(dict.fromkeys(name for group in chosen.groups for each in group.drawn[:1] for name in each))
    drawn = [name for name in drawn if name not in own]
    if chosen.options.by is None:
        return list(dict.fromkeys([*own, *sorted(chosen.varied, key="variant".__eq__)]))[:3] or [
            "update"
        ], drawn
    by, known = (
        [parameter_of(name.strip()) for name in chosen.options.by.split(",")],
        [*own, *swept, *drawn, "variant", *TIMES],
    )
    if unknown := [name for name in by if name not in known]:
        raise Mistake(
            f"the networks of this run do not differ in `{unknown[0]}`", hint=suggest(unknown[0], known)
        )
    if len(by) > 3 or len(set(by)) < len(by) or {*TIMES} <= {*by} - {*swept}:
        raise Mistake("a figure is by up to three different factors: the axis, the series and the panels")
    return by, drawn


def _levels(variant: str, swept: Mapping[str, str]) -> dict[str, Cell]:
    def cell(text: str) -> Cell:
        number = as_number(text)
        return (
            text.strip('"')
            if number is None
            else number
            if number % 1 or isinstance(number, bool)
            else int(number)
        )

    return {"variant": variant, **{name: cell(text) for name, text in swept.items()}}


def is_chosen(chosen: Selection, variant: str, swept: Mapping[str, str]) -> bool:
    named = {(name, value) for name, value in swept.items() if value}
    return any(group.variant == variant and named <= group.swept.items() for group in chosen.groups)


def _saved(chosen: Selection, names: Sequence[str]) -> Iterator[_Value]:
    for each in chosen.outcome.results:
        if each.name in names and is_chosen(chosen, each.variant, each.swept):
            levels = each.cell | _levels(each.variant, each.swept)
            yield _Value(each.name, levels, each.estimate, each.over, each.left_out, each.notes)


def _worked_out(
    chosen: Selection, names: Sequence[str], by: Sequence[str], drawn: Sequence[str]
) -> Iterator[_Value]:
    """From the subjects' records, at each checkpoint or for each drawn value."""
    run, factors = chosen.run, [name for name in by if name in drawn]
    if not run.checkpoints(run.manifest.groups[0], 1).is_finished:
        hint = "plot a `contrast` by `update`, or extend the run"
        raise DoesNotApply(
            "this run has no records of its checkpoints, but only its results at the end", hint=hint
        )
    groups = {group.folder: group for group in run.manifest.groups}

    def claims(group: Group) -> list[Claim]:
        return [each for each in run.contents.claims(group) if each.is_result and each.text in names]

    @cache
    def histories(folder: str) -> dict[int, History]:
        group = groups[folder]
        tallies = tallies_of(claims(group), group.variant)
        records = {k: run.contents.records(group, k, tallies) for k in range(1, group.subjects + 1)}
        return {k: reduce(add_record, own, new_history(group, k)) for k, own in records.items()}

    unit = next((each for each in TIMES if each in by and each not in run.manifest.sweep), None)
    for swept, claim, found in placed_claims(
        run.manifest.groups, claims, lambda group: histories(group.folder)
    ):
        if not is_chosen(chosen, claim.shown_under, swept):
            continue
        seeks = any(isinstance(part, Call) and part.name == "first" for part in walk(claim.formula))
        is_fixed = seeks or all(each.update or each.epoch or each.by_time for each in claim.queries.values())
        if is_fixed and (unit or chosen.options.update is not None):
            if chosen.options.result:
                raise Mistake(f"`{claim.text}` has its own checkpoint, so it cannot be plotted at others")
            continue
        if unit and not checkpoints_in(found, unit):
            raise Mistake("no stage of this model counts epochs", hint="plot by `update`")
        if chosen.options.update not in (None, *(saved := checkpoints_in(found, "update"))):
            raise Mistake(
                f"there is no checkpoint at update {chosen.options.update}",
                hint=f"choose from {listing(saved, 'or')}",
            )
        group = run.group(claim.shown_under, {name: value for name, value in swept.items() if value})
        times: list[Moment | None] = [
            None if chosen.options.update is None else ("update", chosen.options.update)
        ]
        times = [(unit, when) for when in checkpoints_in(found, unit)] if unit else times
        for levels, subjects in _subjects_by(group, factors).items():
            own = {
                name: {k: c for k, c in each.items() if not factors or k in subjects}
                for name, each in found.items()
            }
            for at in times:
                cell = _levels(claim.shown_under, swept) | dict(zip(factors, levels, strict=True))
                cell |= {unit: at[1]} if unit and at else {}
                for each in measure(claim, own, at):
                    if not (unit and each.estimate.mean is None):
                        yield _Value(claim.text, each.cell | cell, *each[1:5])


def _subjects_by(group: Group, factors: Sequence[str]) -> dict[tuple[Cell, ...], set[int]]:
    found: dict[tuple[Cell, ...], set[int]] = {}
    for subject in range(1, group.subjects + 1):
        drawn = group.drawn[subject - 1] if group.drawn else {}
        found.setdefault(tuple(map(drawn.get, factors)), set()).add(subject)
    return found


def _design(
    chosen: Selection, values: Sequence[_Value], names: Sequence[str], by: Sequence[str], is_drawn: bool
) -> Design:
    """What no factor tells apart is the series or, if a factor is, the panels. Each result has its own."""

    def ordered(factor: str) -> list[Cell]:
        levels = list(dict.fromkeys(each.levels[factor] for each in values))
        return sorted(levels, key=lambda level: float(level or 0)) if are_numbers(levels) else levels

    def rest(value: _Value, factors: Sequence[str]) -> str:
        parts = ((name, value.levels[name]) for name in factors if value.levels.get(name, "") != "")
        return ", ".join(
            ("" if name == "variant" else f"{name}=") + level_text(level) for name, level in parts
        )

    factors = dict.fromkeys(name for each in values for name in each.levels if name not in by)
    others = [
        name
        for name in factors
        if len({(each.result, each.levels.get(name)) for each in values}) > len(names)
    ]
    places = {level: place for place, level in enumerate(ordered(by[0]))}
    series = {level_text(level): n for n, level in enumerate(ordered(by[1]))} if len(by) > 1 else {}
    panels: dict[tuple[str, str], int] = {}
    rows = []
    for each in sorted(values, key=lambda each: names.index(each.result)):
        line = level_text(each.levels[by[1]]) if len(by) > 1 else rest(each, others)
        title = rest(each, [*others, *by[2:]]) if len(by) > 1 else ""
        cell = panels.setdefault((each.result, title), len(panels)), series.setdefault(line, len(series))
        rows.append((*cell, places[each.levels[by[0]]], *each.estimate))
    means = pd.DataFrame(rows, columns=[*CELL, "mean", "low", "high", "subjects"]).sort_values(CELL)
    labels = {each.name: each.label or each.name for each in chosen.outcome.results}
    return Design(
        means.astype(dict.fromkeys(("mean", "low", "high"), float)),
        None,
        list(places),
        list(series),
        [
            Panel(", ".join(filter(None, [name * (len(names) > 1), title])), labels[name])
            for name, title in panels
        ],
        by[0],
        by[1] if len(by) > 1 else None,
        is_ordered=are_numbers(list(places)) and not is_drawn,
        is_measured=True,
    )
