"""Tells the conditions that are numbers, such as a cloze value, from those that only look so, such as 007."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from connlang.corpus.items import Cell, Corpus
from connlang.corpus.tables.numbers import decimal_mark, is_ambiguous, is_missing, is_number
from connlang.corpus.tables.table import TextTable

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?(e-?[0-9]{1,2})?", re.IGNORECASE)


def with_numbers(corpus: Corpus) -> Corpus:
    every = corpus.items + corpus.held_out
    values = {name: _numbers(item.columns.get(name) for item in every) for name in corpus.columns}
    if not (numeric := {name: found for name, found in values.items() if found}):
        return corpus
    items = tuple(
        replace(
            item,
            columns={**item.columns, **{n: found.get(item.columns.get(n)) for n, found in numeric.items()}},
        )
        for item in every
    )
    return replace(corpus, items=items[: len(corpus.items)], held_out=items[len(corpus.items) :])


def cells_with_numbers(table: TextTable, column: int) -> list[Cell]:
    """Returns a column's cells. Among numbers or truth values, R's `NA` and the like are empty."""
    texts = [row.cells[column] for row in table.rows]
    present = {text for text in texts if not is_missing(text)}
    may_have_thousands = table.delimiter == ";" and any(map(is_ambiguous, present))
    if not may_have_thousands and (plain := _numbers(present)):
        return [plain.get(text) for text in texts]
    if all(map(is_number, present)) and not all(map(str.isdecimal, present)):
        return [table.number(row, column) if row.cells[column] in present else None for row in table.rows]
    if present and {text.casefold() for text in present} <= {"true", "false"}:
        return [text if text in present else None for text in texts]
    return [text or None for text in texts]


def names_in(table: TextTable, column: int) -> list[Cell]:
    """Returns a column of names, which stay text if two would be one number, as `1.1` and `1.10` would."""
    cells, texts = cells_with_numbers(table, column), list[Cell](row.cells[column] for row in table.rows)
    return cells if len(set(cells)) == len(set(texts)) else texts


def _numbers(cells: Iterable[Cell]) -> dict[Cell, Cell]:
    """The number for each cell; nothing unless all are plain numbers and no two become the same."""
    distinct = set(cells) - {None}
    texts = [cell for cell in distinct if isinstance(cell, str) and _PLAIN_NUMBER.fullmatch(cell)]
    has_commas = any("," in text for text in texts)
    if len(texts) < len(distinct) or (has_commas and decimal_mark(texts, None) != ","):
        return {}
    kind = int if all(text.removeprefix("-").isdecimal() for text in texts) else float
    numbers: dict[Cell, Cell] = {  # beside 0,5, the point of 2.000 marks thousands
        text: kind(text.replace(".", "").replace(",", ".") if has_commas else text) for text in texts
    }
    return numbers if len(set(numbers.values())) == len(numbers) else {}
