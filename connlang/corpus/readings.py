"""Tells the readers of a table apart, and gives each item its readers' rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from connlang.base.errors import Diagnostic, Mistake, Span, listing
from connlang.corpus.items import Cell, Item, Readings
from connlang.corpus.notation import format_cell
from connlang.corpus.tables.delimited import heading_key
from connlang.corpus.tables.numeric_columns import names_in
from connlang.corpus.tables.table import TextTable

READER = "reader"
_WHOLE = re.compile(r"0*([0-9]+)(\.0+)?")


def name_key(cell: Cell) -> str:
    """Returns one text for all spellings of a name, such as `07`, `7.0` and `7`, or `P1` and `p1`."""
    text = heading_key(format_cell(cell))
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def natural_order(key: str) -> tuple[int, int, str]:
    """Returns what sorts whole numbers by size, and after them other names by alphabet."""
    return (0, len(key), key) if key.isdecimal() else (1, 0, key)


@dataclass(frozen=True)
class Readers:
    """Whose each row of a table is: the reader's name, and its rank among the sorted names."""

    table: TextTable
    column: int
    names: list[Cell]
    ranks: list[int]

    @classmethod
    def of(cls, table: TextTable, heading: str, asked: Span | None) -> Readers:
        column = table.require(heading, asked)
        written = names_in(table, column)
        keys = {name: name_key(name) for name in set(written)}
        if nameless := next(
            (row for row, name in zip(table.rows, written, strict=True) if not keys[name]), None
        ):
            raise Mistake(f"this row has no reader in `{table.columns[column]}`", nameless.span)
        ranks = {key: rank for rank, key in enumerate(sorted(set(keys.values()), key=natural_order))}
        spelt = {keys[name]: name for name in sorted(keys, key=str)}
        return cls(
            table, column, [spelt[keys[name]] for name in written], [ranks[keys[name]] for name in written]
        )

    @property
    def cells(self) -> dict[str, list[Cell]]:
        """The readers' column, also under the name `reader` if no other column has that."""
        own = {heading_key(self.table.columns[self.column]): self.names}
        return own if self.table.find(READER) is not None else {READER: self.names} | own

    def warnings(self) -> tuple[Diagnostic, ...]:
        """Returns a warning of readers with one row, where others have many."""
        counts = Counter(self.names)
        lone = [name for name, count in counts.items() if count == 1]
        if not lone or len(lone) == len(counts):
            return ()
        who = (
            f"the reader `{lone[0]}` has"
            if len(lone) == 1
            else f"the readers {listing(lone, most=5)} each have"
        )
        span = self.table.rows[self.names.index(lone[0])].span
        return (Diagnostic(f"{who} only one row", span, "is the name mistyped?", "warning"),)


def with_readings(
    items: Iterable[Item],
    by_region: Iterable[Sequence[int]],
    readers: Readers,
    columns: Mapping[str, Sequence[Cell]],
) -> tuple[Item, ...]:
    """Returns the items with their readers' cells. `by_region` has the table's rows of each region."""
    waiting, found = iter(by_region), []
    for item in items:
        own = enumerate(islice(waiting, len(item.regions)))
        placed = sorted((readers.ranks[row], region, row) for region, rows in own for row in rows)
        rows = [row for _, _, row in placed]
        cells = {name: [column[row] for row in rows] for name, column in columns.items()}
        readings = Readings([readers.names[row] for row in rows], [region for _, region, _ in placed], cells)
        found.append(replace(item, readings=readings))
    return tuple(found)
