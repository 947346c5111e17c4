"""Where a hand-wired layer's units come from: a code's features, some symbols, or a table's rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from connlang.base.errors import Mistake, Span, suggest
from connlang.corpus.graded import graded_symbols
from connlang.corpus.items import column_key
from connlang.corpus.notation import format_cell
from connlang.model import option_types as t
from connlang.model.data.codes import Code
from connlang.model.data.sources import CorpusSource
from connlang.model.network.layer_options import Surroundings
from connlang.model.network.wired.pool import Pool
from connlang.semantics import options as o
from connlang.semantics.options import Options, Type, option
from connlang.syntax.value_nodes import Literal, Name

_CODE_OR_TABLE = Type("the name of a code or corpus", t.CODE.read, refers_to=("code", "corpus"))


class RowUnits(Options, name="rows", doc="A unit for each row of a table.", positional=2):
    of: Name = option(t.CORPUS, doc="the table")
    column: str = option(o.TEXT, doc="the column that names the units")

    def pool(self, around: Surroundings, is_spelt: bool) -> Pool:
        lexicon = around.lexicon(self.of)
        names, rows = lexicon.column(self.column, self.span_of("column")), dict[str, int]()
        for row, name in enumerate(names):
            if not name:
                raise Mistake(f"this row has nothing in `{self.column}`", lexicon.spans[row])
            if (first := rows.setdefault(name, row)) != row:
                earlier = lexicon.spans[first]
                place = (
                    f"on line {earlier.line}"
                    if earlier.source is lexicon.spans[row].source
                    else f"at {earlier}"
                )
                hint = "delete one, or name the units by a column in which the two differ"
                raise Mistake(f"`{name}` already has a row, {place}", lexicon.spans[row], hint)
        return Pool(names, "rows", table=self.of.name, column=column_key(self.column), cells=lexicon.cells)


class SymbolUnits(
    Options,
    name="symbols",
    doc="A unit for each symbol of a code, or for each that a table's column lists.",
    positional=2,
):
    of: Name = option(_CODE_OR_TABLE, doc="the code or the table")
    column: str | None = option(o.TEXT, default=None, doc="the table's column")
    omit: tuple[Literal, ...] = option(
        o.list_of(t.LOCATED_TEXT, "symbols in quotes"), default="[]", doc="symbols that have no unit"
    )

    def pool(self, around: Surroundings, is_spelt: bool) -> Pool:
        """Return the symbols. A column `is_spelt` if the layer has copies, so that their order counts."""
        if self.column is None:
            if around.defines("corpus", self.of) and not around.defines("code", self.of):
                hint = f'as in `symbols({self.of}, "onset")`'
                raise Mistake(f"say which column of `{self.of}` has the symbols", self.span, hint)
            return Pool(self._kept(listing_code(self.of, around).symbols), "symbols", code=self.of.name)
        lexicon = around.lexicon(self.of)
        cells = lexicon.column(self.column, self.span_of("column"))
        listed = [_spelling(cells, lexicon.spans)] if is_spelt else map(graded_symbols, cells, lexicon.spans)
        names = self._kept(symbol for own in listed for symbol in own)
        return Pool(names, "symbols", table=self.of.name, column=column_key(self.column))

    def _kept(self, symbols: Iterable[str]) -> tuple[str, ...]:
        every = dict.fromkeys(symbols)
        for each in self.omit:
            if each.value not in every:
                message = f"`{self.of}` has no symbol `{each.value}`"
                raise Mistake(message, each.span, suggest(str(each.value), every))
        omitted = {each.value for each in self.omit}
        return tuple(symbol for symbol in every if symbol not in omitted)


def _spelling(cells: Sequence[str], spans: Sequence[Span]) -> list[str]:
    """Return the sorted symbols of a column: its characters, unless spaces part them in some cell."""
    spaced = [cell for cell in cells if len(cell.split()) > 1]
    if not spaced:
        return sorted({symbol for cell in cells for symbol in cell})
    symbols = {symbol for cell in spaced for symbol in cell.split()}
    for cell, span in zip(cells, spans, strict=True):
        if len(cell) > 1 and len(cell.split()) == 1 and cell not in symbols:
            message = f"spaces part the symbols of `{spaced[0]}`, so `{cell}` could be one symbol or several"
            raise Mistake(message, span, "use spaces in every row or in none, or list the symbols in a code")
    return sorted(symbols.union(*map(str.split, cells)))


def listing_code(name: Name, around: Surroundings) -> Code:
    """Return the code of that name, which must list its symbols."""
    if not (code := around.code(name)).symbols:
        message = f"the code `{name}` is drawn for each subject, so a network cannot be wired from it"
        raise Mistake(message, name.span, "use `dimensions`, `features`, `vectors` or `marks`")
    return code


def features_of(name: Name, around: Surroundings) -> Pool:
    code = listing_code(name, around)
    return Pool(code.labels, "features", code=name.name, groups=code.groups)


def tells_case_apart(pool: Pool, tables: Iterable[CorpusSource], codes: Iterable[Code]) -> bool:
    """Return whether two names differ only in letter case, in the pool or in one made from any of those."""
    inventories = [set(pool.names), *(set(code.symbols) for code in codes if pool.code)]
    for table in tables:
        cells = {format_cell(row.columns.get(pool.column or "")) for row in table.written}
        if pool.origin != "rows":
            cells = {each for cell in cells for each in (cell if pool.has_copies else cell.split())}
        inventories.append(cells)
    return any(len(set(map(str.casefold, names))) < len(names) for names in inventories)


_LISTED: Type[RowUnits | SymbolUnits] = o.record_of(RowUnits, SymbolUnits)
INVENTORY: Type[RowUnits | SymbolUnits | Name] = _LISTED | t.CODE
