"""Tables in which an item has several rows: one for each word or region, or one for each tick."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, groupby, pairwise
from typing import TYPE_CHECKING, Literal

from connlang.base.errors import Mistake, listing
from connlang.corpus.formats.decoding import read_each
from connlang.corpus.formats.reader import ReadRequest
from connlang.corpus.formats.row_order import BY_READER, check_row_order
from connlang.corpus.items import Cell, Corpus, Item, Place
from connlang.corpus.regions import item_in_regions
from connlang.corpus.tables.delimited import heading_key
from connlang.corpus.tables.numeric_columns import cells_with_numbers, names_in
from connlang.corpus.tables.table import TextTable
from connlang.corpus.tokenising import Tokeniser

if TYPE_CHECKING:
    from connlang.corpus.reading import ReadOptions

_Columns = dict[str, list[Cell]]
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")


def read_word_rows(table: TextTable, reading: ReadRequest) -> Corpus:
    """Reads a table that has a row for each word or region, as reading times and ERPs come."""
    text = words_column(table, reading.options)
    tokeniser = reading.choice.for_word_rows(row.cells[text] for row in table.rows)
    table, groups, cells = _grouped(table, reading, "word", [text])
    labels = cells.pop("region", None)
    steady, varying = _steady_and_varying(cells, groups)

    def read(group: slice) -> list[Item]:
        items, columns = [], {name: cells[name][group.start] for name in steady}
        for at in _sentences([row.cells[text] for row in table.rows[group]], group.start, tokeniser):
            texts, span = [row.cells[text] for row in table.rows[at]], table.rows[at.start].span
            own = [{name: cells[name][row] for name in varying} for row in range(at.start, at.stop)]
            numbers = range(at.start - group.start + 1, at.stop - group.start + 1)
            made = item_in_regions(
                texts, tokeniser, span, labels[at] if labels else numbers, own, marks=False
            )
            if not made.words:
                raise Mistake(f"this item has nothing in the column `{table.columns[text]}`", span)
            items.append(replace(made, columns=columns))
        if len(items) == 1:
            return items
        name = f"story {group.start}" if columns.get("item") is None else columns["item"]
        return [replace(each, place=Place("", name, n, group.start)) for n, each in enumerate(items, 1)]

    items = tuple(chain.from_iterable(read_each(groups, read)))
    cutter = replace(tokeniser, cuts_sentences=tokeniser.prose)
    return Corpus(items, steady, table.warnings, region_columns=varying, tokeniser=cutter)


def read_tick_rows(table: TextTable, reading: ReadRequest) -> Corpus:
    """Reads a table that has a row for each tick of a sequence of numeric patterns."""
    table, groups, cells = _grouped(table, reading, "tick", set(map(table.find, reading.expected)))
    return sequences(table, groups, reading.expected, cells)


def sequences(table: TextTable, groups: Sequence[slice], expected: Sequence[str], cells: _Columns) -> Corpus:
    """Makes an item of each group of rows. The `expected` columns hold its ticks' numbers, or are empty.

    `cells` are those of the other columns.
    """
    numeric = {name: table.require(name, advice="the model reads it") for name in expected}
    steady, varying = _steady_and_varying(cells, groups)

    def tick(row: int) -> dict[str, Cell]:
        numbers = {name: table.number(table.rows[row], index) for name, index in numeric.items()}
        return {**numbers, **{name: cells[name][row] for name in varying}}

    def read(group: slice) -> Item:
        columns, ticks = {name: cells[name][group.start] for name in steady}, range(group.start, group.stop)
        return Item((), None, columns, span=table.rows[group.start].span, ticks=tuple(map(tick, ticks)))

    return Corpus(tuple(read_each(groups, read)), steady, table.warnings, region_columns=varying)


def _grouped(
    table: TextTable, reading: ReadRequest, noun: Literal["word", "tick"], presented: Collection[int | None]
) -> tuple[TextTable, list[slice], _Columns]:
    """Returns the table, the rows of each item, and the cells of the columns that are not `presented`."""
    keys = item_keys(table, reading.options, noun)
    if reading.checks_rows:  # the item `１` is the item `1`
        table = table.respelt({key: _plain_digits(table, key) for key in keys})
    groups, cells = _row_groups(table, keys), side_cells(table, presented)
    if reading.checks_rows:
        check_row_order(table, groups, cells, noun)
    names = {heading_key(table.columns[key]): names_in(table, key) for key in keys}
    cells |= {name: own for name, own in names.items() if name in cells}
    if len(keys) == 1 and "item" not in (*cells, *reading.expected):
        cells = {"item": next(iter(names.values())), **cells}
    return table, groups, cells


def words_column(table: TextTable, options: ReadOptions) -> int:
    return table.require(options.word or "word", options.span, 'name the column of the words: word="..."')


def item_keys(table: TextTable, options: ReadOptions, noun: Literal["word", "tick"]) -> list[int]:
    """Returns the columns that tell one item from the next."""
    whole = "sentence" if noun == "word" else "sequence"
    advice = f'name the column that tells one {whole} from the next: item="..."'
    return [table.require(name, options.span, advice) for name in options.item or ["item"]]


def side_cells(table: TextTable, presented: Collection[int | None]) -> _Columns:
    """Returns the cells of each column but the `presented`."""
    names = {index: heading_key(name) for index, name in enumerate(table.columns) if index not in presented}
    return {name: cells_with_numbers(table, index) for index, name in names.items()}


def _plain_digits(table: TextTable, column: int) -> dict[str, str]:
    written = (row.cells[column] for row in table.rows)
    return {text: text.translate(_PLAIN_DIGITS) for text in written if not text.isascii()}


def _steady_and_varying(cells: _Columns, groups: Sequence[slice]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Parts the columns that belong to the items, being the same all through each, from the rows' own."""
    steady = tuple(name for name, own in cells.items() if all(len(set(own[at])) == 1 for at in groups))
    return steady, tuple(name for name in cells if name not in steady)


def _row_groups(table: TextTable, keys: Sequence[int]) -> list[slice]:
    """Returns the rows of each item."""
    groups, seen, done = [], set(), 0
    for key, run in groupby(table.rows, key=lambda row: tuple(row.cells[index] for index in keys)):
        first, *rest = run
        if "" in key:
            raise Mistake(f"this row has nothing in `{table.columns[keys[key.index('')]]}`", first.span)
        if key in seen:
            message = f"the item {listing(key)} comes again here, after other items"
            raise Mistake(message, first.span, f"sort the rows by item and word; {BY_READER}")
        seen.add(key)
        groups.append(slice(done, done := done + 1 + len(rest)))
    return groups


def _sentences(texts: Sequence[str], first: int, tokeniser: Tokeniser) -> Iterator[slice]:
    """Returns the rows of each sentence of an item, which may be a whole story. No row is parted."""
    cuts = {0, len(texts)}
    if tokeniser.prose:
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        rows = (bisect_left(starts, offset) for offset in tokeniser.sentence_starts(" ".join(texts))[1:])
        cuts |= {row for row in rows if any(texts[row : row + 2]) and any(texts[max(0, row - 2) : row])}
    return (slice(first + start, first + stop) for start, stop in pairwise(sorted(cuts)))
