"""Test suites for language models: SyntaxGym's regions and conditions, and BLiMP's minimal pairs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec

from connlang.base.errors import Diagnostic, Mistake, Source, Span
from connlang.corpus.formats.decoding import filled_lines, read_each
from connlang.corpus.items import Cell, Corpus, Item
from connlang.corpus.regions import item_in_regions
from connlang.corpus.tables.delimited import column_key
from connlang.corpus.tables.table import Table
from connlang.corpus.tokenising import Tokeniser

PAIR = "sentence_good", "sentence_bad"


class _Region(msgspec.Struct):
    region_number: int
    content: str | None = None


class _Condition(msgspec.Struct):
    condition_name: str
    regions: list[_Region]


class _Item(msgspec.Struct):
    item_number: int
    conditions: list[_Condition]


class _Suite(msgspec.Struct):
    items: list[_Item]
    region_meta: dict[int, str] = {}
    meta: dict[str, Any] = {}


def read_syntaxgym(source: Source, tokeniser: Tokeniser) -> Corpus:
    """An item for each condition of each item. A region's `position` is its number in the suite."""
    span = Span(source, 1)
    try:
        suite = msgspec.json.decode(source.text, type=_Suite, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        hint = "of JSON, connlang reads SyntaxGym suites (.json) and BLiMP's pairs (.jsonl)"
        raise Mistake(f"`{source.name}` is not a SyntaxGym suite: {error}", hint=hint) from None

    def read(entry: tuple[int, _Condition]) -> Item:
        number, condition = entry
        contents = {region.region_number: region.content or "" for region in condition.regions}
        place = f"`{condition.condition_name}` of item {number}"
        if len(contents) < len(condition.regions) or not all(0 < each < 1000 for each in contents):
            raise Mistake(f"the regions of {place} need different numbers, from 1", span)
        numbers = range(1, max(contents, default=0) + 1)
        texts, names = [contents.get(n, "") for n in numbers], [suite.region_meta.get(n, n) for n in numbers]
        if not (item := item_in_regions(texts, tokeniser, span, names, marks=False)).words:
            raise Mistake(f"{place} has no words", span)
        return replace(item, columns={"item": number, "condition": condition.condition_name})

    items = read_each(((item.item_number, each) for item in suite.items for each in item.conditions), read)
    warnings = []
    if (metric := suite.meta.get("metric", "sum")) not in ("sum", "all"):
        message = f"the suite asks for the `{metric}` of a region's surprisals, but its row has their sum"
        warnings.append(Diagnostic(message, span, "`surprisal / tokens` is their mean", "warning"))
    return Corpus(tuple(items), ("item", "condition"), tuple(warnings), region_columns=())


def read_blimp(source: Source, tokeniser: Tokeniser) -> Corpus:
    """A JSON object on each line, with `sentence_good` and `sentence_bad`."""

    def read(line: tuple[str, Span]) -> tuple[dict[str, Cell], Span]:
        try:
            fields = msgspec.json.decode(line[0], type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError) as error:
            raise Mistake(f"this line is not one of BLiMP's pairs: {error}", line[1]) from None
        cells = {column_key(name): cell for name, cell in fields.items() if isinstance(cell, Cell)}
        return cells, line[1]

    return _pairs(read_each(filled_lines(source), read), tokeniser)


def pairs_of_table(table: Table, tokeniser: Tokeniser) -> Corpus:
    names = list(map(column_key, table.columns))
    rows = [
        (dict[str, Cell](zip(names, (cell or None for cell in row.cells), strict=True)), row.span)
        for row in table.rows
    ]
    return replace(_pairs(rows, tokeniser), warnings=table.warnings)


def _pairs(rows: list[tuple[dict[str, Cell], Span]], tokeniser: Tokeniser) -> Corpus:
    """Two items for each row, which differ in the column `acceptable`. Rows with no `item` count from 1."""

    def read(entry: tuple[int, tuple[Mapping[str, Cell], Span]]) -> list[Item]:
        number, (cells, span) = entry
        shared, items = {"item": number} | {name: cells[name] for name in cells if name not in PAIR}, []
        for name in PAIR:
            text = cells.get(name)
            if not isinstance(text, str) or not (words := tokeniser.regions([text], span, marks=False)[0]):
                raise Mistake(f"this pair has no `{name}`", span)
            items.append(Item(words, None, {**shared, "acceptable": name == PAIR[0]}, span=span))
        return items

    items = tuple(chain.from_iterable(read_each(enumerate(rows, 1), read)))
    return Corpus(items, tuple(dict.fromkeys(name for item in items for name in item.columns)))
