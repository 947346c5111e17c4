"""Minimal pairs of a good and a bad sentence, as BLiMP has them: in lines of JSON, or in a table."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec

from connlang.base.errors import Mistake, Source, Span, listing, suggest
from connlang.corpus.formats.decoding import filled_lines, read_each
from connlang.corpus.formats.reader import ReadRequest
from connlang.corpus.items import Cell, Corpus, Item, Place
from connlang.corpus.tables.delimited import heading_key
from connlang.corpus.tables.table import TextTable

# The names of the good and the bad sentence in BLiMP, in JBLiMP and in MultiBLiMP.
USUAL_NAMES = (("sentence_good", "sentence_bad"), ("good_sentence", "bad_sentence"), ("sen", "wrong_sen"))
_NAME_THEM = 'name the good sentence and then the bad: pair=["...", "..."]'

_Row = tuple[dict[str, Cell], Span]


def usual_names_in(columns: Collection[str]) -> list[tuple[str, str]]:
    """Returns each of the usual pairs of names that the columns have, with `_` or a space."""
    keys = {key.replace(" ", "_"): key for key in map(heading_key, columns)}
    return [(keys[good], keys[bad]) for good, bad in USUAL_NAMES if good in keys and bad in keys]


def read_blimp(source: Source, reading: ReadRequest) -> Corpus:
    """Reads a pair from the JSON object on each line."""

    def read(line: tuple[str, Span]) -> _Row:
        try:
            fields = msgspec.json.decode(line[0], type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError) as error:
            raise Mistake(f"this line is not one of BLiMP's pairs: {error}", line[1]) from None
        cells = {heading_key(name): cell for name, cell in fields.items() if isinstance(cell, Cell)}
        return cells, line[1]

    return _pairs(read_each(filled_lines(source), read), reading)


def pairs_of_table(table: TextTable, reading: ReadRequest) -> Corpus:
    """Reads a pair from each row."""
    names = list(map(heading_key, table.columns))
    rows = [
        (dict[str, Cell](zip(names, (cell or None for cell in row.cells), strict=True)), row.span)
        for row in table.rows
    ]
    return replace(_pairs(rows, reading), warnings=table.warnings)


def _names(rows: list[_Row], pair: Sequence[str] | None, asked: Span | None) -> Sequence[str]:
    """Returns the columns of the good sentence and of the bad one."""
    columns, first = list(dict.fromkeys(name for cells, _ in rows for name in cells)), rows[0][1]
    if pair is not None:
        names = list(map(heading_key, pair))
        if len(names) != 2 or names[0] == names[1]:
            raise Mistake("`pair` takes two different names", asked, _NAME_THEM)
        for name in names:
            if name not in columns:
                raise Mistake(f"these pairs have no `{name}`", asked or first, suggest(name, columns))
        return names
    found = usual_names_in(columns)
    if len(found) > 1:
        message = f"cannot tell whether the good sentence is {listing([good for good, _ in found], 'or')}"
        raise Mistake(message, first, _NAME_THEM)
    if not found:
        hint = f"{_NAME_THEM}; the file has {listing(columns, most=8)}" if columns else _NAME_THEM
        raise Mistake("this pair has no `sentence_good` and `sentence_bad`", first, hint)
    return found[0]


def _pairs(rows: list[_Row], reading: ReadRequest) -> Corpus:
    """Makes two items of each row, which differ in `acceptable`. With no `item`, rows count from 1."""
    if not rows:
        return Corpus(())
    names = _names(rows, reading.options.pair, reading.options.span_of("pair"))
    tokeniser = reading.choice.for_texts(str(cells.get(name)) for cells, _ in rows for name in names)

    def read(entry: tuple[int, _Row]) -> list[Item]:
        number, (cells, span) = entry
        shared, items = {"item": number} | {name: cells[name] for name in cells if name not in names}, []
        for name in names:
            text = cells.get(name)
            if not isinstance(text, str) or not (words := tokeniser.regions([text], span, marks=False)[0]):
                raise Mistake(f"this pair has no `{name}`", span)
            columns = {**shared, "acceptable": name == names[0]}
            items.append(Item(words, None, columns, span=span, place=Place("", f"pair {number}"), text=text))
        return items

    items = tuple(chain.from_iterable(read_each(enumerate(rows, 1), read)))
    columns = tuple(dict.fromkeys(name for item in items for name in item.columns))
    return Corpus(items, columns, tokeniser=tokeniser)
