"""Finds the first difference between two CSV files, with one row of each in memory."""

from __future__ import annotations

import csv
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from connlang.runs.rerun.findings import both_values, measures_agree, shown
from connlang.runs.store.storage import reading

_NAMING_CELLS = 8  # at the start of a row, which say whose it is


class Row(NamedTuple):
    """`number` is the row's in a spreadsheet, where the header is row 1."""

    number: int
    cells: list[str]


@dataclass(frozen=True)
class TableFile:
    """A CSV file. If it has the `keys`, only the rows count whose cells there are `wanted`."""

    path: Path
    keys: tuple[str, ...]
    wanted: Callable[..., bool]

    def _lines(self) -> Iterator[list[str]]:
        csv.field_size_limit(2**31 - 1)
        with reading(self.path), self.path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
            yield from csv.reader(stream)

    def header(self) -> list[str]:
        return next(self._lines(), [])

    def rows(self) -> Iterator[Row]:
        lines = self._lines()
        header = next(lines, [])
        places = [header.index(name) for name in self.keys] if set(self.keys) <= set(header) else []
        for number, cells in enumerate(lines, 2):
            if not places or len(cells) != len(header) or self.wanted(*(cells[n] for n in places)):
                yield Row(number, cells)


class RowComparison:
    """The rows of a run's table against the rerun's, in the `columns` that both have.

    The `measures` need only be near. Every other cell must be the same text. `is_identical` says whether all
    were, so far.
    """

    def __init__(
        self, stored: TableFile, fresh: TableFile, columns: Sequence[str], measures: Collection[str]
    ) -> None:
        self._stored, self._fresh, self.is_identical = stored, fresh, True
        self._header, self._fresh_header = stored.header(), fresh.header()
        self._columns = [
            (name, self._header.index(name), self._fresh_header.index(name), name in measures)
            for name in columns
        ]

    def first_difference(self) -> str | None:
        stored, fresh = self._stored.rows(), self._fresh.rows()
        number = 1
        for old, new in zip_longest(stored, fresh):
            number = old.number if old else number + 1
            if old is None:
                return self._missing(number, new)
            if new is None:
                return self._added(old)
            if found := self._in_cells(old, new):
                return self._shift(old, new, stored, fresh) or found
        return None

    def _in_cells(self, old: Row, new: Row) -> str | None:
        if old.cells == new.cells and self._header == self._fresh_header:
            return None
        if len(old.cells) != len(self._header):
            return f"row {old.number:,} has {len(old.cells)} cells, and the header has {len(self._header)}"
        for name, old_place, new_place, is_measure in self._columns:
            was, now = old.cells[old_place], new.cells[new_place]
            if was == now:
                continue
            self.is_identical = False
            if not (is_measure and _are_near(was, now)):
                whose = _named(self._header, old.cells[:3])
                return f"row {old.number:,} ({whose}), column {shown(name)}: {both_values(was, now)}"
        return None

    def _shift(self, old: Row, new: Row, stored: Iterator[Row], fresh: Iterator[Row]) -> str | None:
        """Says that a row was added or is missing, if the longer table goes on with the other's row."""
        surplus = sum(1 for _ in self._stored.rows()) - sum(1 for _ in self._fresh.rows())
        if surplus > 0 and any(not self._in_cells(each, new) for each in islice(stored, surplus)):
            return self._added(old)
        if surplus < 0 and any(not self._in_cells(old, each) for each in islice(fresh, -surplus)):
            return self._missing(old.number, new)
        return None

    def _added(self, old: Row) -> str:
        return f"row {old.number:,} is not in the rerun: {_named(self._header, old.cells) or 'it is empty'}"

    def _missing(self, number: int, new: Row) -> str:
        return f"row {number:,} is missing: there the rerun has {_named(self._fresh_header, new.cells)}"


def _are_near(first: str, second: str) -> bool:
    with suppress(ValueError):
        return measures_agree(float(first), float(second))
    return False


def _named(header: Sequence[str], cells: Sequence[str]) -> str:
    pairs = islice(zip(header, cells, strict=False), _NAMING_CELLS)
    return ", ".join(f"{name} {shown(cell)}" for name, cell in pairs if cell)
