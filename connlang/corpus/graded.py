"""Cells that list symbols, each with a strength, as in `8 7:0.2`."""

from __future__ import annotations

import re
import unicodedata

from connlang.base.errors import Mistake, Span

_STRENGTH = r"[-+−]?(?:[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_ENTRY = re.compile(rf"([^\s,;]+?)(?:\s*:\s*({_STRENGTH})|(?!\s*:\s*{_STRENGTH}))(?=[\s,;]|$)")
_DECIMAL_COMMA = re.compile(r"(?:^|[^:\s]\s+|[,;])[-+−]?[0-9]+,[0-9]")


def refuse_missing_mark(cell: str, span: Span | None) -> None:
    if cell == "NA":
        raise Mistake("`NA` could be symbols, or R's mark for an empty cell", span, 'save it with na=""')


def graded_symbols(cell: str, span: Span | None, most: float = 1) -> dict[str, float]:
    """Return the strength of each symbol that a cell lists, which is 1 unless it is written.

    Spaces, commas or semicolons part the symbols. A colon with no number after it belongs to its symbol, as
    in SAMPA's `a:`.
    """
    found: dict[str, float] = {}
    refuse_missing_mark(cell, span)
    if _DECIMAL_COMMA.search(cell):
        hint = "part symbols by spaces; for numbers such as 0,5 write 0.5, or use the code `vectors`"
        raise Mistake(f"the comma in `{cell}` could part two symbols, or be a decimal mark", span, hint)
    if cell.startswith("[") and cell.endswith("]"):
        raise Mistake(f"`{cell}` is in brackets, which a list of symbols has not", span, "write `a b:0.5`")
    for symbol, written in _ENTRY.findall(cell):
        if (whole := symbol.removesuffix(".0")).isdecimal():  # pandas writes 1.0 beside empty cells
            symbol = unicodedata.normalize("NFKC", whole)
        strength = float(written.replace(",", ".").replace("−", "-")) if written else 1.0
        if not 0 <= strength <= most:
            limit = "0 or more" if most > 1 else "from 0 to 1"
            raise Mistake(f"`{symbol}` has the strength {written}, and a strength is {limit}", span)
        if symbol in found:
            raise Mistake(f"`{cell}` lists `{symbol}` twice", span)
        found[symbol] = strength
    return found
