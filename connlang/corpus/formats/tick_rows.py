"""Tables with a row for each tick: sequences of numeric patterns."""

from __future__ import annotations

from collections.abc import Sequence

from connlang.base.errors import Span
from connlang.corpus.formats.decoding import read_each
from connlang.corpus.formats.row_order import RowCheck, check_row_order
from connlang.corpus.formats.word_rows import find_column, row_groups
from connlang.corpus.items import Cell, Corpus, Item
from connlang.corpus.tables.delimited import column_key
from connlang.corpus.tables.numeric_columns import cells_with_numbers
from connlang.corpus.tables.table import Table


def read_tick_rows(
    table: Table, item: Sequence[str], expected: Sequence[str], asked: Span | None, check: RowCheck
) -> Corpus:
    """`item` names the columns that group the rows."""
    advice = 'name the column that tells one sequence from the next: item="..."'
    keys = [find_column(table, name, asked, advice) for name in item]
    return sequences(table, row_groups(table, keys), expected, keys[0] if len(keys) == 1 else None, check)


def sequences(
    table: Table,
    groups: Sequence[slice],
    expected: Sequence[str],
    key: int | None = None,
    check: RowCheck = check_row_order,
) -> Corpus:
    """Each group of rows is an item. The `expected` columns hold its ticks' numbers, or are empty.

    Any other column is the item's if it is the same all through each, and else the ticks'.
    """
    numeric = {name: find_column(table, name, None, "the model reads it") for name in expected}
    others = {column_key(name): index for index, name in enumerate(table.columns)}
    cells = {name: cells_with_numbers(table, index) for name, index in others.items() if name not in numeric}
    check(table, groups, cells, "tick")
    if key is not None and "item" not in others:
        cells = {"item": cells_with_numbers(table, key), **cells}
    steady = [name for name, own in cells.items() if all(len(set(own[at])) == 1 for at in groups)]
    varying = [name for name in cells if name not in steady]

    def tick(row: int) -> dict[str, Cell]:
        numbers = {name: table.number(table.rows[row], index) for name, index in numeric.items()}
        return {**numbers, **{name: cells[name][row] for name in varying}}

    def read(group: slice) -> Item:
        columns, ticks = {name: cells[name][group.start] for name in steady}, range(group.start, group.stop)
        return Item((), None, columns, span=table.rows[group.start].span, ticks=tuple(map(tick, ticks)))

    return Corpus(
        tuple(read_each(groups, read)), tuple(steady), table.warnings, region_columns=tuple(varying)
    )
