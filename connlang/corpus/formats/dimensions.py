"""Tables with a row for each symbol and a column for each dimension, such as a chart of phonemes."""

from __future__ import annotations

from dataclasses import dataclass

from connlang.base.errors import Mistake, Span
from connlang.base.files import File
from connlang.corpus.graded import graded_symbols
from connlang.corpus.tables.table import read_table

Feature = tuple[str, str]  # a dimension, and one of its levels
_MOST_STRAYS = 0.05


@dataclass(frozen=True, eq=False)
class DimensionTable:
    """All `features`, dimension by dimension, and the strength of those that each symbol has."""

    features: tuple[Feature, ...]
    symbols: dict[str, dict[Feature, float]]


def read_dimensions(file: File, encoding: str | None = None, sheet: str | None = None) -> DimensionTable:
    """Read a table whose first column has the symbols, and whose other cells list levels.

    A dimension has the levels that its column lists. If all levels are whole numbers they are one scale, and
    every dimension has them all.
    """
    table = read_table(file, encoding=encoding, sheet=sheet)
    if len(table.columns) < 2 or not table.rows:
        hint = "it needs a header, and then a row for each symbol: the symbol, and its level in each column"
        raise Mistake(f"`{file.name}` has no dimensions", table.span, hint)
    symbols: dict[str, dict[Feature, float]] = {}
    places: dict[str, Span] = {}
    for row in table.rows:
        symbol = row.cells[0]
        if len(symbol.split()) != 1:
            raise Mistake("a row begins with its symbol, which has no space in it", row.span)
        if symbol in symbols:
            raise Mistake(f"`{symbol}` already has a row, on line {places[symbol].line}", row.span)
        places[symbol] = row.span
        symbols[symbol] = {
            (table.columns[column], level): strength
            for column in range(1, len(table.columns))
            for level, strength in graded_symbols(row.cells[column], table.at(row, column)).items()
        }
    _refuse_strays(symbols, places)
    listed = dict.fromkeys(feature for own in symbols.values() for feature in own)
    levels = list(dict.fromkeys(level for _, level in listed))
    is_scale = all(map(str.isdecimal, levels))
    features = (
        (dimension, level)
        for dimension in table.columns[1:]
        for level in (sorted(levels, key=int) if is_scale else levels)
        if is_scale or (dimension, level) in listed
    )
    return DimensionTable(tuple(features), symbols)


def _refuse_strays(symbols: dict[str, dict[Feature, float]], places: dict[str, Span]) -> None:
    """Refuse a level such as `n/a` in a table where hardly any is not a whole number."""
    entries = [(symbol, *feature) for symbol, own in symbols.items() for feature in own]
    strays = [entry for entry in entries if not entry[2].isdecimal()]
    if 0 < len(strays) <= _MOST_STRAYS * len(entries):
        symbol, dimension, level = strays[0]
        message = (
            f"`{symbol}` has the level `{level}` of `{dimension}`, though the other levels are whole numbers"
        )
        raise Mistake(message, places[symbol], "give it a number, or leave the cell empty")
