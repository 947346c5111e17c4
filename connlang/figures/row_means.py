"""The means of a test's rows in the cells of some factors, for networks and for the baselines beside them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from connlang.base.errors import Mistake
from connlang.baselines.baseline import BaselineOptions
from connlang.figures.arrangement import ESTIMATE, Factor, Means, Quantity
from connlang.figures.formulas import Formula, FormulaReader, places_in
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
        return any(name in place for place in self.by)

    @property
    def formulas(self) -> list[Formula]:
        return [*self.measures, *self.factors, *self.where]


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
        return name

    return [tuple(map(factor, place)) for place in places_in(text, reader.test.columns)]


def baselines_of(test: Test) -> list[str]:
    """Returns the columns that hold a baseline's surprisal."""
    recorded = test.options.recorded(BaselineOptions) if isinstance(test.options, Presenting) else {}
    return [test.measured[name] for name in recorded if name in test.measured]


def all_surprisals(test: Test) -> list[Formula]:
    """Returns the network's surprisal and each baseline's, as far as the test has them."""
    own = [test.measured["surprisal"]] if "surprisal" in test.measured else []
    return [Formula.column(name) for name in (*own, *baselines_of(test))]


def items_column(test: Test) -> list[str]:
    return [test.measured["item"]] if "item" in test.measured else []


def measure_label(measure: object, columns: Columns) -> str:
    """Returns the text for an axis: the column's name with its unit, or the formula."""
    column = columns.get(str(measure))
    return f"{measure} ({column.unit})" if column and column.unit else str(measure)


def row_factors(
    chosen: Selection, test: Test, rows: SavedRows, formulas: Sequence[Formula], kept: Flags
) -> tuple[dict[str, Factor], pd.DataFrame]:
    """Returns the factors, and each kept row's level of each.

    They are those of the formulas, and then the variant and the swept parameters that no formula reads.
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
    read = {keys.get(str(name)) for each in formulas for name in references(each.resolved)}
    for name, own in keys.items():
        if own in chosen.varied and own not in read:
            values = [each.variant if name == "variant" else each.swept[own] for each in chosen.groups]
            numbers, found = pd.factorize(np.array(values, object))
            name = own if own not in factors and own != "variant" else name
            factors[name] = Factor(name, list(found), is_bare=name == "variant")
            codes[name] = numbers[rows.frame[GROUP].to_numpy()[kept]]
    return factors, pd.DataFrame(codes, range(int(kept.sum())))


class RowMeans:
    """The `means` that answer a question, with a `note` of what they and their intervals run over."""

    def __init__(
        self, chosen: Selection, test: Test, rows: SavedRows, question: Question, kept: Flags
    ) -> None:
        self._chosen, self._test, self._rows, self._kept = chosen, test, rows, kept
        self._factors, self._codes = row_factors(chosen, test, rows, question.factors, kept)
        measures, baselines = question.measures, baselines_of(test)
        is_mixed = len(measures) > 1 and any(str(each.resolved) in baselines for each in measures)
        self._baselines = baselines if is_mixed or question.is_by(MODEL) else []
        self._has_models = is_mixed or question.is_by(MODEL)
        # Unless it has a place of its own, the variant becomes part of the model's name.
        self._names_variants = self._has_models and not any(
            "variant" in map(str, references(each.resolved)) for each in question.factors
        )
        parts = [self._of_measure(each) for each in measures]
        self.means = self._together(measures, parts)
        self.note = self._averaging(measures, [cells for cells, _ in parts])

    def _is_over_items(self, measure: Formula) -> bool:
        """Returns whether no network changes the measure, and the rows have items to average over."""
        read = [self._test.columns.get(str(name)) for each in measure.versions for name in references(each)]
        return "item" in self._test.measured and all(each and each.is_of_items for each in read)

    def _of_measure(self, measure: Formula) -> tuple[pd.DataFrame, pd.Series[float] | None]:
        """Returns each cell's levels and estimate, and the subjects' own values under their cells' places."""
        rows, kept, test = self._rows, self._kept, self._test
        unit = rows.frame["subject"].to_numpy()[kept]
        if is_over_items := self._is_over_items(measure):
            item = test.columns[test.measured["item"]]
            unit = levels_of(rows.values(Formula.column(item.name))[kept], item.spelling == "cased")[1]
        cell = self._codes.groupby(list(self._codes)).ngroup() if self._factors else np.zeros(len(unit), int)
        frame = pd.DataFrame({"cell": cell, "unit": unit, "group": rows.frame[GROUP].to_numpy()[kept]})
        # Where a cell pools several networks of one subject, the subject still counts once.
        of_networks = frame.assign(value=rows.numbers(measure)[kept]).groupby(list(frame))["value"].mean()
        values = of_networks.groupby(level=["cell", "unit"]).mean().droplevel("unit")
        bounds = UNBOUNDED if measure.by_network else measure_bounds(measure.resolved, test.columns)
        found = estimates(values, bounds).assign(**({"subjects": np.nan} if is_over_items else {}))
        first = np.unique(cell, return_index=True)[1]
        levels = self._codes.iloc[first].set_axis(range(len(self._factors)), axis=1).reset_index(drop=True)
        return levels.join(found), None if is_over_items else values

    def _models(self, measure: Formula, cells: pd.DataFrame) -> pd.Series[str]:
        """Returns the model of each cell. A baseline that all variants share is kept only for the first."""
        is_baseline, names = str(measure.resolved) in self._baselines, list(self._factors)
        if not (self._names_variants and "variant" in names):
            only = self._chosen.groups[0].variant
            is_named = self._names_variants and (only != BASE or self._chosen.run.manifest.has_variants)
            return pd.Series(measure.name if is_baseline else only if is_named else NETWORK, cells.index)
        column = names.index("variant")
        variants = cells[column].map(dict(enumerate(map(str, self._factors["variant"].levels))))
        if not is_baseline:
            return variants
        tables = [own.drop(columns=column).to_numpy(float) for _, own in cells.groupby(column)]
        if all(t.shape == tables[0].shape and np.allclose(t, tables[0], 1e-9, 0, True) for t in tables):
            return pd.Series(measure.name, cells.index[cells[column] == cells[column].min()])
        return f"{measure.name} of " + variants

    def _quantity(self, measure: Formula) -> Quantity:
        if str(measure.resolved) in self._baselines:
            return Quantity("surprisal", "surprisal (bits)", "bits")
        formula, column = measure.resolved, self._test.columns.get(str(measure.resolved))
        is_share = isinstance(formula, Binary) and formula.operator in COMPARISONS
        unit = column.unit if column else "share" if is_share else ""
        name = "surprisal" if column and column.identity == ("computed", "surprisal") else measure.name
        return Quantity(name, f"{name} ({unit})" if column and unit else name, unit)

    def _together(
        self, measures: Sequence[Formula], parts: Sequence[tuple[pd.DataFrame, pd.Series[float] | None]]
    ) -> Means:
        quantities = list(dict.fromkeys(map(self._quantity, measures)))
        tables, values, start = [], [], 0
        for measure, (cells, own) in zip(measures, parts, strict=True):
            models = self._models(measure, cells)
            cells = cells.loc[models.index].assign(model=models)
            tables.append(cells.assign(quantity=quantities.index(self._quantity(measure))))
            if own is not None:
                places = cells.index.get_indexer(own.index)
                values.append(own.set_axis(places + start)[places >= 0])
            start += len(cells)
        table, factors = pd.concat(tables, ignore_index=True), dict(self._factors)
        codes = table[list(range(len(factors)))].set_axis(list(factors), axis=1)
        if self._names_variants:
            factors.pop("variant", None)
        if self._has_models:
            codes[name := _free(MODEL, factors)], models = pd.factorize(table["model"])  # type: ignore[assignment]
            factors = {name: Factor(name, list(models), is_bare=True), **factors}
        codes[name := _free(MEASURE, factors)] = table["quantity"]
        factors[name] = Factor(name, [each.name for each in quantities], is_bare=True, has_panels=True)
        own = pd.concat(values) if values else None
        return Means(factors, codes, table[[*ESTIMATE, "quantity"]], quantities, own)

    def _averaging(self, measures: Sequence[Formula], parts: Sequence[pd.DataFrame]) -> str:
        chosen, by_note = self._chosen, dict[str, list[str]]()
        groups = [chosen.groups[place] for place in self._rows.frame[GROUP][self._kept].unique()]
        for measure, cells in zip(measures, parts, strict=True):
            note = "Means over items; bars or bands are 95% intervals."
            if not self._is_over_items(measure):
                note = chosen.averaging("bars or bands", groups)
                if (fewest := int(cells["subjects"].min())) < min(len(chosen.subjects(g)) for g in groups):
                    note += f" A subject with no row in a cell is left out of it; the fewest are {fewest}."
            by_note.setdefault(note, []).append(measure.name)
        if len(by_note) == 1:
            return next(iter(by_note))
        return " ".join(
            f"For {' and '.join(names)}: {note[:1].lower()}{note[1:]}" for note, names in by_note.items()
        )


def _free(name: str, factors: Collection[str]) -> str:
    """Returns the name of one of the figure's own factors, with its prefix if a column has taken it."""
    return f"computed.{name}" if name in factors else name
