"""Tables with a row for each reader and word, in any order. Each sentence becomes one item."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from connlang.base.errors import Mistake, listing
from connlang.corpus.formats.grouped_rows import item_keys, read_word_rows, side_cells, words_column
from connlang.corpus.formats.reader import ReadRequest
from connlang.corpus.formats.row_order import Places, possible_numberings
from connlang.corpus.items import Corpus
from connlang.corpus.readings import Readers, name_key, natural_order, with_readings
from connlang.corpus.tables.delimited import Row, heading_key
from connlang.corpus.tables.table import TextTable

_ItemKey = tuple[str, ...]
_Words = dict[tuple[_ItemKey, float], list[int]]  # the rows of each word, by its item and its place there

_CONDITIONS = "if an item has several conditions, or is read twice, add the column that says so to `item`"


def read_words(table: TextTable, reading: ReadRequest) -> Corpus:
    """Reads a table that has a row for each word or, with the option `reader`, for each reader and word."""
    options = reading.options
    if options.reader is None:
        return read_word_rows(table, reading)
    text, keys = words_column(table, options), item_keys(table, options, "word")
    readers = Readers.of(table, options.reader, options.span_of("reader"))
    if readers.column in (text, *keys):
        message = (
            f"`{options.reader}` tells the readers apart, so it cannot also tell the items or hold the words"
        )
        raise Mistake(message, options.span_of("reader"), "leave it out of `item`")
    cells = side_cells(table, [text]) | readers.cells
    by_word = _Placer(table, text, keys, readers).rows_by_word(*possible_numberings(cells))
    steady = {heading_key(table.columns[key]) for key in keys}
    theirs = {
        name: own
        for name, own in cells.items()
        if name in readers.cells
        or (name not in steady and any(own[row] != own[rows[0]] for rows in by_word for row in rows))
    }
    if "region" in theirs:
        raise Mistake("the readers' rows for one word differ in `region`", table.span, _CONDITIONS)
    kept = [index for index, name in enumerate(table.columns) if heading_key(name) not in theirs]
    firsts = (table.rows[rows[0]] for rows in by_word)
    once = TextTable(
        tuple(table.columns[index] for index in kept),
        tuple(Row(tuple(row.cells[index] for index in kept), row.span) for row in firsts),
        table.span,
        table.delimiter,
        table.warnings + readers.warnings(),
        {new: table.marks[old] for new, old in enumerate(kept) if old in table.marks},
    )
    corpus = read_word_rows(
        once.respelt({kept.index(key): _one_spelling(table, key) for key in keys}), reading
    )
    items = with_readings(corpus.items, by_word, readers, theirs)
    return replace(corpus, items=items, region_columns=(*(corpus.region_columns or ()), *theirs))


def _one_spelling(table: TextTable, column: int) -> dict[str, str]:
    """Returns the spelling to use in place of each other one of the same name, as `1` for `01`."""
    written = sorted({row.cells[column] for row in table.rows})
    usual = {
        name_key(text): name_key(text) if text.removesuffix(".0").isdecimal() and "." in text else text
        for text in written
    }
    return {text: usual[name_key(text)] for text in written if usual[name_key(text)] != text}


class _Placer:
    """The finder of the word to which each row of a table belongs."""

    def __init__(self, table: TextTable, text: int, keys: Sequence[int], readers: Readers) -> None:
        self._table, self._readers = table, readers
        self._texts = [" ".join(row.cells[text].split()) for row in table.rows]
        self._items: list[_ItemKey] = []
        known: dict[_ItemKey, _ItemKey] = {}
        for row in table.rows:
            if (written := tuple(row.cells[key] for key in keys)) not in known:
                if "" in written:
                    raise Mistake(
                        f"this row has nothing in `{table.columns[keys[written.index('')]]}`", row.span
                    )
                known[written] = tuple(map(name_key, written))
            self._items.append(known[written])

    def rows_by_word(self, named: Places, others: Places) -> list[list[int]]:
        """Returns the rows of each word, with the items sorted by name and their words by number.

        If any columns are `named` as positions, one of them must be right. Otherwise the `others` are tried,
        and after them the order of the rows.
        """
        mistakes = []
        for name, places in (named or others).items():
            try:
                words = self._by_column(name, places)
            except Mistake as mistake:
                mistakes.append(mistake)
                continue
            if named or _counts_up(words):
                return _in_order(words)
        if named:
            raise mistakes[0]
        return _in_order(self._by_order())

    def _by_column(self, name: str, places: Sequence[float | None]) -> _Words:
        words: _Words = defaultdict(list)
        for row, (item, place) in enumerate(zip(self._items, places, strict=True)):
            if place is None:
                raise Mistake(f"this row has no number in `{name}`", self._table.rows[row].span)
            words[item, place].append(row)
        for (item, place), rows in words.items():
            where, seen = f"where the item is {listing(item)} and `{name}` is {place:.15g}", dict[int, int]()
            for row in rows:
                if self._texts[row] != self._texts[rows[0]]:
                    other = f"`{self._texts[rows[0]]}` in row {self._line(rows[0])}"
                    message = f"{where}, the word is `{self._texts[row]}` here, but {other}"
                    raise Mistake(message, self._table.rows[row].span, _CONDITIONS)
                if (first := seen.setdefault(self._readers.ranks[row], row)) != row:
                    whose = f"the reader `{self._readers.names[row]}` has two rows"
                    message = f"{where}, {whose}: this and row {self._line(first)}"
                    raise Mistake(message, self._table.rows[row].span, _CONDITIONS)
        return words

    def _by_order(self) -> _Words:
        """Returns the words by the order of the rows, which shows them only if no reader lacks any."""
        sentences: dict[tuple[_ItemKey, int], list[int]] = defaultdict(list)
        for row, key in enumerate(zip(self._items, self._readers.ranks, strict=True)):
            sentences[key].append(row)
        words: _Words = defaultdict(list)
        firsts: dict[_ItemKey, list[str]] = {}
        for (item, _), rows in sentences.items():
            texts = [self._texts[row] for row in rows]
            if firsts.setdefault(item, texts) != texts:
                message = (
                    f"in the item {listing(item)}, the reader `{self._readers.names[rows[0]]}` has other "
                    "words than an earlier one, and no column says where each word stands"
                )
                hint = f"number the words in a column `position`; {_CONDITIONS}"
                raise Mistake(message, self._table.rows[rows[0]].span, hint)
            for place, row in enumerate(rows):
                words[item, place].append(row)
        return words

    def _line(self, row: int) -> str:
        return f"{self._table.rows[row].span.line:,}"


def _sorted(words: _Words) -> list[tuple[_ItemKey, float]]:
    return sorted(words, key=lambda word: (tuple(map(natural_order, word[0])), word[1]))


def _in_order(words: _Words) -> list[list[int]]:
    return [words[word] for word in _sorted(words)]


def _counts_up(words: _Words) -> bool:
    """Returns whether the places rise by one in every item, and so are no measure that happens to fit."""
    return {now - before for (a, before), (b, now) in pairwise(_sorted(words)) if a == b} == {1}
