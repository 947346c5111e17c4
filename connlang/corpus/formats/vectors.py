"""Files with a vector for each symbol: a table, or the text of word2vec or GloVe."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from connlang.base.errors import Mistake, Span, counted
from connlang.base.files import File
from connlang.corpus.formats.decoding import filled_lines, is_workbook, read_each, text_of, unpacked
from connlang.corpus.tables.numbers import is_number
from connlang.corpus.tables.table import read_table

_Line = tuple[str, Span]


@dataclass(frozen=True, eq=False)
class VectorFile:
    """The lines of a file by their symbols. A line is read only when it is needed, since most never are.

    `labels` are the header's, or else the numbers from 1. `split` cuts a line into its cells.
    """

    labels: tuple[str, ...]
    lines: dict[str, _Line]
    split: Callable[[str], list[str]]

    def vector(self, symbol: str) -> NDArray[np.float64]:
        text, span = self.lines[symbol]
        cells = self.split(text)[1:]
        try:
            numbers = np.array([cell.replace(",", ".").replace("−", "-") for cell in cells], np.float64)
        except ValueError:
            wrong = next((cell for cell in cells if not is_number(cell)), cells[0])
            raise Mistake(f"`{symbol}` has `{wrong}` where a number is needed", span) from None
        if not np.isfinite(numbers).all():
            raise Mistake(f"`{symbol}` has a number that is not finite", span)
        return numbers


def read_vectors(file: File, encoding: str | None = None) -> VectorFile:
    lines = [line for line in _lines(unpacked(file), encoding) if line[0].strip("\t,; ")]
    if not lines:
        raise Mistake(f"`{file.name}` holds no vectors")
    split = _splitter(lines[-1][0])
    width = len(split(lines[-1][0])) - 1
    first = split(lines[0][0])
    if len(first) == 1 < width:
        hint = "if it is a title or a comment, delete it: only a header may stand above the vectors"
        raise Mistake("this line is neither a header nor a vector", lines[0][1], hint)
    labels = [str(number) for number in range(1, width + 1)]
    if len(first) == 2 and all(map(str.isdecimal, first)) and int(first[1]) == width > 1:  # word2vec's sizes
        if int(first[0]) != len(lines) - 1:
            message = f"this line promises {counted(int(first[0]), 'vector')}, but {len(lines) - 1:,} follow"
            raise Mistake(
                message, lines[0][1], "the file may have been cut short; if you meant that, delete the line"
            )
        lines = lines[1:]
    elif _is_header(first):
        labels, lines = first[-width:] if len(first) == width else first[1:], lines[1:]
    elif len(lines) > 1:
        labels = [str(number) for number in range(1, len(first))]
    by_symbol: dict[str, _Line] = {}

    def read(line: _Line) -> None:
        symbol, *cells = split(line[0])
        if not symbol:
            raise Mistake("this vector has no symbol", line[1], "the first column holds the symbols")
        if len(cells) != len(labels) or not cells:
            message = (
                f"`{symbol}` has {counted(len(cells), 'number')}, where {len(labels) or 'some'} are needed"
            )
            raise Mistake(message, line[1], "a line is a symbol with no space in it, and then its numbers")
        if by_symbol.setdefault(symbol, line) is not line:
            raise Mistake(f"`{symbol}` already has a vector, on line {by_symbol[symbol][1].line}", line[1])

    read_each(lines, read)
    if not by_symbol:
        raise Mistake(f"`{file.name}` holds no vectors", lines[0][1] if lines else None)
    return VectorFile(tuple(labels), by_symbol, split)


def _lines(file: File, encoding: str | None) -> Iterator[_Line]:
    if not is_workbook(file):
        return filled_lines(text_of(file, encoding))
    table = read_table(file, repeats=True)
    return (("\t".join(cells), span) for cells, span in chain([(table.columns, table.span)], table.rows))


def _splitter(line: str) -> Callable[[str], list[str]]:
    """By the mark that parts most cells of a line. In GloVe's files, `,` and `"` are words."""
    if "\t" in line:
        return lambda text: [cell.strip() for cell in text.rstrip().split("\t")]
    if (
        line.count(" ") > (line.count(";") or line.count(",")) - 1
        and "; " not in line
        and ", " not in line[1:]
    ):
        return lambda text: [cell for cell in text.split(" ") if cell]
    delimiter = ";" if line.count(";") > line.startswith(";") else ","
    return lambda text: [
        cell.strip() for cell in next(csv.reader([text.rstrip(delimiter)], delimiter=delimiter))
    ]


def _is_header(cells: Sequence[str]) -> bool:
    """One that R or pandas wrote may be a row of numbers that count the columns."""
    counting = ([str(number + start) for number in range(len(cells) - 1)] for start in (0, 1))
    is_counted = len(cells) > 3 and list(cells[1:]) in counting
    return not cells[0] or is_counted or not any(map(is_number, cells[1:]))
