"""Adds the columns of a table, such as reading times or norms, to the items that its rows belong to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake, Span, counted, suggest
from connlang.corpus.formats.grouped_rows import side_cells
from connlang.corpus.items import Cell, Corpus, Item, whole_region
from connlang.corpus.notation import format_cell
from connlang.corpus.readings import Readers, name_key, with_readings
from connlang.corpus.tables.delimited import heading_key
from connlang.corpus.tables.numeric_columns import names_in
from connlang.corpus.tables.table import TextTable
from connlang.corpus.written_text import in_written_words, text_of

_Level = Literal["item", "region", "reading"]
_NOUNS = {"item": "item", "region": "word", "reading": "reader's word"}
_OF_WORDS = ("position", "word", "region")  # every region has these, unless a column of the user's hides one
_Key = tuple[str, ...]


class JoinRequest(NamedTuple):
    """What to join by: the table's heading for each of the corpus's columns `on`, and its own columns."""

    on: Mapping[str, str]
    reader: str | None
    word: str | None
    span: Span | None


class _Partner(NamedTuple):
    """A part of the corpus that rows can belong to: an item, its region, or one reader's row for that."""

    item: Item
    number: int
    region: int = 0
    position: int = 0
    reading: int | None = None

    def cell(self, name: str) -> Cell:
        item, readings = self.item, self.item.readings
        if readings and self.reading is not None and name in readings.columns:
            return readings.columns[name][self.reading]
        if name in item.columns or name == "item":
            return item.columns.get(name, self.number)
        if not item.regions:
            return None
        region = item.regions[self.region]
        usual: dict[str, Cell] = {"position": self.position, "word": region.text, "region": region.name}
        return region.columns.get(name, usual.get(name))


def joined(corpus: Corpus, table: TextTable, request: JoinRequest) -> Corpus:
    """Returns the corpus with the table's other columns, and with warnings of all that found no partner."""
    on = {heading_key(name): table.require(theirs, request.span) for name, theirs in request.on.items()}
    readers = Readers.of(table, request.reader, request.span) if request.reader else None
    word = table.require(request.word, request.span) if request.word else table.find("word")
    level = _level(corpus, list(on), readers is not None, request.span)
    if level == "region" and not set(on) - {"item", *corpus.columns}:  # the readers' rows are for sentences
        items = (replace(each, text=text_of(each), regions=(whole_region(each),)) for each in corpus.items)
        corpus, word = replace(corpus, items=tuple(items), region_columns=()), None
    elif level == "region" and corpus.region_columns is None:
        corpus = replace(corpus, items=tuple(map(in_written_words, corpus.items)), region_columns=())
    partners = list(_partners(corpus.items, level))
    join = _Join(table, on, partners, readers, _NOUNS[level])
    word = None if level == "item" else word
    if word is not None:
        join.refuse_other_words(word)
    cells = side_cells(table, [*on.values(), word]) | (readers.cells if readers else {})
    for name in set(cells) & {*corpus.columns, *(corpus.region_columns or ())}:
        join.refuse_other_cells(name, cells.pop(name))
    warnings = (*table.warnings, *(readers.warnings() if readers else ()), *join.warnings())
    if readers:
        corpus = replace(corpus, items=with_readings(corpus.items, join.rows, readers, cells))
    else:
        corpus = replace(corpus, items=tuple(_with_cells(corpus.items, level, join.rows, cells)))
    if level == "item":
        return replace(corpus, columns=(*corpus.columns, *cells), warnings=warnings)
    return replace(corpus, region_columns=(*(corpus.region_columns or ()), *cells), warnings=warnings)


def _level(corpus: Corpus, on: Sequence[str], has_readers: bool, span: Span | None) -> _Level:
    """Returns the finest part of the corpus that the columns tell apart."""
    of_readers = {name for item in corpus.items if item.readings for name in item.readings.columns}
    known = ["item", *corpus.columns, *_OF_WORDS, *(corpus.region_columns or ())]
    if unknown := [name for name in on if name not in known]:
        hint = f'{suggest(unknown[0], known)}; if the names differ, write on=[position="zone", ...]'
        raise Mistake(f"the corpus has no column `{unknown[0]}`", span, hint)
    if has_readers and of_readers:
        raise Mistake(
            "the corpus has its readers already", span, "leave out `reader`, and add that column to `on`"
        )
    if not of_readers.isdisjoint(on):
        return "reading"
    return "region" if has_readers or set(on) - {"item", *corpus.columns} else "item"


def _partners(items: Sequence[Item], level: _Level) -> Iterator[_Partner]:
    before = 0  # the regions of the story's earlier sentences
    for number, item in enumerate(items, 1):
        before = before if item.place and item.place.sentence > 1 else 0
        if level == "item":
            yield _Partner(item, number)
        elif level == "region":
            yield from (_Partner(item, number, n, before + n + 1) for n in range(len(item.regions)))
        elif item.readings:
            own = enumerate(item.readings.regions)
            yield from (_Partner(item, number, n, before + n + 1, reading) for reading, n in own)
        before += len(item.regions)


class _Join:
    """The `rows` of a table that belong to each partner, and the checks that they rightly do."""

    def __init__(
        self,
        table: TextTable,
        on: Mapping[str, int],
        partners: Sequence[_Partner],
        readers: Readers | None,
        noun: str,
    ) -> None:
        self._table, self._on, self._partners, self._noun = table, on, partners, noun
        self._keys = _keys([names_in(table, column) for column in on.values()])
        self._theirs = _keys([[each.cell(name) for each in partners] for name in on])
        by_key: dict[_Key, list[int]] = defaultdict(list)
        for row, key in enumerate(self._keys):
            if "" not in key:
                by_key[key].append(row)
        self.rows: list[Sequence[int]] = [by_key.get(key, ()) for key in self._theirs]
        if sum(map(len, self.rows)) * len(table.columns) > limits.TABLE_CELLS:
            message = f"this join makes more cells than the limit of {limits.TABLE_CELLS:,}"
            raise Mistake(message, table.span, "add the columns that tell the words apart to `on`")
        self._refuse_no_partner()
        for key in dict.fromkeys(self._theirs):
            self._refuse_repeats(key, by_key.get(key, ()), readers)
        if readers:
            self._refuse_several_partners()

    def _named(self, key: _Key) -> str:
        return " and ".join(
            f"`{name}` is {cell or 'empty'}" for name, cell in zip(self._on, key, strict=True)
        )

    def _refuse_no_partner(self) -> None:
        """Raises a mistake if no row has a partner, or if the two sides count from different numbers."""
        for place, name in enumerate(self._on):
            ours, theirs = ({key[place] for key in keys} for keys in (self._keys, self._theirs))
            if ("0" in ours) != ("0" in theirs) and "1" in ours & theirs and name != "word":
                shifted = {str(int(each) + (1 if "0" in ours else -1)) for each in ours if each.isdecimal()}
                if shifted <= theirs and not ours <= theirs:
                    starts = (
                        "from 0, and the corpus from 1" if "0" in ours else "from 1, and the corpus from 0"
                    )
                    raise Mistake(
                        f"this table counts `{name}` {starts}", self._table.span, "number both alike"
                    )
        if not any(self.rows):
            first = f"in the first, {self._named(self._keys[0])}" if self._keys else "it has no rows"
            hint = f"{first}; at the start of the corpus, {self._named(self._theirs[0])}"
            raise Mistake("no row of this table has a partner in the corpus", self._table.span, hint)

    def _refuse_repeats(self, key: _Key, rows: Sequence[int], readers: Readers | None) -> None:
        seen: dict[int, int] = {}
        for row in rows:
            if (first := seen.setdefault(readers.ranks[row] if readers else 0, row)) != row:
                whose = f" for the reader `{readers.names[row]}`" if readers else ""
                message = (
                    f"both here and in row {self._table.rows[first].span.line:,}, {self._named(key)}{whose}"
                )
                hint = "add the column that tells them apart to `on`"
                hint += "" if readers else ', or name the readers\' column: reader="..."'
                raise Mistake(message, self._table.rows[row].span, hint)

    def _refuse_several_partners(self) -> None:
        """Raises a mistake if a reader's row fits several partners, and so would count several times."""
        firsts: dict[_Key, _Partner] = {}
        for key, partner, rows in zip(self._theirs, self._partners, self.rows, strict=True):
            if rows and (first := firsts.setdefault(key, partner)) is not partner:
                ours, theirs = first.item.columns, partner.item.columns
                differing = [name for name in ours if ours[name] != theirs.get(name)]
                hint = "add a column that tells them apart to `on`"
                hint += f", such as `{differing[0]}`" if differing else ""
                message = f"this reader's row fits several parts of the corpus, in which {self._named(key)}"
                raise Mistake(message, self._table.rows[rows[0]].span, hint)

    def _pairs(self) -> Iterator[tuple[_Partner, int]]:
        return (
            (partner, row) for partner, rows in zip(self._partners, self.rows, strict=True) for row in rows
        )

    def refuse_other_words(self, column: int) -> None:
        """Raises a mistake if a row has another word than its partner. Case and punctuation may differ."""
        for partner, row in self._pairs():
            ours, theirs = self._table.rows[row].cells[column], partner.item.regions[partner.region].text
            if ours and ours != theirs and _letters(ours) != _letters(theirs):
                where = self._named(self._keys[row])
                message = f"where {where}, the corpus has `{theirs}`, but this row has `{ours}`"
                hint = "the files number their words differently, or `on` lacks the column of conditions"
                raise Mistake(message, self._table.rows[row].span, hint)

    def refuse_other_cells(self, name: str, cells: Sequence[Cell]) -> None:
        """Raises a mistake if a column that both sides have differs between a row and its partner."""
        for partner, row in self._pairs():
            if cells[row] != (theirs := partner.cell(name)) and name_key(cells[row]) != name_key(theirs):
                here, there = (
                    f"`{format_cell(each)}`" if each is not None else "empty" for each in (cells[row], theirs)
                )
                message = f"`{name}` is {here} in this row, but {there} in its partner in the corpus"
                raise Mistake(message, self._table.rows[row].span, "add that column to `on`, or rename it")

    def warnings(self) -> Iterator[Diagnostic]:
        """Yields how many rows found no partner, and how many partners found no row."""
        table, known = self._table, set(self._theirs)
        if lost := [row for row, key in enumerate(self._keys) if key not in known or "" in key]:
            message = (
                f"{len(lost):,} of the {counted(len(table.rows), 'row')} of this table found no partner in "
                f"the corpus, and had to be left out. In the first, {self._named(self._keys[lost[0]])}"
            )
            yield Diagnostic(message, table.rows[lost[0]].span, severity="warning")
        if bare := [key for key, rows in zip(self._theirs, self.rows, strict=True) if not rows]:
            message = (
                f"{len(bare):,} of the corpus's {counted(len(self.rows), self._noun)} found no row in this "
                f"table, and got empty cells. For the first, {self._named(bare[0])}"
            )
            yield Diagnostic(message, table.span, severity="warning")


def _keys(columns: Sequence[Sequence[Cell]]) -> list[_Key]:
    spelt = [{cell: name_key(cell) for cell in set(column)} for column in columns]
    return list(
        zip(*(map(own.__getitem__, column) for own, column in zip(spelt, columns, strict=True)), strict=True)
    )


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, name_key(word)))


def _with_cells(
    items: Sequence[Item], level: _Level, rows: Sequence[Sequence[int]], columns: Mapping[str, Sequence[Cell]]
) -> Iterator[Item]:
    """Yields the items with the cells of the one row, if any, that each of their parts has."""
    found = ({name: cells[own[0]] if own else None for name, cells in columns.items()} for own in rows)
    for item in items:
        if level == "item":
            yield replace(item, columns={**item.columns, **next(found)})
        elif level == "region":
            yield replace(
                item, regions=tuple(r._replace(columns={**r.columns, **next(found)}) for r in item.regions)
            )
        elif item.readings:
            own = list(islice(found, len(item.readings.regions)))
            added = {name: [each[name] for each in own] for name in columns}
            yield replace(item, readings=item.readings._replace(columns={**item.readings.columns, **added}))
        else:
            yield item
