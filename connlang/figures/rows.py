"""A test's saved rows, read as a figure's options and a model's formulas ask for them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from connlang.base.errors import Source, Span
from connlang.corpus.items import Cell
from connlang.figures.selection import DoesNotApply, Selection
from connlang.ir.arrays import Flags, Indices
from connlang.model.column_scope import ColumnScope
from connlang.procedures.checking import Test
from connlang.runs.store.folder import table_path
from connlang.runs.store.manifest import Group
from connlang.semantics.expressions import references
from connlang.syntax.parser import parse_value
from connlang.syntax.value_nodes import Expression, Name
from connlang.tables.column import by_name, headlines, keeps_case
from connlang.tables.naming import KEYS, parameter_column
from connlang.tables.table import Cells, Coded, Rows, as_compared

NOWHERE = Span(Source("figure", ""), 1)


def tests_of(chosen: Selection) -> list[tuple[Group, Test]]:
    """Returns the tests that the options allow, each with its group."""
    pairs = ((group, test) for group in chosen.groups for test in chosen.simulation(group).tests.values())
    return [(group, test) for group, test in pairs if chosen.options.test in (None, test.name)]


def scope_of(chosen: Selection, group: Group, test: Test) -> ColumnScope:
    """Returns the scope of the test's columns, and of those that say which network a row is from."""
    simulation, path = chosen.simulation(group), table_path(test.name)
    swept = list(chosen.keys_of(path).items())[1:]
    of_networks = [*KEYS, *(parameter_column(own).but(name=name, renamed_from=own) for name, own in swept)]
    if epoch := chosen.epoch_column(path, test):
        of_networks.append(epoch)
    columns = by_name([*of_networks, *test.columns.values()])
    return ColumnScope(test.name, columns, simulation.parameter_values, simulation.vocabulary)


def main_measure(test: Test) -> Name:
    """Returns the column that a figure shows if none is asked for."""
    columns = test.columns.values()
    if not (found := headlines(columns) or [each for each in columns if each.is_averaged]):
        raise DoesNotApply(f"the test `{test.name}` has no measure", hint="name a column with `measure`")
    return Name(NOWHERE, found[0].name)


def parsed(text: str, option: str, test: Test) -> Expression:
    return Name(NOWHERE, text) if text in test.columns else parse_value(text, option)


class SavedRows(Rows):
    """The rows of the chosen checkpoint, with the columns that some formulas read and any `others`.

    If a formula reads the update or the epoch, they are the rows of all checkpoints.
    """

    def __init__(
        self, chosen: Selection, test: Test, formulas: Iterable[Expression], others: Iterable[str] = ()
    ) -> None:
        read = [str(name) for each in formulas for name in references(each)]
        frame = chosen.table(path := table_path(test.name), [*read, *others], test)
        times = {"update", epoch.name} if (epoch := chosen.epoch_column(path, test)) else {"update"}
        self._is_over_time = chosen.options.update is None and not times.isdisjoint(read)
        self.frame = chosen.without_diverged(frame) if self._is_over_time else chosen.at_checkpoint(frame)
        if self.frame.empty:
            raise DoesNotApply(f"no subject has finished the test `{test.name}`")
        super().__init__(lambda name: _column(self.frame[name]), len(self.frame))
        self._test, self._update = test.name, chosen.options.update
        in_turn = chosen.in_turn(test)
        self._implied = in_turn.when_intact if in_turn and in_turn.silenced not in [*read, *others] else ()

    def meeting(self, where: Sequence[Expression]) -> Flags:
        return np.asarray(np.logical_and.reduce([np.ones(self.count, bool), *map(self.mask, where)]))

    def with_values(self, measures: Sequence[Expression], where: Sequence[Expression]) -> Flags:
        filled = (np.isfinite(self.numbers(each)) for each in measures)
        kept: Flags = np.logical_and.reduce([*filled, self.meeting(where)])
        return kept

    def require(self, kept: Flags, measures: Sequence[Expression], where: Sequence[Expression]) -> None:
        if not kept.any():
            named = " and ".join(f"`{each}`" for each in measures)
            raise DoesNotApply(f"no row of `{self._test}`{_among(where)} has a value of {named}")

    def note(self, where: Sequence[Expression]) -> str:
        where = (*self._implied, *where)
        update = "the last checkpoint" if self._update is None else f"update {self._update:,}"
        return (
            f"Rows of the test {self._test}{_among(where)}{'' if self._is_over_time else f', at {update}'}."
        )


def _among(where: Sequence[Expression]) -> str:
    return f" where {' and '.join(map(str, where))}" if where else ""


def _column(cells: pd.Series) -> Cells:
    if cells.dtype.kind == "f":
        return cells.to_numpy()
    codes, levels = pd.factorize(cells)
    return Coded([*levels.tolist(), None], np.where(codes < 0, len(levels), codes))


def places_of(found: Coded, factor: Expression, most: int) -> tuple[list[Cell], Indices]:
    """Returns a factor's levels and each row's place among them. Numbers are sorted, and words are not.

    As in a condition, `u` and `U` are one value, unless the factor is marked as cased.
    """
    codes, _ = pd.factorize(as_compared(found, keeps_case(factor)).codes)
    levels = [found.levels[code] for code in found.codes[np.unique(codes, return_index=True)[1]]]
    if len(levels) > most:
        message = f"`{factor}` has {len(levels):,} values, but there is room for {most:,}"
        raise DoesNotApply(message, hint="pick some with `where`, or contrast by something else")
    order = list(range(len(levels)))
    if all(isinstance(level, int | float) for level in levels):
        order.sort(key=lambda number: float(levels[number] or 0))
    return [levels[number] for number in order], np.argsort(order)[codes]
