"""A test's saved rows, read as a figure's options and a model's formulas ask for them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from connlang.base.errors import Source, Span
from connlang.corpus.notation import format_cell
from connlang.evaluation.results.table import Coded, Column, Rows
from connlang.figures.selection import DoesNotApply, Selection
from connlang.ir.arrays import Flags, Indices
from connlang.model.protocol.columns import ColumnScope
from connlang.model.protocol.tests import Test
from connlang.runs.store.folder import table_path
from connlang.runs.store.manifest import Group
from connlang.semantics.expressions import references
from connlang.syntax.parser import parse_value
from connlang.syntax.value_nodes import Expression, Name

NOWHERE = Span(Source("figure", ""), 1)


def tests_of(chosen: Selection) -> list[tuple[Group, Test]]:
    """Those that the options allow."""
    pairs = ((group, test) for group in chosen.groups for test in chosen.simulation(group).tests.values())
    return [(group, test) for group, test in pairs if chosen.options.test in (None, test.name)]


def scope_of(chosen: Selection, group: Group, test: Test) -> ColumnScope:
    simulation = chosen.simulation(group)
    return ColumnScope(test.name, test.columns, simulation.parameter_values, simulation.vocabulary)


def parsed(text: str, option: str, test: Test) -> Expression:
    return Name(NOWHERE, text) if text in test.columns else parse_value(text, option)


class SavedRows(Rows):
    """The rows of the chosen checkpoint, with the columns that some formulas read and any `others`."""

    def __init__(
        self, chosen: Selection, test: Test, formulas: Iterable[Expression], others: Iterable[str] = ()
    ) -> None:
        read = [str(name) for each in formulas for name in references(each)]
        self.frame = chosen.at_checkpoint(chosen.table(table_path(test.name), [*read, *others]))
        if self.frame.empty:
            raise DoesNotApply(f"no subject has finished the test `{test.name}`")
        super().__init__(lambda name: _column(self.frame[name]), len(self.frame))
        self._test, self._update = test.name, chosen.options.update

    def with_values(self, measures: Sequence[Expression], where: Sequence[Expression]) -> Flags:
        filled = (np.isfinite(self.numbers(each)) for each in measures)
        kept: Flags = np.logical_and.reduce([*filled, *map(self.mask, where)])
        return kept

    def require(self, kept: Flags, measures: Sequence[Expression], where: Sequence[Expression]) -> None:
        if not kept.any():
            named = " and ".join(f"`{each}`" for each in measures)
            raise DoesNotApply(f"no row of `{self._test}`{_among(where)} has a value of {named}")

    def note(self, where: Sequence[Expression]) -> str:
        update = "the last checkpoint" if self._update is None else f"update {self._update:,}"
        return f"Rows of the test {self._test}{_among(where)}, at {update}."


def _among(where: Sequence[Expression]) -> str:
    return f" where {' and '.join(map(str, where))}" if where else ""


def _column(cells: pd.Series) -> Column:
    if cells.dtype.kind == "f":
        return cells.to_numpy()
    codes, levels = pd.factorize(cells)
    return Coded([*levels.tolist(), None], np.where(codes < 0, len(levels), codes))


def places_of(found: Coded, factor: Expression, most: int) -> tuple[list[str], Indices]:
    """Numbers in their order, and words in that of their first rows; and each row's place among them."""
    used = pd.unique(found.codes).tolist()
    if len(used) > most:
        message = f"`{factor}` has {len(used):,} values, but there is room for {most}"
        raise DoesNotApply(message, hint="pick some with `where`, or contrast by something else")
    if all(isinstance(found.levels[code], int | float) for code in used):
        used.sort(key=lambda code: float(found.levels[code] or 0))
    places = np.zeros(len(found.levels), int)
    places[used] = range(len(used))
    levels = (found.levels[code] for code in used)
    return ["(empty)" if cell is None else format_cell(cell) for cell in levels], places[found.codes]
