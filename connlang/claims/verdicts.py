"""Judges `expect` claims, and works out `result` lines. The records here are stored in `run.json`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from connlang.base.errors import counted, listing
from connlang.claims.cells import cells_of
from connlang.claims.claim import Claim
from connlang.claims.fit_records import FitRecord
from connlang.claims.intervals import Estimate
from connlang.claims.networks import Networks
from connlang.claims.reading import Reading
from connlang.claims.sampler import Moment
from connlang.claims.statistic import SUBJECTS
from connlang.claims.statistics.of_claims import inner_claim
from connlang.corpus.items import Cell
from connlang.semantics.expressions import references
from connlang.syntax.value_nodes import COMPARISONS, Binary, Call, Expression, Name, Unary, walk


class Figure(NamedTuple):
    """One side of a comparison, as measured, what its interval runs over, and if it is of a regression."""

    text: str
    estimate: Estimate
    over: tuple[str, ...] = (SUBJECTS,)
    is_fitted: bool = False


class LeftOut(NamedTuple):
    """The rows and subjects that a value leaves out, and those who count with an earlier checkpoint."""

    rows: int
    subjects: int
    carried: int


@dataclass(frozen=True)
class Verdict:
    """The judgement of a claim in one `cell` of its table.

    `control` is the verdict on the same claim under its control, where it must not be met. `has_value` says
    whether the claim could be found true or false at all. A run of format 1 or 2 does not say. `label` is the
    claim as a sentence.
    """

    claim: str
    variant: str
    status: Literal["met", "not met", "not checked"]
    figures: tuple[Figure, ...] = ()
    notes: tuple[str, ...] = ()
    control: Verdict | None = None
    cell: dict[str, Cell] = field(default_factory=dict)
    has_value: bool | None = None
    label: str | None = None

    @property
    def as_control(self) -> str:
        """What it means if this is the verdict on a control."""
        if self.status == "not checked":
            return "was not run, so the claim is uncontrolled"
        if self.status == "met":
            return "meets it too"
        has_values = all(each.estimate.mean is not None for each in self.figures)
        fails = has_values if self.has_value is None else self.has_value
        return "fails it" if fails else "has no value, so the claim is uncontrolled"


class Measurement(NamedTuple):
    """The value of a `result` in one cell of its table."""

    cell: dict[str, Cell]
    estimate: Estimate
    over: tuple[str, ...]
    left_out: LeftOut
    notes: tuple[str, ...]
    fits: tuple[FitRecord, ...] = ()


def absent_group(claim: Claim, networks: Networks) -> str | None:
    """Returns a group of subjects that the claim needs and that was not run, if there is one."""
    return min({query.group for query in claim.queries.values()} - set(networks), default=None)


def measure(result: Claim, networks: Networks, at: Moment | None = None) -> Iterator[Measurement]:
    """Yields the result's value in each cell. `at` is the checkpoint for the statistics that name none."""
    if absent_group(result, networks):
        return
    cells = cells_of(result, networks, at)
    if not cells:
        yield Measurement(
            dict(result.cell), Estimate(None, None, None, 0), (), LeftOut(0, 0, 0), (_no_cell(result),)
        )
    for cell in cells:
        reading = Reading(result.queries, networks, cell, at)
        estimate, over = reading.estimate(result.formula)
        fits = tuple(fit for _, sample in reading.sampler.taken for fit in sample.fits)
        yield Measurement(
            {**result.cell, **cell}, estimate, over, _left_out(reading), _notes(result, reading), fits
        )


def judge(claim: Claim, networks: Networks) -> Iterator[Verdict]:
    """Yields the verdict in each cell. A claim is met only if it holds and any control is found to fail."""
    if absent := absent_group(claim, networks):
        yield _unjudged(claim, "not checked", f"`{absent}` was not run")
        return
    cells = cells_of(claim, networks, None)
    if not cells:
        yield _unjudged(claim, "not met", _no_cell(claim))
    for cell in cells:
        verdict = _verdict(claim, networks, cell)
        if claim.control is None:
            yield verdict
        elif absent := absent_group(claim.control, networks):
            control = _unjudged(claim.control, "not checked", f"`{absent}` was not run")
            status = "not checked" if verdict.status == "met" else verdict.status
            yield replace(verdict, status=status, control=control)
        else:
            control = _verdict(claim.control, networks, cell)
            fails = control.has_value and control.status == "not met"
            yield replace(verdict, status=verdict.status if fails else "not met", control=control)


def _unjudged(claim: Claim, status: Literal["not met", "not checked"], note: str) -> Verdict:
    return Verdict(claim.text, claim.variant, status, (), (note,), None, dict(claim.cell), False, claim.label)


def _no_cell(claim: Claim) -> str:
    return f"no row has a value of {listing(name for name in claim.by if name not in claim.cell)}"


def _verdict(claim: Claim, networks: Networks, cell: Mapping[str, Cell]) -> Verdict:
    """Returns the verdict but for the control. A claim that turns on a value which is lacking is not met."""
    reading = Reading(claim.queries, networks, cell)
    truth = reading.truth(claim.formula)
    sides = dict.fromkeys(_sides(claim.formula))
    fitted = {call for call, query in claim.queries.items() if query.tally.regression}
    figures = tuple(
        Figure(
            claim.names.get(side, str(side)), *reading.estimate(side), not fitted.isdisjoint(references(side))
        )
        for side in sides
    )
    status: Literal["met", "not met"] = "met" if truth else "not met"
    notes, whole_cell = _notes(claim, reading), {**claim.cell, **cell}
    return Verdict(
        claim.text, claim.variant, status, figures, notes, None, whole_cell, truth is not None, claim.label
    )


def _sides(claim: Expression) -> Iterator[Expression]:
    """Yields the formulas that the claim compares or calls reliable."""
    match claim:
        case Unary(operator="not", operand=operand):
            yield from _sides(operand)
        case Binary(operator=operator, left=left, right=right) if operator in ("and", "or", *COMPARISONS):
            yield from _sides(left)
            yield from _sides(right)
        case Call(name="reliable"):
            yield inner_claim(claim)
        case _ if references(claim):
            yield claim


def _left_out(reading: Reading) -> LeftOut:
    samples = [sample for _, sample in reading.sampler.taken]
    lacking = {
        (each.query.group, k) for each in samples for k in each.checkpoints.keys() - each.values.keys()
    }
    rows = sum(each.empty for each in samples) + max((each.unplaced for each in samples), default=0)
    return LeftOut(rows, len(lacking), max(reading.sampler.carried.values(), default=0))


def _notes(claim: Claim, reading: Reading) -> tuple[str, ...]:
    """Returns in words what the claim's values leave out or lack."""
    notes = list(reading.obstacles)
    for call, sample in reading.sampler.taken:
        if sample.unplaced:
            tally = sample.query.tally
            parts = (part for each in tally.placing for part in walk(each) if isinstance(part, Name))
            columns = listing(dict.fromkeys(map(str, parts)), "or")
            notes.append(
                f"{counted(sample.unplaced, 'row')} with no value of {columns}: left out of every level"
            )
        notes += (of_fits := sample.fit_notes)
        if not sample.values:
            notes += [] if of_fits else [f"no subject has a value for `{call}`"]
            continue
        if sample.empty and not of_fits:
            notes.append(f"{sample.empty:,} empty cells are left out of `{call}`")
        if missing := len(sample.checkpoints) - len(sample.values):
            notes.append(f"{missing:,} of the subjects have no value for `{call}`")
    notes += _copies(reading)
    for ((unit, when), has_ended), count in reading.sampler.carried.items():
        cause = "ended training before" if has_ended else "have no checkpoint at"
        notes.append(f"{count:,} of the subjects {cause} {unit} {when:,}, and count with their latest values")
    counts = {len(reading.networks[query.group]) for query in claim.queries.values()}
    if len(counts) > 1 and any(
        isinstance(each, Call) and each.name == "share" for each in walk(claim.formula)
    ):
        notes.append(f"`share` has only the first {min(counts):,} subjects, whom all the variants have")
    return tuple(dict.fromkeys(notes))


def _copies(reading: Reading) -> list[str]:
    """Returns a note if some subjects are copies of others in all that the claim reads."""
    samples = [sample for _, sample in reading.sampler.taken if not sample.query.is_of_items]
    subjects = {subject for each in samples for subject in each.values}
    differing = len({tuple(each.originals.get(subject) for each in samples) for subject in subjects})
    if differing == len(subjects):
        return []
    return [
        f"{len(subjects):,} subjects are copies of {counted(differing, 'network')}, and each copy counts once"
    ]
