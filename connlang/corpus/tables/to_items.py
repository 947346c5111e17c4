"""The items that a table's rows stand for."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import replace

from connlang.base.errors import Diagnostic, Mistake, did_you_mean, listing
from connlang.corpus.formats.decoding import read_each
from connlang.corpus.formats.reader import ReadRequest
from connlang.corpus.items import Cell, Corpus, Item, Message, column_key
from connlang.corpus.notation import parse_message
from connlang.corpus.regions import item_in_regions, marked_item, region_texts
from connlang.corpus.tables.delimited import Row
from connlang.corpus.tables.numbers import is_number
from connlang.corpus.tables.side_columns import free_name
from connlang.corpus.tables.table import TextTable
from connlang.corpus.text_options import TokeniserChoice

ITEM_COLUMNS = ("sentence", "message", "event")


def read_item_rows(table: TextTable, reading: ReadRequest) -> Corpus:
    """Reads a table that has a row for each item, with the columns that the options name."""
    options, choice = reading.options, reading.choice
    if options.sentence is not None:
        table = _with_sentences_in(table, table.require(options.sentence, options.span_of("sentence")))
    if options.regions and len(options.regions) > 1:
        parts = [table.require(name, options.span_of("regions")) for name in options.regions]
        return corpus_of_table(table, choice, reading.expected, parts=parts)
    return corpus_of_table(table, choice, reading.expected, reading.forms, reading.region_mark)


def corpus_of_table(
    table: TextTable,
    choice: TokeniserChoice,
    expected: Sequence[str],
    forms: Sequence[str] = (),
    mark: str | None = None,
    parts: Sequence[int] = (),
) -> Corpus:
    """Returns sentences, messages to be produced or, with neither column, numeric patterns or `forms`.

    A sentence has regions if there is a `mark` that parts them, or if `parts` are the columns that hold them.
    """
    sentence, message, event = own = [table.find(name) for name in ITEM_COLUMNS]
    own += parts
    of_text = parts or ([] if sentence is None else [sentence])
    tokeniser = choice.for_texts(
        text for row in table.rows for index in of_text for text in region_texts(row.cells[index], mark)
    )
    has_patterns = message is None and not of_text
    if has_patterns:
        is_found = any(table.find(name) is not None for name in forms)
        _check_patterns(table, expected if is_found else [*expected, *forms], bool(forms))
    names = {index: column_key(name) for index, name in enumerate(table.columns) if index not in own}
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
            raise Mistake(f"this row has no {'sentence' if of_text else 'message'}", span)
        columns: dict[str, Cell] = {name: cells[index] or None for index, name in names.items()}
        for index in numeric:
            columns[names[index]] = _number(table, row, index)
        return Item(item.words, meant, columns, item.critical, span, regions=item.regions, text=item.text)

    warnings = table.warnings + _near_misses(table, list(names.values()))
    return Corpus(tuple(read_each(table.rows, read)), tuple(names.values()), warnings, tokeniser=tokeniser)


def _with_sentences_in(table: TextTable, chosen: int) -> TextTable:
    """Returns the table with that column called `sentence`. One that had the name becomes `sentence_2`."""
    columns = list(table.columns)
    if (former := table.find("sentence")) is not None:
        columns[former] = free_name("sentence", columns)
    columns[chosen] = "sentence"
    return replace(table, columns=tuple(columns))


def _number(table: TextTable, row: Row, column: int) -> float:
    value = table.number(row, column)
    if value is None:
        raise Mistake(f"this row has no number in column `{table.columns[column]}`", row.span)
    return value


def _check_patterns(table: TextTable, expected: Sequence[str], has_forms: bool) -> None:
    read_each(dict.fromkeys(expected), table.require)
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


def _choice(table: TextTable) -> str:
    """Advice to choose the column whose first cell has the most words."""
    lengths = [len(cell.split()) for cell in table.rows[0].cells]
    return f', or choose it in `read`: sentence="{table.columns[lengths.index(max(lengths))]}"'


def _nearest(name: str, columns: Sequence[str]) -> str | None:
    by_lower = {column.lower(): column for column in columns}
    return next((by_lower[near] for near in difflib.get_close_matches(name, by_lower, 1, 0.85)), None)


def _near_misses(table: TextTable, others: Sequence[str]) -> tuple[Diagnostic, ...]:
    """A column `messages` would otherwise pass for a condition, and the network would get no message."""
    return tuple(
        Diagnostic(f"the column `{near}` is read as a condition", table.span, did_you_mean(name), "warning")
        for name in ITEM_COLUMNS
        if table.find(name) is None and (near := _nearest(name, others))
    )
