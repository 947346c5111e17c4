"""The items that a table's rows stand for."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from connlang.base.errors import Diagnostic, Mistake, Span, did_you_mean, listing, suggest
from connlang.corpus.formats.decoding import read_each
from connlang.corpus.formats.detect import ITEM_COLUMNS
from connlang.corpus.items import Cell, Corpus, Item, Message
from connlang.corpus.notation import parse_message
from connlang.corpus.regions import item_in_regions, marked_item, region_texts
from connlang.corpus.tables.numbers import is_number
from connlang.corpus.tables.side_columns import free_name
from connlang.corpus.tables.table import Row, Table
from connlang.corpus.tokenising import Tokeniser


def corpus_of_table(
    table: Table,
    tokeniser: Tokeniser,
    expected: Sequence[str],
    regions: str | Sequence[int] | None = None,
    forms: Sequence[str] = (),
) -> Corpus:
    """Sentences, messages to be produced or, with neither column, numeric patterns or `forms`.

    `regions` is a mark that parts the sentence's regions, or else the columns that hold them.
    """
    sentence, message, event = own = [table.find(name) for name in ITEM_COLUMNS]
    mark, parts = (regions, ()) if regions is None or isinstance(regions, str) else (None, regions)
    own += parts
    has_patterns = sentence is None and message is None and not parts
    if has_patterns:
        is_found = any(table.find(name) is not None for name in forms)
        _check_patterns(table, expected if is_found else [*expected, *forms], bool(forms))
    names = {
        index: " ".join(name.lower().split()) for index, name in enumerate(table.columns) if index not in own
    }
    numeric = {index: None for index in map(table.find, expected) if index is not None and index in names}
    messages: dict[tuple[str, str | None], Message | None] = {}

    def read_message(row: Row) -> Message | None:
        written = ("" if message is None else row.cells[message], None if event is None else row.cells[event])
        if written not in messages:
            messages[written] = parse_message(*written, row.span)
        return messages[written]

    def read(row: Row) -> Item:
        cells, span = row
        if parts:
            texts, labels = [cells[index] for index in parts], [table.columns[index] for index in parts]
            item = item_in_regions(texts, tokeniser, span, labels)
        else:
            item = Item(()) if sentence is None else marked_item(cells[sentence], tokeniser, mark, span)
        meant = read_message(row)
        if not (item.words or meant or has_patterns):
            raise Mistake(
                f"this row has no {'message' if sentence is None and not parts else 'sentence'}", span
            )
        columns: dict[str, Cell] = {name: cells[index] or None for index, name in names.items()}
        for index in numeric:
            columns[names[index]] = _number(table, row, index)
        return Item(item.words, meant, columns, item.critical, span, regions=item.regions)

    warnings = table.warnings + _near_misses(table, list(names.values()))
    return Corpus(tuple(read_each(table.rows, read)), tuple(names.values()), warnings)


def sentence_texts(table: Table, regions: str | Sequence[int] | None = None) -> Iterator[str]:
    """Yields the table's sentences or, if they have `regions`, the text of each region."""
    if regions is not None and not isinstance(regions, str):
        yield from (row.cells[index] for row in table.rows for index in regions)
    elif (sentence := table.find("sentence")) is not None:
        yield from (text for row in table.rows for text in region_texts(row.cells[sentence], regions))


def with_sentences_in(table: Table, column: str, asked: Span | None) -> Table:
    """The table with that column called `sentence`. One that had the name becomes `sentence_2`."""
    if (chosen := table.find(column)) is None:
        raise Mistake(
            f"this table has no column `{column}`", asked or table.span, suggest(column, table.columns)
        )
    columns = list(table.columns)
    if (former := table.find("sentence")) is not None:
        columns[former] = free_name("sentence", columns)
    columns[chosen] = "sentence"
    return replace(table, columns=tuple(columns))


def _number(table: Table, row: Row, column: int) -> float:
    value = table.number(row, column)
    if value is None:
        raise Mistake(f"this row has no number in column `{table.columns[column]}`", row.span)
    return value


def _check_patterns(table: Table, expected: Sequence[str], has_forms: bool) -> None:
    if missing := [name for name in dict.fromkeys(expected) if table.find(name) is None]:
        problems = [(f"this table has no column `{name}`", suggest(name, table.columns)) for name in missing]
        raise Mistake.of([Diagnostic(message, table.span, hint) for message, hint in problems])
    if expected or has_forms or not table.rows:
        return
    first = table.rows[0].cells
    if near := _nearest("sentence", table.columns):
        hint = f"rename `{near}` to `sentence`"
    elif all(map(is_number, first)) or (any(map(is_number, first)) and " " not in "".join(first)):
        return
    elif table.find("word") is not None:
        hint = "if it has a row for each word, add format=words (in `connlang test`, --format words)"
    else:
        hint = f"its header has {listing(table.columns, most=6)}; rename the one that holds the sentences"
        hint += ", or write `sentence` above them" if len(table.columns) == 1 else _choice(table)
    raise Mistake("this table has no column `sentence`", table.span, hint)


def _choice(table: Table) -> str:
    """Advice to choose the column whose first cell has the most words."""
    lengths = [len(cell.split()) for cell in table.rows[0].cells]
    return f', or choose it in `read`: sentence="{table.columns[lengths.index(max(lengths))]}"'


def _nearest(name: str, columns: Sequence[str]) -> str | None:
    by_lower = {column.lower(): column for column in columns}
    return next((by_lower[near] for near in difflib.get_close_matches(name, by_lower, 1, 0.85)), None)


def _near_misses(table: Table, others: Sequence[str]) -> tuple[Diagnostic, ...]:
    """A column `messages` would otherwise pass for a condition, and the network would get no message."""
    return tuple(
        Diagnostic(f"the column `{near}` is read as a condition", table.span, did_you_mean(name), "warning")
        for name in ITEM_COLUMNS
        if table.find(name) is None and (near := _nearest(name, others))
    )
