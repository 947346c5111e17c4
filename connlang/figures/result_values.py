"""The values of a model's `result` lines: as saved, or worked out for other checkpoints and subjects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

from connlang.base.errors import Mistake, counted, listing
from connlang.claims.claim import Claim
from connlang.claims.factors import TIMES
from connlang.claims.intervals import Estimate
from connlang.claims.networks import History, checkpoints_in
from connlang.claims.number_text import over_text
from connlang.claims.sampler import Moment
from connlang.claims.statistic import ITEMS
from connlang.claims.verdicts import LeftOut, measure
from connlang.corpus.items import Cell
from connlang.figures.formulas import listed
from connlang.figures.selection import DoesNotApply, Selection
from connlang.runs.claims import add_record, new_history, placed_claims
from connlang.runs.store.manifest import Group
from connlang.semantics.expressions import Value, as_number, holds, references, rewrite
from connlang.study.claims import tallies_of
from connlang.study.figure_kinds import MODEL, RESULT
from connlang.study.figures import factor_among
from connlang.syntax.value_nodes import Call, Expression, Name, walk
from connlang.tables.naming import parameter_of


class ResultValue(NamedTuple):
    """A result in one cell. `levels` has the value there of each factor, and `groups` stand behind it."""

    result: str
    levels: Mapping[str, Cell]
    estimate: Estimate
    over: tuple[str, ...]
    left_out: LeftOut | None
    notes: Sequence[str]
    groups: Sequence[Group]
    published: float | None = None


def intervals_note(values: Sequence[ResultValue]) -> str:
    """Returns what a reader of these values must be told: what they run over, and what they leave out."""
    kinds: dict[str, dict[str, None]] = {}
    for each in values:
        kinds.setdefault(each.result, {})[over_text(each.over)] = None
    notes = [
        f"{'Some intervals' if len(own) > 1 else 'The intervals'} of {name} run {over}."
        for name, own in kinds.items()
        for over in own
        if over
    ]
    rows, subjects, carried = (max((each.left_out or (0, 0, 0))[n] for each in values) for n in range(3))
    parts = {
        f"{counted(rows, 'row')} of all its subjects together": rows,
        counted(subjects, "subject"): subjects,
    }
    if lost := [text for text, count in parts.items() if count]:
        notes.append(f"For lack of a value, a point leaves out up to {', and '.join(lost)}.")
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


def groups_at(chosen: Selection, variant: str, swept: Mapping[str, str]) -> list[Group]:
    """Returns the chosen groups that a result of that variant and those swept values stands for."""
    named = {(name, value) for name, value in swept.items() if value}
    return [group for group in chosen.groups if group.variant == variant and named <= group.swept.items()]


def saved_values(chosen: Selection, names: Sequence[str]) -> Iterator[ResultValue]:
    for each in chosen.outcome.results:
        if each.name in names and (groups := groups_at(chosen, each.variant, each.swept)):
            levels = each.cell | _levels(each.variant, each.swept)
            found = each.estimate, each.over, each.left_out, each.notes, groups, each.published_value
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
        if not (placed := groups_at(chosen, claim.shown_under, swept)):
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
                        yield ResultValue(claim.text, each.cell | cell, *each[1:5], placed)


def _subjects_by(group: Group, factors: Sequence[str]) -> dict[tuple[Cell, ...], set[int]]:
    found: dict[tuple[Cell, ...], set[int]] = {}
    for subject in range(1, group.subjects + 1):
        drawn = group.drawn[subject - 1] if group.drawn else {}
        found.setdefault(tuple(map(drawn.get, factors)), set()).add(subject)
    return found


def names_in_where(chosen: Selection) -> list[str]:
    """Returns the factors and parameters that the option `where` reads."""
    conditions = listed(chosen.options.where, "where", {}) if chosen.options.where else ()
    return [parameter_of(str(name)) for each in conditions for name in references(each)]


def meeting(chosen: Selection, values: Sequence[ResultValue]) -> list[ResultValue]:
    """Returns the values that meet the option `where`, by their levels and their networks' parameters."""
    if chosen.options.where is None:
        return list(values)
    known = list(dict.fromkeys([*(name for each in values for name in each.levels), MODEL, RESULT]))

    def as_factor(part: Expression) -> Expression | None:
        return Name(part.span, name) if (name := factor_among(part, known)) else None

    conditions = [rewrite(each, as_factor) for each in listed(chosen.options.where, "where", {})]

    def is_met(value: ResultValue) -> bool:
        levels = {MODEL: value.levels["variant"], RESULT: value.result, **value.levels}

        def lookup(name: Expression) -> Value:
            return levels.get(str(name)) if str(name) in known else _parameter(chosen, value, name, known)

        return all(holds(each, lookup) for each in conditions)

    if not (kept := list(filter(is_met, values))):
        raise DoesNotApply(f"no value of these results is where {chosen.options.where}")
    return kept


def _parameter(chosen: Selection, value: ResultValue, name: Expression, factors: Sequence[str]) -> Value:
    """Returns the value that a parameter has in all the networks behind a result's value."""
    models = (chosen.run.simulation(group, subject) for group in value.groups for subject in group.models)
    own = [each.parameter_values for each in models]
    if not all(parameter_of(str(name)) in each.names for each in own):
        hint = f'it has {listing(factors)}; a level is quoted: "{name}"'
        raise Mistake(f"this figure has no factor `{name}`", name.span, hint)
    if len(found := {each.value(name) for each in own}) > 1:
        raise Mistake(f"`{name}` differs among the networks behind one value of `{value.result}`", name.span)
    return found.pop()


def as_models(values: Sequence[ResultValue], by: Sequence[str]) -> list[ResultValue]:
    """Returns the values with the factor `MODEL` in place of the variant.

    An entry of a named list, or a whole result, that runs over items and is the same in all variants is a
    baseline. It is kept once, as a model of its own name, unless its factor is among those to plot `by`.
    """
    rows = [{RESULT: each.result, **each.levels} for each in values]

    def baselines(factor: str) -> set[Cell]:
        found: dict[Cell, dict[str, list[Estimate | None]]] = {}
        for row, each in zip(rows, values, strict=True):
            cell = str([level for name, level in row.items() if name != "variant"])
            estimate = each.estimate if ITEMS in each.over else None
            found.setdefault(row.get(factor), {}).setdefault(cell, []).append(estimate)
        shared = {
            level
            for level, cells in found.items()
            if all(len(own) > 1 and own[0] and len(set(own)) == 1 for own in cells.values())
        }
        return shared if len(found) - len(shared) == 1 and None not in found else set()

    factors = [name for name in rows[0] if name not in ("variant", *by) and isinstance(rows[0][name], str)]
    factor, shared = next(((name, own) for name in factors if (own := baselines(name))), ("", set()))
    models = {}
    for row, each in sorted(zip(rows, values, strict=True), key=lambda pair: pair[0].get(factor) in shared):
        levels = {name: level for name, level in each.levels.items() if name not in ("variant", factor)}
        levels[MODEL] = row[factor] if row.get(factor) in shared else row["variant"]
        name = next(r[RESULT] for r in rows if r[RESULT] not in shared) if factor == RESULT else each.result
        models[name, str(levels), row.get(factor) in shared] = each._replace(result=str(name), levels=levels)
    return list(models.values())
