"""A test's saved rows, read as a figure's options and a model's formulas ask for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

import numpy as np
import pandas as pd

from connlang.base.errors import counted, listing
from connlang.corpus.items import Cell
from connlang.corpus.notation import format_cell
from connlang.figures.drawing.style import short
from connlang.figures.formulas import Formula
from connlang.figures.selection import GROUP, LARGEST, DoesNotApply, Selection
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.procedures.checking import Test
from connlang.runs.store.folder import table_path
from connlang.runs.store.manifest import Group
from connlang.semantics.expressions import references
from connlang.syntax.value_nodes import Expression
from connlang.tables.column import headlines
from connlang.tables.table import Cells, Coded, Rows, as_compared, joined

_LISTED_CELLS = 8


def tests_of(chosen: Selection) -> list[tuple[Group, Test]]:
    """Returns the tests that the options allow, each with its group."""
    pairs = ((group, test) for group in chosen.groups for test in chosen.simulation(group).tests.values())
    return [(group, test) for group, test in pairs if chosen.options.test in (None, test.name)]


def main_measure(test: Test) -> Formula:
    """Returns the column that a figure shows if none is asked for."""
    columns = test.columns.values()
    if not (found := headlines(columns) or [each for each in columns if each.is_averaged]):
        raise DoesNotApply(f"the test `{test.name}` has no measure", hint="name a column with `measure`")
    return Formula.column(found[0].name)


class SavedRows:
    """The rows of the chosen checkpoint, with the columns that some formulas read and any `others`.

    If a formula reads the update or the epoch, they are the rows of all checkpoints.
    """

    def __init__(
        self, chosen: Selection, test: Test, formulas: Iterable[Formula], others: Iterable[str] = ()
    ) -> None:
        read = [str(name) for formula in formulas for each in formula.versions for name in references(each)]
        frame = chosen.table(path := table_path(test.name), [*read, *others], test)
        times = {"update", epoch.name} if (epoch := chosen.epoch_column(path, test)) else {"update"}
        self._is_over_time = chosen.options.update is None and not times.isdisjoint(read)
        self.frame = chosen.without_diverged(frame) if self._is_over_time else chosen.at_checkpoint(frame)
        if self.frame.empty:
            raise DoesNotApply(f"no subject has finished the test `{test.name}`")
        self.count, self._rows = len(self.frame), _rows_of(self.frame)
        self._chosen, self._test = chosen, test.name
        in_turn = chosen.in_turn(test)
        self._implied = in_turn.when_intact if in_turn and in_turn.silenced not in [*read, *others] else ()

    def _versions(self, formula: Formula) -> Iterator[tuple[Expression, Indices, Rows]]:
        """Yields each version of a formula, with the places of the rows that it holds for, and those rows."""
        if not formula.by_network:
            yield formula.resolved, np.arange(self.count), self._rows
            return
        places: dict[Expression, list[Indices]] = {}
        for key, own in self.frame.groupby([GROUP, "subject"]).indices.items():
            group, subject = cast(tuple[int, int], key)
            if version := formula.by_network.get((group, None)) or formula.by_network.get((group, subject)):
                places.setdefault(version, []).append(np.asarray(own))
        for version, parts in places.items():
            yield version, (rows := np.concatenate(parts)), _rows_of(self.frame.iloc[rows])

    def values(self, factor: Formula) -> Coded:
        parts, codes, start = [Coded([None], np.zeros(1, np.int64))], np.zeros(self.count, np.int64), 1
        for version, places, rows in self._versions(factor):
            parts.append(rows.values(version))
            codes[places], start = start + np.arange(len(places)), start + len(places)
        found = joined([{"": each} for each in parts])[""]
        assert isinstance(found, Coded)
        return found[codes]

    def numbers(self, measure: Formula) -> Reals:
        found = np.full(self.count, np.nan)
        for version, places, rows in self._versions(measure):
            found[places] = rows.numbers(version)
        return found

    def meeting(self, where: Sequence[Formula]) -> Flags:
        met = np.zeros((len(where), self.count), bool)
        for own, condition in zip(met, where, strict=True):
            for version, places, rows in self._versions(condition):
                own[places] = rows.mask(version)
        return np.asarray(met.all(0))

    def filled(
        self, picked: Flags, measures: Sequence[Formula], factors: Sequence[Formula], where: Sequence[Formula]
    ) -> tuple[Flags, str]:
        """Returns the picked rows that have every measure and every factor, and a note of the rest."""
        kept, notes, found = picked.copy(), [], list(map(self.values, factors))
        for factor, own in zip(factors, found, strict=True):
            if count := int((kept & own.is_empty).sum()):
                notes.append(f"{counted(count, 'row')} whose {short(factor, 50)} is empty")
            kept &= ~own.is_empty
        for measure in measures:
            placed, kept = kept, kept & (np.abs(self.numbers(measure)) < LARGEST)
            if count := int((placed & ~kept).sum()):
                cells = f" ({self._losses(found, placed, kept)})" if factors else ""
                notes.append(f"{counted(count, 'row')} with no {short(measure, 50)}{cells}")
        if not kept.any():
            named = " and ".join(f"`{each}`" for each in (*measures, *factors))
            raise DoesNotApply(f"no row of `{self._test}`{_among(where)} has a value of {named}")
        groups = self._chosen.groups
        if absent := sorted(set(range(len(groups))) - set(self.frame[GROUP][kept].unique())):
            names = listing([self._chosen.label(groups[place]) for place in absent], most=8).replace("`", "")
            notes.append(f"{names}, for lack of such rows")
        whose = f" These are counts{self._of_all}." if self._of_all and (picked & ~kept).any() else ""
        return kept, f" Left out: {'; '.join(notes)}.{whose}" if notes else ""

    @property
    def _of_all(self) -> str:
        """Says that a count of rows is summed over networks, if there are several."""
        count = self.frame.groupby([GROUP, "subject"]).ngroups
        return f" over {count:,} networks" if count > 1 else ""

    def _losses(self, factors: Sequence[Coded], placed: Flags, kept: Flags) -> str:
        """Returns how many `placed` rows of each cell are not `kept`, and the subjects that it loses."""
        rows = self.frame[[GROUP, "subject"]].assign(kept=kept)[placed]
        cells = rows.groupby([each.codes[placed] for each in factors], sort=False)
        texts, sizes = [], cells["kept"].agg(["size", "sum"])
        lacking = np.flatnonzero(sizes["size"] > sizes["sum"])
        numbers = cells.ngroup().to_numpy()
        for number in lacking[:_LISTED_CELLS]:
            own, first = rows[numbers == number], np.flatnonzero(placed)[np.argmax(numbers == number)]
            name = ", ".join(format_cell(each.levels[each.codes[first]]) for each in factors)
            subjects = int((~own.groupby([GROUP, "subject"])["kept"].any()).sum())
            whole = f", all those of {counted(subjects, 'subject')}" if subjects else ""
            texts.append(f"{short(name, 40)}: {int((~own['kept']).sum()):,} of {len(own):,}{whole}")
        if len(lacking) > _LISTED_CELLS:
            texts.append(f"and in {counted(len(lacking) - _LISTED_CELLS, 'more cell')}")
        return "; ".join(texts)

    def note(self, where: Sequence[Formula], picked: Flags) -> str:
        """Says which rows a figure is about. Those that are `picked` meet its conditions."""
        update = self._chosen.options.update
        when = "the last checkpoint" if update is None else f"update {update:,}"
        share = "" if picked.all() else f": {int(picked.sum()):,} of {self.count:,}{self._of_all}"
        among = _among((*self._implied, *where))
        return f"Rows of the test {self._test}{among}{'' if self._is_over_time else f', at {when}'}{share}."


def _among(where: Sequence[object]) -> str:
    return f" where {' and '.join(map(str, where))}" if where else ""


def _rows_of(frame: pd.DataFrame) -> Rows:
    return Rows(lambda name: _column(frame[name]), len(frame))


def _column(cells: pd.Series) -> Cells:
    if cells.dtype.kind == "f":
        return cells.to_numpy()
    codes, levels = pd.factorize(cells)
    return Coded([*levels.tolist(), None], np.where(codes < 0, len(levels), codes))


def levels_of(found: Coded, keeps_case: bool) -> tuple[list[Cell], Indices]:
    """Returns a factor's levels and each row's place among them. Numbers are sorted, and words are not.

    As in a condition, `u` and `U` are one value, unless the factor `keeps_case`.
    """
    codes, _ = pd.factorize(as_compared(found, keeps_case).codes)
    levels = [found.levels[code] for code in found.codes[np.unique(codes, return_index=True)[1]]]
    order = list(range(len(levels)))
    if all(isinstance(level, int | float) for level in levels):
        order.sort(key=lambda number: float(levels[number] or 0))
    return [levels[number] for number in order], np.argsort(order)[codes]
