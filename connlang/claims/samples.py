"""A statistic's values in its subjects, and the variance of a formula of such statistics."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from connlang.claims.claim import Query
from connlang.claims.fit_records import FitRecord, mean_fits
from connlang.claims.intervals import Shifts, Variance, one_way, summed, two_way
from connlang.claims.networks import Checkpoint, originals
from connlang.claims.statistic import ITEMS, SUBJECTS, AcrossSubjects, Statistic
from connlang.claims.statistics.registry import OF_ROWS
from connlang.claims.tally import TalliedCell
from connlang.ir.arrays import Indices, Reals
from connlang.tables.table import Coded

_MOST_NOTES = 6


@dataclass(frozen=True)
class Sample:
    """A query's answer in one cell of its table.

    `checkpoints` has those that it reads of each subject that it picks. One that lacks any of them has none.
    """

    query: Query
    cell: str
    checkpoints: Mapping[int, Sequence[Checkpoint]]

    @cached_property
    def _cells(self) -> dict[int, list[TalliedCell]]:
        key, statistic = self.query.tally.key, self._statistic
        of_no_rows = TalliedCell(statistic.of_no_rows, 0, 0)
        cells = {
            subject: [each.tallies[key].cells.get(self.cell, of_no_rows) for each in own]
            for subject, own in self.checkpoints.items()
        }
        return _set_side_by_side(statistic, cells) if issubclass(statistic, AcrossSubjects) else cells

    @property
    def _statistic(self) -> type[Statistic]:
        return OF_ROWS[self.query.tally.statistic]

    @property
    def leverage(self) -> float:
        """How much further a subject moves the value than it would move a mean."""
        return self._statistic.leverage(len(self.values))

    @cached_property
    def values(self) -> dict[int, float]:
        """The value of each subject that has one, averaged over its checkpoints."""
        known = {k: [each.value for each in own if each.value is not None] for k, own in self._cells.items()}
        return {subject: statistics.fmean(own) for subject, own in known.items() if own}

    @cached_property
    def value(self) -> float | None:
        """The mean of the subjects' values or, if it runs over items alone, of the items' values."""
        if self.values and self._is_by_items:
            return float(self._item_means[1].mean())
        return statistics.fmean(self.values.values()) if self.values else None

    @property
    def filled(self) -> int:
        return sum(each.filled for own in self._cells.values() for each in own)

    @property
    def empty(self) -> int:
        return sum(each.empty for own in self._cells.values() for each in own)

    @property
    def fits(self) -> tuple[FitRecord, ...]:
        """The mean of the subjects' fits, if the statistic is of a regression."""
        return mean_fits(fit for own in self._cells.values() for each in own for fit in each.fits)

    @property
    def fit_notes(self) -> list[str]:
        """The notes of the fits, each with the number of subjects that it is about unless that is all."""
        by_subject = (
            dict.fromkeys(note for each in own for note in each.notes) for own in self._cells.values()
        )
        counts = Counter(note for own in by_subject for note in own)
        total = len(self._cells)
        notes = [
            note if count == total else f"in {count:,} of {total:,} subjects, {note}"
            for note, count in counts.items()
        ]
        notes.sort(key=lambda note: "left out" in note)  # these may differ in each subject, and matter least
        return (
            notes
            if len(notes) <= _MOST_NOTES
            else [*notes[:_MOST_NOTES], f"and {len(notes) - _MOST_NOTES:,} more such notes"]
        )

    @property
    def unplaced(self) -> int:
        key = self.query.tally.key
        return sum(each.tallies[key].unplaced for own in self.checkpoints.values() for each in own)

    @cached_property
    def originals(self) -> dict[int, int]:
        """For each subject with a value, the one of which it is a copy at all its checkpoints, or itself."""
        if self.query.own_damage:
            return {k: k for k in self.values}
        count = max(map(len, self.checkpoints.values()), default=0)
        by_time = [
            originals({k: self.checkpoints[k][n].fingerprint for k in self.values}) for n in range(count)
        ]
        first: dict[tuple[int, ...], int] = {}
        return {k: first.setdefault(tuple(each[k] for each in by_time), k) for k in self.values}

    @property
    def is_of_one_network(self) -> bool:
        return len(set(self.originals.values())) == 1

    @property
    def has_items(self) -> bool:
        """Whether the tallies kept their items. Those of a run of format 2 did not."""
        return all(any(each.items for each in self._cells[subject]) for subject in self.values)

    @property
    def _is_by_items(self) -> bool:
        return self.query.over == (ITEMS,) and self._statistic.is_average

    def _parts(self) -> list[tuple[int, TalliedCell, int]]:
        """Returns each cell that has a value, with its subject and the number of that subject's cells."""
        known = {k: [each for each in self._cells[k] if each.value is not None] for k in self.values}
        return [(subject, each, len(own)) for subject, own in known.items() for each in own]

    @cached_property
    def _item_means(self) -> tuple[Indices, Reals]:
        parts = [(each.value or 0.0, _unpacked(each)) for _, each, _ in self._parts()]
        items, item = np.unique(np.concatenate([each.units for _, each in parts]), return_inverse=True)
        # x = the subject's mean + n u
        values = np.concatenate([mean + len(each.sizes) * each.sizes for mean, each in parts])
        return items, np.bincount(item, values) / np.bincount(item)

    def shifts_by_item(self) -> tuple[Indices, Shifts]:
        """Returns how far each subject's each item moves the value, and whose it is."""
        if self._is_by_items:
            items, means = self._item_means
            return np.zeros(len(items), np.int64), Shifts(items, (means - means.mean()) / len(items))
        parts = [(subject, _unpacked(each), count) for subject, each, count in self._parts()]
        subjects = np.concatenate([np.full(len(each.units), subject) for subject, each, _ in parts])
        sizes = np.concatenate([each.sizes / count for _, each, count in parts]) / len(self.values)
        return subjects, Shifts(np.concatenate([each.units for _, each, _ in parts]), sizes)


def _set_side_by_side(
    statistic: type[AcrossSubjects], cells: Mapping[int, Sequence[TalliedCell]]
) -> dict[int, list[TalliedCell]]:
    """Returns the cells with each subject's value beside the others, checkpoint by checkpoint."""
    found = {subject: list(own) for subject, own in cells.items()}
    for n in range(max(map(len, cells.values()), default=0)):
        ranked = {subject: each for subject, own in cells.items() if own and (each := own[n].ranked)}
        if cause := statistic.obstacle(list(ranked.values())):
            for own in filter(None, found.values()):
                own[n] = replace(own[n], notes=(cause,))
            continue
        for subject, value in zip(ranked, statistic.side_by_side(list(ranked.values())), strict=True):
            found[subject][n] = replace(found[subject][n], value=value)
    return found


def _unpacked(cell: TalliedCell) -> Shifts:
    return Shifts(np.frombuffer(cell.items, "<i8"), np.frombuffer(cell.shifts, "<f8"))


class Term(NamedTuple):
    """A statistic in a formula, and the formula's slope by it."""

    sample: Sample
    slope: float


def variance_of(terms: Sequence[Term]) -> tuple[Variance | None, tuple[str, ...]]:
    """Returns a formula's variance by the delta method, and what that runs over.

    It runs over all that the file says of any of the statistics, or else over all that any of them needs.
    A value that needs both makes do with its items where there is only one network.
    """
    queries = [each.sample.query for each in terms]
    stated = {name for each in queries for name in each.over or ()}
    over = stated or {name for each in queries for name in each.usually_over}
    is_of_items = all(each.is_of_items for each in queries)
    by_subject = _over_subjects(terms) if SUBJECTS in over else None
    if ITEMS not in over or (by_subject is None and SUBJECTS in stated):
        return by_subject, tuple(sorted(over, reverse=True))
    if not all(each.sample.has_items for each in terms):
        return None, ()
    parts = [(each.sample.shifts_by_item(), each.slope) for each in terms]
    shifts = [Shifts(own.units, slope * own.sizes) for (_, own), slope in parts]
    subjects = np.concatenate([whose for (whose, _), _ in parts])
    together = Shifts(*map(np.concatenate, zip(*shifts, strict=True)))
    return over_items_too(by_subject, one_way(shifts), subjects, together, is_of_items and not stated)


def over_items_too(
    by_subject: Variance | None, by_item: Variance | None, subjects: Indices, shifts: Shifts, may_agree: bool
) -> tuple[Variance | None, tuple[str, ...]]:
    """Returns the variance over items and subjects together, and what it runs over.

    `subjects` says whose each of the items' `shifts` is. Subjects that `may_agree`, and do, add nothing.
    """
    if by_subject is None or by_item is None or (may_agree and by_subject.size <= 1e-12 * by_item.size):
        return by_item, (ITEMS,)
    if _are_nested(subjects, shifts.units):
        return by_subject, (SUBJECTS, ITEMS)
    return two_way(by_subject, by_item, subjects, shifts), (SUBJECTS, ITEMS)


def _are_nested(subjects: Indices, items: Indices) -> bool:
    """Returns whether each subject has items of its own, so that the subjects' variance holds the items'."""
    _, first, item = np.unique(items, return_index=True, return_inverse=True)
    return bool((subjects == subjects[first][item]).all())


def _over_subjects(terms: Sequence[Term]) -> Variance | None:
    """Returns the variance over subjects, of which those that are copies in every statistic count as one.

    Where conditions on drawn parameters part the subjects into groups, the groups' sizes are taken as given.
    """
    samples = [each.sample for each in terms]
    subjects = sorted({subject for each in samples for subject in each.values})
    copies = Coded.of(str([each.originals.get(k) for each in samples]) for k in subjects)
    unit = dict(zip(subjects, copies.codes.tolist(), strict=True))
    picking = [each for each in samples if each.query.of_subjects or each.query.drawn]
    groups: dict[tuple[bool, ...], set[int]] = {}
    for subject in subjects:
        groups.setdefault(tuple(subject in each.checkpoints for each in picking), set()).add(subject)

    def within(group: set[int]) -> Variance | None:
        # u = slope (x - mean) / n
        shifts = [
            Shifts(
                np.array([unit[k] for k in own]),
                slope
                * sample.leverage
                * (np.array([sample.values[k] for k in own]) - (sample.value or 0))
                / len(sample.values),
            )
            for sample, slope in terms
            if (own := sorted(group & sample.values.keys()))
        ]
        return one_way(shifts)

    parts = [found for group in groups.values() if (found := within(group))]
    return summed(parts) if len(parts) == len(groups) else within(set(subjects))
