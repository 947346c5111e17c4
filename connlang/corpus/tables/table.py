"""Tables as people save them: TSV, CSV or xlsx, with titles, gaps and row names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake, Source, Span, counted, listing, suggest
from connlang.base.files import File
from connlang.corpus.formats.decoding import is_workbook, read_each, text_of, unpacked
from connlang.corpus.notation import format_cell
from connlang.corpus.tables import workbooks
from connlang.corpus.tables.delimited import (
    SEARCHED,
    Row,
    find_delimiter,
    find_header,
    heading_key,
    split_rows,
)
from connlang.corpus.tables.numbers import decimal_mark, is_ambiguous, is_missing, is_number, parse_number
from connlang.corpus.tables.side_columns import heading_hint, numbered_repeats, unheaded_cells

_SUMMARIES = ("total", "grand total", "sum", "mean", "average")


@dataclass(frozen=True)
class TextTable:
    """A table of text cells.

    `columns` are as written, without padding; every row has a cell for each. `span` is the header's.
    `marks` has the decimal mark of each column for which that has been settled.
    """

    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    span: Span
    delimiter: str = "\t"
    warnings: tuple[Diagnostic, ...] = ()
    marks: dict[int, str | None] = field(default_factory=dict, compare=False, repr=False)

    def find(self, name: str) -> int | None:
        """The index of a column, whatever its case and padding."""
        key = heading_key(name)
        return next((index for index, column in enumerate(self.columns) if heading_key(column) == key), None)

    def require(self, name: str, asked: Span | None = None, advice: str | None = None) -> int:
        """Returns the index of a column that must be there. `asked` is where the user named it."""
        if (index := self.find(name)) is None:
            hint = "; ".join(filter(None, [advice, suggest(name, self.columns)]))
            raise Mistake(f"this table has no column `{name}`", asked or self.span, hint)
        return index

    def respelt(self, spellings: Mapping[int, Mapping[str, str]]) -> TextTable:
        """Returns the table with other spellings for some cells, which are given column by column."""

        def respell(row: Row) -> Row:
            cells = list(row.cells)
            for column, own in spellings.items():
                cells[column] = own.get(cells[column], cells[column])
            return Row(tuple(cells), row.span)

        return replace(self, rows=tuple(map(respell, self.rows))) if any(spellings.values()) else self

    def number(self, row: Row, column: int) -> float | None:
        """The cell's value, None if it is empty, or a `Mistake`."""
        text = row.cells[column]
        if not text:
            return None
        if column not in self.marks:
            cells = [each.cells[column] for each in self.rows]
            # Semicolons are the habit of countries in which 1.234 is over a thousand.
            is_open = self.delimiter == ";" or any("," in cell for cell in cells)
            self.marks[column] = decimal_mark(cells, None if is_open else ".")
        return parse_number(text, self.marks[column], self.columns[column], self.at(row, column))

    def at(self, row: Row, column: int) -> Span:
        """Where a cell stands, or else its row."""
        lines = row.span.source.lines
        line = lines[row.span.line - 1] if row.span.line <= len(lines) else ""
        start = end = row.span.column - 1
        for cell in row.cells[: column + 1]:
            if (start := line.find(cell, end)) < 0:
                return row.span
            end = start + len(cell)
        return Span(row.span.source, row.span.line, start + 1, max(1, end - start))


def read_table(
    file: File,
    *,
    expected: Sequence[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
    repeats: bool = False,
) -> TextTable:
    """Reads a file's table. `expected` are column names that show the header, and which sheet is meant.

    With `repeats`, the others are side columns: a name may head several, and their numbers are spelt plainly.
    """
    file = unpacked(file)
    if is_workbook(file):
        table = _table_in_workbook(file, expected, sheet, repeats)
        return _with_plain_numbers(table, expected, file.is_saved) if repeats else table
    if sheet is not None:
        raise Mistake(f"`{file.name}` is not an xlsx workbook, so it has no sheet `{sheet}`")
    return table_in_text(text_of(file, encoding), expected, repeats, file.is_saved)


def table_in_text(
    source: Source, expected: Sequence[str], repeats: bool = False, is_saved: bool = False
) -> TextTable:
    """Return the table in a text. The options are those of `read_table`, and `is_saved` is the file's."""
    if not (found := find_delimiter(source, expected)):
        raise Mistake(f"`{source.name}` is empty")
    delimiter, header = found
    table = _table(list(split_rows(source, delimiter))[header.position :], delimiter, expected, repeats)
    if table.rows and table.rows[-1].cells[0] == "```" and not is_saved:
        raise Mistake("this line ends a block of Markdown, and is no row", table.rows[-1].span, "delete it")
    return _with_plain_numbers(table, expected, is_saved) if repeats else table


def _table_in_workbook(file: File, expected: Sequence[str], sheet: str | None, repeats: bool) -> TextTable:
    tops = workbooks.tops(file, sheet, SEARCHED)
    headers = {name: find_header(top, expected) for name, top in tops.items() if top}
    if not headers:
        raise Mistake(
            f"`{file.name}` is empty" if sheet is None else f"sheet `{sheet}` of `{file.name}` is empty"
        )
    most = max(len(header.found) for header in headers.values())
    chosen, *others = (name for name, header in headers.items() if len(header.found) == most)
    table = _table(workbooks.rows(file, chosen)[headers[chosen].position :], "", expected, repeats)
    if not others:
        return table
    message = f"only the sheet `{chosen}` is read, not {listing(others, 'or')}"
    warning = Diagnostic(message, table.span, 'choose with sheet="..."', "warning")
    return replace(table, warnings=(warning, *table.warnings))


def _table(rows: list[Row], delimiter: str, expected: Sequence[str], repeats: bool) -> TextTable:
    """The table under `rows[0]`. Nameless columns are left out. A workbook has no `delimiter`."""
    names, span = rows[0]
    body = [row for row in rows[1:] if row.cells != names or len(names) == 1]  # joined files repeat it
    if _has_row_names(rows[0], body, delimiter):
        names = ("", *names)
    kept = [index for index, name in enumerate(names) if name]
    columns = tuple(names[index] for index in kept)
    warnings: tuple[Diagnostic, ...] = ()
    if repeats:
        columns, warnings = numbered_repeats(columns, expected, span)
    check_distinct(columns, span)
    is_plain = len(kept) == len(names)

    def fit(row: Row) -> Row:
        if is_plain and len(row.cells) == len(names):
            return row
        # A line that is longer than its header may have had a cell split, which shifts all the later ones.
        if delimiter and (beyond := next(filter(None, row.cells[len(names) :]), None)):
            message = (
                f"`{beyond[:40]}` stands under no heading: the header has {counted(len(names), 'column')}"
            )
            raise Mistake(message, row.span, heading_hint(delimiter))
        return Row(tuple(row.cells[index] if index < len(row.cells) else "" for index in kept), row.span)

    if len(columns) * len(body) > limits.TABLE_CELLS:
        raise Mistake(f"this table has more cells than the limit of {limits.TABLE_CELLS:,}", span)
    fitted = tuple(row for row in read_each(body, fit) if any(row.cells))
    warnings += unheaded_cells(names, body, delimiter) + _summaries(fitted)
    return TextTable(columns, fitted, span, delimiter, warnings)


def _with_plain_numbers(table: TextTable, expected: Sequence[str], is_saved: bool) -> TextTable:
    """Respell the numbers of the side columns with a decimal point and no mark for thousands.

    Those cells become numbers only later, when the delimiter that bears on 2.000 is no longer known. An
    ambiguous one is refused, unless a run has already been trained on the file.
    """
    own = set(map(table.find, expected))
    spellings = {}
    for column in range(len(table.columns)):
        try:
            if column not in own and (respelt := _plain_spellings(table, column)):
                spellings[column] = respelt
        except Mistake:
            if not is_saved:
                raise
            spellings[column] = {}  # its cells stay as they are, and a point in them is a decimal point
    return replace(table.respelt(spellings), marks=dict.fromkeys(spellings, ".")) if spellings else table


def _plain_spellings(table: TextTable, column: int) -> dict[str, str]:
    """Return the plain spelling of each cell, if the column holds numbers and they need one."""
    marks = ",." if table.delimiter == ";" else ","
    if not any(mark in row.cells[column] for row in table.rows for mark in marks):
        return {}
    first_rows: dict[str, Row] = {}
    for row in table.rows:
        text = row.cells[column]
        if text not in first_rows and not is_missing(text):
            if not is_number(text):
                return {}
            first_rows[text] = row
    numbers = {text: table.number(row, column) for text, row in first_rows.items()}
    if table.marks.get(column) == "." and not any("," in text for text in numbers):
        return {}
    # Cells such as 1,1 and 1,10 are labels, since as numbers they would be the same.
    are_labels = len(set(numbers.values())) < len(numbers) and not any(map(is_ambiguous, numbers))
    return {} if are_labels else {text: format_cell(number) for text, number in numbers.items()}


def _summaries(rows: Sequence[Row]) -> tuple[Diagnostic, ...]:
    """Warns of a last row that looks like a spreadsheet's sum. It is kept, since `total` is also a word."""
    for label, *rest in (row.cells for row in rows[-1:]):
        filled = list(filter(None, rest))
        if heading_key(label).rstrip(":") in _SUMMARIES and filled and all(map(is_number, filled)):
            message = f"the row `{label}` is read like any other"
            return (Diagnostic(message, rows[-1].span, "delete it if it sums up the table", "warning"),)
    return ()


def check_distinct(columns: Sequence[str], span: Span | None) -> None:
    seen: set[str] = set()
    for column in columns:
        if heading_key(column) in seen:
            raise Mistake(
                f"two columns are called `{column}`", span, "rename one; letter case does not count"
            )
        seen.add(heading_key(column))


def _has_row_names(header: Row, body: Sequence[Row], delimiter: str) -> bool:
    """R's `write.table` gives its row names no heading, so the header is one cell short."""
    if not body or any(len(row.cells) != len(header.cells) + 1 for row in body):
        return False
    firsts = [row.cells[0] for row in body]
    lines = body[0].span.source.lines
    is_quoted = all(lines[row.span.line - 1].startswith('"') for row in (header, *body))
    is_numbered = all(map(str.isdecimal, firsts)) and delimiter in ("\t", ";")  # else 1,5 may be a number
    is_full = any(row.cells[-1] for row in body)  # or else each row just ends in a delimiter
    return is_full and len(set(firsts)) == len(firsts) and (is_numbered or is_quoted)
