"""The report's tables of results and of means."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from connlang.base.errors import counted
from connlang.claims.averages import Average
from connlang.figures.result_tables import ResultTable, tables_among
from connlang.figures.selection import Selection
from connlang.runs.store.manifest import Result, place_of
from connlang.tables.column import headlines

_MOST_ROWS = 200
_MOST_COLUMNS = 4  # more would not fit a printed page


class Grid(NamedTuple):
    """A table of results or of means. `corner` stands above the names of its rows."""

    title: str
    columns: Sequence[str]
    rows: Mapping[str, Mapping[str, Average | Result]]
    corner: str = ""


def _in_parts(
    title: str, columns: Sequence[str], rows: Mapping[str, Mapping[str, Average | Result]]
) -> Iterator[Grid]:
    for start in range(0, len(columns), _MOST_COLUMNS):
        yield Grid("" if start else title, columns[start : start + _MOST_COLUMNS], rows)


def means(chosen: Selection) -> Iterator[Grid]:
    """Yields the main measures of each test."""
    groups, by_test = chosen.run.manifest.groups, dict[str, dict[str, dict[str, Average]]]()
    for each in chosen.outcome.averages:
        if each.filled:
            row = chosen.label(groups[each.group]) if len(groups) > 1 else ""
            by_test.setdefault(each.test, {}).setdefault(row, {})[each.measure] = each
    for test, rows in by_test.items():
        names = dict.fromkeys(name for row in rows.values() for name in row)
        columns = headlines(chosen.run.column(test, name) for name in names)
        has_turns = any(chosen.run.has_turns(each) for row in rows.values() for each in row.values())
        title = f"Test {test}{', with no unit silenced in turn' if has_turns else ''}"
        yield from _in_parts(title, [each.name for each in columns], rows)


def left_out(chosen: Selection, cell: object) -> str:
    """Returns the numbers of rows and of subjects that a test's mean leaves out for empty cells."""
    if not isinstance(cell, Average) or not cell.empty:
        return ""
    subjects = len(chosen.subjects(chosen.run.manifest.groups[cell.group])) - cell.estimate.subjects
    return counted(cell.empty, "empty cell") + (
        f", and {counted(subjects, 'subject')} with no value" if subjects else ""
    )


def meanings(chosen: Selection) -> dict[str, str]:
    """Returns what each of the main measures means."""
    shown = filter(chosen.run.is_headline, chosen.outcome.averages)
    return {each.measure: chosen.run.column(each.test, each.measure).meaning for each in shown}


def results(chosen: Selection) -> tuple[list[Grid], list[Result]]:
    """Returns the tables of results, and the results that are listed one by one."""
    manifest, rows, listed = chosen.run.manifest, dict[str, dict[str, Result]](), []
    for each in filter(lambda result: not result.cell, chosen.outcome.results):
        if set(chosen.varied) - {"variant"} and all(each.swept.values()):
            place = place_of(each.variant, each.swept, manifest.has_variants)
            rows.setdefault(place, {})[each.label or each.name] = each
        else:
            listed.append(each)
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))
    tables = map(_grid_of, tables_among(chosen.outcome.results, manifest.has_variants))
    return [*_in_parts("", columns, rows), *tables], listed


def _grid_of(table: ResultTable) -> Grid:
    across = len(table.factors) > 1 and len(table.columns(True)) <= _MOST_COLUMNS
    title = (table.cells[0].label or table.cells[0].name) + (f" ({table.place})" if table.place else "")
    rows = {", ".join(levels): row for levels, row in islice(table.rows(across).items(), _MOST_ROWS)}
    if len(table.cells) > sum(map(len, rows.values())):
        title += f": the first {_MOST_ROWS} rows of those in results.csv"
    corner = f"{', '.join(table.factors[:-1])} by {table.factors[-1]}" if across else ", ".join(table.factors)
    return Grid(title, table.columns(across), rows, corner)
