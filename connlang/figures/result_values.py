"""The values of a model's `result` lines: as saved, or worked out for other checkpoints and subjects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

from connlang.base.errors import Mistake, counted, listing
from connlang.claims.claim import Claim
from connlang.claims.factors import TIMES
from connlang.claims.intervals import Estimate
from connlang.claims.networks import History, checkpoints_in
from connlang.claims.number_text import over_text
from connlang.claims.sampler import Moment
from connlang.claims.verdicts import LeftOut, measure
from connlang.corpus.items import Cell
from connlang.figures.formulas import listed
from connlang.figures.selection import DoesNotApply, Selection
from connlang.runs.claims import add_record, new_history, placed_claims
from connlang.runs.store.manifest import Group
from connlang.semantics.expressions import as_number, holds, references, rewrite
from connlang.study.claims import tallies_of
from connlang.study.figure_kinds import MODEL, RESULT
from connlang.syntax.value_nodes import Call, Dotted, Expression, Name, walk
from connlang.tables.naming import parameter_of


class ResultValue(NamedTuple):
    """A result in one cell. `levels` has the value there of each factor."""

    result: str
    levels: Mapping[str, Cell]
    estimate: Estimate
    over: tuple[str, ...]
    left_out: LeftOut | None
    notes: Sequence[str]
    published: float | None = None


def intervals_note(values: Sequence[ResultValue]) -> str:
    """Returns what a reader of these values must be told: what they run over, and what they leave out."""
    others = {each.result: over_text(each.over) for each in values}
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


def saved_values(chosen: Selection, names: Sequence[str]) -> Iterator[ResultValue]:
    for each in chosen.outcome.results:
        if each.name in names and is_chosen(chosen, each.variant, each.swept):
            levels = each.cell | _levels(each.variant, each.swept)
            found = each.estimate, each.over, each.left_out, each.notes, each.published_value
            yield ResultValue(each.name, levels, *found)


def worked_out(
    chosen: Selection, names: Sequence[str], by: Sequence[str], drawn: Sequence[str]
) -> Iterator[ResultValue]:
    """Yields values from the subjects' records, at each checkpoint or for each drawn value."""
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
                        yield ResultValue(claim.text, each.cell | cell, *each[1:5])


def _subjects_by(group: Group, factors: Sequence[str]) -> dict[tuple[Cell, ...], set[int]]:
    found: dict[tuple[Cell, ...], set[int]] = {}
    for subject in range(1, group.subjects + 1):
        drawn = group.drawn[subject - 1] if group.drawn else {}
        found.setdefault(tuple(map(drawn.get, factors)), set()).add(subject)
    return found


def meeting(chosen: Selection, values: Sequence[ResultValue]) -> list[ResultValue]:
    """Returns the values whose levels meet the option `where`."""
    if chosen.options.where is None:
        return list(values)
    known = list(dict.fromkeys([*(name for each in values for name in each.levels), MODEL, RESULT]))
    conditions = listed(chosen.options.where, "where", {})
    parameters = chosen.simulation(chosen.groups[0]).parameter_values

    def resolved(part: Expression) -> Expression | None:
        name = factor_among(part, known)
        return None if name is None else Name(part.span, name)

    def filled(part: Expression) -> Expression | None:
        return resolved(part) or (parameters.fill(part) if isinstance(part, Name | Dotted) else None)

    conditions = tuple(rewrite(each, filled) for each in conditions)
    for part in (part for each in conditions for part in references(each)):
        if str(part) not in known:
            hint = f'it has {listing(known)}; a level is quoted: "{part}"'
            raise Mistake(f"this figure has no factor `{part}`", part.span, hint)

    def is_met(value: ResultValue) -> bool:
        levels = {MODEL: value.levels["variant"], RESULT: value.result, **value.levels}
        return all(holds(each, lambda name: levels.get(str(name))) for each in conditions)

    if not (kept := list(filter(is_met, values))):
        raise DoesNotApply(f"no value of these results is where {chosen.options.where}")
    return kept


def factor_among(written: Expression, factors: Iterable[str]) -> str | None:
    """Returns the factor of a table of results that is written so, if there is one."""
    text = str(written).replace(" ", "")
    by_text = {each.replace(" ", ""): each for each in factors}
    return by_text.get(text) or by_text.get(parameter_of(text))
