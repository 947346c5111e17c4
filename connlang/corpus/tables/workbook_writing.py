"""Excel workbooks, written so that text stays text and a number keeps every digit.

openpyxl makes the workbook, its styles and its empty sheets. The rows are written here as XML: openpyxl
spends too long on an object for each cell, and XlsxWriter rounds a number to 16 digits.
"""

from __future__ import annotations

import io
import math
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any
from xml.sax.saxutils import escape

from connlang.base.errors import Mistake
from connlang.corpus.items import Cell
from connlang.corpus.notation import format_cell
from connlang.corpus.tables import workbooks

Rows = Iterable[Sequence[Cell]]

_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_TITLE_CHARACTERS = 31
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SHEET_START = (
    '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    '<selection pane="bottomLeft" activeCell="A1" sqref="A1"/>'
    "</sheetView></sheetViews><sheetData>"
)
_SHEET_END = "</sheetData></worksheet>"


def write(sheets: Mapping[str, tuple[Sequence[str], Rows]], stream: IO[bytes]) -> None:
    """A table too long for one sheet goes on in `name (2)`, under its header again."""
    import openpyxl

    book = openpyxl.Workbook()
    cell_xml = lru_cache(maxsize=1 << 14, typed=True)(partial(_cell_xml, _quoted_style(book)))
    book.remove(book.worksheets[0])
    with tempfile.TemporaryDirectory() as folder:
        written: list[Path] = []
        for name, (header, body) in sheets.items():
            if len(header) > _SHEET_COLUMNS:
                message = f"a sheet holds {_SHEET_COLUMNS:,} columns, and `{name}` has more"
                raise Mistake(message, hint="write .tsv")
            for rows in _sheetfuls(header, body):
                book.create_sheet(_title(name, book.sheetnames))
                written.append(Path(folder, f"{len(written)}.xml"))
                _write_sheet(rows, cell_xml, written[-1])
        if not written:
            book.create_sheet()
        _pack(book, written, stream)


def _quoted_style(book: Any) -> int:
    """Adds the style of text that stays text when it is edited, as if typed after an apostrophe."""
    cell = book.active["A1"]
    cell.quotePrefix = True
    return int(cell.style_id)


def _sheetfuls(header: Sequence[str], body: Rows) -> Iterator[Rows]:
    remaining = iter(body)
    ahead = list(islice(remaining, 1))
    while True:
        yield chain([header], ahead, islice(remaining, workbooks.SHEET_ROWS - 2))
        if not (ahead := list(islice(remaining, 1))):
            return


def _title(name: str, taken: Sequence[str]) -> str:
    stem = re.sub(r"[\\/*?:\[\]\x00-\x1f]", "_", name).strip("'") or "Sheet"
    endings = chain([""], (f" ({number})" for number in count(2)))
    titles = (stem[: _TITLE_CHARACTERS - len(ending)] + ending for ending in endings)
    return next(title for title in titles if title.casefold() not in map(str.casefold, taken))


def _write_sheet(rows: Rows, cell_xml: Callable[[Cell], str], path: Path) -> None:
    from openpyxl.utils import get_column_letter

    letters: list[str] = []
    with path.open("w", encoding="utf-8", newline="") as sheet:
        sheet.write(_SHEET_START)
        for number, row in enumerate(rows, 1):
            letters += map(get_column_letter, range(len(letters) + 1, len(row) + 1))
            line = str(number)
            placed = zip(letters, map(cell_xml, row), strict=False)
            cells = "".join([f'<c r="{letter}{line}"{xml}' for letter, xml in placed if xml])
            sheet.write(f'<row r="{line}">{cells}</row>')
        sheet.write(_SHEET_END)


def _cell_xml(quoted_style: int, value: Cell) -> str:
    """What follows the cell's address, or nothing for an empty cell."""
    if not (text := format_cell(value)):
        return ""
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v></c>'
    if math.isfinite(value) if isinstance(value, float) else isinstance(value, int) and abs(value) < 1e15:
        return f"><v>{text}</v></c>"
    if len(text) > _CELL_CHARACTERS or _NOT_XML.search(text):
        hint = "a cell holds 32,767 characters, and no control characters; write .tsv instead"
        raise Mistake(f"a workbook cannot hold the text {text[:40]!r}", hint=hint)
    style = f' s="{quoted_style}"' if text[0] in "=+-@" else ""
    space = ' xml:space="preserve"' if text != text.strip() else ""
    escaped = escape(text, {"\r": "&#13;"})
    return f'{style} t="inlineStr"><is><t{space}>{escaped}</t></is></c>'


def _pack(book: Any, sheets: Sequence[Path], stream: IO[bytes]) -> None:
    """Saves the book with these files in place of its empty sheets."""
    empty = io.BytesIO()
    book.save(empty)
    filled = {sheet.path.lstrip("/"): path for sheet, path in zip(book.worksheets, sheets, strict=False)}
    with (
        zipfile.ZipFile(empty) as parts,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        for name in parts.namelist():
            if name in filled:
                archive.write(filled[name], name)
            else:
                archive.writestr(name, parts.read(name))
