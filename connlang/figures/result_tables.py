"""Results laid out as tables, for the terminal and the report: by their own factors, or by a sweep's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from connlang.base.errors import counted
from connlang.claims.averages import Average
from connlang.claims.intervals import Estimate
from connlang.claims.number_text import interval_text, mean_text
from connlang.corpus.items import Cell
from connlang.corpus.notation import format_cell
from connlang.model.includes import BASE
from connlang.runs.store.manifest import Group, Manifest, Outcome, Result, place_of

_MOST_COLUMNS, _MOST_WITH_INTERVALS = 8, 3

Place = tuple[str, ...]  # a variant, and then the swept values


def level_text(level: Cell) -> str:
    return "(empty)" if level is None else format_cell(level)


def place_in_table(
    variant: str, swept: Mapping[str, str], cell: Mapping[str, Cell], has_variants: bool
) -> str:
    """Returns where a value belongs: its variant, its swept values and the levels of its other factors."""
    levels = (f"{name}={level_text(each)}" for name, each in cell.items() if name not in ("variant", *swept))
    return ", ".join(filter(None, [place_of(variant, dict(swept), has_variants), *levels]))


class ResultTable(NamedTuple):
    """The cells of a result that has `by`, in one `place`: the variant and swept values that it is not by."""

    place: str
    cells: list[Result]

    @property
    def factors(self) -> list[str]:
        return list(self.cells[0].cell)

    def rows(self, across: bool) -> dict[tuple[str, ...], dict[str, Result]]:
        """Returns the cells by row and column. With `across`, each level of the last factor has a column."""
        levels = [tuple(map(level_text, each.cell.values())) for each in self.cells]
        ranks = [
            {level: n for n, level in enumerate(dict.fromkeys(own))} for own in zip(*levels, strict=True)
        ]
        rows: dict[tuple[str, ...], dict[str, Result]] = {}
        for own, cell in sorted(
            zip(levels, self.cells, strict=True), key=lambda p: list(map(dict.get, ranks, p[0]))
        ):
            rows.setdefault(own[:-1] if across else own, {})[own[-1] if across else ""] = cell
        return rows

    def columns(self, across: bool) -> list[str]:
        return (
            list(dict.fromkeys(level_text(each.cell[self.factors[-1]]) for each in self.cells))
            if across
            else [""]
        )


def tables_among(results: Sequence[Result], has_variants: bool) -> list[ResultTable]:
    """Returns the tables that the results with `by` make."""
    tables: dict[tuple[str, str], ResultTable] = {}
    for each in filter(lambda result: result.cell, results):
        swept = {name: value for name, value in each.swept.items() if name not in each.cell}
        is_by_variant = "variant" in each.cell
        place = place_of(BASE if is_by_variant else each.variant, swept, has_variants and not is_by_variant)
        tables.setdefault((each.name, place), ResultTable(place, [])).cells.append(each)
    return list(tables.values())


def _place(of: Group | Result) -> Place:
    return of.variant, *of.swept.values()


def sweep_columns(
    manifest: Manifest, outcome: Outcome, is_headline: Callable[[Average], bool]
) -> dict[str, dict[Place, Estimate]]:
    """The results by setting or, if there are none, the tests' main measures."""
    columns: dict[str, dict[Place, Estimate]] = {}
    for result in outcome.results:
        if all(result.swept.values()) and not result.cell:
            columns.setdefault(result.name, {})[_place(result)] = result.estimate
    if columns or any(each.cell for each in outcome.results):
        return columns
    for each in outcome.averages:
        if is_headline(each):
            place = _place(manifest.groups[each.group])
            columns.setdefault(f"{each.test}.{each.measure}", {})[place] = each.estimate
    return columns


def sweep_rows(
    manifest: Manifest, columns: Mapping[str, Mapping[Place, Estimate]]
) -> tuple[list[list[str]], str]:
    """The header and the rows, and a note of what they leave out."""
    fitted = {each.name for each in manifest.outcome.results if each.is_fitted} if manifest.outcome else set()
    shown, start = list(columns)[:_MOST_COLUMNS], 0 if manifest.has_variants else 1
    has_intervals = len(shown) <= _MOST_WITH_INTERVALS

    def cell(estimate: Estimate | None, is_fitted: bool) -> str:
        if estimate is None:
            return ""
        interval = interval_text(estimate, is_fitted) if has_intervals else ""
        return f"{mean_text(estimate, is_fitted)} {interval}".strip()

    rows = [[*("variant", *manifest.sweep)[start:], *shown]]
    for place in map(_place, manifest.groups):
        rows.append([*place[start:], *(cell(columns[name].get(place), name in fitted) for name in shown)])
    more = f" and {counted(len(columns) - len(shown), 'more column')}" if len(columns) > len(shown) else ""
    return rows, "" if has_intervals else f"The run's tables and report also have the intervals{more}."


def best_settings(results: Sequence[Result], has_variants: bool) -> Iterator[str]:
    """A sentence for each result that has `best`."""
    for name in dict.fromkeys(each.name for each in results if each.best):
        own = [each for each in results if each.name == name and each.estimate.mean is not None]
        if len(own) < 2:
            continue
        sign = 1 if own[0].best == "highest" else -1
        best = max(own, key=lambda each: sign * (each.estimate.mean or 0))
        mean, low, high, _ = best.estimate
        low, high = (mean, mean) if low is None else (low, high)
        close = sum((low or 0) <= (each.estimate.mean or 0) <= (high or 0) for each in own) - 1
        rivals = f"; as good, within its interval: {counted(close, 'other setting')}" if close else ""
        place = place_in_table(best.variant, best.swept, best.cell, has_variants)
        yield f"{name} is {best.best} with {place}: {mean_text(best.estimate, best.is_fitted)}{rivals}"
