"""The means of a test's rows in the cells of some factors, for networks and for the baselines beside them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from connlang.base.errors import Mistake
from connlang.baselines.baseline import BaselineOptions
from connlang.claims.statistic import ITEMS
from connlang.figures.arrangement import ESTIMATE, Factor, Means, Quantity
from connlang.figures.formulas import Formula, FormulaReader, places_in
from connlang.figures.item_means import item_estimates, items_of
from connlang.figures.rows import SavedRows, levels_of
from connlang.figures.selection import GROUP, DoesNotApply, Selection, estimates
from connlang.ir.arrays import Flags, Indices
from connlang.model.includes import BASE
from connlang.procedures.checking import Test
from connlang.procedures.presenting import Presenting
from connlang.runs.store.folder import table_path
from connlang.semantics.expressions import references
from connlang.study.figure_kinds import MEASURE, MODEL
from connlang.syntax.value_nodes import COMPARISONS, Binary, Expression
from connlang.tables.bounds import UNBOUNDED, measure_bounds
from connlang.tables.column import Columns

_MOST_LEVELS = 5000
NETWORK = "network"
Place = tuple[Formula | str, ...]  # the factors of one place. Text is `MODEL` or `MEASURE`.


@dataclass(frozen=True)
class Question:
    """What to average, what to part rows by, and which rows count."""

    measures: Sequence[Formula]
    by: Sequence[Place] = ()
    where: Sequence[Formula] = ()

    @property
    def factors(self) -> list[Formula]:
        """The factors that are worked out from a row's cells."""
        return [each for place in self.by for each in place if isinstance(each, Formula)]

    @property
    def names(self) -> list[list[str]]:
        return [list(map(str, place)) for place in self.by]

    def is_by(self, name: str) -> bool:
        return any(name in place or f"computed.{name}" in place for place in self.by)

    @property
    def formulas(self) -> list[Formula]:
        return [*self.measures, *self.factors, *self.where]

    def across(self, others: Sequence[Question | None]) -> Question:
        """Returns a claim's question with each group's own constants. `others` are the groups' questions."""
        sizes = len(self.measures), len(self.factors), len(self.where)
        alike = [
            q if q and (len(q.measures), len(q.factors), len(q.where)) == sizes else None for q in others
        ]
        found = [
            Formula.across(each.resolved, [q.formulas[n].resolved if q else None for q in alike])
            for n, each in enumerate(self.formulas)
        ]
        measures, factors = found[: sizes[0]], found[sizes[0] : sizes[0] + sizes[1]]
        return Question(measures, [(each,) for each in factors], found[sizes[0] + sizes[1] :])


def places_of(text: str, reader: FormulaReader, is_several: bool) -> list[Place]:
    """Returns the factors that `by` names. With one measure, a column `model` or `measure` is no clash."""

    def factor(written: Expression) -> Formula | str:
        name = str(written).removeprefix("computed.")
        is_column = name in reader.test.columns
        if name not in (MODEL, MEASURE) or (is_column and name == str(written) and not is_several):
            return reader.factor(written)
        if is_column and name == str(written):
            hint = f"write `item.{name}` for your column, or `computed.{name}` for what the figure compares"
            raise Mistake(f"`{name}` could mean 2 different things here", hint=hint)
        return f"computed.{name}" if is_column else name

    return [tuple(map(factor, place)) for place in places_in(text, reader.test.columns)]


def baselines_of(test: Test) -> list[str]:
    """Returns the columns that hold a baseline's surprisal."""
    recorded = test.options.recorded(BaselineOptions) if isinstance(test.options, Presenting) else {}
    return [test.measured[name] for name in recorded if name in test.measured]


def all_surprisals(test: Test) -> list[Formula]:
    """Returns the network's surprisal and each baseline's, as far as the test has them."""
    own = [test.measured["surprisal"]] if "surprisal" in test.measured else []
    return [Formula.column(name) for name in (*own, *baselines_of(test))]


def measure_label(measure: object, columns: Columns) -> str:
    """Returns the text for an axis: the column's name with its unit, or the formula."""
    column = columns.get(str(measure))
    return f"{measure} ({column.unit})" if column and column.unit else str(measure)


def row_factors(
    chosen: Selection, test: Test, rows: SavedRows, formulas: Sequence[Formula], kept: Flags
) -> tuple[dict[str, Factor], pd.DataFrame]:
    """Returns the factors, and each kept row's level of each.

    They are those of the formulas, and then the variant and the swept parameters that have no place yet.
    """
    keys, factors, codes = chosen.keys_of(table_path(test.name)), dict[str, Factor](), dict[str, Indices]()
    for each in formulas:
        name, column = str(each.resolved), test.columns.get(str(each.resolved))
        # Two variants or settings are two, even if they differ only in letter case.
        is_cased = name in keys or bool(column and column.spelling == "cased")
        levels, codes[each.name] = levels_of(rows.values(each)[kept], is_cased)
        if len(levels) > _MOST_LEVELS:
            message = f"`{each}` has {len(levels):,} values, but there is room for {_MOST_LEVELS:,}"
            raise DoesNotApply(message, hint="pick some with `where`, or contrast by something else")
        factors[each.name] = Factor(
            each.name,
            levels,
            is_bare=name == "variant",
            is_joined=name != "item" and name not in test.drawn,
            is_measured=name in test.drawn or name not in test.columns,
        )
    # A formula of these alone says which networks to pool. One that also reads a row's cells pools none.
    readings = ({keys.get(str(name)) for name in references(each.resolved)} for each in formulas)
    read = {name for each in readings if None not in each for name in each}
    for name, own in keys.items():
        if own in chosen.varied and own not in read:
            values = [each.variant if name == "variant" else each.swept[own] for each in chosen.groups]
            numbers, found = pd.factorize(np.array(values, object))
            name = own if own not in factors and own != "variant" else name
            factors[name] = Factor(name, list(found), is_bare=name == "variant")
            codes[name] = numbers[rows.frame[GROUP].to_numpy()[kept]]
    return factors, pd.DataFrame(codes, range(int(kept.sum())))


class _Cells(NamedTuple):
    """One measure's cells. `table` has the codes of their levels, by number, and their estimates.

    `values` are the subjects' own, under their cells' places. `note` says what the intervals run over.
    """

    table: pd.DataFrame
    values: pd.Series[float] | None
    note: str


class RowMeans:
    """The `means` that answer a question, with a `note` of what they and their intervals run over.

    A measure that no network changes, such as a baseline's or the readers', is a model of its own.
    `factors` and `codes` are those of the kept rows, as `row_factors` gives them.
    """

    def __init__(
        self, chosen: Selection, test: Test, rows: SavedRows, question: Question, kept: Flags
    ) -> None:
        self._chosen, self._test, self._rows, self._kept = chosen, test, rows, kept
        self.factors, self.codes = row_factors(chosen, test, rows, question.factors, kept)
        self._cell = np.asarray(self.codes.groupby(list(self.codes)).ngroup())
        measures = question.measures
        self._has_models = question.is_by(MODEL) or any(map(self._is_of_items, measures))
        # Unless it has a place of its own, the variant becomes part of the model's name.
        self._names_variants = self._has_models and all(each.name != "variant" for each in question.factors)
        self._baselines = baselines_of(test) if len(measures) > 1 else []
        parts = [self._cells(each) for each in measures]
        self.means, self.note = self._together(measures, parts), _joined_notes(measures, parts)

    def _is_of_items(self, measure: Formula) -> bool:
        """Returns whether no network changes the measure, and the rows have items to average over."""
        read = [self._test.columns.get(str(name)) for each in measure.versions for name in references(each)]
        return "item" in self._test.measured and all(each and each.is_of_items for each in read)

    def _cells(self, measure: Formula) -> _Cells:
        chosen, rows, kept = self._chosen, self._rows, self._kept
        frame = rows.frame.loc[kept, ["subject", GROUP]].assign(
            cell=self._cell, value=rows.numbers(measure)[kept]
        )
        bounds = UNBOUNDED if measure.by_network else measure_bounds(measure.resolved, self._test.columns)
        first = np.unique(self._cell, return_index=True)[1]
        levels = self.codes.iloc[first].set_axis(range(len(self.factors)), axis=1).reset_index(drop=True)
        if ITEMS in (over := chosen.options.over) or (not over and self._is_of_items(measure)):
            if "item" not in self._test.measured:
                raise Mistake(f"the rows of `{self._test.name}` have no `item` to average over")
            found, has_subjects = item_estimates(frame.assign(item=self._items), bounds, over)
            note = f"Bars or bands are 95% intervals over {'subjects and ' * has_subjects}items."
            note += "" if self._is_of_items(measure) else chosen.losses(chosen.groups)
            return _Cells(levels.join(found), None, note)
        # Where a cell pools several networks of one subject, the subject still counts once.
        of_networks = frame.groupby(["cell", "subject", GROUP])["value"].mean()
        values = of_networks.groupby(level=["cell", "subject"]).mean().droplevel("subject")
        found, groups = estimates(values, bounds), [chosen.groups[place] for place in frame[GROUP].unique()]
        note = chosen.averaging("bars or bands", groups)
        if (fewest := int(found["subjects"].min())) < min(len(chosen.subjects(each)) for each in groups):
            note += f" A subject with no row in a cell is left out of it; the fewest are {fewest}."
        if found["low"].isna().all() and not over and "item" in self._test.measured:
            note += " For intervals, give `over=items`."
        return _Cells(levels.join(found), values, note)

    @cached_property
    def _items(self) -> Indices:
        return items_of(self._chosen, self._test, self._rows, self._kept)

    def _models(self, measure: Formula, cells: pd.DataFrame) -> pd.Series[str]:
        """Returns the model of each cell. One that all variants share is kept only for the first."""
        chosen, names = self._chosen, list(self.factors)
        own = beside_networks(chosen, measure.name) if self._is_of_items(measure) else None
        if not (self._names_variants and "variant" in names):
            only = chosen.groups[0].variant
            is_named = "variant" not in chosen.varied and (only != BASE or chosen.run.manifest.has_variants)
            return pd.Series(own or (only if is_named else NETWORK), cells.index)
        column = names.index("variant")
        variants = cells[column].map(dict(enumerate(map(str, self.factors["variant"].levels))))
        if own is None:
            return variants
        tables = [each.drop(columns=column).to_numpy(float) for _, each in cells.groupby(column)]
        if all(t.shape == tables[0].shape and np.allclose(t, tables[0], 1e-9, 0, True) for t in tables):
            return pd.Series(own, cells.index[cells[column] == cells[column].min()])
        return f"{own} of " + variants

    def _own_name(self, name: str) -> str:
        """Returns the name of one of the figure's own factors, with its prefix if a column has taken it."""
        return f"computed.{name}" if name in self._test.columns or name in self.factors else name

    def _quantity(self, measure: Formula) -> Quantity:
        if str(measure.resolved) in self._baselines:
            return Quantity("surprisal", "surprisal (bits)", "bits")
        formula, column = measure.resolved, self._test.columns.get(str(measure.resolved))
        is_share = isinstance(formula, Binary) and formula.operator in COMPARISONS
        unit = column.unit if column else "share" if is_share else ""
        name = "surprisal" if column and column.identity == ("computed", "surprisal") else measure.name
        return Quantity(name, f"{name} ({unit})" if column and unit else name, unit)

    def _together(self, measures: Sequence[Formula], parts: Sequence[_Cells]) -> Means:
        quantities = list(dict.fromkeys(map(self._quantity, measures)))
        tables, values, start = [], [], 0
        for measure, (cells, own, _) in zip(measures, parts, strict=True):
            models = self._models(measure, cells)
            cells = cells.loc[models.index].assign(model=models)
            tables.append(cells.assign(quantity=quantities.index(self._quantity(measure))))
            if own is not None:
                places = cells.index.get_indexer(own.index)
                values.append(own.set_axis(places + start)[places >= 0])
            start += len(cells)
        table, factors = pd.concat(tables, ignore_index=True), dict(self.factors)
        codes = table[list(range(len(factors)))].set_axis(list(factors), axis=1)
        if self._names_variants:
            factors.pop("variant", None)
        if self._has_models:
            codes[name := self._own_name(MODEL)], models = pd.factorize(table["model"])  # type: ignore[assignment]
            factors = {name: Factor(name, list(models), is_bare=True), **factors}
        codes[name := self._own_name(MEASURE)] = table["quantity"]
        factors[name] = Factor(name, [each.name for each in quantities], is_bare=True, has_panels=True)
        own = pd.concat(values) if values else None
        return Means(factors, codes, table[[*ESTIMATE, "quantity"]], quantities, own)


def beside_networks(chosen: Selection, column: str) -> str:
    """Returns the name of a column's series, which no network's series has."""
    is_taken = column in (NETWORK, *(each.variant for each in chosen.run.manifest.groups))
    return f"{column} (column)" if is_taken else column


def _joined_notes(measures: Sequence[Formula], parts: Sequence[_Cells]) -> str:
    by_note: dict[str, list[str]] = {}
    for measure, cells in zip(measures, parts, strict=True):
        by_note.setdefault(cells.note, []).append(measure.name)
    if len(by_note) == 1:
        return next(iter(by_note))
    return " ".join(
        f"For {' and '.join(names)}: {note[:1].lower()}{note[1:]}" for note, names in by_note.items()
    )
