"""Repeats each row of a test for the readers who have a row for its word."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from connlang.corpus.items import Cell, Item
from connlang.ir.arrays import Indices, owners_and_positions
from connlang.tables.keys import ReaderKeys
from connlang.tables.table import Coded, Table


class ReaderRows:
    """The readers' rows for all the regions of some items. A region that no reader has gets one, of nobody.

    `columns` has the table's name for each of the regions' columns. `counts` are the rows of each region.
    """

    def __init__(self, items: Sequence[Item], columns: Mapping[str, str]) -> None:
        theirs = {name for item in items if item.readings for name in item.readings.columns}
        cells: dict[str, list[Cell]] = {name: [] for name in columns if name in theirs}
        readers, regions, first = list[Cell](), list[int](), 0
        for item in items:
            own, read, found = item.readings or ((), (), {})
            unread = sorted(set(range(len(item.regions) or 1)).difference(read))
            readers += [*own, *[None] * len(unread)]
            regions += [first + region for region in (*read, *unread)]
            for name, column in cells.items():
                rest = unread if name in found else (*read, *unread)
                column += [*found.get(name, ()), *(_cell(item, region, name) for region in rest)]
            first += len(item.regions) or 1
        self._cells = {columns[name]: Coded.of(column) for name, column in cells.items()}
        self._readers = Coded.of([None, *readers]).codes[1:]
        self._by_region = np.argsort(regions, kind="stable")
        self.counts: Indices = np.bincount(regions)

    def repeated(self, table: Table, regions: Indices, trials: Indices) -> tuple[Table, ReaderKeys]:
        """Returns the table with a row for each reader: trial by trial, and within a trial reader by reader.

        `regions` has each row's place among the regions of all the items.
        """
        words, within = owners_and_positions(self.counts[regions])
        firsts = np.cumsum(self.counts) - self.counts
        readings = self._by_region[firsts[regions][words] + within]
        order = np.lexsort((words, readings, trials[words]))
        words, readings = words[order], readings[order]
        rows = {
            name: self._cells[name][readings] if name in self._cells else column[words]
            for name, column in table.items()
        }
        return rows, ReaderKeys(self._readers[readings], words, frozenset(self._cells))


def _cell(item: Item, region: int, name: str) -> Cell:
    return item.regions[region].columns.get(name) if item.regions else None
