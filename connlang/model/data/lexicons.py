"""A corpus as the table from which hand-wired layers take their units and weights."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from connlang.base.errors import Mistake, Span, suggest
from connlang.corpus.items import Cell, Item, column_key
from connlang.corpus.notation import format_cell
from connlang.model.column_scope import ColumnScope
from connlang.model.data.sources import CorpusSource
from connlang.model.data.vocabulary import Vocabulary
from connlang.semantics.expressions import Parameters, as_number, references
from connlang.syntax.value_nodes import Expression, Name
from connlang.tables.column import by_name, users_columns
from connlang.tables.table import Coded, Rows, cells


class LexiconTable:
    """The rows of a corpus that is written out. `use` is where a layer names it."""

    def __init__(self, source: CorpusSource, use: Name) -> None:
        self.source = source
        self.rows = source.sample(1, 1).items if source.shared and source.written else ()
        if not self.rows or len(self.rows) != len(source.written):
            message = f"the items of `{use}` are drawn, so a layer cannot take its units from them"
            raise Mistake(message, use.span, "name a table that is read from a file, or typed")

    @cached_property
    def cells(self) -> dict[str, tuple[str, ...]]:
        """Each column's cells, as text."""
        return {
            name: tuple(format_cell(row.columns.get(name)) for row in self.rows)
            for name in self.source.columns
        }

    @cached_property
    def spans(self) -> list[Span]:
        return [row.span or self.source.span for row in self.rows]

    def column(self, name: str, span: Span | None) -> tuple[str, ...]:
        if column_key(name) not in self.cells:
            raise Mistake(f"`{self.source.name}` has no column `{name}`", span, suggest(name, self.cells))
        return self.cells[column_key(name)]

    def numbers(self, formula: Expression, parameters: Parameters, vocabulary: Vocabulary) -> list[float]:
        """Return a formula's number in each row."""
        resolved = item_scope(self.source, parameters, vocabulary).measure(formula)
        rows = Rows(
            lambda name: Coded.of(_plainly(row.columns.get(name)) for row in self.rows), len(self.rows)
        )
        try:
            numbers = rows.numbers(resolved)
        except Mistake:
            self._refuse_text(resolved, rows)
            raise
        if len(lacking := np.flatnonzero(~np.isfinite(numbers))):
            hint = "a cell is empty, or the formula divides by 0 or takes the logarithm of 0"
            raise Mistake(f"`{formula}` has no value in this row", self.spans[lacking[0]], hint)
        return [float(number) for number in numbers]

    def _refuse_text(self, formula: Expression, rows: Rows) -> None:
        """Point at the first cell of text in a column of numbers that the formula reads."""
        for name in map(str, references(formula)):
            own = cells(rows.column(name))
            texts = [row for row, cell in enumerate(own) if cell is not None and as_number(cell) is None]
            if 0 < len(texts) < len(own):
                message = f"`{own[texts[0]]}` stands where the column `{name}` needs a number"
                raise Mistake(message, self.spans[texts[0]]) from None


def _plainly(cell: Cell) -> Cell:
    """Return a number that has a typographic minus or wide digits in plain signs. Other cells stay."""
    if not isinstance(cell, str) or cell.isascii():
        return cell
    plain = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return cell if as_number(plain) is None else plain


def item_scope(
    corpus: CorpusSource, parameters: Parameters, vocabulary: Vocabulary, is_saved: bool = False
) -> ColumnScope:
    """Return the names that a formula of a corpus's own columns may use."""
    return ColumnScope(
        corpus.name, by_name(users_columns(corpus.columns)), parameters, vocabulary, (), is_saved
    )


def rows_of(items: Sequence[Item]) -> Rows:
    """Return what works formulas out on the items' own columns."""
    return Rows(lambda name: Coded.of(item.columns.get(name) for item in items), len(items))
